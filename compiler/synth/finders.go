package synth

import (
	"slices"
	"strings"

	"apimemcp/runtime/static/dom"
)

func selectOne(c css) rule {
	return step(hole+"?.querySelector("+quote(c.text)+")", c.cost, func(n *node) any { return orNil(firstOf(n.all(c.text))) })
}

// selectAll must be given a scope that is there.
func selectAll(c css) rule {
	r := listStep("[..."+hole+".querySelectorAll("+quote(c.text)+")]", c.cost, func(n *node) []any { return values(n.all(c.text)) })
	r.selector = c.text
	return r
}

func selectAllIfAny(c css) rule {
	r := selectAll(c)
	r.code = "[...(" + hole + "?.querySelectorAll(" + quote(c.text) + ") ?? [])]"
	return r
}

// findersOf are the rules that lead from a scope to a node.
func findersOf(scope, n *node) []rule {
	switch {
	case n.element == nil:
		return jsonFinders(scope, n)
	case n == scope:
		return []rule{identity.plus(1.2)}
	case !scope.contains(n):
		return outsideFinders(scope, n)
	}
	limit := 14
	if scope.isDocument() {
		limit = 4
	}
	return cheapest(slices.Concat(selectorFinders(scope, n, limit), labelFinders(scope, n), cellFinders(scope, n)), limit+4)
}

func selectorFinders(scope, n *node, limit int) (finders []rule) {
	if n == scope {
		return []rule{identity}
	}
	sure := 0
	for _, c := range proposals(targetsIn(scope, n)) {
		matches := scope.all(c.text)
		at := slices.Index(matches, n)
		switch isAlone := !slices.ContainsFunc(matches, func(other *node) bool { return other.folded != n.folded || (other != n && n.folded == "") }); {
		case at == 0 && isAlone:
			finders, sure = append(finders, selectOne(c)), sure+1
		case at == 0:
			// It may be first by chance.
			finders = append(finders, selectOne(c).plus(min(2, 0.6+0.15*float64(len(matches)))))
		case at > 0 && len(matches) < 8 && len(finders) < limit:
			finders = append(finders, selectAllIfAny(c).then(itemAt(at, positional+0.4)))
			if at == len(matches)-1 {
				finders = append(finders, selectAllIfAny(c).then(itemAt(-1, positional+0.6)))
			}
		}
		if sure == limit {
			break
		}
	}
	return cheapest(finders, limit)
}

// having finds the first element of a kind whose text matches a pattern.
func having(kind css, source string, cost float64) rule {
	all := selectAll(css{text: kind.text})
	all.code, all.selector = hole+"?.querySelectorAll("+quote(kind.text)+")", ""
	return all.then(firstSaying(source, cost+kind.cost/5))
}

func firstSaying(source string, cost float64) rule {
	return step("having("+hole+", "+patternCode(source)+")", cost, func(items []any) any {
		for _, item := range items {
			if pattern(source).MatchString(nodeOf(item).words()) {
				return item
			}
		}
		return nil
	}, havingHelper)
}

// linkWords are patterns by which a link may be known among others.
func linkWords(n *node) []string {
	if n.tag != "a" {
		return nil
	}
	return mapped(pattern(`\p{L}{3,}`).FindAllString(n.words(), 4), func(word string) string { return "(?i)" + literal(word) })
}

// labelled are the rules that find an element by the label with which its text begins.
func labelled(scope, n *node, source string, cost float64) []rule {
	kinds := append(first(proposals(targetsIn(scope, n)), 3), css{text: escapeName(n.tag), cost: 2})
	rules := mapped(kinds, func(kind css) rule { return having(kind, source, cost) })
	return cheapest(filtered(rules, func(r rule) bool { return r.apply(scope) == any(n) }), 2)
}

// labelOf is the pattern of an element's text as a label, with a cost for how little it looks like one. It is "" if it cannot be one.
func labelOf(text string, holder *node) (source string, cost float64) {
	name := strings.TrimRight(text, " :：")
	if !hasLetter(name) || len([]rune(name)) > 40 || holder.tag == "h1" || hasDate(name) {
		return "", 0
	}
	isLabel := func(n *node) bool {
		return n.tag == "dt" || n.tag == "th" || n.tag == "label" || pattern(`(?i)label|key|term`).MatchString(n.attribute("class"))
	}
	switch {
	case name != text || isLabel(holder):
		cost = 0.45
	case pattern(`^(h\d|b|strong|legend|caption|summary)$`).MatchString(holder.tag):
		cost = 1.3
	default:
		cost = 2
	}
	// What follows a number, as in "Reviews (12)", changes from page to page.
	if at := strings.IndexAny(name, "0123456789"); at >= 0 && hasLetter(name[:at]) {
		name, cost = strings.TrimRightFunc(name[:at], isSeparator), cost+0.5
	} else if at >= 0 {
		cost += 1.5
	}
	return "(?i)^" + literal(name), cost + 0.35*float64(max(0, strings.Count(name, " ")-1))
}

// leadOf is the element's first piece of text, and the element that has it.
func leadOf(n *node) (string, *node) {
	for child := range n.element.Children() {
		if text := tidy(child.Data); text != "" {
			if label, _, hasColon := strings.Cut(text, ":"); hasColon {
				return label + ":", n
			}
			return text, n
		} else if inner := nodeOf(child.Wrapper); inner != nil && inner.folded != "" {
			text, holder := leadOf(inner)
			if holder.folded == inner.folded && !blockTags[holder.tag] {
				holder = inner
			}
			return text, holder
		}
	}
	return "", n
}

var nextSibling = step(hole+"?.nextElementSibling", 0.2, func(n *node) any { return orNil(n.next()) })

// labelFinders go by a label: at the start of an element around the value, just before one, or in a link's own words.
func labelFinders(scope, n *node) (finders []rule) {
	inner := func(outer rule, from *node) {
		for _, rest := range slices.Concat(selectorFinders(from, n, 2), cellFinders(from, n)) {
			rest.cost *= 0.4
			finders = append(finders, outer.then(rest))
		}
	}
	for around, depth := n, 0; around != scope && depth < 4; around, depth = around.parent, depth+1 {
		if text, holder := leadOf(around); fold(text) != around.folded && (around == n || !n.contains(holder)) {
			if source, cost := labelOf(text, holder); source != "" {
				for _, r := range labelled(scope, around, source, cost+0.1*float64(depth)) {
					inner(r, around)
				}
			}
		}
		if before := around.previous(); before != nil {
			if source, cost := labelOf(before.words(), before); source != "" {
				for _, r := range labelled(scope, before, source+"[ :：]*$", cost+0.1*float64(depth)) {
					inner(r.then(nextSibling), around)
				}
			}
		}
	}
	for _, source := range linkWords(n) {
		finders = append(finders, labelled(scope, n, source, 1.3)...)
	}
	return finders
}

func isHeading(n *node) bool { return len(n.tag) == 2 && n.tag[0] == 'h' && hasDigit(n.tag) }

func under(c css) rule {
	r := listStep("under("+hole+", "+quote(c.text)+")", c.cost, func(heading *node) (found []any) {
		if heading.isLine {
			return nil
		}
		matching := setOf(heading.parent.all(c.text))
		for next := heading.next(); next != nil; next = next.next() {
			isLike := next.tag == heading.tag && next.attribute("class") == heading.attribute("class") && next.tag != "p" && next.tag != "div"
			if isLike || (isHeading(next) && isHeading(heading) && next.tag <= heading.tag) {
				break
			}
			if matching[next] {
				found = append(found, next)
			} else {
				found = append(found, values(next.all(c.text))...)
			}
		}
		return found
	}, underHelper)
	r.selector = c.text
	return r
}

// unscoped are the best selectors that mean the same from any scope.
func unscoped(targets []target, limit int) []css {
	return first(filtered(proposals(targets), func(c css) bool { return !strings.HasPrefix(c.text, ":scope") }), limit)
}

// outsideFinders reach what belongs to a row but stands above it, as a heading does, or around it.
func outsideFinders(row, n *node) (finders []rule) {
	if row.isLine {
		return nil
	}
	finders = cellFinders(row, n)
	if n.index < row.index && !n.contains(row) {
		for _, c := range append(unscoped(targetsIn(row.page.root, n), 8), css{text: escapeName(n.tag), cost: 2}) {
			finders = append(finders, step("above("+hole+", document.querySelectorAll("+quote(c.text)+"))", 2+c.cost/2, func(row *node) any {
				matches := row.page.root.all(c.text)
				at, _ := slices.BinarySearchFunc(matches, row.index, func(n *node, index int) int { return n.index - index })
				return orNil(firstOf(matches[max(0, at-1):at]))
			}, aboveHelper))
		}
	}
	if n.contains(row) {
		for _, c := range append(first(marksOf(n), 3), css{text: escapeName(n.tag), cost: 2}) {
			finders = append(finders, step(hole+"?.parentElement.closest("+quote(c.text)+")", 5+c.cost/2, func(row *node) any {
				return orNil(row.parent.closest(func(a *node) bool { return slices.Contains(row.page.root.all(c.text), a) }))
			}))
		}
	}
	return filtered(finders, func(r rule) bool { return r.apply(row) == any(n) })
}

// surroundings are the places of a value that a row may claim though they are outside it, nearest first.
func surroundings(row *node, w *want) []place {
	distance := func(p place) int { return max(row.index-p.node.end, 0) }
	outside := filtered(placesOf(row.page.root, w), func(p place) bool {
		return p.node.element != nil && p.node.index < row.index && p.slack < 2.5
	})
	slices.SortStableFunc(outside, func(a, b place) int { return distance(a) - distance(b) })
	return first(outside, 6)
}

// collectorsOf are the rules that lead from a scope to a list with all these nodes, and perhaps others.
func collectorsOf(scope *node, nodes []*node) []rule {
	switch {
	case nodes[0].element == nil:
		return jsonCollectors(scope, nodes)
	case slices.Contains(nodes, scope):
		return nil
	case nodes[0].isLine:
		parents := distinct(mapped(nodes, func(n *node) *node { return n.parent }), self)
		if parents[0] == scope {
			return []rule{byLine}
		}
		return mapped(collectorsOf(scope, parents), func(r rule) rule { return r.then(eachFlat(byLine)) })
	}
	var collectors []rule
	selectors := proposals(targetsIn(scope, nodes...))
	var sets [][]*node
	for _, c := range selectors {
		matches := scope.all(c.text)
		// Two ways to each set leave a choice for other examples.
		if len(filtered(sets, func(set []*node) bool { return slices.Equal(set, matches) })) >= 2 || len(sets) >= 24 {
			continue
		}
		sets, collectors = append(sets, matches), append(collectors, selectAll(c))
		if wanted := setOf(nodes); len(sets) <= 8 {
			around := commonAncestor(nodes).parent
			others := filtered(matches, func(n *node) bool { return !wanted[n] && around != nil && around.contains(n) })
			for _, suffix := range narrowings(nodes, distinct(others, kindOf)) {
				collectors = append(collectors, selectAll(css{text: c.text + suffix.text, cost: c.cost + suffix.cost}))
			}
		}
	}
	return slices.Concat(collectors, headedCollectors(scope, nodes), mixedCollectors(scope, nodes))
}

// mixedCollectors give each of two kinds of nodes, such as headings and items, a selector of its own.
func mixedCollectors(scope *node, nodes []*node) []rule {
	kinds := distinct(nodes, func(n *node) string { return n.tag })
	if len(kinds) != 2 {
		return nil
	}
	parts := mapped(kinds, func(kind *node) css {
		own := filtered(nodes, func(n *node) bool { return n.tag == kind.tag })
		return least(first(proposals(targetsIn(scope, own...)), 30), func(c css) float64 { return c.cost + 2*float64(min(2, len(scope.all(c.text))-len(own))) })
	})
	return []rule{selectAll(css{text: parts[0].text + ", " + parts[1].text, cost: max(parts[0].cost, parts[1].cost) + 0.4})}
}

// kindOf is the same for elements that are built and named alike.
func kindOf(n *node) string { return n.attribute("class") + " " + buildOf(n) }

func buildOf(n *node) string {
	return n.tag + strings.Join(mapped(first(n.children, 4), func(child *node) string { return " " + child.tag }), "")
}

// headedCollectors take the nodes from under a heading, or from an element that begins with one or follows one.
func headedCollectors(scope *node, nodes []*node) (collectors []rule) {
	start := nodes[0]
	for depth := 0; start != scope && depth < 7; start, depth = start.parent, depth+1 {
		if !start.parent.contains(nodes[len(nodes)-1]) {
			continue
		}
		heading := start.previous()
		for steps := 0; heading != nil && !isHeading(heading) && steps < 6; steps++ {
			if _, holder := leadOf(heading); heading.folded != "" && holder.folded == heading.folded && len(heading.folded) < 40 && holder.tag != "p" {
				break
			}
			heading = heading.previous()
		}
		if heading == nil {
			continue
		}
		text, holder := leadOf(heading)
		source, cost := labelOf(text, holder)
		if source == "" {
			continue
		}
		inner := mapped(unscoped(targetsIn(start.parent, nodes...), 5), func(c css) css { return css{text: c.text, cost: c.cost * 0.4} })
		// A heading is one more thing that may change, so it is used only where it narrows the selector.
		inner = filtered(inner, func(c css) bool {
			return len(scope.all(c.text)) > len(start.parent.all(c.text)) || !strings.ContainsAny(c.text, ".#[")
		})
		for _, label := range labelled(scope, heading, source, cost+0.4) {
			for _, c := range inner {
				collectors = append(collectors, label.then(under(c)), label.then(nextSibling).then(selectAllIfAny(c)).plus(0.1))
			}
		}
		if start.parent != scope {
			for _, section := range labelled(scope, start.parent, source, cost+0.6) {
				for _, c := range inner {
					collectors = append(collectors, section.then(selectAllIfAny(c)))
				}
			}
		}
	}
	return filtered(collectors, func(r rule) bool {
		found := setOf(nodesOf(r.apply(scope)))
		return !slices.ContainsFunc(nodes, func(n *node) bool { return !found[n] })
	})
}

const lineBreaks = ":scope > br, :scope > :is(a, b, i, u, em, font, strong, span) br"

var byLine = listStep("byLine("+hole+")", 0.8, func(n *node) []any { return values(n.byLine()) }, lineHelper)

// byLine copies each line of an element into an element of its own.
func (n *node) byLine() []*node {
	if n.lines != nil {
		return n.lines
	}
	n.lines = []*node{}
	holder, _ := n.element.Doc.CreateElement("div")
	for _, line := range linesIn(n.element) {
		if copied := n.page.index(line, n)[0]; copied.words() != "" {
			copied.tag, copied.isLine, copied.peripheral, copied.hidden, copied.index, copied.end = "p", true, n.peripheral, n.hidden, n.index, n.end
			n.lines, _ = append(n.lines, copied), holder.AppendChild(line)
		}
	}
	return n.lines
}

// linesIn copies an element once for each of its lines. An inline element with a break in it is divided too, without its blank parts.
func linesIn(element *dom.Node) []*dom.Node {
	lines := []*dom.Node{element.Clone(false)}
	for child := range element.Children() {
		if child.Name == "br" {
			lines = append(lines, element.Clone(false))
			continue
		} else if child.FirstChild == nil || blockTags[child.Name] {
			_ = lines[len(lines)-1].AppendChild(child.Clone(true))
			continue
		}
		parts := linesIn(child)
		for i, part := range parts {
			if i > 0 {
				lines = append(lines, element.Clone(false))
			}
			if len(parts) == 1 || tidy(flow(part, "", nil)) != "" {
				_ = lines[len(lines)-1].AppendChild(part)
			}
		}
	}
	return lines
}
