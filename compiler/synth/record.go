package synth

import (
	"math"
	"slices"
	"strings"

	"apimemcp/compiler/extract"
)

// field is a member of a record or a row that is not itself an object.
type field struct {
	// path has the names that lead to it, and is empty if the rows are plain values.
	path   []string
	trials []trial
	// rules are best first.
	rules []rule
	// traits are those that all its examples have, and odd remembers the oddness of texts.
	traits []string
	odd    map[string]float64
}

func (f field) name() string { return strings.Join(f.path, ".") }

// fieldsOf divides examples into their fields, in the order in which they were written.
func fieldsOf(trials []trial, path ...string) (fields []field) {
	if !slices.ContainsFunc(trials, func(t trial) bool { return t.want.kind == objectValue }) {
		return []field{{path: path, trials: trials}}
	}
	members := slices.Concat(mapped(trials, func(t trial) []*want { return t.want.items })...)
	for _, name := range distinct(mapped(members, func(w *want) string { return w.name }), self) {
		inner := mapped(trials, func(t trial) trial { return trial{t.scope, t.want.member(name)} })
		fields = append(fields, fieldsOf(inner, append(slices.Clip(path), name)...)...)
	}
	return fields
}

// learnFields finds the rules of each field.
func learnFields(trials []trial) ([]field, error) {
	fields := fieldsOf(trials)
	for i, f := range fields {
		if fields[i].rules = rulesFor(f.trials); len(fields[i].rules) == 0 {
			return nil, &unmatched{f}
		}
		fields[i].rules = cheapest(mapped(fields[i].rules, func(r rule) rule { return r.plus(subjectCost(r, trials[0]) - namesakeBonus(f, r)) }), maxRules)
	}
	return fields, nil
}

// subjectCost is for a rule of a record that spells out one of its values, as "#tea-sencha p" does, and so holds for this page alone.
func subjectCost(r rule, t trial) float64 {
	if !t.scope.isDocument() {
		return 0
	}
	letters := func(text string) string { return pattern(`[^\p{L}0-9]`).ReplaceAllString(fold(text), "") }
	literals := letters(strings.Join(pattern(`\('[^']*'|, /[^/]*/`).FindAllString(r.code, -1), " "))
	subject := letters(strings.Join(mapped(first(t.scope.all("title, h1"), 3), (*node).words), " "))
	for _, w := range t.want.items {
		// A value that does not name the page, such as the author, may be the same on every page.
		if value := letters(firstOf(w.forms)); len(value) > 3 && strings.Contains(literals, value) && strings.Contains(subject, value) {
			return 2
		}
	}
	return 0
}

// namesakeBonus favours a rule that goes by the name which the example gives the field.
func namesakeBonus(f field, r rule) float64 {
	if len(f.path) > 0 && len(f.path[len(f.path)-1]) > 2 {
		for _, literal := range pattern(`'[^']*'|\?\.\w+|/\^[^/]*/`).FindAllString(r.code, -1) {
			if strings.Contains(fold(literal), fold(f.path[len(f.path)-1])) {
				return 0.3
			}
		}
	}
	return 0
}

// preferCohesion favours the rules that read from near the other fields: the same JSON, or the same part of the page.
func preferCohesion(fields []field) {
	const weight, choice = 1.5, 2
	likely := mapped(fields, func(f field) []rule {
		return filtered(f.rules, func(r rule) bool { return r.origin != nil && r.cost <= f.rules[0].cost+choice })
	})
	for i, f := range fields {
		fields[i].rules = cheapest(mapped(f.rules, func(r rule) rule {
			for j, others := range likely {
				if j != i && r.origin != nil && len(others) > 0 {
					r.cost += weight / float64(len(fields)-1) * slices.Min(mapped(others, func(other rule) float64 { return distance(r, other) }))
				}
			}
			return r
		}), maxRules)
	}
}

// distance is from 0 to 1, by the size of the smallest part of their source that has both origins.
func distance(a, b rule) float64 {
	switch {
	case a.source != b.source || a.origin.page != b.origin.page:
		return 1
	case a.origin.page.isLinked(a.origin):
		return 0
	}
	common := commonAncestor([]*node{a.origin, b.origin})
	share := math.Log(float64(common.end-common.index)) / math.Log(float64(common.top().end+1))
	return share * share
}

// object is the value of a record or a row.
type object struct {
	names  []string
	values []any
}

// objectRule puts the best rules of fields together. They must agree on the first depth names of their paths.
func objectRule(fields []field, depth int) rule {
	if len(fields[0].path) == depth {
		return fields[0].rules[0]
	}
	names := distinct(mapped(fields, func(f field) string { return f.path[depth] }), self)
	members := mapped(names, func(name string) rule {
		return objectRule(filtered(fields, func(f field) bool { return f.path[depth] == name }), depth+1)
	})
	whole := rule{code: "{\n", apply: func(scope any) any { return object{names, mapped(members, func(r rule) any { return r.apply(scope) })} }}
	for i, member := range members {
		key := extract.PropertyKey(names[i])
		if key == "__proto__" {
			key = "['__proto__']"
		}
		whole.code += "  " + key + ": " + strings.ReplaceAll(member.orNull(), "\n", "\n  ") + ",\n"
		whole.cost, whole.helpers = whole.cost+member.cost, append(whole.helpers, member.helpers...)
	}
	whole.code += "}"
	return whole
}

func (r rule) orNull() string {
	if r.mayBeUndefined {
		return r.code + " ?? null"
	}
	return r.code
}
