package synth

import (
	"slices"
	"strings"

	"apimemcp/compiler/words"
)

// subjectThing is the thing of the JSON-LD that the page is about, or nil.
func (p *Page) subjectThing() *node {
	for _, thing := range p.linked.things {
		if kind := firstOf(typesOf(thing)); pattern(`^\w{2,40}$`).MatchString(kind) && !isFrame(kind) && !strings.HasSuffix(kind, "List") {
			if len(p.thingsOf(kind)) > 2 {
				return nil
			}
			return thing
		}
	}
	return nil
}

// linkedFields are the usual members of a thing, each with the paths at which it may be.
var linkedFields = [][]string{
	{"title", "headline", "name"}, {"description", "description"}, {"sku", "sku"}, {"brand", "brand.name"}, {"price", "offers.price", "offers.lowPrice"},
	{"currency", "offers.priceCurrency"}, {"availability", "offers.availability"}, {"rating", "aggregateRating.ratingValue"}, {"author", "author.name"},
	{"published", "datePublished", "datePosted"}, {"starts", "startDate"}, {"location", "location.name"}, {"image", "image.url"},
}

var readProse = step("prose("+hole+")", 0, func(n *node) any { return orNil(strings.Join(linesOf(flow(n.element, "", nil)), "\n")) }, proseHelper)

const trivia = `^(@|height|width|inLanguage|copyright|thumbnail|mainContent|mainEntity|articleBody|interaction|comment|position|item$|isPartOf|` +
	`potentialAction|publisher|review|video|sameAs|url$|wordCount)`

// readLinked reads a member of a thing: its value, or the text or name of what it is, or a list of those. It has no code if there is none.
func readLinked(kind string, member *node, p *Page) rule {
	for _, path := range [][]string{{member.key}, {member.key, "text"}, {member.key, "name"}} {
		route := linkedRoute(kind, path)
		if all := route.then(each(readPlain)); len(listOf(all.apply(p.root))) > 0 && member.isArray() {
			return all
		} else if len(listOf(all.apply(p.root))) > 0 {
			return route.then(itemAt(0, 0)).then(readPlain)
		}
	}
	return rule{}
}

// record has the values that a page states once: in its JSON-LD, its heading, beside labels, under telling names, and as its text.
// An element whose class has one of the names that were asked for counts too.
func (p *Page) record(thing *node, asked []string) (s Suggestion) {
	maxFields := 20 + 10*min(len(asked), 4)
	add := func(name string, r rule) {
		value := textOf(r.apply(p.root))
		if items := listOf(r.apply(p.root)); len(items) > 0 {
			value = strings.Join(mapped(items, textOf), ", ")
		}
		isKnown := slices.ContainsFunc(s.Fields, func(f Field) bool {
			return f.Name == name || (f.Samples[0] == value && len(value) > 3 && name != "text")
		})
		if value == "" || name == "" || isKnown || (len(s.Fields) >= maxFields && name != "text") {
			return
		}
		if name != "text" && listOf(r.apply(p.root)) == nil {
			r = typed(r, name, []string{value}, p)
		}
		s.Fields = append(s.Fields, Field{Name: name, Samples: []string{value}, rule: r})
	}
	find := func(name string, n *node, reader rule) {
		if len(s.Fields) < maxFields && !slices.ContainsFunc(s.Fields, func(f Field) bool { return f.Name == name }) {
			if finder := firstOf(findersOf(p.root, n)); finder.code != "" && finder.cost < 4.5 {
				add(name, finder.then(reader))
			}
		}
	}
	for _, paths := range linkedFields {
		for _, path := range paths[1:] {
			if thing != nil {
				add(paths[0], linkedRoute(typesOf(thing)[0], strings.Split(path, ".")).then(itemAt(0, 0)).then(readPlain))
			}
		}
	}
	if thing != nil {
		for _, member := range thing.children {
			if r := readLinked(typesOf(thing)[0], member, p); r.code != "" && !pattern(trivia).MatchString(member.key) {
				add(camel(member.key), r)
			}
		}
	}
	within := p.mainText()
	if heading := p.heading(); heading != nil && firstOf(p.root.all(within+" h1")) == heading {
		add("title", selectOne(css{text: within + " h1"}).then(readProse))
	} else if heading != nil {
		find("title", heading, readProse)
	}
	add("title", selectOne(css{text: "title"}).then(readText))
	inRows := map[*node]bool{}
	for _, list := range p.findLists() {
		if list.Count > 2 && !list.isPairs() && list.score > p.findLists()[0].score/3 && (len(list.Fields) > 2 || list.isLinked()) {
			for _, row := range list.rows {
				inRows[row] = !row.isLine
			}
		}
	}
	attempts := 0
	walk(p.region(), func(n *node) bool {
		if n.peripheral || inRows[n] || muteTags[n.tag] || n.tag == "form" || attempts > 3*maxFields {
			return false
		}
		name, reader := statedValue(n, asked)
		if name != "" {
			attempts++
			find(name, n, reader)
		}
		return name == "" || n.attribute("itemscope") != "" || len(n.children) > 1
	})
	add("text", selectOne(css{text: within}).then(readProse))
	return s
}

// statedValue names the value that an element states, and says how to read it. The name is "" if it states none.
func statedValue(n *node, asked []string) (name string, reader rule) {
	const notable = `^(price|sku|brand|author|byline|rating|availability|stock|date|published|description|summary|subject|subtitle|location|address|status)$`
	if reader = markupReader(n); reader.code == "" || (n.tag == "a" && n.folded != "") {
		reader = readText
	}
	isNotable := func(word string) bool {
		return pattern(notable).MatchString(word) || slices.ContainsFunc(asked, func(name string) bool { return slices.Equal(stems(name), stems(word)) })
	}
	before := n.previous()
	switch itemprop := n.attribute("itemprop"); {
	case len(n.folded) > 600 || n.end-n.index > 16 || n.tag == "input" || n.tag == "button" || n.tag == "label" || (n.hidden && n.folded != ""):
		return "", reader
	case itemprop != "" && !pattern(trivia).MatchString(itemprop) && len(n.all("[itemprop]")) == 0:
		return camel(itemprop), reader
	case n.tag == "time":
		return "date", reader
	case n.folded == "":
		return "", reader
	case before != nil && before.tag != "p" && len(before.folded) < 30 && (!isCell(n) || (n.next() == nil && before.previous() == nil && !isHeadingRow(n.parent))):
		if source, cost := labelOf(before.words(), before); source != "" && cost < 1 && blockTags[n.tag] == blockTags[before.tag] {
			return camel(before.words()), readText
		}
	}
	if label := labelIn(n); label != "" && strings.Count(label, " ") < 3 && len(n.folded) < 120 && len(listOf(readLines.apply(n))) == 1 {
		return camel(label), afterLabel
	}
	for _, mark := range filtered(marksOf(n), func(mark css) bool { return mark.cost <= descriptive }) {
		if word := firstOf(filtered(words.Split(mark.name), isNotable)); word != "" {
			return word, reader
		}
	}
	if n.ownTexts() != nil && len(strings.Join(n.parent.ownTexts(), "")) < 20 && pattern(pricePattern).MatchString(n.words()) {
		return "price", reader
	}
	return "", reader
}
