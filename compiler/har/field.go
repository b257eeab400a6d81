package har

import (
	"strconv"
	"strings"

	"apimemcp/compiler/words"
	"apimemcp/runtime/template"
)

type place int

const (
	inPath place = iota
	inQuery
	inHeader
	inForm
	inJSON
	inBody
)

// field is one value of a recorded request.
type field struct {
	place place
	name  string
	// key tells it from the others of its request, and is the same in other samples.
	key   string
	value string
	// raw is the value as it was written: escaped in a URL, or as JSON.
	raw string
	// list has the values of a parameter or form field that is repeated.
	list []string
	// typedAsSecret is set if the value was typed into a password field.
	typedAsSecret bool
}

// index is that of a path's segment.
func (f field) index() int {
	i, _ := strconv.Atoi(f.key)
	return i
}

func (f field) isPassword() bool {
	return f.value != "" && f.isText() && (f.typedAsSecret || template.IsPasswordName(f.name))
}

func (f field) isText() bool { return f.place != inJSON || f.raw[0] == '"' }

func (f field) isCredential() bool {
	if f.value == "" || !f.isText() || cursorName().MatchString(f.name) {
		return false
	}
	isLong := len(f.value) >= 8 && tokenText().MatchString(f.value)
	isSecret := template.IsSecretName(f.name) && (f.place == inHeader || (isLong && (len(f.value) >= 20 || digitRun().MatchString(f.value))))
	return template.IsIssuedKey(f.value) || (f.place != inPath && (isSecret || words.IsKey(f.name) || words.IsCSRFToken(f.name)))
}

// looksLikeKey is true of a long random value whose name does not say what it is.
func (f field) looksLikeKey() bool {
	return (f.place == inQuery || f.place == inForm || f.place == inJSON) && f.isText() && f.list == nil &&
		isOpaque(f.value) && unbroken().MatchString(f.value) && !idName().MatchString(f.name) && !cursorName().MatchString(f.name) && !f.isClock()
}

// isClock is true of a value that only gets past caches. A t may as well be a title or a topic.
func (f field) isClock() bool {
	return busterName().MatchString(f.name) || (moment().MatchString(f.value) && (f.place == inHeader || (f.place == inQuery && clockName().MatchString(f.name))))
}

// isLaterPage is true of a page number or an offset that is not the first.
func (f field) isLaterPage() bool {
	isFirst := f.value == "0" || (f.value == "1" && strings.HasPrefix(strings.ToLower(f.name), "page"))
	return placeName().MatchString(f.name) && integer().MatchString(f.value) && !isFirst
}

// isPersonal is true of a value that is no credential, but is not for a shared file either.
func (f field) isPersonal() bool {
	text := f.value + strings.Join(f.list, " ")
	isFlag := text == "" || text == "true" || text == "false" || f.raw == "null"
	return !isFlag && f.place != inHeader && f.place != inBody && (personalName().MatchString(f.name) || email().MatchString(text))
}

// scheme splits "Bearer abc" after its space.
func (f field) scheme() (scheme, secret string) {
	if word, rest, found := strings.Cut(f.value, " "); found && f.place == inHeader && strings.Contains(f.name, "Auth") {
		return word + " ", rest
	}
	return "", f.value
}
