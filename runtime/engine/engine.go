// Package engine is the one Run that every front end and every runner calls.
package engine

import (
	"cmp"
	"context"
	"errors"
	"time"

	"apimemcp/runtime/browser"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// Options configure an Engine. The zero value suits a process that makes one run.
type Options struct {
	Browser browser.Options
	// KeepCapture stores the page of a failed run and returns the paths. It may be nil.
	KeepCapture func(runID string, capture *browser.Capture) []string
	// Log receives the console output of scripts and pages. It may be nil.
	Log func(line string)
}

// Engine runs templates. It is safe for concurrent use, and starts nothing until it must.
type Engine struct {
	Browser *browser.Pool
	Web     *web.Client
	options Options
}

// New returns an engine that must be closed, unless the process is about to end.
func New(options Options) *Engine {
	return &Engine{Browser: browser.NewPool(options.Browser), Web: web.NewClient(), options: options}
}

// Close stops Chromium and drops idle connections.
func (e *Engine) Close() {
	e.Browser.Close()
	e.Web.Close()
}

// Run gives the template's data, or a failure with a code.
func (e *Engine) Run(ctx context.Context, compiled *template.Template, request Request) *Result {
	return e.run(ctx, compiled, request, e.dispatch)
}

// Survey runs a script in Chromium once the page has settled, and lists the page's data calls.
func (e *Engine) Survey(ctx context.Context, compiled *template.Template, request Request) (*Result, []browser.DataCall) {
	var calls []browser.DataCall
	result := e.run(ctx, compiled, request, func(ctx context.Context, job browser.Job) attempt {
		job.Survey = true
		surveyed := e.inBrowser(ctx, job)
		calls = surveyed.DataCalls
		return surveyed
	})
	return result, calls
}

// attempt is what one engine made of a job.
type attempt struct {
	browser.Outcome
	engine template.Engine
	err    error
}

func (e *Engine) dispatch(ctx context.Context, job browser.Job) attempt {
	if job.Template.Engine == template.Static {
		return e.withoutBrowser(ctx, job)
	}
	return e.inBrowser(ctx, job)
}

func (e *Engine) inBrowser(ctx context.Context, job browser.Job) attempt {
	outcome, err := e.Browser.Run(ctx, job)
	return attempt{Outcome: outcome, engine: template.Browser, err: err}
}

func (e *Engine) run(ctx context.Context, compiled *template.Template, request Request, perform func(context.Context, browser.Job) attempt) *Result {
	began := time.Now()
	result := newResult(compiled.ID, cmp.Or(request.URL, compiled.FixedTargetURL))
	job, err := plan(compiled, request)
	if err != nil {
		result.fail(err)
		return result
	}
	if template.Covers(compiled.Domain, job.URL.Hostname()) {
		result.Meta.DomainMatched = compiled.Domain
	}
	// A page seen with the user's secrets is not left lying on disk.
	job.Capture = e.options.KeepCapture != nil && !job.Access.HasSecrets()
	job.Log = e.options.Log

	timeout := cmp.Or(request.Timeout, compiled.Timeout())
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	made := perform(ctx, job)

	meta := &result.Meta
	meta.Engine, meta.Status, meta.FinalURL, meta.Warnings = made.engine, made.Status, template.RedactURL(made.FinalURL), made.Warnings
	if made.Capture != nil {
		meta.Captures = e.options.KeepCapture(meta.RunID, made.Capture)
	}
	if made.err != nil {
		result.fail(explain(made, compiled, timeout))
	} else {
		result.Success, result.Data = true, made.JSON
	}
	if result.Success && made.Empty {
		meta.Warnings = append(meta.Warnings, "The script found nothing. If the page should have data, check the selectors or set a readySelector.")
	}
	meta.DurationMs = time.Since(began).Milliseconds()
	return result
}

// explain words the failures that depend on the whole run rather than on the engine.
func explain(made attempt, compiled *template.Template, timeout time.Duration) error {
	err := made.err
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		err = fault.New(fault.Timeout, "The run passed its limit of %v while %s. Raise the timeout if the page is only slow.", timeout, made.Stage)
	case errors.Is(err, context.Canceled):
		err = fault.New(fault.Cancelled, "The run was cancelled.")
	}
	code := fault.CodeOf(err)
	if made.Started && compiled.Script.MayWrite && (code == fault.Timeout || code == fault.BrowserUnavailable) {
		return fault.New(fault.OutcomeUnknown, "%w The script may write, and what it did may have taken effect; check before running it again.", err)
	}
	return err
}
