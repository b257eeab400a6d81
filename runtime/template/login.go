package template

import (
	"cmp"
	"slices"
	"strings"
)

// VaultField names a part of a saved login. Any name but those below is that of a token.
type VaultField string

// VaultTOTP is the current one-time code.
const (
	VaultUsername VaultField = "username"
	VaultEmail    VaultField = "email"
	VaultPassword VaultField = "password"
	VaultTOTP     VaultField = "totp"
)

// VaultBasic is a token which, unless one is saved, is the username and password in HTTP's Basic scheme.
const VaultBasic VaultField = "basic"

// IsToken reports whether the field names a token rather than a part of a sign-in form.
func (f VaultField) IsToken() bool {
	return !slices.Contains([]VaultField{VaultUsername, VaultEmail, VaultPassword, VaultTOTP}, f)
}

// LoginVariable names the environment variable that holds a field of a login, or its "origin".
func LoginVariable(field VaultField) string {
	return "APIMEMCP_LOGIN_" + strings.ToUpper(strings.ReplaceAll(string(field), "-", "_"))
}

// TypesLogin reports whether a run takes a value from the vault.
func (t *Template) TypesLogin() bool {
	return slices.ContainsFunc(t.Steps, func(step Step) bool { return step.Vault != "" }) || t.VaultUses() != nil
}

// VaultUse is a saved value whose site is known before the run.
type VaultUse struct {
	// Site is a URL's scheme, host and port, as the template spells them.
	Site  string
	Field VaultField
}

// VaultUses lists those of the calls, the fixed target and the steps, without repeats.
func (t *Template) VaultUses() (uses []VaultUse) {
	add := func(address string, field VaultField) string {
		if use := (VaultUse{SiteOf(address, t.FixedTargetURL), field}); !slices.Contains(uses, use) {
			uses = append(uses, use)
		}
		return ""
	}
	for _, call := range t.Calls {
		for _, use := range call.Uses() {
			if use.Vault {
				add(call.URL, VaultField(use.Name))
			}
		}
	}
	for _, step := range append([]Step{{URL: t.FixedTargetURL}}, t.Steps...) {
		FillTokens(step.URL, func(field VaultField) string { return add(step.URL, field) })
		if step.Vault != "" && step.Vault.IsToken() {
			add("", step.Vault)
		}
	}
	return uses
}

// SiteOf is the URLPrefix of a URL that may be relative to base.
func SiteOf(rawURL, base string) string {
	prefix := URLPrefix(rawURL)
	if strings.HasPrefix(prefix, "//") {
		scheme, _, _ := strings.Cut(base, ":")
		return scheme + ":" + prefix
	}
	return cmp.Or(prefix, URLPrefix(base))
}

// FillTokens replaces each {vault:name} of a token in the query and fragment of a page's URL.
func FillTokens(rawURL string, token func(VaultField) string) string {
	at := strings.IndexAny(rawURL, "?#")
	if at < 0 {
		return rawURL
	}
	return rawURL[:at] + FillSlots(rawURL[at:], func(slot Slot) (string, bool) {
		if field := VaultField(slot.Name); slot.Vault && slot.As == "" && field.IsToken() {
			return escapeComponent(token(field)), true
		}
		return "", false
	})
}

// WithoutTokens is a page's URL as it would be if every token were empty.
func WithoutTokens(rawURL string) string {
	return FillTokens(rawURL, func(VaultField) string { return "" })
}

// TakesRecordedCookies reports whether a run uses, unasked, the cookies that came with a recording.
// A registry template may have taken a recording's id, and those cookies are not meant for it.
func (t *Template) TakesRecordedCookies() bool {
	return len(t.Steps)+len(t.Calls) > 0 && t.Allowlist == nil
}
