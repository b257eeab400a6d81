package engine

import (
	"context"

	"apimemcp/runtime/browser"
	"apimemcp/runtime/template"
)

func (e *Engine) inBrowser(ctx context.Context, job browser.Job) attempt {
	outcome, err := e.Browser.Run(ctx, job)
	return attempt{Outcome: outcome, engine: template.Browser, err: err}
}
