package static

import (
	"regexp"
	"strings"
	"sync"

	"github.com/dop251/goja"

	"apimemcp/runtime/static/dom"
)

// Chromium rewrites the values in a style attribute and drops those that it finds invalid. We
// read a few properties, and only values that are plainly valid and come out as they went in.
var plainStyles = sync.OnceValue(func() map[string]*regexp.Regexp {
	size := regexp.MustCompile(`^(auto|(0|[1-9]\d{0,2})(\.\d{0,2}[1-9])?(px|%|em|rem)|[1-9]\d{3,4}px)$`)
	return map[string]*regexp.Regexp{
		"display":          regexp.MustCompile(`^(none|block|inline|inline-block|flex|inline-flex|grid|table|table-row|table-cell|list-item|contents)$`),
		"visibility":       regexp.MustCompile(`^(visible|hidden|collapse)$`),
		"width":            size,
		"height":           size,
		"background-image": regexp.MustCompile(`^(?:none|(?i:url)\( *(?:"([^"\x00-\x1f\x7f]+)"|'([^'"\x00-\x1f\x7f]+)'|([^"'()\x00-\x20\x7f]+)) *\))$`),
	}
})

func styleMembers() members {
	made := members{"getPropertyValue": method(1, func(o *object, call goja.FunctionCall) any {
		return inlineStyle(o, dom.LowerASCII(o.string(call.Argument(0))))
	})}
	for property := range plainStyles() {
		made[property] = getter(func(o *object) any { return inlineStyle(o, property) })
		made[camelCase(property)] = made[property]
	}
	return made
}

func inlineStyle(o *object, property string) string {
	plain := plainStyles()[property]
	declarations, ok := splitDeclarations(attr(o.node, "style"))
	if plain == nil || !ok || len(declarations) > 0 && !allowsInline(o.page.policy("style-src-attr", "style-src", "default-src")) {
		o.declineStyle(property)
	}
	shorthand, _, _ := strings.Cut(property, "-")
	found := ""
	for _, declaration := range declarations {
		name, value, _ := strings.Cut(declaration, ":")
		name, value = dom.LowerASCII(strings.Trim(name, asciiSpace)), strings.Trim(value, asciiSpace)
		if name != property && name != shorthand && name != "all" {
			continue
		}
		if property != "background-image" {
			value = dom.LowerASCII(value)
		}
		parts := plain.FindStringSubmatch(value)
		if name != property || parts == nil {
			o.declineStyle(property)
		}
		if found = value; strings.HasSuffix(value, ")") {
			found = `url("` + parts[1] + parts[2] + parts[3] + `")`
		}
	}
	return found
}

func (r *realm) declineStyle(property string) {
	r.decline("this element's style."+camelCase(property), `Read getAttribute("style"), or set the template's engine to "browser".`)
}

// splitDeclarations fails on comments, escapes, blocks and anything left open.
func splitDeclarations(style string) (declarations []string, ok bool) {
	var quote byte
	depth, start := 0, 0
	for i := range len(style) {
		switch c := style[i]; {
		case c == '\\', quote != 0 && c < ' ':
			return nil, false
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'':
			quote = c
		case c == '(':
			depth++
		case c == ')' && depth > 0:
			depth--
		case strings.IndexByte("{}[]@)", c) >= 0 && depth == 0, strings.HasPrefix(style[i:], "/*"):
			return nil, false
		case c == ';' && depth == 0:
			declarations, start = append(declarations, style[start:i]), i+1
		}
	}
	if start < len(style) {
		declarations = append(declarations, style[start:])
	}
	return declarations, quote == 0 && depth == 0
}
