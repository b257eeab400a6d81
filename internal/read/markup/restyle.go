package markup

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/JohannesKaufmann/dom"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// isHidden spares the whole page, which is hidden only until it has loaded, and tabs and sections that a click opens.
func isHidden(node *html.Node, own style) bool {
	switch {
	case isPage(node) || keyword(node, "role") == "tabpanel" || keyword(node, "hidden") == "until-found":
		return false
	case own["display"] != "":
		return own["display"] == "none" || own["content-visibility"] == "hidden"
	}
	return has(node, "hidden") || own["content-visibility"] == "hidden" || ((node.DataAtom == atom.Dialog || has(node, "popover")) && !has(node, "open"))
}

func isPage(node *html.Node) bool {
	return node.DataAtom == atom.Html || node.DataAtom == atom.Body
}

// isInvisible differs from isHidden in that a descendant can undo it.
func isInvisible(node *html.Node, own style, inherited bool) bool {
	switch {
	case isPage(node) || keyword(node, "role") == "tabpanel" || own["visibility"] == "visible":
		return false
	case own.is("visibility", "hidden", "collapse"):
		return true
	}
	// A transparent block, or anything that moves, is about to fade in.
	return inherited || (isZero(own["opacity"]) && node.DataAtom == atom.Span && own["transition"]+own["animation"]+own["transform"] == "")
}

// inheritance is what an element's ancestors do to it.
type inheritance struct {
	invisible, struck, keepsLines, inCode bool
	// container is the style of the parent's box.
	container style
}

// restyler says in plain elements what styles, roles and attributes show, since the converters go by tags alone.
type restyler struct {
	// expandable has the ids of the sections that a control opens.
	expandable map[string]bool
}

func restyle(root *html.Node) {
	r := restyler{expandable: map[string]bool{}}
	for node := range root.Descendants() {
		if id := attr(node, "aria-controls"); id != "" && has(node, "aria-expanded") && !has(node, "aria-haspopup") {
			r.expandable[id] = true
		}
	}
	r.children(root, inheritance{})
}

func (r restyler) children(parent *html.Node, from inheritance) {
	var settings []func()
	for _, node := range slices.Collect(parent.ChildNodes()) {
		switch {
		case node.Type == html.TextNode && from.invisible:
			node.Data = " "
		case node.Type == html.TextNode && from.keepsLines && !from.inCode:
			breakLines(node)
		case node.Type == html.ElementNode:
			if own, shown := r.element(node, from); shown {
				settings = append(settings, func() { setApart(node, own, from.container) })
			} else {
				parent.RemoveChild(node)
			}
		}
	}
	// These compare neighbours, which must be finished.
	dropDecoration(parent)
	for _, set := range settings {
		set()
	}
}

func (r restyler) element(node *html.Node, from inheritance) (own style, shown bool) {
	own = styleOf(node)
	if own["display"] == "none" && r.expandable[attr(node, "id")] && !has(node, "hidden") && node.DataAtom != atom.Nav {
		delete(own, "display")
	}
	hidden, inner := isHidden(node, own), from
	inner.invisible = isInvisible(node, own, from.invisible)
	if !hidden && !inner.invisible {
		writeOut(node, own)
	}
	// Readability wants the head and the scripts.
	if isMachinery(node) {
		return nil, true
	} else if hidden {
		return nil, false
	}
	removeAttrs(node, "style", "hidden")
	isStruck := slices.Contains([]atom.Atom{atom.Del, atom.S, atom.Strike}, node.DataAtom)
	if isStruck && from.struck {
		rename(node, atom.Span)
		isStruck = false
	}
	strikes := !from.struck && !isStruck && strings.Contains(own["text-decoration-line"], "line-through")
	inner.struck = from.struck || isStruck || strikes
	inner.inCode = from.inCode || node.DataAtom == atom.Pre || node.DataAtom == atom.Code
	if spacing := own["white-space"]; spacing != "" {
		inner.keepsLines = strings.HasPrefix(spacing, "pre") || spacing == "break-spaces"
	}
	if own["display"] != "contents" && node.DataAtom != atom.Slot {
		inner.container = own
	}
	// Children often have a size of their own, from a sheet that we have not read.
	for text := range node.ChildNodes() {
		if text.Type == html.TextNode && isZero(own["font-size"]) {
			text.Data = " "
		}
	}
	r.children(node, inner)
	if strikes {
		strike(node)
	}
	assemble(node, own)
	// An empty cell keeps the others in their columns.
	return own, !inner.invisible || node.DataAtom == atom.Td || node.DataAtom == atom.Th || strings.TrimSpace(textOf(node)) != ""
}

// writeOut gives an element the tag and the text that say what it shows.
func writeOut(node *html.Node, own style) {
	switch node.Data {
	case "math":
		becomeText(node, formula(node))
		if setAttr(node, "role", "math"); keyword(node, "display") == "block" {
			rename(node, atom.Div)
		}
	case "mjx-container":
		// InnerText would skip it, with the MathML inside.
		rename(node, atom.Span)
	case "img":
		chooseSource(node)
	case "input", "textarea":
		writeField(node)
	case "svg":
		writeDrawing(node)
	case "span":
		if text := generatedText(own["content"], node.Parent); text != "" && node.FirstChild == nil && !isZero(own["opacity"]) {
			insertText(node, strings.Map(dropIcon, text), nil)
		}
	}
	applyRole(node)
	if node.DataAtom == atom.Span && own.is("vertical-align", "super", "sub") {
		rename(node, map[string]atom.Atom{"super": atom.Sup, "sub": atom.Sub}[own["vertical-align"]])
	}
}

// assemble finishes an element whose children are finished.
func assemble(node *html.Node, own style) {
	if node.DataAtom == atom.Ol {
		numberItems(node, own)
	}
	if isGeneric(node) && !has(node, "role") {
		if role := map[string]string{"table": "table", "table-row": "row", "table-cell": "cell"}[own["display"]]; role != "" {
			setAttr(node, "role", role)
		}
	}
	if isGeneric(node) && slices.Contains([]string{"table", "grid", "treegrid"}, keyword(node, "role")) {
		buildTable(node)
	}
}

func breakLines(text *html.Node) {
	if next := text.NextSibling; strings.TrimSpace(text.Data) == "" && (next == nil || isBlock(next)) {
		return
	}
	lines := strings.Split(text.Data, "\n")
	for _, line := range lines[:len(lines)-1] {
		insertText(text.Parent, line, text)
		text.Parent.InsertBefore(element(atom.Br, ""), text)
	}
	text.Data = lines[len(lines)-1]
}

// strike puts <del> around each run of inline content, since Markdown cannot strike out a block.
func strike(parent *html.Node) {
	var run *html.Node
	for _, node := range takeChildren(parent) {
		isBlank := node.Type == html.TextNode && strings.TrimSpace(node.Data) == ""
		if isBlock(node) || (run == nil && isBlank) {
			run = nil
			parent.AppendChild(node)
			strike(node)
			continue
		}
		if run == nil {
			run = element(atom.Del, "")
			parent.AppendChild(run)
		}
		run.AppendChild(node)
	}
}

func isBlock(node *html.Node) bool {
	return node.Type == html.ElementNode && (dom.NameIsBlockNode(node.Data) || isPage(node) ||
		slices.Contains([]atom.Atom{atom.Caption, atom.Thead, atom.Tbody, atom.Tfoot, atom.Tr, atom.Td, atom.Th, atom.Colgroup, atom.Col}, node.DataAtom))
}

// setApart gives an element the line or the spaces that its box has on the screen.
func setApart(node *html.Node, own, container style) {
	if node.Parent == nil || isMachinery(node) || node.DataAtom == atom.Br {
		return
	}
	display, _, _ := strings.Cut(own["display"], " ")
	inFlex, inGrid := strings.HasSuffix(container["display"], "flex"), strings.HasSuffix(container["display"], "grid")
	isFloat, isPlaced := own.is("float", "left", "right"), own.is("position", "absolute", "fixed")
	if node.DataAtom == atom.Div && display == "inline" && !inFlex && !inGrid && !isFloat && !isPlaced {
		rename(node, atom.Span)
	}
	switch {
	case isBlock(node) || display == "contents" || node.DataAtom == atom.Slot:
	case isFloat && isLetter(textOf(node)):
		// It is the large initial of a paragraph.
	case isFloat || isPlaced || (inFlex && !strings.Contains(container["flex-direction"], "column")) || display == "table-cell":
		insertText(node.Parent, " ", node)
		insertText(node.Parent, " ", node.NextSibling)
	case inFlex || inGrid || slices.Contains([]string{"block", "flex", "grid", "flow-root", "list-item", "table", "table-row", "-webkit-box"}, display):
		wrap(node, atom.Div)
	case node.DataAtom != atom.Code && node.DataAtom != atom.Mark:
		// Animations put each letter of a word into a box.
		isBox := keyword(node, "role") == "math" || (strings.HasPrefix(display, "inline-") && !isLetter(textOf(node)))
		if isBox || isPositive(own["margin-left"]) || isPositive(own["padding-left"]) {
			separate(node.PrevSibling, node)
		}
		if isBox || isPositive(own["margin-right"]) || isPositive(own["padding-right"]) {
			separate(node, node.NextSibling)
		}
	}
}

// separate puts a space between two neighbours, unless one is text that a sign already parts from the other.
func separate(left, right *html.Node) {
	if left == nil || right == nil {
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
