package site

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"apimemcp/compiler/extract"
	"apimemcp/compiler/synth"
	"apimemcp/compiler/words"
)

// thingOf is what a page says that it is about, or "".
func thingOf(page *Page) string {
	if page.Type == "" && valueNamed(page.Details, "price").Name != "" && page.List == nil && !page.IsProse {
		return "product"
	}
	return page.Type
}

// listedRoutes has those to which the rows of a list lead.
func listedRoutes(things *Things, pages []*Page) map[string]bool {
	routes := map[string]bool{}
	for _, page := range pages {
		if page.List != nil {
			routes[things.RouteOfMost(page.List.Links)] = true
		}
	}
	return routes
}

// detailKinds groups the pages that are about one thing: by their route, or else by where their text is.
func detailKinds(things *Things, pages []*Page) (kinds []kind) {
	isListed := listedRoutes(things, pages)
	for _, k := range kindsOf(pages, func(page *Page) string {
		isForForm := slices.ContainsFunc(page.Forms, func(form Form) bool {
			return (form.Purpose == ForLogin || (form.isFilled() && len(form.Fields) > 1)) && !form.Everywhere
		})
		switch route := things.Route(page.URL); {
		case page.Details == nil || page.Status != 0 || IsView(page.URL) || things.IsNarrowed(page.URL) || isForForm ||
			slices.Contains(words.Split(route), "edit"):
		// An application shows a thing in many ways, of which one has its name or its fields.
		case page.SignedIn && !things.IsListed(page.URL) && (len(parseAddress(page.URL).parts) > 6 || (len(page.Details) < 4 && !page.IsCalled)):
		case things.EndsInThing(page.URL) && (page.List == nil || isListed[route]):
			return route
		case page.List == nil && (page.IsProse || thingOf(page) != "") && things.Subjects(page.URL) == nil:
			return thingOf(page) + " " + page.Content
		}
		return ""
	}) {
		// A manual has a folder for each of its parts, and one kind of page.
		at := slices.IndexFunc(kinds, func(other kind) bool {
			isAlike := other[0].Content == k[0].Content && thingOf(other[0]) == thingOf(k[0]) && k[0].IsProse && other[0].IsProse && !k[0].SignedIn
			return isAlike && len(things.Subjects(k[0].URL)) <= 1 && len(things.Subjects(other[0].URL)) <= 1 &&
				parseAddress(k[0].URL).namespace() == "" && !strings.Contains(things.Route(other[0].URL), ".php")
		})
		switch {
		case at >= 0:
			kinds[at] = append(kinds[at], k...)
		// One plain page that is unlike the rest is no kind of page.
		case things.EndsInThing(k[0].URL) || thingOf(k[0]) != "" || len(pages) == 1 || ((len(kinds) == 0 || len(k) > 1) && !k[0].SignedIn):
			kinds = append(kinds, k)
		}
	}
	return kinds
}

// withoutOtherViews keeps, of the kinds of page that are about the same things, the one with the shortest route.
func withoutOtherViews(things *Things, kinds []kind) []kind {
	about := func(k kind) (values []string) {
		for _, subject := range things.Subjects(k[0].URL) {
			values = append(values, subject.Value)
		}
		return values
	}
	return slices.DeleteFunc(slices.Clone(kinds), func(k kind) bool {
		return about(k) != nil && slices.ContainsFunc(kinds, func(other kind) bool {
			if things.IsListed(k[0].URL) != things.IsListed(other[0].URL) {
				return things.IsListed(other[0].URL) && slices.ContainsFunc(other, func(page *Page) bool { return slices.Equal(about(kind{page}), about(k)) })
			}
			return slices.Equal(about(k), about(other)) && len(things.Route(other[0].URL)) < len(things.Route(k[0].URL))
		})
	})
}

func detailTemplates(things *Things, pages []*Page) (all []Learned) {
	for _, k := range withoutOtherViews(things, detailKinds(things, pages)) {
		// The plainest address opens no tab, and the fullest page shows the most.
		slices.SortStableFunc(k, func(a, b *Page) int {
			return cmp.Or(strings.Count(a.URL, "=")-strings.Count(b.URL, "="), len(b.Details)-len(a.Details))
		})
		values := k.usualValues()
		l := k.learned(things, waitIf(k.isScripted())+synth.Suggestion{Fields: values}.Script())
		name := k[0].Type
		l.standsFor = k.shownAs(asRecord)
		if l.Subjects != nil {
			name, l.Reads = cmp.Or(name, l.Subjects[len(l.Subjects)-1].noun()), things.Route(k[0].URL)
		} else if len(k) == 1 {
			// One page shows its folder, and not which part of its name is its own.
			l.URLPattern, l.FixedTargetURL = Shape(k[0].URL), ""
		}
		// A folder in the plural names what is in it.
		if folder := k.folder(things); len(k) > 1 && words.Singular(folder) != folder && folder != "docs" {
			name = cmp.Or(name, words.Singular(folder))
		}
		l.ID = cmp.Or(kebab(name), "page")
		l.Description = fmt.Sprintf("Read one %s, at %s. Returns %s.", strings.ReplaceAll(l.ID, "-", " "), l.place(), namesOf(values))
		all = append(all, l)
	}
	return all
}

func (t *Things) hasUsefulList(page *Page) bool {
	list := page.List
	switch task, _ := taskIn(page.Heading); {
	case list == nil || t.Creates(page.URL):
		return false
	// Rows that lead nowhere may be the parts of a form or of a page.
	case list.Links == nil && (task != "" || (!list.isTable && list.Count < 5 && (t.EndsInThing(page.URL) || (page.SignedIn && len(list.Values) < 3)))):
		return false
	}
	// An application also has tables about itself, which are out of the way and lead to no thing.
	return !page.SignedIn || page.IsNear || t.IsInMenu(page.URL) || t.Subjects(page.URL) != nil || strings.Contains(t.RouteOfMost(list.Links), "*")
}

func listTemplates(things *Things, pages []*Page, details []Learned) (all []Learned) {
	for _, k := range kindsOf(pages, func(page *Page) string {
		if !things.hasUsefulList(page) {
			return ""
		} else if path, _, _ := strings.Cut(page.URL, "?"); page.Heading != "" && things.Subjects(page.URL) == nil && scriptName().MatchString(path) {
			// A script's queries under one heading only filter or sort.
			return path + " " + page.Title + page.Heading + page.List.Selector
		} else if page.List.isTable || things.Subjects(page.URL) == nil {
			return things.Route(page.URL)
		}
		return things.Route(page.URL) + " " + page.List.Selector
	}) {
		// The plainest address has no filter, and the fullest list shows the most fields.
		slices.SortStableFunc(k, func(a, b *Page) int {
			return cmp.Or(len(parseAddress(a.URL).parts)-len(parseAddress(b.URL).parts), b.List.Count-a.List.Count)
		})
		route := things.Route(k[0].URL)
		k = slices.DeleteFunc(k, func(page *Page) bool { return things.Route(page.URL) != route })
		l := k.list(things)
		l.ID = things.listName(k[0])
		// Among articles, one that is a table is a page of its own.
		isArticle := slices.ContainsFunc(details, func(detail Learned) bool { return detail.Reads == things.Route(k[0].URL) && len(detail.Subjects) == 1 })
		if isArticle && len(k) == 1 && k[0].List.isTable {
			for _, subject := range l.Subjects {
				l.Fix(subject)
			}
			l.ID, l.URLPattern = cmp.Or(kebab(k[0].Heading), l.ID), PathOf(l.FixedTargetURL)
		}
		all = append(all, l)
	}
	return all
}

func (k kind) list(things *Things) Learned {
	list := k[0].List
	source, fields := listScript(list, k.isScripted()), namesOf(list.Values)
	if list.isTable && slices.ContainsFunc(k, func(page *Page) bool {
		return page.List != nil && page.List.isTable && namesOf(page.List.Values) != fields
	}) {
		source, fields = waitIf(k.isScripted())+fmt.Sprintf(tableScript, extract.Quote(list.Selector)), "a member for each column"
	}
	l := k.learned(things, source)
	l.Description, l.Pagers, l.Leads = "List the items of "+l.place()+". Each has "+fields+".", list.Pagers, things.RouteOfMost(list.Links)
	l.LinkField, l.standsFor, l.IsView = list.LinkField, k.shownAs(asList), IsView(k[0].URL)
	l.takeFilters(k[0])
	return l
}

// menuTemplates list the things that only a menu leads to, such as the folders in a sidebar.
func menuTemplates(things *Things, pages []*Page) (all []Learned) {
	const fewest = 3
	isListed := listedRoutes(things, pages)
	for _, page := range pages {
		counts := map[string]int{}
		seen := map[string]bool{}
		for _, link := range page.Links {
			route, subjects := things.Route(link.URL), things.Subjects(link.URL)
			// A plain word that its link spells otherwise is one of the site's own.
			if len(subjects) != 1 || (plainWord().MatchString(subjects[0].Value) && subjects[0].Value != link.Text) || seen[route+subjects[0].Value] {
				continue
			}
			seen[route+subjects[0].Value] = true
			if counts[route]++; counts[route] < fewest || isListed[route] || !strings.HasSuffix(route, "*") || subjects[0].noun() == "" {
				continue
			}
			before, _, _ := strings.Cut(PathOf(WithSubjects(link.URL, subjects)), "{")
			l := Learned{inputs: newInputs(), Origin: Origin{Pages: []string{page.ID}}}
			l.ID, l.FixedTargetURL, isListed[route] = kebab(words.Plural(subjects[0].noun())), parseAddress(page.URL).String(), true
			l.Source = waitIf(page.Scripted) + fmt.Sprintf(menuScript, extract.Quote(before), extract.PropertyKey(subjects[0].Name))
			l.Description, l.URLPattern = "List the "+l.ID+" in the menu. Each has title, url, "+subjects[0].Name+".", Unchosen(l.ID)
			all = append(all, l)
		}
	}
	return all
}

const menuScript = `const before = location.origin + %s;
const links = new Map([...document.querySelectorAll('a[href]')].filter((link) => link.href.startsWith(before)).map((link) => [link.href, link]));
return [...links].map(([url, link]) => ({title: link.textContent.trim(), url, %s: decodeURIComponent(url.slice(before.length).split(/[/?&#]/)[0])}));`

// Unchosen is a urlPattern that no page fits, for a template that shares its page with one that a run by URL is to get.
func Unchosen(id string) string { return "/by-id-only/" + id }

// tableScript reads a table whose columns differ from page to page.
const tableScript = `const text = (cell) => cell?.textContent.replace(/\s+/g, ' ').trim();
return [...document.querySelectorAll(%s)].filter((row) => row.cells.length > 1).map((row) => Object.fromEntries(
  [...row.cells].map((cell, i) => [text(row.closest('table').tHead.rows[0].cells[i]), text(cell)]).filter(([name]) => name)));`

// listName says what a page lists, after the thing that they belong to.
func (t *Things) listName(page *Page) string {
	at, owner, rows := parseAddress(page.URL), "", ""
	if subjects := t.Subjects(page.URL); subjects != nil {
		owner = subjects[len(subjects)-1].noun()
	}
	if page.List != nil {
		rows = t.rowsName(page.List)
	}
	own := slices.DeleteFunc(t.ownWords(at), func(word string) bool {
		return isAmong(word, "list all search") || (owner != "" && kebab(words.Singular(word)) == kebab(owner))
	})
	name := kebab(last(own))
	if listed, isList := strings.CutSuffix(name, "-list"); isList {
		name = words.Plural(listed)
	}
	name = strings.TrimSuffix(name, "-view")
	// A list may be where its things are edited.
	if name = strings.TrimPrefix(name, "edit-"); name == "edit" {
		name = kebab(page.Heading)
	}
	// In /commits/branch/main and /src/branch/main, only a plural says what is listed.
	if t.EndsInThing(page.URL) && len(words.Split(name)) < 2 && words.Singular(name) == name {
		name = ""
	}
	// /library/book lists books.
	if rows == words.Plural(name) {
		name = rows
	}
	if t.Subjects(page.URL) == nil {
		return cmp.Or(kebab(at.view(), name, rows, page.Heading), "list")
	}
	name = cmp.Or(kebab(at.view(), name, rows), "items")
	return cmp.Or(kebab(owner+" "+name), name)
}

// rowsName is the plural of what a list's rows lead to, or of what the page calls them, or "".
func (t *Things) rowsName(list *List) string {
	if list.isContents() {
		return "contents"
	}
	if route := t.RouteOfMost(list.Links); IsOfThing(route) {
		if subjects := t.Subjects(list.Links[len(list.Links)/2]); subjects != nil && subjects[len(subjects)-1].noun() != "" {
			return words.Plural(subjects[len(subjects)-1].noun())
		}
	}
	nouns := slices.DeleteFunc(words.Split(list.rowName), func(word string) bool {
		return isAmong(word, "card item row entry tile box list li flex grid main content block wrapper container handle")
	})
	if len(nouns) == 1 && len(nouns[0]) > 3 && !strings.ContainsAny(nouns[0], "0123456789") {
		return words.Plural(nouns[0])
	}
	return ""
}

// IsOfThing reports whether a route is that of a thing's own page, or of the form that stands for it.
func IsOfThing(route string) bool { return thingRoute().MatchString(route) }

var thingRoute = lazy(`\*(/(edit|change|view|show))?/?$`)

func (l *List) isContents() bool { return strings.HasSuffix(l.Selector, " li a[href]") }
