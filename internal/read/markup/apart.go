package markup

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/JohannesKaufmann/dom"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

var exponent = regexp.MustCompile(`^([\d+−–-]|[^\PLeoaºª]($|\PL))`)

// IsExponent reports whether raised text is other than an ordinal's ending, a trade mark or the sign of a note.
func IsExponent(raised string) bool {
	return exponent.MatchString(raised)
}

// keepApart writes out what only an element's place on the screen tells, so that 10³ does not
// read as 103, nor two buttons as one word.
func keepApart(node *html.Node) {
	switch node.DataAtom {
	case atom.Summary, atom.Option, atom.Legend, atom.Center:
		rename(node, atom.Div)
	case atom.Button:
		if before := node.PrevSibling; before != nil && before.DataAtom == atom.Button {
			insertText(node.Parent, " ", node)
		}
	case atom.Sup:
		if last := runeBefore(node); !unicode.IsSpace(last) && IsExponent(textOf(node)) {
			markScript(node, "^")
		}
	case atom.Sub:
		// H2O reads well as it is, but not 101 to the base 2.
		if unicode.IsDigit(runeBefore(node)) && textOf(node) != "" {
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

func markScript(node *html.Node, sign string) {
	if text := textOf(node); strings.ContainsAny(strings.TrimLeft(text, "+−–-"), "+−/") {
		enclose(node, "(", ")")
	}
	insertText(node.Parent, sign, node)
	if next := node.NextSibling; next != nil && strings.IndexAny(textOf(next), "0123456789") == 0 {
		insertText(node.Parent, " ", next)
	}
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
