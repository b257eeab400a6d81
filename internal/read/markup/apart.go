package markup

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/JohannesKaufmann/dom"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// exponent matches raised text that is other than an ordinal's ending, a trade mark or the sign of a note.
var exponent = regexp.MustCompile(`^([\d+−–-]|[^\PLeoaºª]($|\PL)|[(|].*[+−|-])`)

// keepApart writes out what only an element's place on the screen tells, so that 10³ does not
// read as 103, nor two buttons as one word.
func keepApart(node *html.Node) {
	switch node.DataAtom {
	case atom.Summary, atom.Option, atom.Legend, atom.Center, atom.Search, atom.Menu, atom.Dir, atom.Marquee:
		rename(node, atom.Div)
	case atom.Button:
		separate(node, true)
		separate(node, false)
	case atom.Sup:
		switch text, next := strings.TrimSpace(textOf(node)), node.NextSibling; {
		case next != nil && (next.Data == "/" || next.Data == "⁄") && next.NextSibling != nil && next.NextSibling.DataAtom == atom.Sub:
			// It is a fraction.
			separate(node, true)
		case !unicode.IsSpace(runeBefore(node)) && exponent.MatchString(text):
			markScript(node, "^")
		}
	case atom.Sub:
		// H2O reads well as it is, but not 101 to the base 2, nor the logarithm of 8 to that base.
		if (unicode.IsDigit(runeBefore(node)) || startsWithDigit(node.NextSibling)) && textOf(node) != "" {
			markScript(node, "_")
		}
	case atom.Q:
		enclose(node, "“", "”")
	case atom.Rt:
		enclose(node, "(", ")")
	}
}

// runeBefore is a space at the start of a block.
func runeBefore(node *html.Node) rune {
	for ; node != nil && !isBlock(node); node = node.Parent {
		if before := node.PrevSibling; before != nil {
			last, _ := utf8.DecodeLastRuneInString(textOf(before))
			return last
		}
	}
	return ' '
}

// joinScripts takes in the superscripts or subscripts that follow one at once, since editors cut them into pieces. Links to notes stay apart.
func joinScripts(node *html.Node) {
	isScript := node.DataAtom == atom.Sup || node.DataAtom == atom.Sub
	for next := node.NextSibling; isScript && next != nil && next.DataAtom == node.DataAtom && !holds(next, atom.A); next = node.NextSibling {
		for _, child := range takeChildren(next) {
			node.AppendChild(child)
		}
		node.Parent.RemoveChild(next)
	}
}

func markScript(node *html.Node, sign string) {
	if text := textOf(node); strings.ContainsAny(strings.TrimLeft(text, "+−–-"), "+−/") {
		enclose(node, "(", ")")
	}
	insertText(node.Parent, sign, node)
	if startsWithDigit(node.NextSibling) {
		insertText(node.Parent, " ", node.NextSibling)
	}
}

func startsWithDigit(node *html.Node) bool {
	return node != nil && node.DataAtom != atom.Sup && strings.IndexAny(textOf(node), "0123456789") == 0
}

// spellOut writes what plain text has no tags for: the end of a block, since InnerText starts a line
// only where one begins, the numbers of a list, and what is struck out.
func spellOut(parent *html.Node) {
	number := integer(parent, "start", 1)
	for node, next := parent.FirstChild, (*html.Node)(nil); node != nil; node = next {
		next = node.NextSibling
		spellOut(node)
		switch tag := node.DataAtom; {
		case tag == atom.Li && parent.DataAtom == atom.Ol:
			label(node, strconv.Itoa(number))
			number++
		case (tag == atom.Del || tag == atom.S || tag == atom.Strike) && strings.TrimSpace(textOf(node)) != "":
			enclose(node, "~~", "~~")
		}
		if node.Type == html.ElementNode && dom.NameIsBlockNode(node.Data) {
			parent.InsertBefore(element(atom.Div, ""), next)
		}
	}
}

// setApart gives an element the line or the spaces that its box has on the screen.
func setApart(node *html.Node, own style, from inheritance) {
	container := from.container
	if own == "" && container == "" && !has(node, "role") || node.DataAtom == atom.Br {
		return
	}
	// Code has line breaks and spaces of its own, unless a highlighter has made blocks of its lines.
	if from.inCode && (node.DataAtom == atom.Code || strings.Contains(textOf(node), "\n") || !own.is("display", "block", "flex", "table-row") ||
		(node.NextSibling != nil && strings.HasPrefix(textOf(node.NextSibling), "\n"))) {
		return
	}
	display, _, _ := strings.Cut(own.get("display"), " ")
	inFlex, inGrid := strings.HasSuffix(container.get("display"), "flex"), strings.HasSuffix(container.get("display"), "grid")
	isFloat, isPlaced := own.is("float", "left", "right"), own.is("position", "absolute", "fixed")
	if (node.DataAtom == atom.Div || node.DataAtom == atom.P) && own.is("display", "inline") && !inFlex && !inGrid && !isFloat && !isPlaced {
		rename(node, atom.Span)
	}
	switch {
	case isBlock(node) || display == "contents" || node.DataAtom == atom.Slot:
	case isFloat && isLetter(textOf(node)):
		// It is the large initial of a paragraph.
	case isFloat || isPlaced || (inFlex && !strings.Contains(container.get("flex-direction"), "column")) || display == "table-cell":
		insertText(node.Parent, " ", node)
		insertText(node.Parent, " ", node.NextSibling)
	case inFlex || inGrid || strings.HasPrefix(display, "table") ||
		slices.Contains([]string{"block", "flex", "grid", "flow-root", "list-item", "-webkit-box"}, display):
		wrap(node, atom.Div)
	case node.DataAtom == atom.Sup || node.DataAtom == atom.Sub:
		// A space would part an exponent from its base.
		if before := node.PrevSibling; before != nil && before.DataAtom == node.DataAtom && own.get("margin-left")+own.get("padding-left") != "" {
			separate(node, true)
		}
	case node.DataAtom != atom.Code && node.DataAtom != atom.Mark:
		// Animations put each letter of a word into a box.
		isBox := keyword(node, "role") == "math" || (strings.HasPrefix(display, "inline-") && !isLetter(textOf(node)))
		if isBox || isPositive(own.get("margin-left")) || isPositive(own.get("padding-left")) {
			separate(node, true)
		}
		if isBox || isPositive(own.get("margin-right")) || isPositive(own.get("padding-right")) {
			separate(node, false)
		}
	}
}

// separate puts a space between an element and its neighbour on the line, unless that is text which a sign already parts from it.
func separate(node *html.Node, before bool) {
	left, right := node, node.NextSibling
	if before {
		left, right = node.PrevSibling, node
	}
	if left == nil || right == nil {
		if outer := node.Parent; outer.Type == html.ElementNode && !isBlock(outer) {
			separate(outer, before)
		}
		return
	}
	if right.DataAtom == atom.Sup && !before {
		return
	}
	last, _ := utf8.DecodeLastRuneInString(textOf(left))
	first, _ := utf8.DecodeRuneInString(textOf(right))
	if (left.Type != html.TextNode || isAlphanumeric(last)) && (right.Type != html.TextNode || isAlphanumeric(first)) {
		insertText(left.Parent, " ", right)
	}
}

func isLetter(text string) bool {
	letter, size := utf8.DecodeRuneInString(text)
	return size == len(text) && unicode.IsLetter(letter)
}

func isAlphanumeric(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsNumber(r)
}
