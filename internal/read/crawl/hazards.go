package crawl

import (
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Reason says why a link is not followed.
type Reason string

// The reasons are part of the wire format.
const (
	OffSite    Reason = "off_site"
	Excluded   Reason = "excluded"
	Disallowed Reason = "robots"
	// Action is a link that would sign out, delete or otherwise change something.
	Action Reason = "action"
	// Endless is a calendar, or a path that repeats itself.
	Endless Reason = "endless"
	// Asset is an image, a style, a script, a font or media.
	Asset Reason = "asset"
	// Document is a file such as a PDF, which belongs on a map but has no links to follow.
	Document Reason = "document"
)

func lazy(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// These are matched against lower-case words with single spaces between them.
const (
	leaving = `(log|sign) ?(me )?(out|off)|abmelden|ausloggen|(se )?d[ée]connect(er|ion)|d[ée]connexion|cerrar sesi[oó]n|uitloggen|退出(登录)?|登出|注销|ログアウト|выйти`
	verbs   = `delete|del|remove|destroy|erase|purge|trash|unsubscribe|deactivate|revoke|cancel|unfollow|upvote|downvote|` +
		`add ?to ?(cart|basket|wishlist)|empty (cart|basket)|close account|l[öo]e?schen|entfernen|supprimer|eliminar|borrar|删除|削除|удалить`
	yearMonth = `(19|20)\d\d[-/]?(0[1-9]|1[0-2])([-/]?[0-3]\d)?|(19|20)\d\d[-/]\d\d?([-/]\d\d?)?`
)

var (
	camelHump   = lazy(`(\p{Ll})(\p{Lu})`)
	notAWord    = lazy(`[^\p{L}\p{N}]+`)
	actionWords = lazy(`(^| )(` + leaving + `)( |$)|^(` + verbs + `)( |$)| (` + verbs + `)$`)
	actionToken = lazy(`(?i)^(_?(csrf|xsrf)([-_]?token)?|_wpnonce|sectok|sesskey|authenticity_token)$`)
	dateName    = lazy(`(?i)(^|[-_\[])(date|day|week|month|year|ym)\]?$`)
	dateValue   = lazy(`^(19|20)\d\d-\d\d?(-\d\d?)?$`)
	datedPath   = lazy(`/(` + yearMonth + `)/?$`)
	calendar    = lazy(`(?i)(^|[^a-z])(cal|[ck]alend[ae]r(io)?|calendrier|agenda)(\.\w+)?(/(month|week|day|year))?(/-?\d|/?\?.*=-?\d)`)
	stepping    = lazy(`(?i)^(next|prev|previous) (day|week|month|year)$`)
)

// hazard judges a link by its address and text alone. from is the page that has it.
func hazard(link Link, from *url.URL) Reason {
	switch extension := strings.ToLower(path.Ext(link.URL.Path)); {
	case slices.Contains(assets, extension):
		return Asset
	case isAction(link):
		return Action
	case slices.Contains(documents, extension):
		return Document
	case isCalendar(link, from) || repeatsItself(link.URL):
		return Endless
	}
	return ""
}

var (
	assets    = strings.Fields(".png .jpg .jpeg .gif .webp .avif .svg .ico .bmp .css .mjs .woff .woff2 .ttf .mp3 .mp4 .webm .ogg .wav .mov")
	documents = strings.Fields(".pdf .doc .docx .xls .xlsx .ppt .pptx .odt .ods .csv .txt .epub .ics .zip .gz .tgz .bz2 .xz .7z .tar .exe .dmg .msi .deb .rpm .apk .iso")
)

func wordsOf(text string) string {
	return strings.TrimSpace(notAWord().ReplaceAllString(strings.ToLower(camelHump().ReplaceAllString(text, "$1 $2")), " "))
}

// namesAction takes only a few words for a command. More are the title of an article.
func namesAction(text string, most int) bool {
	words := wordsOf(text)
	return strings.Count(words, " ") < most && actionWords().MatchString(words)
}

func (l Link) saysAction() bool {
	return l.Acts || (l.Text != "" && namesAction(l.Text, 6))
}

func isAction(link Link) bool {
	if link.saysAction() {
		return true
	}
	for segment := range strings.SplitSeq(link.URL.Path+"/"+link.URL.Fragment, "/") {
		if namesAction(strings.TrimSuffix(segment, path.Ext(segment)), 3) {
			return true
		}
	}
	for pair := range strings.FieldsFuncSeq(link.URL.RawQuery, func(r rune) bool { return r == '&' || r == ';' }) {
		pair, _ = url.QueryUnescape(pair)
		if name, value, _ := strings.Cut(pair, "="); (value != "" && IsActionToken(name)) || namesAction(name, 3) || namesAction(value, 3) {
			return true
		}
	}
	return false
}

func isCalendar(link Link, from *url.URL) bool {
	for name, values := range link.URL.Query() {
		if dateValue().MatchString(values[0]) || (dateName().MatchString(name) && strings.ContainsAny(values[0], "0123456789")) {
			return true
		}
	}
	// An archive's month is worth a visit, but not one month after another.
	return calendar().MatchString(link.URL.RequestURI()) || stepping().MatchString(wordsOf(link.Text)) ||
		(datedPath().MatchString(link.URL.Path) && datedPath().MatchString(from.Path))
}

// repeatsItself finds the trap that a relative link makes on a server that answers any path.
func repeatsItself(target *url.URL) bool {
	const most = 3
	counts := map[string]int{}
	for segment := range strings.SplitSeq(target.Path, "/") {
		if counts[segment]++; counts[segment] > most {
			return true
		}
	}
	return false
}

// IsActionToken reports whether a parameter of this name proves that a signed-in user meant a request.
func IsActionToken(name string) bool {
	return actionToken().MatchString(name)
}
