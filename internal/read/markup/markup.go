// Package markup turns HTML into Markdown or plain text, and finds a page's article.
package markup

import (
	"net/url"
	"strings"

	"codeberg.org/readeck/go-readability/v2/render"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"apimemcp/internal/read/messages"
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

// Parse reads the page that is at address. If load is nil, it goes without the sheets that it links.
func Parse(text string, address *url.URL, load SheetLoader) (*Page, error) {
	return parseNested(text, address, load, 0)
}

func parseNested(text string, address *url.URL, load SheetLoader, nesting int) (*Page, error) {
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
	applyStyles(root, page.base, load)
	composeShadows(root)
	page.fillHeldFrames(load, nesting)
	return page, nil
}

func errTooLarge() error {
	return messages.Fault(fault.TooLarge, "markup.tooLarge", messages.Values{"MB": MaxBytes >> 20})
}

// HTML writes the tree out.
func (p *Page) HTML() (string, error) {
	for node := range p.root.Descendants() {
		removeAttrs(node, styleAttribute)
	}
	var text strings.Builder
	err := html.Render(&text, p.root)
	return text.String(), err
}

// Text is what a person would read, with tabs between the cells of a table.
func (p *Page) Text() (string, error) {
	restyle(p.root)
	tidy(p.root)
	spellOut(p.root)
	tables := &tableWriter{join: tabbedTable, cell: render.InnerText}
	var flatten func(parent *html.Node)
	flatten = func(parent *html.Node) {
		for node := range parent.ChildNodes() {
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
		joinScripts(node)
		switch next = node.NextSibling; {
		case node.Type == html.TextNode:
		case node.Type != html.ElementNode || isMachinery(node):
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
		atom.Input, atom.Textarea, atom.Link, atom.Meta, atom.Template, atom.Video, atom.Audio, atom.Canvas, atom.Rp:
		return true
	}
	return false
}
