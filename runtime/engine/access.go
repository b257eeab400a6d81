package engine

import (
	"cmp"
	"errors"

	"apimemcp/runtime/browser"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/logins"
	"apimemcp/runtime/script"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

func (p *plan) grantAccess(request Request, store *logins.Store) (err error) {
	p.Access = web.Access{Site: p.URL, Login: p.URL.User}
	p.URL.User = nil
	if p.Access.Proxy, err = web.ParseProxy(request.Proxy); err != nil {
		return err
	}
	choice := logins.Choice{Cookies: request.Cookies, Connection: request.Connection, UseSaved: request.UseSavedCookies}
	owner := cmp.Or(request.LoginOf, p.Template)
	if choice.UseSaved == nil && !owner.TakesRecordedCookies() {
		choice.UseSaved = new(false)
	}
	if p.Template.SignIn = ""; request.session != nil {
		p.grantSession(request.session)
	} else {
		p.notes, err = store.Grant(&p.Access, choice, owner.ID, owner.Domain)
	}
	p.secrets = append(p.secrets, p.Access.Secrets()...)
	p.Doubt = script.DoubtOf(p.Template, len(p.Access.State.Cookies) > 0 || p.Access.Kept != nil)
	if p.Template.Allowlist == nil && p.Template.TypesLogin() {
		p.openVault(store)
	}
	return err
}

// openVault lets vault steps and slots ask for their values.
func (p *plan) openVault(store *logins.Store) {
	typed, shared := p.typed, p.request.session
	p.Login = func(origin string, field template.VaultField) (string, error) {
		value, err := shared.token(origin, field), error(nil)
		if value == "" {
			value, err = store.LoginValue(origin, field)
		}
		if err == nil {
			typed.Store(value, field)
		} else if fault.CodeOf(err) == "" {
			err = fault.New(fault.LoginRequired, "%w", err)
		}
		return value, err
	}
}

// usesSecrets reports whether the site may show the run something private.
func (p *plan) usesSecrets() bool {
	return len(p.secrets) > 0 || p.Login != nil || p.request.session != nil
}

// advise ends a failure on a page of this status with what this caller can do about it.
func (p *plan) advise(err error, status int) error {
	if errors.Is(err, browser.ErrNoElement) && !p.fixedSettings {
		return fault.New(fault.CodeOf(err), "%w Update the selectors, or raise the step's timeoutMs.", err)
	}
	status = cmp.Or(fault.StatusOf(err), status)
	return fault.Advise(err, fault.Advice{fault.LoginRequired: p.notes.Renewal, fault.HTTP: fault.StatusAdvice(status, !p.fixedSettings)})
}

// warnOfLogin adds what the user should know of the login that the run had, or lacked.
func (p *plan) warnOfLogin(result *Result) {
	warnings := &result.Meta.Warnings
	if p.notes.Warning != "" {
		*warnings = append(*warnings, p.notes.Warning)
	}
	if kept := p.Access.Kept; kept != nil && kept.Err() != nil {
		*warnings = append(*warnings, "The site refreshed the login, which could not be saved: "+kept.Err().Error())
	}
}
