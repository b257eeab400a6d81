// Package synth writes the script that reads wanted values from a page.
//
// It finds every place that yields a value, generalises the places to rules, keeps the rules that give all
// examples, and prints the cheapest. A rule's cost estimates how likely it is to be wrong on another page.
package synth

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"net/url"
	"strings"

	"golang.org/x/net/html/atom"

	"apimemcp/runtime/job"
	"apimemcp/runtime/static/dom"
	"apimemcp/runtime/static/dom/selector"
	"apimemcp/runtime/web"
)

// SnapshotSource declares copyDocument, which runs in a page and returns what Load takes. It only reads.
//
//go:embed snapshot.js
var SnapshotSource string

// Page is a loaded page. It belongs to one goroutine at a time.
type Page struct {
	// Called is the text of a link to it, if that is known. A heading with that text names its subject.
	Called string

	URL  *url.URL
	base *url.URL
	root *node
	// elements are in document order, after the document itself.
	elements  []*node
	lists     []Suggestion
	sources   []source
	addresses map[string]string
	queries   map[query][]*node
	// starts counts, by the first of some siblings, those that begin a row in some way.
	starts map[query]int
	// subject has the words of the address, which names that hold for this page alone tend to share.
	subject      map[string]bool
	decimalComma *bool
	linked       linkedData
	// outside has the JSON that is not in the document, by the code that gives it.
	outside map[string]*node
	globals map[string]json.RawMessage
}

// node is an element, the document, or a JSON value.
type node struct {
	page     *Page
	parent   *node
	children []*node
	// index and end bound its subtree in the order of its source.
	index, end int
	// folded is its text in the form in which values are compared.
	folded string

	element *dom.Node
	tag     string
	// nth is its place among siblings of the same tag, from 1.
	nth    int
	hidden bool
	// peripheral is set in navigation, a footer, a sidebar or the like.
	peripheral bool
	// isLine is set on a copy of a part of its parent, which no selector can reach: one line, or with isRest what follows a row.
	isLine, isRest bool

	// These remember what was worked out.
	lines  []*node
	rests  map[start]*node
	text   *string
	shown  *int
	marks  []css
	path   string
	grid   *grid
	routes map[*node][]rule

	// key is a JSON value's name in its object, and value is nil, a string, a float64, a bool or a container.
	key   string
	value any
}

type query struct {
	scope *node
	css   string
}

// Load reads the value of copyDocument. calls are the page's JSON calls.
func Load(snapshot string, calls []job.DataCall) (*Page, error) {
	var copied struct {
		URL, Base string
		Root      []any
		Globals   map[string]json.RawMessage
	}
	err := json.Unmarshal([]byte(snapshot), &copied)
	address, urlErr := url.Parse(copied.URL)
	document, parseErr := dom.Parse("<!doctype html>", dom.Options{})
	hidden := map[*dom.Node]bool{}
	if err = errors.Join(err, urlErr, parseErr); err == nil {
		document.FirstElementChild().SetTextContent("")
		err = build(document.FirstElementChild(), copied.Root, hidden)
	}
	if err != nil {
		return nil, errors.Join(errors.New("The page's own code disturbed the script that copies it."), err)
	}
	p := &Page{
		URL:       address,
		base:      address,
		addresses: map[string]string{},
		queries:   map[query][]*node{},
		starts:    map[query]int{},
		outside:   map[string]*node{},
		subject:   wordSet(address.Path),
	}
	if base, err := url.Parse(copied.Base); err == nil {
		p.base = base
	}
	p.elements = p.index(&document.Node, nil)
	p.root = p.elements[0]
	for _, n := range p.elements[1:] {
		n.hidden = hidden[n.element]
	}
	for _, n := range p.elements[1:] {
		n.peripheral = isPeripheral(n)
	}
	p.globals = copied.Globals
	p.findSources(calls, copied.Globals)
	return p, nil
}

// build makes an element what its copy says. The name comes last, since the DOM refuses to insert a script.
func build(element *dom.Node, copied []any, hidden map[*dom.Node]bool) error {
	if len(copied) < 3 {
		return errors.New("an element is incomplete")
	}
	name, _ := copied[0].(string)
	attributes, _ := copied[2].([]any)
	for _, child := range copied[3:] {
		var err error
		if text, isText := child.(string); isText {
			err = element.AppendChild(element.Doc.CreateText(text))
		} else {
			inner, _ := child.([]any)
			blank, _ := element.Doc.CreateElement("span")
			err = errors.Join(element.AppendChild(blank), build(blank, inner, hidden))
		}
		if err != nil {
			return err
		}
	}
	for i := 0; i+1 < len(attributes); i += 2 {
		key, _ := attributes[i].(string)
		value, _ := attributes[i+1].(string)
		element.Attrs = append(element.Attrs, dom.Attr{Key: key, Val: value})
	}
	element.Name, element.Tag, hidden[element] = name, atom.Lookup([]byte(name)), copied[1] == true
	return nil
}

// index makes the nodes of a tree. Their folded texts are parts of one string, so depth costs no memory.
func (p *Page) index(root *dom.Node, parent *node) []*node {
	var all []*node
	var folded strings.Builder
	var spans [][2]int
	var visit func(*dom.Node, *node, bool) *node
	visit = func(element *dom.Node, parent *node, isMute bool) *node {
		n := &node{page: p, parent: parent, element: element, tag: element.Name, index: len(all)}
		element.Wrapper, all, spans = n, append(all, n), append(spans, [2]int{folded.Len()})
		isMute = isMute || muteTags[n.tag]
		counts := map[string]int{}
		for child := range element.Children() {
			if child.Type == dom.ElementNode {
				counts[child.Name]++
				n.children = append(n.children, visit(child, n, isMute))
				n.children[len(n.children)-1].nth = counts[child.Name]
			} else if child.Type == dom.TextNode && !isMute {
				folded.WriteString(fold(child.Data))
			}
		}
		n.end, spans[n.index][1] = len(all), folded.Len()
		return n
	}
	visit(root, parent, false)
	for i, n := range all {
		n.folded = folded.String()[spans[i][0]:spans[i][1]]
	}
	return all
}

// all is querySelectorAll.
func (n *node) all(css string) []*node {
	found, known := n.page.queries[query{n, css}]
	if known {
		return found
	}
	if compiled := compileSelector(css); compiled != nil && n.element != nil {
		elements, _ := compiled.All(context.Background(), n.element)
		for _, element := range elements {
			found = append(found, element.Wrapper.(*node))
		}
	}
	n.page.queries[query{n, css}] = found
	return found
}

func (n *node) matches(css string) (matched bool) {
	if compiled := compileSelector(css); compiled != nil {
		matched, _ = compiled.Match(context.Background(), n.element)
	}
	return matched
}

var compileSelector = memoized(func(css string) *selector.Selector {
	compiled, _ := selector.Compile(css)
	return compiled
})

func (n *node) attribute(name string) string {
	value, _ := n.element.Attr(name)
	return value
}

func (n *node) isDocument() bool { return n == n.page.root }

func (n *node) contains(other *node) bool {
	for other != nil && other != n {
		other = other.parent
	}
	return other != nil
}

// descendants are in the order of their source.
func (n *node) descendants() (all []*node) {
	var visit func(*node)
	visit = func(parent *node) {
		for _, child := range parent.children {
			all = append(all, child)
			visit(child)
		}
	}
	visit(n)
	return all
}

func (n *node) next() *node     { return wrapper(n.element.NextElementSibling()) }
func (n *node) previous() *node { return wrapper(n.element.PrevElementSibling()) }

func wrapper(element *dom.Node) *node {
	if element == nil {
		return nil
	}
	wrapped, _ := element.Wrapper.(*node) // A copy has none until it is indexed.
	return wrapped
}

func commonAncestor(nodes []*node) *node {
	common := nodes[0]
	for _, n := range nodes {
		for common.parent != nil && !common.contains(n) {
			common = common.parent
		}
	}
	return common
}

// resolve makes an address absolute, or is "" if it is none.
func (p *Page) resolve(reference string) string {
	if _, known := p.addresses[reference]; !known {
		p.addresses[reference] = absolute(p.base, reference)
	}
	return p.addresses[reference]
}

func absolute(base *url.URL, reference string) string {
	if resolved, err := web.Resolve(base, reference); err == nil {
		return resolved.String()
	}
	if parsed, err := url.Parse(strings.TrimSpace(reference)); err == nil && parsed.Scheme != "" {
		return strings.TrimSpace(reference)
	}
	return ""
}
