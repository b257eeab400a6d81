package crawl

import (
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"apimemcp/runtime/template"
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

const yearMonth = `(19|20)\d\d[-/]?(0[1-9]|1[0-2])([-/]?[0-3]\d)?|(19|20)\d\d[-/]\d\d?([-/]\d\d?)?`

var (
	dateName  = lazy(`(?i)(^|[-_\[])(date|day|week|month|year|ym)\]?$`)
	dateValue = lazy(`^(19|20)\d\d-\d\d?(-\d\d?)?$`)
	datedPath = lazy(`/(` + yearMonth + `)/?$`)
	calendar  = lazy(`(?i)(^|[^a-z])(cal|[ck]alend[ae]r(io)?|calendrier|agenda)(\.\w+)?(/(month|week|day|year))?(/-?\d|/?\?.*=-?\d)`)
	stepping  = lazy(`(?i)^(next|prev|previous) (day|week|month|year)$`)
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
	documents = strings.Fields(".pdf .doc .docx .xls .xlsx .ppt .pptx .odt .ods .csv .txt .epub .ics .zip .gz .tgz .bz2 .xz .7z .tar .exe .dmg .msi .deb " +
		".rpm .apk .iso")
)

func (l Link) saysAction() bool {
	return l.Acts || (l.Text != "" && template.IsCommand(l.Text, 6))
}

func isAction(link Link) bool {
	if link.saysAction() {
		return true
	}
	for segment := range strings.SplitSeq(link.URL.Path+"/"+link.URL.Fragment, "/") {
		if template.IsCommand(strings.TrimSuffix(segment, path.Ext(segment)), 3) {
			return true
		}
	}
	for pair := range strings.FieldsFuncSeq(link.URL.RawQuery, func(r rune) bool { return r == '&' || r == ';' }) {
		pair, _ = url.QueryUnescape(pair)
		if name, value, _ := strings.Cut(pair, "="); (value != "" && template.IsActionToken(name)) || template.IsCommand(name, 3) || template.IsCommand(value, 3) {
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
	return calendar().MatchString(link.URL.RequestURI()) || stepping().MatchString(strings.Join(template.Words(link.Text), " ")) ||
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
