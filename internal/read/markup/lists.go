package markup

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// listTypes has the type attribute that says the same as a list-style-type.
var listTypes = map[string]string{
	"decimal": "1", "lower-alpha": "a", "lower-latin": "a", "upper-alpha": "A", "upper-latin": "A", "lower-roman": "i", "upper-roman": "I",
}

// numberItems rewrites a list that does not count up in digits, which is all that Markdown does.
func numberItems(list *html.Node, own style) {
	items, step, first := children(list, atom.Li), 1, 1
	if has(list, "reversed") {
		step, first = -1, len(items)
	}
	number, kind := integer(list, "start", first), cmp.Or(listTypes[own.get("list-style-type")], attr(list, "type"))
	setAttr(list, "start", strconv.Itoa(number))
	isLettered := Numeral(1, kind) != "1"
	if !isLettered && step == 1 && !slices.ContainsFunc(items, func(item *html.Node) bool { return has(item, "value") }) {
		return
	}
	if rename(list, atom.Div); isLettered {
		rename(list, atom.Ul)
	}
	for _, item := range items {
		number = integer(item, "value", number)
		if removeAttrs(item, "value"); isLettered {
			label(item, Numeral(number, kind))
		} else {
			setAttr(wrap(item, atom.Ol), "start", strconv.Itoa(number))
		}
		number += step
	}
}

// label writes an item's number on its first line.
func label(item *html.Node, numeral string) {
	if strings.TrimSpace(textOf(item)) == "" {
		return
	}
	line := item
	for node := line.FirstChild; node != nil; {
		if node.DataAtom == atom.P || node.DataAtom == atom.Div {
			line, node = node, node.FirstChild
			continue
		}
		if node.Type != html.TextNode || strings.TrimSpace(node.Data) != "" {
			break
		}
		node = node.NextSibling
	}
	insertText(line, numeral+". ", line.FirstChild)
}

// Numeral writes a number as a list of that type attribute does: in letters for a and A, in Roman for i and I, and else in digits.
func Numeral(number int, kind string) string {
	const letters, maxRoman = 26, 3999
	text := ""
	switch lower := strings.ToLower(kind); {
	case number > 0 && lower == "a":
		for ; number > 0; number = (number - 1) / letters {
			text = string(rune('a'+(number-1)%letters)) + text
		}
	case number > 0 && number <= maxRoman && lower == "i":
		signs := strings.Fields("m cm d cd c xc l xl x ix v iv i")
		for i, value := range []int{1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1} {
			text, number = text+strings.Repeat(signs[i], number/value), number%value
		}
	default:
		return strconv.Itoa(number)
	}
	if kind == "A" || kind == "I" {
		return strings.ToUpper(text)
	}
	return text
}
