package selector

import (
	"strings"

	"apimemcp/runtime/static/dom"
)

// pseudo reads what follows a colon.
func (p *parser) pseudo() (test, error) {
	doubled := p.peek(0).is(":")
	if doubled {
		p.take()
	}
	t := p.take()
	name := dom.LowerASCII(t.text)
	switch {
	case t.kind != identToken && t.kind != functionToken:
		return test{}, p.invalid()
	case isLibraryExtension(name):
		return test{}, &SyntaxError{Selector: p.selector.text, Pseudo: name}
	case doubled || dom.HasToken(legacyPseudoElements, name):
		return p.pseudoElement(name, t.kind)
	case t.kind == functionToken:
		return p.inside(t).pseudoFunction(name)
	case name == "scope":
		return p.scope(), nil
	case dom.HasToken(pseudoFunctions, name):
		return test{}, p.invalid()
	}
	if state := stateNamed(name); state != nil {
		return test{kind: inState, state: state}, nil
	}
	return test{}, p.decline("uses :%s", name)
}

const (
	legacyPseudoElements = "before after first-line first-letter"
	pseudoElements       = legacyPseudoElements + " marker placeholder selection backdrop file-selector-button"
	pseudoFunctions      = "is where not has lang nth-child nth-last-child nth-of-type nth-last-of-type"
)

// isLibraryExtension lists what jQuery, Playwright, Scrapy and the like add to CSS.
// Any other name that we do not know may be one that Chromium does.
func isLibraryExtension(name string) bool {
	switch name {
	case "above", "animated", "attr", "below", "button", "checkbox", "contains", "containsown", "eq", "even", "file",
		"first", "gt", "has-text", "haschild", "header", "hidden", "icontains", "image", "input", "last", "left-of",
		"lt", "matches", "matchesown", "near", "nth", "nth-match", "odd", "parent", "password", "radio", "reset",
		"right-of", "selected", "submit", "text", "text-is", "text-matches", "visible", "-soup-contains":
		return true
	}
	return false
}

func (p *parser) pseudoElement(name string, kind tokenKind) (test, error) {
	switch {
	case kind != identToken || !dom.HasToken(pseudoElements, name):
		return test{}, p.decline("uses ::%s", name)
	case p.nested || !p.atEnd():
		return test{}, p.decline("has ::%s elsewhere than at its end", name)
	}
	return test{kind: never}, nil
}

// pseudoFunction reads the arguments of a pseudo-class.
func (p *parser) pseudoFunction(name string) (t test, err error) {
	switch name {
	case "is", "where":
		t.kind = anyOf
		t.list, err = p.commaSeparated((*parser).chain, true)
	case "not":
		t.kind = noneOf
		t.list, err = p.list()
	case "has":
		if p.inHas {
			return t, p.invalid()
		}
		t.kind, p.inHas = anyOf, true
		t.list, err = p.commaSeparated((*parser).relativeChain, false)
	case "nth-child", "nth-last-child", "nth-of-type", "nth-last-of-type":
		t.kind = atPosition
		t.position, err = p.position(strings.Contains(name, "last"), strings.HasSuffix(name, "type"))
	case "lang":
		p.skipSpace()
		code := p.take()
		if code.kind != identToken || !p.atEnd() || !isPlainLanguage(code.text) {
			return t, p.decline("gives :lang() something other than one language code")
		}
		t = test{kind: inLanguage, value: dom.LowerASCII(code.text)}
	default:
		if name == "scope" || stateNamed(name) != nil {
			return t, p.invalid()
		}
		return t, p.decline("uses :%s()", name)
	}
	return t, err
}
