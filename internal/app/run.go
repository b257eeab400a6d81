package app

import (
	"context"

	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

// Run runs the template with this id, or with no id the one that serves the request's URL.
func (a *App) Run(ctx context.Context, id string, request engine.Request) *engine.Result {
	var result *engine.Result
	if compiled, err := a.Resolve(id, request.URL); err != nil {
		result = engine.Failure(id, request.URL, err)
	} else if err := a.sealFor(compiled, request); err != nil {
		result = engine.Failure(compiled.ID, request.URL, err)
	} else {
		result = a.engine.Run(ctx, compiled, request)
		a.keepCookies(compiled, request, result)
	}
	meta := &result.Meta
	if !result.Success {
		a.Log.Warn("run failed", "template", meta.TemplateID, "url", meta.URL, "code", result.ErrorCode)
		return result
	}
	a.Log.Info("run", "template", meta.TemplateID, "url", meta.URL, "engine", meta.Engine, "ms", meta.DurationMs)
	a.lastURLs.record(meta.TemplateID, meta.URL)
	return result
}

// Resolve returns the template with this id, or with no id the one that serves the URL.
func (a *App) Resolve(id, rawURL string) (*template.Template, error) {
	if id != "" {
		return a.load(id)
	}
	if rawURL == "" {
		return nil, fault.New(fault.InvalidInput, "targetUrl or templateId is required.")
	}
	id, err := a.choose(rawURL)
	if err != nil {
		return nil, err
	}
	return a.load(id)
}

// SaveResult stores data that is too long for a reply, and returns the path.
func (a *App) SaveResult(name string, data []byte) (string, error) {
	return a.SaveOutput("results", name, data)
}
