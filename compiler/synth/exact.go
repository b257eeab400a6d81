package synth

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"apimemcp/compiler/extract"
	"apimemcp/runtime/shape"
)

// Limits on the search for an exact rule.
const (
	maxExactSteps   = 30_000_000
	maxExactReaders = 2000
	maxTupleItems   = 12
)

// Pair is some JSON with all the data that it must give.
type Pair struct{ Source, Output json.RawMessage }

// Exact is a script that gives each pair's output to the byte. It is the body of a function of root, whose value is the source.
type Exact struct {
	Script string
	// Lists are the paths of the arrays and objects whose entries it goes through.
	Lists [][]Segment
}

// Segment is a step of a path: to the member Key, or with IsEach to every entry.
type Segment struct {
	Key    string
	IsEach bool
}

// goal is a place in a source with what a rule must give there. A member that must be left out does not exist.
type goal struct {
	scope *node
	want  gjson.Result
}

// exactSearch takes the simplest rule that fits. Unlike FromExamples it forgives nothing, and it reads only JSON.
type exactSearch struct {
	steps int
	// gap says why the search failed, at the deepest place that it reached.
	gap      string
	gapDepth int
}

// exactScope is what the goals of one search have in common.
type exactScope struct {
	// path leads to their scopes, and name to their values in the data.
	path    []Segment
	name    string
	readers []rule
}

// exactRule is a rule with the lists that it goes through.
type exactRule struct {
	rule
	lists [][]Segment
}

// FromJSON finds the script, or says which part of the data the sources do not explain.
func FromJSON(pairs []Pair) (*Exact, error) {
	search, goals := &exactSearch{gapDepth: -1}, goalsOf(pairs)
	found, ok := search.solve(goals, exactScope{readers: exactReaders(scopesOf(goals), nil)})
	if !ok {
		return nil, errors.New(search.gap)
	}
	return &Exact{Script: found.body(), Lists: found.lists}, nil
}

// Address finds the script that gives each pair's output, which is a URL, from the members of its source's page that are named.
func Address(pairs []Pair, parts []string) (script string, ok bool) {
	var pieces []rule
	for _, name := range parts {
		part := readNodeValue.then(readMember("page", 0)).then(readMember(name, 0)).then(readValue)
		pieces = append(pieces, mapped(addressForms, part.then)...)
	}
	found, ok := (&exactSearch{}).joined(goalsOf(pairs), pieces)
	return found.body(), ok
}

func goalsOf(pairs []Pair) []goal {
	return mapped(pairs, func(pair Pair) goal {
		return goal{(&Page{}).parseJSON(string(pair.Source)), gjson.ParseBytes(pair.Output)}
	})
}

func scopesOf(goals []goal) []*node { return mapped(goals, func(g goal) *node { return g.scope }) }

func (r rule) body() string { return declarations(r.helpers) + "return " + r.of("root") + ";" }

func (s *exactSearch) fail(in exactScope, format string, args ...any) (exactRule, bool) {
	if depth := len(in.name); depth > s.gapDepth {
		s.gap, s.gapDepth = cmp.Or(in.name, "the result")+" "+fmt.Sprintf(format, args...), depth
	}
	return exactRule{}, false
}

func (s *exactSearch) solve(goals []goal, in exactScope) (exactRule, bool) {
	all := func(test func(gjson.Result) bool) bool {
		return !slices.ContainsFunc(goals, func(g goal) bool { return !test(g.want) })
	}
	switch {
	case all(gjson.Result.IsObject):
		return s.record(goals, in)
	case all(gjson.Result.IsArray):
		return s.list(goals, in)
	case !all(func(want gjson.Result) bool { return want.Type != gjson.JSON }):
		return s.fail(in, "is not always of one kind")
	}
	if found, ok := s.scalar(goals, in.readers, true); ok {
		return exactRule{rule: found}, true
	} else if isConstant(goals) {
		return s.fail(in, "is %s in every sample and is not in the JSON, so it may be a coincidence", clip(cmp.Or(goals[0].want.Raw, "missing"), 80))
	}
	example := cmp.Or(firstOf(filtered(goals, func(g goal) bool { return g.want.String() != "" })).want.Raw, goals[0].want.Raw)
	return s.fail(in, "has values, such as %s, that no rule gives from the JSON", clip(example, 80))
}

func (s *exactSearch) record(goals []goal, in exactScope) (exactRule, bool) {
	// A member that some lack comes after the one that precedes it in those that have it.
	var names []string
	members := mapped(goals, func(g goal) map[string]gjson.Result { return g.want.Map() })
	for _, g := range goals {
		last := -1
		for key := range g.want.ForEach {
			at := slices.Index(names, key.Str)
			if at < 0 {
				at, names = last+1, slices.Insert(names, last+1, key.Str)
			} else if at < last {
				return s.fail(in, "has its members in different orders")
			}
			last = at
		}
	}
	var whole exactRule
	var fields []field
	for _, name := range names {
		inner, within := slices.Clone(goals), in
		for i := range inner {
			inner[i].want = members[i][name]
		}
		within.name = shape.Member(in.name, name)
		found, ok := s.solve(inner, within)
		if !ok {
			return whole, false
		}
		// Where a rule gives undefined, the member is to be left out.
		found.mayBeUndefined = false
		fields, whole.lists = append(fields, field{path: []string{name}, rules: []rule{found.rule}}), append(whole.lists, found.lists...)
	}
	if fields == nil {
		return s.fail(in, "is empty in every sample")
	}
	whole.rule = objectRule(fields, 0)
	return whole, true
}

func isConstant(goals []goal) bool {
	return !slices.ContainsFunc(goals, func(g goal) bool { return g.want.Raw != goals[0].want.Raw })
}

func constantRule(want gjson.Result) rule {
	code := cmp.Or(want.Raw, "undefined")
	if want.Type == gjson.String {
		code = quote(want.Str)
	}
	return rule{code: code, apply: func(any) any { return want.Value() }}
}

// scalar tries a value in some form, then that with another in its absence, then a choice of two constants, and then a join.
func (s *exactSearch) scalar(goals []goal, readers []rule, mayCombine bool) (rule, bool) {
	var partial []rule
	for _, form := range exactForms {
		for _, reader := range readers {
			if unmet, fits := s.unmet(goals, reader, form); fits && unmet == nil {
				return reader.then(form), true
			} else if fits && len(unmet) < len(goals) && mayCombine {
				partial = append(partial, reader.then(form))
			}
		}
	}
	if !mayCombine {
		return rule{}, false
	}
	for _, r := range first(partial, 8) {
		unmet, _ := s.unmet(goals, r, identity)
		if isConstant(unmet) {
			return r.otherwise(constantRule(unmet[0].want)), true
		} else if other, ok := s.scalar(unmet, readers, false); ok {
			return r.otherwise(other), true
		}
	}
	if found, ok := s.choice(goals, readers); ok || isConstant(goals) {
		return found, ok
	}
	var pieces []rule
	for _, reader := range readers {
		for _, form := range exactForms {
			if s.steps++; s.isPiece(goals, reader, form) {
				pieces = append(pieces, reader.then(form))
			}
		}
	}
	return s.joined(goals, pieces)
}

// unmet are the goals for which a reader's value in a form is nothing. It fits if it is right for the others.
func (s *exactSearch) unmet(goals []goal, reader, form rule) (unmet []goal, fits bool) {
	for _, g := range goals {
		if s.steps++; s.steps > maxExactSteps {
			return nil, false
		}
		if value := form.apply(reader.apply(g.scope)); value == nil {
			unmet = append(unmet, g)
		} else if _, isNode := value.(*node); isNode || value != g.want.Value() {
			return nil, false
		}
	}
	return unmet, true
}

func (r rule) otherwise(other rule) rule {
	return rule{code: r.code + " ?? " + other.code, helpers: slices.Concat(r.helpers, other.helpers), apply: func(scope any) any {
		return cmp.Or(r.apply(scope), other.apply(scope))
	}}
}

// choice gives one of two constants, as "In stock" and "Sold out", by a test that parts the goals in the same way.
func (s *exactSearch) choice(goals []goal, readers []rule) (rule, bool) {
	if len(distinct(goals, func(g goal) string { return g.want.Raw })) != 2 {
		return rule{}, false
	}
	for _, test := range testsOf(readers, scopesOf(goals), false) {
		s.steps += len(goals)
		passes := func(g goal) bool { return test.apply(g.scope) == true }
		yes, no := filtered(goals, passes), filtered(goals, func(g goal) bool { return !passes(g) })
		if yes != nil && no != nil && isConstant(yes) && isConstant(no) {
			test.code += " ? " + constantRule(yes[0].want).code + " : " + constantRule(no[0].want).code
			return test, true
		}
	}
	return rule{}, false
}

func (s *exactSearch) isPiece(goals []goal, reader, form rule) bool {
	hasText := false
	for _, g := range goals {
		text, isText := form.apply(reader.apply(g.scope)).(string)
		if hasText = hasText || text != ""; !isText || !strings.Contains(g.want.Str, text) {
			return false
		}
	}
	return hasText
}

// joined writes texts as pieces with the same characters between them in every goal. It prefers a piece to characters, and a long piece to a short one.
func (s *exactSearch) joined(goals []goal, pieces []rule) (rule, bool) {
	type column struct {
		rule
		texts  []string
		length int
	}
	if slices.ContainsFunc(goals, func(g goal) bool { return g.want.Type != gjson.String }) {
		return rule{}, false
	}
	var columns []column
	for _, piece := range pieces {
		if s.isPiece(goals, piece, identity) {
			texts := mapped(goals, func(g goal) string { return piece.apply(g.scope).(string) })
			columns = append(columns, column{piece, texts, len(strings.Join(texts, ""))})
		}
	}
	columns = distinct(columns, func(c column) string { return strings.Join(c.texts, hole) })
	slices.SortStableFunc(columns, func(a, b column) int { return b.length - a.length })

	var parts []column
	failed := map[string]bool{}
	var cover func(rests []string) bool
	cover = func(rests []string) bool {
		state := fmt.Sprint(mapped(rests, func(rest string) int { return len(rest) }))
		if s.steps += len(rests) * (1 + len(columns)); failed[state] || s.steps > maxExactSteps {
			return false
		} else if strings.Join(rests, "") == "" {
			return true
		}
		failed[state] = true
		character := column{texts: slices.Repeat([]string{string(first([]rune(rests[0]), 1))}, len(rests))}
		for _, next := range append(slices.Clip(columns), character) {
			after, fits := slices.Clone(rests), true
			for i := 0; i < len(after) && fits; i++ {
				after[i], fits = strings.CutPrefix(after[i], next.texts[i])
			}
			if fits && cover(after) {
				parts = append(parts, next)
				return true
			}
		}
		return false
	}
	if !cover(mapped(goals, func(g goal) string { return g.want.Str })) {
		return rule{}, false
	}
	var whole rule
	var terms []string
	between := ""
	for i, part := range slices.Backward(parts) {
		if part.apply != nil {
			terms, whole.helpers = append(terms, part.code), append(whole.helpers, part.helpers...)
		} else if between += part.texts[0]; i == 0 || parts[i-1].apply != nil {
			terms, between = append(terms, quote(between)), ""
		}
	}
	whole.code = strings.Join(terms, " + ")
	return whole, true
}

// The script holds a node as {key, value, parent}.
var (
	readNodeValue = step(hole+".value", 0, func(n *node) any { return n })
	readNodeKey   = step(hole+".key", 0, func(n *node) any { return &node{value: n.key} })
	readParent    = step(hole+".parent", 0, func(n *node) any { return orNil(n.parent) })
)

// exactReaders lead from scopes at one path to the values in and above them, nearest first.
func exactReaders(scopes []*node, path []Segment) (readers []rule) {
	type position struct {
		rule
		nodes []*node
	}
	up, nodes := identity, spread(scopes, 40)
	for depth := len(path); depth >= 0; depth-- {
		if depth > 0 && path[depth-1].IsEach {
			readers = append(readers, up.then(readNodeKey))
		}
		for queue := []position{{up.then(readNodeValue), nodes}}; len(queue) > 0 && len(readers) < maxExactReaders; queue = queue[1:] {
			here := queue[0]
			if !here.nodes[0].isObject() {
				readers = append(readers, here.rule)
			}
			byKey, keys := map[string][]*node{}, []string{}
			isAbove := depth < len(path) && here.nodes[0] == nodes[0]
			for _, n := range here.nodes {
				for i, child := range n.children {
					// What lies towards the scopes has been read already.
					isOnPath := isAbove && (path[depth].IsEach || path[depth].Key == child.key)
					if isOnPath || (n.isArray() && (i >= maxTupleItems || (i > 0 && child.children != nil))) {
						continue
					} else if byKey[child.key] == nil {
						keys = append(keys, child.key)
					}
					byKey[child.key] = append(byKey[child.key], child)
				}
			}
			for _, key := range keys {
				queue = append(queue, position{here.then(readMember(key, 0)), byKey[key]})
			}
		}
		up, nodes = up.then(readParent), distinct(mapped(nodes, func(n *node) *node { return n.parent }), self)
	}
	return readers
}

func (s Segment) code() string {
	if s.IsEach {
		return "EACH"
	}
	return extract.Quote(s.Key)
}
