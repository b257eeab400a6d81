package markup

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

func attr(node *html.Node, name string) string {
	for _, attribute := range node.Attr {
		if attribute.Key == name {
			return attribute.Val
		}
	}
	return ""
}

func has(node *html.Node, name string) bool {
	return slices.ContainsFunc(node.Attr, func(attribute html.Attribute) bool { return attribute.Key == name })
}

// keyword is the first word of an attribute, in lower case.
func keyword(node *html.Node, name string) string {
	for word := range strings.FieldsSeq(attr(node, name)) {
		return strings.ToLower(word)
	}
	return ""
}

var leadingInteger = regexp.MustCompile(`^[+-]?\d+`)

// integer reads an attribute as HTML does, to which "2px" is 2.
func integer(node *html.Node, name string, otherwise int) int {
	digits := leadingInteger.FindString(keyword(node, name))
	if digits == "" {
		return otherwise
	}
	// A number that is out of range comes back as the nearest that fits.
	number, _ := strconv.ParseInt(digits, 10, 32)
	return int(number)
}

func removeAttrs(node *html.Node, names ...string) {
	node.Attr = slices.DeleteFunc(node.Attr, func(attribute html.Attribute) bool { return slices.Contains(names, attribute.Key) })
}

func setAttr(node *html.Node, name, value string) {
	removeAttrs(node, name)
	node.Attr = append(node.Attr, html.Attribute{Key: name, Val: value})
}

func rename(node *html.Node, tag atom.Atom) {
	node.DataAtom, node.Data, node.Namespace = tag, tag.String(), ""
}

func element(tag atom.Atom, text string) *html.Node {
	node := &html.Node{Type: html.ElementNode, DataAtom: tag, Data: tag.String()}
	if text != "" {
		insertText(node, text, nil)
	}
	return node
}

func insertText(parent *html.Node, text string, before *html.Node) {
	parent.InsertBefore(&html.Node{Type: html.TextNode, Data: text}, before)
}

// enclose writes around an element's content.
func enclose(node *html.Node, before, after string) {
	insertText(node, before, node.FirstChild)
	insertText(node, after, nil)
}

// becomeText makes an element a span of nothing but text.
func becomeText(node *html.Node, text string) {
	rename(node, atom.Span)
	takeChildren(node)
	insertText(node, text, nil)
}

// wrap puts a new element around a node, and returns it.
func wrap(node *html.Node, tag atom.Atom) *html.Node {
	wrapper := element(tag, "")
	node.Parent.InsertBefore(wrapper, node)
	node.Parent.RemoveChild(node)
	wrapper.AppendChild(node)
	return wrapper
}

func takeChildren(parent *html.Node) []*html.Node {
	taken := slices.Collect(parent.ChildNodes())
	for _, node := range taken {
		parent.RemoveChild(node)
	}
	return taken
}

func setChildren(parent *html.Node, nodes ...*html.Node) {
	takeChildren(parent)
	for _, node := range nodes {
		parent.AppendChild(node)
	}
}

func children(parent *html.Node, tags ...atom.Atom) (matching []*html.Node) {
	for node := range parent.ChildNodes() {
		if slices.Contains(tags, node.DataAtom) {
			matching = append(matching, node)
		}
	}
	return matching
}

func firstText(parent *html.Node) string {
	for node := range parent.Descendants() {
		if node.Type == html.TextNode {
			return node.Data
		}
	}
	return ""
}

// textOf is all the text at and below a node, as written.
func textOf(node *html.Node) string {
	if node.Type == html.TextNode {
		return node.Data
	}
	var text strings.Builder
	for inner := range node.Descendants() {
		if inner.Type == html.TextNode {
			text.WriteString(inner.Data)
		}
	}
	return text.String()
}

func oneLine(text string) string {
	return strings.Join(strings.Fields(text), " ")
}
