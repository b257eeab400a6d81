package dom

import (
	"strings"
	"sync/atomic"

	"golang.org/x/net/html/atom"

	"apimemcp/runtime/fault"
)

// Document is a document node together with what its nodes share.
type Document struct {
	Node
	// Quirks is true when compatMode is "BackCompat".
	Quirks bool

	options Options
	version uint64
	memos   map[any]any
	// inert owns the contents of this document's templates.
	inert *Document
	// parserForms holds the controls that the parser tied to a form that is not their ancestor.
	parserForms  map[*Node]*Node
	radiosUnsure bool
}

// Versions are unique across documents, since a node can move from one to another.
var lastVersion atomic.Uint64

func newDocument(options Options) *Document {
	d := &Document{options: options}
	d.Type, d.Doc = DocumentNode, d
	d.changed()
	return d
}

func (d *Document) changed() {
	d.version = lastVersion.Add(1)
	d.memos = nil
}

func (d *Document) templateOwner() *Document {
	if d.inert == nil {
		d.inert = newDocument(Options{Inert: true, Interrupt: d.options.Interrupt})
		d.inert.inert = d.inert
	}
	return d.inert
}

// Version changes whenever a node of n's document does. It is never 0.
func (n *Node) Version() uint64 { return n.Doc.version }

// Memo returns compute's value, which it remembers under key until the document changes.
// As with a context, a key should be of a type of the caller's own.
func Memo[K comparable, V any](d *Document, key K, compute func() V) V {
	if value, ok := d.memos[key].(V); ok {
		return value
	}
	value := compute()
	if d.memos == nil {
		d.memos = map[any]any{}
	}
	d.memos[key] = value
	return value
}

// Head is document.head, or nil.
func (d *Document) Head() *Node { return d.section(atom.Head, atom.Head) }

// Body is document.body, or nil.
func (d *Document) Body() *Node { return d.section(atom.Body, atom.Frameset) }

func (d *Document) section(tag, other atom.Atom) *Node {
	if root := d.FirstElementChild(); root != nil && root.Tag == atom.Html {
		for child := range root.Children() {
			if child.Tag == tag || child.Tag == other {
				return child
			}
		}
	}
	return nil
}

// CreateElement makes an HTML element.
func (d *Document) CreateElement(name string) (*Node, error) {
	if name == "" || !isLetter(name[0]) || strings.ContainsAny(name, whitespace+"\x00/>") {
		return nil, decline("createElement(%q) has an unusual name", name)
	}
	name = LowerASCII(name)
	el := &Node{Type: ElementNode, Name: name, Tag: atom.Lookup([]byte(name)), Doc: d}
	switch el.Tag {
	case atom.Script:
		return nil, decline("a <script> made by createElement would run")
	case atom.Template:
		el.Content = d.templateOwner().CreateFragment()
	}
	return el, nil
}

// CreateText makes a text node.
func (d *Document) CreateText(data string) *Node { return &Node{Type: TextNode, Data: data, Doc: d} }

// CreateComment makes a comment.
func (d *Document) CreateComment(data string) *Node {
	return &Node{Type: CommentNode, Data: data, Doc: d}
}

// CreateFragment makes an empty document fragment.
func (d *Document) CreateFragment() *Node { return &Node{Type: FragmentNode, Doc: d} }

// Exception is a DOMException that Chromium throws too. Its message is not Chromium's.
type Exception struct{ Name, Message string }

func (e *Exception) Error() string { return e.Name + ": " + e.Message }

func decline(format string, args ...any) error {
	return fault.New(fault.Unsupported, format+", which needs the browser engine", args...)
}
