package synth

import (
	"cmp"
	"slices"
	"strings"
)

// place is a node with the ways to read from it a text that holds a wanted value.
type place struct {
	node    *node
	readers []rule
	// cost is for where it stands, and slack for how much else its text holds.
	cost, slack float64
}

const maxPlaces = 24

// placesOf finds a value in a scope, best first. For the document that includes the page's JSON.
func placesOf(scope *node, w *want) []place {
	if found, known := w.places[scope]; known {
		return found
	}
	var found []place
	add := func(n *node, readers []rule) {
		at := place{node: n, slack: unfit}
		for _, reader := range readers {
			if value := reader.apply(n); w.isIn(value) {
				at.readers, at.slack = append(at.readers, reader), min(at.slack, reader.cost+w.slackIn(value))
			}
		}
		if at.cost = standingCost(n, scope); at.readers != nil {
			// On another page, what is empty beside the value may be filled.
			if written := filledChildren(n); n.element != nil && len(written) == 1 && len(n.children) > 1 && isHeading(written[0]) {
				at.cost += 0.6
			}
			found = append(found, at)
		}
	}
	roots := []*node{scope}
	if scope.isDocument() {
		roots = append(roots, mapped(scope.page.sources, func(s source) *node { return s.root })...)
	}
	for _, root := range roots {
		// A common word or a small number may be everywhere.
		limit := len(found) + 20*maxPlaces
		walk(root, func(n *node) bool {
			if n.element == nil {
				add(n, jsonReaders(n, w))
			} else if !n.isDocument() {
				add(n, append(textReaders(n, w), attributeReaders(n, w)...))
			}
			return len(found) < limit && n.tag != "svg"
		})
	}
	found = w.atOrigin(found)
	slices.SortStableFunc(found, func(a, b place) int { return cmp.Compare(a.cost+a.slack, b.cost+b.slack) })
	if w.places == nil {
		w.places = map[*node][]place{}
	}
	w.places[scope] = found
	return found
}

// walk visits a node and its descendants, but not those of a node for which visit is false.
func walk(n *node, visit func(*node) bool) {
	if visit(n) {
		for _, child := range n.children {
			walk(child, visit)
		}
	}
}

// slackIn grows with the share of a text that is not the value.
func (w *want) slackIn(value any) float64 {
	text, isText := value.(string)
	if !isText || w.misfit(value) < unfit {
		return 0
	}
	s := firstOf(w.spans(text))
	rest := len(text) - (s.end - s.start)
	if w.kind != textValue && rest < 12 {
		return 0
	}
	return 1 + min(2, float64(rest)/80)
}

func standingCost(n, scope *node) (cost float64) {
	if n.element != nil && n.peripheral && !scope.peripheral && scope.isDocument() {
		cost += 1.5
	}
	if n.hidden && !scope.hidden && n.tag != "meta" && n.tag != "link" && n.tag != "title" {
		cost += 0.3
	}
	return cost
}

var (
	readText  = step("text("+hole+")", 0, func(n *node) any { return orNil(n.words()) }, textHelper)
	readWords = step("tidy(flow("+hole+", ' '))", 0.4, func(n *node) any { return orNil(tidy(flow(n.element, " ", nil))) }, textHelper.needs...)
	readLines = listStep("split(flow("+hole+"), '\\n')", 0.5, func(n *node) []any { return values(linesOf(flow(n.element, "", nil))) }, flowHelper, splitHelper)
	readOwn   = listStep("ownTexts("+hole+")", 0.9, func(n *node) []any { return values(n.ownTexts()) }, ownHelper)
)

func joinWith(separator string) rule {
	return step("tidy("+hole+".join("+quote(separator)+"))", 0.2, func(items []any) any {
		return orNil(tidy(strings.Join(mapped(items, textOf), separator)))
	}, tidyHelper)
}

func readWithout(omitted css) rule {
	return step("textWithout("+hole+", "+quote(omitted.text)+")", 0.5+omitted.cost/2, func(n *node) any {
		return orNil(tidy(flow(n.element, "", n.all(omitted.text))))
	}, withoutHelper)
}

// textReaders has none for an element that is much larger than the value, if a child has the value too.
func textReaders(n *node, w *want) []rule {
	size := len(firstOf(w.forms))
	isNear, holds := len(n.folded) <= 2*size+160, w.mayBeIn(n.folded)
	if w.kind != textValue {
		isNear = len(n.folded) <= 80
	}
	switch {
	case holds && !isNear && (len(n.folded) > 20*size+4000 ||
		slices.ContainsFunc(n.children, func(child *node) bool { return w.kind == textValue && w.mayBeIn(child.folded) })):
		return nil
	case holds && !isNear && w.kind != textValue && n.ownTexts() == nil:
		return nil
	case !holds && (w.kind != textValue || size < 6 || !isNear || len(n.children) == 0 ||
		!strings.Contains(n.folded, w.forms[0][:3]) || !isSubsequence(w.forms[0], n.folded)):
		return nil
	}
	readers := []rule{readText}
	if len(n.children) == 0 || n.words() == w.value {
		return readers
	}
	readers = append(readers, readWords)
	if w.kind == textValue && slices.Contains(w.forms, n.folded) {
		return readers
	}
	for _, list := range []rule{readLines, readOwn} {
		items := listOf(list.apply(n))
		at := slices.IndexFunc(items, w.isIn)
		if at >= 0 && (len(items) > 1 || list.code == readOwn.code) {
			// The number of lines in the cells before it may differ from row to row.
			across := map[bool]float64{true: 1}[n.tag == "tr"]
			readers = append(readers, list.then(itemAt(at, across+0.2+0.3*float64(min(at, 5)))))
			if at == len(items)-1 && at > 0 {
				readers = append(readers, list.then(itemAt(-1, 0.7)))
			}
		}
		if rest := list.then(withoutFirst).then(joinWith(" ")); len(items) > 2 && w.misfit(rest.apply(n)) < unfit {
			readers = append(readers, rest)
		}
	}
	return append(readers, filtered(omissions(n), func(r rule) bool { return w.slackIn(r.apply(n)) == 0 })...)
}

var withoutFirst = listStep(hole+".slice(1)", 0.4, func(items []any) []any { return items[min(1, len(items)):] })

// omissions are the ways to read an element's text without some of its parts.
func omissions(n *node) []rule {
	var parts []css
	for _, part := range first(filtered(n.descendants(), func(part *node) bool { return part.folded != "" && part.folded != n.folded }), 12) {
		parts = append(append(parts, first(marksOf(part), 1)...), css{text: escapeName(part.tag), cost: 1.5})
	}
	parts = distinct(parts, func(c css) string { return c.text })
	readers := append(mapped(parts, readWithout), readOwn.then(joinWith(" ")))
	for i, part := range first(parts, 6) {
		for _, other := range first(parts, 6)[i+1:] {
			readers = append(readers, readWithout(css{text: part.text + ", " + other.text, cost: part.cost + other.cost}))
		}
	}
	return readers
}

func readAttribute(name string, cost float64) rule {
	return step("tidy("+hole+"?.getAttribute("+quote(name)+"))", cost, func(n *node) any { return orNil(tidy(n.attribute(name))) }, tidyHelper)
}

// readAddress resolves what another rule reads. That rule's code must give a string or nothing.
func readAddress(code string, cost float64, read func(*node) string) rule {
	return step("absolute("+code+")", cost, func(n *node) any {
		if reference := read(n); reference != "" {
			return orNil(n.page.resolve(reference))
		}
		return nil
	}, urlHelper)
}

func readLink(name string) rule {
	return readAddress(hole+"?.getAttribute("+quote(name)+")", 0, func(n *node) string { return n.attribute(name) })
}

func attributeReaders(n *node, w *want) (readers []rule) {
	for _, attribute := range n.element.Attrs {
		name, value := attribute.Key, attribute.Val
		isLink := name == "href" || name == "src" || name == "action" || name == "poster"
		if value == "" || len(value) > 8000 {
			continue
		}
		if w.url != "" && (isLink || strings.ContainsAny(value, "/.")) && n.page.resolve(value) == w.url {
			readers = append(readers, readLink(name))
			continue
		}
		if !w.mayBeIn(foldKept(value)) {
			continue
		}
		cost := 1.2
		switch {
		case name == "content" || name == "datetime":
			cost = 0
		case strings.HasPrefix(name, "on"):
			cost = 3
		case name == "class" || name == "id" || name == "style" || name == "srcset" || name == "width" || name == "height" || isLink:
			cost = 2
		}
		readers = append(readers, readAttribute(name, cost))
	}
	if readers != nil && isSecret(n) {
		return nil
	}
	return readers
}

var foldKept = memoized(fold)
