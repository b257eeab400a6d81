package analysis

import (
	"slices"
	"strconv"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/file"
)

// kind is a set of the sorts of value that are not followed one by one.
type kind uint16

const (
	data       kind = 1 << iota // a primitive, date, regular expression or parsed JSON
	input                       // the template's input, or part of it
	undefined                   // written out, or a missing argument
	nothing                     // the result of a call that returns no value
	element                     // a node of some document
	nodeList                    // what querySelectorAll gives
	collection                  // an HTMLCollection
	guessed                     // with collection: a custom element might hold an array under that name
	platform                    // another object of a web API
	page                        // something that the page's own code made
	unknown                     // anything at all

	plain   = data | input
	lists   = nodeList | collection
	web     = element | lists | platform
	foreign = page | unknown
)

// maxObjects bounds a value; what is over the limit becomes a kind.
const maxObjects = 64

// value is all that an expression may evaluate to. Values share their slices, which never change.
type value struct {
	kinds   kind
	objects []*object
}

// object is a string literal, a built-in, or all that one expression of the script creates.
type object struct {
	// literal is set for a string.
	literal *literal
	// native is the path of a built-in, such as "window" or "Array.from".
	native string

	function *function
	fields   map[string]*value
	names    []string
	// items is what was stored under keys that are not known.
	items value
	// isList is set for arrays, sets, maps and iterators.
	isList bool
	// entry is the key and value of a map.
	entry *object
}

type literal struct {
	text string
	at   file.Idx
}

// allocationSite names an object by the expression that creates it.
type allocationSite struct {
	node ast.Node
	role string
}

func (o *object) own() bool    { return o.literal == nil && o.native == "" }
func (o *object) value() value { return value{objects: []*object{o}} }

func (v value) empty() bool      { return v.kinds == 0 && len(v.objects) == 0 }
func (v value) has(k kind) bool  { return v.kinds&k != 0 }
func (v value) only(k kind) bool { return v.kinds != 0 && v.kinds&^k == 0 && len(v.objects) == 0 }

func (v value) hasNative() bool {
	return slices.ContainsFunc(v.objects, func(o *object) bool { return o.native != "" })
}

// partition gives the objects that pass a test, and everything else.
func (v value) partition(test func(*object) bool) (passed, rest value) {
	rest.kinds = v.kinds
	for _, o := range v.objects {
		if test(o) {
			passed.objects = append(passed.objects, o)
		} else {
			rest.objects = append(rest.objects, o)
		}
	}
	return passed, rest
}

// texts are the string literals in v; complete says that it can be nothing else.
func (v value) texts() (texts []string, complete bool) {
	for _, o := range v.objects {
		if o.literal != nil {
			texts = append(texts, o.literal.text)
		}
	}
	return texts, len(texts) > 0 && len(texts) == len(v.objects) && !v.has(^undefined)
}

func (a *analyzer) union(v, w value) value {
	a.steps += 1 + len(w.objects)*(1+len(v.objects)/8)
	v.kinds |= w.kinds
	if len(v.objects) == 0 {
		v.objects = w.objects
		return v
	}
	v.objects = slices.Clip(v.objects)
	for _, o := range w.objects {
		switch {
		case slices.Contains(v.objects, o):
		case len(v.objects) < maxObjects:
			v.objects = append(v.objects, o)
		case o.literal != nil:
			v.kinds |= data
		default:
			v.kinds |= unknown
		}
	}
	return v
}

// store adds to what a variable or field may hold.
func (a *analyzer) store(cell *value, v value) {
	if v = a.union(*cell, v); v.kinds != cell.kinds || len(v.objects) != len(cell.objects) {
		*cell, a.grew = v, true
	}
}

func (a *analyzer) field(o *object, name string) *value {
	cell := o.fields[name]
	if cell == nil {
		if o.fields == nil {
			o.fields = map[string]*value{}
		}
		cell, a.grew = &value{}, true
		o.fields[name], o.names = cell, append(o.names, name)
	}
	return cell
}

func (a *analyzer) objectAt(node ast.Node, role string) *object {
	o := a.sites[allocationSite{node, role}]
	if o == nil {
		o = &object{}
		a.sites[allocationSite{node, role}] = o
	}
	return o
}

func (a *analyzer) listAt(node ast.Node, role string, items value) *object {
	o := a.objectAt(node, role)
	o.isList = true
	a.store(&o.items, items)
	return o
}

// pairAt is a list of a key and a value.
func (a *analyzer) pairAt(node ast.Node, key, item value) *object {
	pair := a.listAt(node, "pair", value{})
	a.store(a.field(pair, "0"), key)
	a.store(a.field(pair, "1"), item)
	return pair
}

func (a *analyzer) text(node ast.Node, text string) value {
	o := a.objectAt(node, "")
	if o.literal == nil {
		o.literal = &literal{text, node.Idx0()}
	}
	return o.value()
}

func (a *analyzer) native(path string) value {
	o := a.natives[path]
	if o == nil {
		o = &object{native: path}
		a.natives[path] = o
	}
	return o.value()
}

// contents is what iterating v, or reading it under any key, may give.
func (a *analyzer) contents(v value) value {
	all := value{kinds: v.kinds & (plain | foreign | platform)}
	if v.has(element | lists) {
		all.kinds |= element
	}
	for _, o := range v.objects {
		switch {
		case o.literal != nil:
			all.kinds |= data
		case o.native != "":
			all.kinds |= unknown
		default:
			all = a.union(all, o.items)
			for _, name := range o.names {
				all = a.union(all, *o.fields[name])
			}
		}
	}
	return all
}

// position is what destructuring finds at an index.
func (a *analyzer) position(v value, index int) value {
	name := strconv.Itoa(index)
	tuples, rest := v.partition(func(o *object) bool { return o.fields[name] != nil })
	found := a.contents(rest)
	for _, o := range tuples.objects {
		found = a.union(a.union(found, *o.fields[name]), o.items)
	}
	return found
}
