package synth

import (
	"cmp"
	"slices"
	"strings"
)

// part has the elements that stand in the same place in each of some rows.
type part struct {
	matches [][]*node
	// name is given by a column's heading or a label, by which isLabelled says that it is found.
	name       string
	isLabelled bool
	// isList is set in a place that repeats, and isRead in one whose text is that of a slot around it.
	isList, isRead bool
}

func (p part) elements() []*node { return slices.Concat(p.matches...) }

// divider goes down through rows side by side, so that all of them decide where one value ends and the next begins.
type divider struct {
	rows []*node
	// start is set once rows are what follows the real ones.
	start  start
	labels map[string]bool
	slots  []*slot
	visits int
}

// divide finds the slots of rows, and of what follows each if they go on after their own element.
func divide(rows []*node) []*slot {
	d := &divider{rows: rows, labels: labelsOf(rows)}
	for _, attribute := range rows[0].element.Attrs {
		if pattern(`^data-(.*[-_])?(id|sku|price|name|slug|date|rating)$`).MatchString(attribute.Key) && !strings.Contains(attribute.Key, "session") {
			d.add(part{matches: d.whole().matches, name: attribute.Key[len("data-"):]}, readAttribute(attribute.Key, 0))
		}
	}
	d.visit(d.whole())
	start, goOn := sharedStart(rows)
	if !goOn {
		return d.slots
	}
	d.rows, d.start = mapped(rows, start.after), start
	if d.labels = labelsOf(d.rows); rows[0].tag == "dt" {
		d.add(part{matches: mapped(d.rows, func(rest *node) []*node { return first(rest.all("dd"), 1) }), name: "description"}, readText)
	} else {
		d.visit(d.whole())
	}
	return d.slots
}

func (d *divider) whole() part {
	return part{matches: mapped(d.rows, func(row *node) []*node { return []*node{row} })}
}

func (d *divider) add(p part, reader rule) {
	s := newSlot(p, reader)
	s.rows, s.start, d.slots = d.rows, d.start, append(d.slots, s)
}

func (d *divider) visit(p part) {
	const maxVisits, prose = 150, 80
	if d.visits++; d.visits > maxVisits {
		return
	}
	elements := p.elements()
	if written := filtered(elements, func(n *node) bool { return n.folded != "" }); len(written) > 0 && !p.isRead {
		p.isRead = d.readTexts(p, written)
	}
	readers := mapped(elements, markupReader)
	for _, reader := range distinct(filtered(readers, func(r rule) bool { return r.code != "" }), func(r rule) string { return r.code }) {
		d.add(p, reader)
	}
	// What is marked up in a sentence is no field.
	if share(elements, func(n *node) bool { return ownLength(n) > prose }) <= 0.5 || elements[0] == d.rows[0] {
		for _, inner := range d.partsOf(p) {
			d.visit(inner)
		}
	}
}

func ownLength(n *node) int { return len(strings.Join(n.ownTexts(), "")) }

func share[T any](list []T, test func(T) bool) float64 {
	return float64(len(filtered(list, test))) / float64(max(1, len(list)))
}

var (
	afterLabel   = readText.then(cutBy(`^(?:[^:]{1,30}:)?(.*)`, 0))
	withoutSigns = cutBy(`^[-–—|,:·•/ ]*(.*?)(?:[-–—|,:·•/( ]|\( ?\))*$`, 0)
)

// readTexts adds the slots of the elements' own texts, and reports whether those hold the texts of their children too.
func (d *divider) readTexts(p part, elements []*node) bool {
	switch {
	case p.isLabelled && elements[0].tag == "a":
	case p.isLabelled && labelIn(elements[0]) == p.name:
		d.add(p, afterLabel)
	case !p.isList && d.readLabelledLines(p, elements):
	case !p.isList && hasLeadLine(elements):
		d.add(p, readLines.then(itemAt(0, 0)))
		d.add(p, readLines.then(withoutFirst).then(joinWith(" ")))
	case !p.isList && share(elements, hasParts) >= 0.6 && d.areSentences(elements):
		d.add(p, readLines.then(itemAt(0, 0)))
		d.add(p, readLines.then(withoutFirst).then(joinWith(" ")))
		// What each begins with may be the row's name.
		return share(elements, func(n *node) bool { _, holder := leadOf(n); return holder != n }) < 0.8
	case !p.isList && slices.ContainsFunc(elements, hasParts) && areRagged(elements):
		isLabel := func(link *node) bool { return d.labels["link "+link.folded] }
		if links := slices.Concat(mapped(elements, func(n *node) []*node { return n.all("a") })...); share(links, isLabel) > 0.7 {
			d.add(p, readWithout(css{text: "a"}).then(withoutSigns))
		} else {
			d.add(p, readText)
		}
	case share(elements, hasParts) < 0.6 && (share(elements, isLedByLink) < 0.8 || !slices.ContainsFunc(elements, hasParts)):
		if slices.ContainsFunc(elements, isGlued) {
			d.add(p, readWords)
		} else {
			d.add(p, readText)
		}
	default:
		for i := range 3 {
			own := readOwn.then(itemAt(i, 0))
			if slices.ContainsFunc(elements, func(n *node) bool { return own.apply(n) != own.then(withoutSigns).apply(n) }) {
				own = own.then(withoutSigns)
			}
			d.add(p, own)
		}
		return false
	}
	return true
}

// readLabelledLines adds a slot for each label with which a line of most elements begins, and for the lines above those. It reports whether there is one.
func (d *divider) readLabelledLines(p part, elements []*node) bool {
	if share(elements, func(n *node) bool { return len(n.folded) < 2000 && len(n.all(lineBreaks)) > 0 }) < 0.7 {
		return false
	}
	labelled := mapped(elements, func(n *node) []string { return mapped(linesOf(flow(n.element, "", nil)), leadingLabel) })
	labels := filtered(distinct(slices.Concat(labelled...), self), func(label string) bool {
		return label != "" && share(labelled, func(own []string) bool { return slices.Contains(own, label) }) > max(0.2, 1/float64(len(elements)))
	})
	if share(labelled, func(own []string) bool {
		return slices.ContainsFunc(own, func(label string) bool { return slices.Contains(labels, label) })
	}) < 0.7 {
		return false
	}
	for i := 0; i < 3 && share(labelled, func(own []string) bool { return i < len(own) && own[i] == "" }) >= 0.7; i++ {
		d.add(p, readLines.then(itemAt(i, 0)))
	}
	for _, label := range labels {
		begins := pattern("^" + literal(label) + ":")
		line := step(hole+".find((line) => "+patternCode(begins.String())+".test(line))", 0, func(lines []any) any {
			return orNil(firstOf(filtered(mapped(lines, textOf), begins.MatchString)))
		})
		d.add(part{matches: p.matches, name: label}, readLines.then(line).then(cutBy(":(.*)", 0)))
	}
	return true
}

// areSentences reports whether some of the elements have markup in the middle of their own words, where it marks no value:
// they end in a full stop, or others have none.
func (d *divider) areSentences(elements []*node) bool {
	marked := share(elements, func(n *node) bool {
		return slices.ContainsFunc(filledChildren(n), func(child *node) bool {
			before := child.element.PrevSibling
			return pattern(`^(a|code|tt|var|em|i)$`).MatchString(child.tag) && !d.labels["link "+child.folded] && before != nil &&
				pattern(`(^|\s)\p{Ll}+\s+$`).MatchString(before.Data)
		})
	})
	if share(elements, func(n *node) bool { return ownLength(n) > 30 && strings.HasSuffix(n.folded, ".") }) > 0.7 {
		return marked > 0
	}
	leads := distinct(elements, func(n *node) string { return firstOf(n.ownTexts()) })
	return marked > 0 && marked < 0.8 && 2*len(leads) > len(elements) && share(elements, func(n *node) bool { return ownLength(n) > 10 }) > 0.8 &&
		share(elements, isLedByLink) < 0.5
}

// areRagged reports whether an editor has styled one line of text in different ways from row to row, so that its markup parts no values.
func areRagged(elements []*node) bool {
	isStyle := func(n *node) bool { return !blockTags[n.tag] && n.tag != "time" && givenName([]*node{n}) == "" }
	if share(elements, func(n *node) bool { return share(n.descendants(), isStyle) == 1 || len(n.children) == 0 }) < 0.9 {
		return false
	}
	leads := mapped(elements, func(n *node) string {
		_, holder := leadOf(n)
		return map[bool]string{false: holder.tag}[holder == n]
	})
	return !slices.ContainsFunc(leads, func(lead string) bool { return share(leads, func(other string) bool { return other == lead }) > 0.85 })
}

// hasLeadLine reports whether the first line of a text is a value of its own: a date, or the first of two in every row.
func hasLeadLine(elements []*node) bool {
	lines := func(n *node) []string { return linesOf(flow(n.element, "", nil)) }
	isNamed := func(n *node) bool { return n.tag != "a" && givenName([]*node{n}) != "" }
	broken := filtered(elements, func(n *node) bool {
		return len(n.folded) < 300 && !isHeading(n) && len(n.all("a")) < 2 && len(n.all("table")) == 0 && !slices.ContainsFunc(n.children, isNamed) &&
			len(n.all(lineBreaks+", :scope > p:only-child > br")) > 0 && len(lines(n)) > 1
	})
	isDated := share(elements, func(n *node) bool { return hasDate(firstOf(lines(n))) }) >= 0.7 && len(broken) > 0
	pairs := filtered(broken, func(n *node) bool { return len(lines(n)) == 2 })
	return isDated || (10*len(pairs) >= 9*len(elements) && len(distinct(pairs, func(n *node) string { return lines(n)[0] })) > 1)
}

// hasParts reports whether an element's text is several values, or one that is better read from a child.
func hasParts(n *node) bool {
	written := filledChildren(n)
	own := filtered(n.ownTexts(), func(text string) bool { return hasLetter(text) || hasDigit(text) })
	isPrice := func(n *node) bool { return len(n.folded) < 16 && pattern(pricePattern).MatchString(n.words()) }
	isApart := func(child *node) bool {
		return pattern(`^(a|time|small)$`).MatchString(child.tag) || blockTags[child.tag] || len(child.all("a, time")) > 0 ||
			(child.attribute("class") != "" && n.tag != "a")
	}
	switch {
	case n.tag == "tr" && len(n.children) > 1:
		return true
	case len(written) == 0 || n.tag == "pre" || n.tag == "code" || (n.tag == "dt" && (len(written) > 2 || len(n.all("a")) > 1 || !isLedByLink(n))) ||
		(isPrice(n) && !slices.ContainsFunc(written, isPrice)):
		return false
	case len(written) == 1 && len(own) == 0:
		return hasParts(written[0]) || n.folded != written[0].folded
	case ownLength(n) > 80 && !slices.ContainsFunc(written, func(child *node) bool { return blockTags[child.tag] || strings.HasPrefix(n.folded, child.folded) }):
		return false
	}
	// A first word in bold, as in "<b>Sencha</b> from Uji", is a value. In a link or a heading it is emphasis.
	isTitle := n.closest(func(a *node) bool { return a.tag == "a" || isHeading(a) }) != nil
	isLed := len(own) <= 1 && strings.HasPrefix(n.folded, written[0].folded) && !slices.ContainsFunc(written, isFragment)
	return isGlued(n) || slices.ContainsFunc(written, isApart) || (isLed && (!isTitle || len(own) == 0) && len(n.all("mark, sup, sub")) == 0)
}

func isLedByLink(n *node) bool {
	link := firstOf(n.all("a"))
	return link != nil && link.folded != "" && strings.HasPrefix(n.folded, link.folded)
}

// isFragment is true of markup around a few letters, which editors leave within words.
func isFragment(n *node) bool {
	return len(n.folded) < 3 && hasLetter(n.folded) && n.attribute("class") == ""
}

// isGlued reports whether two values touch in an element's text, as in "Green teaJapan", where only a style parts them.
func isGlued(n *node) bool {
	if len(n.children) == 0 || len(n.folded) > 400 || len(n.all("sup, sub")) > 0 {
		return false
	}
	seams := func(text string) int {
		return len(pattern(`[\p{Ll})][\p{Lu}0-9$€£]|\d[\p{Lu}$€£]`).FindAllStringIndex(text, -1))
	}
	return seams(n.words()) > seams(flow(n.element, " ", nil))
}

// partsOf sorts the children of a part's elements by what they are: by their column, their label, or their tag and name.
func (d *divider) partsOf(p part) (parts []part) {
	children := mapped(p.matches, func(nodes []*node) []*node { return slices.Concat(mapped(first(nodes, 12), contentsOf)...) })
	uses := map[string]int{}
	for _, child := range slices.Concat(children...) {
		for _, mark := range kindMarks([]*node{child}) {
			uses[mark.text]++
		}
	}
	byKey := map[string]*part{}
	var keys []string
	put := func(key string, row int, n *node, name string, isLabelled bool) {
		if byKey[key] == nil {
			keys, byKey[key] = append(keys, key), &part{make([][]*node, len(d.rows)), cmp.Or(name, p.name), isLabelled, p.isList && !isLabelled, p.isRead}
		}
		byKey[key].matches[row] = append(byKey[key].matches[row], n)
	}
	// Where one table has more columns than another, only their headings pair them.
	areShifted := len(distinct(d.rows, func(row *node) int { return len(firstOf(gridOf(row).headings)) })) > 1
	for i, row := range d.rows {
		if g := gridOf(row); row.tag == "tr" && slices.Contains(p.matches[i], row) {
			for column, cell := range g.rows[row] {
				if cell != nil && (column == 0 || cell != g.rows[row][column-1]) {
					put("column "+cmp.Or(map[bool]string{true: g.uniqueHeading(column)}[areShifted], itoa(column)), i, cell, g.headingOf(column), false)
				}
			}
			continue
		}
		for _, child := range children[i] {
			// An element around a link stands for the link.
			link := cmp.Or(firstOf(child.all("a")), child)
			switch label, before := labelIn(child), child.previous(); {
			case link.tag == "a" && link.folded == child.folded && d.labels["link "+link.folded] && child.tag != "ul" && !isCell(child):
				put("link "+link.folded, i, link, link.words(), true)
			case d.labels[label] && len(listOf(readLines.apply(child))) <= 2:
				put("label "+label, i, child, label, true)
			case before != nil && d.labels["term "+before.folded] && isTerm(before):
				put("term "+before.folded, i, child, before.words(), true)
			case !d.labels["term "+child.folded] || !isTerm(child):
				key, most := child.tag, 1
				for _, mark := range kindMarks([]*node{child}) {
					if uses[mark.text] > most {
						key, most = child.tag+mark.text, uses[mark.text]
					}
				}
				put(key, i, child, "", false)
			}
		}
	}
	for _, key := range keys {
		parts = append(parts, byKey[key].byPosition()...)
	}
	return parts
}

// contentsOf are an element's children, without controls, and without the markup for looks that some rows have and others lack.
func contentsOf(n *node) (contents []*node) {
	for _, child := range first(n.children, 60) {
		isForLooks := pattern(`^(b|strong|i|em|u|font|span)$`).MatchString(child.tag) && child.folded == n.folded && len(child.element.Attrs) == 0
		switch {
		case muteTags[child.tag] || child.tag == "button" || child.tag == "select" || child.tag == "br",
			(child.peripheral && !n.peripheral && child.tag != "header"):
		case isForLooks && child.ownTexts() == nil:
			contents = append(contents, contentsOf(child)...)
		default:
			contents = append(contents, child)
		}
	}
	return contents
}

// byPosition takes like elements for a list if their number varies or their name says so, and else each for a value of its own.
func (p part) byPosition() []part {
	counts := filtered(mapped(p.matches, func(nodes []*node) int { return len(nodes) }), func(count int) bool { return count > 0 })
	most, n := slices.Max(counts), p.elements()[0]
	varies := slices.Min(counts) < most && (n.tag == "a" || n.tag == "li" || n.tag == "p" || n.tag == "tr" || len(kindMarks(p.elements())) > 0)
	isTag := pattern(`(?i)tag|topic|categor|genre|chip`).MatchString(n.attribute("class") + n.parent.attribute("class"))
	// A date beside a name is no list, however many rows lack one of them.
	isMixed := share(p.matches, func(nodes []*node) bool {
		return len(nodes) > 1 && kindOfValues([]string{nodes[0].words()}) != kindOfValues([]string{nodes[1].words()})
	}) > 0.6
	if p.isList || (most > 1 && !p.isLabelled && !isMixed && (most > 6 || varies || isTag) && share(counts, func(count int) bool { return count > 1 }) > 0.25) {
		p.isList = true
		return []part{p}
	}
	parts := make([]part, min(most, 8))
	for i := range parts {
		parts[i] = p
		parts[i].matches = mapped(p.matches, func(nodes []*node) []*node { return first(nodes[min(i, len(nodes)):], 1) })
	}
	return parts
}

// markupReader reads what an element holds besides text. It has no code if there is nothing.
func markupReader(n *node) rule {
	has := func(name string) bool {
		return n.attribute(name) != "" && !strings.HasPrefix(n.attribute(name), "data:")
	}
	switch {
	case n.tag == "a" || n.tag == "link":
		if has("href") && !pattern(`(?i)^(javascript:|#$)`).MatchString(n.attribute("href")) {
			return readLink("href")
		}
	case n.tag == "img":
		if name := firstOf(filtered([]string{"data-src", "data-original", "data-lazy-src", "src"}, has)); name != "" {
			return readLink(name)
		}
	case has("datetime"):
		return readAttribute("datetime", 0)
	case has("content") && has("itemprop"):
		return readAttribute("content", 0)
	case n.folded == "" && n.tag != "input" && len(n.all("a, img")) == 0:
		// An icon, such as a row of stars, says in a label what it shows.
		if name := firstOf(filtered([]string{"aria-label", "title"}, has)); name != "" {
			return readAttribute(name, 0)
		}
	}
	return rule{}
}

// labelIn is the label with which an element's text begins, as in "Price: 8", or "".
func labelIn(n *node) string {
	if len(n.folded) > 600 || !strings.Contains(n.folded, ":") {
		return ""
	}
	if label := leadingLabel(n.words()); label != "" {
		if lead, holder := leadOf(n); holder != n || strings.HasSuffix(lead, ":") {
			return label
		}
	}
	return ""
}

func leadingLabel(text string) string {
	if found := pattern(`^(\p{L}[\p{L} ]{1,24}): ?[^/]`).FindStringSubmatch(clip(text, 40)); found != nil {
		return found[1]
	}
	return ""
}

// isTerm reports whether an element is the label of the next.
func isTerm(n *node) bool {
	if n.next() == nil || len(n.folded) > 30 || hasDigit(n.folded) || n.tag == "a" {
		return false
	}
	source, cost := labelOf(n.words(), n)
	return source != "" && (cost < 1.2 || (isHeading(n) && n.tag > "h2"))
}

// labelsOf are the labels and the texts of links that recur from row to row.
func labelsOf(rows []*node) map[string]bool {
	counts := map[string]int{}
	var links []*node
	for _, row := range rows {
		var texts []string
		for _, n := range first(row.descendants(), 150) {
			if texts = append(texts, labelIn(n)); isTerm(n) && len(rows) > 2 {
				texts = append(texts, "term "+n.folded)
			}
			if n.tag == "a" && hasLetter(n.folded) && len(n.folded) < 24 && n.folded != row.folded && !hasDigit(n.folded) && !hasDate(n.words()+" 1") {
				texts, links = append(texts, "link "+n.folded), append(links, n)
			}
		}
		for _, text := range distinct(texts, self) {
			counts[text]++
		}
	}
	labels := map[string]bool{}
	for text, count := range counts {
		labels[text] = text != "" && count > 1 && (3*count >= len(rows) || (count > 2 && strings.HasPrefix(text, "link "))) &&
			(!strings.HasPrefix(text, "term ") || 3*count > 2*len(rows))
	}
	// A link that leads to the same place from each row, as a tag or an author does, is a value.
	for _, same := range distinct(links, func(link *node) string { return link.folded }) {
		namesakes := filtered(links, func(link *node) bool { return link.folded == same.folded })
		if 2*len(distinct(namesakes, hrefOf)) <= len(namesakes) {
			delete(labels, "link "+same.folded)
		}
	}
	return labels
}
