package static

import (
	"fmt"
	"strings"

	"golang.org/x/net/html/atom"

	"apimemcp/runtime/static/dom"
)

// nextURL is the address of the next page, or "" if the link is absent, hidden or disabled.
func (r *realm) nextURL() string {
	control := r.locate("paginate.next selector", r.job.NextSelector)
	if control == nil || isOff(control) {
		return ""
	}
	link := linkOf(control)
	href := ""
	if link != nil {
		if isOff(link) {
			return ""
		}
		href, _ = link.Attr("href")
		href = strings.TrimSpace(href)
	}
	if href == "" || href[0] == '#' || strings.HasPrefix(dom.LowerASCII(href), "javascript:") {
		r.decline(fmt.Sprintf("paging by %q, which needs a click because it is no plain link", r.job.NextSelector), useBrowser)
	}
	return r.resolve(link, href).href
}

// linkOf finds the link that is, surrounds or lies within a control.
func linkOf(control *dom.Node) *dom.Node {
	if control.Tag == atom.A || control.Tag == atom.Link {
		return control
	}
	if around := control.Ancestor(atom.A); around != nil {
		return around
	}
	for inner := range control.Elements() {
		if inner.Tag == atom.A {
			return inner
		}
	}
	return nil
}

func isOff(control *dom.Node) bool {
	for element := control; element != nil; element = element.ParentElement() {
		if state, _ := element.Attr("aria-disabled"); state == "true" || element.HasAttr("hidden") || element.HasAttr("disabled") {
			return true
		}
	}
	parent := control.ParentElement()
	return control.HasClass("disabled") || (parent != nil && parent.HasClass("disabled"))
}
