package engine

import (
	"context"

	"apimemcp/runtime/derived"
	"apimemcp/runtime/job"
	"apimemcp/runtime/template"
)

// derivationOf is nil unless a template's data comes from its page's JSON.
func derivationOf(compiled *template.Template) *template.Derivation {
	if compiled.Profile == nil {
		return nil
	}
	return compiled.Profile.Derivation
}

// fastWay is the auto engine's try without a browser.
func (e *Engine) fastWay(ctx context.Context, work job.Job, observe bool) attempt {
	derivation := derivationOf(work.Template)
	if derivation == nil {
		return e.withoutBrowser(ctx, work, observe)
	}
	outcome, err := derived.Run(ctx, derivation, work, e.Web.Session(work.Access))
	return attempt{Outcome: outcome, engine: template.Requests, err: err}
}

// obstacleTo says what keeps a job in Chromium before any request is made, or "".
func obstacleTo(work job.Job) string {
	derivation := derivationOf(work.Template)
	switch {
	case derivation == nil:
		return Obstacle(work.Template)
	case work.Template.MayWrite():
		return writesOnce
	case work.Access.Kept != nil || len(work.Access.Secrets()) > 0:
		return "the run has a login or cookies, which the samples had not"
	case work.KeepSource:
		return "a crawl needs the links that the page's scripts add"
	case work.Assets == job.NoAssets && work.Template.Script.ReadsStyles:
		return "the run keeps out the styles, which the samples had"
	}
	if err := derived.CheckAddress(derivation, work); err != nil {
		return err.Error()
	}
	return ""
}

// JobFor is the job that a run would be, for a caller that stages it in a browser itself.
func (e *Engine) JobFor(compiled *template.Template, request Request) (job.Job, error) {
	p, err := newPlan(compiled, request, e.options)
	return p.Job, err
}
