package static

import (
	"iter"
	"strings"

	"github.com/dop251/goja"
	"golang.org/x/net/html/atom"

	"apimemcp/runtime/static/dom"
)

func documentMembers() members {
	all := func(test func(*dom.Node) bool) *member {
		return collection("HTMLCollection", func(o *object) iter.Seq[*dom.Node] { return filter(o.node.Elements(), test) })
	}
	tagged := func(tag atom.Atom) *member {
		return tagCollection(func(document *dom.Node) iter.Seq[*dom.Node] { return withTag(document.Elements(), tag) })
	}
	// ofPage is a member that we model only for the page's own document.
	ofPage := func(get func(o *object) any) *member {
		return getter(func(o *object) any {
			if o.node.Doc != o.page.Document {
				o.decline("this member of a document made by the script", useBrowser)
			}
			return get(o)
		})
	}
	address := getter(func(o *object) any { return o.urlOf(o.node.Doc).href })
	encoding := ofPage(characterSet)
	return members{
		"documentElement": getter(func(o *object) any { return o.node.FirstElementChild() }),
		"head":            getter(func(o *object) any { return o.node.Doc.Head() }),
		"body":            getter(func(o *object) any { return o.node.Doc.Body() }),
		"doctype": getter(func(o *object) any {
			return first(filter(o.node.Children(), func(node *dom.Node) bool { return node.Type == dom.DoctypeNode }))
		}),
		"title": getter(func(o *object) any { return collapseSpace(childText(first(withTag(o.node.Elements(), atom.Title)))) }),
		"dir":   getter(func(o *object) any { return directionOf(o.node.FirstElementChild()) }),
		"compatMode": getter(func(o *object) any {
			if o.node.Doc.Quirks {
				return "BackCompat"
			}
			return "CSS1Compat"
		}),
		"URL": address, "documentURI": address,
		"characterSet": encoding, "charset": encoding, "inputEncoding": encoding,
		"contentType": ofPage(func(o *object) any { return o.page.response.MediaType() }),
		"domain":      ofPage(func(o *object) any { return o.pageURL().parsed().Hostname() }),
		"referrer":    ofPage(func(*object) any { return "" }),
		"defaultView": ofPage(func(o *object) any { return o.global("window") }),
		// Nothing is left to load, so a script that waits for the page goes on at once.
		"readyState": getter(func(*object) any { return "complete" }),

		"images":  tagged(atom.Img),
		"forms":   tagged(atom.Form),
		"scripts": tagged(atom.Script),
		"embeds":  tagged(atom.Embed),
		"anchors": all(func(element *dom.Node) bool { return element.Tag == atom.A && element.HasAttr("name") }),
		"links": all(func(element *dom.Node) bool {
			return (element.Tag == atom.A || element.Tag == atom.Area) && element.HasAttr("href")
		}),

		"getElementById":     method(1, getElementByID),
		"getElementsByName":  method(1, getElementsByName),
		"evaluate":           method(2, evaluate),
		"createTreeWalker":   method(1, func(o *object, call goja.FunctionCall) any { return o.newObject("TreeWalker", o.newWalker(call)) }),
		"createNodeIterator": method(1, func(o *object, call goja.FunctionCall) any { return o.newObject("NodeIterator", o.newWalker(call)) }),
	}
}

func documentLocation(o *object) any {
	if o.node.Doc != o.page.Document {
		return nil
	}
	return o.global("location")
}

func characterSet(o *object) any {
	if !o.page.encodingKnown {
		o.decline("reading the encoding of a page that does not declare it", useBrowser)
	}
	switch name := o.page.Encoding; {
	case name == "shift_jis":
		return "Shift_JIS"
	case name == "big5":
		return "Big5"
	case hasAnyPrefix(name, "windows", "gb18030", "mac", "x-"):
		return name
	default:
		return strings.ToUpper(name)
	}
}

// childText joins the text nodes directly below a node, which may be nil.
func childText(parent *dom.Node) string {
	if parent == nil {
		return ""
	}
	var parts []string
	for child := range parent.Children() {
		if child.Type == dom.TextNode {
			parts = append(parts, child.Data)
		}
	}
	return strings.Join(parts, "")
}

func collapseSpace(text string) string { return strings.Join(dom.Tokens(text), " ") }

// noteNames lets a property lookup on a document or form skip, nearly always, the search for
// an element of that name.
func (r *realm) noteNames(root *dom.Node) {
	for node := root; node != nil; node = node.Next(root) {
		if node.Content != nil {
			r.noteNames(node.Content)
		}
		r.noteName(node)
	}
}

func (r *realm) noteName(element *dom.Node) {
	switch element.Tag {
	case atom.Embed, atom.Form, atom.Iframe, atom.Img:
	case atom.Base:
		r.sawBase = true
		return
	default:
		if !isControl(element) {
			return
		}
	}
	for _, attribute := range element.Attrs {
		if (attribute.Key == "name" || attribute.Key == "id") && attribute.Val != "" {
			if r.names == nil {
				r.names = map[string]bool{}
			}
			r.names[attribute.Val] = true
		}
	}
}

func documentNamed(o *object, name string) goja.Value {
	if !o.names[name] || o.node.Doc != o.page.Document {
		return nil
	}
	return o.oneOrMany("HTMLCollection", filter(o.node.Elements(), func(element *dom.Node) bool {
		switch element.Tag {
		case atom.Form:
			return attr(element, "name") == name
		case atom.Img:
			return attr(element, "name") == name || attr(element, "id") == name && attr(element, "name") != ""
		case atom.Iframe, atom.Embed, atom.Object:
			if attr(element, "name") == name || element.Tag == atom.Object && attr(element, "id") == name {
				o.decline("document."+name+", which on this page names an embedded frame or object", useBrowser)
			}
		}
		return false
	}))
}

func parseFromString(o *object, call goja.FunctionCall) any {
	markup, mediaType := o.string(call.Argument(0)), o.string(call.Argument(1))
	if mediaType != "text/html" {
		o.decline("DOMParser for "+mediaType, `Parse it as "text/html", or set the template's engine to "browser".`)
	}
	document, err := dom.Parse(markup, dom.Options{Inert: true, Interrupt: o.ctx.Err})
	o.check(err)
	o.adoptURL(document, o.page.Document)
	return &document.Node
}
