package synth

import (
	"slices"
	"strings"
)

// kinOf are the nodes of a scope that stand where the known rows do. own are those of the known rows that are in this scope.
func kinOf(scope *node, own, known []*node) (kin []*node) {
	if known[0].isLine {
		parents := func(lines []*node) []*node {
			return distinct(mapped(lines, func(n *node) *node { return n.parent }), self)
		}
		holders := kinOf(scope, parents(own), parents(known))
		if slices.Contains(parents(own), scope) {
			holders = []*node{scope}
		}
		return slices.Concat(mapped(holders, (*node).byLine)...)
	}
	if known[0].element == nil {
		if len(own) > 0 {
			for _, collector := range cheapest(jsonCollectors(scope, own), 3) {
				kin = append(kin, nodesOf(collector.apply(scope))...)
			}
		}
		return distinct(kin, self)
	}
	lineages, tags := setOf(mapped(known, (*node).lineage)), setOf(mapped(known, func(n *node) string { return n.tag }))
	isMeaningful := func(mark css) bool { return mark.cost <= descriptive && mark.text[0] != '#' }
	marks := filtered(sharedMarks(known), isMeaningful)
	// Rows on different paths show that the page was written by hand, so any path will do between them.
	var region *node
	if len(lineages) > 1 && len(own) > 1 {
		region = commonAncestor(own)
	}
	// Containers with different names hold different lists.
	containers := filtered(anchorsOf(mapped(known, func(n *node) target { return target{n.page.root, n} })), func(c css) bool {
		return strings.ContainsAny(c.text[:1], ".#[") && slices.ContainsFunc(ancestorsOf(known[0]), func(a *node) bool {
			return slices.ContainsFunc(marksOf(a), func(mark css) bool { return mark.text == c.text && mark.cost <= meaningful+0.1 })
		})
	})
	for _, n := range scope.descendants() {
		isPlaced := lineages[n.lineage()] || (region != nil && tags[n.tag] && region.contains(n) && (len(marks) > 0 || len(n.all(escapeName(n.tag))) == 0))
		if !isPlaced || (len(marks) > 0 && !slices.ContainsFunc(marks, func(mark css) bool { return hasMark(n, mark) })) {
			continue
		}
		if !slices.ContainsFunc(containers, func(c css) bool { return n.parent.closest(func(a *node) bool { return hasMark(a, c) }) == nil }) {
			kin = append(kin, n)
		}
	}
	return kin
}

func ancestorsOf(n *node) (above []*node) {
	for n = n.parent; n != nil; n = n.parent {
		above = append(above, n)
	}
	return above
}

// isRow tells a row from a heading, a spacer or a note that stands among the rows.
func isRow(n *node, fields []field, known []*node) bool {
	if n.element != nil && isHeadingRow(n) && !slices.ContainsFunc(known, isHeadingRow) {
		return false
	}
	if n.tag == "tr" && len(distinct(gridOf(n).rows[n], self)) == 1 && len(known[0].children) > 1 {
		return false
	}
	var total, best, count float64
	hasOdd := false
	for _, f := range fields {
		if strings.HasPrefix(f.rules[0].code, "text(above(") && len(fields) > 1 {
			continue
		}
		value := f.rules[0].apply(n)
		likeness := f.plausibility(value)
		best, hasOdd = max(best, likeness), hasOdd || (value != nil && likeness < 0.2)
		if len(filled(f.trials)) == len(f.trials) {
			total, count = total+likeness, count+1
		}
	}
	switch isMarked := n.element == nil || n.tag == "tr" || n.tag == "li" || (!n.isLine && firstOf(append(sharedMarks(known), css{cost: unfit})).cost <= descriptive); {
	case n.tag == "tr" && n.previous() == nil && hasOdd:
		return false
	case isMarked || count == 0:
		return best > 0.3 || (best > 0 && n.tag == "li")
	}
	return total/count >= 0.5 && !hasOdd
}

// plausibility says, from 0 for none to 1, whether a value is of the same broad kind as the examples.
func (f field) plausibility(value any) float64 {
	if items, isList := value.([]any); value == nil || (isList && len(items) == 0) {
		return 0
	}
	text, isText := value.(string)
	examples := f.texts()
	if !isText || len(examples) == 0 {
		return 1
	}
	for _, has := range []func(string) bool{hasDigit, hasLetter} {
		if !has(text) && len(filtered(examples, has)) == len(examples) && !strings.Contains(text, "://") {
			return 0.15
		}
	}
	lengths := mapped(examples, func(example string) int { return len(example) })
	if 5*len(text) < slices.Min(lengths) || len(text) > 4*slices.Max(lengths)+20 {
		return 0.4
	}
	return 1
}

func (f field) texts() []string {
	return mapped(filtered(f.trials, func(t trial) bool { return t.want.kind == textValue || t.want.kind == dateValue }), func(t trial) string { return textOf(t.want.value) })
}

// traitsOf are a text's words and signs, and the kinds of its first and last characters.
func traitsOf(text string) map[string]bool {
	traits := setOf(pattern(`\p{L}{2,}|[^\p{L}0-9]`).FindAllString(strings.ToLower(text), 60))
	outline := pattern(`\p{L}+`).ReplaceAllString(pattern(`\d+`).ReplaceAllString(clip(text, 200), "0"), "a")
	traits["starts "+outline[:min(1, len(outline))]], traits["ends "+outline[max(0, len(outline)-1):]], traits["is "+outline] = true, true, true
	return traits
}

// rankByRows adds to each rule's cost how unlike the examples its values are in the other rows.
func rankByRows(fields []field, rows []*node) {
	const weight, absent = 6, 0.45
	for i, f := range fields {
		var common map[string]bool
		for _, traits := range mapped(f.texts(), traitsOf) {
			if common == nil {
				common = traits
			}
			for trait := range common {
				if !traits[trait] {
					delete(common, trait)
				}
			}
		}
		oddness := memoizedOddness(f, common)
		fields[i].rules = cheapest(mapped(f.rules, func(r rule) rule {
			for _, row := range rows {
				value, cost := r.apply(row), absent
				if text, isText := value.(string); isText {
					cost = oddness(text)
				} else if f.plausibility(value) > 0 {
					cost = 0
				}
				r.cost += weight * cost / float64(len(rows))
			}
			return r
		}), maxRules)
	}
}

func memoizedOddness(f field, common map[string]bool) func(string) float64 {
	known := map[string]float64{}
	return func(text string) float64 {
		if _, isKnown := known[text]; !isKnown {
			traits, lacked := traitsOf(text), 0.0
			for trait := range common {
				if !traits[trait] {
					lacked++
				}
			}
			known[text] = 0.6*(1-f.plausibility(text)) + 0.5*lacked/float64(len(common)+1)
		}
		return known[text]
	}
}

// meantRows chooses between all rows and those in the part of the page that has the examples.
// Examples that were picked from all over one headed part, and from no other, are about that part.
func meantRows(rows, examples []*node) (meant, leftOut []*node) {
	if len(examples) < 3 || examples[0].element == nil {
		return rows, nil
	}
	places := mapped(examples, func(n *node) int { return slices.Index(rows, n) })
	from, to := slices.Min(places), slices.Max(places)
	if from < 0 || to-from < len(examples) {
		return rows, nil
	}
	for from > 0 && !isParted(rows[from-1], rows[from]) {
		from--
	}
	for to+1 < len(rows) && !isParted(rows[to], rows[to+1]) {
		to++
	}
	// Examples on both sides of a heading show that headings do not end the list, though their container may.
	for i := from; i < to; i++ {
		if isParted(rows[i], rows[i+1]) {
			return rows, nil
		}
	}
	return rows[from : to+1], slices.Concat(rows[:from], rows[to+1:])
}

// isParted reports whether a heading stands between two rows, or they are in different tables.
func isParted(a, b *node) bool {
	if a.isLine {
		return a.parent != b.parent
	}
	if a.tag == "tr" {
		return gridOf(a) != gridOf(b)
	}
	return slices.ContainsFunc(a.page.elements[a.end:max(a.end, b.index)], func(n *node) bool {
		return n.folded != "" && !n.contains(b) && (isHeading(n) || (a.parent != b.parent && n.tag != a.tag))
	})
}
