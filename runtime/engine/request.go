package engine

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"time"

	"apimemcp/runtime/browser"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/pick"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// Request is what a caller adds to a template for one run. Every field is optional.
type Request struct {
	// URL replaces the template's fixed target.
	URL   string
	Input json.RawMessage
	// Cookies is the text of a Cookie header.
	Cookies string
	Proxy   string
	// LowBandwidth keeps out CSS too when true, and nothing when false.
	LowBandwidth *bool
	// AllowStatus adds to the template's.
	AllowStatus []int
	// Timeout replaces the template's.
	Timeout time.Duration
	// Select narrows the data to these paths.
	Select []string
	// Watch runs it in a visible browser.
	Watch bool
}

// plan is a checked request: the job that either engine runs, and what to do with its value.
type plan struct {
	browser.Job
	selection *pick.Selection
	// secrets are texts that no message may hold.
	secrets []string
}

// CheckRequest says why a run would be refused before it starts, or returns nil.
func CheckRequest(compiled *template.Template, request Request) error {
	_, err := newPlan(compiled, request)
	return err
}

func newPlan(compiled *template.Template, request Request) (p plan, err error) {
	// The plan has its own copy of the template, to fill in.
	p.Template, p.Watch = new(*compiled), request.Watch
	p.Template.AllowStatus = slices.Concat(compiled.AllowStatus, request.AllowStatus)
	if request.Timeout < 0 || request.Timeout > template.MaxTimeout {
		return p, fault.New(fault.InvalidInput, "The timeout must be between 1 ms and %d minutes.", int(template.MaxTimeout.Minutes()))
	}
	if len(request.Select) > 0 {
		if p.selection, err = pick.Parse(request.Select); err != nil {
			return p, err
		}
	}
	if request.LowBandwidth != nil {
		p.Assets = browser.AllAssets
		if *request.LowBandwidth {
			p.Assets = browser.NoAssets
		}
	}
	rawURL, err := p.fillInputs(request)
	if err != nil {
		return p, err
	}
	if rawURL == "" {
		return p, fault.New(fault.InvalidInput, "Template %q has no fixedTargetUrl, so it needs the URL of a page on %s.", compiled.ID, compiled.Domain)
	}
	if p.URL, err = web.ParseURL(rawURL); err != nil {
		return p, err
	}
	if len(compiled.Steps) > 0 && request.URL != "" && !template.Covers(compiled.Domain, p.URL.Hostname()) {
		return p, fault.New(fault.InvalidInput, "The steps of %q are for %s, so they do not start on %s.", compiled.ID, compiled.Domain, p.URL.Hostname())
	}
	return p, p.grantAccess(request)
}

func (p *plan) grantAccess(request Request) (err error) {
	p.Access = web.Access{Site: p.URL, Login: p.URL.User}
	p.URL.User = nil
	if strings.TrimSpace(request.Proxy) != "" {
		if p.Access.Proxy, err = web.ParseProxy(request.Proxy); err != nil {
			return err
		}
	}
	p.Access.Cookies, err = web.ParseCookies(request.Cookies, p.URL, p.Template.Domain)
	p.secrets = append(p.secrets, p.Access.Secrets()...)
	return err
}

// scrub hides the run's secrets in a message, which may quote the script or the page.
func (p *plan) scrub(message string) string {
	// A value as short as a cookie's "1" would match all over.
	const shortest = 4
	for _, secret := range p.secrets {
		if len(secret) >= shortest {
			message = strings.ReplaceAll(message, secret, template.Redacted)
		}
	}
	return message
}

// scrubURL also hides a secret that a form put into the query under a harmless name.
func (p *plan) scrubURL(rawURL string) string {
	base, query, found := strings.Cut(template.RedactURL(rawURL), "?")
	if !found {
		return base
	}
	for _, secret := range p.secrets {
		if escaped := url.QueryEscape(secret); escaped != secret {
			query = strings.ReplaceAll(query, escaped, template.Redacted)
		}
	}
	return base + "?" + p.scrub(query)
}
