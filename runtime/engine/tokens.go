package engine

import (
	"cmp"
	"slices"

	"apimemcp/runtime/logins"
	"apimemcp/runtime/template"
)

// fillTokens puts saved tokens into the template's own URLs, and returns the one to load. A URL
// that a caller gives gets none, since it may have come from a page.
func (p *plan) fillTokens(rawURL string, request Request, store *logins.Store) (_ string, err error) {
	compiled := p.Template
	if compiled.Allowlist != nil || compiled.Calls != nil {
		return rawURL, nil
	}
	fill := func(address string) string {
		return template.FillTokens(address, func(field template.VaultField) string {
			origin, invalid := logins.ParseOrigin(template.SiteOf(address, compiled.FixedTargetURL))
			p.openVault(store)
			value, missing := p.Login(origin, field)
			err = cmp.Or(err, invalid, missing)
			return value
		})
	}
	if request.URL == "" || request.URL == compiled.FixedTargetURL || slices.Contains(compiled.SampleURLs, request.URL) {
		rawURL = fill(rawURL)
	}
	compiled.Steps = slices.Clone(compiled.Steps)
	for i, step := range compiled.Steps {
		compiled.Steps[i].URL = fill(step.URL)
	}
	return rawURL, err
}
