package synth

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/text/collate"
	"golang.org/x/text/language"
)

// Limits on the lists and the columns that are tried.
const (
	maxEachLevels  = 3
	maxCollections = 400
	maxColumns     = 60
)

var (
	entriesHelper = &helper{code: `const EACH = {};
const entries = (from, ...path) => path.reduce((nodes, step) => nodes.flatMap((parent) => {
  const keys = parent.value && typeof parent.value === 'object' ? Object.keys(parent.value) : [];
  return keys.filter((key) => step === EACH || key === step).map((key) => ({key, value: parent.value[key], parent}));
}), [from]);`}
	sortedHelper  = &helper{code: `const sorted = (rows, keyOf, compare) => rows.sort((a, b) => compare(keyOf(a), keyOf(b)));`}
	inGroupHelper = &helper{code: `const inGroups = (rows, keyOf, leading) => {
  const ranks = new Map([...new Set([...leading, ...rows.map(keyOf)])].map((key, rank) => [key, rank]));
  return rows.sort((a, b) => ranks.get(keyOf(a)) - ranks.get(keyOf(b)));
};`}
)

// collection is a way from a scope to many nodes.
type collection struct {
	rule
	// path leads to them from the top.
	path []Segment
}

// lists are the paths at which it goes through entries.
func (c collection) lists() (lists [][]Segment) {
	for i, segment := range c.path {
		if segment.IsEach {
			lists = append(lists, c.path[:i])
		}
	}
	return lists
}

// collectionsOf are those in and above scopes at one path, nearest first.
func collectionsOf(scopes []*node, path []Segment) (collections []collection) {
	type position struct {
		steps []Segment
		nodes []*node
		each  int
	}
	up, nodes := identity, spread(scopes, 40)
	for depth := len(path); depth >= 0; depth-- {
		for queue := []position{{nodes: nodes}}; len(queue) > 0 && len(collections) < maxCollections; queue = queue[1:] {
			here := queue[0]
			children := slices.Concat(mapped(here.nodes, func(n *node) []*node { return n.children })...)
			if children == nil || (depth == 0 && len(here.steps) == 1 && here.steps[0].Key == "page") {
				continue
			}
			if each := append(slices.Clip(here.steps), Segment{IsEach: true}); here.each < maxEachLevels && depth+len(here.steps) > 0 {
				collections = append(collections, collection{up.then(entriesAlong(each)), slices.Concat(path[:depth], each)})
				queue = append(queue, position{each, spread(children, 200), here.each + 1})
			}
			for _, key := range first(distinct(mapped(children, func(n *node) string { return n.key }), self), 40) {
				members := filtered(children, func(n *node) bool { return n.key == key && n.children != nil && (n.parent.isObject() || key == "0") })
				if members != nil {
					queue = append(queue, position{append(slices.Clip(here.steps), Segment{Key: key}), members, here.each})
				}
			}
		}
		up, nodes = up.then(readParent), distinct(mapped(nodes, func(n *node) *node { return n.parent }), self)
	}
	// Going through a record's members as well finds the same rows, and would find others later.
	slices.SortStableFunc(collections, func(a, b collection) int { return len(a.lists()) - len(b.lists()) })
	return collections
}

func entriesAlong(steps []Segment) rule {
	return listStep("entries("+hole+", "+strings.Join(mapped(steps, Segment.code), ", ")+")", 0, func(from *node) []any {
		nodes := []*node{from}
		for _, segment := range steps {
			nodes = slices.Concat(mapped(nodes, func(n *node) []*node {
				return filtered(n.children, func(child *node) bool { return segment.IsEach || child.key == segment.Key })
			})...)
		}
		return values(nodes)
	}, entriesHelper)
}

// arrangement keeps some of a list's rows, or orders them. Its code has hole for the rows, and scopeHole for their scope.
type arrangement struct {
	code    string
	apply   func(rows []*node, scope *node) []*node
	helpers []*helper
	lists   [][]Segment
}

const scopeHole = "\x01"

var asTheyAre = arrangement{code: hole, apply: func(rows []*node, _ *node) []*node { return rows }}

// list looks for entries that are as many as the rows: first as they are, then in another order, and then only some of them.
func (s *exactSearch) list(goals []goal, in exactScope) (exactRule, bool) {
	wanted := mapped(goals, func(g goal) []gjson.Result { return g.want.Array() })
	if len(slices.Concat(wanted...)) == 0 {
		return s.fail(in, "is empty in every sample")
	}
	collections, within := collectionsOf(scopesOf(goals), in.path), exactScope{name: in.name + "[]"}
	arranged := func(a arrangement, rows [][]*node) [][]*node {
		result := make([][]*node, len(rows))
		for i := range rows {
			result[i], s.steps = a.apply(rows[i], goals[i].scope), s.steps+len(rows[i])
		}
		return result
	}
	isAsMany := func(rows [][]*node) bool {
		return slices.EqualFunc(rows, wanted, func(a []*node, b []gjson.Result) bool { return len(a) == len(b) })
	}
	for _, stage := range []struct{ filters, orders bool }{{false, false}, {false, true}, {true, false}, {true, true}} {
		for _, c := range collections {
			rows := mapped(goals, func(g goal) []*node { return nodesOf(c.apply(g.scope)) })
			isEnough := slices.EqualFunc(rows, wanted, func(a []*node, b []gjson.Result) bool { return len(a) >= len(b) })
			if s.steps > maxExactSteps || !isEnough || isAsMany(rows) == stage.filters {
				continue
			}
			all := slices.Concat(rows...)
			within.path, within.readers = c.path, exactReaders(all, c.path)
			filters, orders, tried := []arrangement{asTheyAre}, []arrangement{asTheyAre}, map[string]bool{}
			if stage.filters {
				filters = filtersOf(first(within.readers, maxColumns), all)
			}
			for _, filter := range filters {
				kept := arranged(filter, rows)
				if !isAsMany(kept) {
					continue
				} else if stage.orders {
					orders = ordersOf(first(within.readers, maxColumns), all, collections, goals)
				}
				for _, order := range orders {
					final := slices.Concat(arranged(order, kept)...)
					if sequence := fmt.Sprint(mapped(final, func(n *node) int { return n.index })); !tried[sequence] {
						tried[sequence] = true
						if row, ok := s.rows(final, slices.Concat(wanted...), within); ok {
							return c.through(filter, order, row), true
						}
					}
				}
			}
		}
	}
	return s.fail(in, "has rows that are not those of a list in the JSON, whether filtered by one value or ordered by one")
}

func (s *exactSearch) rows(nodes []*node, wanted []gjson.Result, in exactScope) (exactRule, bool) {
	goals := make([]goal, len(nodes))
	for i := range goals {
		goals[i] = goal{nodes[i], wanted[i]}
	}
	return s.solve(goals, in)
}

func (c collection) through(filter, order arrangement, row exactRule) exactRule {
	code := strings.ReplaceAll(order.code, hole, strings.ReplaceAll(filter.code, hole, c.code))
	code = strings.ReplaceAll(code, scopeHole, hole) + ".map((row) => (" + row.of("row") + "))"
	return exactRule{rule{code: code, helpers: slices.Concat(c.helpers, order.helpers, row.helpers)}, slices.Concat(c.lists(), order.lists, row.lists)}
}

func filtersOf(columns []rule, rows []*node) []arrangement {
	return mapped(testsOf(columns, rows, true), func(test rule) arrangement {
		return arrangement{code: hole + ".filter((row) => " + test.of("row") + ")", apply: func(rows []*node, _ *node) []*node {
			return filtered(rows, func(row *node) bool { return test.apply(row) == true })
		}}
	})
}

// comparison is one of two values of the same kind.
type comparison struct {
	code    string
	compare func(a, b any) int
}

func comparisonsOf(value any) []comparison {
	if _, isNumber := value.(float64); isNumber {
		return []comparison{{"a - b", func(a, b any) int { return cmp.Compare(a.(float64), b.(float64)) }}}
	}
	collator := collate.New(language.Und)
	return []comparison{
		{"a.localeCompare(b)", func(a, b any) int { return collator.CompareString(a.(string), b.(string)) }},
		{"(a > b) - (a < b)", func(a, b any) int { return cmp.Compare(a.(string), b.(string)) }},
		{"(a.toLowerCase() > b.toLowerCase()) - (a.toLowerCase() < b.toLowerCase())", func(a, b any) int {
			return cmp.Compare(strings.ToLower(a.(string)), strings.ToLower(b.(string)))
		}},
	}
}

// ordersOf are the reverse, groups of rows with the same text in a column, and sorts by a column.
func ordersOf(columns []rule, rows []*node, collections []collection, goals []goal) []arrangement {
	groups := []arrangement{{code: hole + ".reverse()", apply: func(rows []*node, _ *node) []*node {
		reversed := slices.Clone(rows)
		slices.Reverse(reversed)
		return reversed
	}}}
	var sorts []arrangement
	for _, column := range columns {
		keyOf := func(row *node) any { return valueFound(column.apply(row)) }
		keys := distinct(mapped(rows, keyOf), self)
		texts, numbers := len(filtered(keys, isA[string])), len(filtered(keys, isA[float64]))
		if len(keys) < 2 || texts+numbers == 0 {
			continue
		}
		if texts > 0 && len(keys) < len(rows) {
			groups = append(groups, groupsBy(column, setOf(keys), collections, goals)...)
		}
		for _, c := range comparisonsOf(keys[0]) {
			for i, parameters := range []string{"(a, b)", "(b, a)"} {
				if texts == len(keys) || numbers == len(keys) {
					code := fmt.Sprintf("sorted(%s, (row) => %s, %s => %s)", hole, column.of("row"), parameters, c.code)
					sorts = append(sorts, arrangement{code: code, helpers: []*helper{sortedHelper}, apply: func(rows []*node, _ *node) []*node {
						return slices.SortedStableFunc(slices.Values(rows), func(a, b *node) int { return (1 - 2*i) * c.compare(keyOf(a), keyOf(b)) })
					}})
				}
			}
		}
	}
	return append(groups, sorts...)
}

func isA[T any](value any) bool {
	_, is := value.(T)
	return is
}

// groupsBy has the groups in the order in which they first occur, or led by those that another list names.
func groupsBy(column rule, keys map[any]bool, collections []collection, goals []goal) []arrangement {
	keyOf := func(row *node) any { return valueFound(column.apply(row)) }
	ledBy := func(code string, leading func(scope *node) []any, lists [][]Segment) arrangement {
		code = fmt.Sprintf("inGroups(%s, (row) => %s, %s)", hole, column.of("row"), code)
		return arrangement{code, func(rows []*node, scope *node) []*node {
			order := distinct(append(leading(scope), mapped(rows, keyOf)...), self)
			return slices.SortedStableFunc(slices.Values(rows), func(a, b *node) int { return slices.Index(order, keyOf(a)) - slices.Index(order, keyOf(b)) })
		}, []*helper{inGroupHelper}, lists}
	}
	groups := []arrangement{ledBy("[]", func(*node) []any { return nil }, nil)}
	for _, c := range first(collections, 40) {
		entries := slices.Concat(mapped(goals, func(g goal) []*node { return nodesOf(c.apply(g.scope)) })...)
		if len(entries) == 0 || len(c.lists()) > 1 {
			continue
		}
		for _, name := range first(exactReaders(entries, c.path), 8) {
			nameOf := func(entry *node) any { return valueFound(name.apply(entry)) }
			names := mapped(entries, nameOf)
			if len(filtered(names, isA[string])) == len(names) && slices.ContainsFunc(names, func(name any) bool { return keys[name] }) {
				code := c.of(scopeHole) + ".map((entry) => " + name.of("entry") + ")"
				groups = append(groups, ledBy(code, func(scope *node) []any { return mapped(nodesOf(c.apply(scope)), nameOf) }, c.lists()))
			}
		}
	}
	return groups
}
