package synth

import (
	"fmt"
	"slices"
	"strings"
)

const (
	// positional is the cost of counting siblings.
	positional   = 2.2
	maxProposals = 120
)

// tagCosts has the tags that say something by themselves.
var tagCosts = map[string]float64{"h1": 0.7, "title": 1.2, "main": 1.2, "time": 1.4, "article": 1.6, "address": 1.4, "table": 2, "ol": 2.2, "dl": 2.2}

// target is an element to be found from a scope.
type target struct{ scope, element *node }

func targetsIn(scope *node, elements ...*node) []target {
	targets := make([]target, len(elements))
	for i, element := range elements {
		targets[i] = target{scope, element}
	}
	return targets
}

// tagOf matches the tags of all these elements.
func tagOf(elements []*node) string {
	var tags []string
	for _, element := range elements {
		if tag := escapeName(element.tag); !slices.Contains(tags, tag) {
			tags = append(tags, tag)
		}
	}
	if len(tags) == 1 {
		return tags[0]
	}
	return ":is(" + strings.Join(tags, ", ") + ")"
}

func sharedMarks(elements []*node) []css {
	return slices.DeleteFunc(slices.Clone(marksOf(elements[0])), func(mark css) bool {
		return slices.ContainsFunc(elements[1:], func(other *node) bool { return !hasMark(other, mark) })
	})
}

func hasMark(n *node, mark css) bool {
	return slices.ContainsFunc(marksOf(n), func(own css) bool { return own.text == mark.text })
}

// positionOf is the place among their siblings that all these elements have, or "".
func positionOf(elements []*node) string {
	if slices.ContainsFunc(elements, func(n *node) bool { return n.nth != elements[0].nth || n.tag != elements[0].tag }) {
		return ""
	}
	return fmt.Sprintf("%s:nth-of-type(%d)", tagOf(elements), elements[0].nth)
}

// levelsOf lists the targets, their parents and so on. isWhole says that the last level holds children of the scopes.
func levelsOf(targets []target) (levels [][]*node, isWhole bool) {
	level := mapped(targets, func(t target) *node { return t.element })
	for {
		levels = append(levels, level)
		level = mapped(level, func(n *node) *node { return n.parent })
		arrived := 0
		for i, n := range level {
			if n == targets[i].scope || n == nil {
				arrived++
			}
		}
		if arrived > 0 {
			return levels, arrived == len(level)
		}
	}
}

// proposals are selectors that match all the targets and perhaps other elements, cheapest first.
func proposals(targets []target) []css {
	levels, isWhole := levelsOf(targets)
	elements, inPage := levels[0], targets[0].scope.isDocument()
	// A bare tag says little in a row, and nearly nothing in a page.
	vague := 1.5
	if inPage {
		vague = 4
	}
	tag, marks := tagOf(elements), first(sharedMarks(elements), 6)
	bare := css{text: tag, cost: vague}
	if cost, isTelling := tagCosts[tag]; isTelling {
		bare.cost = min(cost, vague)
	}
	all := append([]css{bare}, marks...)
	for i, mark := range first(marks, 3) {
		all = append(all, css{text: tag + mark.text, cost: mark.cost + 0.2})
		for _, other := range first(marks, 4)[i+1:] {
			all = append(all, css{text: mark.text + other.text, cost: other.cost + 0.4})
		}
	}
	// ends are the ways to finish a selector that an ancestor begins, with what each adds to the cost.
	ends := []css{{text: tag, cost: min(0.7, bare.cost/3)}}
	for _, mark := range first(marks, 2) {
		ends = append(ends, css{text: mark.text, cost: mark.cost * 0.45})
	}
	if position := positionOf(elements); position != "" {
		ends = append(ends, css{text: position, cost: positional})
		all = append(all, css{text: position, cost: vague/2 + positional})
	}
	for _, anchor := range anchorsOf(targets) {
		for _, end := range ends {
			all = append(all, css{text: anchor.text + " " + end.text, cost: anchor.cost + end.cost})
		}
	}
	if before := mapped(elements, (*node).previous); !slices.Contains(before, nil) {
		for _, mark := range append(first(sharedMarks(before), 2), css{text: tagOf(before), cost: vague + 0.5}) {
			all = append(all, css{text: mark.text + " + " + tag, cost: mark.cost + 1.2})
		}
	}
	slices.SortStableFunc(all, byCost)
	all = append(first(all, maxProposals), paths(levels, isWhole, inPage)...)
	slices.SortStableFunc(all, byCost)
	return distinct(all, func(c css) string { return c.text })
}

// anchorsOf are the selectors that an ancestor of each target matches, at whatever depth.
func anchorsOf(targets []target) []css {
	var anchors []css
	distance := 0.0
	for above := targets[0].element.parent; above != targets[0].scope && above != nil && above.tag != "body"; above = above.parent {
		distance += 0.12
		tag := css{text: escapeName(above.tag), cost: tagCosts[above.tag]}
		if tag.cost == 0 {
			if tag.cost = 3.5; !targets[0].scope.isDocument() {
				tag.cost = 1.2
			}
		}
		for _, mark := range append(slices.Clone(first(marksOf(above), 4)), tag) {
			isShared := !slices.ContainsFunc(targets[1:], func(t target) bool {
				found := t.element.parent.closest(func(n *node) bool { return n == t.scope || n.tag == mark.text || hasMark(n, mark) })
				return found == nil || found == t.scope
			})
			if isShared {
				anchors = append(anchors, css{text: mark.text, cost: mark.cost + distance})
			}
		}
	}
	slices.SortStableFunc(anchors, byCost)
	return first(anchors, 30)
}

// paths go from child to child, starting at each named ancestor and at the scope, with no position, one or all.
func paths(levels [][]*node, isWhole, inPage bool) (all []css) {
	const maxCounted = 6
	// tails[0] counts nowhere, tails[1] wherever there is a twin, and each other at one level.
	tails := []css{{}, {}}
	for depth, level := range levels {
		marks := first(sharedMarks(level), 2)
		for _, tail := range tails {
			for _, mark := range marks {
				if depth > 0 {
					all = append(all, css{text: mark.text + tail.text, cost: mark.cost + tail.cost})
				}
			}
		}
		step := css{text: " > " + tagOf(level), cost: 0.45}
		if len(marks) > 0 && marks[0].cost <= descriptive {
			step.text += marks[0].text
		}
		counted, plain := step, tails[0]
		if position := positionOf(level); position != "" && slices.ContainsFunc(level, hasTwin) {
			counted = css{text: " > " + position, cost: positional}
		}
		for i, tail := range tails {
			if tails[i] = (css{text: step.text + tail.text, cost: step.cost + tail.cost}); i == 1 {
				tails[i] = css{text: counted.text + tail.text, cost: counted.cost + tail.cost}
			}
		}
		if counted != step && len(tails) < maxCounted+2 {
			tails = append(tails, css{text: counted.text + plain.text, cost: counted.cost + plain.cost})
			if !inPage && depth > 0 {
				all = append(all, css{text: counted.text[3:] + " " + tagOf(levels[0]), cost: counted.cost + 0.8})
			}
		}
		if level[0].tag == "body" {
			for _, tail := range tails {
				all = append(all, css{text: tail.text[3:], cost: tail.cost + 2})
			}
			return all
		}
	}
	for _, tail := range tails {
		if isWhole && !inPage {
			all = append(all, css{text: ":scope" + tail.text, cost: tail.cost + 1.2})
		}
	}
	return all
}

func hasTwin(n *node) bool {
	if n.nth > 1 {
		return true
	}
	return slices.ContainsFunc(n.parent.children, func(sibling *node) bool { return sibling != n && sibling.tag == n.tag })
}

// narrowings are suffixes that keep the wanted elements and drop some of the unwanted.
func narrowings(wanted, unwanted []*node) (suffixes []css) {
	for _, other := range first(unwanted, 3) {
		for _, mark := range first(marksOf(other), 3) {
			if !slices.ContainsFunc(wanted, func(n *node) bool { return hasMark(n, mark) }) {
				suffixes = append(suffixes, css{text: ":not(" + mark.text + ")", cost: 0.6 + mark.cost/4})
			}
		}
		for _, part := range partsOf(other) {
			if !slices.ContainsFunc(wanted, func(n *node) bool { return len(n.all(part.text)) > 0 }) {
				suffixes = append(suffixes, css{text: ":not(:has(" + part.text + "))", cost: 1.4 + part.cost/4})
			}
		}
		if other.previous() == nil && !slices.ContainsFunc(wanted, func(n *node) bool { return n.previous() == nil }) {
			suffixes = append(suffixes, css{text: ":not(:first-child)", cost: 1.3})
		}
	}
	for _, part := range partsOf(wanted[0]) {
		lacks := func(n *node) bool { return len(n.all(part.text)) == 0 }
		if !slices.ContainsFunc(wanted, lacks) && slices.ContainsFunc(unwanted, lacks) {
			suffixes = append(suffixes, css{text: ":has(" + part.text + ")", cost: 0.6 + part.cost/4})
		}
	}
	slices.SortStableFunc(suffixes, byCost)
	return first(distinct(suffixes, func(c css) string { return c.text }), 6)
}

// partsOf are the simple selectors of the first things in an element.
func partsOf(n *node) (parts []css) {
	for _, part := range first(n.descendants(), 20) {
		parts = append(append(parts, first(marksOf(part), 1)...), css{text: escapeName(part.tag), cost: 1.5})
		if part.tag == "td" && part.nth > 1 {
			parts = append(parts, css{text: "td + td", cost: 1.6})
		}
	}
	return distinct(parts, func(c css) string { return c.text })
}

func first[T any](list []T, n int) []T { return list[:min(n, len(list)):min(n, len(list))] }

func mapped[T, U any](list []T, change func(T) U) []U {
	changed := make([]U, len(list))
	for i, item := range list {
		changed[i] = change(item)
	}
	return changed
}

func filtered[T any](list []T, keep func(T) bool) (kept []T) {
	for _, item := range list {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// distinct keeps the first item with each key.
func distinct[T any, K comparable](list []T, key func(T) K) []T {
	seen := map[K]bool{}
	return filtered(list, func(item T) bool {
		isNew := !seen[key(item)]
		seen[key(item)] = true
		return isNew
	})
}

func self[T any](value T) T { return value }
