package markup

import (
	"cmp"
	"slices"
	"strings"

	"github.com/andybalholm/cascadia"
	"github.com/tdewolff/parse/v2/css"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// maxComparisons bounds the matching of one page's selectors. Elements past it keep their own styles alone.
const maxComparisons = 10_000_000

// rule is one selector with its declarations.
type rule struct {
	compounds    []compound
	specificity  cascadia.Specificity
	order        int
	declarations []declaration
}

// compound is the part of a selector that describes one element.
type compound struct {
	cascadia.Sel
	// combinator joins it to the one before.
	combinator string
}

// cascade applies the sheets that a page holds in <style>.
type cascade struct{ comparisons int }

// apply writes into the style attributes of a document or a shadow tree what its sheets say.
func (c *cascade) apply(scope *html.Node) {
	var elements []*html.Node
	var gather func(parent *html.Node)
	gather = func(parent *html.Node) {
		for node := range parent.ChildNodes() {
			if isShadowRoot(node) {
				c.apply(node)
			} else if node.Type == html.ElementNode && node.DataAtom != atom.Template {
				elements = append(elements, node)
				gather(node)
			}
		}
	}
	gather(scope)
	rules := indexRules(elements)
	if len(rules) == 0 {
		return
	}
	// Selectors must not see the elements that stand for ::before and ::after.
	matched := make([][]*rule, len(elements))
	for i, node := range elements {
		matched[i] = c.matching(rules, node)
	}
	for i, node := range elements {
		setStyles(node, matched[i])
	}
}

// indexRules files each rule under an id, a class or a tag that its element must have, or else under "".
func indexRules(elements []*html.Node) map[string][]*rule {
	rules, order := map[string][]*rule{}, 0
	for _, node := range elements {
		if node.DataAtom != atom.Style || !mediaMatches(attr(node, "media")) {
			continue
		}
		for _, set := range parseSheet(firstText(node)) {
			if set.declarations == nil {
				continue
			}
			for _, selector := range splitTokens(set.selectors, ",") {
				if parsed, key := parseSelector(selector.tokens); parsed != nil {
					parsed.order, parsed.declarations = order, set.declarations
					rules[key], order = append(rules[key], parsed), order+1
				}
			}
		}
	}
	return rules
}

type tokenRun struct {
	separator string
	tokens    []css.Token
}

// splitTokens cuts at any of the separators, outside brackets.
func splitTokens(tokens []css.Token, separators string) []tokenRun {
	runs, depth := []tokenRun{{}}, 0
	for _, token := range tokens {
		switch text := string(token.Data); {
		case depth == 0 && len(text) == 1 && strings.Contains(separators, text):
			runs = append(runs, tokenRun{separator: text})
			continue
		case token.TokenType == css.FunctionToken || text == "(" || text == "[":
			depth++
		case text == ")" || text == "]":
			depth--
		}
		runs[len(runs)-1].tokens = append(runs[len(runs)-1].tokens, token)
	}
	return runs
}

// parseSelector leaves cascadia only the compounds, since its search among ancestors cannot be bounded. The rule is nil if it is not understood.
func parseSelector(tokens []css.Token) (parsed *rule, key string) {
	parsed = &rule{}
	runs := splitTokens(tokens, " >+~")
	for _, run := range runs {
		text := joinTokens(run.tokens)
		sel, err := cascadia.ParseWithPseudoElement(text)
		if _, inner, _ := strings.Cut(text, "("); err != nil || strings.ContainsAny(inner, " >~") || strings.Contains(text, ":has") {
			return nil, ""
		}
		parsed.compounds, parsed.specificity = append(parsed.compounds, compound{sel, run.separator}), parsed.specificity.Add(sel.Specificity())
	}
	subject := runs[len(runs)-1].tokens
	for i, token := range subject {
		switch text := unescape(string(token.Data)); {
		case token.TokenType == css.FunctionToken:
			return parsed, key
		case token.TokenType == css.HashToken:
			return parsed, text
		case token.TokenType == css.IdentToken && i == 0:
			key = strings.ToLower(text)
		case token.TokenType == css.IdentToken && string(subject[i-1].Data) == ".":
			key = "." + text
		}
	}
	return parsed, key
}

// matching lists an element's rules, weakest first.
func (c *cascade) matching(rules map[string][]*rule, node *html.Node) (matched []*rule) {
	keys := []string{"", node.Data, "#" + attr(node, "id")}
	for class := range strings.FieldsSeq(attr(node, "class")) {
		keys = append(keys, "."+class)
	}
	for _, key := range keys {
		for _, candidate := range rules[key] {
			if c.matches(candidate.compounds, node) {
				matched, c.comparisons = append(matched, candidate), c.comparisons+len(candidate.declarations)
			}
			if c.comparisons > maxComparisons {
				return nil
			}
		}
	}
	slices.SortFunc(matched, func(a, b *rule) int {
		return cmp.Or(slices.Compare(a.specificity[:], b.specificity[:]), a.order-b.order)
	})
	return matched
}

func (c *cascade) matches(compounds []compound, node *html.Node) bool {
	last, before := compounds[len(compounds)-1], compounds[:len(compounds)-1]
	if c.comparisons++; !last.Match(node) {
		return false
	}
	for len(before) > 0 && c.comparisons <= maxComparisons {
		if last.combinator == " " || last.combinator == ">" {
			node = node.Parent
		} else {
			node = node.PrevSibling
		}
		switch {
		case node == nil:
			return false
		case c.matches(before, node):
			return true
		case node.Type == html.ElementNode && (last.combinator == ">" || last.combinator == "+"):
			return false
		}
	}
	return len(before) == 0
}

// setStyles gives an element its style, and a span for each of ::before and ::after, as copy.js does.
func setStyles(node *html.Node, rules []*rule) {
	if rules == nil {
		return
	}
	declared := map[string][]declaration{}
	for _, r := range rules {
		pseudo := r.compounds[len(r.compounds)-1].PseudoElement()
		declared[pseudo] = append(declared[pseudo], r.declarations...)
	}
	setAttr(node, "style", resolve(append(declared[""], parseInline(attr(node, "style"))...)).String())
	for _, pseudo := range []string{"before", "after"} {
		if generated := resolve(declared[pseudo]); generatedText(generated["content"], node) != "" && !isMachinery(node) && !isVoid(node) {
			span := element(atom.Span, "")
			if setAttr(span, "style", generated.String()); pseudo == "before" {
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
