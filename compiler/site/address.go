package site

import (
	"net/url"
	"path"
	"slices"
	"strings"
)

// verbParameters say what to do with a page, and so tell kinds of page apart as a path does.
var verbParameters = strings.Fields("do action act op cmd task mode view")

// address is a URL in parts: its path's segments, then its parameters, then the segments of a fragment that is a route.
type address struct {
	origin string
	parts  []part
}

// part is written as its lead and then its value, both still escaped.
type part struct{ lead, value string }

func (p part) parameter() string {
	if name, ok := strings.CutSuffix(p.lead, "="); ok {
		return name[1:]
	}
	return ""
}

func (p part) isVerb() bool { return slices.Contains(verbParameters, strings.ToLower(p.parameter())) }

func (p part) text() string {
	text, _ := url.QueryUnescape(p.value)
	return text
}

// escapeBraces keeps a page's text from being taken for the place of an input or a secret.
var escapeBraces = strings.NewReplacer("{", "%7B", "}", "%7D").Replace

func parseAddress(rawURL string) (a address) {
	target, err := url.Parse(rawURL)
	if err != nil {
		return a
	}
	a.origin = target.Scheme + "://" + target.Host
	for segment := range strings.SplitSeq(strings.TrimPrefix(target.EscapedPath(), "/"), "/") {
		a.parts = append(a.parts, part{"/", segment})
	}
	lead := "?"
	for pair := range strings.FieldsFuncSeq(escapeBraces(target.RawQuery), func(r rune) bool { return r == '&' }) {
		name, value, hasValue := strings.Cut(pair, "=")
		if hasValue {
			a.parts = append(a.parts, part{lead + name + "=", value})
		} else {
			a.parts = append(a.parts, part{lead, name})
		}
		lead = "&"
	}
	if route := target.EscapedFragment(); route != "" {
		lead = "#"
		for segment := range strings.SplitSeq(escapeBraces(route), "/") {
			a.parts, lead = append(a.parts, part{lead, segment}), "/"
		}
	}
	return a
}

// written puts what replace returns in the place of each value.
func (a address) written(replace func(i int, p part) string) string {
	var text strings.Builder
	for i, p := range a.parts {
		text.WriteString(p.lead + replace(i, p))
	}
	return text.String()
}

// filled is the URL with an input's place for each part that inputOf names.
func (a address) filled(inputOf func(part) string) string {
	return a.origin + a.written(func(_ int, p part) string {
		if name := inputOf(p); name != "" {
			return "{" + name + "}"
		}
		return p.value
	})
}

func (a address) String() string { return a.filled(func(part) string { return "" }) }

func (a address) verb() string {
	if at := slices.IndexFunc(a.parts, part.isVerb); at >= 0 {
		return a.parts[at].text()
	}
	return ""
}

// words are the segments that name something, without their extensions.
func (a address) words() (words []string) {
	for _, p := range a.parts {
		word := strings.TrimSuffix(p.text(), path.Ext(p.text()))
		if p.lead == "/" && word != "" && word != "index" && path.Ext(p.value) != ".php" && !strings.ContainsAny(word, "0123456789") {
			words = append(words, word)
		}
	}
	return words
}

// Verb is the value of a URL's parameter such as do or action, or "".
func Verb(rawURL string) string { return parseAddress(rawURL).verb() }

// IsView reports whether a URL asks for something about a page, such as its history or its editor, and not for the page.
func IsView(rawURL string) bool {
	verb := strings.ToLower(Verb(rawURL))
	return verb != "" && !strings.HasPrefix(verb, "view") && !strings.HasPrefix(verb, "show") && !isAmong(verb, "read display detail details category")
}

// Shape is the same for URLs that are likely to be pages of one kind.
func Shape(rawURL string) string {
	a := parseAddress(rawURL)
	last := len(a.parts) - 1
	if last > 0 && (a.parts[last].value == "" || strings.HasPrefix(a.parts[last].value, "index.")) && a.parts[last].lead == "/" {
		last--
	}
	return a.written(func(i int, p part) string {
		if !p.isVerb() && (i == last || p.parameter() != "" || strings.ContainsAny(p.value, "0123456789")) {
			return "*"
		}
		return p.value
	})
}

// patternOf is a urlPattern that fits all the addresses. The values of parameters are open, except a verb's.
func patternOf(addresses []address) string {
	opened := make([]string, len(addresses))
	for i, a := range addresses {
		opened[i], _, _ = strings.Cut(a.written(func(_ int, p part) string {
			if (p.parameter() != "" && !p.isVerb()) || (p.lead == "/" && p.value != "" && strings.Trim(p.value, "0123456789") == "") {
				return "*"
			}
			return p.value
		}), "#")
	}
	start, end := opened[0], opened[0]
	for _, other := range opened {
		for !startsWith(other, start) {
			start = start[:strings.LastIndexAny(start[:len(start)-1], "/?&=")+1]
		}
	}
	if !slices.ContainsFunc(opened, func(other string) bool { return other != start }) {
		return start
	}
	end = end[len(start):]
	for _, other := range opened {
		for end != "" && (!strings.HasSuffix(other[len(start):], end) || !strings.ContainsAny(end[:1], "/.?&")) {
			end = end[1:]
		}
	}
	return strings.TrimSuffix(start, "*") + "*" + end
}

// startsWith reports whether a URL's text begins with whole parts of another.
func startsWith(text, start string) bool {
	rest, ok := strings.CutPrefix(text, start)
	return ok && (rest == "" || start == "" || strings.ContainsAny(start[len(start)-1:]+rest[:1], "/?&="))
}

// SubjectOf finds the part of a page's URL that says what a form is about: one that a hidden field
// repeats, or a number that the form's action has too.
func SubjectOf(pageURL, action string, hidden []string) string {
	target := parseAddress(action).parts
	for _, p := range slices.Backward(parseAddress(pageURL).parts) {
		isNumber := p.lead == "/" && strings.Trim(p.value, "0123456789") == "" && slices.Contains(target, p)
		if p.value != "" && !p.isVerb() && (isNumber || slices.Contains(hidden, p.text())) {
			return p.text()
		}
	}
	return ""
}

// HasPart reports whether a text is a whole segment or parameter value of a URL.
func HasPart(rawURL, text string) bool {
	return slices.ContainsFunc(parseAddress(rawURL).parts, func(p part) bool { return p.text() == text })
}
