// Package dom is a document tree that agrees with Chromium's. Whatever it cannot answer exactly
// it declines, with an error whose code is fault.Unsupported.
//
// A tree belongs to one goroutine at a time: even reads fill caches.
package dom

import (
	"iter"

	"golang.org/x/net/html/atom"
)

// Type is a node's nodeType.
type Type uint8

// The values are the DOM's own.
const (
	ElementNode               Type = 1
	TextNode                  Type = 3
	ProcessingInstructionNode Type = 7
	CommentNode               Type = 8
	DocumentNode              Type = 9
	DoctypeNode               Type = 10
	FragmentNode              Type = 11
)

// Namespace is an element's namespace.
type Namespace uint8

// The namespaces that the HTML parser can produce.
const (
	HTML Namespace = iota
	SVG
	MathML
)

// URI is the namespaceURI.
func (ns Namespace) URI() string {
	return [...]string{
		HTML:   "http://www.w3.org/1999/xhtml",
		SVG:    "http://www.w3.org/2000/svg",
		MathML: "http://www.w3.org/1998/Math/MathML",
	}[ns]
}

// Node is a node of any type. Read its fields freely; change all but Wrapper through methods.
type Node struct {
	Parent, FirstChild, LastChild, PrevSibling, NextSibling *Node

	Type      Type
	Namespace Namespace
	state     state
	inlineRun uint8
	// Tag is the atom of an HTML element's name. It is 0 for other nodes and uncommon names.
	Tag atom.Atom
	// Name is an element's local name, a doctype's name or a processing instruction's target.
	Name string
	// Data is the content of a text node, comment or processing instruction.
	Data string
	// Attrs are an element's attributes in source order.
	// A doctype keeps its identifiers here, as "public" and "system".
	Attrs []Attr
	// Content is the fragment that holds a <template>'s contents.
	Content *Node
	// Doc is the owner document, and for a document node the document itself.
	Doc *Document
	// Wrapper is for the script bindings. This package never reads or clones it.
	Wrapper any
}

// IsHTML reports whether n is an element in the HTML namespace.
func (n *Node) IsHTML() bool { return n.Type == ElementNode && n.Namespace == HTML }

// NodeName is nodeName, and for an element tagName.
func (n *Node) NodeName() string {
	switch n.Type {
	case TextNode:
		return "#text"
	case CommentNode:
		return "#comment"
	case DocumentNode:
		return "#document"
	case FragmentNode:
		return "#document-fragment"
	default:
		if n.IsHTML() {
			return shiftCase(n.Name, 'a', 'A')
		}
		return n.Name
	}
}

// ParentElement is the parent if that is an element, else nil.
func (n *Node) ParentElement() *Node {
	if p := n.Parent; p != nil && p.Type == ElementNode {
		return p
	}
	return nil
}

// FirstElementChild returns nil if there is none, as do the three methods below.
func (n *Node) FirstElementChild() *Node { return elementFrom(n.FirstChild) }

// LastElementChild is the last child that is an element.
func (n *Node) LastElementChild() *Node { return elementUpTo(n.LastChild) }

// NextElementSibling is the nearest later sibling that is an element.
func (n *Node) NextElementSibling() *Node { return elementFrom(n.NextSibling) }

// PrevElementSibling is the nearest earlier sibling that is an element.
func (n *Node) PrevElementSibling() *Node { return elementUpTo(n.PrevSibling) }

func elementFrom(n *Node) *Node {
	for n != nil && n.Type != ElementNode {
		n = n.NextSibling
	}
	return n
}

func elementUpTo(n *Node) *Node {
	for n != nil && n.Type != ElementNode {
		n = n.PrevSibling
	}
	return n
}

// Next is the node after n in tree order, or nil past the end of root, which may be nil.
func (n *Node) Next(root *Node) *Node {
	if n.FirstChild != nil {
		return n.FirstChild
	}
	return n.NextSkippingChildren(root)
}

// NextSkippingChildren is like Next, but leaves out n's descendants.
func (n *Node) NextSkippingChildren(root *Node) *Node {
	for ; n != root; n = n.Parent {
		if n.NextSibling != nil {
			return n.NextSibling
		}
	}
	return nil
}

// Prev is the node before n in tree order, or nil at the root of the tree.
func (n *Node) Prev() *Node {
	prev := n.PrevSibling
	if prev == nil {
		return n.Parent
	}
	for prev.LastChild != nil {
		prev = prev.LastChild
	}
	return prev
}

// Children yields the child nodes. The loop may remove the child that it was given.
func (n *Node) Children() iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		for child := n.FirstChild; child != nil; {
			next := child.NextSibling
			if !yield(child) {
				return
			}
			child = next
		}
	}
}

// Descendants yields the nodes below n in tree order.
func (n *Node) Descendants() iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		for d := n.FirstChild; d != nil; d = d.Next(n) {
			if !yield(d) {
				return
			}
		}
	}
}

// Elements yields the elements below n in tree order.
func (n *Node) Elements() iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		for d := n.FirstChild; d != nil; d = d.Next(n) {
			if d.Type == ElementNode && !yield(d) {
				return
			}
		}
	}
}

// Root is the top of the tree that n is in.
func (n *Node) Root() *Node {
	for n.Parent != nil {
		n = n.Parent
	}
	return n
}

// Contains reports whether other is n or lies below it.
func (n *Node) Contains(other *Node) bool {
	for other != nil && other != n {
		other = other.Parent
	}
	return other != nil
}

// Ancestor is the nearest HTML element above n that has this tag, or nil.
func (n *Node) Ancestor(tag atom.Atom) *Node {
	p := n.Parent
	for p != nil && p.Tag != tag {
		p = p.Parent
	}
	return p
}

// Order gives every node of n's tree its position in tree order. The map holds until the next edit.
func (n *Node) Order() map[*Node]int {
	type orderKey struct{ root *Node }
	root := n.Root()
	return Memo(n.Doc, orderKey{root}, func() map[*Node]int {
		order := map[*Node]int{root: 0}
		for d := range root.Descendants() {
			order[d] = len(order)
		}
		return order
	})
}

// ElementByID is the first element below n with this id, or nil.
func (n *Node) ElementByID(id string) *Node {
	type idsKey struct{ root *Node }
	type index struct {
		ids  map[string]*Node
		next *Node
	}
	// The index grows only as far as lookups need, so a lookup after each edit costs no full walk.
	seen := Memo(n.Doc, idsKey{n}, func() *index { return &index{map[string]*Node{}, n.FirstChild} })
	found := seen.ids[id]
	for ; found == nil && seen.next != nil; seen.next = seen.next.Next(n) {
		el := seen.next
		if own, _ := el.Attr("id"); own != "" && seen.ids[own] == nil {
			seen.ids[own] = el
			found = seen.ids[id]
		}
	}
	return found
}
