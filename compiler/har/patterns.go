package har

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// pattern is compiled on first use, so that the program starts without it.
func pattern(text string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(text) })
}

// What the names of fields, headers and cookies say of their values.
var (
	trackingName = pattern(`^(_ga|_gid|_gat|_gcl|_fb[pc]|_hj|_pk_|_uet|_cl[cs]k|__utm|ajs_|amp_|mp_)`)
	userName     = pattern(`(?i)user|e-?mail|login|account|identifier|^(u|log|name)$`)
	newName      = pattern(`(?i)new|confirm|repeat|again|old|current|[12]\]?$`)
	personalName = pattern(`(?i)phone|birth|^(tel|dob|street|address\d?|passport|(first|last|full|sur)[-_]?name)$`)
	cursorName   = pattern(`(?i)cursor|continuation|(page|next)[-_]?token|^(after|before)$`)
	pagingName   = pattern(`(?i)^(page|offset|limit|skip|take|first|start|per_?page|page_?(size|number))$`)
	filterName   = pattern(`(?i)^(filter|status|state|sort|order|type)$`)
	actionName   = pattern(`(?i)^(action|do|op|cmd|method|_method|call|operationName|sha256Hash)$`)
	idName       = pattern(`(^|[-_])(?i:id|uuid)s?$|[a-z]I[dD]s?$`)
	busterName   = pattern(`(?i)^(_|cb|rand|cachebust\w*)$`)
	clockName    = pattern(`(?i)^(_?t|_?ts|timestamp)$`)
	placeName    = pattern(`(?i)^(offset|skip|start|page(_?number)?)$`)
	slugName     = pattern(`(?i)^(_?id|uid|key|name|slug|login|user_?name|handle|owner)$`)
	nextName     = pattern(`(?i)next|cursor|after|continu|marker|token`)
	envelopeName = pattern(`(?i)^(ok|success|status|code|errors?|message|msg|data|results?|meta)$`)
)

// What the words of a path say of a call.
var (
	signInWord  = pattern(`(?i)log-?_?in|sign-?_?in|session|token|auth|[cx]srf`)
	searchWord  = pattern(`(?i)search|query|lookup`)
	versionWord = pattern(`(?i)^(api|rest|ajax|json|v\d+\w*|\d+(\.\d+)?)$`)
)

var (
	identifier = pattern(`(?i)^(\d+|[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}|[\da-f]{16,}|\d{4}-\d\d-\d\d|[a-z]{1,8}[-_]\d{3,})$`)
	tokenText  = pattern(`^[\w+/=.:~%|-]+$`)
	email      = pattern(`[\w.+-]+@[\w-]+\.[A-Za-z]{2}`)
	unbroken   = pattern(`[A-Za-z\d]{20}`)
	integer    = pattern(`^(0|-?[1-9]\d{0,14})$`)
	moment     = pattern(`^(1\d{9}(\d{3})?(\.\d+)?|0\.\d{6,}|\d{4}-\d\d-\d\dT.*)$`)
	digitRun   = pattern(`\d+`)
)

// isID tells an id in a path from a word such as read_progresses, oauth2 or v1beta1.
func isID(segment string) bool {
	if identifier().MatchString(segment) {
		return true
	}
	digits := digitRun().FindAllString(segment, -1)
	return len(segment) >= 8 && tokenText().MatchString(segment) && (len(digits) >= 3 || len(strings.Join(digits, "")) >= 4)
}

// isOpaque reports whether a value looks made by a machine, and is too long to recur by chance.
func isOpaque(value string) bool {
	return len(value) >= 16 && tokenText().MatchString(value) && len(digitRun().FindAllString(value, 2)) == 2 && strings.ContainsFunc(value, unicode.IsLetter) &&
		!strings.Contains(value, "://")
}
