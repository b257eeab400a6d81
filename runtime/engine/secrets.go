package engine

import (
	"net/url"
	"slices"
	"strings"

	"apimemcp/runtime/template"
)

// conceal takes the run's secrets out of everything but the data.
func (p *plan) conceal(result *Result) {
	meta := &result.Meta
	result.Error, meta.EngineReason, meta.FinalURL = p.scrub(result.Error), p.scrub(meta.EngineReason), p.scrubURL(meta.FinalURL)
	meta.URL = p.scrubURL(meta.URL)
	for i, warning := range meta.Warnings {
		meta.Warnings[i] = p.scrub(warning)
	}
}

// shortestSecret keeps a value such as a cookie's "1" from matching all over a message.
const shortestSecret = 4

// scrub hides the run's secrets in a message, which may quote the script, the page or a URL.
func (p *plan) scrub(message string) string {
	if message == "" {
		return ""
	}
	secrets := p.allSecrets()
	// One secret may hold another.
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	for _, secret := range secrets {
		if len(secret) >= shortestSecret {
			for _, form := range spellings(secret) {
				message = strings.ReplaceAll(message, form, template.Redacted)
			}
		}
	}
	return message
}

// spellings are the forms in which a script or a URL is likely to hold a secret.
func spellings(secret string) []string {
	escaped := url.QueryEscape(secret)
	quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\t", `\t`).Replace(secret)
	forms := []string{secret, escaped, strings.ReplaceAll(escaped, "+", "%20"), quoted}
	if decoded, err := url.PathUnescape(secret); err == nil && len(decoded) >= shortestSecret {
		forms = append(forms, decoded)
	}
	return forms
}

// scrubURL also hides a secret that a form put into the query under a harmless name.
func (p *plan) scrubURL(rawURL string) string {
	base, query, found := strings.Cut(template.RedactURL(rawURL), "?")
	if !found {
		return base
	}
	// Browsers escape more than we do, and a whole value can be recognised at any length.
	pairs := strings.Split(query, "&")
	for i, pair := range pairs {
		name, escaped, _ := strings.Cut(pair, "=")
		if value, err := url.QueryUnescape(escaped); err == nil && len(value) > 1 && slices.Contains(p.allSecrets(), value) {
			pairs[i] = name + "=" + template.Redacted
		}
	}
	return base + "?" + p.scrub(strings.Join(pairs, "&"))
}

// allSecrets adds those that the run has met since it was planned.
func (p *plan) allSecrets() []string {
	secrets := slices.Clone(p.secrets)
	if p.Access.Kept != nil {
		secrets = append(secrets, p.Access.Secrets()...)
	}
	for value := range p.typed.Range {
		secrets = append(secrets, value.(string))
	}
	return secrets
}
