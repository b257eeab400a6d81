package auto

import (
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html/atom"

	"apimemcp/runtime/static/dom"
	"apimemcp/runtime/web"
)

// Signature identifies what could make a page differ in Chromium from the page as served:
// its host, its encoding, its code, and the structure of the data that this code can find.
func Signature(document *dom.Document, encoding, pageURL string) string {
	page, err := url.Parse(pageURL)
	if err != nil {
		page = &url.URL{}
	}
	reader := signatureReader{page: page, base: page, code: add(add(emptyDigest, page.Hostname()), encoding)}
	for element := range document.Elements() {
		reader.read(element)
	}
	if !reader.scripted {
		reader.triggers = nil
	}
	return reader.code.addSet(reader.triggers).String()
}

type signatureReader struct {
	page, base *url.URL
	// code digests the scripts in their order.
	code digest
	// triggers are what scripts act on. They repeat with the page's items, so they form a set.
	triggers []digest
	scripted bool
}

// unpromptedEvents fire with no one at the keyboard.
var unpromptedEvents = []string{
	"onload", "onerror", "onpageshow", "onfocus", "ontoggle", "onanimationstart", "onanimationend", "onloadstart", "onbegin", "onscroll",
}

func (r *signatureReader) read(element *dom.Node) {
	switch {
	case element.Name == "script":
		r.readScript(element)
		return
	case element.Tag == atom.Base:
		if base, err := web.Resolve(r.page, attribute(element, "href")); err == nil && r.base == r.page {
			r.base = base
		}
	case element.Tag == atom.Iframe || element.Tag == atom.Frame || element.Tag == atom.Object || element.Tag == atom.Embed:
		// Only a frame of the page's own origin can reach into it.
		if address := r.address(attribute(element, "src") + attribute(element, "data")); element.HasAttr("srcdoc") || !strings.HasPrefix(address, "http") {
			path, _, _ := strings.Cut(address, "?")
			r.scripted = true
			r.trigger("frame", add(add(emptyDigest, path), attribute(element, "srcdoc")))
		}
	case element.IsCustom():
		r.trigger(element.Name, 0)
	case isMountPoint(element):
		r.trigger(nameOf(element), 0)
	}
	for _, attr := range element.Attrs {
		if strings.HasPrefix(attr.Key, "on") && slices.Contains(unpromptedEvents, attr.Key) {
			r.scripted = true
			r.trigger(attr.Key, structureOf(attr.Val, 0))
		} else if isJSON(attr.Val) {
			r.trigger(attr.Key, structureOf(attr.Val, 0))
		}
	}
}

func (r *signatureReader) trigger(name string, structure digest) {
	r.triggers = append(r.triggers, add(emptyDigest, name).addDigest(structure))
}

func (r *signatureReader) readScript(script *dom.Node) {
	kind := strings.ToLower(strings.TrimSpace(attribute(script, "type")))
	source, external := script.Attr("src")
	if script.Namespace == dom.SVG {
		source = attribute(script, "href") + attribute(script, "xlink:href")
		external = source != ""
	}
	isCode := kind == "" || kind == "module" || kind == "importmap" || (strings.Contains(kind, "script") && !strings.Contains(kind, "json"))
	if script.HasAttr("nomodule") {
		kind += " nomodule"
	}
	switch {
	case !isCode && (strings.Contains(kind, "json") || isJSON(script.TextContent())):
		r.trigger(kind+nameOf(script), structureOf(script.TextContent(), 0))
	case !isCode:
		r.trigger(kind+nameOf(script), 0)
	case external:
		r.scripted, r.code = true, add(add(r.code, kind), r.address(source))
	case kind == "importmap":
		r.code = add(r.code, script.TextContent())
	default:
		r.scripted, r.code = true, add(r.code, kind).addDigest(structureOf(script.TextContent(), 0))
	}
}

// address spells a reference the same from every page of a site.
func (r *signatureReader) address(reference string) string {
	target, err := web.Resolve(r.base, reference)
	switch {
	case err != nil:
		return reference
	case web.Origin(target) == web.Origin(r.page):
		return target.RequestURI()
	}
	return target.String()
}

// isMountPoint finds the named, empty container that a script fills on a page that is only a shell.
func isMountPoint(element *dom.Node) bool {
	switch element.Tag {
	case atom.Div, atom.Main, atom.Ul, atom.Ol, atom.Table, atom.Tbody:
		return element.FirstElementChild() == nil && element.HasAttr("id") && strings.TrimSpace(element.TextContent()) == ""
	}
	return false
}

// nameOf is an element's id without the digits, which tend to count items.
func nameOf(element *dom.Node) string {
	return "#" + strings.Map(dropDigit, attribute(element, "id"))
}

func dropDigit(r rune) rune {
	if '0' <= r && r <= '9' {
		return -1
	}
	return r
}

func attribute(element *dom.Node, name string) string {
	value, _ := element.Attr(name)
	return value
}
