package markup

import (
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"apimemcp/internal/read/markup/stylesheet"
)

var contentPart = regexp.MustCompile(`^\s*(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|(attr|counters?)\(([^)]*)\))`)

// hasText reports whether a value of the content property may write anything.
func hasText(content string) bool {
	return strings.ContainsAny(content, `"'(`) && content != `""` && content != "''"
}

// counter is one of CSS, which lasts until the element in which it was started ends.
type counter struct {
	name  string
	value int
	scope *html.Node
}

// counters has those that are in scope, the innermost last.
type counters []counter

// count does what an element's style says to them.
func (c *counters) count(node *html.Node, own style) {
	const maxCounters = 1000
	for _, property := range []string{"counter-reset", "counter-increment"} {
		words, resets := strings.Fields(own.get(property)), property == "counter-reset"
		for i, name := range words {
			if _, err := strconv.Atoi(name); err == nil || name == "none" || len(*c) == maxCounters {
				continue
			}
			at := len(*c) - 1
			for at >= 0 && (*c)[at].name != name {
				at--
			}
			if at < 0 || (resets && (*c)[at].scope != node.Parent) {
				at, *c = len(*c), append(*c, counter{name: name, scope: node.Parent})
			}
			if amount, err := strconv.Atoi(words[min(i+1, len(words)-1)]); resets {
				(*c)[at].value = amount
			} else if err == nil {
				(*c)[at].value += amount
			} else {
				(*c)[at].value++
			}
		}
	}
}

// leave ends those that a parent's children started.
func (c *counters) leave(parent *html.Node) {
	for len(*c) > 0 && (*c)[len(*c)-1].scope == parent {
		*c = (*c)[:len(*c)-1]
	}
}

// write gives counter(name, style), or with all set counters(name, separator, style).
func (c *counters) write(arguments []string, all bool) string {
	var numerals []string
	for _, counted := range *c {
		if counted.name == arguments[0] {
			numerals = append(numerals, Numeral(counted.value, listTypes[arguments[len(arguments)-1]]))
		}
	}
	if all && len(arguments) > 1 {
		return strings.Join(numerals, strings.Trim(arguments[1], `"'`))
	}
	return strings.Join(numerals[max(len(numerals)-1, 0):], "")
}

// generatedText is what the content property writes beside an element. It is empty for a picture, and for the number that a list's item has anyway.
func (c *counters) generatedText(content string, owner *html.Node) string {
	var text strings.Builder
	// What follows a slash is for screen readers.
	for content != "" && !strings.HasPrefix(strings.TrimSpace(content), "/") {
		part := contentPart.FindStringSubmatch(content)
		if part == nil {
			return ""
		}
		switch arguments := stylesheet.Split(part[4], ","); {
		case arguments == nil:
			text.WriteString(stylesheet.Unescape(part[1] + part[2]))
		case part[3] == "attr":
			text.WriteString(attr(owner, arguments[0]))
		case owner.Parent.DataAtom == atom.Ol:
			return ""
		default:
			text.WriteString(c.write(arguments, part[3] == "counters"))
		}
		content = content[len(part[0]):]
	}
	return text.String()
}
