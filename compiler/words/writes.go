package words

import (
	"path"
	"slices"
	"strings"

	"apimemcp/runtime/template"
)

// These are matched against lower-case words with single spaces between them.
const (
	signOut, destroying, acting = template.SignOutWords, template.DestroyingWords, template.ActingWords
	// changing are writes as a call, though a link of that name mostly leads to a form.
	changing = `add|create|update|save|send|reset|toggle|vote|confirm|(un)?like|follow|subscribe|approve|reject|restart|reboot|enable|disable`
)

var (
	hasWrite      = matcher(`(^|\PL)(` + signOut + `|` + acting + `|` + changing + `)(\PL|$)`)
	isWriteFlag   = matcher(`^(` + signOut + `|(` + destroying + `|unsubscribe|revoke|add to)( .*)?)$`)
	isSessionCall = matcher(`(^| )((auth|session|token|jwt) (refresh|renew)|(refresh|renew) (token|session)|[cx]srf( (token|cookie))?)$`)
	isReadCall    = matcher(`^(get|list|find|search|query|fetch|lookup|count)( |$)| (search|query|counts?)$`)
	isCheck       = matcher(`(^| )(slugs?|validate|exists|available|availability|unique)( |$)`)
	isDestructive = matcher(`^(` + signOut + `|` + destroying + `)( |$)|(^| )(deletion|removal)( |$)`)
)

func spaced(text string) string { return strings.Join(Split(text), " ") }

// NamesWrite reports whether a call's path or action has a word for a change.
func NamesWrite(text string) bool { return hasWrite(spaced(text)) }

// NamesSessionCall reports whether a path says that its call only keeps a session going, by getting a token.
func NamesSessionCall(path string) bool { return isSessionCall(spaced(path)) }

// NamesRead reports whether a path ends in a word for reading, as /posts/search and /MemoService/ListMemos do, and has none for a change.
func NamesRead(address string) bool {
	return isReadCall(spaced(path.Base(address))) && !NamesWrite(address)
}

// NamesCheck reports whether a path is that of a call by which a form only examines what has been typed.
func NamesCheck(path string) bool { return isCheck(spaced(path)) && !NamesWrite(path) }

// IsWriteParameter is NamesWrite for the name of a parameter, where most of those words only filter or describe.
func IsWriteParameter(name string) bool { return isWriteFlag(spaced(name)) }

// Destroys reports whether a form's name says that it deletes something or signs out.
func Destroys(name string) bool { return isDestructive(spaced(name)) }

// Promise is the part of a button's label that a step insists on. A button that only sends its form may word the rest as suits the page,
// as "Save page" and "Save changes" do.
func Promise(label string) string {
	terms := strings.Fields(label)
	if len(terms) > 1 && slices.Contains(strings.Fields("save publish submit send update search"), strings.ToLower(terms[0])) {
		return terms[0]
	}
	return strings.Join(terms, " ")
}
