package synth

import (
	"fmt"
	"slices"
	"strings"
)

const maxRules = 60

// rulesFor are the rules that give the value of each trial, cheapest first.
func rulesFor(trials []trial) []rule {
	known := filled(trials)
	if len(known) == 0 {
		return nil
	}
	var rules, above []rule
	switch w := known[0].want; {
	case w.kind == listValue && w.items[0].kind == objectValue:
		if list, err := learnList(trials); err == nil {
			rules = []rule{list.rule()}
		}
	case w.kind == listValue:
		rules = arrayRules(trials)
	case w.kind == boolValue:
		rules = append(presenceRules(trials), scalarRules(trials, placesOf)...)
	default:
		rules = scalarRules(trials, placesOf)
		isSpanned := func(t trial) bool { return gridOf(t.scope).hasSpans }
		if scope := known[0].scope; scope.element != nil && !scope.isDocument() && !scope.isLine && (len(rules) == 0 || slices.ContainsFunc(known, isSpanned)) {
			above = scalarRules(trials, surroundings)
		}
	}
	if len(rules) == 0 {
		rules = followingRules(trials)
	}
	if rules = append(rules, above...); len(rules) == 0 && known[0].want.kind == textValue {
		rules = joinRules(trials)
	}
	return cheapest(rules, maxRules)
}

// finisher remembers the finishes of texts that several rules read.
type finisher map[string][]rule

func (f finisher) of(readings []reading) []rule {
	key := fmt.Sprintf("%#v", mapped(readings, func(r reading) any { return r.value }))
	if _, known := f[key]; !known {
		f[key] = finishes(readings)
	}
	return f[key]
}

func scalarRules(trials []trial, search func(*node, *want) []place) (rules []rule) {
	known, finish, tried := filled(trials), finisher{}, map[string]bool{}
	best := unfit
	for _, t := range first(known, 3) {
		for _, at := range first(search(t.scope, t.want), maxPlaces) {
			if at.cost+at.slack > best+1.5 {
				continue
			}
			for _, finder := range findersOf(t.scope, at.node) {
				for _, reader := range at.readers {
					read := finder.then(reader).plus(at.cost)
					if tried[read.code] || read.cost > best+4 {
						continue
					}
					tried[read.code], read.origin, read.element = true, at.node, finder.apply
					readings := mapped(known, func(t trial) reading { return reading{read.apply(t.scope), t.want} })
					if slices.ContainsFunc(readings, func(r reading) bool { return !r.want.isIn(r.value) }) {
						continue
					}
					for _, r := range fitting(mapped(finish.of(readings), read.then), trials) {
						rules, best = append(rules, r), min(best, r.cost)
					}
				}
			}
		}
	}
	return rules
}

// presenceRules take true to mean that an element is there, or that it is not.
func presenceRules(trials []trial) (rules []rule) {
	for _, t := range trials {
		if t.scope.element == nil || t.scope.isDocument() || t.want.kind != boolValue {
			continue
		}
		isThere := t.want.value == true
		operator := map[bool]string{true: "", false: "!"}[isThere]
		for _, mark := range marksOf(t.scope) {
			rules = append(rules, step(operator+hole+".matches("+quote(mark.text)+")", mark.cost, func(n *node) any { return hasMark(n, mark) == isThere }))
		}
		for _, part := range partsOf(t.scope) {
			code := map[bool]string{true: "!!", false: "!"}[isThere] + selectOne(part).code
			rules = append(rules, step(code, part.cost, func(n *node) any { return (len(n.all(part.text)) > 0) == isThere }))
		}
	}
	// Examples that all say the same cannot tell which element means it.
	if len(distinct(filled(trials), func(t trial) any { return t.want.value })) < 2 {
		return nil
	}
	return mapped(fitting(rules, trials), func(r rule) rule {
		r.mayBeUndefined = false
		return r
	})
}

// arrayRules give a list of texts or numbers: one from each of several nodes, or all from one text.
func arrayRules(trials []trial) (rules []rule) {
	known := filled(trials)
	t := slices.MaxFunc(known, func(a, b trial) int { return len(a.want.items) - len(b.want.items) })
	finish, tried := finisher{}, map[string]bool{}
	// complete finishes a rule that gives texts, if these include the examples' items.
	complete := func(read func(finish rule) rule, cost float64, origin *node) {
		plain := read(identity)
		if tried[plain.code] {
			return
		}
		tried[plain.code] = true
		var readings []reading
		for _, t := range known {
			aligned := align(listOf(plain.apply(t.scope)), t.want.items)
			if aligned == nil {
				return
			}
			readings = append(readings, aligned...)
		}
		// Those that need cutting show best how to cut.
		slices.SortStableFunc(readings, func(a, b reading) int { return int(b.want.slackIn(b.value)) - int(a.want.slackIn(a.value)) })
		for _, r := range fitting(mapped(first(finish.of(readings), 2), read), trials) {
			r.origin = origin
			rules = append(rules, r.plus(cost))
		}
	}
	for _, chain := range chainsOf(t) {
		nodes := distinct(mapped(chain, func(at place) *node { return at.node }), self)
		readers := cheapest(slices.Concat(mapped(chain, func(at place) []rule { return at.readers })...), 6)
		for _, collector := range cheapest(collectorsOf(t.scope, nodes), 40) {
			found := nodesOf(collector.apply(t.scope))
			if len(found) > 40*len(chain)+200 {
				continue
			}
			cost := chain[0].cost + strangeness(found, nodes)
			if n := nodes[0]; n.element != nil && !hasTwin(n) && len(n.all("li")) > 0 {
				cost += 2
			}
			for _, reader := range readers {
				complete(func(finish rule) rule { return collector.then(each(reader.then(finish))) }, cost, nodes[0])
			}
			if len(nodes) < len(chain) {
				complete(func(finish rule) rule { return collector.then(eachFlat(linesReader(nodes[0]))).then(eachIf(finish)) }, cost, nodes[0])
			}
		}
	}
	for _, at := range first(placesOf(t.scope, t.want.items[0]), 8) {
		// On another page a list may have headings, which are lines but not items.
		cost := at.cost + float64(min(1, len(at.node.all("li"))))
		for _, divide := range dividersOf(at, t.want) {
			for _, finder := range findersOf(t.scope, at.node) {
				complete(func(finish rule) rule { return finder.then(divide).then(eachIf(finish)) }, cost, at.node)
			}
		}
	}
	return rules
}

func eachIf(item rule) rule {
	if item.code == hole {
		return item
	}
	return each(item)
}

func linesReader(n *node) rule {
	if n.element == nil {
		return readMarkup.then(splits[0])
	}
	return readLines
}

// dividersOf are the ways to make the wanted list from one place.
func dividersOf(at place, w *want) []rule {
	dividers := []rule{linesReader(at.node)}
	for _, reader := range first(at.readers, 2) {
		for _, unlabelled := range []rule{identity, cutBy(`^(?:[^:]{1,30}:)?(.*)`, 0.5)} {
			dividers = append(dividers, mapped(splits[1:], reader.then(unlabelled).then)...)
		}
	}
	dividers = filtered(dividers, func(r rule) bool { return align(listOf(r.apply(at.node)), w.items) != nil })
	exact := filtered(dividers, func(r rule) bool { return w.misfit(r.apply(at.node)) < unfit })
	return append(cheapest(exact, 2), cheapest(dividers, 1)...)
}

// align pairs each wanted item with the next value that holds it, or is nil.
func align(values []any, wanted []*want) (readings []reading) {
	for _, w := range wanted {
		at := slices.IndexFunc(values, func(value any) bool { return w.misfit(value) < unfit })
		if at < 0 {
			if at = slices.IndexFunc(values, w.isIn); at < 0 {
				return nil
			}
		}
		readings, values = append(readings, reading{values[at], w}), values[at+1:]
	}
	return readings
}

// chainsOf are the likely choices of a place for each item: from each place of the first, the nearest and most alike of the next.
func chainsOf(t trial) (chains [][]place) {
	shares := map[string]float64{}
	for _, item := range t.want.items {
		whole := filtered(placesOf(t.scope, item), func(at place) bool { return at.slack < 0.5 })
		for _, at := range distinct(whole, func(at place) string { return at.node.lineage() }) {
			shares[at.node.lineage()] += 1 / float64(len(t.want.items))
		}
	}
	for _, start := range first(placesOf(t.scope, t.want.items[0]), 14) {
		chain := []place{start}
		for _, item := range t.want.items[1:] {
			last := chain[len(chain)-1].node
			options := filtered(placesOf(t.scope, item), func(at place) bool {
				return at.node.top() == last.top() && (at.node == last || at.node.index >= last.end)
			})
			if len(options) == 0 {
				break
			}
			chain = append(chain, least(options, func(at place) float64 {
				// Of an item and the list that has only that item, the item is meant.
				if len(at.node.children) == 1 && (at.node.tag == "ul" || at.node.tag == "ol") {
					at.slack++
				}
				// What follows a heading should be of a kind that has all the later items too.
				at.slack += 0.5 * (1 - shares[at.node.lineage()])
				return at.slack + unlikeness(at.node, start.node) + float64(at.node.index-last.index)/float64(at.node.index-last.index+50)
			}))
		}
		if len(chain) == len(t.want.items) {
			chains = append(chains, chain)
		}
	}
	return chains
}

func least[T any](list []T, cost func(T) float64) T {
	costs := mapped(list, cost)
	return list[slices.Index(costs, slices.Min(costs))]
}

// lineage is the same for nodes that the same tags, or the same keys, lead to.
func (n *node) lineage() string {
	if n.path == "" && n.parent != nil {
		name := n.tag
		if n.isLine {
			name = "line"
		} else if n.element == nil && !isEntry(n) {
			name = n.key
		}
		n.path = n.parent.lineage() + "/" + name
	}
	return n.path
}

func unlikeness(a, b *node) (cost float64) {
	if a.lineage() != b.lineage() {
		cost++
	}
	if a.tag != b.tag || a.isLine != b.isLine || (a.element == nil && a.key != b.key && cost > 0) {
		cost += 2
	}
	if a.element != nil && b.element != nil && a.attribute("class") != b.attribute("class") {
		cost += 0.5
	}
	return cost
}

// strangeness is the cost of the nodes in a list that are unlike all known ones.
func strangeness(found, known []*node) float64 {
	for i := 1; i < len(found); i++ {
		// An item that is in another is read twice.
		if found[i].element != nil && found[i-1].contains(found[i]) && found[i].folded != "" {
			return 4
		}
	}
	lineages := setOf(mapped(known, (*node).lineage))
	strange := filtered(found, func(n *node) bool { return n.element != nil && n.folded != "" && !lineages[n.lineage()] })
	if len(strange) == 0 {
		return 0
	}
	return 1 + 3*float64(len(strange))/float64(len(found))
}

// joinRules give a text that several nodes hold between them: paragraphs in a row, or separate values with signs between.
func joinRules(trials []trial) (rules []rule) {
	t := filled(trials)[0]
	wanted := t.want.forms[0]
	walk(t.scope, func(n *node) bool {
		if n.element != nil && n.folded != "" && len(n.folded) < len(wanted) && strings.HasPrefix(wanted, n.folded) && n != t.scope {
			run, text := []*node{n}, n.folded
			for next := n.next(); next != nil && strings.HasPrefix(wanted, text+next.folded) && text != wanted; next = next.next() {
				run, text = append(run, next), text+next.folded
			}
			for _, collector := range collectorsOf(t.scope, run) {
				for _, separator := range []string{" ", ", "} {
					rules = append(rules, collector.then(each(readText)).then(joinWith(separator)))
				}
			}
		}
		return len(rules) < 200
	})
	return fitting(rules, trials)
}
