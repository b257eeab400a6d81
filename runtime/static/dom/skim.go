package dom

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// skimmer rewrites a source so that x/net/html builds Chromium's tree from it. Left alone, that parser
// sorts the attributes of links, decodes entities in comments, ends some scripts early, misjudges quirks
// mode and forgets which form a control belongs to.
//
// The skimmer hops from one "<" to the next and decodes nothing. It lifts out comments and raw text,
// leaving their numbers, which also spares the parser most of a typical page's bytes, and it adds marks
// to a few tags. It builds no tree, so it can only predict whether a tag is inside SVG or MathML;
// the builder checks each prediction that mattered against the parsed tree.
type skimmer struct {
	options Options
	source  string
	// The source up to copied is in out, rewritten; pos is where reading goes on.
	pos, copied int
	out         []byte
	err         error

	lifted  []lifted
	doctype doctype
	saw     sightings
	quick   quickParser
	// started is true once a doctype would come too late.
	started bool
	// foreign predicts the open SVG and MathML elements.
	foreign   []string
	templates int
	// unclosed has the start tags in templates that no end tag has matched in the plain way.
	unclosed []string
	// form numbers the form that the parser's form element pointer holds, from 1, or is 0.
	form, forms      int
	inCustomizedLink bool
	attrNames        []string
}

// mark starts what the skimmer adds to a source. Valid UTF-8 never has this byte, nor markedEquals.
const (
	mark         = "\xff"
	markedEquals = "\xfe"
)

// maxTags refuses a page before its tree is built. With a script that reads it, each tag costs about 600 bytes.
const maxTags = 1_000_000

type liftedKind uint8

const (
	liftedComment liftedKind = iota
	liftedInstruction
	liftedRawText
	liftedCDATA
	// liftedCDATAComment is a CDATA section predicted to be in HTML, where it is a comment.
	liftedCDATAComment
	// liftedNothing keeps the place of a token that makes no node.
	liftedNothing
	// liftedEmptyTag is "</>", which is not even a token.
	liftedEmptyTag
)

type lifted struct {
	kind       liftedKind
	name, data string
}

func skim(source string, options Options, isFragment bool) (*skimmer, error) {
	source, err := clean(source)
	s := &skimmer{options: options, source: source, err: err, started: isFragment, doctype: doctype{quirks: true}}
	s.saw.strayEndTags = map[string]bool{}
	s.quick = newQuickParser(source, options, isFragment)
	s.out = make([]byte, 0, len(source)+len(source)/16)
	for s.err == nil {
		gap := strings.IndexByte(source[s.pos:], '<')
		if gap < 0 {
			break
		}
		s.started = s.started || strings.Trim(html.UnescapeString(source[s.pos:s.pos+gap]), whitespace) != ""
		s.pos += gap
		s.markup(source[s.pos:])
	}
	s.cut(len(source), len(source))
	return s, cmp.Or(s.err, s.quick.verdict())
}

// cut leaves source[from:to] out. What is written next takes its place.
func (s *skimmer) cut(from, to int) {
	s.out = append(s.out, s.source[s.copied:from]...)
	s.copied = to
}

func (s *skimmer) write(parts ...string) {
	for _, part := range parts {
		s.out = append(s.out, part...)
	}
}

// lift replaces the next length bytes with the number of what they stand for.
func (s *skimmer) lift(length int, what lifted) {
	s.cut(s.pos, s.pos+length)
	s.pos += length
	if number := strconv.Itoa(len(s.lifted)); what.kind == liftedRawText {
		s.write(mark, number)
	} else {
		s.write("<!--", number, "-->")
		what.data = normalizeNewlines(what.data)
	}
	s.lifted = append(s.lifted, what)
}

func (s *skimmer) markup(rest string) {
	s.saw.tags++
	switch {
	case s.saw.tags > maxTags:
		s.err = decline("the markup has more than %d tags", maxTags)
	case len(rest) > 1 && isLetter(rest[1]):
		s.startTag()
	case len(rest) > 2 && rest[1] == '/' && isLetter(rest[2]):
		s.endTag()
	case strings.HasPrefix(rest, "<!--"):
		data, length := readComment(rest)
		s.lift(length, lifted{data: data})
	case strings.HasPrefix(rest, "</>"):
		s.lift(len("</>"), lifted{kind: liftedEmptyTag})
	case strings.HasPrefix(rest, "<![CDATA[") && s.inForeign():
		data, length := readUntil(rest, len("<![CDATA["), "]]>")
		s.lift(length, lifted{kind: liftedCDATA, data: data})
	case hasPrefixFold(rest, "<!doctype"):
		s.doctypeToken(rest)
	case strings.HasPrefix(rest, "<?"):
		what, length := readInstruction(rest)
		s.saw.instruction = s.saw.instruction || what.kind == liftedInstruction
		s.lift(length, what)
	case strings.HasPrefix(rest, "<!"), len(rest) > 2 && rest[1] == '/':
		data, length := readUntil(rest, len("<!"), ">")
		what := lifted{data: data}
		if strings.HasPrefix(rest, "<![CDATA[") {
			what.kind = liftedCDATAComment
		}
		s.lift(length, what)
	case rest == "</" && s.saw.table:
		s.err = decline("the markup has a table and ends in </")
	default:
		s.pos++
		s.started = true
	}
}

func (s *skimmer) doctypeToken(rest string) {
	text, length := readUntil(rest, len("<!doctype"), ">")
	if s.started {
		s.lift(length, lifted{kind: liftedNothing})
		return
	}
	s.started, s.doctype = true, readDoctype(normalizeNewlines(text), rest[length-1] == '>')
	s.cut(s.pos, s.pos+length)
	s.pos += length
	if s.doctype.quirks {
		s.write("<!doctype quirks>")
	} else {
		s.write("<!doctype html>")
	}
}

func (s *skimmer) startTag() {
	t := s.readTag(s.pos + len("<"))
	if !t.complete {
		return
	}
	s.saw.count(t.atom, s.options, s.templates > 0)
	s.checkCustomized(t, false)
	s.quick.startTag(t.atom, s.source[t.nameEnd:s.pos])
	s.note(t)
	if t.valueEndsInSlash {
		// After a repeated attribute, the parser would take the slash for that of a self-closing tag.
		s.cut(s.pos-1, s.pos-1)
		s.write(" ")
	}
	isForeign := s.predictForeign(t)
	if s.templates > 0 && !isVoid(t.atom) && (!isForeign || !t.selfClosing) {
		s.unclosed = append(s.unclosed, t.name)
	}
	if isForeign {
		return
	}
	switch {
	case t.atom == atom.Pre || t.atom == atom.Listing:
		// The parser drops a newline for as long as the element is empty; only the very first may go.
		s.pos += leadingNewline(s.source[s.pos:])
		if strings.HasPrefix(s.source[s.pos:], "</>") {
			s.err = decline("the markup has </> at the start of <%s>", t.name)
		}
		s.lift(0, lifted{kind: liftedNothing})
	case holdsOnlyText(t.atom, s.options):
		raw := s.source[s.pos:]
		raw = raw[:rawTextLength(raw, t.name)]
		text := decodeText(raw, t.atom)
		if t.atom == atom.Textarea {
			text = strings.TrimPrefix(text, "\n")
		}
		if raw != "" {
			s.lift(len(raw), lifted{liftedRawText, t.name, text})
		}
	}
}

// note records a start tag, and marks it if the parser would lose something about it.
func (s *skimmer) note(t tag) {
	switch t.atom {
	case atom.Caption:
		s.saw.caption = true
	case atom.Table:
		s.saw.table = true
	case atom.P:
		s.saw.paragraph = true
	case atom.Svg, atom.Math:
		s.saw.foreignOrTemplate = true
	case atom.Template:
		s.saw.foreignOrTemplate = true
		s.templates++
	case atom.Plaintext:
		s.err = decline("the markup has a <plaintext> element")
	case atom.Frameset:
		if s.saw.foreignOrTemplate {
			s.err = decline("the markup has a <frameset> after SVG, MathML or a <template>")
		}
	case atom.Form:
		s.saw.form = true
		if s.form == 0 && s.templates == 0 {
			s.forms++
			s.form = s.forms
			s.markForm(t)
		}
	case atom.Button, atom.Fieldset, atom.Input, atom.Object, atom.Output, atom.Select, atom.Textarea:
		s.saw.input = s.saw.input || t.atom == atom.Input
		if s.form != 0 && s.templates == 0 {
			s.markForm(t)
		}
	default:
		if isFormatting(t.atom) {
			s.markOrder(t)
		}
	}
}

func (s *skimmer) markForm(t tag) {
	s.cut(t.nameEnd, t.nameEnd)
	s.write(" ", mark, "=", strconv.Itoa(s.form), " ")
}

// markOrder adds an attribute whose name lists the names of the others.
func (s *skimmer) markOrder(t tag) {
	const maxAttrs = 1024
	if slices.IsSorted(s.attrNames) {
		return
	}
	if len(s.attrNames) > maxAttrs {
		s.err = decline("a <%s> element has more than %d attributes", t.name, maxAttrs)
	}
	s.cut(t.nameEnd, t.nameEnd)
	s.write(" ")
	for _, name := range s.attrNames {
		s.write(mark, strings.Replace(name, "=", markedEquals, 1))
	}
	s.write(`=""`)
}

func (s *skimmer) endTag() {
	t := s.readTag(s.pos + len("</"))
	s.checkCustomized(t, true)
	if last := len(s.unclosed) - 1; last >= 0 && s.unclosed[last] == t.name {
		s.unclosed = s.unclosed[:last]
	} else if t.atom == atom.Form && s.templates > 0 {
		s.err = decline("the markup ends a <form> in a <template> before the elements inside it")
	}
	switch t.atom {
	case atom.Button:
		s.quick.inButton = false
	case atom.Template:
		s.templates = max(0, s.templates-1)
	case atom.Form:
		s.saw.form = true
		if s.templates == 0 {
			s.form = 0
		}
	}
	for i, open := range slices.Backward(s.foreign) {
		if open == t.name {
			s.foreign = s.foreign[:i]
			return
		}
	}
	if (len(s.foreign) > 0 || s.saw.unclosedForeign) && (t.atom == 0 || t.atom == atom.Foreignobject) && !strings.ContainsAny(t.name, "-:") {
		s.saw.strayEndTags[t.name] = true
	}
	s.leaveForeign()
}

func (s *skimmer) inForeign() bool {
	return len(s.foreign) > 0 && !mayHoldHTML(s.foreign[len(s.foreign)-1])
}

func (s *skimmer) leaveForeign() {
	for s.inForeign() {
		s.saw.unclosedForeign = true
		s.foreign = s.foreign[:len(s.foreign)-1]
	}
}

// predictForeign follows a start tag and reports whether it seems to be of SVG or MathML.
func (s *skimmer) predictForeign(t tag) bool {
	switch t.atom {
	case atom.Svg, atom.Math:
	case atom.Div, atom.P, atom.Span, atom.Br, atom.Img, atom.Li, atom.Ul, atom.Table, atom.Pre, atom.Listing:
		s.leaveForeign()
		return false
	default:
		if !s.inForeign() {
			return false
		}
	}
	if !t.selfClosing && len(s.foreign) < maxDepth {
		s.foreign = append(s.foreign, t.name)
	}
	return true
}

// mayHoldHTML takes the name of an SVG or MathML element, in lower case.
func mayHoldHTML(name string) bool {
	switch name {
	case "foreignobject", "desc", "title", "mi", "mo", "mn", "ms", "mtext", "annotation-xml":
		return true
	}
	return false
}
