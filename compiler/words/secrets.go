package words

import (
	"regexp"
	"sync"

	"apimemcp/runtime/template"
)

// matcher is compiled on first use, so that the program starts without it. It ignores case.
func matcher(pattern string) func(string) bool {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?i)" + pattern) })
	return func(text string) bool { return compiled().MatchString(text) }
}

const (
	password    = `passw|pwd|contrase|` + template.PasswordWords
	secondStep  = `t?otp|2fa|mfa`
	oneTimeCode = `one.?time|(^|[^a-z])t?otp|2fa|mfa|(authenticat\w+|verification).code`
	cardNumber  = `(card|cc).?(num|no\b)|credit.?card`
	privateCode = `pin|cv[vc]|csc|iban|ssn|` + secondStep
	actionToken = template.ActionTokenNames
	// accountChange tells a form that sets a password from one that signs in with it.
	accountChange = `regist(er|r[aeio])|sign[-_ ]*up|reset|change`
)

// What the name of a parameter, header or cookie says of its value.
var (
	// IsCSRFToken is true of a parameter that may prove that a signed-in user meant a request.
	IsCSRFToken = matcher(actionToken + `|authenticity|verification_?token|nonce|^_token$|viewstate|eventvalidation|crumb$|form_?key`)
	// IsKey is true of a credential, whatever its value looks like.
	IsKey = matcher(`(api|access|subscription)[-_]?key|(access|auth)[-_]?token|secret|authorization|credential`)
	// IsSessionCookie is true of a cookie that may stand for a login.
	IsSessionCookie = matcher(`sess|sid$|auth|token|jwt|login|remember|[cx]srf|identity`)
	// IsSingleUse is true of a value that a site accepts once.
	IsSingleUse = matcher(`(^|[-_])(` + secondStep + `)|captcha|turnstile|^(code|code_verifier|refresh_?token|assertion)$`)
	// IsPrivateNumber is true of a card's number, a PIN and the like.
	IsPrivateNumber = matcher(cardNumber + `|(card|cc)[-_]?no|^(` + privateCode + `)\d?$`)

	isSessionState = matcher(`[cx]srf|nonce|cookie|bearer|^(` + actionToken + `)$`)
)

// What the label, selector or address of a field or form says of it.
var (
	// DescribesSecret is true of a field whose value must not be stored.
	DescribesSecret = matcher(`pass.?(phrase|code)|secret|token|(api|access|private|licen[cs]e).?key|one.?time|` +
		`(verif\w*|security|auth\w*|sms|recovery|backup|access|confirmation).?(code|answer)|` +
		`(^|[^a-z]|user|login)(pw|pass|` + privateCode + `)([^a-z]|$)|` + cardNumber + `|` + password)
	// DescribesPassword is true of a field for a password.
	DescribesPassword = matcher(`(^|[^a-z]|user|login)(pw|pass)([^a-z]|$)|` + password)
	// DescribesAccountChange is true of a form that takes a password and does not sign in with it.
	DescribesAccountChange = matcher(accountChange)
)

// IsSecretMember reports whether a member of a site's JSON is not to be shown.
func IsSecretMember(key string) bool {
	return template.IsSecretName(key) || template.IsSecretName(template.SnakeCase(key)) || isSessionState(key)
}
