package synth

import (
	"slices"
	"strings"
)

// start tells the siblings that begin a row from those that continue one, where nothing wraps a row's parts.
// The row is then its first element or line, and reads its other values from a copy of what follows.
type start struct {
	// One of these is set: a selector, or a pattern for the text of an element with the row's tag.
	css, form string
}

func (s start) begins(n, row *node) bool {
	if s.form != "" {
		return n.tag == row.tag && pattern(s.form).MatchString(n.words())
	}
	return n.matches(s.css)
}

// count is how many of a row's siblings begin one, with itself.
func (s start) count(row *node) int {
	siblings := row.parent.children
	if row.isLine {
		siblings = row.parent.lines
	}
	key := query{siblings[0], s.css + s.form + row.tag}
	if _, known := row.page.starts[key]; !known {
		row.page.starts[key] = len(filtered(siblings, func(n *node) bool { return s.begins(n, row) }))
	}
	return row.page.starts[key]
}

// startsOf are the ways in which an element may begin a row. Those that end a row soonest come first, as they take nothing from the next.
func startsOf(row *node) []start {
	switch {
	case row.element == nil || row.parent == nil || row.isRest || isCell(row):
		return nil
	case isHeading(row):
		return []start{{css: "h1, h2, h3, h4, h5, h6"[:4*min(6, max(1, atoi(row.tag[1:])))-2]}}
	}
	var starts []start
	tag, marks := "", first(kindMarks([]*node{row}), 2)
	if !row.isLine {
		tag = escapeName(row.tag)
		starts = append(mapped(marks, func(mark css) start { return start{css: mark.text} }), start{css: tag})
	}
	for _, part := range first(partsOf(row), 8) {
		starts = append(starts, start{css: tag + ":has(" + part.text + ")"})
	}
	for _, form := range dateForms {
		if len(marks) == 0 && len(row.folded) < maxLead && pattern(form).MatchString(row.words()) {
			starts = append(starts, start{form: form})
		}
	}
	slices.SortStableFunc(starts, func(a, b start) int { return b.count(row) - a.count(row) })
	return starts
}

// maxLead is the length above which a text is more than the first part of a row.
const maxLead = 200

// rest calls visit with each node that continues a row. Terms that stand together share their definition.
func (s start) rest(row *node, visit func(text string, element *node)) {
	for row.tag == "dt" && row.next() != nil && row.next().tag == "dt" {
		row = row.next()
	}
	for next := row.element.NextSibling; next != nil; next = next.NextSibling {
		if n := wrapper(next); n == nil {
			visit(next.Data, nil)
		} else if s.begins(n, row) {
			return
		} else if !muteTags[n.tag] {
			visit("", n)
		}
	}
}

// after copies what continues a row into an element of its own.
func (s start) after(row *node) *node {
	if row.rests[s] == nil {
		holder, _ := row.element.Doc.CreateElement("div")
		s.rest(row, func(text string, element *node) {
			if element == nil {
				_ = holder.AppendChild(holder.Doc.CreateText(text))
			} else {
				_ = holder.AppendChild(element.element.Clone(true))
			}
		})
		copied := row.page.index(holder, row.parent)[0]
		if copied.isLine, copied.isRest = true, true; row.rests == nil {
			row.rests = map[start]*node{}
		}
		row.rests[s] = copied
	}
	return row.rests[s]
}

func (s start) step() rule {
	argument := quote(s.css)
	if s.form != "" {
		argument = patternCode(s.form)
	}
	r := step("after("+hole+", "+argument+")", 0.4, func(row *node) any { return s.after(row) }, afterHelper)
	r.start = s
	return r
}

// followingRules read a value from what follows each row.
func followingRules(trials []trial) []rule {
	for _, s := range startsOf(filled(trials)[0].scope) {
		if slices.ContainsFunc(trials, func(t trial) bool { return t.scope.element == nil || !s.begins(t.scope, t.scope) }) {
			continue
		}
		rests := mapped(trials, func(t trial) trial { return trial{s.after(t.scope), t.want} })
		if rules := rulesFor(rests); len(rules) > 0 {
			return mapped(rules, func(r rule) rule {
				whole := s.step().then(r)
				whole.origin = r.origin
				return whole
			})
		}
	}
	return nil
}

// creditAfter is what the wanted values that follow a row count for, where one in it counts 1. All must follow, but for one that a heading may give.
func creditAfter(row *node, wants []*want, scope *node) (credit float64) {
	holds := func(n *node, w *want) bool {
		if row.isLine {
			return len(placesOf(n, w)) > 0
		}
		return slices.ContainsFunc(placesOf(scope, w), func(at place) bool { return n.contains(at.node) })
	}
	for _, s := range distinct(startsOf(row), func(s start) int { return s.count(row) }) {
		if s.count(row) < 2 {
			break
		}
		text, elements := s.contents(row)
		elements = first(elements, 20)
		held := filtered(wants, func(w *want) bool {
			return w.isIn(text) || slices.ContainsFunc(elements, func(n *node) bool { return holds(n, w) })
		})
		// One of several like elements that has them all is the likelier row, and this its heading.
		isHeadingOfRows := len(held) > 1 && slices.ContainsFunc(elements, func(n *node) bool {
			isAlike := func(other *node) bool {
				return other != n && other.tag == n.tag && hasDate(other.words()) == hasDate(n.words())
			}
			return share(held, func(w *want) bool { return holds(n, w) }) == 1 && (n.tag != "p" || hasDate(n.words())) && slices.ContainsFunc(elements, isAlike)
		})
		if len(held) >= len(wants)-1 {
			credit = max(credit, float64(len(held))*map[bool]float64{true: 0.1, false: 0.7}[isHeadingOfRows])
		}
		if len(held) == len(wants) {
			break
		}
	}
	return credit
}

// contents are the loose text and the elements that continue a row.
func (s start) contents(row *node) (string, []*node) {
	var loose strings.Builder
	var elements []*node
	s.rest(row, func(text string, element *node) {
		if loose.WriteString(text + " "); element != nil && (element.folded != "" || len(element.children) > 0) {
			elements = append(elements, element)
		}
	})
	return tidy(loose.String()), elements
}

// sharedStart is how some rows that a page proposes begin, if most of them go on after their own element.
func sharedStart(rows []*node) (_ start, goOn bool) {
	lead := rows[len(rows)/2]
	starts := filtered(startsOf(lead), func(s start) bool { return share(rows, func(row *node) bool { return s.begins(row, row) }) == 1 })
	if len(starts) == 0 {
		return start{}, false
	}
	s := least(starts, func(s start) float64 { return float64(s.count(lead)) })
	return s, share(rows, func(row *node) bool {
		text, elements := s.contents(row)
		hasText := hasLetter(text)
		if isHeading(row) || row.tag == "dt" {
			return hasText || len(elements) > 0
		}
		// What is built like the row is another row, and what also stands before the first row belongs to the next.
		isLike := func(n *node) bool {
			if hasDate(row.words()) {
				return hasDate(n.words()) && (buildOf(n) == buildOf(row) || pattern(leadingDate).MatchString(n.words()))
			}
			return buildOf(n) == buildOf(row)
		}
		before := rows[0].previous()
		isTrailing := !hasDate(row.words()) && !hasDate(text) && (len(elements) == 0 || (before != nil && kindOf(before) == kindOf(elements[len(elements)-1])))
		isBrief := len(row.folded) < maxLead && len(elements) < 12
		return (hasText || len(elements) > 0) && isBrief && s.count(row) > 2 && !isTrailing && !slices.ContainsFunc(elements, isLike)
	}) > 0.6
}
