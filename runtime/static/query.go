package static

import (
	"strings"

	"github.com/dop251/goja"

	"apimemcp/runtime/static/dom"
	"apimemcp/runtime/static/dom/selector"
)

const (
	maxQueries = 256
	// Longer selectors and expressions are neither cached nor reported.
	maxQueryLength = 1024
)

// compiled is a selector or an XPath expression, or why there is none.
type compiled[T any] struct {
	query T
	err   error
}

var selectors = newCache[compiled[*selector.Selector]](2048)

func compileQuery[T any](kept cache[compiled[T]], text string, compile func(string) (T, error)) (T, error) {
	if len(text) > maxQueryLength {
		return compile(text)
	}
	result := kept.get(text, func(text string) compiled[T] {
		query, err := compile(text)
		return compiled[T]{query, err}
	})
	return result.query, result.err
}

func (r *realm) selector(value goja.Value) (text string, _ *selector.Selector) {
	text = r.string(value)
	query, err := compileQuery(selectors, text, selector.Compile)
	r.check(err)
	return text, query
}

// noteQuery records a lookup by the author's script. Queries is nil until that starts.
func (r *realm) noteQuery(query string, matches int) {
	queries := r.outcome.Queries
	before, known := queries[query]
	if known && matches > before || !known && queries != nil && len(queries) < maxQueries && len(query) <= maxQueryLength {
		queries[strings.Clone(query)] = matches
	}
}

func oneIf(matched bool) int {
	if matched {
		return 1
	}
	return 0
}

func querySelector(o *object, call goja.FunctionCall) any {
	text, query := o.selector(call.Argument(0))
	found, err := query.First(o.ctx, o.node)
	o.check(err)
	o.noteQuery(text, oneIf(found != nil))
	return found
}

func querySelectorAll(o *object, call goja.FunctionCall) any {
	text, query := o.selector(call.Argument(0))
	found, err := query.All(o.ctx, o.node)
	o.check(err)
	o.noteQuery(text, len(found))
	return o.part("NodeList", &nodeList{nodes: found})
}

func matches(o *object, call goja.FunctionCall) any {
	text, query := o.selector(call.Argument(0))
	matched, err := query.Match(o.ctx, o.node)
	o.check(err)
	o.noteQuery(text, oneIf(matched))
	return matched
}

func closest(o *object, call goja.FunctionCall) any {
	text, query := o.selector(call.Argument(0))
	found, err := query.Closest(o.ctx, o.node)
	o.check(err)
	o.noteQuery(text, oneIf(found != nil))
	return found
}

func getElementByID(o *object, call goja.FunctionCall) any {
	id := o.string(call.Argument(0))
	found := o.node.ElementByID(id)
	o.noteQuery("#"+id, oneIf(found != nil))
	return found
}

// search returns a live list of the elements below o that pass the test. As in Chromium, the
// same question gets the same list, so that a loop may ask it at every turn.
func (o *object) search(kind searchKind, query string, test func(*dom.Node) bool) any {
	key := searchKey{o, kind, query}
	found := o.searches[key]
	if found == nil {
		className := "HTMLCollection"
		if kind == byName {
			className = "NodeList"
		}
		found = o.part(className, &nodeList{source: filter(o.node.Elements(), test), ignoresAttributes: kind == byTag})
		if o.searches == nil {
			o.searches = map[searchKey]*object{}
		}
		o.searches[key] = found
	}
	o.noteQuery(query, listLength(found))
	return found
}

type searchKind int

const (
	byTag searchKind = iota
	byClass
	byName
)

type searchKey struct {
	root  *object
	kind  searchKind
	query string
}

func searchMembers() members {
	return members{
		"getElementsByTagName": method(1, func(o *object, call goja.FunctionCall) any {
			name := o.string(call.Argument(0))
			lower := dom.LowerASCII(name)
			return o.search(byTag, name, func(element *dom.Node) bool {
				return name == "*" || element.IsHTML() && element.Name == lower || !element.IsHTML() && element.Name == name
			})
		}),
		"getElementsByClassName": method(1, func(o *object, call goja.FunctionCall) any {
			names := o.string(call.Argument(0))
			classes := dom.Tokens(names)
			return o.search(byClass, "."+names, func(element *dom.Node) bool {
				for _, class := range classes {
					if !element.HasClass(class) {
						return false
					}
				}
				return len(classes) > 0
			})
		}),
	}
}

func getElementsByName(o *object, call goja.FunctionCall) any {
	name := o.string(call.Argument(0))
	return o.search(byName, `[name="`+name+`"]`, func(element *dom.Node) bool {
		value, ok := element.Attr("name")
		return ok && value == name && element.IsHTML()
	})
}
