package markup

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

var roleTags = map[string]atom.Atom{
	"list": atom.Ul, "listitem": atom.Li, "paragraph": atom.P, "blockquote": atom.Blockquote, "row": atom.Div,
	"deletion": atom.Del, "superscript": atom.Sup, "subscript": atom.Sub,
}

// isGeneric reports an element whose tag says nothing, as that of a custom element.
func isGeneric(node *html.Node) bool {
	return node.Type == html.ElementNode && (node.DataAtom == atom.Div || node.DataAtom == atom.Span || node.DataAtom == 0)
}

func applyRole(node *html.Node) {
	switch role, name := keyword(node, "role"), oneLine(attr(node, "aria-label")); {
	case role == "img" && name != "" && node.DataAtom != atom.Img && !holds(node, atom.Img):
		becomeText(node, " "+name+" ")
	case (role == "checkbox" || role == "switch" || role == "radio") && isGeneric(node) && keyword(node, "aria-checked") == "true":
		insertText(node, " "+Checked+" ", node.FirstChild)
	case role == "heading" && (isGeneric(node) || node.DataAtom == atom.P):
		rename(node, atom.Lookup([]byte("h"+strconv.Itoa(min(max(integer(node, "aria-level", 2), 1), 6)))))
	case roleTags[role] != 0 && isGeneric(node):
		rename(node, roleTags[role])
	}
}

func holds(parent *html.Node, tag atom.Atom) bool {
	for node := range parent.Descendants() {
		if node.DataAtom == tag {
			return true
		}
	}
	return false
}

// buildTable makes a table of an element with that role, unless it has text outside its cells.
func buildTable(table *html.Node) {
	var rows [][]*html.Node
	var gather func(parent *html.Node, inRow bool) bool
	gather = func(parent *html.Node, inRow bool) bool {
		for node := range parent.ChildNodes() {
			role := keyword(node, "role")
			if inRow && slices.Contains([]string{"cell", "gridcell", "columnheader", "rowheader"}, role) {
				rows[len(rows)-1] = append(rows[len(rows)-1], node)
				continue
			}
			if role == "row" {
				rows = append(rows, nil)
			}
			if (node.Type == html.TextNode && strings.TrimSpace(node.Data) != "") || !gather(node, inRow || role == "row") {
				return false
			}
		}
		return true
	}
	if !gather(table, false) || rows == nil {
		return
	}
	body := element(atom.Tbody, "")
	for _, cells := range rows {
		body.AppendChild(element(atom.Tr, ""))
		for _, content := range cells {
			cell := element(atom.Td, "")
			if strings.HasSuffix(keyword(content, "role"), "header") {
				rename(cell, atom.Th)
			}
			setAttr(cell, "colspan", attr(content, "aria-colspan"))
			setAttr(cell, "rowspan", attr(content, "aria-rowspan"))
			content.Parent.RemoveChild(content)
			cell.AppendChild(content)
			body.LastChild.AppendChild(cell)
		}
	}
	rename(table, atom.Table)
	setChildren(table, body)
}

// iconName matches a word that an icon font draws as a picture.
var iconName = regexp.MustCompile(`^[a-z][a-z_]+$`)

func isIconFont(families string) bool {
	first, _, _ := strings.Cut(strings.ToLower(families), ",")
	return slices.ContainsFunc([]string{"icon", "icomoon", "awesome", "fontello", " symbols"}, func(name string) bool { return strings.Contains(first, name) })
}

// dropDecoration removes a parent's icons, and the second copy of what it says once for the eye and once for screen readers.
// All else that is aria-hidden stays: it is seen, and a page hides all of itself in this way while a dialog is open.
func dropDecoration(parent *html.Node) {
	for node, next := parent.FirstChild, (*html.Node)(nil); node != nil; node = next {
		if next = node.NextSibling; isDecoration(node) {
			insertText(parent, " ", node)
			parent.RemoveChild(node)
		}
	}
	for node := range parent.ChildNodes() {
		removeAttrs(node, "aria-hidden")
	}
}

func isDecoration(node *html.Node) bool {
	unspoken := keyword(node, "aria-hidden") == "true"
	if node.DataAtom == atom.Img {
		role := keyword(node, "role")
		return (unspoken || role == "presentation" || role == "none") && attr(node, "alt") == "" && node.Parent.DataAtom != atom.Picture
	}
	if class := attr(node, "class"); !unspoken && !strings.Contains(class, "material-icons") && !strings.Contains(class, "material-symbols") {
		return false
	}
	text := strings.TrimSpace(textOf(node))
	if text != "" && !isBlock(node) && (iconName.MatchString(text) || strings.Map(dropIcon, text) == "") {
		return true
	}
	return unspoken && slices.ContainsFunc(neighbours(node), func(other *html.Node) bool {
		// KaTeX and MathJax draw a formula beside its MathML.
		isFormula := !isBlock(node) && other.FirstChild != nil && other.FirstChild == other.LastChild && keyword(other.FirstChild, "role") == "math"
		return isFormula || (essence(text) != "" && essence(text) == essence(textOf(other)) && keyword(other, "aria-hidden") != "true")
	})
}

// neighbours are the elements on either side with nothing but spaces between.
func neighbours(node *html.Node) []*html.Node {
	isGap := func(other *html.Node) bool {
		return other != nil && other.Type != html.ElementNode && strings.TrimSpace(textOf(other)) == ""
	}
	before, after := node.PrevSibling, node.NextSibling
	if isGap(before) {
		before = before.PrevSibling
	}
	if isGap(after) {
		after = after.NextSibling
	}
	return slices.DeleteFunc([]*html.Node{before, after}, func(other *html.Node) bool { return other == nil || other.Type != html.ElementNode })
}

// essence is a text's letters and digits.
func essence(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !isAlphanumeric(r) }), "")
}

// dropIcon removes the characters that only a page's own font can draw, and those that draw nothing.
func dropIcon(r rune) rune {
	if unicode.Is(unicode.Co, r) || r == 0 || r == unicode.ReplacementChar {
		return -1
	}
	return r
}
