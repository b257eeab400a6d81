package engine

import (
	"context"
	"slices"

	"apimemcp/runtime/browser"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/job"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// SessionOptions add to a Request what only a session has. Every field is optional.
type SessionOptions struct {
	browser.SessionOptions
	// Domain is the site's, which cookies are then for and outside which Navigate may not end.
	Domain string
	// State adds to the cookies and local storage that the request grants.
	State web.State
}

// Session is a live browser with a caller's logins.
type Session struct {
	*browser.Session
	engine *Engine
	plan   plan
	// sharedID names the shared session that the browser was last given.
	sharedID string
}

// Open starts a session for the site of request.URL, on a blank page; Navigate(ctx, "") loads that
// URL. Watch gives it a window, Repeat blocks all but GET and HEAD, and LowBandwidth keeps out images.
// It must be closed.
func (e *Engine) Open(ctx context.Context, request Request, options SessionOptions) (*Session, error) {
	if _, err := web.ParseURL(request.URL); err != nil {
		return nil, err
	}
	p, err := newPlan(&template.Template{Settings: template.Settings{Domain: options.Domain}}, request, e.options)
	if err != nil {
		return nil, err
	}
	if !options.State.Empty() {
		if p.Access.Kept != nil {
			return nil, fault.New(fault.InvalidInput, "A connection cannot be combined with other cookies. Give one of them.")
		}
		p.Access.State.Cookies = slices.Concat(options.State.Cookies, p.Access.State.Cookies)
		p.Access.State.Origins = slices.Concat(options.State.Origins, p.Access.State.Origins)
		p.secrets = append(p.secrets, p.Access.Secrets()...)
	}
	p.openVault(e.options.Logins)
	if p.Assets == job.NoAssets {
		p.Assets = job.NeededAssets
	} else {
		p.Assets = job.AllAssets
	}
	return e.open(ctx, p, options.SessionOptions)
}

// OpenFor is Open with the address, logins and inputs that a run of the template would have.
func (e *Engine) OpenFor(ctx context.Context, compiled *template.Template, request Request) (*Session, error) {
	if err := e.share(ctx, compiled, &request); err != nil {
		return nil, err
	}
	p, err := newPlan(compiled, request, e.options)
	if err != nil {
		return nil, err
	}
	return e.open(ctx, p, browser.SessionOptions{})
}

// Job is what the session was opened for, with the inputs filled in.
func (s *Session) Job() job.Job { return s.plan.Job }

// UsesSecrets reports whether the pages may be private to the caller.
func (s *Session) UsesSecrets() bool { return s.plan.usesSecrets() }

func (e *Engine) open(ctx context.Context, p plan, options browser.SessionOptions) (*Session, error) {
	p.fixedSettings = true
	options.Conceal = p.scrub
	work, closeProxy := p.Job, func() {}
	if needsOwnProxy(&work) {
		proxy, err := startOwnProxy(&work)
		if err != nil {
			return nil, err
		}
		closeProxy = proxy.Close
	}
	opened, err := e.Browser.Open(ctx, work, options)
	if err != nil {
		closeProxy()
		return nil, err
	}
	go func() {
		<-opened.Done()
		closeProxy()
	}()
	return &Session{Session: opened, engine: e, plan: p}, nil
}

// Navigate is the browser's, with advice on a page that is refused.
func (s *Session) Navigate(ctx context.Context, address string) (shown bool, err error) {
	shown, err = s.Session.Navigate(ctx, address)
	return shown, s.plan.advise(err, s.Page().Status)
}

// Do is the browser's, held to the files that the caller may upload.
func (s *Session) Do(ctx context.Context, steps ...template.Step) ([]job.StepReport, error) {
	steps, err := s.engine.options.placeUploads(steps)
	if err != nil {
		return nil, err
	}
	reports, err := s.Session.Do(ctx, steps...)
	return reports, s.plan.advise(err, s.Page().Status)
}

// Run is Engine.Run of a page's template in the session's browser, whatever the template's engine,
// with the session's cookies and proxy in place of the request's. A session that was opened with no login is given the template's signIn.
func (s *Session) Run(ctx context.Context, compiled *template.Template, request Request) *Result {
	request.UseSavedCookies, request.hasOwnLogin = new(false), s.plan.Access.Kept != nil || !s.plan.Access.State.Empty()
	result := s.engine.run(ctx, compiled, request, func(ctx context.Context, p *plan) attempt {
		if p.Login != nil {
			p.Login = s.plan.Login
		}
		if shared := p.request.session; shared != nil && shared.ID != s.sharedID {
			if err := s.Restore(ctx, p.Access.Current()); err != nil {
				return attempt{engine: template.Browser, err: err}
			}
			s.sharedID = shared.ID
		}
		outcome, err := s.Session.Run(ctx, p.Job)
		return attempt{Outcome: outcome, engine: template.Browser, err: err}
	}, nil)
	// The session may have signed in at any time.
	result.UsedSecrets = true
	s.plan.conceal(result)
	return result
}

// Typed returns the values that vault steps have typed, each with its field.
func (s *Session) Typed() map[string]template.VaultField {
	typed := map[string]template.VaultField{}
	for value, field := range s.plan.typed.Range {
		typed[value.(string)] = field.(template.VaultField)
	}
	return typed
}

// Location is the address of the page in front, as it may be shown.
func (s *Session) Location() string {
	return s.plan.scrubURL(s.Page().URL)
}

// Withhold makes a secret of a value that the caller types. Typed lists it without a field.
func (s *Session) Withhold(value string) {
	s.plan.typed.LoadOrStore(value, template.VaultField(""))
}

// Conceal takes what was typed in secret out of a page's text.
func (s *Session) Conceal(text string) string {
	return (&plan{typed: s.plan.typed}).scrub(text)
}
