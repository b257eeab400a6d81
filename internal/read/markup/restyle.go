package markup

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/JohannesKaufmann/dom"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

var (
	// foldedClass matches the names that pages give to what a click brings into view.
	foldedClass = regexp.MustCompile(`(?i)accordion|\bcollapse\b|collapsible|faq|tabs?[-_]*(pane|content)|carousel-item`)
	// animatedClass matches those of what a script shows once it is scrolled to.
	animatedClass = regexp.MustCompile(`(?i)anim|reveal|\b(wow|aos)\b`)
)

// isHidden spares the whole page, which is hidden only until it has loaded, and tabs and sections that a click opens.
func isHidden(node *html.Node, own style) bool {
	var hidden bool
	switch display := own.get("display"); {
	case own.is("content-visibility", "hidden"):
		hidden = true
	case display != "":
		hidden = display == "none" && (has(node, "hidden") || !isBlock(node) || !foldedClass.MatchString(attr(node, "class")))
	default:
		hidden = has(node, "hidden") || ((node.DataAtom == atom.Dialog || has(node, "popover")) && !has(node, "open"))
	}
	return hidden && !isPage(node) && keyword(node, "role") != "tabpanel" && keyword(node, "hidden") != "until-found"
}

func isPage(node *html.Node) bool {
	return node.DataAtom == atom.Html || node.DataAtom == atom.Body
}

// isInvisible differs from isHidden in that a descendant can undo it.
func isInvisible(node *html.Node, own style, inherited bool) bool {
	visibility := own.get("visibility")
	if isPage(node) || visibility == "visible" {
		return false
	}
	// A transparent block, or anything that moves, is about to fade in.
	isClear := isZero(own.get("opacity")) && isPhrase(node) && own.get("transition")+own.get("animation")+own.get("transform") == ""
	if !inherited && !isClear && visibility != "hidden" && visibility != "collapse" {
		return false
	}
	return keyword(node, "role") != "tabpanel" && (inherited || !slices.ContainsFunc(node.Attr, func(a html.Attribute) bool {
		return (a.Key == "class" || strings.HasPrefix(a.Key, "data-")) && animatedClass.MatchString(a.Key+" "+a.Val)
	}))
}

// isPhrase reports an element that does no more than give some words a look.
func isPhrase(node *html.Node) bool {
	return slices.Contains([]atom.Atom{atom.Span, atom.B, atom.I, atom.Em, atom.Strong, atom.Small, atom.Font}, node.DataAtom)
}

// inheritance is what an element's ancestors do to it.
type inheritance struct {
	invisible, struck, keepsLines, inCode, inIconFont, reversed bool
	// container is the style of the parent's box.
	container style
}

// restyler says in plain elements what styles, roles and attributes show, since the converters go by tags alone.
type restyler struct {
	// expandable has the ids of the sections that a control opens.
	expandable map[string]bool
	counters   *counters
}

func restyle(root *html.Node) {
	r := restyler{expandable: map[string]bool{}, counters: new(counters)}
	for node := range root.Descendants() {
		if (has(node, "aria-expanded") && !has(node, "aria-haspopup")) || attr(node, "role") == "tab" {
			r.expandable[cmp.Or(attr(node, "aria-controls"), strings.TrimPrefix(attr(node, "href"), "#"))] = true
		}
	}
	delete(r.expandable, "")
	r.children(root, inheritance{})
}

func (r restyler) children(parent *html.Node, from inheritance) {
	for node, next := parent.FirstChild, (*html.Node)(nil); node != nil; node = next {
		switch next = node.NextSibling; {
		case node.Type == html.ElementNode:
			if !r.element(node, from) {
				parent.RemoveChild(node)
			}
		case node.Type != html.TextNode:
		case from.invisible || (from.inIconFont && iconName.MatchString(strings.TrimSpace(node.Data))):
			node.Data = " "
		case from.reversed:
			node.Data = backwards(node.Data)
		case from.keepsLines && !from.inCode:
			breakLines(node)
		}
	}
	r.counters.leave(parent)
	// These compare neighbours, which must be finished.
	dropDecoration(parent)
	for node, next := parent.FirstChild, (*html.Node)(nil); node != nil; node = next {
		if next = node.NextSibling; node.Type == html.ElementNode && !isMachinery(node) {
			setApart(node, styleOf(node), from)
		}
	}
}

// backwards is how a text reads that is forced to run from right to left, as pages do to keep an address from harvesters.
func backwards(text string) string {
	letters := []rune(text)
	if !slices.ContainsFunc(letters, func(r rune) bool { return r > unicode.MaxLatin1 }) {
		slices.Reverse(letters)
	}
	return string(letters)
}

func (r restyler) element(node *html.Node, from inheritance) (shown bool) {
	own := styleOf(node)
	if own.is("display", "none") && r.expandable[attr(node, "id")] && !has(node, "hidden") && node.DataAtom != atom.Nav {
		own = own.with("display", "")
	}
	hidden, inner := isHidden(node, own), from
	inner.invisible = isInvisible(node, own, from.invisible)
	if font := own.get("font-family"); font != "" && font != "inherit" {
		inner.inIconFont = isIconFont(font)
	}
	if !hidden {
		r.counters.count(node, own)
	}
	if !hidden && !inner.invisible {
		r.writeGenerated(node, own, inner)
		writeOut(node, own)
	}
	// Readability wants the head and the scripts.
	if hidden || isMachinery(node) {
		return isMachinery(node)
	}
	removeAttrs(node, "style", "hidden")
	inner.reversed = (node.DataAtom == atom.Bdo || own.is("unicode-bidi", "bidi-override", "isolate-override")) &&
		cmp.Or(own.get("direction"), keyword(node, "dir")) == "rtl"
	isStruck := slices.Contains([]atom.Atom{atom.Del, atom.S, atom.Strike}, node.DataAtom)
	if isStruck && from.struck {
		rename(node, atom.Span)
		isStruck = false
	}
	strikes := !from.struck && !isStruck && strings.Contains(own.get("text-decoration-line"), "line-through")
	inner.struck = from.struck || isStruck || strikes
	inner.inCode = from.inCode || node.DataAtom == atom.Pre || node.DataAtom == atom.Code
	if spacing := own.get("white-space"); spacing != "" {
		inner.keepsLines = strings.HasPrefix(spacing, "pre") || spacing == "break-spaces"
	}
	if own.get("display") != "contents" && node.DataAtom != atom.Slot {
		inner.container = own
	}
	// Children often have a size of their own, from a sheet that we have not read.
	if isZero(own.get("font-size")) {
		for text := range node.ChildNodes() {
			if text.Type == html.TextNode {
				text.Data = " "
			}
		}
	}
	r.children(node, inner)
	if strikes {
		strike(node)
	}
	assemble(node, own)
	// An empty cell keeps the others in their columns.
	return !inner.invisible || node.DataAtom == atom.Td || node.DataAtom == atom.Th || strings.TrimSpace(textOf(node)) != ""
}

// writeGenerated fills the span that stands for ::before or ::after. In code that is a line's number or a prompt.
func (r restyler) writeGenerated(span *html.Node, own style, within inheritance) {
	if span.DataAtom != atom.Span || span.FirstChild != nil || within.inIconFont || within.inCode || isZero(own.get("opacity")) {
		return
	}
	text := strings.Map(dropIcon, r.counters.generatedText(own.get("content"), span.Parent))
	// One letter in a font of its own is an icon too.
	if isIcon := len(text) == 1 && isAlphanumeric(rune(text[0])) && own.get("font-family") != "" && !strings.Contains(own.get("content"), "("); !isIcon {
		insertText(span, text, nil)
	}
}

// writeOut gives an element the tag and the text that say what it shows.
func writeOut(node *html.Node, own style) {
	switch node.Data {
	case "math", "m:math", "mml:math":
		becomeText(node, formula(node))
		if setAttr(node, "role", "math"); keyword(node, "display") == "block" {
			rename(node, atom.Div)
		}
	case "mjx-container":
		// InnerText would skip it, with the MathML inside.
		rename(node, atom.Span)
	case "script":
		// MathJax gives an id to those that it has drawn.
		if strings.HasPrefix(attr(node, "type"), "math/tex") && !has(node, "id") {
			becomeText(node, " "+oneLine(textOf(node))+" ")
		}
	case "img", "amp-img":
		rename(node, atom.Img)
		chooseSource(node)
	case "input", "textarea":
		writeField(node)
	case "option":
		if has(node, "selected") {
			insertText(node, Checked+" ", node.FirstChild)
		}
	case "progress", "meter":
		writeGauge(node)
	case "svg":
		writeDrawing(node)
	}
	applyRole(node)
	if own != "" && isPhrase(node) {
		if own.is("vertical-align", "sub") {
			rename(node, atom.Sub)
		} else if own.is("vertical-align", "super") || isRaisedNumber(node, own) {
			rename(node, atom.Sup)
		}
	}
}

var shortNumber = regexp.MustCompile(`^[+−–-]?\d{1,3}$`)

// isRaisedNumber reports an exponent, or the cents of a price, that is made small and lifted by other means than the usual one.
func isRaisedNumber(node *html.Node, own style) bool {
	isLifted := own.is("vertical-align", "top", "text-top") || isPositive(own.get("vertical-align")) ||
		(own.is("position", "relative") && strings.HasPrefix(own.get("top"), "-"))
	return isLifted && !own.is("font-size", "", "inherit", "100%", "1em") && !strings.Contains(own.get("display"), "-") && shortNumber.MatchString(textOf(node))
}

// tableRoles has the role that says the same as a value of display.
var tableRoles = map[string]string{"table": "table", "table-row": "row", "table-cell": "cell"}

// assemble finishes an element whose children are finished.
func assemble(node *html.Node, own style) {
	if node.DataAtom == atom.Ol {
		numberItems(node, own)
	}
	if role := tableRoles[own.get("display")]; role != "" && isGeneric(node) && !has(node, "role") {
		setAttr(node, "role", role)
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
