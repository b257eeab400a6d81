package logins

import (
	"slices"

	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// Carried is what a run takes along from a store, for a process that has neither it nor its environment.
type Carried struct {
	Cookies *SavedCookies `json:",omitempty"`
	Logins  []Login       `json:",omitempty"`
	// SignInCookies were recorded with the templates that sign the run in.
	SignInCookies []SavedCookies `json:",omitempty"`
	// Connections and Sessions cannot be copied since sites keep changing them.
	Connections ConnectionSource    `json:"-"`
	Sessions    func() SessionShelf `json:"-"`
}

// ConnectionSource gives out connections, and takes back what a site changed in them.
type ConnectionSource interface {
	Connection(id string) (*Connection, error)
	Merge(id, domain string, change web.Change) error
}

// IsEmpty reports whether nothing is carried.
func (c Carried) IsEmpty() bool { return c.Cookies == nil && c.Logins == nil && c.SignInCookies == nil }

// Carry takes what a run of a template may ask for, given its UseSaved.
func (s *Store) Carry(compiled *template.Template, useSaved *bool) (carried Carried, err error) {
	if asked := useSaved != nil && *useSaved; asked || (useSaved == nil && compiled.TakesRecordedCookies()) {
		if carried.Cookies, err = s.Cookies.Get(compiled.ID); err != nil {
			return carried, err
		}
		if !asked && carried.Cookies != nil && !carried.Cookies.Recorded {
			carried.Cookies = nil
		}
	}
	for each := range compiled.WithFollowed() {
		if !each.IsSignIn {
			continue
		}
		if saved, err := s.Cookies.Get(each.ID); err != nil {
			return carried, err
		} else if saved != nil && saved.Recorded {
			carried.SignInCookies = append(carried.SignInCookies, *saved)
		}
	}
	typing := slices.DeleteFunc(slices.Collect(compiled.WithFollowed()), func(each *template.Template) bool { return !each.TypesLogin() || each.Allowlist != nil })
	if len(typing) == 0 {
		return carried, nil
	}
	// Which origin shows the form is known only once the steps are there.
	carried.Logins, err = s.Logins.All()
	if !s.NoEnvironment {
		var fields []template.VaultField
		for _, each := range typing {
			for _, use := range each.VaultUses() {
				fields = append(fields, use.Field)
			}
		}
		carried.Logins = append(fromEnvironment(fields...), carried.Logins...)
	}
	if s.Owner != nil && err == nil {
		var owned []Login
		owned, err = s.Owner.Logins.All()
		for _, login := range owned {
			if login.Shared != nil {
				carried.Logins = append(carried.Logins, login.sharedPart())
			}
		}
	}
	return carried, err
}

// Store serves runs from what was carried, and from nothing else.
func (c Carried) Store() *Store {
	return &Store{NoEnvironment: true, Sessions: c.Sessions, carried: &c}
}

func (s *Store) savedCookies(templateID string) (*SavedCookies, error) {
	if s.carried == nil {
		return s.Cookies.Get(templateID)
	}
	for _, saved := range s.carried.SignInCookies {
		if saved.TemplateID == templateID {
			return &saved, nil
		}
	}
	if saved := s.carried.Cookies; saved != nil && saved.TemplateID == templateID {
		return saved, nil
	}
	return nil, nil
}

// savedLogins lists those of an origin, the caller's own first.
func (s *Store) savedLogins(origin string) (found []Login, err error) {
	if s.carried != nil {
		return slices.DeleteFunc(slices.Clone(s.carried.Logins), func(login Login) bool { return login.Origin != origin }), nil
	}
	own, err := s.Logins.Get(origin)
	if own != nil {
		found = append(found, *own)
	}
	if err != nil || s.Owner == nil {
		return found, err
	}
	owned, err := s.Owner.Logins.Get(origin)
	if owned != nil {
		found = append(found, owned.sharedPart())
	}
	return found, err
}

func (s *Store) connectionSource() ConnectionSource {
	if s.carried == nil {
		return s
	}
	return s.carried.Connections
}
