package dom

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Options say where a document comes from. The zero value is a page loaded in a tab.
type Options struct {
	// Inert is a document outside any tab, as DOMParser makes: <noscript> holds elements.
	Inert bool
	// HasCSP says that the response had a Content-Security-Policy header (or its report-only form),
	// upon which Chromium empties nonce attributes.
	HasCSP bool
}

// Parse builds the document that Chromium builds from source, which is decoded text without a BOM.
func Parse(source string, options Options) (*Document, error) {
	root, err := html.ParseWithOptions(strings.NewReader(source), html.ParseOptionEnableScripting(!options.Inert))
	if err != nil {
		return nil, decline("the page cannot be parsed (%v)", err)
	}
	doc := newDocument(options)
	for child := range root.ChildNodes() {
		convert(&doc.Node, child)
	}
	return doc, nil
}

// ParseFragment parses source as the innerHTML of the element context, into a new fragment.
func ParseFragment(source string, context *Node) (*Node, error) {
	nodes, err := html.ParseFragment(strings.NewReader(source), &html.Node{Type: html.ElementNode, Data: context.Name, DataAtom: atom.Lookup([]byte(context.Name))})
	if err != nil {
		return nil, decline("the markup cannot be parsed (%v)", err)
	}
	fragment := context.Doc.CreateFragment()
	for _, child := range nodes {
		convert(fragment, child)
	}
	return fragment, nil
}

// SetInnerHTML sets an element's innerHTML.
func (n *Node) SetInnerHTML(source string) error {
	fragment, err := ParseFragment(source, n)
	if err != nil {
		return err
	}
	if n.Content != nil {
		n = n.Content
	}
	return n.ReplaceChildren(fragment)
}

func convert(parent *Node, from *html.Node) {
	n := &Node{Doc: parent.Doc, Attrs: from.Attr}
	parent.link(n, nil)
	switch from.Type {
	case html.TextNode:
		n.Type, n.Data = TextNode, from.Data
	case html.CommentNode:
		n.Type, n.Data = CommentNode, from.Data
	case html.DoctypeNode:
		n.Type, n.Name = DoctypeNode, from.Data
	default:
		n.Type, n.Name = ElementNode, from.Data
		switch from.Namespace {
		case "svg":
			n.Namespace = SVG
		case "math":
			n.Namespace = MathML
		default:
			n.Tag = from.DataAtom
		}
	}
	if n.Tag == atom.Template {
		n.Content = n.Doc.templateOwner().CreateFragment()
		n = n.Content
	}
	for child := range from.ChildNodes() {
		convert(n, child)
	}
}
