// Package markup turns HTML into Markdown or plain text, and finds a page's article.
package markup

import (
	"net/url"
	"slices"
	"strings"

	"codeberg.org/readeck/go-readability/v2/render"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"apimemcp/internal/reader/messages"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/web"
)

// MaxBytes limits the HTML that is parsed, and the text of its tables once spans are filled in.
const MaxBytes = 32 << 20

// Page is parsed HTML. Article, Markdown and Text each edit the tree, so a Page serves one of them.
type Page struct {
	root *html.Node
	base *url.URL
}

// Parse reads the page that is at address.
func Parse(text string, address *url.URL) (*Page, error) {
	if len(text) > MaxBytes {
		return nil, errTooLarge()
	}
	root, err := html.Parse(strings.NewReader(text))
	if err != nil {
		return nil, messages.Fault(fault.Unsupported, "markup.unreadable", messages.Values{"Cause": err})
	}
	page := &Page{root: root, base: address}
	for node := range root.Descendants() {
		if node.DataAtom == atom.Base && has(node, "href") {
			if base, err := web.Resolve(address, attr(node, "href")); err == nil {
				page.base = base
			}
			break
		}
	}
	return page, nil
}

func errTooLarge() error {
	return messages.Fault(fault.TooLarge, "markup.tooLarge", messages.Values{"MB": MaxBytes >> 20})
}

// HTML writes the tree out.
func (p *Page) HTML() (string, error) {
	var text strings.Builder
	err := html.Render(&text, p.root)
	return text.String(), err
}

// Text is what a person would read, with tabs between the cells of a table.
func (p *Page) Text() (string, error) {
	tidy(p.root)
	endBlocks(p.root)
	tables := &tableWriter{join: tabbedTable, cell: render.InnerText}
	var flatten func(parent *html.Node)
	flatten = func(parent *html.Node) {
		for node := range parent.ChildNodes() {
			// InnerText would skip these, but a page hides all of itself in this way while a dialog is open.
			node.Attr = slices.DeleteFunc(node.Attr, func(attribute html.Attribute) bool { return attribute.Key == "aria-hidden" })
			if node.DataAtom != atom.Table {
				flatten(node)
				continue
			}
			text := &html.Node{Type: html.TextNode, Data: tables.write(node)}
			rename(node, atom.Pre)
			node.FirstChild, node.LastChild = nil, nil
			node.AppendChild(text)
		}
	}
	flatten(p.root)
	return strings.TrimSpace(render.InnerText(p.root)), tables.err
}

// tidy removes what is not shown as text, and makes plain blocks of tables that only lay out the page.
func tidy(parent *html.Node) {
	for node, next := parent.FirstChild, (*html.Node)(nil); node != nil; node = next {
		next = node.NextSibling
		switch {
		case node.Type == html.TextNode:
		case node.Type != html.ElementNode || isMachinery(node) || isHidden(node):
			parent.RemoveChild(node)
		default:
			tidy(node)
			keepApart(node)
		}
	}
	if parent.DataAtom == atom.Table && isLayout(parent) {
		dissolve(parent)
	}
}

func isMachinery(node *html.Node) bool {
	switch node.DataAtom {
	case atom.Head, atom.Title, atom.Script, atom.Style, atom.Noscript, atom.Noframes, atom.Noembed, atom.Iframe, atom.Svg, atom.Datalist,
		atom.Input, atom.Textarea, atom.Link, atom.Meta:
		return true
	case atom.Template:
		return !has(node, "shadowrootmode")
	}
	return false
}

// isHidden sees only what the markup itself hides. It spares the whole page, which is hidden
// only until it has loaded, and tabs and sections that a click opens.
func isHidden(node *html.Node) bool {
	if len(node.Attr) == 0 || node.DataAtom == atom.Html || node.DataAtom == atom.Body || attr(node, "role") == "tabpanel" {
		return false
	}
	if has(node, "hidden") {
		return attr(node, "hidden") != "until-found"
	}
	return strings.Contains(strings.ReplaceAll(strings.ToLower(attr(node, "style")), " ", ""), "display:none")
}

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

func rename(node *html.Node, tag atom.Atom) {
	node.DataAtom, node.Data = tag, tag.String()
}

func element(tag atom.Atom, text string) *html.Node {
	node := &html.Node{Type: html.ElementNode, DataAtom: tag, Data: tag.String()}
	if text != "" {
		node.AppendChild(&html.Node{Type: html.TextNode, Data: text})
	}
	return node
}

func oneLine(text string) string {
	return strings.Join(strings.Fields(text), " ")
}
