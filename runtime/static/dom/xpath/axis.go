package xpath

import "apimemcp/runtime/static/dom"

type axis uint8

// The axes up to attributeAxis stay inside their origin. Those from ancestorAxis on run backwards.
const (
	selfAxis axis = iota
	childAxis
	descendantAxis
	descendantOrSelfAxis
	attributeAxis
	namespaceAxis
	parentAxis
	followingSiblingAxis
	followingAxis
	ancestorAxis
	ancestorOrSelfAxis
	precedingSiblingAxis
	precedingAxis
)

var axisNames = [...]string{
	"self", "child", "descendant", "descendant-or-self", "attribute", "namespace", "parent", "following-sibling",
	"following", "ancestor", "ancestor-or-self", "preceding-sibling", "preceding",
}

// walk visits the items on the axis, nearest first, until visit returns false.
func (a axis) walk(origin Item, visit func(Item) bool) {
	n, isAttr := origin.Node, origin.Attr >= 0
	run := func(from *dom.Node, next func(*dom.Node) *dom.Node) {
		for from != nil && visit(Item{from, -1}) {
			from = next(from)
		}
	}
	if (a == selfAxis || a == descendantOrSelfAxis || a == ancestorOrSelfAxis) && !visit(origin) {
		return
	}
	parent, following := n.Parent, n.NextSkippingChildren
	if isAttr {
		parent, following = n, n.Next
	}
	switch {
	case a == parentAxis:
		run(parent, func(*dom.Node) *dom.Node { return nil })
	case a == ancestorAxis || a == ancestorOrSelfAxis:
		run(parent, func(d *dom.Node) *dom.Node { return d.Parent })
	case a == followingAxis:
		run(following(nil), func(d *dom.Node) *dom.Node { return d.Next(nil) })
	case a == precedingAxis:
		above := n.Parent
		before := func(d *dom.Node) *dom.Node {
			for d = d.Prev(); d != nil && d == above; d = d.Prev() {
				above = d.Parent
			}
			return d
		}
		run(before(n), before)
	case isAttr:
	case a == childAxis:
		run(n.FirstChild, func(d *dom.Node) *dom.Node { return d.NextSibling })
	case a == descendantAxis || a == descendantOrSelfAxis:
		run(n.FirstChild, func(d *dom.Node) *dom.Node { return d.Next(n) })
	case a == followingSiblingAxis:
		run(n.NextSibling, func(d *dom.Node) *dom.Node { return d.NextSibling })
	case a == precedingSiblingAxis:
		run(n.PrevSibling, func(d *dom.Node) *dom.Node { return d.PrevSibling })
	case a == attributeAxis && n.Type == dom.ElementNode:
		for i := range n.Attrs {
			if !visit(Item{n, i}) {
				return
			}
		}
	}
}

// nodeTest is a test by name, "*" included, or else by type, where the zero type is node().
type nodeTest struct {
	nodeType dom.Type
	// name is in lower case, except for the target of a processing instruction.
	name, written string
}

func (t *nodeTest) accepts(a axis, item Item) bool {
	n := item.Node
	switch {
	case t.nodeType == 0:
		return true
	case t.nodeType != dom.ElementNode:
		return n.Type == t.nodeType && (t.written == "" || t.written == n.Name)
	case a == attributeAxis:
		attr, name := &n.Attrs[item.Attr], t.written
		if n.Namespace == dom.HTML {
			name = t.name
		}
		return name == "*" && attr.Namespace != "xmlns" || attr.Key == name && attr.Namespace == ""
	}
	return item.Attr < 0 && n.Type == dom.ElementNode && (t.name == "*" || n.Name == t.name && n.Namespace == dom.HTML)
}
