package synth

import (
	"cmp"
	"slices"
)

// Position leads from a page's root element to another. It has the index of each step among its parent's child elements.
type Position []int

// Search is a way in which a selector is used, with the elements that it must find.
type Search struct {
	Wanted []Position `json:"wanted"`
	// Scopes are where it starts. With none it starts at the document.
	Scopes []Position `json:"scopes"`
	// Upward is set for closest().
	Upward bool `json:"upward"`
}

// at is nil if the page lacks the element.
func (p *Page) at(position Position) *node {
	n := p.root.children[0]
	for _, index := range position {
		if index < 0 || index >= len(n.children) {
			return nil
		}
		n = n.children[index]
	}
	return n
}

// Selector is the CSS that finds the wanted elements and no others, and is likeliest to go on doing so. It is "" if there is none.
func (p *Page) Selector(search Search) string {
	wanted, scopes := mapped(search.Wanted, p.at), mapped(search.Scopes, p.at)
	if len(wanted) == 0 || slices.Contains(wanted, nil) || slices.Contains(scopes, nil) {
		return ""
	} else if len(scopes) == 0 {
		scopes = []*node{p.root}
	}
	isWanted, isScope := setOf(wanted), setOf(scopes)
	find := func(c css) []*node {
		if !search.Upward {
			return distinct(slices.Concat(mapped(scopes, func(scope *node) []*node { return scope.all(c.text) })...), self)
		}
		matches := setOf(p.root.all(c.text))
		nearest := mapped(scopes, func(scope *node) *node { return scope.closest(func(n *node) bool { return matches[n] }) })
		return filtered(distinct(nearest, self), func(n *node) bool { return n != nil })
	}
	isExact := func(found []*node) bool {
		return len(found) == len(isWanted) && !slices.ContainsFunc(found, func(n *node) bool { return !isWanted[n] })
	}
	targets := mapped(spread(wanted, 40), func(n *node) target {
		return target{cmp.Or(n.parent.closest(func(a *node) bool { return isScope[a] && !search.Upward }), p.root), n}
	})
	best := css{cost: unfit}
	for i, c := range proposals(targets) {
		if c.cost >= best.cost {
			break
		}
		found := find(c)
		if isExact(found) {
			return c.text
		} else if i >= 20 || len(found) > 4*len(wanted)+40 {
			continue
		}
		for _, suffix := range narrowings(wanted, distinct(filtered(found, func(n *node) bool { return !isWanted[n] }), kindOf)) {
			if narrow := (css{text: c.text + suffix.text, cost: c.cost + suffix.cost}); narrow.cost < best.cost && isExact(find(narrow)) {
				best = narrow
			}
		}
	}
	return best.text
}
