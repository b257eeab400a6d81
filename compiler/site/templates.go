package site

import (
	"cmp"
	"slices"
	"strings"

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
	// SignsIn is set for the site's login.
	SignsIn bool
}

// Templates makes a template of each distinct form and each kind of page, the most useful first:
// those that the crawl's goal speaks of, then searches, sign-ins, pages, other forms and lists.
func Templates(d *Descriptor) []Learned {
	pages := slices.DeleteFunc(pointers(d.Pages), func(page *Page) bool { return strings.Contains(page.URL, template.Redacted) })
	var searches, others []Learned
	for _, seen := range distinctForms(pages) {
		learned := seen.learn(d.Settings.Hybrid)
		switch seen.form.Purpose {
		case ForSearch:
			searches = append(searches, learned)
		case ForLogin:
		default:
			if !words.Destroys(learned.ID) {
				others = append(append(others, learned), seen.draft()...)
			}
		}
	}
	all := slices.Concat(searches, signIns(d), detailTemplates(pages), others, listTemplates(pages))
	ids := words.Names{}
	for i := range all {
		all[i].ID, all[i].Domain = ids.Take(all[i].ID, "-"), d.Domain
	}
	slices.SortStableFunc(all, func(a, b Learned) int {
		return Relevance(d.Settings.Goal, b.ID+" "+b.Description) - Relevance(d.Settings.Goal, a.ID+" "+a.Description)
	})
	return all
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
func (k kind) folder() string {
	all := k.addresses()
	shared := all[0].words()
	for _, a := range all {
		for words := a.words(); len(words) < len(shared) || !slices.Equal(words[:len(shared)], shared); {
			shared = shared[:len(shared)-1]
		}
	}
	return last(shared)
}

func (k kind) learned(id, description, source string) Learned {
	l := Learned{Definition: compiler.Definition{Source: source}}
	l.ID, l.Description, l.URLPattern = id, description, patternOf(k.addresses())
	for i, a := range k.addresses() {
		l.Origin.Pages = append(l.Origin.Pages, k[i].ID)
		// The start page is seldom like the rest.
		if len(k)-i <= maxSamples {
			l.SampleURLs = append(l.SampleURLs, a.String())
		}
	}
	return l
}

func valueNamed(values []synth.Field, name string) synth.Field {
	if at := slices.IndexFunc(values, func(value synth.Field) bool { return value.Name == name }); at >= 0 {
		return values[at]
	}
	return synth.Field{}
}

// usualValues are those that most of the pages have in the same place.
func (k kind) usualValues() (usual []synth.Field) {
	for _, page := range k {
		for _, value := range page.Details {
			having := 0
			for _, other := range k {
				if value.ReadsLike(valueNamed(other.Details, value.Name)) {
					having++
				}
			}
			if (2*having > len(k) || (value.Name == "title" && 2*having == len(k))) && valueNamed(usual, value.Name).Name == "" {
				usual = append(usual, value)
			}
		}
	}
	return usual
}

// isContent is false for a page that is there for its form, or to do something with another page.
func isContent(page *Page) bool {
	return page.Details != nil && page.Status == 0 && !IsView(page.URL) &&
		!slices.ContainsFunc(page.Forms, func(form Form) bool { return form.Purpose != "" && !form.Everywhere })
}

func detailTemplates(pages []*Page) (all []Learned) {
	thingOf := func(page *Page) string {
		if page.Type == "" && valueNamed(page.Details, "price").Name != "" {
			return "product"
		}
		return page.Type
	}
	for i, k := range kindsOf(pages, func(page *Page) string {
		if !isContent(page) {
			return ""
		}
		return thingOf(page) + " " + page.Content
	}) {
		// One plain page that is unlike the rest is no kind of page.
		if len(k) == 1 && i > 0 && thingOf(k[0]) == "" {
			continue
		}
		id, values := kebab(thingOf(k[0])), k.usualValues()
		// A folder in the plural names what is in it.
		if folder := k.folder(); len(k) > 1 && words.Singular(folder) != folder && folder != "docs" {
			id = cmp.Or(id, kebab(words.Singular(folder)))
		}
		id = cmp.Or(id, "page")
		learned := k.learned(id, "", waitIf(k.isScripted())+synth.Suggestion{Fields: values}.Script())
		learned.Description = "Read one " + strings.ReplaceAll(id, "-", " ") + ", such as " + learned.SampleURLs[0] + ". Returns " + namesOf(values) + "."
		if len(k) == 1 {
			// One page shows its folder, and not which part of its name is its own.
			learned.URLPattern, _, _ = strings.Cut(Shape(k[0].URL), "#")
		}
		all = append(all, learned)
	}
	return all
}

func listTemplates(pages []*Page) (all []Learned) {
	for _, k := range kindsOf(pages, func(page *Page) string {
		if page.List == nil {
			return ""
		}
		return page.List.Selector + " " + parseAddress(page.URL).verb()
	}) {
		// The fullest list shows the most fields.
		slices.SortStableFunc(k, func(a, b *Page) int { return b.List.Count - a.List.Count })
		list := k[0].List
		learned := k.learned(k.listName(), "", listScript(list, k.isScripted()))
		if learned.Description = "List the items of a page such as " + learned.SampleURLs[0]; len(k) == 1 {
			learned.Description, learned.FixedTargetURL = "List the items of "+quoted(cmp.Or(k[0].Heading, k[0].Title)), learned.SampleURLs[0]
		}
		learned.Description += ". Each has " + namesOf(list.Values) + "."
		if list.Next != "" {
			learned.Notes = []string{"It reads one page. If the list goes on, register it with paginate.next set to " + list.Next + "."}
		}
		all = append(all, learned)
	}
	return all
}

func (k kind) listName() string {
	page, things := k[0], ""
	nouns := slices.DeleteFunc(words.Split(page.List.rowName), func(word string) bool { return isAmong(word, "card item row entry tile box list li") })
	if len(nouns) == 1 && len(nouns[0]) > 3 && !strings.ContainsAny(nouns[0], "0123456789") {
		things = words.Plural(nouns[0])
	}
	if strings.HasSuffix(page.List.Selector, " li a[href]") {
		things = "contents"
	}
	if at := parseAddress(page.URL); len(k) == 1 && (at.verb() != "" || at.words() != nil) {
		return cmp.Or(kebab(page.Heading, at.verb(), last(at.words()), things), "list")
	}
	return cmp.Or(kebab(things, k.folder()), "list")
}
