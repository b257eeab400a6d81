package static

import (
	"slices"
	"strings"

	"golang.org/x/net/html/atom"

	"apimemcp/runtime/static/dom"
)

// Next is the way to a listing's next page. It is zero on the last page.
type Next struct {
	URL string
	// NeedsClick is set for a control that only a script could make lead anywhere.
	NeedsClick bool
	// IsButton tells such a control from a link without an address.
	IsButton bool
}

// next follows script/pager.js, but knows only the markup's own ways to hide a control.
func (r *realm) next() Next {
	for _, match := range r.locate("paginate.next selector", r.job.NextSelector) {
		control := controlOf(match)
		if !isUsable(control) {
			continue
		}
		href, _ := control.Attr("href")
		if href = strings.TrimSpace(href); href == "" || href[0] == '#' || strings.HasPrefix(dom.LowerASCII(href), "javascript:") {
			return Next{NeedsClick: true, IsButton: control.Tag == atom.Button || control.Tag == atom.Input}
		}
		return Next{URL: r.resolve(control, href).href}
	}
	return Next{}
}

// controlOf finds the link or button that is, surrounds or alone lies within an element.
func controlOf(element *dom.Node) *dom.Node {
	isControl := func(node *dom.Node) bool {
		return slices.Contains([]atom.Atom{atom.A, atom.Button, atom.Input, atom.Link}, node.Tag)
	}
	for around := element; around != nil; around = around.ParentElement() {
		if isControl(around) {
			return around
		}
	}
	inner := slices.DeleteFunc(slices.Collect(element.Elements()), func(node *dom.Node) bool { return !isControl(node) })
	if len(inner) == 1 {
		return inner[0]
	}
	return element
}

func isUsable(control *dom.Node) bool {
	for element := control; element != nil && control.Tag != atom.Link; element = element.ParentElement() {
		state, _ := element.Attr("aria-disabled")
		style, _ := element.Attr("style")
		style = dom.LowerASCII(strings.ReplaceAll(style, " ", ""))
		if state == "true" || element.HasClass("disabled") || slices.ContainsFunc([]string{"disabled", "hidden", "inert"}, element.HasAttr) ||
			strings.Contains(style, "display:none") || strings.Contains(style, "visibility:hidden") {
			return false
		}
	}
	return true
}
