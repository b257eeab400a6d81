package template

import (
	"strings"
	"unicode"
)

// The words that say that a request changes something. They are matched against lower-case words with single spaces between them.
const (
	SignOutWords = `(log|sign) ?(me )?(out|off)|abmelden|ausloggen|(se )?d[ée]connect(er|ion)|d[ée]connexion|cerrar sesi[oó]n|uitloggen|` +
		`退出(登录)?|登出|注销|ログアウト|выйти`
	DestroyingWords = `delete|remove|destroy|erase|purge|deactivate|close (my )?account|l[öo]e?schen|entfernen|supprimer|eliminar|borrar|删除|削除|удалить`
	// ActingWords are done by the very click, with no form between.
	ActingWords = DestroyingWords + `|unsubscribe|revoke|cancel|unfollow|upvote|downvote|add ?to ?(cart|basket|wishlist)|empty (cart|basket)`
	// commandWords adds those that mean something else within a phrase.
	commandWords = ActingWords + `|del|trash`
)

// ActionTokenNames are those of a parameter that proves that a signed-in user meant a request.
const ActionTokenNames = `_?[cx]srf([-_]?token)?|_wpnonce|sectok|sesskey|authenticity_token`

var (
	command     = lazy(`(^| )(` + SignOutWords + `)( |$)|^(` + commandWords + `)( |$)| (` + commandWords + `)$`)
	actionToken = lazy(`(?i)^(` + ActionTokenNames + `)$`)
)

// Words gives those of a text, or of a name in any style, in lower case.
func Words(text string) []string {
	var spaced strings.Builder
	var previous rune
	for _, r := range text {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// IsCommand reports whether a link's text, or a part of its address, says that following it changes something.
// More than maxWords are the title of an article.
func IsCommand(text string, maxWords int) bool {
	words := Words(text)
	return len(words) <= maxWords && command().MatchString(strings.Join(words, " "))
}

// IsActionToken reports whether a parameter's name is one of ActionTokenNames.
func IsActionToken(name string) bool { return actionToken().MatchString(name) }
