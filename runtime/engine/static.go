package engine

import (
	"cmp"
	"context"

	"apimemcp/runtime/browser"
	"apimemcp/runtime/script"
	"apimemcp/runtime/static"
	"apimemcp/runtime/template"
)

// withoutBrowser fetches the page and runs the script on it as it was served.
func (e *Engine) withoutBrowser(ctx context.Context, job browser.Job) attempt {
	made := attempt{engine: template.Static}
	made.Stage = "loading the page"
	session := e.Web.Session(job.Access)
	response, err := session.Get(ctx, job.URL.String())
	if err != nil {
		made.err = err
		return made
	}
	made.FinalURL, made.Status, made.Stage = response.URL, response.Status, "running the script"
	page, err := static.Load(response)
	if err != nil {
		made.err = err
		return made
	}
	compiled := job.Template
	outcome, err := page.Run(ctx, static.Job{
		Code:          cmp.Or(compiled.Script.StaticCode, compiled.Script.Code),
		Input:         job.Input,
		Visit:         script.NewVisit(&compiled.Settings, job.URL, response.Status, response.Header),
		ReadySelector: compiled.ReadySelector,
		Session:       session,
		Log:           job.Log,
	})
	if made.err = err; err == nil {
		made.Value = outcome.Value
	} else if job.Capture && ctx.Err() != context.Canceled {
		text, _, _ := response.Text()
		made.Capture = &browser.Capture{DOM: text}
	}
	return made
}
