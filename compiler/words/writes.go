package words

import "strings"

// These are matched against lower-case words with single spaces between them.
const (
	signOut = `(log|sign) ?(me )?(out|off)|abmelden|ausloggen|(se )?d[ée]connect(er|ion)|d[ée]connexion|cerrar sesi[oó]n|uitloggen|` +
		`退出(登录)?|登出|注销|ログアウト|выйти`
	destroying = `delete|remove|destroy|erase|purge|deactivate|close (my )?account|l[öo]e?schen|entfernen|supprimer|eliminar|borrar|删除|削除|удалить`
	// acting are done by the very click, with no form between.
	acting = destroying + `|unsubscribe|revoke|cancel|unfollow|upvote|downvote|add ?to ?(cart|basket|wishlist)|empty (cart|basket)`
	// commands adds those that mean something else within a phrase.
	commands = acting + `|del|trash`
	// changing are writes as a call, though a link of that name mostly leads to a form.
	changing = `add|create|update|save|send|reset|toggle|vote|confirm|(un)?like|follow|subscribe|approve|reject|restart|reboot|enable|disable`
)

var (
	isCommand     = matcher(`(^| )(` + signOut + `)( |$)|^(` + commands + `)( |$)| (` + commands + `)$`)
	hasWrite      = matcher(`(^|\PL)(` + signOut + `|` + acting + `|` + changing + `)(\PL|$)`)
	isWriteFlag   = matcher(`^(` + signOut + `|(` + destroying + `|unsubscribe|revoke|add to)( .*)?)$`)
	isDestructive = matcher(`^(` + signOut + `|` + destroying + `)( |$)`)
)

func spaced(text string) string { return strings.Join(Split(text), " ") }

// IsCommand reports whether a link's text, or a part of its address, says that following it changes something.
// More than maxWords are the title of an article.
func IsCommand(text string, maxWords int) bool {
	words := Split(text)
	return len(words) <= maxWords && isCommand(strings.Join(words, " "))
}

// NamesWrite reports whether a call's path or action has a word for a change.
func NamesWrite(text string) bool { return hasWrite(spaced(text)) }

// IsWriteParameter is NamesWrite for the name of a parameter, where most of those words only filter or describe.
func IsWriteParameter(name string) bool { return isWriteFlag(spaced(name)) }

// Destroys reports whether a form's name says that it deletes something or signs out.
func Destroys(name string) bool { return isDestructive(spaced(name)) }
