package selector

import (
	"strings"

	"apimemcp/runtime/static/dom"
)

type attributeTest struct {
	name         string
	anyNamespace bool
	// operator is the operator's first character, or 0 if presence is enough.
	operator           byte
	value              string
	folds, foldsOnHTML bool
}

func (t *attributeTest) matches(el *dom.Node) bool {
	for i := range el.Attrs {
		a := &el.Attrs[i]
		var sameName bool
		if el.Namespace == dom.HTML {
			sameName = a.Key == t.name
		} else {
			sameName = (t.anyNamespace || a.Namespace == "") && dom.EqualFoldASCII(dom.AttrLocalName(*a), t.name)
		}
		if sameName && t.accepts(a.Val, t.folds || t.foldsOnHTML && el.Namespace == dom.HTML) {
			return true
		}
	}
	return false
}

func (t *attributeTest) accepts(got string, fold bool) bool {
	want := t.value
	if fold {
		got, want = dom.LowerASCII(got), dom.LowerASCII(want)
	}
	switch t.operator {
	case '=':
		return got == want
	case '~':
		return dom.HasToken(got, want)
	case '|':
		rest, ok := strings.CutPrefix(got, want)
		return ok && (rest == "" || rest[0] == '-')
	case '^':
		return want != "" && strings.HasPrefix(got, want)
	case '$':
		return want != "" && strings.HasSuffix(got, want)
	case '*':
		return want != "" && strings.Contains(got, want)
	}
	return true
}

// hasCaselessValue lists the attributes whose values HTML has selectors compare in any case.
func hasCaselessValue(name string) bool {
	switch name {
	case "accept", "accept-charset", "align", "alink", "axis", "bgcolor", "charset", "checked", "clear", "codetype",
		"color", "compact", "declare", "defer", "dir", "direction", "disabled", "enctype", "face", "frame", "hreflang",
		"http-equiv", "lang", "language", "link", "media", "method", "multiple", "nohref", "noresize", "noshade",
		"nowrap", "readonly", "rel", "rev", "rules", "scope", "scrolling", "selected", "shape", "target", "text",
		"type", "valign", "valuetype", "vlink":
		return true
	}
	return false
}
