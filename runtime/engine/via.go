package engine

import (
	"cmp"

	"apimemcp/runtime/allowlist"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// keepCookies has the cookies that the site sets outlive the run, though only in memory.
func (p *plan) keepCookies() {
	if p.Access.Kept != nil {
		return
	}
	domain := p.Template.Domain
	if !template.Covers(domain, p.URL.Hostname()) {
		domain = p.URL.Hostname()
	}
	p.Access.Kept = web.Keep(p.Access.State, domain, func(web.Change) error { return nil })
}

// via lets the URLs in a run's data be fetched as its page would, and no further than its page could.
func (p *plan) via(made attempt) *web.Via {
	list := p.Template.Allowlist
	via := &web.Via{
		Access: p.Access, Trail: *cmp.Or(made.Trail, new(web.PublicTrail())),
		Admit: func(host string) error { return allowlist.Check(list, host) },
	}
	if page, err := web.ParseURL(made.FinalURL); err == nil {
		via.Referer = web.Origin(page) + "/"
	}
	return via
}
