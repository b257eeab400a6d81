package synth

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"apimemcp/compiler/words"
	"apimemcp/runtime/template"
)

// Field is a value that a page proposes.
type Field struct {
	Name string `json:"name"`
	// Optional is set if some rows lack it.
	Optional bool `json:"optional,omitempty"`
	// Samples are some of its values.
	Samples []string `json:"samples,omitempty"`

	rule rule
	// isTitle is set on the field that names a row, whatever it is called.
	isTitle bool
}

// ReadsLike reports whether two fields are read in the same way.
func (f Field) ReadsLike(other Field) bool { return f.rule.code == other.rule.code }

// Suggestion is a list that a page has, or with no Selector its record.
type Suggestion struct {
	// Selector matches the rows, or the elements whose lines they are.
	Selector   string  `json:"selector,omitempty"`
	Count      int     `json:"count,omitempty"`
	Navigation bool    `json:"navigation,omitempty"`
	Fields     []Field `json:"fields,omitempty"`
	// Minor is set if the page has something far better to extract.
	Minor bool `json:"-"`

	list  *list
	rows  []*node
	score float64
}

// Script gives the suggestion's fields.
func (s Suggestion) Script() string {
	if len(s.Fields) == 0 {
		return ""
	}
	fields := mapped(s.Fields, func(f Field) field { return field{path: []string{f.Name}, rules: []rule{f.rule}} })
	if s.list == nil {
		return objectRule(fields, 0).script()
	}
	l := *s.list
	l.fields = fields
	return l.rule().script()
}

// Pagers are the settings that may lead to the list's next page, likeliest first. They have not been tried.
func (s Suggestion) Pagers() []template.Paginate {
	if len(s.rows) == 0 {
		return nil
	}
	return pagersOf(s.rows[0].page, s.rows)
}

// Column has the texts that a list's rows have for a field. With no name, it has their whole texts.
func (s Suggestion) Column(name string) []string {
	if name == "" {
		return mapped(s.rows, func(row *node) string { return tidy(flow(row.element, " ", nil)) })
	}
	at := slices.IndexFunc(s.Fields, func(f Field) bool { return f.Name == name })
	if at < 0 {
		return nil
	}
	return filtered(mapped(s.rows, func(row *node) string { return textOf(s.Fields[at].rule.apply(row)) }), isSet)
}

// IsTable reports whether a list's rows are those of a table with a head.
func (s Suggestion) IsTable() bool {
	if len(s.rows) == 0 || s.rows[0].tag != "tr" {
		return false
	}
	table := s.rows[0].closest(func(n *node) bool { return n.tag == "table" })
	return table != nil && len(table.all("thead th")) > 0
}

// Excerpt is the text of a list's first row, or else its first value.
func (s Suggestion) Excerpt() string { return cmp.Or(s.rows[0].words(), firstOf(s.Fields[0].Samples)) }

// Detached are the fields without their samples, which may be private, and without a hold on the page. They still make a script.
func (s Suggestion) Detached() []Field {
	return mapped(s.Fields, func(f Field) Field {
		return Field{Name: f.Name, Optional: f.Optional, rule: rule{code: f.rule.code, helpers: f.rule.helpers, mayBeUndefined: f.rule.mayBeUndefined}}
	})
}

// only keeps the fields that are meant by some names, under those names, and lists the names that mean none.
func (s Suggestion) only(names []string) (_ Suggestion, missing []string) {
	names = distinct(names, self)
	left, taken := slices.Clone(s.Fields), map[string]Field{}
	// A field goes to the name that fits it best.
	for _, fits := range nameTests {
		for _, name := range names {
			if at := slices.IndexFunc(left, func(f Field) bool { return fits(f, name) }); at >= 0 && taken[name].Name == "" {
				left[at].Name = name
				taken[name] = left[at]
				left = slices.Delete(left, at, at+1)
			}
		}
	}
	s.Fields = filtered(mapped(names, func(name string) Field { return taken[name] }), func(f Field) bool { return f.Name != "" })
	return s, filtered(names, func(name string) bool { return taken[name].Name == "" })
}

// RowName is what the page calls a row, or "".
func (s Suggestion) RowName() string {
	if len(s.rows) == 0 || s.rows[0].tag == "a" {
		return ""
	}
	return firstOf(kindMarks(s.rows)).name
}

// candidate is a set of elements that may be the rows of a list.
type candidate struct {
	rows, sample []*node
	slots        []*slot
	score        float64
}

// findLists has the page's lists, best first.
func (p *Page) findLists() []Suggestion {
	const shortlist, maxAttempts, maxLists, sampled = 40, 12, 6, 12
	if p.lists != nil {
		return p.lists
	}
	candidates := mapped(p.rowSets(), func(rows []*node) candidate {
		return candidate{rows: rows, score: breadth(rows) * mean(spread(rows, sampled), richness)}
	})
	byScore := func(a, b candidate) int { return cmp.Compare(b.score, a.score) }
	slices.SortStableFunc(candidates, byScore)
	candidates = mapped(first(candidates, shortlist), func(c candidate) candidate {
		c.sample = distinct(append(first(c.rows, 3), spread(c.rows, sampled-2)...), self)
		c.slots = slotsOf(c.sample)
		c.score = breadth(c.rows) * c.worth()
		return c
	})
	slices.SortStableFunc(candidates, byScore)
	p.lists = []Suggestion{}
	attempts := 0
	for _, c := range candidates {
		if len(p.lists) == maxLists || attempts == maxAttempts || c.score <= firstOf(p.lists).score/25 {
			break
		}
		if !slices.ContainsFunc(p.lists, func(s Suggestion) bool { return overlap(c.sample, s.rows) > 0.5 }) {
			attempts++
			// A value that few rows have shows only in a larger sample, which is too slow for all candidates.
			if c = c.widened(candidates); len(p.lists) == 0 && len(c.rows) > len(c.sample) {
				c.sample = spread(c.rows, 3*sampled)
				c.slots = slotsOf(c.sample)
			}
			if s := c.suggestion(); len(s.Fields) > 0 {
				p.lists = append(p.lists, s)
			}
		}
	}
	return p.lists
}

// widened is the best candidate that has a row around each of these, with more values in it, or else these and more of their name, or else this one.
func (c candidate) widened(candidates []candidate) candidate {
	for _, other := range candidates {
		isAround := len(other.rows) == len(c.rows) && len(other.slots) > len(c.slots) && other.score > c.score/8
		for i := 0; isAround && i < len(c.rows); i++ {
			isAround = other.rows[i].contains(c.rows[i])
		}
		if isAround {
			other.score = c.score
			return other
		}
	}
	for _, other := range candidates {
		isMore := len(other.rows) > len(c.rows) && other.score > c.score/2 && stepOf(c.rows[0]) != c.rows[0].tag
		if isMore && slices.Contains(other.rows, c.rows[0]) && len(distinct(other.rows, func(n *node) string { return n.lineage() + stepOf(n) })) == 1 {
			other.score = c.score
			return other
		}
	}
	return c
}

// rowSets are the elements that are alike: as siblings, by their path, by their name, or as lines of a text.
func (p *Page) rowSets() [][]*node {
	sets := map[string][]*node{}
	var keys []string
	add := func(key string, n *node) {
		set := sets[key]
		if set == nil {
			keys = append(keys, key)
		}
		// A row is never inside another.
		if set == nil || set[len(set)-1].end <= n.index || n.isLine {
			sets[key] = append(set, n)
		}
	}
	paths := make([]string, len(p.elements))
	for _, n := range p.elements[1:] {
		step, isEmpty := stepOf(n), n.folded == "" && len(n.children) == 0
		place := paths[n.parent.index] + map[bool]string{true: "!"}[n.peripheral]
		// Sections of one kind hold parts of one list, though each has an id.
		isOneOfMany := step != n.tag && slices.ContainsFunc([]*node{n.previous(), n.next()}, func(other *node) bool { return other != nil && stepOf(other) == step })
		if id := n.attribute("id"); id != "" && nameCost(id) == meaningful && !isOneOfMany {
			step += "#" + id
		}
		if len(place) < 2000 {
			paths[n.index] = place + ">" + step
		}
		if isEmpty || n.closest(func(a *node) bool { return muteTags[a.tag] || a.tag == "head" || a.tag == "select" }) != nil || isHeadingRow(n) {
			continue
		}
		add(itoa(n.parent.index)+">"+n.tag, n)
		add(place+">"+n.tag, n)
		if n.tag == "p" || (n.tag == "div" && isParagraph(n)) {
			add(itoa(n.parent.index)+" paragraphs", n)
		}
		if head := firstOf(gridOf(n).headings); len(head) > 1 && head[0] != nil && isHeadingRow(head[0].parent) {
			add("under "+head[0].parent.folded, n)
		}
		for _, mark := range kindMarks([]*node{n}) {
			add(n.tag+mark.text+map[bool]string{true: "!"}[n.peripheral], n)
			add(place+">"+n.tag+mark.text, n)
		}
		if len(n.children) > 1 && len(n.folded) < 20000 && len(n.all(lineBreaks)) > 1 {
			for _, line := range n.byLine() {
				add(itoa(n.index)+" lines", line)
				add(place+">"+n.tag+" lines", line)
			}
		}
	}
	var all [][]*node
	for _, key := range keys {
		rows := withoutBands(sets[key])
		all = append(all, rows)
		// Among paragraphs and lines, the rows are told from the prose and the headings by their form.
		if len(rows) > 2 && (rows[0].tag == "p" || rows[0].tag == "div") && stepOf(rows[0]) == rows[0].tag {
			brief := filtered(rows, func(n *node) bool { return len(n.folded) < 200 })
			for _, form := range dateForms {
				all = append(all, filtered(brief, func(n *node) bool { return pattern(form).MatchString(n.words()) }))
			}
			all = append(all, filtered(brief, func(n *node) bool { return len(n.all("a")) > 0 }))
		}
	}
	type identity struct {
		count       int
		first, last *node
	}
	return distinct(
		filtered(all, func(rows []*node) bool { return len(rows) > 1 }),
		func(rows []*node) identity { return identity{len(rows), rows[0], rows[len(rows)-1]} },
	)
}

// withoutBands drops the rows of a table that are one cell across it, as titles and notes are, and a title above its headings.
func withoutBands(rows []*node) []*node {
	if rows[0].tag != "tr" || share(rows, func(row *node) bool { return len(row.children) > 1 }) < 0.5 {
		return rows
	}
	return filtered(rows, func(row *node) bool {
		return len(distinct(gridOf(row).rows[row], self)) > 1 && (row.nth > 1 || row.next() == nil || !isHeadingRow(row.next()))
	})
}

// stepOf is an element's tag with the name that says what it is, if it has one.
func stepOf(n *node) string { return n.tag + firstOf(kindMarks([]*node{n})).text }

func mean[T any](list []T, of func(T) float64) (total float64) {
	for _, item := range list {
		total += of(item) / float64(len(list))
	}
	return total
}

func breadth(rows []*node) float64 {
	return math.Pow(float64(len(rows))-1.7, 0.55) * mean(spread(rows, 12), standing)
}

// standing is how likely an element is to be a record, from its tag and from where it stands.
func standing(n *node) float64 {
	weight := 1.0
	if n.peripheral {
		weight = 0.04
	} else if n.closest(func(a *node) bool {
		return a.tag == "main" || a.tag == "article" || (a.tag != "" && a.attribute("role") == "main")
	}) != nil {
		weight = 1.5
	}
	if n.hidden {
		weight *= 0.4
	}
	// Links with no other words and no number are what menus are made of.
	if links := n.all("a"); !hasDigit(n.folded) && (n.tag == "a" || (len(links) == 1 && links[0].folded == n.folded)) {
		weight *= 0.5
	}
	if fillsItem(n) {
		weight *= 0.7
	}
	// Where each record takes two lines of a table, it has a section of its own.
	isRecordSection := func(body *node) bool {
		return body.tag == "tbody" && len(body.children) == 2 && len(filtered(body.parent.children, func(other *node) bool { return len(other.children) == 2 })) > 1
	}
	if isRecordSection(n) {
		return weight * 2
	} else if n.tag == "tr" && isRecordSection(n.parent) {
		return weight * 0.1
	}
	isRecord := len(n.folded) < 160 && (hasDate(n.words()) || len(n.all("a")) > 0)
	switch isNamed := stepOf(n) != n.tag; {
	case n.isLine && isRecord, n.tag == "a" && n.parent.tag == "pre" && n.element.NextSibling != nil && hasDate(n.element.NextSibling.Data):
		return weight * 0.8
	case !n.isLine && len(strings.Join(n.parent.ownTexts(), "")) > 20:
		return weight * 0.1
	case n.tag == "p" && isRecord:
		return weight * 0.8
	case n.tag == "p" && !isNamed, isHeading(n) && !isRecord, isSection(n):
		return weight * 0.05
	case n.tag == "dt" && n.next() != nil && n.next().tag == "dd":
		return weight * 0.8
	case pattern(`^(p|td|th|tbody|thead|d[dt]|span|b|i|em|strong|code|pre|font|label|ul|ol|form|body)$`).MatchString(n.tag):
		if (isNamed && len(n.children) > 2) || n.tag == "dt" || (n.tag == "td" && hasDate(n.words())) {
			return weight * 0.6
		}
		return weight * 0.15
	}
	return weight
}

// isSection reports whether an element is a chapter of a text: a heading that leads nowhere, and then prose.
func isSection(n *node) bool {
	heading := firstOf(n.children)
	if n.tag == "section" && len(n.folded) > 300 {
		return heading == nil || len(heading.all("a[href]:not([href^='#'])")) == 0
	}
	return heading != nil && isHeading(heading) && !hasDigit(heading.folded) && len(heading.all("a")) == 0 && len(n.folded) > 600 && stepOf(n) == n.tag
}

// richness is a quick guess at what a row's fields are worth.
func richness(n *node) float64 {
	size := float64(n.end - n.index)
	if n.isLine {
		size = float64(len(n.children) + 1)
	}
	guess := min(size+1, 8) * math.Sqrt(float64(1+min(len(n.folded), 200)))
	if size > 150 {
		return guess / 5
	} else if hasDate(n.words()) {
		return guess * 2
	}
	return guess
}

func (c candidate) worth() (total float64) {
	captured, anonymous := make([]float64, len(c.sample)), 0.0
	for _, s := range c.slots {
		// The more values a row has that nothing names, the likelier it is to be several records.
		switch {
		case s.isList:
			total += 0.3 * s.worth
		case s.name == "" && s.ownName() == "":
			anonymous++
			total += s.worth * max(-0.5, min(1, 1.6-anonymous/5))
		default:
			total += s.worth
		}
		for i, nodes := range s.matches {
			for nth, n := range nodes {
				if s.isText() || (s.name != "" && n.tag == "a") {
					captured[i] += float64(min(len(n.folded), 400)) / float64(1+3*min(nth, 1))
				}
			}
		}
	}
	// A date sets records apart from menus. Nothing but dates side by side is a calendar, whose cells are the records.
	texts := filtered(c.slots, (*slot).isText)
	dated := filtered(texts, func(s *slot) bool { return !s.isList && 2*len(filtered(s.values, hasDate)) > len(c.sample) })
	unnamed := filtered(dated, func(s *slot) bool { return s.name == "" && s.ownName() == "" })
	if len(unnamed) > 2 || (len(unnamed) == 2 && len(texts) == 2 && c.rows[0].tag == "tr") {
		total /= 8
	} else if len(dated) > 0 {
		total += 1.5 * math.Pow(float64(len(filtered(dated[0].values, hasDate)))/float64(len(c.sample)), 3)
	}
	// Texts with no link and no date beside them are more often the points of an article.
	if len(c.slots) == 1 && len(dated) == 0 {
		total *= 0.6
	}
	// A row that has the same names twice is several records.
	if named := filtered(mapped(texts, (*slot).ownName), isSet); len(named)-len(setOf(named)) > 2 {
		total /= 2
	}
	// Fields that leave most of a row's text unread mean that it is a container of records.
	coverage := 0.0
	for i, row := range c.sample {
		size := cmp.Or(row.shownSize(), len(row.folded)) + 3
		if at := slices.IndexFunc(c.slots, func(s *slot) bool { return s.start != start{} }); at >= 0 && row.tag != "dt" {
			size += len(c.slots[at].rows[i].folded)
		}
		coverage += min(1, (captured[i]+1)/float64(size)) / float64(len(c.sample))
	}
	return math.Pow(max(total, 0), 1.3) * (0.1 + coverage)
}

// overlap is the share of the rows that are in, or around, one of the others.
func overlap(rows, others []*node) float64 {
	return mean(rows, func(row *node) float64 {
		if slices.ContainsFunc(others, func(other *node) bool { return row.index < other.end && other.index < row.end }) {
			return 1
		}
		return 0
	})
}

// suggestion has no fields if no rule collects the rows.
func (c candidate) suggestion() Suggestion {
	document := c.rows[0].page.root
	s := Suggestion{list: &list{scopes: []*node{document}}, score: c.score, Navigation: c.rows[0].peripheral}
	title := titleOf(c.slots, c.sample)
	for i, name := range namesOf(c.slots, c.sample) {
		slot := c.slots[i]
		if r := slot.rule(); r.code != "" {
			s.Fields = append(s.Fields, Field{name, len(slot.values) < len(c.sample), first(distinct(slot.values, self), 3), r, slot == title})
		}
	}
	s.Fields = withDate(s.Fields, c.sample)
	wanted := filtered(c.rows, func(row *node) bool {
		return slices.ContainsFunc(s.Fields, func(f Field) bool { return (field{}).plausibility(f.rule.apply(row)) > 0 })
	})
	// Two blocks of a layout have little in common.
	isLayout := len(c.rows) == 2 && share(s.Fields, func(f Field) bool { return f.Optional }) > 0.5
	if len(wanted) < 2 || isLayout {
		return Suggestion{}
	}
	sieves := slices.Concat(mapped(first(s.Fields, 4), func(f Field) []sieve { return sievesOf(&field{rules: []rule{f.rule}}) })...)
	if !s.list.chooseCollector(cheapest(collectorsOf(document, spread(wanted, 40)), 60), sieves, setOf(wanted), nil) {
		return Suggestion{}
	}
	if s.rows = s.list.rows(document); len(s.rows) > 2*len(wanted) || 2*len(s.rows) < len(wanted) {
		return Suggestion{}
	}
	for i, f := range s.Fields {
		if texts := filtered(mapped(s.rows, func(row *node) string { return textOf(f.rule.apply(row)) }), isSet); !strings.Contains(f.rule.code, "('data-") {
			s.Fields[i].rule = typed(f.rule, f.Name, texts, document.page)
		}
	}
	s.Selector, s.Count = s.list.collector.selector, len(s.rows)
	return s
}

// withDate gives a field of its own to the date with which a text begins, if words follow it in some rows and no other field is a date.
func withDate(fields []Field, rows []*node) []Field {
	isFree := func(name string) bool {
		return !slices.ContainsFunc(fields, func(f Field) bool { return f.Name == name })
	}
	for i, f := range fields {
		date := Field{Name: "date", rule: f.rule.then(cutBy(leadingDate, 0))}
		texts := func(f Field) []string {
			return mapped(rows, func(row *node) string { return textOf(f.rule.apply(row)) })
		}
		hasWords := func(text string) bool {
			return pattern(`\p{L}{5}`).MatchString(pattern(leadingDate).ReplaceAllString(text, ""))
		}
		if (!isFree("date") && f.Name != "date") || share(texts(date), hasDate) < 0.8 || share(texts(f), hasWords) < 0.15 {
			continue
		}
		if f.Name == "date" {
			fields[i].Name = words.Numbered(cmp.Or(firstOf(filtered([]string{"title", "text"}, isFree)), "detail"), "", func(name string) bool { return !isFree(name) })
		}
		date.Optional, date.Samples = share(texts(date), isSet) < 1, first(distinct(filtered(texts(date), isSet), self), 3)
		return slices.Insert(fields, i, date)
	}
	return fields
}

func isSet(text string) bool { return text != "" }
