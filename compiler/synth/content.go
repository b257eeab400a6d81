package synth

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// Content is what a page is mainly about.
type Content struct {
	// List is nil if it is about one thing, which is the Record.
	List   *Suggestion
	Record Suggestion
	// Type is that of the thing in the page's JSON-LD, if any.
	Type    string
	Heading string
	// Selector matches the list's rows, or the element with the page's text.
	Selector string
}

// Content decides between a list and a record. isView says that the address asks for a view, such as a history, whose list may be short.
func (p *Page) Content(isView bool) Content {
	region := p.region()
	thing := p.subjectThing()
	c := Content{Selector: p.mainText(), Record: p.record(thing, nil)}
	if heading := p.heading(); heading != nil {
		c.Heading = clip(strings.TrimRight(heading.words(), "¶#§"), 80)
	}
	if thing != nil {
		c.Type = typesOf(thing)[0]
		return c
	}
	share := map[bool]float64{true: 0.05, false: 0.4}[isView]
	for _, s := range p.findLists() {
		text := mean(s.rows, func(row *node) float64 { return float64(len(row.folded)) })
		tag := s.rows[0].tag
		isRecords := tag == "tr" || tag == "tbody" || s.hasPrice() || (s.isLinked() && tag != "p" && tag != "section" && tag != "dl")
		if s.Count > map[bool]int{true: 1, false: 2}[isView] && !s.Navigation && region.contains(s.rows[0]) && s.rows[0].shownSize() > 0 &&
			isRecords && !s.isPairs() && (text < 700 || tag == "li") &&
			text*float64(s.Count) > share*float64(ownSize(region)) {
			c.List = cmp.Or(p.contents(s, c.Selector), &s)
			c.Selector = c.List.Selector
			break
		}
	}
	return c
}

// Proposal is what a page offers to extract.
type Proposal struct {
	// Lists are best first. Record has no fields if the page states nothing but its title and text, and has a list.
	Lists  []Suggestion
	Record Suggestion
	// IsRecord is set if the page is mainly about one thing, and not its first list.
	IsRecord bool
	// Missing are the names that were asked for, and that the main one of those lacks.
	Missing []string
}

// Suggest proposes a page's lists and its record. With names, they have only the fields that are meant by those.
func (p *Page) Suggest(names []string) Proposal {
	content := p.Content(false)
	proposal := Proposal{Lists: slices.Clone(p.findLists()), Record: p.record(p.subjectThing(), names)}
	best := firstOf(proposal.Lists)
	isListed := best.Count > 2 && !best.Navigation && !best.isPairs()
	stated := len(proposal.Record.Fields) - 2
	proposal.IsRecord = content.List == nil && (!isListed || (content.Type != "" && !isArticle(content.Type)) || (stated > 2 && best.score < 15))
	if stated <= 0 && len(names) == 0 && (!proposal.IsRecord || ownSize(p.region()) == 0) {
		proposal.Record = Suggestion{}
	}
	if len(names) > 0 {
		for i, s := range proposal.Lists {
			proposal.Lists[i], _ = s.only(names)
			proposal.Lists[i].score *= math.Pow(float64(len(proposal.Lists[i].Fields))/float64(len(names)), 3)
		}
		proposal.Lists = filtered(proposal.Lists, func(s Suggestion) bool { return len(s.Fields) > 0 })
		slices.SortStableFunc(proposal.Lists, func(a, b Suggestion) int { return cmp.Compare(b.score, a.score) })
		proposal.Record, proposal.Missing = proposal.Record.only(names)
		if best = firstOf(proposal.Lists); len(best.Fields) > len(proposal.Record.Fields) || (!proposal.IsRecord && len(best.Fields) > 0) {
			proposal.IsRecord = false
			_, proposal.Missing = best.only(names)
		} else {
			proposal.IsRecord = true
		}
	}
	for i, s := range proposal.Lists {
		proposal.Lists[i].Minor = s.score < best.score/3 || (proposal.IsRecord && (s.isPairs() || s.Navigation))
	}
	return proposal
}

// isArticle reports whether a type is one that publishing tools give to every page, whatever it holds.
func isArticle(kind string) bool { return kind == "Article" || kind == "BlogPosting" }

// Headings are the first of the page's own, each after its tag.
func (p *Page) Headings() []string {
	own := filtered(first(p.root.all("h1, h2, h3"), 120), func(n *node) bool {
		return n.folded != "" && !n.peripheral && !slices.ContainsFunc(p.findLists(), func(s Suggestion) bool { return overlap([]*node{n}, s.rows) > 0 })
	})
	return mapped(first(own, 12), func(n *node) string { return n.tag + " " + n.words() })
}

// isPairs reports whether the rows are labels with their values, which make a record.
func (s Suggestion) isPairs() bool {
	return s.Count <= 20 && share(s.rows, func(row *node) bool {
		return isTerm(row) || labelIn(row) != "" || (len(row.children) == 2 && isTerm(row.children[0]))
	}) > 0.7
}

func (s Suggestion) hasPrice() bool {
	return slices.ContainsFunc(s.Fields, func(f Field) bool { return kindOfValues(f.Samples) == "price" })
}

func (s Suggestion) isLinked() bool {
	return slices.ContainsFunc(s.Fields, func(f Field) bool { return f.isLink() && !f.Optional })
}

func (f Field) isLink() bool {
	return f.rule.origin != nil && f.rule.origin.tag == "a" && strings.HasPrefix(f.rule.code, "absolute(")
}

// LinkFields names the fields that hold the address of a link.
func (s Suggestion) LinkFields() []string {
	return mapped(filtered(s.Fields, Field.isLink), func(f Field) string { return f.Name })
}

// Titles are the texts that name the rows, or else their whole texts.
func (s Suggestion) Titles() []string {
	return s.Column(firstOf(filtered(s.Fields, func(f Field) bool { return f.isTitle })).Name)
}

// IsOfControls reports whether the rows are parts of a form, and lead nowhere.
func (s Suggestion) IsOfControls() bool {
	return !s.isLinked() && share(s.rows, func(row *node) bool { return len(row.all("input:not([type=hidden]), select, textarea")) > 1 }) > 0.5
}

// Results is the list that answers a query, or nil: its rows lead somewhere, and many hold the word.
func (p *Page) Results(word string) *Suggestion {
	var best *Suggestion
	for _, s := range p.findLists() {
		share := float64(len(filtered(s.rows, func(row *node) bool { return strings.Contains(row.folded, fold(word)) && !row.hidden }))) / float64(s.Count)
		if s.score *= share; !s.isLinked() {
			s.score /= 5
		}
		// The blocks of a page that repeats the word and found nothing have no field in common.
		areAlike := slices.ContainsFunc(s.Fields, func(f Field) bool { return !f.Optional })
		if share >= 0.3 && areAlike && !s.Navigation && (best == nil || s.score > best.score) {
			best = &s
		}
	}
	return best
}

// Words are those of the page's content, which a search might be tried with.
func (p *Page) Words() []string {
	parts := filtered(p.region().all("h1, h2, h3, p, li, td, a"), func(n *node) bool { return !n.peripheral })
	text := strings.ToLower(strings.Join(mapped(first(parts, 200), func(n *node) string { return clip(tidy(flow(n.element, " ", nil)), 400) }), " "))
	found := filtered(pattern(`\p{L}+`).FindAllString(text, -1), func(word string) bool { return len([]rune(word)) >= 4 && len([]rune(word)) <= 14 })
	return first(distinct(found, self), 1000)
}

// contents takes a list of links for a table of contents, which has them at many levels, if it is one.
func (p *Page) contents(s Suggestion, within string) *Suggestion {
	c := css{text: within + " li a[href]"}
	links, listed := p.root.all(c.text), 0
	for _, list := range p.region().all(":is(ul, ol):not(li *)") {
		listed += ownSize(list)
	}
	isNested := slices.ContainsFunc(links, func(link *node) bool { return link.lineage() != links[0].lineage() })
	if !isNested || len(s.Fields) > 4 || s.rows[0].closest(func(n *node) bool { return n.tag == "li" }) == nil || len(links) < 3 ||
		slices.ContainsFunc(links, func(link *node) bool { return link.peripheral }) ||
		mean(links, func(link *node) float64 { return float64(len(link.folded) * len(links)) }) < 0.9*float64(listed) {
		return nil
	}
	link := readLink("href")
	link.origin = links[0]
	return &Suggestion{Selector: c.text, Count: len(links), rows: links, list: &list{collector: selectAll(c)},
		Fields: []Field{{Name: "title", rule: readText}, {Name: "url", rule: link}}}
}

func (p *Page) region() *node {
	return cmp.Or(firstOf(p.root.all("main, [role=main]")), firstOf(p.root.all("body")), p.root.children[0])
}

// ownSize is the length of the text that is not peripheral.
func ownSize(n *node) int {
	if n.peripheral || n.shownSize() == 0 {
		return 0
	}
	size := len(n.folded)
	for _, child := range n.children {
		size -= len(child.folded) - ownSize(child)
	}
	return size
}

// heading is the h1 that names the page's subject, or nil. Sites also use h1 for their own name and for teasers.
// Where only the frame has one, an h2 with which the page's title begins stands in.
func (p *Page) heading() *node {
	headings := filtered(p.root.all("h1"), func(n *node) bool { return n.folded != "" })
	isOwn := func(n *node) bool { return !n.peripheral && n.folded != "" && p.region().contains(n) }
	if called := fold(p.Called); len(called) > 8 {
		if named := firstOf(filtered(p.root.all("h1, h2, h3"), func(n *node) bool { return !n.peripheral && strings.Contains(n.folded, called) })); named != nil {
			return named
		}
	}
	if own := firstOf(filtered(headings, isOwn)); own != nil || len(headings) == 0 {
		return own
	}
	title := firstOf(p.root.all("title"))
	beginsTitle := func(n *node) bool {
		return title != nil && isOwn(n) && strings.HasPrefix(fold(title.element.TextContent()), n.folded)
	}
	return cmp.Or(firstOf(filtered(p.root.all("h2"), beginsTitle)), headings[0])
}

// mainText selects the element with a name of its own that is nearest to the heading and holds the page's paragraphs.
func (p *Page) mainText() string {
	region := p.region()
	paragraphs := filtered(region.all("p, pre, li, td, dd"), func(n *node) bool { return !n.peripheral })
	held := func(outer *node) (size int) {
		for _, n := range paragraphs {
			if outer.index <= n.index && n.index < outer.end {
				size += len(n.folded)
			}
		}
		return size
	}
	start := p.heading()
	if start == nil || start.peripheral || !region.contains(start) {
		start = firstOf(paragraphs)
	}
	for n := start; n != nil && n != region; n = n.parent {
		names := mapped(kindMarks([]*node{n}), func(mark css) string { return mark.text })
		if n.tag == "article" {
			names = append(names, n.tag)
		}
		names = filtered(names, func(name string) bool { return len(p.root.all(name)) == 1 })
		if len(names) > 0 && n != start && n.tag != "section" && held(region) > 0 && 10*held(n) >= 7*held(region) {
			return names[0]
		}
	}
	if region.attribute("role") == "main" && region.tag != "main" {
		return "[role=main]"
	}
	if content := p.root.all("#content"); region.tag == "body" && len(content) == 1 && start != nil && content[0].contains(start) {
		return "#content"
	}
	return region.tag
}
