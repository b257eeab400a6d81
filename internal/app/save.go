package app

import (
	"context"

	"apimemcp/internal/jobs"
	"apimemcp/runtime/batch"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/outfile"
	"apimemcp/runtime/schema"
	"apimemcp/runtime/template"
)

// TemplateFor is nil if no template serves the URL. The run then says so.
func (a *App) TemplateFor(url string) *template.Template {
	compiled, _ := a.Catalog.Resolve("", url)
	return compiled
}

// SaveRun is RunOnce into a file. It leaves out work.URLs.
func (a *App) SaveRun(ctx context.Context, work Batch, key string, output outfile.Options) (*jobs.Saved, error) {
	compiled, err := a.Catalog.Resolve(work.ID, work.Request.URL)
	if err != nil {
		return nil, a.Refuse(ctx, work.ID, work.Request.URL, err).Err()
	}
	plan, source, err := a.planFile(batch.Options{Template: compiled, Request: work.Request}, key, false)
	if err != nil {
		return nil, err
	}
	return a.Jobs.Save(ctx, output, source, work.Progress, func(ctx context.Context, file *outfile.File, watcher outfile.Watcher) (*engine.Result, error) {
		plan.Watcher = watcher
		return file.Run(ctx, plan)
	})
}

// SaveAll is RunAll into a file.
func (a *App) SaveAll(ctx context.Context, work Batch, output outfile.Options) (*jobs.Saved, error) {
	options, err := a.batchOptions(ctx, work)
	if err != nil {
		return nil, err
	}
	plan, source, err := a.planFile(options, "", true)
	if err != nil {
		return nil, err
	}
	return a.Jobs.Save(ctx, output, source, work.Progress, func(ctx context.Context, file *outfile.File, watcher outfile.Watcher) (*engine.Result, error) {
		plan.Watcher, plan.Total = watcher, len(work.URLs)
		return nil, file.Batch(ctx, batch.URLs(work.URLs), plan)
	})
}

func (a *App) planFile(options batch.Options, key string, isBatch bool) (plan outfile.Work, source outfile.Source, err error) {
	id := ""
	if options.Template == nil {
		plan.Inputs, err = schema.ParseInputs(nil)
	} else {
		id = options.Template.ID
		plan.Inputs, err = engine.InputsOf(options.Template)
	}
	if err != nil {
		return plan, source, err
	}
	plan.Options, plan.NeedsData = options, key != ""
	plan.Run = func(ctx context.Context, request engine.Request) *engine.Result {
		return a.RunOnce(ctx, id, request, key)
	}
	plan.Template = func(request engine.Request) *template.Template {
		if options.Template == nil {
			return a.TemplateFor(request.URL)
		}
		return options.Template
	}
	return plan, outfile.SourceOf(id, plan.Inputs, options.Request, isBatch), nil
}
