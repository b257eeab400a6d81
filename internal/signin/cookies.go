package signin

import (
	"cmp"
	"errors"

	"apimemcp/compiler"
	"apimemcp/internal/workspace"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/logins"
	"apimemcp/runtime/template"
)

// ListedCookies describe a template's saved cookies without their names or values.
type ListedCookies struct {
	TemplateID string `json:"templateId"`
	Domain     string `json:"domainPattern"`
	Count      int    `json:"count"`
	UpdatedAt  string `json:"updatedAt"`
}

func listedCookies(saved logins.SavedCookies) ListedCookies {
	return ListedCookies{saved.TemplateID, saved.Domain, saved.Count, saved.UpdatedAt}
}

// SaveCookies stores a Cookie header or a browser's export for a template. They are bound to
// domain, which is the template's if it is empty.
func (s *Service) SaveCookies(id, domain, text string) (ListedCookies, error) {
	if err := compiler.CheckID(id); err != nil {
		return ListedCookies{}, fault.New(fault.InvalidInput, "%w", err)
	}
	if domain == "" {
		entry, _, err := s.Workspace.Load(id)
		if errors.Is(err, workspace.ErrNotFound) {
			return ListedCookies{}, fault.New(fault.NoTemplate,
				"No registered template with templateId %q. Register it first, or name the domain that the cookies are for.", id)
		} else if err != nil {
			return ListedCookies{}, err
		}
		domain = entry.Domain
	}
	domain, err := compiler.NormalizeDomain(domain)
	if err != nil {
		return ListedCookies{}, fault.New(fault.InvalidInput, "%w", err)
	}
	cookies, err := logins.NewCookies(id, domain, text)
	if err != nil {
		return ListedCookies{}, err
	}
	return listedCookies(cookies), s.StoreCookies(cookies)
}

// StoreCookies makes the workspace first, so that the vault is never there without its .gitignore.
func (s *Service) StoreCookies(cookies logins.SavedCookies) error {
	if err := s.Workspace.Init(); err != nil {
		return err
	}
	defer s.workers.ShareLogins(cookies.TemplateID)
	return s.Logins.SaveCookies(cookies)
}

// OfferCookies points a run that lacked a login to the cookies that it did not ask for.
func (s *Service) OfferCookies(compiled *template.Template, request engine.Request, result *engine.Result) {
	if result.ErrorCode != fault.LoginRequired || result.UsedSecrets || request.UseSavedCookies != nil {
		return
	}
	if saved, _ := s.Logins.Cookies.Get(compiled.ID); saved != nil {
		result.Error += " The template has saved cookies: ask for them with useSavedCookies or --saved-cookies."
	}
}

// KeepCookies saves those of a run, unless they were for another site or did not sign in.
func (s *Service) KeepCookies(compiled *template.Template, request engine.Request, result *engine.Result) {
	if !request.SaveCookies || request.Cookies == "" || result.Meta.DomainMatched == "" || result.ErrorCode == fault.LoginRequired {
		return
	}
	cookies, err := logins.NewCookies(compiled.ID, compiled.Domain, request.Cookies)
	if err != nil || s.Logins.Holds(cookies) {
		return
	}
	// Many sites answer a bad session with 403 or a server error, and the saved ones may be good.
	if saved, _ := s.Logins.Cookies.Get(compiled.ID); saved != nil && !result.Success {
		return
	}
	if err := s.StoreCookies(cookies); err != nil {
		result.Meta.Warnings = append(result.Meta.Warnings, "The cookies were not saved: "+err.Error())
	}
}

// NothingSaved is the failure of a call to delete what is not there, unless it has another cause.
func NothingSaved(cause error, what, name string) error {
	return cmp.Or(cause, fault.New(fault.InvalidInput, "There is no %s %.200q, so nothing was deleted.", what, name))
}
