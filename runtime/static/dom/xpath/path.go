package xpath

import "slices"

// path is a location path. Its items come in the order in which Chromium finds them,
// which scripts see through the unordered result types.
type path struct {
	// start is the filter expression that the path continues, if any.
	start    *expr
	absolute bool
	steps    []step
}

type step struct {
	axis       axis
	test       nodeTest
	predicates []*expr
}

func isPositional(predicate *expr) bool {
	return predicate.kind == number || predicate.usesPosition || predicate.usesSize
}

// add appends a step. Like Chromium, it reads "//x" as "/descendant::x" where the two mean the same.
func (p *path) add(s step) {
	if last := len(p.steps) - 1; last >= 0 && s.axis == childAxis && !slices.ContainsFunc(s.predicates, isPositional) {
		if prev := p.steps[last]; prev.axis == descendantOrSelfAxis && prev.test.nodeType == 0 && prev.predicates == nil {
			s.axis, p.steps = descendantAxis, p.steps[:last]
		}
	}
	p.steps = append(p.steps, s)
}

func (p *path) eval(e *evaluator, f focus) value {
	if p.start != nil {
		return p.follow(e, p.start.eval(e, f))
	}
	// To Chromium an attribute has no parent, and so is its own root.
	if !p.absolute || f.item.Attr >= 0 {
		return p.follow(e, value{items: []Item{f.item}})
	}
	// Inside a predicate, an absolute path would otherwise search the document once for each candidate.
	v, known := e.absolute[p]
	if !known {
		v = p.follow(e, value{items: []Item{{e.root, -1}}})
		if e.absolute == nil {
			e.absolute = map[*path]value{}
		}
		e.absolute[p] = v
	}
	return v
}

func (p *path) follow(e *evaluator, from value) value {
	items := from.items
	// While apart holds, the items are in document order and none contains another.
	inOrder, apart := from.inOrder, false
	for i := range p.steps {
		s := &p.steps[i]
		single := len(items) <= 1
		apart = apart || single
		inOrder = single && s.axis < ancestorAxis || apart && s.axis <= attributeAxis ||
			inOrder && (s.axis == selfAxis || s.axis == attributeAxis)
		apart = apart && (s.axis == selfAxis || s.axis == childAxis)
		var found []Item
		var distinct itemSet
		for _, origin := range items {
			found = s.appendMatches(e, found, origin)
			if !inOrder && !single && s.axis != childAxis && s.axis != attributeAxis {
				before := len(distinct.items)
				distinct.add(found...)
				if from.united && s.axis <= attributeAxis && len(distinct.items) < before+len(found) {
					// Chromium may then give a node twice.
					e.decline("searches below a union of nested nodes")
				}
				found = found[:0]
			}
		}
		if items = found; distinct.items != nil {
			items = distinct.items
		}
	}
	return value{kind: nodeSet, items: items, inOrder: inOrder, united: from.united}
}

// appendMatches applies predicates during the walk for as long as they do not need the set's size,
// so that a step such as following-sibling::td[1] stops at its first match.
func (s *step) appendMatches(e *evaluator, found []Item, origin Item) []Item {
	streamed := slices.IndexFunc(s.predicates, func(x *expr) bool { return x.usesSize })
	if streamed < 0 {
		streamed = len(s.predicates)
	}
	start, positions := len(found), make([]int, streamed)
	s.axis.walk(origin, func(item Item) bool {
		if !s.test.accepts(s.axis, item) {
			return e.step()
		}
		more := e.step()
		for i, predicate := range s.predicates[:streamed] {
			positions[i]++
			more = more && float64(positions[i]) != predicate.literal
			if !e.holds(predicate, focus{item: item, position: positions[i]}) {
				return more
			}
		}
		found = append(found, item)
		return more
	})
	if streamed < len(s.predicates) {
		return append(found[:start], e.filter(found[start:], s.predicates[streamed:])...)
	}
	return found
}

func (e *evaluator) filter(items []Item, predicates []*expr) []Item {
	for _, predicate := range predicates {
		var kept []Item
		for i, item := range items {
			if e.step() && e.holds(predicate, focus{item, i + 1, len(items)}) {
				kept = append(kept, item)
			}
		}
		items = kept
	}
	return items
}

func (e *evaluator) holds(predicate *expr, f focus) bool {
	v := predicate.eval(e, f)
	if v.kind == number {
		return v.number == float64(f.position)
	}
	return v.truth()
}
