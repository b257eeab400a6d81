package markup

import (
	"cmp"
	"math"
	"net/url"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"apimemcp/internal/read/markup/stylesheet"
	"apimemcp/runtime/web"
)

const (
	// These bound the matching of one page's selectors. Elements past that keep their own styles alone.
	comparisonsForPage, comparisonsForElement = 10_000_000, 200
	// maxImportDepth counts the page's link too.
	maxImportDepth = 4
)

// SheetLoader gets a sheet that a page links or imports, or nil. It is called concurrently.
type SheetLoader func(*url.URL) *stylesheet.Sheet

// ParseSheet reads a style sheet that is at address.
func ParseSheet(text string, address *url.URL) *stylesheet.Sheet {
	return stylesheet.Parse(text, func(reference string) (*url.URL, error) { return web.Resolve(address, reference) })
}

// rule is one selector with its declarations.
type rule struct {
	*stylesheet.Rule
	*stylesheet.Selector
	layer, order int
}

// cascade gives each element of a page its style.
type cascade struct {
	base   *url.URL
	load   SheetLoader
	budget int
	// matched has each element's rules. Those that a shadow tree gives its host and the host's children come first.
	matched map[*html.Node][]*rule
	// inline has each style attribute as a rule, and held the sheets in <style>, which the shadow trees of one component repeat.
	inline map[string]*stylesheet.Rule
	held   map[string]*stylesheet.Sheet
}

func applyStyles(root *html.Node, base *url.URL, load SheetLoader) {
	c := &cascade{base, load, comparisonsForPage, map[*html.Node][]*rule{}, map[string]*stylesheet.Rule{}, map[string]*stylesheet.Sheet{}}
	// Selectors must not see the elements that stand for ::before and ::after, so all are matched first.
	for _, node := range c.match(root) {
		c.setStyles(node)
	}
}

// match applies the sheets of a document or a shadow tree, and returns its elements with those of the trees within.
func (c *cascade) match(scope *html.Node) []*html.Node {
	var elements, shadowed []*html.Node
	var gather func(parent *html.Node)
	gather = func(parent *html.Node) {
		for node := parent.FirstChild; node != nil; node = node.NextSibling {
			if isShadowRoot(node) {
				shadowed = append(shadowed, c.match(node)...)
			} else if node.Type == html.ElementNode && node.DataAtom != atom.Template {
				elements = append(elements, node)
				gather(node)
			}
		}
	}
	gather(scope)
	c.budget += comparisonsForElement * len(elements)
	if rules := indexRules(c.sheetsOf(elements), elements); len(rules) > 0 {
		matcher := stylesheet.NewMatcher(scope, &c.budget)
		for _, node := range elements {
			c.matched[node] = append(c.matched[node], c.matching(matcher, rules, node)...)
		}
		if host := scope.Parent; host != nil {
			c.matched[host] = append(c.matched[host], c.matching(matcher, rules, scope)...)
			for node := range host.ChildNodes() {
				c.matched[node] = append(c.matched[node], c.matching(matcher, rules, node)...)
			}
		}
	}
	return append(elements, shadowed...)
}

// sheetsOf lists those that some elements hold or link, the weakest first.
func (c *cascade) sheetsOf(elements []*html.Node) (sheets []*stylesheet.Sheet) {
	for _, node := range elements {
		if (node.DataAtom != atom.Style && !linksSheet(node)) || !stylesheet.MediaMatches(attr(node, "media")) {
			continue
		}
		if text := firstText(node); text != "" {
			if c.held[text] == nil {
				c.held[text] = ParseSheet(text, c.base)
			}
			sheets = append(sheets, c.held[text])
		} else if address, err := web.Resolve(c.base, attr(node, "href")); err == nil && attr(node, "href") != "" {
			sheets = append(sheets, &stylesheet.Sheet{Imports: []*url.URL{address}})
		}
	}
	for depth, seen := 0, map[*stylesheet.Sheet]bool{}; depth < maxImportDepth && c.load != nil; depth++ {
		sheets = c.withImports(sheets, seen)
	}
	return sheets
}

func linksSheet(node *html.Node) bool {
	if node.DataAtom != atom.Link {
		return false
	}
	// Pages that put their sheets off switch them on as they arrive.
	if strings.Contains(attr(node, "onload"), "media") {
		removeAttrs(node, "media")
	}
	relations := strings.Fields(strings.ToLower(attr(node, "rel")))
	return (slices.Contains(relations, "stylesheet") || strings.Contains(attr(node, "onload"), "stylesheet")) &&
		!slices.Contains(relations, "alternate") && !has(node, "disabled")
}

// withImports puts before each sheet that has not been seen those that it imports.
func (c *cascade) withImports(sheets []*stylesheet.Sheet, seen map[*stylesheet.Sheet]bool) (all []*stylesheet.Sheet) {
	const maxImports = 200
	var loading sync.WaitGroup
	imported, room := make([][]*stylesheet.Sheet, len(sheets)), maxImports
	for i, sheet := range sheets {
		if !seen[sheet] {
			seen[sheet], imported[i] = true, make([]*stylesheet.Sheet, min(len(sheet.Imports), room))
			room -= len(imported[i])
		}
		for j := range imported[i] {
			loading.Go(func() { imported[i][j] = c.load(sheet.Imports[j]) })
		}
	}
	loading.Wait()
	for i, sheet := range sheets {
		all = append(append(all, imported[i]...), sheet)
	}
	return slices.DeleteFunc(all, func(sheet *stylesheet.Sheet) bool { return sheet == nil })
}

// keysOf lists an element's tag, id and classes as stylesheet.Names does, after "".
func keysOf(node *html.Node, keys []string) []string {
	if keys = append(keys, "", node.Data); has(node, "id") {
		keys = append(keys, "#"+attr(node, "id"))
	}
	for class := range strings.FieldsSeq(attr(node, "class")) {
		keys = append(keys, "."+class)
	}
	return keys
}

// indexRules files each rule under its key. Most of a site's rules are for other pages, and are left unparsed.
func indexRules(sheets []*stylesheet.Sheet, elements []*html.Node) map[string][]*rule {
	if !slices.ContainsFunc(sheets, func(sheet *stylesheet.Sheet) bool { return sheet.Rules != nil }) {
		return nil
	}
	present := map[string]bool{}
	for _, node := range elements {
		for _, key := range keysOf(node, make([]string, 0, 16)) {
			present[key] = true
		}
	}
	// A later layer is stronger, and what is in none is strongest.
	rules, layers, order := map[string][]*rule{}, map[string]int{"": math.MaxInt}, 0
	for _, sheet := range sheets {
		for _, name := range sheet.Layers {
			layers[name] = cmp.Or(layers[name], len(layers))
		}
		for _, block := range sheet.Rules {
			for _, text := range stylesheet.Split(block.Selectors, ",") {
				names, key := stylesheet.Names(text)
				if !present[key] || slices.ContainsFunc(names, func(name string) bool { return !present[name] }) {
					continue
				}
				if selector := stylesheet.ParseSelector(text); selector != nil {
					rules[key], order = append(rules[key], &rule{block, selector, layers[block.Layer], order}), order+1
				}
			}
		}
	}
	return rules
}

// matching lists an element's rules, the weakest first.
func (c *cascade) matching(matcher *stylesheet.Matcher, rules map[string][]*rule, node *html.Node) (matched []*rule) {
	for _, key := range keysOf(node, make([]string, 0, 16)) {
		for _, candidate := range rules[key] {
			if c.budget <= 0 {
				return nil
			} else if matcher.Matches(candidate.Selector, node) {
				matched, c.budget = append(matched, candidate), c.budget-len(candidate.Declarations)
			}
		}
	}
	slices.SortFunc(matched, func(a, b *rule) int {
		return cmp.Or(cmp.Compare(a.layer, b.layer), slices.Compare(a.Specificity[:], b.Specificity[:]), a.order-b.order)
	})
	return matched
}

// rulesFor lists those of an element, or of its ::before or ::after, the weakest first.
func (c *cascade) rulesFor(node *html.Node, pseudo string) (rules []*stylesheet.Rule) {
	for _, r := range c.matched[node] {
		if r.PseudoElement == pseudo || (pseudo == "" && r.PseudoElement == "slotted") {
			rules = append(rules, r.Rule)
		}
	}
	if text := attr(node, "style"); text != "" && pseudo == "" {
		if c.inline[text] == nil {
			c.inline[text] = stylesheet.ParseInline(text)
		}
		rules = append(rules, c.inline[text])
	}
	return rules
}

// variable is a custom property, as some rules set it or else as an element inherits it.
func (c *cascade) variable(name string, rules []*stylesheet.Rule, outer *html.Node) string {
	for _, rule := range slices.Backward(rules) {
		if value, isSet := rule.Variables[name]; isSet {
			return value
		}
	}
	if c.budget--; outer == nil || c.budget <= 0 {
		return ""
	}
	return c.variable(name, c.rulesFor(outer, ""), outer.Parent)
}

// setStyles gives an element its style, and a span for each of ::before and ::after, as copy.js does.
func (c *cascade) setStyles(node *html.Node) {
	styleWithin := func(outer *html.Node, pseudo string) style {
		rules := c.rulesFor(node, pseudo)
		return resolve(rules, func(name string) string { return c.variable(name, rules, outer) })
	}
	if own := styleWithin(node.Parent, ""); own != "" {
		setAttr(node, styleAttribute, string(own))
	}
	for _, pseudo := range []string{"before", "after"} {
		if generated := styleWithin(node, pseudo); hasText(generated.get("content")) && !isMachinery(node) && !isVoid(node) {
			span := element(atom.Span, "")
			if setAttr(span, styleAttribute, string(generated)); pseudo == "before" {
				node.InsertBefore(span, node.FirstChild)
			} else {
				node.AppendChild(span)
			}
		}
	}
}

func isVoid(node *html.Node) bool {
	return slices.Contains([]atom.Atom{atom.Img, atom.Br, atom.Hr, atom.Wbr, atom.Source, atom.Track, atom.Col, atom.Area, atom.Embed, atom.Base}, node.DataAtom)
}
