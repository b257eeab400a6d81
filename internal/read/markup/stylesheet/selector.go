package stylesheet

import (
	"cmp"
	"slices"
	"strings"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"
)

// Selector leaves cascadia only the simple selectors, since its search among ancestors cannot be bounded, and it lacks :is and shadow trees.
type Selector struct {
	Specificity cascadia.Specificity
	// PseudoElement is what it styles in the element's place, such as "before".
	PseudoElement string
	compounds     []compound
}

// compound is the part of a selector that describes one element.
type compound struct {
	// combinator joins it to the one before.
	combinator byte
	simple     []cascadia.Sel
	places     []place
	calls      []*call
	isHost     bool
}

// call is a pseudo-class that takes selectors.
type call struct {
	name      string
	selectors []*Selector
}

// Names gives the ids and classes that a page must have for a selector to match, as #id and .class.
// The key is one of those, or the tag, that the element itself must have. It is empty if there is none.
func Names(selector string) (names []string, key string) {
	for selector != "" {
		switch part := cutSimple(&selector); {
		case isCombinator(part):
			key = ""
		case part[0] == '.' || part[0] == '#':
			key = Unescape(part)
			names = append(names, key)
		case isNameByte(part[0]):
			key = strings.ToLower(part)
		}
	}
	return names, key
}

func isCombinator(part string) bool {
	return strings.Trim(part, Spaces+">+~") == ""
}

// cutSimple takes a simple selector, or one character of a combinator, from the start of a text.
func cutSimple(text *string) string {
	whole, rest := *text, (*text)[1:]
	switch whole[0] {
	case '[':
		_, rest = CutBrackets(whole)
	case ':', '.', '#':
		rest = strings.TrimPrefix(rest, ":")
		if rest = rest[NameLength(rest):]; strings.HasPrefix(rest, "(") {
			_, rest = CutBrackets(rest)
		}
	default:
		rest = whole[max(NameLength(whole), 1):]
	}
	*text = rest
	return whole[:len(whole)-len(rest)]
}

// ParseSelector returns nil for one that cannot match, such as one for a state that only the user brings about.
func ParseSelector(text string) *Selector {
	if strings.Count(text, "(") > 4*maxNesting {
		return nil
	}
	s, combinator := &Selector{}, byte(' ')
	for text != "" {
		part := cutSimple(&text)
		if isCombinator(part) {
			if combinator == 0 || part[0] > ' ' {
				combinator = max(part[0], ' ')
			}
			continue
		}
		if combinator != 0 {
			s.compounds, combinator = append(s.compounds, compound{combinator: combinator}), 0
		}
		if !s.add(part) {
			return nil
		}
	}
	if combinator != 0 {
		return nil
	}
	return s
}

// add puts a simple selector into the last compound, and reports whether it can match.
func (s *Selector) add(part string) bool {
	last := &s.compounds[len(s.compounds)-1]
	name, argument, _ := strings.Cut(strings.TrimSuffix(part, ")"), "(")
	switch name = strings.ToLower(name); name {
	case ":before", ":after", "::before", "::after":
		s.PseudoElement = strings.TrimLeft(name, ":")
	case ":defined":
	case "::slotted", ":host", ":is", ":where", ":not", ":has":
		if last.isHost = last.isHost || name == ":host"; name == "::slotted" {
			s.PseudoElement = "slotted"
		}
		if argument == "" {
			return name == ":host"
		}
		added, most := &call{name: name}, cascadia.Specificity{}
		for _, text := range Split(argument, ",") {
			if inner := ParseSelector(text); inner != nil {
				if added.selectors = append(added.selectors, inner); name != ":where" && most.Less(inner.Specificity) {
					most = inner.Specificity
				}
			}
		}
		last.calls, s.Specificity = append(last.calls, added), s.Specificity.Add(most)
	case ":nth-child", ":nth-last-child", ":nth-of-type", ":nth-last-of-type", ":first-of-type", ":last-of-type":
		wanted, isValid := parsePlace(name, cmp.Or(argument, "1"))
		last.places, s.Specificity = append(last.places, wanted), s.Specificity.Add(cascadia.Specificity{0, 1, 0})
		return isValid
	default:
		simple, err := cascadia.Parse(part)
		if err != nil {
			return false
		}
		last.simple, s.Specificity = append(last.simple, simple), s.Specificity.Add(simple.Specificity())
	}
	return true
}

// Matcher matches selectors in one tree.
type Matcher struct {
	root   *html.Node
	budget *int

	holders   map[holder]bool
	positions map[*html.Node]position
	// firsts has, for a selector with ~ and a parent, the first child that matches the part before that.
	firsts map[leader]*html.Node
}

// holder is an element of which :has was asked.
type holder struct {
	*call
	*html.Node
}

type leader struct {
	before *compound
	parent *html.Node
}

// NewMatcher takes the document, or the template that holds a shadow tree and stands for its host. The budget counts down the comparisons
// that are left, and nothing matches once it is spent.
func NewMatcher(root *html.Node, budget *int) *Matcher {
	return &Matcher{root, budget, map[holder]bool{}, map[*html.Node]position{}, map[leader]*html.Node{}}
}

// Matches reports whether a selector styles an element or its pseudo-element.
func (m *Matcher) Matches(s *Selector, node *html.Node) bool {
	if s.PseudoElement == "slotted" {
		// Which slot takes the element is left unchecked.
		return node.Parent == m.root.Parent && node != m.root && m.fits(compound{calls: s.compounds[len(s.compounds)-1].calls}, node)
	}
	return (node.Parent != m.root.Parent || node == m.root) && m.matches(s.compounds, node, nil)
}

// matches takes an anchor for a selector within :has, whose first combinator must lead there.
func (m *Matcher) matches(compounds []compound, node, anchor *html.Node) bool {
	if len(compounds) == 0 {
		return node == anchor
	}
	last, before := compounds[len(compounds)-1], compounds[:len(compounds)-1]
	if *m.budget--; node.Type != html.ElementNode || !m.fits(last, node) {
		return false
	} else if len(before) == 0 && anchor == nil {
		return *m.budget > 0
	} else if last.combinator == '~' && anchor == nil {
		return m.follows(before, node)
	}
	for node != m.root && *m.budget > 0 {
		if *m.budget--; last.combinator == ' ' || last.combinator == '>' {
			node = node.Parent
		} else {
			node = node.PrevSibling
		}
		switch {
		case node == nil:
			return false
		case m.matches(before, node, anchor):
			return true
		case node.Type == html.ElementNode && (last.combinator == '>' || last.combinator == '+'):
			return false
		}
	}
	return false
}

// follows reports whether an earlier sibling matches, without a search for each of a long list.
func (m *Matcher) follows(before []compound, node *html.Node) bool {
	key := leader{&before[len(before)-1], node.Parent}
	first, known := m.firsts[key]
	if !known {
		first = node.Parent.FirstChild
		for first != nil && !m.matches(before, first, nil) {
			first = first.NextSibling
		}
		m.firsts[key] = first
	}
	return first != nil && m.positionOf(first).fromStart < m.positionOf(node).fromStart
}

func (m *Matcher) fits(c compound, node *html.Node) bool {
	if c.isHost != (node == m.root) && (c.isHost || c.simple != nil) {
		return false
	} else if c.isHost {
		node = node.Parent
	}
	for _, simple := range c.simple {
		if !simple.Match(node) {
			return false
		}
	}
	for _, wanted := range c.places {
		if !wanted.includes(m.positionOf(node)) {
			return false
		}
	}
	for _, c := range c.calls {
		if c.name == ":has" {
			if !m.has(c, node) {
				return false
			}
		} else if slices.ContainsFunc(c.selectors, func(s *Selector) bool { return m.matches(s.compounds, node, nil) }) == (c.name == ":not") {
			return false
		}
	}
	return true
}

func (m *Matcher) has(c *call, anchor *html.Node) bool {
	found, known := m.holders[holder{c, anchor}]
	if known {
		return found
	}
	found = slices.ContainsFunc(c.selectors, func(s *Selector) bool {
		var search func(first *html.Node, siblings int) bool
		search = func(first *html.Node, siblings int) bool {
			for node := first; node != nil && siblings != 0 && *m.budget > 0; node = node.NextSibling {
				if m.matches(s.compounds, node, anchor) || search(node.FirstChild, all) {
					return true
				} else if node.Type == html.ElementNode {
					siblings--
				}
			}
			return false
		}
		switch s.compounds[0].combinator {
		case '+':
			return search(anchor.NextSibling, len(s.compounds))
		case '~':
			return search(anchor.NextSibling, all)
		}
		return search(anchor.FirstChild, all)
	})
	m.holders[holder{c, anchor}] = found
	return found
}

// all is a count that never comes down to zero.
const all = -1
