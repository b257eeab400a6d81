package engine

import (
	"context"

	"apimemcp/runtime/browser"
)

// Visit runs a job in Chromium for a caller that has settled its access and deadline itself.
func (e *Engine) Visit(ctx context.Context, job browser.Job) (browser.Outcome, error) {
	made := e.inBrowser(ctx, job)
	return made.Outcome, made.err
}
