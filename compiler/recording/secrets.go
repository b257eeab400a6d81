package recording

import (
	"net/url"
	"slices"
	"strings"

	"apimemcp/compiler/words"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// Only the extension records a field's type, so a secret is also known by its field's names or by its own form.
var (
	codeField  = lazy(`(?i)code`)
	placeField = lazy(`(?i)zip|post|area|product|item|promo`)
	shortCode  = lazy(`^\d{6,8}$`)
	// typedKey is too like a slug to be judged so in an address, but nobody types a slug.
	typedKey    = lazy(`^(sk|rk|pat)[_-][\w-]{16,}$`)
	cardDigits  = lazy(`^[2-6](?:[ -]?\d){14,18}$`)
	holdsText   = lazy(`:(has-)?text|role=.*\[name=|label=|value=|text\(\)`)
	urlArgument = lazy(`[^/?&#;=]+`)
)

func (e element) describedBy(matches func(string) bool) bool {
	return slices.ContainsFunc(e, func(s selector) bool {
		return s.rank != byText && matches(camelJoint().ReplaceAllString(s.text, "$1 $2"))
	})
}

func (e element) isSecret() bool {
	return e.describedBy(words.DescribesSecret) || slices.ContainsFunc(e, func(s selector) bool { return template.IsSecretName(s.name) })
}

func isSecret(field element, value string) bool {
	return field.isSecret() || template.IsIssuedKey(value) || typedKey().MatchString(value) || isCardNumber(value) ||
		shortCode().MatchString(value) && field.describedBy(codeField().MatchString) && !field.describedBy(placeField().MatchString)
}

// takeLogin has the steps take their password from the vault, if it is one password for one
// known origin. Any other secret, such as a new password beside the old, becomes an input.
func (im *importer) takeLogin() {
	var login Login
	for _, a := range im.actions {
		if typed := a.asLogin(); typed.Password != "" && (a.secret == "password" || !im.marksSecrets && a.element.describedBy(words.DescribesPassword)) {
			if typed.Origin == "" || login != (Login{}) && login != typed {
				return
			}
			login = typed
		}
	}
	for i, a := range im.actions {
		if login.Password != "" && a.asLogin() == login {
			im.Login, im.actions[i].Value, im.actions[i].Vault = login, "", template.VaultPassword
		}
	}
}

// asLogin is what an action types, and where.
func (a action) asLogin() (typed Login) {
	if a.Type == template.Fill || a.Type == template.Type {
		typed.Password = a.Value
	}
	if page, err := web.ParseURL(a.page); err == nil {
		typed.Origin = web.Origin(page)
	}
	return typed
}

// isCardNumber applies Luhn's check.
func isCardNumber(value string) bool {
	if !cardDigits().MatchString(value) {
		return false
	}
	sum, doubled := 0, false
	for _, c := range slices.Backward([]byte(value)) {
		if c < '0' {
			continue
		}
		digit := int(c - '0')
		if doubled {
			digit = digit*2%10 + digit/5
		}
		sum, doubled = sum+digit, !doubled
	}
	return sum%10 == 0
}

// secrets are typed values that may appear nowhere in the result.
type secrets []string

// minDistinct is the length from which a value inside a longer text is no coincidence.
const minDistinct = 6

func (all secrets) areIn(text string) bool {
	return slices.ContainsFunc(all, func(secret string) bool {
		return text == secret || len(secret) >= minDistinct && strings.Contains(text, secret)
	})
}

// areQuotedIn also finds a short secret, and one with escapes, as a string in code.
func (all secrets) areQuotedIn(code string) bool {
	return code != "" && (all.areIn(code) || slices.ContainsFunc(all, func(secret string) bool {
		return secret != "" && (strings.Contains(code, strings.TrimSpace(string(encode(secret)))) || strings.Contains(code, "'"+secret+"'"))
	}))
}

// withhold takes the secrets out of everything but the steps' values, and chooses the selectors.
func (im *importer) withhold(all secrets) {
	if all.areIn(im.Title) {
		im.Title = ""
		im.Warnings = append(im.Warnings, "The title held a secret, and is left out.")
	}
	count := len(im.Cookies)
	if im.Cookies = slices.DeleteFunc(im.Cookies, func(c Cookie) bool { return all.areIn(c.Value) || all.areIn(unescape(c.Value)) }); len(im.Cookies) < count {
		im.Warnings = append(im.Warnings, "A cookie that held a typed secret is left out.")
	}
	const redacted = " held a login or a secret, which is left out or replaced by " + template.Redacted + ". Check that it still leads to the page."
	if public := all.redact(im.StartURL); public != im.StartURL {
		im.StartURL, im.Warnings = public, append(im.Warnings, "The first URL"+redacted)
	}
	for i := range im.actions {
		a := &im.actions[i]
		im.event = a.event
		if public := all.redact(a.URL); public != a.URL {
			a.URL = public
			im.warn("The URL" + redacted)
		}
		if all.areQuotedIn(a.Condition) {
			a.Condition = ""
			im.warn("The condition held a secret that was typed, so only the element is waited for.")
		}
		isField := slices.ContainsFunc(im.actions, func(other action) bool { return takesValue(other) && other.element.is(a.element) })
		if a.Selectors = all.choose(a.element, isField); a.Selectors == nil && len(a.element) > 0 {
			im.refuse("Its only selectors hold a secret that was typed. Add a CSS selector to the step.")
		}
	}
}

func unescape(text string) string {
	if plain, err := url.QueryUnescape(text); err == nil {
		return plain
	}
	return text
}

func (all secrets) redact(address string) string {
	address = template.RedactURL(address)
	site := template.URLPrefix(address)
	return site + urlArgument().ReplaceAllStringFunc(address[len(site):], func(argument string) string {
		if all.areIn(argument) || all.areIn(unescape(argument)) {
			return template.Redacted
		}
		return argument
	})
}

// choose leaves out the selectors that quote a secret, or what a field held when it was recorded.
func (all secrets) choose(e element, isField bool) []string {
	var clean, coincidental []string
	for _, s := range e {
		quotes := slices.ContainsFunc(all, func(secret string) bool {
			return strings.Contains(s.text, secret) || strings.Contains(s.text, cssEscaper.Replace(secret))
		})
		switch {
		case s.rank == byText && isField:
		case !quotes:
			clean = append(clean, s.text)
		case !holdsText().MatchString(s.text):
			coincidental = append(coincidental, s.text)
		}
	}
	if clean == nil {
		// As for the password "password" in the field #password.
		return coincidental
	}
	return clean
}
