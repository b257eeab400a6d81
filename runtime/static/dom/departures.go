package dom

import (
	"slices"

	"golang.org/x/net/html/atom"
)

// This file knows the signs of markup that x/net/html and Chromium parse differently, and that
// the skimmer cannot steer the parser past. Each check may decline too much, never too little.

// sightings are what the skimmer saw of the source.
type sightings struct {
	tally
	tags int
	// strayEndTags, met in SVG, may be of names that Chromium respells there, so that they close no HTML element.
	strayEndTags                                                                            map[string]bool
	caption, form, input, table, paragraph, instruction, foreignOrTemplate, unclosedForeign bool
}

// tally counts start tags in the source, or elements in the tree. They differ if the parser dropped or copied some.
type tally struct {
	textOnly, templates, templateForms, headerCells, framesets int
	formatting                                                 [len(formattingTags)]int
}

func (t *tally) count(tag atom.Atom, options Options, inTemplate bool) {
	switch {
	case tag == atom.Template:
		t.templates++
	case tag == atom.Form && inTemplate:
		t.templateForms++
	case tag == atom.Th:
		t.headerCells++
	case tag == atom.Frameset:
		t.framesets++
	case holdsOnlyText(tag, options):
		t.textOnly++
	case isFormatting(tag):
		t.formatting[formattingIndex(tag)]++
	}
}

// formattingTags are those whose elements the parser reopens and moves when they are misnested.
var formattingTags = [...]atom.Atom{
	atom.A, atom.B, atom.Big, atom.Code, atom.Em, atom.Font, atom.I, atom.Nobr, atom.S, atom.Small,
	atom.Strike, atom.Strong, atom.Tt, atom.U,
}

type formattingSet [len(formattingTags)]bool

func formattingIndex(tag atom.Atom) int { return slices.Index(formattingTags[:], tag) }

func isFormatting(tag atom.Atom) bool { return formattingIndex(tag) >= 0 }

func (b *builder) wasCopied(tag atom.Atom) bool {
	i := formattingIndex(tag)
	return i >= 0 && b.built.formatting[i] != b.saw.formatting[i]
}

func (b *builder) checkCounts() {
	switch {
	case b.built.templates != b.saw.templates:
		b.decline("has a <template> in SVG, MathML or a frameset")
	case b.built.textOnly != b.saw.textOnly:
		b.decline("has a script, a style or the like where browsers ignore its tag")
	case b.built.templateForms != b.saw.templateForms:
		b.decline("has a <form> directly in a table in a <template>")
	case b.built.framesets != b.saw.framesets:
		b.decline("has a <frameset> after other content")
	case b.saw.caption && b.built.headerCells != b.saw.headerCells:
		b.decline("has a <caption> and a misplaced <th>")
	}
	for i, tag := range formattingTags {
		if b.deepFormatting[i] && b.wasCopied(tag) {
			b.decline("misnests <%s> and has many inline elements nested in one", tag)
		}
	}
}

// checkCustomized is called for each tag. Chromium does not repair the nesting of a formatting element
// that has an "is" attribute, so we take one only as a link that holds nothing but text and images.
func (s *skimmer) checkCustomized(t tag, isEnd bool) {
	opens := !isEnd && slices.Contains(s.attrNames, "is")
	switch {
	case s.inCustomizedLink && isEnd && t.atom == atom.A:
		s.inCustomizedLink = false
	case s.inCustomizedLink && (isEnd || t.atom != atom.Img || len(s.foreign) > 0), opens && t.atom != atom.A:
		s.err = decline("the markup has a formatting element with an is attribute")
	case opens:
		s.inCustomizedLink = true
	}
}

// checkEndOfHead looks for text in a <noscript> in the head, whose leading whitespace the parser moves out of it.
func (b *builder) checkEndOfHead(doc *Document) {
	if doc.Head() == nil || doc.Body() == nil {
		b.decline("yields no head or no body")
		return
	}
	last, first := doc.Head().LastChild, doc.Body().FirstChild
	if last != nil && last.Type == TextNode && last.PrevSibling != nil && last.PrevSibling.Tag == atom.Noscript &&
		first != nil && first.Type == TextNode && !isSpace(first.Data[0]) {
		b.decline("has text in a <noscript> in the head")
	}
}

// isBarrier lists common elements that no end tag of an inline element closes.
func isBarrier(tag atom.Atom) bool {
	switch tag {
	case atom.Div, atom.P, atom.Li, atom.Ul, atom.Ol, atom.Dl, atom.Table, atom.Td, atom.Th, atom.Center, atom.Section,
		atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Blockquote, atom.Template, atom.Script:
		return true
	}
	return isVoid(tag)
}

// measureInlineRun is called once el has its children. When a formatting element ends around an open block,
// the parser wrongly leaves open any other that is more than three elements above that block.
// So inlineRun counts nested inline elements up to 3, and is 4 once a formatting element is above those.
func (b *builder) measureInlineRun(el *Node) {
	const long, tooLong = 3, 4
	if !el.IsHTML() || isBarrier(el.Tag) {
		return
	}
	switch below, i := el.inlineRun, formattingIndex(el.Tag); {
	case below < long, below == long && i >= 0:
		el.inlineRun++
	case below == tooLong && i >= 0:
		b.deepFormatting[i] = true
	}
	el.Parent.inlineRun = max(el.Parent.inlineRun, el.inlineRun)
}

func (b *builder) checkHTMLElement(el *Node) {
	switch el.Tag {
	case atom.Template:
		if b.saw.instruction && el.HasAttr("for") {
			b.decline("has a <template for> that may patch the page")
		}
	case atom.Base, atom.Basefont, atom.Bgsound, atom.Col, atom.Noframes, atom.Title:
		if el.Parent.Type == FragmentNode && (b.templates > 0 || el.Doc.inert == el.Doc) {
			b.decline("has a <%s> element directly in a <template>", el.Name)
		}
	case atom.Form:
		for above := el.Parent; above != nil && !isBarrier(above.Tag); above = above.Parent {
			if above.Tag == atom.Form {
				b.decline("nests a <form> in a form")
			}
		}
	case atom.Details:
		if name, _ := el.Attr("name"); name != "" && el.HasAttr("open") {
			if b.openDetails[name] {
				b.decline("opens several <details> elements named %.40q", name)
			}
			b.openDetails[name] = true
		}
	}
	switch {
	case el.Name == "selectedcontent":
		b.decline("has a <selectedcontent> element")
	case b.saw.strayEndTags[el.Name]:
		b.decline("closes a <%s> element from inside SVG or MathML", el.Name)
	case len(el.Attrs) > 1 && el.Tag != atom.A && isFormatting(el.Tag) && el.repeatsInAnotherOrder():
		b.decline("nests <%s> elements that differ only in the order of their attributes", el.Name)
	}
}

func (b *builder) checkForeignElement(el *Node) {
	switch el.Name {
	case "html", "frameset", "template", "form", "caption", "colgroup", "tbody", "thead", "tfoot", "tr", "td", "th",
		"option", "optgroup", "rb", "rp", "rt", "rtc":
		// The parser takes these for their HTML namesakes.
		b.decline("has a <%s> element in SVG or MathML", el.Name)
	}
}

// repeatsInAnotherOrder finds the one case in which a mark changes the parse: of equal formatting
// elements only three are reopened, and marks make equal elements look different.
func (n *Node) repeatsInAnotherOrder() bool {
	equal, reordered := 0, false
	for above := n.Ancestor(n.Tag); above != nil; above = above.Ancestor(n.Tag) {
		if slices.Equal(above.Attrs, n.Attrs) {
			equal++
		} else if len(above.Attrs) == len(n.Attrs) && !slices.ContainsFunc(n.Attrs, func(a Attr) bool { return !slices.Contains(above.Attrs, a) }) {
			equal, reordered = equal+1, true
		}
	}
	return reordered && equal >= 3
}
