package static

import (
	"strings"

	"github.com/dop251/goja"

	"apimemcp/runtime/static/dom"
)

const filterAccept, filterReject, filterSkip = 1, 2, 3

func nodeFilterConstants() map[string]any {
	constants := map[string]any{"FILTER_ACCEPT": filterAccept, "FILTER_REJECT": filterReject, "FILTER_SKIP": filterSkip, "SHOW_ALL": uint32(1<<32 - 1)}
	for i, name := range strings.Fields(nodeTypeNames) {
		constants["SHOW_"+name] = 1 << i
	}
	return constants
}

// walker is the state of a TreeWalker or a NodeIterator.
type walker struct {
	*realm
	root, current *dom.Node
	show          uint32
	filter        goja.Value
	filtering     bool
	// A NodeIterator stands before or after its current node, and was made after so many edits.
	after   bool
	editsAt int
}

func (r *realm) newWalker(call goja.FunctionCall) *walker {
	root := r.requiredNode(call.Argument(0))
	w := &walker{realm: r, root: root, current: root, show: 1<<32 - 1, filter: goja.Null(), editsAt: r.treeEdits}
	if show := call.Argument(1); !goja.IsUndefined(show) {
		w.show = uint32(toInt32(show))
	}
	if filter, ok := call.Argument(2).(*goja.Object); ok {
		w.filter = filter
	} else if !isNullish(call.Argument(2)) {
		r.throw("TypeError", "The filter is not an object.")
	}
	return w
}

func (w *walker) judge(node *dom.Node) int {
	if w.filtering {
		w.throwDOMException("InvalidStateError", "The filter is already running.")
	}
	if w.show&(1<<(node.Type-1)) == 0 {
		return filterSkip
	}
	filter, ok := w.filter.(*goja.Object)
	if !ok {
		return filterAccept
	}
	w.filtering = true
	defer func() { w.filtering = false }()
	var accept, this goja.Value = filter, goja.Undefined()
	if _, callable := goja.AssertFunction(filter); !callable {
		accept, this = filter.Get("acceptNode"), filter
	}
	return int(uint16(toInt32(w.call(accept, this, w.toValue(node)))))
}

func (w *walker) moveTo(node *dom.Node) *dom.Node {
	w.current = node
	return node
}

func walkerMembers() members {
	return members{
		"root":       getter(func(o *object) any { return o.state.(*walker).root }),
		"whatToShow": getter(func(o *object) any { return o.state.(*walker).show }),
		"filter":     getter(func(o *object) any { return o.state.(*walker).filter }),
	}
}

func step(move func(w *walker) *dom.Node) *member {
	return method(0, func(o *object, _ goja.FunctionCall) any { return move(o.state.(*walker)) })
}

func treeWalkerMembers() members {
	return walkerMembers().with(members{
		"currentNode": {
			get: func(o *object) any { return o.state.(*walker).current },
			set: func(o *object, value goja.Value) { o.state.(*walker).current = o.requiredNode(value) },
		},
		"nextNode":        step((*walker).nextNode),
		"previousNode":    step((*walker).previousNode),
		"parentNode":      step((*walker).parentNode),
		"firstChild":      step(func(w *walker) *dom.Node { return w.child(forward) }),
		"lastChild":       step(func(w *walker) *dom.Node { return w.child(backward) }),
		"nextSibling":     step(func(w *walker) *dom.Node { return w.sibling(forward) }),
		"previousSibling": step(func(w *walker) *dom.Node { return w.sibling(backward) }),
	})
}

// direction gives a node's first child and its next sibling, as seen when going that way.
type direction func(node *dom.Node) (child, sibling *dom.Node)

func forward(node *dom.Node) (child, sibling *dom.Node)  { return node.FirstChild, node.NextSibling }
func backward(node *dom.Node) (child, sibling *dom.Node) { return node.LastChild, node.PrevSibling }

func (w *walker) nextNode() *dom.Node {
	for node, result := w.current, filterAccept; ; {
		if result == filterReject {
			node = node.NextSkippingChildren(w.root)
		} else {
			node = node.Next(w.root)
		}
		if node == nil {
			return nil
		}
		if result = w.judge(node); result == filterAccept {
			return w.moveTo(node)
		}
	}
}

func (w *walker) previousNode() *dom.Node {
	for node := w.current; node != w.root; {
		for node.PrevSibling != nil {
			node = node.PrevSibling
			result := w.judge(node)
			for result != filterReject && node.LastChild != nil {
				node = node.LastChild
				result = w.judge(node)
			}
			if result == filterAccept {
				return w.moveTo(node)
			}
		}
		if node == w.root || node.Parent == nil {
			break
		}
		if node = node.Parent; w.judge(node) == filterAccept {
			return w.moveTo(node)
		}
	}
	return nil
}

func (w *walker) parentNode() *dom.Node {
	for node := w.current; node != w.root && node.Parent != nil; {
		if node = node.Parent; w.judge(node) == filterAccept {
			return w.moveTo(node)
		}
	}
	return nil
}

func (w *walker) child(towards direction) *dom.Node {
	node, _ := towards(w.current)
	for node != nil {
		result := w.judge(node)
		if result == filterAccept {
			return w.moveTo(node)
		}
		child, sibling := towards(node)
		if result == filterSkip && child != nil {
			node = child
			continue
		}
		for sibling == nil {
			if node = node.Parent; node == nil || node == w.root || node == w.current {
				return nil
			}
			_, sibling = towards(node)
		}
		node = sibling
	}
	return nil
}

func (w *walker) sibling(towards direction) *dom.Node {
	for node := w.current; node != w.root; {
		for _, next := towards(node); next != nil; {
			node = next
			result := w.judge(node)
			if result == filterAccept {
				return w.moveTo(node)
			}
			child, sibling := towards(node)
			if next = child; result == filterReject || child == nil {
				next = sibling
			}
		}
		if node = node.Parent; node == nil || node == w.root || w.judge(node) == filterAccept {
			break
		}
	}
	return nil
}

func nodeIteratorMembers() members {
	return walkerMembers().with(members{
		"nextNode":     step(func(w *walker) *dom.Node { return w.iterate(true) }),
		"previousNode": step(func(w *walker) *dom.Node { return w.iterate(false) }),
		"detach":       action(0, func(*object, goja.FunctionCall) {}),
	})
}

func (w *walker) iterate(onward bool) *dom.Node {
	if w.editsAt != w.treeEdits {
		w.decline("a NodeIterator while the tree is edited", "Collect the nodes first, or use a TreeWalker.")
	}
	for node, after := w.current, w.after; ; after = onward {
		switch {
		case after != onward:
		case onward:
			node = node.Next(w.root)
		case node == w.root:
			node = nil
		default:
			node = node.Prev()
		}
		if node == nil {
			return nil
		}
		if w.judge(node) == filterAccept {
			w.after = onward
			return w.moveTo(node)
		}
	}
}
