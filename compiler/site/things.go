package site

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"apimemcp/compiler/words"
)

// Anchor is a link as a page shows it.
type Anchor struct {
	URL  string `json:"url"`
	Text string `json:"text"`
	// InMenu is set if it stands in the page's navigation.
	InMenu  bool `json:"inMenu"`
	IsShown bool `json:"isShown"`
}

// Things knows which parts of a site's URLs name a thing, such as an owner, a slug, a title or an id, and which are the site's own words.
// The zero value knows only what an id looks like.
type Things struct {
	// names has the texts that name a thing. One that does so straight below the root is there after a slash too.
	names map[string]bool
	// places has the routes whose last part has held a name, and sections the routes to which menus lead by a plain word.
	places, sections map[string]bool
	// nouns has what a list called the things at a place, and parameters the parameter that has held a name.
	nouns, parameters map[string]string
	// linked has the addresses to which pages link, and listed the routes to which the rows of lists lead.
	linked, listed map[string]bool
	// coded has the places that have held a code with letters, where another code is a thing even without a digit.
	coded map[string]bool
	// menu has the addresses to which menus lead.
	menu map[string]bool
}

// Subject is a part of a URL that says which thing its page is about.
type Subject struct {
	// Name is that of its input, and Value what the URL has.
	Name, Value string
	// Place is the route up to it, and so the same in all URLs that name such a thing.
	Place string
	// IsGuess is set for a part that may only be a setting of the page.
	IsGuess bool

	part int
	// folder is what the path calls it, if its parameter does not say.
	folder string
}

func lazy(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

var (
	number    = lazy(`^\d+$`)
	plainWord = lazy(`^[a-z]+$`)
	// madeID is a hash, a UUID, or a code with many digits.
	madeID = lazy(`^([\da-f]{7,}|[\da-f-]{36}|[\w-]*\d{4}[\w-]*|([A-Za-z]*\d+[A-Za-z]+){2}\w*)$`)
	// idParameter holds a thing whatever its value is, and nameParameter may.
	idParameter   = lazy(`(^|[-_])(?i:id|uuid|slug)$|[a-z]I[dD]$`)
	nameParameter = lazy(`(?i)^(title|name|target|user|key|item|article|product|topic)$`)
	pageParameter = lazy(
		`(?i)^(p|pg|paged?|offset|start|from|skip|limit|per_?page|size|sort\w*|order|dir|q|query|search|lang|locale|tab|type|state|status|filter)$`,
	)
)

// ownWords are a site's own, even where its things stand beside them.
const ownWords = "new add create edit search list all index home login logout signin signup sign_in sign_up register settings admin api help about " +
	"prev next cur true false - _ +"

func isName(text string) bool { return text != "" && !isAmong(strings.ToLower(text), ownWords) }

func isID(text string) bool {
	return number().MatchString(text) || (madeID().MatchString(text) && strings.ContainsAny(text, "0123456789"))
}

// mayName reports whether a part stands where the name of a thing may: in the path, in a parameter that is called so, or else in the first.
func (a address) mayName(i int) bool {
	isCalledSo := func(p part) bool {
		return idParameter().MatchString(p.parameter()) || nameParameter().MatchString(p.parameter())
	}
	p := a.parts[i]
	isFirst := (p.lead[0] == '?' || (i > 0 && a.parts[i-1].isOwn())) && p.parameter() != "" && !pageParameter().MatchString(p.parameter()) &&
		(!a.isScript() || !slices.ContainsFunc(a.parts, isCalledSo))
	return isName(p.text()) && !p.isOwn() && !scriptName().MatchString(p.value) && (p.lead == "/" || isCalledSo(p) || isFirst)
}

// walk tells visit of each part that counts, with the route before it, and returns the whole route. That has a * for each thing, and no filter.
func (t *Things) walk(a address, visit func(i int, before string, isThing bool)) (route string) {
	for i, p := range a.parts {
		name, text := p.parameter(), p.text()
		if p.lead != "/" && p.lead != "#" && !p.isOwn() && !a.mayName(i) {
			continue
		}
		// A slash at the end comes and goes.
		if i > 0 && p.lead == "/" && p.value == "" && (i == len(a.parts)-1 || a.parts[i+1].parameter() != "") {
			if visit != nil {
				visit(i, route, false)
			}
			continue
		}
		if route += p.lead; name != "" {
			route = strings.TrimSuffix(route, p.lead) + "?" + name + "="
		}
		route += p.prefix
		isKnown := (t.places[route] || t.names[text]) && !t.sections[route+p.value]
		if isKnown = isKnown || (t.coded[route] && strings.ToLower(text) != text); route == "/" {
			isKnown = t.names["/"+text] && !t.sections["/"+text]
		}
		// A number in another parameter is a filter, unless a script has nothing else to go by.
		isNumbered := isID(text) && (name == "" || !number().MatchString(text) || nameParameter().MatchString(name) || a.isScript())
		isThing := a.mayName(i) && (isKnown || isNumbered || idParameter().MatchString(name) || (a.verb() != "" && nameParameter().MatchString(name)))
		if name != "" && !isThing && !p.isOwn() && !a.isScript() {
			route = route[:strings.LastIndex(route, "?")]
			continue
		}
		if visit != nil {
			visit(i, route, isThing)
		}
		route += map[bool]string{true: "*", false: p.value}[isThing]
	}
	return route
}

// Route is the same for the URLs of one kind of page, as far as the site has shown.
func (t *Things) Route(rawURL string) string { return t.walk(parseAddress(rawURL), nil) }

// IsMenu reports whether a list's rows lead to the site's own pages, or only few of them anywhere, as the parts of a page do.
func (t *Things) IsMenu(pageURL string, list *List) bool {
	// The tabs of a thing all name that one.
	things := map[string]bool{}
	for _, link := range list.Links {
		if subjects := t.Subjects(link); parseAddress(link).origin != parseAddress(pageURL).origin {
			things[link] = true
		} else if len(subjects) > len(t.Subjects(pageURL)) || (subjects != nil && t.EndsInThing(link)) {
			things[fmt.Sprint(len(subjects), subjects[len(subjects)-1].Value)] = true
		}
	}
	return !list.isTable && list.Links != nil && !list.isContents() && 2*len(things) <= min(list.Count, 12)
}

// EndsInThing reports whether a URL is that of a thing, and not of something that it has.
func (t *Things) EndsInThing(rawURL string) bool {
	return thingEnd().MatchString(t.Route(rawURL)) && !IsView(rawURL)
}

var thingEnd = lazy(`\*(/index\.html|\?\w+=\w+)?$`)

// IsNarrowed reports whether a thing in a URL's query only filters or presets a page that the site also offers without it.
func (t *Things) IsNarrowed(rawURL string) bool {
	plain, _, _ := strings.Cut(rawURL, "?")
	return t.linked[plain] && !parseAddress(rawURL).isScript() && !strings.Contains(plain, "#") && t.Route(rawURL) != t.Route(plain) && !t.listed[t.Route(rawURL)]
}

// IsIndexOf reports whether most links lead to things of the kind that a page's address names, as /projects/tea is to /projects.
func (t *Things) IsIndexOf(pageURL string, links []string) bool {
	folder := last(t.ownWords(parseAddress(pageURL)))
	within := slices.DeleteFunc(slices.Clone(links), func(link string) bool {
		_, rest, _ := strings.Cut(PathOf(link), "/"+folder+"/")
		return !isName(rest)
	})
	return folder != "" && words.Plural(folder) == folder && !t.EndsInThing(pageURL) && len(within) > 1 && 3*len(within) > 2*len(links)
}

// IsAbout reports whether a link is about a page's own thing, and not that of one of its rows. One that makes a thing there may also say where to put it.
func (t *Things) IsAbout(link, pageURL string) bool {
	named, own := t.Subjects(link), t.Subjects(pageURL)
	if own != nil && t.Creates(link) {
		named = named[:min(len(named), len(own))]
	}
	return slices.EqualFunc(named, own, func(a, b Subject) bool { return a.Name == b.Name && a.Value == b.Value })
}

// IsInMenu reports whether a menu leads to an address.
func (t *Things) IsInMenu(rawURL string) bool { return t.menu[rawURL] }

// IsListed reports whether the rows of a list lead to pages like that of a URL.
func (t *Things) IsListed(rawURL string) bool { return t.listed[t.Route(rawURL)] }

// IsSection reports whether a URL is that of a thing's tab, such as its Issues.
func (t *Things) IsSection(rawURL string) bool { return t.sections[t.Route(rawURL)] }

// RouteOfMost is the route that most of some URLs have, or "".
func (t *Things) RouteOfMost(urls []string) string {
	counts := map[string]int{}
	for _, address := range urls {
		route := t.Route(address)
		if counts[route]++; 3*counts[route] > 2*len(urls) {
			return route
		}
	}
	return ""
}

// joinedTask matches a word such as useredit.
var joinedTask = lazy(`^([a-z]{3,})(edit|new)$`)

// ownWords are the segments of an address that are the site's own, without their extensions.
func (t *Things) ownWords(a address) (own []string) {
	t.walk(a, func(i int, _ string, isThing bool) {
		p := a.parts[i]
		word := strings.TrimSuffix(strings.TrimSuffix(p.text(), path.Ext(p.text())), "Controller")
		if word = joinedTask().ReplaceAllString(word, "$1-$2"); word == "+" {
			word = "new"
		}
		// One program at the root serves the whole site, and those in a folder each have a task.
		isSiteScript := i == 0 && scriptName().MatchString(p.value)
		if !isThing && !p.isVerb() && kebab(word) != "" && word != "index" && !isSiteScript && !strings.ContainsAny(word, "0123456789") {
			own = append(own, word)
		}
	})
	return own
}

// Subjects lists the things in a URL, outermost first, each with a name of its own.
func (t *Things) Subjects(rawURL string) (subjects []Subject) {
	a, taken := parseAddress(rawURL), words.Names{}
	t.walk(a, func(i int, before string, isThing bool) {
		if isThing {
			subjects = append(subjects, Subject{Value: a.parts[i].text(), Place: before, part: i})
		}
	})
	for n, subject := range subjects {
		p, previous := a.parts[subject.part], ""
		if at := subject.part - 1; at >= 0 && (n == 0 || subjects[n-1].part != at) && !scriptName().MatchString(a.parts[at].value) && a.parts[at].prefix == "" {
			previous = strings.ToLower(a.parts[at].text())
		}
		fallback := "name"
		switch {
		case isID(subject.Value):
			fallback = "id"
		case subject.Place == "/" && t.places["/*/"]:
			fallback = "owner"
		case previous == "wiki":
			fallback = "page"
		case taken["name"]:
			fallback = "file"
		}
		if previous == words.Singular(previous) && (len(previous) < 3 || isAmong(previous, ownWords+" wiki view show detail details")) {
			previous = ""
		}
		subjects[n].Name = taken.Take(
			cmp.Or(camel(p.parameter(), p.prefix, words.Singular(previous)), t.nouns[subject.Place], t.parameters[subject.Value], fallback), "")
		if own := slices.DeleteFunc(t.ownWords(a), isTaskWord); n == len(subjects)-1 && p.parameter() != "" && len(own) > 0 {
			subjects[n].folder = words.Singular(strings.Join(words.Split(last(own)), " "))
		}
	}
	return subjects
}

// WithSubjects is a URL with the place of an input for each of its subjects.
func WithSubjects(rawURL string, subjects []Subject) string {
	a := parseAddress(rawURL)
	return a.filled(func(i int) string {
		if at := slices.IndexFunc(subjects, func(subject Subject) bool { return subject.part == i }); at >= 0 {
			return subjects[at].Name
		}
		return ""
	})
}

// noun is what a subject is, where its name says only how it is told.
func (s Subject) noun() string {
	isGeneric := func(word string) bool { return isAmong(word, "id uuid slug name title key target") }
	return cmp.Or(strings.Join(slices.DeleteFunc(words.Split(strings.TrimRight(s.Name, "0123456789")), isGeneric), " "), s.folder)
}

// isTaskWord is true of a segment that says what is done with a thing, and not what it is.
func isTaskWord(segment string) bool {
	return slices.ContainsFunc(words.Split(segment), func(word string) bool {
		return taskMeant(word) != "" || isAmong(word, "display show view detail details summary history info")
	})
}

// Description is that of its input.
func (s Subject) Description() string {
	return "Which " + cmp.Or(s.noun(), "page") + ", as its URL names it"
}

// Unknown is a value that no site has a thing for, in the form of the subject's own.
func (s Subject) Unknown() string {
	if number().MatchString(s.Value) {
		return "987654321"
	}
	return Nonsense
}

// Nonsense is a word that no site has.
const Nonsense = "zqxjvkwyqz"
