package selector

import (
	"slices"
	"strings"

	"golang.org/x/net/html/atom"

	"apimemcp/runtime/static/dom"
)

// stateTest is a pseudo-class without arguments.
type stateTest func(*dom.Node) (bool, error)

func stateNamed(name string) stateTest {
	if name == "checked" {
		return isChecked
	}
	holds := plainStateNamed(name)
	if holds == nil {
		return nil
	}
	return func(el *dom.Node) (bool, error) { return holds(el), nil }
}

func plainStateNamed(name string) func(*dom.Node) bool {
	switch name {
	case "root":
		return func(el *dom.Node) bool { return el.Parent != nil && el.Parent.Type == dom.DocumentNode }
	case "empty":
		return isEmpty
	case "first-child":
		return func(el *dom.Node) bool { return el.PrevElementSibling() == nil }
	case "last-child":
		return func(el *dom.Node) bool { return el.NextElementSibling() == nil }
	case "only-child":
		return func(el *dom.Node) bool { return el.PrevElementSibling() == nil && el.NextElementSibling() == nil }
	case "first-of-type":
		return func(el *dom.Node) bool { return !hasTwin(el, previousSibling) }
	case "last-of-type":
		return func(el *dom.Node) bool { return !hasTwin(el, nextSibling) }
	case "only-of-type":
		return func(el *dom.Node) bool { return !hasTwin(el, previousSibling) && !hasTwin(el, nextSibling) }
	case "link", "any-link", "-webkit-any-link":
		return isLink
	case "visited":
		return func(*dom.Node) bool { return false }
	case "disabled":
		return (*dom.Node).Disabled
	case "enabled":
		return func(el *dom.Node) bool { return el.Disableable() && !el.Disabled() }
	case "required":
		return isRequired
	case "optional":
		return isOptional
	case "defined":
		return func(el *dom.Node) bool { return !el.IsCustom() }
	case "open":
		return func(el *dom.Node) bool {
			return (el.Tag == atom.Details || el.Tag == atom.Dialog) && el.HasAttr("open")
		}
	}
	return nil
}

func isEmpty(el *dom.Node) bool {
	for n := range el.Children() {
		if n.Type == dom.ElementNode || n.Type == dom.TextNode && n.Data != "" {
			return false
		}
	}
	return true
}

func hasTwin(el *dom.Node, direction relation) bool {
	for sibling := direction.from(el); sibling != nil; sibling = direction.from(sibling) {
		if typeOf(sibling) == typeOf(el) {
			return true
		}
	}
	return false
}

func isLink(el *dom.Node) bool {
	if el.Name == "a" && el.Namespace != dom.HTML {
		return el.Namespace == dom.SVG && slices.ContainsFunc(el.Attrs, func(a dom.Attr) bool { return dom.AttrLocalName(a) == "href" })
	}
	return (el.Tag == atom.A || el.Tag == atom.Area) && el.HasAttr("href")
}

func isChecked(el *dom.Node) (bool, error) {
	if el.Tag == atom.Option {
		return el.Selected()
	}
	if el.Tag == atom.Input && (el.InputType() == "checkbox" || el.InputType() == "radio") {
		return el.Checked()
	}
	return false, nil
}

func isRequired(el *dom.Node) bool {
	if el.Tag == atom.Input {
		return el.HasAttr("required") && !dom.HasToken("hidden range color submit image reset button", el.InputType())
	}
	return (el.Tag == atom.Select || el.Tag == atom.Textarea) && el.HasAttr("required")
}

func isOptional(el *dom.Node) bool {
	switch el.Tag {
	case atom.Input, atom.Select, atom.Textarea, atom.Button:
		return !isRequired(el)
	}
	return false
}

func (m *matcher) inLanguage(code string, el *dom.Node) bool {
	for ; el != nil; el = el.ParentElement() {
		language, found := el.Attr("xml:lang")
		if !found || el.Namespace == dom.HTML {
			language, found = el.Attr("lang")
		}
		if !found {
			continue
		}
		if el.Namespace == dom.MathML || language != "" && !isPlainLanguage(language) {
			m.fail(decline(m.selector.text, "meets the unusual language code %.40q on <%s>", language, el.Name))
		}
		return strings.HasPrefix(dom.LowerASCII(language)+"-", code+"-")
	}
	m.fail(decline(m.selector.text, "asks for the language of an element that has no lang attribute above it"))
	return false
}

// isPlainLanguage accepts codes such as "en" and "zh-Hant-TW".
func isPlainLanguage(code string) bool {
	allowed := "abcdefghijklmnopqrstuvwxyz"
	for part := range strings.SplitSeq(dom.LowerASCII(code), "-") {
		if part == "" || len(part) > 8 || strings.Trim(part, allowed) != "" {
			return false
		}
		allowed = "abcdefghijklmnopqrstuvwxyz0123456789"
	}
	return true
}
