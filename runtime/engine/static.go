package engine

import (
	"context"

	"apimemcp/runtime/auto"
	"apimemcp/runtime/browser"
	"apimemcp/runtime/script"
	"apimemcp/runtime/shape"
	"apimemcp/runtime/static"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// withoutBrowser fetches the page and runs the script on it as it was served. With
// observe it also gathers the evidence for the auto engine's guards.
func (e *Engine) withoutBrowser(ctx context.Context, job browser.Job, observe bool) attempt {
	made := attempt{engine: template.Static}
	made.Stage = "loading the page"
	session := e.Web.Session(job.Access)
	response, err := session.Get(ctx, job.URL.String())
	if err != nil {
		made.err = err
		return made
	}
	made.FinalURL, made.Status, made.Stage = response.URL, response.Status, "running the script"
	made.RetryAfter = web.RetryAfter(response.Header)
	page, err := static.Load(ctx, response)
	if err != nil {
		made.err = err
		return made
	}
	// The script may edit the tree, so this comes first.
	if observe && page.Document != nil {
		made.evidence.Signature = auto.Signature(page.Document, page.Encoding, response.URL)
	}
	compiled := job.Template
	outcome, err := page.Run(ctx, static.Job{
		Code:          compiled.Script.Code,
		Input:         job.Input,
		Visit:         script.NewVisit(&compiled.Settings, job.URL, response.Status, response.Header),
		ReadySelector: compiled.ReadySelector,
		Session:       session,
		Log:           job.Log,
	})
	if made.err = err; err == nil {
		made.Value = outcome.Value
		if observe {
			made.evidence.Queries, made.evidence.Shape, made.evidence.Empty = outcome.Queries, shape.Of(outcome.JSON), outcome.Empty
		}
	} else if job.Capture && ctx.Err() != context.Canceled {
		text, _, _ := response.Text()
		made.Capture = &browser.Capture{DOM: text}
	}
	return made
}
