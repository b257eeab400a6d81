package static

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dop251/goja"
)

type pair struct{ name, value string }

// searchParams is the state of a URLSearchParams. With an owner, it mirrors that URL's query.
type searchParams struct {
	pairs []pair
	owner *address
	// mirrored is the owner's href when the pairs were read from it.
	mirrored string
}

func pairsOf(o *object) []pair {
	params := o.state.(*searchParams)
	if params.owner != nil && params.mirrored != params.owner.href {
		params.pairs, params.mirrored = parseQuery(params.owner.parsed().Query()), params.owner.href
	}
	return params.pairs
}

func setPairs(o *object, pairs []pair) {
	params := o.state.(*searchParams)
	if params.pairs = pairs; params.owner != nil {
		o.setSearch(params.owner, formatQuery(pairs))
	}
}

func parseQuery(query string) (pairs []pair) {
	for field := range strings.SplitSeq(query, "&") {
		if name, value, _ := strings.Cut(field, "="); field != "" {
			pairs = append(pairs, pair{unescapeQuery(name), unescapeQuery(value)})
		}
	}
	return pairs
}

// unescapeQuery keeps a % that starts no escape, where net/url fails.
func unescapeQuery(text string) string {
	text = strings.ReplaceAll(text, "+", " ")
	var bytes []byte
	for i := 0; i < len(text); i++ {
		b := text[i]
		if b == '%' && i+2 < len(text) {
			if escaped, err := strconv.ParseUint(text[i+1:i+3], 16, 8); err == nil {
				b, i = byte(escaped), i+2
			}
		}
		bytes = append(bytes, b)
	}
	if utf8.Valid(bytes) {
		return string(bytes)
	}
	return decodeUTF8(append([]byte("\ufeff"), bytes...))
}

func formatQuery(pairs []pair) string {
	fields := make([]string, len(pairs))
	for i, p := range pairs {
		fields[i] = url.QueryEscape(p.name) + "=" + url.QueryEscape(p.value)
	}
	// A form spares * where net/url spares ~.
	return strings.ReplaceAll(strings.ReplaceAll(strings.Join(fields, "&"), "%2A", "*"), "~", "%7E")
}

// readPairs reads a list of pairs or a record, as URLSearchParams and fetch's headers take them.
func (r *realm) readPairs(source *goja.Object) (pairs []pair) {
	if isNullish(source.GetSymbol(goja.SymIterator)) {
		for _, name := range source.Keys() {
			pairs = append(pairs, pair{name, r.string(source.Get(name))})
		}
		return pairs
	}
	r.vm.ForOf(source, func(entry goja.Value) bool {
		r.checkpoint()
		list, ok := entry.(*goja.Object)
		if !ok || lengthOf(list) != 2 {
			r.throw("TypeError", "Each entry must be a pair of a name and a value.")
		}
		pairs = append(pairs, pair{r.string(list.GetIdx(0)), r.string(list.GetIdx(1))})
		return true
	})
	return pairs
}

func searchParamsModel() model {
	// matching tests for the name, and for the value if the call gives one.
	matching := func(o *object, args ...goja.Value) func(pair) bool {
		name := o.string(args[0])
		return func(p pair) bool {
			return p.name == name && (len(args) == 1 || goja.IsUndefined(args[1]) || p.value == o.string(args[1]))
		}
	}
	given := func(o *object, call goja.FunctionCall) pair {
		return pair{o.string(call.Argument(0)), o.string(call.Argument(1))}
	}
	return model{
		construct: func(r *realm, call goja.FunctionCall) any {
			if source, ok := call.Argument(0).(*goja.Object); ok {
				return &searchParams{pairs: r.readPairs(source)}
			} else if goja.IsUndefined(call.Argument(0)) {
				return &searchParams{}
			}
			return &searchParams{pairs: parseQuery(strings.TrimPrefix(r.string(call.Argument(0)), "?"))}
		},
		members: pairIterators().with(members{
			"size":     getter(func(o *object) any { return len(pairsOf(o)) }),
			"toString": method(0, func(o *object, _ goja.FunctionCall) any { return formatQuery(pairsOf(o)) }),
			"has": method(1, func(o *object, call goja.FunctionCall) any {
				return slices.ContainsFunc(pairsOf(o), matching(o, call.Arguments...))
			}),
			"get": method(1, func(o *object, call goja.FunctionCall) any {
				if i := slices.IndexFunc(pairsOf(o), matching(o, call.Argument(0))); i >= 0 {
					return pairsOf(o)[i].value
				}
				return nil
			}),
			"getAll": method(1, func(o *object, call goja.FunctionCall) any {
				var values []string
				name := o.string(call.Argument(0))
				for _, p := range pairsOf(o) {
					if p.name == name {
						values = append(values, p.value)
					}
				}
				return o.texts(values)
			}),
			"append": action(2, func(o *object, call goja.FunctionCall) { setPairs(o, append(pairsOf(o), given(o, call))) }),
			"delete": action(1, func(o *object, call goja.FunctionCall) {
				setPairs(o, slices.DeleteFunc(pairsOf(o), matching(o, call.Arguments...)))
			}),
			"set": action(2, func(o *object, call goja.FunctionCall) {
				pairs, named := pairsOf(o), matching(o, call.Argument(0))
				at := slices.IndexFunc(pairs, named)
				if at < 0 {
					at = len(pairs)
				}
				setPairs(o, slices.Insert(slices.DeleteFunc(pairs, named), at, given(o, call)))
			}),
			"sort": action(0, func(o *object, _ goja.FunctionCall) {
				pairs := pairsOf(o)
				slices.SortStableFunc(pairs, func(a, b pair) int { return o.text(a.name).(goja.String).CompareTo(o.text(b.name).(goja.String)) })
				setPairs(o, pairs)
			}),
		}),
	}
}

// pairIterators see changes made while they run, as a browser's do.
func pairIterators() members {
	iterator := func(item func(o *object, p pair) any) *member {
		return method(0, func(o *object, _ goja.FunctionCall) any {
			next, position := o.vm.CreateObject(o.intrinsicPrototype("Iterator")), 0
			o.define(next, "next", func(goja.FunctionCall) goja.Value {
				o.checkpoint()
				result, pairs := o.vm.NewObject(), pairsOf(o)
				var value any = goja.Undefined()
				done := position >= len(pairs)
				if !done {
					value = item(o, pairs[position])
					position++
				}
				_, _ = result.Set("value", value), result.Set("done", done)
				return result
			})
			_ = next.DefineDataPropertySymbol(goja.SymToStringTag, o.text("URLSearchParams Iterator"), goja.FLAG_FALSE, goja.FLAG_TRUE, goja.FLAG_FALSE)
			return next
		})
	}
	return members{
		"keys":    iterator(func(_ *object, p pair) any { return p.name }),
		"values":  iterator(func(_ *object, p pair) any { return p.value }),
		"entries": iterator(func(o *object, p pair) any { return o.vm.NewArray(p.name, p.value) }),
		"forEach": action(1, func(o *object, call goja.FunctionCall) {
			callback, this := call.Argument(0), call.Argument(1)
			for i := 0; i < len(pairsOf(o)); i++ {
				o.call(callback, this, o.text(pairsOf(o)[i].value), o.text(pairsOf(o)[i].name), o.self)
			}
		}),
	}
}
