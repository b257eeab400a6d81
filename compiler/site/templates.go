package site

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"apimemcp/compiler"
	"apimemcp/compiler/synth"
	"apimemcp/compiler/words"
	"apimemcp/runtime/template"
)

// maxSamples limits the crawled pages that a template names as its samples.
const maxSamples = 3

// Learned is a template that is yet to be tried and stored. Its ID is a suggestion.
type Learned struct {
	compiler.Definition
	// Origin has no TemplateID.
	Origin Origin
	Notes  []string
	// Subjects are the inputs that are taken to choose its page, and Pagers the ways in which its list may go on. None has been tried.
	Subjects []Subject
	Pagers   []template.Paginate
	// Filters are optional inputs that may narrow or sort its list. Each has as its Value one that the page does not start with.
	Filters []Subject
	// MayGoOn is set if its call's list looks like the first page of more. Query is the word that a search was tried with.
	MayGoOn bool
	Query   string
	// IsView is set for a list that a verb in its address asks for.
	IsView bool
	// Form is the one that it sends, if any.
	Form *Form
	// Reads is the route of the pages whose details it reads, and Leads that of the pages to which its rows link in LinkField.
	// For a call they name the kind of record, and LinkField is the record's key.
	Reads, Leads, LinkField string
	// SignsIn is set for the site's login.
	SignsIn bool

	inputs *inputs
	// standsFor has the parts of pages whose data it gives, where scripts fetched that.
	standsFor []string
}

// The parts that a page's data may play.
const asRecord, asList, asResults = "record ", "list ", "results "

// shownAs names a part of each page that scripts have made.
func (k kind) shownAs(role string) (parts []string) {
	for _, page := range k {
		if page.Scripted {
			parts = append(parts, role+page.ID)
		}
	}
	return parts
}

// Replaces reports whether a template that makes a page's own call gives what another would read from that page.
func (l *Learned) Replaces(other *Learned) bool {
	return l.Requests != nil && other.Requests == nil && slices.ContainsFunc(other.standsFor, func(part string) bool { return slices.Contains(l.standsFor, part) })
}

// FollowTo is the way from a list's rows to a detail, or nil. A page's rows have links, and a call's have keys.
func (l *Learned) FollowTo(detail *Learned, id string, row gjson.Result) template.Follows {
	switch {
	case detail.Reads == "" || detail.Reads != l.Leads:
	case detail.Requests == nil && l.Requests == nil:
		return template.Follows{{Field: l.LinkField, Template: id}}
	case detail.Requests != nil && row.Get(gjson.Escape(detail.LinkField)).Exists():
		return template.Follows{{Template: id, Input: map[string]string{detail.Subjects[0].Name: detail.LinkField}}}
	}
	return nil
}

// Templates makes a template of each distinct form and each kind of page, the most useful first:
// those that the crawl's goal speaks of, then the pages' own calls, searches, sign-ins, pages, other forms and lists.
func Templates(d *Descriptor) []Learned {
	pages := slices.DeleteFunc(pointers(d.Pages), func(page *Page) bool { return strings.Contains(page.URL, template.Redacted) })
	var searches, others []Learned
	for _, seen := range distinctForms(&d.Things, pages) {
		for _, button := range seen.form.senders() {
			learned := seen.learn(button, d.Settings.Hybrid)
			switch {
			case seen.form.Purpose == ForSearch:
				searches = append(searches, learned)
			case !words.Destroys(learned.ID):
				others = append(others, learned)
			}
		}
		if seen.form.senders() != nil {
			others = append(others, seen.draft()...)
		}
	}
	// Of the searches that could not be tried, one is enough, and only if there is no other.
	if slices.SortStableFunc(searches, func(a, b Learned) int { return min(len(b.Query), 1) - min(len(a.Query), 1) }); len(searches) > 1 {
		searches = append(searches[:1], slices.DeleteFunc(searches[1:], func(l Learned) bool { return l.Query == "" })...)
	}
	if len(searches) == 1 {
		searches[0].ID = string(ForSearch)
	}
	details := detailTemplates(&d.Things, pages)
	// Of a page and its old versions, the page gets the plain name.
	slices.SortStableFunc(details, func(a, b Learned) int { return len(a.Subjects) - len(b.Subjects) })
	all := slices.Concat(callTemplates(d, pages), searches, signIns(d), details, others, listTemplates(&d.Things, pages, details), menuTemplates(&d.Things, pages))
	separatePatterns(all, pages)
	for i := range all {
		all[i].Domain = d.Domain
	}
	slices.SortStableFunc(all, func(a, b Learned) int {
		return Relevance(d.Settings.Goal, b.ID+" "+b.Description) - Relevance(d.Settings.Goal, a.ID+" "+a.Description)
	})
	return all
}

// Distinguish makes ids unique: by a word of the address that tells them apart, by what they list or take, or else by number.
func Distinguish(all []*Learned) {
	taken, addresses := words.Names{}, map[string][]string{}
	for _, l := range all {
		own := words.ASCII(PathOf(cmp.Or(l.FixedTargetURL, l.URLPattern)))
		own = slices.DeleteFunc(own, pageParameter().MatchString)
		if others, clashes := addresses[l.ID]; !clashes {
			addresses[l.ID] = append(own, words.ASCII(l.ID)...)
		} else if at := slices.IndexFunc(own, func(word string) bool { return len(word) > 2 && kebab(word) != "" && !slices.Contains(others, word) }); at >= 0 {
			l.ID = own[at] + "-" + l.ID
		} else if l.Form == nil && l.Reads == "" && l.LinkField != "" {
			l.ID = "list-" + l.ID
		} else if len(l.Subjects) > 0 {
			l.ID += "-by-" + kebab(l.Subjects[len(l.Subjects)-1].Name)
		}
		l.ID = taken.Take(l.ID, "-")
	}
}

// separatePatterns narrows a urlPattern by which a run would read a crawled page with the template of another kind.
func separatePatterns(all []Learned, pages []*Page) {
	exactness := func(l *Learned) int { return len(l.URLPattern) - strings.Count(l.URLPattern, "*") }
	fits := func(l *Learned, page *Page) bool {
		target, err := url.Parse(page.URL)
		return err == nil && l.URLPattern != "" && l.MatchesPath(target)
	}
	taken := map[string]bool{}
	for _, l := range pointers(all) {
		if l.URLPattern == "" {
			continue
		}
		first := pages[slices.IndexFunc(pages, func(page *Page) bool { return page.ID == l.Origin.Pages[0] })]
		strays := slices.ContainsFunc(pages, func(page *Page) bool {
			return fits(l, page) && l.Reads != "" && strings.Trim(l.URLPattern, "/*") == "" && !slices.Contains(l.Origin.Pages, page.ID) &&
				!slices.ContainsFunc(pointers(all), func(other *Learned) bool { return fits(other, page) && exactness(other) > exactness(l) })
		})
		// The outer things are then those that were crawled.
		if own := parseAddress(first.URL); strays && len(l.Subjects) > 1 {
			l.URLPattern = PathOf(strings.NewReplacer("{", "", "}", "").Replace(own.filled(func(i int) string {
				return map[bool]string{true: "*"}[i == l.Subjects[len(l.Subjects)-1].part]
			})))
		}
		if taken[l.URLPattern] || (strays && len(l.Subjects) == 1) {
			l.URLPattern = PathOf(parseAddress(first.URL).String())
		}
		if taken[l.URLPattern] {
			l.URLPattern = Unchosen(l.ID)
		}
		taken[l.URLPattern] = true
	}
}

// Relevance counts the words of a goal that a text has, in any form that starts the same.
func Relevance(goal, text string) (count int) {
	const stem = 5
	present := words.Split(text)
	for _, wanted := range words.Split(goal) {
		if len(wanted) < 3 || isAmong(wanted, "the and for with from that all how what get find") {
			continue
		}
		wanted = words.Singular(wanted)
		if slices.ContainsFunc(present, func(word string) bool {
			return words.Singular(word) == wanted || (len(wanted) >= stem-1 && strings.HasPrefix(word, wanted[:min(len(wanted), stem+1)]))
		}) {
			count++
		}
	}
	return count
}

func pointers[T any](items []T) []*T {
	all := make([]*T, len(items))
	for i := range items {
		all[i] = &items[i]
	}
	return all
}

// kind is pages that one script reads.
type kind []*Page

// kindsOf groups pages by a key, leaving out those whose key is empty. The largest group is first.
func kindsOf(pages []*Page, keyOf func(*Page) string) (kinds []kind) {
	places := map[string]int{}
	for _, page := range pages {
		key := keyOf(page)
		if at, known := places[key]; known {
			kinds[at] = append(kinds[at], page)
		} else if key != "" {
			places[key], kinds = len(kinds), append(kinds, kind{page})
		}
	}
	slices.SortStableFunc(kinds, func(a, b kind) int { return len(b) - len(a) })
	return kinds
}

func (k kind) addresses() (all []address) {
	for _, page := range k {
		all = append(all, parseAddress(page.URL))
	}
	return all
}

func (k kind) isScripted() bool {
	return slices.ContainsFunc(k, func(page *Page) bool { return page.Scripted })
}

// folder is the last word that all the pages' paths start with.
func (k kind) folder(things *Things) string {
	all := k.addresses()
	shared := things.ownWords(all[0])
	for _, a := range all {
		for words := things.ownWords(a); len(words) < len(shared) || !slices.Equal(words[:len(shared)], shared); {
			shared = shared[:len(shared)-1]
		}
	}
	return last(shared)
}

// learned takes the things in the pages' URLs as inputs if they have one route, and else a URL.
func (k kind) learned(things *Things, source string) Learned {
	l := Learned{Definition: compiler.Definition{Source: source}, inputs: newInputs()}
	l.URLPattern = things.patternOf(k.addresses())
	for _, page := range k {
		l.Origin.Pages = append(l.Origin.Pages, page.ID)
	}
	if len(kindsOf(k, func(page *Page) string { return things.Route(page.URL) })) == 1 {
		l.FixedTargetURL = l.takeSubjects(things, k)
		l.InputSchema = l.inputs.schema()
	}
	for _, a := range k.addresses() {
		if l.Subjects == nil && len(l.SampleURLs) < maxSamples {
			l.SampleURLs = append(l.SampleURLs, a.String())
		}
	}
	return l
}

// place says where a template reads.
func (l *Learned) place() string {
	if l.FixedTargetURL != "" {
		return PathOf(l.FixedTargetURL)
	}
	return "a page such as " + l.SampleURLs[0]
}

func valueNamed(values []synth.Field, name string) synth.Field {
	if at := slices.IndexFunc(values, func(value synth.Field) bool { return value.Name == name }); at >= 0 {
		return values[at]
	}
	return synth.Field{}
}

// usualValues are those that half of the pages have in the same place.
func (k kind) usualValues() (usual []synth.Field) {
	for _, page := range k {
		for _, value := range page.Details {
			having := 0
			for _, other := range k {
				if value.ReadsLike(valueNamed(other.Details, value.Name)) {
					having++
				}
			}
			if 2*having >= len(k) && valueNamed(usual, value.Name).Name == "" {
				usual = append(usual, value)
			}
		}
	}
	return usual
}
