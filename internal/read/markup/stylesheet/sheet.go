// Package stylesheet reads what CSS says about a page's text in our browser's window.
package stylesheet

import (
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

const (
	// maxNesting limits the blocks within blocks.
	maxNesting = 16
	// maxNestedBytes limits a nested selector, which repeats those around it.
	maxNestedBytes = 4096
)

// Sheet has the parts of a style sheet that apply.
type Sheet struct {
	Imports []*url.URL
	// Layers are in the order in which they are named, with repeats.
	Layers []string
	Rules  []*Rule

	resolve func(reference string) (*url.URL, error)
}

// Rule is a block of declarations.
type Rule struct {
	// Selectors is a list with commas. Layer is empty outside any.
	Selectors, Layer string
	Declarations     []Declaration
	// Variables has the custom properties.
	Variables map[string]string
}

// Parse reads a sheet. resolve gives the address of one that it imports.
func Parse(text string, resolve func(reference string) (*url.URL, error)) *Sheet {
	sheet := &Sheet{resolve: resolve}
	sheet.read(withoutComments(text), Rule{}, 0)
	return sheet
}

// ParseInline reads a style attribute.
func ParseInline(text string) *Rule {
	rule := &Rule{}
	for _, declaration := range Split(withoutComments(text), ";") {
		rule.declare(declaration)
	}
	return rule
}

// read takes the content of a block, within the selectors and the layer of outer.
func (s *Sheet) read(text string, outer Rule, nesting int) {
	var rule *Rule
	for text != "" && nesting < maxNesting {
		end := Index(text, ";{")
		head, opens := strings.TrimSpace(text[:end]), strings.HasPrefix(text[end:], "{")
		switch text = text[min(end+1, len(text)):]; {
		case opens:
			end = Index(text, "}")
			if inner, applies := s.enter(head, outer); applies {
				s.read(text[:end], inner, nesting+1)
			}
			rule, text = nil, text[min(end+1, len(text)):]
		case strings.HasPrefix(head, "@"):
			s.statement(head, outer)
		case outer.Selectors == "":
		case rule != nil:
			rule.declare(head)
		default:
			if next := outer; next.declare(head) {
				rule = new(next)
				s.Rules = append(s.Rules, rule)
			}
		}
	}
}

// enter gives the selectors and the layer within a block.
func (s *Sheet) enter(head string, outer Rule) (inner Rule, applies bool) {
	// Old pages hide their sheet in a comment of HTML.
	head = strings.TrimSpace(strings.TrimPrefix(head, "<!--"))
	if !strings.HasPrefix(head, "@") {
		outer.Selectors = nest(outer.Selectors, head)
		return outer, outer.Selectors != ""
	}
	switch name, condition := cutAtRule(head); name {
	case "@layer":
		if condition == "" {
			condition = strconv.Itoa(len(s.Layers))
		}
		outer.Layer += "." + condition
		s.Layers = append(s.Layers, outer.Layer)
		return outer, true
	case "@media", "@container":
		// A container is taken to be as wide as the window.
		if name == "@container" {
			condition = condition[max(strings.IndexByte(condition, '('), 0):]
		}
		return outer, MediaMatches(condition)
	case "@supports":
		return outer, holds(strings.ToLower(condition), isSupported)
	}
	return outer, false
}

func nest(outer, selectors string) string {
	if outer == "" {
		return selectors
	}
	parts := Split(selectors, ",")
	if len(outer)*(len(parts)+strings.Count(selectors, "&")) > maxNestedBytes {
		return ""
	}
	if Index(outer, ", >+~") < len(outer) {
		outer = ":is(" + outer + ")"
	}
	for i, part := range parts {
		// An escaped sign is part of a class's name.
		if parts[i] = strings.NewReplacer(`\&`, `\&`, "&", outer).Replace(part); parts[i] == part {
			parts[i] = outer + " " + part
		}
	}
	return strings.Join(parts, ",")
}

var importRule = regexp.MustCompile(`(?is)^(?:url\(\s*["']?(.*?)["']?\s*\)|["'](.*?)["'])\s*(?:layer(?:\(.*?\))?)?(.*)`)

func (s *Sheet) statement(text string, outer Rule) {
	switch name, rest := cutAtRule(text); name {
	case "@layer":
		for _, layer := range Split(rest, ",") {
			s.Layers = append(s.Layers, outer.Layer+"."+layer)
		}
	case "@import":
		if parts := importRule.FindStringSubmatch(rest); parts != nil && s.Rules == nil && MediaMatches(parts[3]) {
			if address, err := s.resolve(parts[1] + parts[2]); err == nil {
				s.Imports = append(s.Imports, address)
			}
		}
	}
}

func cutAtRule(text string) (name, rest string) {
	end := 1 + NameLength(text[1:])
	return strings.ToLower(text[:end]), strings.TrimSpace(text[end:])
}
