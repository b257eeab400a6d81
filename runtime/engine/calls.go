package engine

import (
	"context"

	"apimemcp/runtime/browser"
	"apimemcp/runtime/fault"
	calls "apimemcp/runtime/request"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// planCalls refuses what a template of kind request cannot do.
func (p *plan) planCalls(request Request) (err error) {
	switch compiled := p.Template; {
	case request.URL != "":
		return fault.New(fault.InvalidInput, "Template %q makes its own requests, so it takes inputs but no URL.", compiled.ID)
	case request.Watch:
		return fault.New(fault.InvalidInput, "A request template uses no browser, so there is nothing to watch.")
	case request.Repeat && compiled.MayWrite():
		return fault.New(fault.Denied, "Template %q may write, so it is not repeated.", compiled.ID)
	}
	p.calls.Template = p.Template
	if p.calls.Inputs, err = InputsOf(p.Template); err != nil {
		return err
	}
	return calls.Check(p.calls)
}

// byCalls runs a template of kind request.
func (e *Engine) byCalls(ctx context.Context, p *plan) attempt {
	job := p.calls
	job.Session, job.Login, job.Log, job.Doubt, job.Summarize = e.Web.Session(p.Access), p.Login, p.Log, p.Doubt, p.Summarize
	outcome, err := calls.Run(ctx, job)
	p.secrets = append(p.secrets, outcome.Tokens...)
	made := attempt{engine: template.Requests, err: err, Outcome: browser.Outcome{
		Value: outcome.Value, Trail: new(job.Session.Trail()),
		Started: outcome.Wrote, Stage: outcome.Stage, Evidence: outcome.Evidence,
	}}
	if last := outcome.Last; last != nil {
		made.FinalURL, made.Status, made.RetryAfter = last.URL, last.Status, web.RetryAfter(last.Header)
	}
	return made
}
