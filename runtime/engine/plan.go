package engine

import (
	"slices"
	"sync"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/job"
	"apimemcp/runtime/judge"
	"apimemcp/runtime/logins"
	"apimemcp/runtime/pick"
	"apimemcp/runtime/schema"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// plan is a checked request: the job that any engine runs, and what to do with its value.
type plan struct {
	job.Job
	// inputs are set for a template of kind request.
	inputs    schema.Inputs
	selection *pick.Selection
	// secrets are texts that no message may hold.
	secrets []string
	// typed has as its keys the values that vault steps have taken so far.
	typed *sync.Map
	notes logins.Notes
	// fixedSettings is the request's.
	fixedSettings bool

	// stored and request are what the plan was made from, and page names the two without secrets.
	stored            *template.Template
	request           Request
	page              template.Page
	mayServeAsControl bool
	purpose           judge.Purpose
	isControl         bool
	// experience is nil for a run that teaches nothing.
	experience *template.Experience
}

func newPlan(compiled *template.Template, request Request, options Options) (p plan, err error) {
	// The plan has its own copy of the template, to fill in.
	p.Template, p.Watch, p.Repeat = new(*compiled), request.Watch, request.Repeat
	p.typed, p.fixedSettings, p.Visitor = &sync.Map{}, request.FixedSettings, [2]string{options.EndUser, request.Connection}
	p.Template.AllowStatus = slices.Concat(compiled.AllowStatus, request.AllowStatus)
	p.Template.AllowEmpty = compiled.AllowEmpty || request.AllowEmpty
	if p.stored, p.request, p.purpose = compiled, request, judge.Run; request.Sample {
		p.purpose = judge.Sample
	}
	p.page, p.mayServeAsControl = PageOf(compiled, request)
	if request.Timeout < 0 || request.Timeout > template.MaxTimeout {
		return p, fault.New(fault.InvalidInput, "The timeout must be between 1 ms and %d minutes.", int(template.MaxTimeout.Minutes()))
	}
	if len(request.Select) > 0 {
		if p.selection, err = pick.Parse(request.Select); err != nil {
			return p, err
		}
	}
	if request.LowBandwidth != nil {
		p.Assets = job.AllAssets
		if *request.LowBandwidth {
			p.Assets = job.NoAssets
		}
	}
	rawURL, err := p.fillInputs(request, options)
	if err != nil {
		return p, err
	}
	if compiled.Calls != nil {
		if err := p.planCalls(request); err != nil {
			return p, err
		}
	}
	if rawURL == "" {
		return p, fault.New(fault.InvalidInput, "Template %q has no fixedTargetUrl, so it needs the URL of a page on %s.", compiled.ID, compiled.Domain)
	}
	if rawURL, err = p.fillTokens(rawURL, request, options.Logins); err != nil {
		return p, err
	}
	if p.URL, err = web.ParseURL(rawURL); err != nil {
		return p, err
	}
	if len(compiled.Steps) > 0 && request.URL != "" && !template.Covers(compiled.Domain, p.URL.Hostname()) {
		return p, fault.New(fault.InvalidInput, "The steps of %q are for %s, so they do not start on %s.", compiled.ID, compiled.Domain, p.URL.Hostname())
	}
	if p.Template.Steps, err = options.placeUploads(p.Template.Steps); err != nil {
		return p, err
	}
	return p, p.grantAccess(request, options.Logins)
}

// Check says why this engine would refuse a run before it starts, or returns nil.
func (e *Engine) Check(compiled *template.Template, request Request) error {
	_, err := newPlan(compiled, request, e.options)
	return err
}

// InputValues are a run's inputs with their defaults and secrets, or nil if the run would be refused.
func (e *Engine) InputValues(compiled *template.Template, request Request) schema.Values {
	p := plan{}
	p.Template = new(*compiled)
	_, _ = p.fillInputs(request, e.options)
	return p.Values
}
