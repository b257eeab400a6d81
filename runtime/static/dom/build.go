package dom

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// builder turns the parser's tree into ours in one pass. It puts back what the skimmer lifted or
// marked, and declines a tree that shows signs of a case in which the parser departs from Chromium.
type builder struct {
	*skimmer
	// live is the document if it is a page in a tab, else nil.
	live  *Document
	slab  []Node
	built tally
	// templates counts those that are open.
	templates int
	// text gathers the pieces of a text node that lifted markup had split.
	text          []string
	formsByNumber map[string]*Node
	controls      []markedControl
	radios        []*Node
	openDetails   map[string]bool
	// deepFormatting has the tags of formatting elements around a long run of nested inline elements.
	deepFormatting formattingSet
}

type markedControl struct {
	el         *Node
	formNumber string
}

func build(into *Node, from *html.Node, s *skimmer) error {
	b := builder{skimmer: s, formsByNumber: map[string]*Node{}, openDetails: map[string]bool{}}
	if into.Type == DocumentNode && !s.options.Inert {
		b.live = into.Doc
	}
	b.children(into, from, 0)
	b.checkCounts()
	if into.Type == DocumentNode && s.options.Inert && b.err == nil {
		b.checkEndOfHead(into.Doc)
	}
	b.associateControls()
	b.settleRadios()
	return b.err
}

func (b *builder) decline(format string, args ...any) {
	if b.err == nil {
		b.err = decline("the markup "+format, args...)
	}
}

func (b *builder) add(parent *Node, kind Type) *Node {
	if len(b.slab) == 0 {
		b.slab = make([]Node, min(b.saw.tags+1, 256))
	}
	n := &b.slab[0]
	b.slab = b.slab[1:]
	n.Type, n.Doc = kind, parent.Doc
	parent.link(n, nil)
	return n
}

func (b *builder) children(parent *Node, from *html.Node, depth int) {
	if depth > maxDepth {
		b.decline("nests elements more than %d deep", maxDepth)
	}
	for child := from.FirstChild; child != nil && b.err == nil; child = child.NextSibling {
		switch child.Type {
		case html.TextNode:
			b.text = append(b.text, b.textOf(parent, child.Data))
		case html.CommentNode:
			b.putBack(parent, child.Data)
		case html.DoctypeNode:
			n := b.add(parent, DoctypeNode)
			n.Name, n.Attrs = b.doctype.name, []Attr{{Key: "public", Val: b.doctype.public}, {Key: "system", Val: b.doctype.system}}
		default:
			b.element(parent, child, depth)
		}
	}
	b.flushText(parent)
}

func (b *builder) flushText(parent *Node) {
	text := strings.Join(b.text, "")
	b.text = b.text[:0]
	if text != "" {
		b.add(parent, TextNode).Data = text
	}
}

func (b *builder) liftedAt(number string) lifted {
	i, err := strconv.Atoi(number)
	if err != nil || i < 0 || i >= len(b.lifted) {
		b.misjudged()
		return lifted{}
	}
	return b.lifted[i]
}

func (b *builder) misjudged() { b.decline("has SVG or MathML whose end is unclear") }

func (b *builder) textOf(parent *Node, data string) string {
	if !holdsOnlyText(parent.Tag, b.options) {
		if strings.Contains(data, mark) {
			b.misjudged()
		}
		return data
	}
	number, marked := strings.CutPrefix(data, mark)
	if !marked {
		if strings.ContainsAny(data, "<\r") || parent.Tag == atom.Textarea {
			b.misjudged()
		}
		return data
	}
	return b.liftedAt(number).data
}

func (b *builder) putBack(parent *Node, number string) {
	what := b.liftedAt(number)
	switch what.kind {
	case liftedCDATA:
		if parent.Namespace == HTML || mayHoldHTML(LowerASCII(parent.Name)) {
			b.misjudged()
		}
		b.text = append(b.text, what.data)
		return
	case liftedCDATAComment:
		if parent.Namespace != HTML {
			b.decline("has a CDATA section in <%s>", parent.Name)
		}
	case liftedEmptyTag:
		if parent.Type == FragmentNode || HasToken("table tbody thead tfoot tr", parent.Name) {
			b.decline("has </> in a table or template")
		}
		return
	case liftedNothing:
		return
	default:
	}
	b.flushText(parent)
	n := b.add(parent, CommentNode)
	n.Data = what.data
	if what.kind == liftedInstruction {
		n.Type, n.Name = ProcessingInstructionNode, what.name
	}
}

func (b *builder) element(parent *Node, from *html.Node, depth int) {
	b.built.count(from.DataAtom, b.options, b.templates > 0)
	if from.DataAtom == atom.Template {
		b.templates++
		defer func() { b.templates-- }()
	}
	if from.DataAtom == atom.Template && b.attachesShadow(parent, from) {
		// The shadow tree is out of a script's reach, but its markup needs the same checks.
		pending := b.text
		b.text = nil
		b.children(parent.Doc.templateOwner().CreateFragment(), from, depth+1)
		b.text = pending
		return
	}
	b.flushText(parent)
	el := b.add(parent, ElementNode)
	el.Name, el.Attrs = from.Data, from.Attr
	marked := el.takeMark()
	if from.Namespace == "" {
		el.Tag = from.DataAtom
		b.htmlElement(el, marked)
	} else {
		b.foreignElement(el, from.Namespace)
	}
	if b.options.HasCSP && el.Doc == b.live {
		if i := el.attrIndex("nonce"); i >= 0 {
			el.Attrs[i].Val = ""
		}
	}
	b.children(cmp.Or(el.Content, el), from, depth+1)
	b.measureInlineRun(el)
}

// takeMark removes and returns the skimmer's attribute, which is first unless the parser sorted it last.
func (n *Node) takeMark() (marked Attr) {
	switch last := len(n.Attrs) - 1; {
	case last < 0:
	case n.Attrs[0].Key[0] == mark[0]:
		marked, n.Attrs = n.Attrs[0], n.Attrs[1:]
	case n.Attrs[last].Key[0] == mark[0]:
		marked, n.Attrs = n.Attrs[last], n.Attrs[:last]
	}
	return marked
}

func (b *builder) htmlElement(el *Node, marked Attr) {
	switch {
	case marked.Key == mark && el.Tag == atom.Form:
		b.formsByNumber[marked.Val] = el
	case marked.Key == mark:
		b.controls = append(b.controls, markedControl{el, marked.Val})
	case marked.Key != "":
		el.restoreOrder(marked.Key)
	}
	if el.HasAttr("is") {
		el.state |= customized
	}
	if el.Tag == atom.Template {
		el.Content = el.Doc.templateOwner().CreateFragment()
	}
	if el.isCheckedRadio() {
		b.radios = append(b.radios, el)
	}
	b.checkHTMLElement(el)
}

func (n *Node) restoreOrder(names string) {
	rest := n.Attrs
	for name := range strings.SplitSeq(names[len(mark):], mark) {
		name = strings.Replace(name, markedEquals, "=", 1)
		if i := slices.IndexFunc(rest, func(a Attr) bool { return a.Key == name }); i >= 0 {
			rest[0], rest[i] = rest[i], rest[0]
			rest = rest[1:]
		}
	}
}

func (b *builder) foreignElement(el *Node, namespace string) {
	el.Namespace = MathML
	if namespace == "svg" {
		el.Namespace = SVG
	}
	if el.Namespace == SVG && el.Name == "fedropshadow" {
		el.Name = "feDropShadow"
	}
	b.checkForeignElement(el)
	for i := range el.Attrs {
		switch a := &el.Attrs[i]; {
		case a.Namespace != "":
			a.Key = a.Namespace + ":" + a.Key
		case a.Key == "xmlns":
			a.Namespace = "xmlns"
		}
	}
}

// attachesShadow reports whether a template becomes its parent's shadow root and so leaves the tree.
func (b *builder) attachesShadow(parent *Node, template *html.Node) bool {
	mode, _ := (&Node{Attrs: template.Attr}).Attr("shadowrootmode")
	if b.live == nil || !HasToken("open closed", LowerASCII(mode)) {
		return false
	}
	if isFormatting(parent.Tag) || parent.Doc != b.live {
		b.decline("declares a shadow root in a template or a formatting element")
	}
	const hosts = "article aside blockquote body div footer h1 h2 h3 h4 h5 h6 header main nav p section span"
	attaches := parent.IsHTML() && parent.state&shadowHost == 0 && (HasToken(hosts, parent.Name) || isCustomName(parent.Name))
	if attaches {
		parent.state |= shadowHost
	}
	return attaches
}
