package dom

import (
	"bytes"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Options say where a document comes from. The zero value is a page loaded in a tab.
type Options struct {
	// Inert is a document outside any tab, as DOMParser makes: <noscript> holds elements.
	Inert bool
	// HasCSP says that the response had a Content-Security-Policy header (or its report-only form),
	// upon which Chromium empties nonce attributes.
	HasCSP bool
	// Interrupt, such as a context's Err method, is called every few kilobytes while the document or a
	// fragment for it is parsed, and stops that with its error. It may be nil.
	Interrupt func() error
}

// Parse builds the document that Chromium builds from source, which is decoded text without a BOM.
func Parse(source string, options Options) (*Document, error) {
	s, err := skim(source, options, false)
	if err != nil {
		return nil, err
	}
	in := s.reader()
	root, err := html.ParseWithOptions(in, html.ParseOptionEnableScripting(!options.Inert))
	if err != nil {
		return nil, in.explain(err)
	}
	doc := newDocument(options)
	doc.Quirks = s.doctype.quirks
	if err := build(&doc.Node, root, s); err != nil {
		return nil, err
	}
	return doc, nil
}

// ParseFragment parses source as the innerHTML of the element context, into a new fragment.
func ParseFragment(source string, context *Node) (*Node, error) {
	doc := context.Doc
	if context.Content != nil {
		doc = context.Content.Doc
	}
	fragment := doc.CreateFragment()
	switch {
	case !context.IsHTML() || HasToken("html frameset colgroup", context.Name):
		return nil, decline("the script parses markup as the content of <%s>", context.Name)
	case holdsOnlyText(context.Tag, doc.options):
		source, err := clean(source)
		if source != "" {
			fragment.link(doc.CreateText(decodeText(source, context.Tag)), nil)
		}
		return fragment, err
	}
	s, err := skim(source, doc.options, true)
	if err != nil {
		return nil, err
	}
	stand := &html.Node{Type: html.ElementNode, Data: context.Name, DataAtom: context.Tag}
	if HasToken("head noscript td th", context.Name) {
		// The parser gives these a mode of their own; Chromium does not.
		stand.Data, stand.DataAtom = "div", atom.Div
	}
	switch inForm := context.Tag == atom.Form || context.Ancestor(atom.Form) != nil; {
	case inForm && s.saw.form:
		return nil, decline("the script parses a <form> inside a form")
	case context.Tag == atom.Select && s.saw.input:
		return nil, decline("the script parses an <input> inside a <select>")
	case doc.Quirks && s.saw.table && s.saw.paragraph:
		return nil, decline("the script parses a <table> and a <p> in a page that is in quirks mode")
	}
	in := s.reader()
	nodes, err := html.ParseFragmentWithOptions(in, stand, html.ParseOptionEnableScripting(!doc.options.Inert))
	if err != nil {
		return nil, in.explain(err)
	}
	root := &html.Node{}
	for _, n := range nodes {
		root.AppendChild(n)
	}
	if err := build(fragment, root, s); err != nil {
		return nil, err
	}
	return fragment, nil
}

// SetInnerHTML sets an element's innerHTML.
func (n *Node) SetInnerHTML(source string) error {
	fragment, err := ParseFragment(source, n)
	if err != nil {
		return err
	}
	if n.Content != nil {
		n = n.Content
	}
	return n.ReplaceChildren(fragment)
}

// clean returns source as valid UTF-8, which leaves the bytes of our marks unused.
func clean(source string) (string, error) {
	if strings.IndexByte(source, 0) >= 0 {
		return "", decline("the markup holds a NUL character")
	}
	if !utf8.ValidString(source) {
		source = strings.ToValidUTF8(source, string(utf8.RuneError))
	}
	return source, nil
}

func holdsOnlyText(tag atom.Atom, options Options) bool {
	return tag == atom.Title || tag == atom.Textarea || isRawText(tag, options)
}

// decodeText turns the source of an element that holds only text into that text.
func decodeText(source string, tag atom.Atom) string {
	text := normalizeNewlines(source)
	if tag == atom.Title || tag == atom.Textarea {
		return html.UnescapeString(text)
	}
	return text
}

func normalizeNewlines(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(s, "\r\n", "\n"), "\r", "\n")
}

// interruptibleReader is how a parse is stopped: reopened formatting elements can make a tree
// hundreds of times the size of its source.
type interruptibleReader struct {
	source    io.Reader
	interrupt func() error
	err       error
}

func (s *skimmer) reader() *interruptibleReader {
	return &interruptibleReader{source: bytes.NewReader(s.out), interrupt: s.options.Interrupt}
}

func (r *interruptibleReader) Read(p []byte) (int, error) {
	if r.interrupt != nil {
		if r.err = r.interrupt(); r.err != nil {
			return 0, r.err
		}
	}
	return r.source.Read(p[:min(len(p), 4<<10)])
}

func (r *interruptibleReader) explain(parseErr error) error {
	if r.err != nil {
		return r.err
	}
	return decline("the markup is beyond the static parser (%v)", parseErr)
}
