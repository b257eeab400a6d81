package synth

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// list is one way to read a list.
type list struct {
	scopes    []*node
	collector rule
	fields    []field
	// sieve drops what the collector finds and is no row.
	sieve sieve
	cost  float64
	// leftOut are rows like the examples that the other reading of them would add.
	leftOut []*node
	// rivals take other nodes for the rows, and are nearly as good.
	rivals []*list
}

// sieve keeps the rows in which a field has a value, and with a form one that matches that pattern. The zero value keeps all.
type sieve struct {
	field *field
	form  string
}

func sievesOf(f *field) []sieve {
	return mapped(append([]string{"", `\d`}, dateForms...), func(form string) sieve { return sieve{f, form} })
}

func (s sieve) keeps(row *node) bool {
	if s.field == nil {
		return true
	}
	value := s.field.rules[0].apply(row)
	return value != nil && (s.form == "" || pattern(s.form).MatchString(textOf(value)))
}

func (s sieve) step() rule {
	r := s.field.rules[0]
	test := r.of("row") + " != null"
	if s.form != "" {
		test = patternCode(s.form) + ".test(" + r.of("row") + ")"
	}
	return listStep(hole+".filter((row) => "+test+")", 0, func(rows []any) []any { return values(filtered(nodesOf(rows), s.keeps)) }, r.helpers...)
}

func (l *list) rows(scope *node) []*node {
	return filtered(nodesOf(l.collector.apply(scope)), l.sieve.keeps)
}

func (l *list) rule() rule {
	row := objectRule(l.fields, 0)
	row.code = row.orNull()
	body := row.of("row")
	if strings.HasPrefix(body, "{") {
		body = "(" + body + ")"
	}
	r := l.collector
	if l.sieve.field != nil {
		r = r.then(l.sieve.step())
	}
	r.code, r.helpers, r.cost = r.code+".map((row) => "+body+")", slices.Concat(r.helpers, row.helpers), l.cost
	r.apply = func(scope any) any { return mapped(l.rows(nodeOf(scope)), func(n *node) any { return row.apply(n) }) }
	return r
}

// learnList reads lists of which each trial has some rows.
func learnList(trials []trial) (*list, error) {
	var lists []*list
	var failure error
	for _, rows := range rowChoices(filled(trials)) {
		l, err := listFrom(trials, rows)
		if failure = cmp.Or(failure, err); l != nil {
			// A row is what holds its values, so each that it lacks counts against it.
			covered := func(row exampleRow) float64 { return row.covered }
			l.cost -= 1.25 * (mean(rows, covered) + least(rows, covered).covered)
			lists = append(lists, l)
		}
	}
	if len(lists) > 0 {
		best := least(lists, func(l *list) float64 { return l.cost })
		best.rivals = filtered(lists, func(l *list) bool { return l != best && l.cost <= best.cost+nearlyAsGood })
		return best, nil
	}
	examples := slices.Concat(mapped(trials, func(t trial) []trial {
		return mapped(t.want.items, func(row *want) trial { return trial{t.scope, row} })
	})...)
	for _, f := range fieldsOf(examples) {
		if len(missing(f.trials)) > 0 {
			return nil, &unmatched{f}
		}
	}
	return nil, cmp.Or(failure, errNoRows)
}

// exampleRow is a row of an example, taken to be a node.
type exampleRow struct {
	trial
	// within is the scope of its list. covered counts its values that the node holds, and for less those that follow it.
	within  *node
	covered float64
	// lacked are the values that the node does not hold.
	lacked []*want
}

// unlikeness also counts the members that one of two nodes holds and the other lacks, as different parts of a row do.
func (r exampleRow) unlikeness(other exampleRow) float64 {
	differ := func(a, b exampleRow) bool {
		return slices.ContainsFunc(a.lacked, func(w *want) bool {
			own := b.want.member(w.name)
			return w.name != "" && !own.isEmpty() && !slices.Contains(b.lacked, own)
		})
	}
	if differ(r, other) || differ(other, r) {
		return unlikeness(r.scope, other.scope) + 2
	}
	return unlikeness(r.scope, other.scope)
}

// kind is the same for the nodes that a value which many rows have leads to.
func (r exampleRow) kind() string {
	return r.scope.lineage() + strings.Join(mapped(r.lacked, func(w *want) string { return " " + w.name }), "")
}

// varied keeps the first n items with each key.
func varied[T any](list []T, n int, key func(T) string) []T {
	counts := map[string]int{}
	return filtered(list, func(item T) bool {
		counts[key(item)]++
		return counts[key(item)] <= n
	})
}

// rowChoices are the likely ways to take the examples' rows for nodes: each has a node for every row.
func rowChoices(trials []trial) (choices [][]exampleRow) {
	const maxChoices = 10
	var options [][]exampleRow
	for _, t := range trials {
		for _, row := range t.want.items {
			options = append(options, rowOptions(t.scope, row))
		}
	}
	for _, lead := range first(varied(options[0], 15, exampleRow.kind), 60) {
		choice := []exampleRow{lead}
		for _, others := range options[1:] {
			free := filtered(others, func(o exampleRow) bool {
				overlaps := func(taken exampleRow) bool { return taken.scope.contains(o.scope) || o.scope.contains(taken.scope) }
				isKin := o.scope.isLine == lead.scope.isLine && (o.scope.element == nil) == (lead.scope.element == nil)
				return isKin && !slices.ContainsFunc(choice, overlaps)
			})
			if len(free) > 0 {
				choice = append(choice, least(free, func(o exampleRow) float64 {
					common := commonAncestor([]*node{o.scope, lead.scope})
					return o.unlikeness(lead) - 1.2*o.covered + 0.05*math.Log(float64(common.end-common.index+o.scope.end-o.scope.index))
				}))
			}
		}
		if len(choice) == len(options) {
			choices = append(choices, choice)
		}
	}
	promise := func(choice []exampleRow) (total float64) {
		for _, row := range choice {
			total += 2*row.covered - row.unlikeness(choice[0]) - standingCost(row.scope, row.within)/2
		}
		return total
	}
	slices.SortStableFunc(choices, func(a, b []exampleRow) int { return cmp.Compare(promise(b), promise(a)) })
	return first(varied(choices, 3, func(choice []exampleRow) string { return choice[0].kind() }), maxChoices)
}

// rowOptions are the nodes that may be a row: around its rarest values, the smallest that hold more of its values, and the next few that repeat.
func rowOptions(scope *node, row *want) (options []exampleRow) {
	var places [][]place
	var leaves []*want
	var gather func(*want)
	gather = func(w *want) {
		if w.kind == objectValue || w.kind == listValue {
			for _, item := range w.items {
				gather(item)
			}
		} else if found := placesOf(scope, w); !w.isEmpty() && w.kind != boolValue && len(found) > 0 {
			places, leaves = append(places, found), append(leaves, w)
		}
	}
	gather(row)
	lacked := memoizedBy(func(n *node) []*want {
		return filtered(leaves, func(w *want) bool {
			if n.isLine {
				return len(placesOf(n, w)) == 0
			}
			return !slices.ContainsFunc(placesOf(scope, w), func(at place) bool { return n.contains(at.node) })
		})
	})
	coverage := func(n *node) int { return len(leaves) - len(lacked(n)) }
	option := memoizedBy(func(n *node) exampleRow {
		covered := float64(coverage(n))
		if len(lacked(n)) > 0 {
			covered += creditAfter(n, lacked(n), scope)
		}
		return exampleRow{trial{n, row}, scope, covered, lacked(n)}
	})
	rarest := slices.SortedStableFunc(slices.Values(places), func(a, b []place) int { return len(a) - len(b) })
	for i, found := range first(rarest, 5) {
		known := len(options)
		for _, at := range first(found, 40) {
			covered, repeats := 0, 0
			for n := at.node; n != scope && n.parent != nil && repeats < 3; n = n.parent {
				if n.element != nil && len(n.all(lineBreaks)) > 1 {
					for _, line := range n.byLine() {
						if held := coverage(line); held > 0 && 2*option(line).covered >= float64(coverage(n)) {
							options = append(options, option(line))
						}
					}
				}
				held, isRepeated := coverage(n), (n.element == nil && isEntry(n)) || (n.element != nil && hasTwin(n))
				if held > covered {
					repeats = 0
				}
				if isRepeated {
					repeats++
				}
				if (held > covered || isRepeated) && (n.element != nil || n.children != nil || row.kind != objectValue) {
					options = append(options, option(n))
				}
				covered = held
			}
		}
		// Only a row that goes on after its own element can lack the rarest values.
		if i > 1 {
			options = append(options[:known], filtered(options[known:], func(o exampleRow) bool { return o.covered > float64(coverage(o.scope)) })...)
		}
	}
	options = distinct(options, func(o exampleRow) *node { return o.scope })
	slices.SortStableFunc(options, func(a, b exampleRow) int { return cmp.Compare(b.covered, a.covered) })
	return options
}

// listFrom learns the fields from rows that are taken for the examples, then which nodes are rows, then how to collect those.
func listFrom(trials []trial, examples []exampleRow) (*list, error) {
	fields, err := learnFields(mapped(examples, func(row exampleRow) trial { return row.trial }))
	if err != nil {
		return nil, err
	}
	l := &list{fields: fields, scopes: mapped(trials, func(t trial) *node { return t.scope })}
	own := func(scope *node) []*node {
		return mapped(filtered(examples, func(row exampleRow) bool { return row.within == scope }), func(row exampleRow) *node { return row.scope })
	}
	known := mapped(examples, func(row exampleRow) *node { return row.scope })
	kin, apart := make([][]*node, len(l.scopes)), make([][]*node, len(l.scopes))
	for i, scope := range l.scopes {
		kin[i], apart[i] = kinOf(scope, own(scope), known)
		kin[i] = filtered(kin[i], func(n *node) bool {
			return !slices.ContainsFunc(fields, func(f field) bool { return f.rules[0].start != start{} && !f.rules[0].start.begins(n, n) })
		})
	}
	rankByRows(fields, spread(slices.Concat(kin...), 60))
	l.leftOut = rowsAmong(slices.Concat(apart...), fields, known)

	wanted := map[*node]bool{}
	var collectors []rule
	for i, scope := range l.scopes {
		rows, leftOut := meantRows(rowsAmong(kin[i], fields, known), own(scope))
		for _, row := range rows {
			wanted[row] = true
		}
		if l.leftOut = append(l.leftOut, leftOut...); len(own(scope)) > 0 && len(collectors) == 0 {
			collectors = append(collectorsOf(scope, spread(rows, 40)), collectorsOf(scope, own(scope))...)
		}
	}
	var sieves []sieve
	for i, f := range fields {
		if len(filled(f.trials)) == len(f.trials) && f.trials[0].want.kind < boolValue {
			sieves = append(sieves, sievesOf(&fields[i])...)
		}
	}
	if !l.chooseCollector(cheapest(collectors, 150), sieves, wanted, known) {
		return nil, errNoRows
	}
	for _, f := range fields {
		l.cost += f.rules[0].cost / math.Sqrt(float64(len(fields)))
	}
	for _, row := range known {
		l.cost += 2 * unlikeness(row, known[0]) / float64(len(known))
	}
	if share(known, fillsItem) == 1 {
		l.cost += 1.2
	}
	l.cost += standingCost(known[0], examples[0].within) - 1.5*math.Log(float64(len(wanted))) + 1.5*l.coincidence(known)
	return l, nil
}

// coincidence is how surprising it is that each example is the first row under a heading that it reads. Then the headings may be the rows.
func (l *list) coincidence(known []*node) (surprise float64) {
	at := slices.IndexFunc(l.fields, field.isAbove)
	if at < 0 {
		return 0
	}
	groups := map[string][]*node{}
	heading := func(row *node) string { return show(l.fields[at].rules[0].apply(row)) }
	for _, row := range slices.Concat(mapped(l.scopes, l.rows)...) {
		groups[heading(row)] = append(groups[heading(row)], row)
	}
	for _, row := range known {
		if firstOf(groups[heading(row)]) != row {
			return 0
		}
		surprise += math.Log(float64(len(groups[heading(row)])))
	}
	return surprise
}

// isAbove reports whether a field is read from a heading, which several rows may share.
func (f field) isAbove() bool { return slices.Contains(f.rules[0].helpers, aboveHelper) }

// chooseCollector takes the collector and the sieve that come nearest to the wanted rows, at the least cost.
func (l *list) chooseCollector(collectors []rule, sieves []sieve, wanted map[*node]bool, known []*node) bool {
	type judgement struct {
		sieve
		row *node
	}
	kept := map[judgement]bool{}
	l.cost = unfit
	for _, collector := range collectors {
		found := slices.Concat(mapped(l.scopes, func(scope *node) []*node { return nodesOf(collector.apply(scope)) })...)
		for i, s := range append([]sieve{{}}, sieves...) {
			cost := collector.cost/2 + 0.5*float64(min(i, 1))
			if s.form != "" {
				cost += 0.3 + 0.005*float64(len(s.form))
			}
			if cost >= l.cost || (i > 0 && len(found) > 4*len(wanted)+40) {
				continue
			}
			rows := filtered(found, func(row *node) bool {
				if _, isKnown := kept[judgement{s, row}]; !isKnown {
					kept[judgement{s, row}] = s.keeps(row)
				}
				return kept[judgement{s, row}]
			})
			right := len(filtered(rows, func(row *node) bool { return wanted[row] }))
			if wrong := len(rows) + len(wanted) - 2*right; wrong > 0 {
				cost += 2 + 10*float64(wrong)/float64(len(wanted))
			}
			if cost < l.cost && !slices.ContainsFunc(known, func(row *node) bool { return !slices.Contains(rows, row) }) {
				l.collector, l.sieve, l.cost = collector, s, cost
			}
		}
	}
	return l.cost < unfit
}

// spread takes at most n items from all over a list.
func spread[T any](list []T, n int) []T {
	if len(list) <= n {
		return list
	}
	taken := make([]T, n)
	for i := range taken {
		taken[i] = list[i*(len(list)-1)/(n-1)]
	}
	return taken
}
