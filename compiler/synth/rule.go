package synth

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"apimemcp/compiler/extract"
)

// rule is a JavaScript expression together with the same computation in Go, on which it is tried.
// Its values are nil, a *node, a string, a float64, a bool, a []any or an object.
type rule struct {
	// code has hole in place of its argument.
	code    string
	apply   func(any) any
	cost    float64
	helpers []*helper
	// mayBeUndefined is set if the code needs "?? null" to be a member of the data.
	mayBeUndefined bool
	// origin is the place in the first example from which it was made, and source the JSON that has that place, if any.
	origin *node
	source string
	// selector is that of the list with which it starts.
	selector string
	// start is set if it reads from what follows a row.
	start start
	// element, if set, gives the element whose text or attribute it reads.
	element func(any) any
}

// hole cannot come from a page, since Quote and literal escape control characters.
const hole = "\x00"

var identity = rule{code: hole, apply: func(value any) any { return value }}

// step makes a rule that gives nil for anything but a T.
func step[T any](code string, cost float64, apply func(T) any, helpers ...*helper) rule {
	return rule{code: code, cost: cost, helpers: helpers, mayBeUndefined: !strings.HasSuffix(code, ")") || strings.HasPrefix(code, hole),
		apply: func(value any) any {
			if typed, ok := value.(T); ok {
				return apply(typed)
			}
			return nil
		}}
}

func (r rule) then(next rule) rule {
	inner := r.apply
	r.code, r.apply = strings.ReplaceAll(next.code, hole, r.code), func(value any) any { return next.apply(inner(value)) }
	r.cost, r.helpers, r.mayBeUndefined = r.cost+next.cost, slices.Concat(r.helpers, next.helpers), next.mayBeUndefined || (next.code == hole && r.mayBeUndefined)
	r.source = cmp.Or(r.source, next.source)
	r.selector = cmp.Or(r.selector, next.selector)
	if next.element != nil {
		r.element = func(value any) any { return next.element(inner(value)) }
	}
	return r
}

func (r rule) plus(cost float64) rule {
	r.cost += cost
	return r
}

// of writes the code for an argument that is never null.
func (r rule) of(argument string) string {
	return strings.NewReplacer(hole+"?.[", argument+"[", hole+"?.", argument+".", hole, argument).Replace(r.code)
}

// each applies a rule to the items of a list, and drops those for which it gives nothing.
func each(item rule) rule {
	function := "(item) => " + strings.ReplaceAll(item.code, hole, "item")
	if item.code == "text("+hole+")" {
		function = "text"
	}
	test := "(value) => value != null"
	if pattern(`^(text|tidy|part|absolute|date)`).MatchString(item.code) {
		test = "Boolean"
	}
	return listStep(hole+".map("+function+").filter("+test+")", item.cost, func(items []any) []any {
		return slices.DeleteFunc(mapped(items, item.apply), func(value any) bool { return value == nil })
	}, item.helpers...)
}

// eachFlat joins the lists that a rule gives for the items of a list.
func eachFlat(item rule) rule {
	return listStep(hole+".flatMap((item) => "+strings.ReplaceAll(item.code, hole, "item")+")", item.cost, func(items []any) []any {
		return slices.Concat(mapped(items, func(value any) []any { return listOf(item.apply(value)) })...)
	}, item.helpers...)
}

// listStep makes a rule that gives a list whatever its argument is.
func listStep[T any](code string, cost float64, apply func(T) []any, helpers ...*helper) rule {
	return rule{code: code, cost: cost, helpers: helpers, apply: func(value any) any {
		if typed, ok := value.(T); ok {
			return apply(typed)
		}
		return []any{}
	}}
}

func itemAt(index int, cost float64) rule {
	code := hole + ".at(-1)"
	if index >= 0 {
		code = hole + "[" + itoa(index) + "]"
	}
	return step(code, cost, func(items []any) any {
		if index >= len(items) || len(items) == 0 {
			return nil
		}
		return items[(index+len(items))%len(items)]
	})
}

func listOf(value any) []any {
	items, _ := value.([]any)
	return items
}

func nodesOf(value any) []*node {
	return filtered(mapped(listOf(value), nodeOf), func(n *node) bool { return n != nil })
}

func nodeOf(value any) *node {
	n, _ := value.(*node)
	return n
}

func values[T any](list []T) []any { return mapped(list, func(item T) any { return item }) }

// orNil keeps a nil node or an empty text from passing for a value.
func orNil[T comparable](value T) any {
	var zero T
	if value == zero {
		return nil
	}
	return value
}

func firstOf[T any](list []T) (item T) {
	if len(list) > 0 {
		item = list[0]
	}
	return item
}

// cheapest sorts rules, and keeps the best of those that are written differently.
func cheapest(rules []rule, n int) []rule {
	slices.SortStableFunc(rules, func(a, b rule) int { return cmp.Compare(a.cost, b.cost) })
	return first(distinct(rules, func(r rule) string { return r.code }), n)
}

var quote = extract.Quote

// pattern compiles the regular expressions that rules use, which mean the same in Go and in JavaScript.
var pattern = memoized(func(source string) *regexp.Regexp {
	compiled, err := regexp.Compile(source)
	if err != nil {
		return regexp.MustCompile(`$.`)
	}
	return compiled
})

// literal is the pattern of a text.
func literal(text string) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' || r == '\u2028' || r == '\u2029' {
			return '.'
		}
		return r
	}, regexp.QuoteMeta(text))
}

func patternCode(source string) string {
	source, ignoresCase := strings.CutPrefix(source, "(?i)")
	code := "/" + strings.ReplaceAll(source, "/", `\/`) + "/"
	if ignoresCase {
		code += "i"
	}
	if strings.Contains(source, `\p{`) {
		code += "u"
	}
	return code
}
