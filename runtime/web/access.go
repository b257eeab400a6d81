package web

import (
	"cmp"
	"net/url"

	"apimemcp/runtime/template"
)

// Access is how one run reaches a site and who it is there. Every engine honours all of it.
type Access struct {
	// Site is the URL that the cookies and the login were given for.
	Site *url.URL
	// State is the run's own; what the site changes in it is dropped. Kept is used in its place, if set.
	State State
	Kept  *Kept
	// Login is sent by HTTP authentication, to Site's origin alone.
	Login *url.Userinfo
	Proxy *url.URL
	// Direct keeps a run that has no Proxy from taking the environment's.
	Direct bool
}

// Current is the state with which a visit starts.
func (a Access) Current() State {
	if a.Kept != nil {
		return a.Kept.State()
	}
	return a.State
}

// Secrets lists the values with which the site may show the run something private.
func (a Access) Secrets() []string {
	secrets := a.Current().values()
	if a.Login != nil {
		password, _ := a.Login.Password()
		secrets = append(secrets, cmp.Or(password, a.Login.Username()))
	}
	for name, values := range a.Site.Query() {
		if template.IsSecretName(name) {
			secrets = append(secrets, values...)
		}
	}
	return secrets
}
