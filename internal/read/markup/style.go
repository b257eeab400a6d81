package markup

import (
	"slices"
	"strings"

	"golang.org/x/net/html"

	"apimemcp/internal/read/markup/stylesheet"
)

// styleAttribute is where the cascade leaves an element's style.
const styleAttribute = "resolved style"

// style has a line "property:value" for each declaration, the strongest first. Every pass over a page asks for it, so it needs no parsing.
type style string

func styleOf(node *html.Node) style {
	return style(attr(node, styleAttribute))
}

// get is empty for a property that is not set.
func (s style) get(property string) string {
	if s == "" {
		return ""
	}
	_, value, _ := strings.Cut(string(s), "\n"+property+":")
	value, _, _ = strings.Cut(value, "\n")
	return value
}

func (s style) is(property string, values ...string) bool {
	return slices.Contains(values, s.get(property))
}

// with overrides a property.
func (s style) with(property, value string) style {
	return style("\n"+property+":"+value) + s
}

// resolve takes rules with the weakest first.
func resolve(rules []*stylesheet.Rule, variable func(name string) string) style {
	var text strings.Builder
	for _, important := range []bool{true, false} {
		for _, rule := range slices.Backward(rules) {
			for _, d := range slices.Backward(rule.Declarations) {
				if d.Important == important {
					for _, part := range []string{"\n", d.Property, ":", strings.ReplaceAll(stylesheet.Substitute(d.Value, variable), "\n", " ")} {
						text.WriteString(part)
					}
				}
			}
		}
	}
	return style(text.String())
}

// isPositive reports whether a value starts with a number above zero.
func isPositive(value string) bool {
	value = strings.TrimLeft(strings.TrimPrefix(value, "calc("), "0.")
	return value != "" && value[0] >= '1' && value[0] <= '9'
}

func isZero(value string) bool {
	return strings.HasPrefix(value, "0") && !isPositive(value)
}
