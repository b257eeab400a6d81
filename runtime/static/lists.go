package static

import (
	"iter"
	"slices"

	"github.com/dop251/goja"
	"golang.org/x/net/html/atom"

	"apimemcp/runtime/static/dom"
)

// nodeList is the state of a NodeList or an HTMLCollection. It is live if it has a source.
type nodeList struct {
	nodes  []*dom.Node
	source iter.Seq[*dom.Node]
	// ignoresAttributes spares the list from being gathered anew when only those change.
	ignoresAttributes bool
	// gatheredAt is one more than the number of edits at the time.
	gatheredAt int
	// lastFound is where indexOf starts, since scripts ask about one node after another.
	lastFound int
}

func (o *object) nodes() []*dom.Node {
	list := o.state.(*nodeList)
	now := 1 + o.treeEdits
	if !list.ignoresAttributes {
		now += o.attributeEdits
	}
	if list.source != nil && list.gatheredAt != now {
		o.checkpoint()
		list.nodes, list.gatheredAt = slices.AppendSeq(list.nodes[:0], list.source), now
	}
	return list.nodes
}

func (o *object) indexOf(node *dom.Node) int {
	nodes, list := o.nodes(), o.state.(*nodeList)
	for i := range nodes {
		if at := (list.lastFound + i) % len(nodes); nodes[at] == node {
			list.lastFound = at
			return at
		}
	}
	return -1
}

func listLength(o *object) int { return len(o.nodes()) }

func listItem(o *object, index int) any { return o.nodes()[index] }

// collection is an attribute that is a live HTMLCollection.
func collection(className string, source func(o *object) iter.Seq[*dom.Node]) *member {
	return sameObject(func(o *object) any {
		return o.part(className, &nodeList{source: func(yield func(*dom.Node) bool) { source(o)(yield) }})
	})
}

// tagCollection is a live HTMLCollection that no attribute has a say in.
func tagCollection(source func(node *dom.Node) iter.Seq[*dom.Node]) *member {
	return sameObject(func(o *object) any {
		return o.part("HTMLCollection", &nodeList{source: func(yield func(*dom.Node) bool) { source(o.node)(yield) }, ignoresAttributes: true})
	})
}

func filter(nodes iter.Seq[*dom.Node], test func(*dom.Node) bool) iter.Seq[*dom.Node] {
	return func(yield func(*dom.Node) bool) {
		for node := range nodes {
			if test(node) && !yield(node) {
				return
			}
		}
	}
}

func withTag(nodes iter.Seq[*dom.Node], tags ...atom.Atom) iter.Seq[*dom.Node] {
	return filter(nodes, func(node *dom.Node) bool { return slices.Contains(tags, node.Tag) })
}

func first(nodes iter.Seq[*dom.Node]) *dom.Node {
	for node := range nodes {
		return node
	}
	return nil
}

// indexedMembers are length and item, for a class with indexed properties.
func indexedMembers() members {
	return members{
		"length": getter(func(o *object) any { return o.class.length(o) }),
		"item": method(1, func(o *object, call goja.FunctionCall) any {
			if index := toInt32(call.Argument(0)); index >= 0 && index < o.class.length(o) {
				return o.class.item(o, index)
			}
			return nil
		}),
	}
}

// iterableMembers are, as in a browser, Array's own methods.
func iterableMembers() members {
	return members{"forEach": {borrowed: "forEach"}, "entries": {borrowed: "entries"}, "keys": {borrowed: "keys"}, "values": {borrowed: "values"}}
}

func nodeListModel() model {
	return model{members: indexedMembers().with(iterableMembers()), length: listLength, item: listItem}
}

func collectionModel(named func(o *object, name string) goja.Value) model {
	namedItem := method(1, func(o *object, call goja.FunctionCall) any { return named(o, o.string(call.Argument(0))) })
	return model{members: indexedMembers().with(members{"namedItem": namedItem}), length: listLength, item: listItem, named: named}
}

// firstNamed prefers an id to a name, as Chromium does.
func firstNamed(o *object, name string) goja.Value {
	for _, key := range []string{"id", "name"} {
		for _, element := range o.nodes() {
			if name != "" && attr(element, key) == name && (key == "id" || element.IsHTML()) {
				return o.toValue(element)
			}
		}
	}
	return nil
}

// oneOrMany is the value of a name that several elements may share; nil if none has it.
func (o *object) oneOrMany(className string, source iter.Seq[*dom.Node]) goja.Value {
	list := o.part(className, &nodeList{source: source})
	switch nodes := list.nodes(); len(nodes) {
	case 0:
		return nil
	case 1:
		return o.toValue(nodes[0])
	}
	return list.self
}
