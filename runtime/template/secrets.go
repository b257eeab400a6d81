package template

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// PasswordWords matches "password" in several languages. Portuguese has senha in resenha and desenhar too.
const PasswordWords = `passw(or[dt]|d)|kennwort|wachtwoord|mot.?de.?passe|contrase[ñn]a|(^|[^e]|[^dr]e)senha|hasło|lösenord|şifre|` +
	`пароль|密码|密碼|パスワード|비밀번호`

// SecretNamePattern is what IsSecretName matches, whatever the case. JavaScript reads it alike.
const SecretNamePattern = PasswordWords + `|token|secret|signature|credential|api[-_]?key|access[-_]?key|` +
	`sess(ion)?[-_]?id|(^|[-_.])(key|auth|authorization|sig|jwt|pwd|pass|session|sid)$`

var (
	secretName   = lazy(`(?i)` + SecretNamePattern)
	passwordName = lazy(`(?i)(` + PasswordWords + `|pass(phrase|code)|(^|[-_.\[])(pwd?|pass))[-_]?(confirm(ation)?|again|repeat|hash|new|old|\d)?\]?$`)
)

// IsSecretName reports whether a parameter or field of this name is likely to hold a secret.
func IsSecretName(name string) bool {
	return secretName().MatchString(name)
}

// IsPasswordName reports whether a field of this name is evidently for a password.
func IsPasswordName(name string) bool {
	return passwordName().MatchString(name)
}

// IsIssuedKey reports whether a value has the form of a known service's credential.
func IsIssuedKey(value string) bool {
	return issuedKey().MatchString(value)
}

func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// These names are matched as SnakeCase gives them.
var (
	credentialName = lazy(`(^|_)((api|app|access|secret|private|client|consumer|subscription|license|auth|rapidapi)_?key|` +
		`(api|access|auth|bearer|refresh|private|session|security)_?token|secret|credentials?|authorization|authentication|hapikey)$`)
	doubtfulName = lazy(`(^|_)(app_?id|bearer)$|(api|app|auth|user)key`)
	harmlessName = lazy(`(^|_)(sort|order|group|cache|idempotency|partition|primary|page|next|continuation|pagination)_?(key|token)$|` +
		`tokens$|tokeniz|secretar|_(type|name|address|url|uri|endpoint|method|version|mode|format)$`)
	// issuedKey has the forms of JSON Web Tokens, and of the keys of Stripe, OpenAI, GitHub, GitLab, Slack, Google and AWS.
	issuedKey = lazy(`^(eyJ[\w-]+\.[\w-]+\.[\w-]*|([sr]k_(live|test)_|gh[oprsu]_|github_pat_|glpat-|xox[a-z]-|AIza)[\w-]{16,}|` +
		`AKIA[A-Z0-9]{16}|sk-[\w-]*[A-Za-z\d]{20}[\w-]*)$`)
	wordBreak = lazy(`([a-z\d])([A-Z])`)
)

// SnakeCase turns a name such as X-Api-Key or apiKey into lower-case ASCII words joined by _.
func SnakeCase(name string) string {
	lower := strings.ToLower(wordBreak().ReplaceAllString(name, "$1 $2"))
	return strings.Join(strings.FieldsFunc(lower, func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }), "_")
}

// HoldsSecret reports whether a value is a credential. Under a name that may mean something else, such as key, it must also look like one.
func HoldsSecret(name, value string) bool {
	isPassword := IsPasswordName(name)
	name = SnakeCase(name)
	switch {
	case IsIssuedKey(value):
		return true
	case slices.Contains([]string{"", "0", "1", "true", "false", "yes", "no", "none", "null"}, strings.ToLower(value)) || harmlessName().MatchString(name):
		return false
	case isPassword || credentialName().MatchString(name) || IsPasswordName(name):
		return true
	case slices.Contains([]string{"token", "x_token", "auth", "x_auth"}, name):
		// A shorter one names a currency or a method.
		return len(value) > len("basic")
	}
	hasDigit := strings.ContainsAny(value, "0123456789")
	isOpaque := (len(value) >= 12 || (len(value) >= 8 && hasDigit && strings.ContainsFunc(value, unicode.IsLetter))) && !strings.Contains(value, " ")
	return isOpaque && (IsSecretName(name) || doubtfulName().MatchString(name))
}
