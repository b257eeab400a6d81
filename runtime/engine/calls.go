package engine

import (
	"context"

	"apimemcp/runtime/fault"
	calls "apimemcp/runtime/request"
	"apimemcp/runtime/template"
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
	if p.inputs, err = InputsOf(p.Template); err != nil {
		return err
	}
	return calls.Check(p.Job, p.inputs)
}

// byCalls runs a template of kind request.
func (e *Engine) byCalls(ctx context.Context, p *plan) attempt {
	if err := e.checkSession(ctx, p); err != nil {
		return attempt{engine: template.Requests, err: err}
	}
	outcome, err := calls.Run(ctx, p.Job, p.inputs, e.Web.Session(p.Access))
	p.secrets = append(p.secrets, outcome.Tokens...)
	return attempt{Outcome: outcome, engine: template.Requests, err: err}
}
