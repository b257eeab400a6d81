package site

import (
	"net/url"
	"slices"
	"strings"
)

// verbParameters say what to do with a page, and so tell kinds of page apart as a path does.
var verbParameters = strings.Fields("do action act op cmd task mode view")

// areaParameters say which part of an application is meant, where one program serves them all.
var areaParameters = strings.Fields("controller module mod section area route page template app table entity model taxonomy post_type c m r a")

// address is a URL in parts: its path's segments, then its parameters, then the same of a fragment that is a route.
type address struct {
	origin string
	parts  []part
}

// part is written as its lead, its prefix and its value, all still escaped. The prefix is a namespace, such as Category:.
type part struct {
	lead, prefix, value string
	// isArea is set for a parameter that stands for a segment of a path.
	isArea bool
}

var (
	namespace  = lazy(`^[A-Z][A-Za-z_]+:`)
	scriptName = lazy(`\.(php|aspx?|jsp|cgi|pl)$`)
	semicolon  = lazy(`;(\w+=)`)
	areaName   = lazy(`^[A-Za-z][A-Za-z_./-]*$`)
)

func (p part) parameter() string {
	if name, ok := strings.CutSuffix(p.lead, "="); ok {
		return name[1:]
	}
	return ""
}

func (p part) isAmong(parameters []string) bool {
	return slices.Contains(parameters, strings.ToLower(strings.TrimLeft(p.parameter(), "_@")))
}

func (p part) isVerb() bool { return p.isAmong(verbParameters) && p.value != "" && !isID(p.value) }

// isOwn reports whether a parameter tells kinds of page apart.
func (p part) isOwn() bool { return p.isArea || p.isVerb() }

func (p part) text() string {
	unescape := url.QueryUnescape
	if p.lead == "/" {
		unescape = url.PathUnescape
	}
	text, _ := unescape(p.value)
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
	a.add("/", strings.TrimPrefix(target.EscapedPath(), "/"), target.RawQuery)
	if fragment := target.EscapedFragment(); strings.HasPrefix(fragment, "/") || strings.HasPrefix(fragment, "!") {
		route, query, _ := strings.Cut(fragment, "?")
		a.add("#", route, query)
	}
	// Where a verb says what to do with a page, its namespace is a part of its name.
	for i, p := range a.parts {
		a.parts[i].isArea = p.isAmong(areaParameters) && areaName().MatchString(p.text()) && a.isScript()
		if prefix := namespace().FindString(p.value); a.verb()+a.namespace() == "" && prefix != p.value {
			a.parts[i].prefix, a.parts[i].value = prefix, p.value[len(prefix):]
		}
	}
	return a
}

func (a *address) add(lead, path, query string) {
	for segment := range strings.SplitSeq(escapeBraces(path), "/") {
		a.parts, lead = append(a.parts, part{lead: lead, value: segment}), "/"
	}
	lead = "?"
	// Some sites also divide parameters by semicolons.
	for pair := range strings.FieldsFuncSeq(semicolon().ReplaceAllString(escapeBraces(query), "&;$1"), func(r rune) bool { return r == '&' }) {
		if rest, isAfterSemicolon := strings.CutPrefix(pair, ";"); isAfterSemicolon && lead != "?" {
			lead, pair = ";", rest
		}
		if name, value, hasValue := strings.Cut(pair, "="); hasValue {
			a.parts = append(a.parts, part{lead: lead + name + "=", value: value})
		} else {
			a.parts = append(a.parts, part{lead: lead, value: name})
		}
		lead = "&"
	}
}

func (a address) namespace() (prefix string) {
	for _, p := range a.parts {
		prefix += p.prefix
	}
	return prefix
}

// isScript reports whether the path is only that of a program, so that the query says which page is meant.
func (a address) isScript() bool {
	end := slices.IndexFunc(a.parts, func(p part) bool { return p.lead != "/" })
	return end > 0 && a.parts[end].lead != "#" && (scriptName().MatchString(a.parts[end-1].value) || (end == 1 && a.parts[0].value == ""))
}

// written puts what replace returns in the place of each value.
func (a address) written(replace func(i int, p part) string) string {
	var text strings.Builder
	for i, p := range a.parts {
		text.WriteString(p.lead + p.prefix + replace(i, p))
	}
	return text.String()
}

// filled is the URL with an input's place for each part that inputOf names.
func (a address) filled(inputOf func(i int) string) string {
	return a.origin + a.written(func(i int, p part) string {
		if name := inputOf(i); name != "" {
			return "{" + name + "}"
		}
		return p.value
	})
}

func (a address) String() string { return a.filled(func(int) string { return "" }) }

func (a address) verb() string {
	if at := slices.IndexFunc(a.parts, part.isVerb); at >= 0 {
		return a.parts[at].text()
	}
	return ""
}

// Verb is the value of a URL's parameter such as do or action, or "".
func Verb(rawURL string) string { return parseAddress(rawURL).verb() }

// IsView reports whether a URL asks for something about a page, such as its history or its editor, and not for the page.
func IsView(rawURL string) bool { return parseAddress(rawURL).view() != "" }

// view is the verb, unless that only asks for the page itself.
func (a address) view() string {
	verb := strings.ToLower(a.verb())
	if strings.HasPrefix(verb, "view") || strings.HasSuffix(verb, "view") || strings.HasPrefix(verb, "show") ||
		isAmong(verb, "read display detail details category") {
		return ""
	}
	return a.verb()
}

// MayList reports whether a URL is of a kind whose list may be a small part of its page: a view, or a page in a namespace such as "Category:".
func MayList(rawURL string) bool { return IsView(rawURL) || parseAddress(rawURL).namespace() != "" }

// Shape is the same for URLs that are likely to be pages of one kind.
func Shape(rawURL string) string {
	a := parseAddress(rawURL)
	last := len(a.parts) - 1
	if last > 0 && (a.parts[last].value == "" || strings.HasPrefix(a.parts[last].value, "index.")) && a.parts[last].lead == "/" {
		last--
	}
	return a.written(func(i int, p part) string {
		if !p.isOwn() && (i == last || p.parameter() != "" || strings.ContainsAny(p.value, "0123456789")) {
			return "*"
		}
		return p.value
	})
}

// pattern is an address with a * for each thing, and for the value of each parameter that does not say which page is meant.
func (t *Things) pattern(a address) string {
	isOwn := map[int]bool{}
	t.walk(a, func(i int, _ string, isThing bool) { isOwn[i] = !isThing })
	// Filters at the end come and go.
	for end := len(a.parts) - 1; end > 0 && a.parts[end].parameter() != ""; end-- {
		if _, counts := isOwn[end]; counts {
			break
		}
		a.parts = a.parts[:end]
	}
	return a.written(func(i int, p part) string { return map[bool]string{true: p.value, false: "*"}[isOwn[i]] })
}

// patternOf is a urlPattern that fits all the addresses.
func (t *Things) patternOf(addresses []address) string {
	opened := make([]string, len(addresses))
	for i, a := range addresses {
		opened[i] = t.pattern(a)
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

// IsAlias reports whether a script's address, such as index.php?title=Tea&limit=20, asks for the page that has a plainer one, as index.php/Tea.
func IsAlias(rawURL, plain string) bool {
	a, path := parseAddress(rawURL), strings.Split(plain, "?")[0]
	return a.isScript() && a.verb() == "" && slices.ContainsFunc(a.parts, func(p part) bool {
		return nameParameter().MatchString(p.parameter()) && strings.HasSuffix(path, "/"+p.prefix+p.value)
	})
}

// HasPart reports whether a text is a whole segment or parameter value of a URL.
func HasPart(rawURL, text string) bool {
	return slices.ContainsFunc(parseAddress(rawURL).parts, func(p part) bool { return p.text() == text })
}
