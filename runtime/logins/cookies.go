package logins

import (
	"fmt"
	"net"
	"net/url"
	"reflect"
	"strings"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// SavedCookies are one template's.
type SavedCookies struct {
	TemplateID string `json:"templateId"`
	// Domain is the one they were given for. No other site gets them, whatever becomes of the template.
	Domain string `json:"domain"`
	// Header is the text of a Cookie header, whose attributes depend on the page. Otherwise State is set.
	Header string    `json:"header,omitempty"`
	State  web.State `json:"state,omitzero"`
	// Recorded cookies came with a recording, whose runs use them unless told not to.
	Recorded  bool   `json:"recorded,omitempty"`
	Count     int    `json:"count"`
	UpdatedAt string `json:"updatedAt"`
}

// NewCookies checks the text of a Cookie header or of a browser's export, and binds it to domain.
func NewCookies(templateID, domain, text string) (SavedCookies, error) {
	saved := SavedCookies{TemplateID: templateID, Domain: domain, UpdatedAt: now()}
	state, err := readCookies(text, &url.URL{Host: net.JoinHostPort(domain, "443")}, domain)
	if err == nil && state.Empty() {
		err = fault.New(fault.InvalidInput, "There are no cookies to save. Give them as in a Cookie header: a=1; b=2.")
	}
	if saved.Count = len(state.Cookies); isExport(text) {
		saved.State = state
	} else {
		saved.Header = strings.TrimSpace(text)
	}
	return saved, err
}

// Holds reports whether saving these cookies would only change their date.
func (s *Store) Holds(cookies SavedCookies) bool {
	saved, _ := s.Cookies.Get(cookies.TemplateID)
	return saved != nil && saved.Domain == cookies.Domain && saved.Header == cookies.Header && reflect.DeepEqual(saved.State, cookies.State)
}

// SaveCookies replaces a template's cookies. Those that renew a recording's are used as they were.
func (s *Store) SaveCookies(cookies SavedCookies) error {
	return s.Cookies.Update(cookies.TemplateID, func(old *SavedCookies) *SavedCookies {
		cookies.Recorded = cookies.Recorded || (old != nil && old.Recorded)
		return &cookies
	})
}

func readCookies(text string, site *url.URL, domain string) (state web.State, err error) {
	if !isExport(text) {
		state.Cookies, err = web.ParseCookies(text, site, domain)
		return state, err
	}
	if !template.Covers(domain, site.Hostname()) {
		domain = site.Hostname()
	}
	return readExport(text, domain)
}

func (s *Store) grantSaved(access *web.Access, asked bool, templateID, domain string) (notes Notes, err error) {
	saved, err := s.savedCookies(templateID)
	if err != nil || (!asked && (saved == nil || !saved.Recorded)) {
		return notes, err
	}
	how := fmt.Sprintf("with save_template_cookies or `apimemcp cookies %s FILE`", templateID)
	switch host := access.Site.Hostname(); {
	case saved == nil:
		// The page that a visitor sees would pass for the user's own.
		err = fault.New(fault.LoginRequired, "The run is to use saved cookies, and the template has no saved cookies. Save some %s.", how)
	case !template.Covers(saved.Domain, host) || !template.Covers(domain, host):
		notes.Warning = fmt.Sprintf("The saved cookies are not for %s, so the run had none.", host)
	default:
		notes.Renewal = fmt.Sprintf("The cookies saved on %.10s no longer sign in. Save fresh ones %s.", saved.UpdatedAt, how)
		// Both domains cover the host, so the longer is the narrower.
		if len(saved.Domain) > len(domain) {
			domain = saved.Domain
		}
		if access.State = saved.State.Within(domain); saved.Header != "" {
			access.State.Cookies, err = web.ParseCookies(saved.Header, access.Site, domain)
		}
	}
	return notes, err
}
