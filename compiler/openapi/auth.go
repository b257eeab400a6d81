package openapi

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"apimemcp/compiler/words"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

// NoAuth is the Auth with which no credential is sent.
const NoAuth = "none"

// Schemes lists the names of the document's security schemes.
func (d *Document) Schemes() []string {
	return slices.Sorted(maps.Keys(cmp.Or(d.Components, &openapi3.Components{}).SecuritySchemes))
}

func (d *Document) scheme(name string) *openapi3.SecurityScheme {
	ref := cmp.Or(d.Components, &openapi3.Components{}).SecuritySchemes[name]
	return cmp.Or(cmp.Or(ref, &openapi3.SecuritySchemeRef{}).Value, &openapi3.SecurityScheme{})
}

func (d *Document) checkAuth(name string) error {
	if choices := append(d.Schemes(), NoAuth); name != "" && !slices.Contains(choices, name) {
		return fault.New(fault.InvalidInput, "The document has no security scheme %q. The choices are: %s.", name, strings.Join(choices, ", "))
	}
	return nil
}

// credential is where a scheme's secret goes, and the slot that stands for it.
type credential struct{ in, name, value string }

// credentialOf has no place for a scheme that a request template cannot serve.
func credentialOf(name string, scheme *openapi3.SecurityScheme) credential {
	switch kind := strings.ToLower(scheme.Scheme); {
	case scheme.Type == "apiKey":
		token := strings.Join(words.ASCII(name), "_")
		if token == "" || token[0] <= '9' || token == "origin" || !template.VaultField(token).IsToken() {
			token += "_key"
		}
		return credential{scheme.In, scheme.Name, "{vault:" + strings.TrimLeft(token, "_0123456789") + "}"}
	case scheme.Type == "http" && kind == "basic":
		return credential{openapi3.ParameterInHeader, "Authorization", "Basic {vault:" + string(template.VaultBasic) + "}"}
	case scheme.Type == "oauth2", scheme.Type == "openIdConnect", scheme.Type == "http" && kind == "bearer":
		return credential{openapi3.ParameterInHeader, "Authorization", "Bearer {vault:token}"}
	}
	return credential{}
}

// authenticate meets one of the operation's security requirements from the vault.
func (b *builder) authenticate() {
	requirements := b.document.Security
	if b.Security != nil {
		requirements = *b.Security
	}
	if b.options.Auth == NoAuth || len(requirements) == 0 {
		return
	}
	// The user's choice comes first, then needing nothing, then headers, since a query is logged.
	cost := func(requirement openapi3.SecurityRequirement) (worst int) {
		if _, isChosen := requirement[b.options.Auth]; isChosen {
			return -1
		}
		for name := range requirement {
			worst = max(worst, 4-slices.Index([]string{"cookie", "query", "header"}, credentialOf(name, b.document.scheme(name)).in))
		}
		return worst
	}
	chosen := slices.MinFunc(requirements, func(a, b openapi3.SecurityRequirement) int { return cost(a) - cost(b) })
	for _, name := range slices.Sorted(maps.Keys(chosen)) {
		secret := credentialOf(name, b.document.scheme(name))
		switch b.sent = append(b.sent, secret.in+" "+strings.ToLower(secret.name)); secret.in {
		case openapi3.ParameterInHeader:
			b.call.Headers[http.CanonicalHeaderKey(secret.name)] = secret.value
		case openapi3.ParameterInQuery:
			b.query = append(b.query, url.QueryEscape(secret.name)+"="+secret.value)
		case openapi3.ParameterInCookie:
			b.note("It needs the cookie %s. Give it with --cookie.", secret.name)
		default:
			b.note("It sends no credential for the scheme %s, which is not supported.", name)
		}
	}
}
