package synth

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"apimemcp/compiler/words"
	"apimemcp/runtime/web"
)

// nearlyAsGood is the difference in cost within which another reading is worth a word.
const nearlyAsGood = 0.7

var errNoRows = errors.New("The values are on the page, but not as rows of one list. Check that each row's values belong together.")

// unmatched is the error for a field that no rule gives.
type unmatched struct{ field }

func (f field) title() string {
	if len(f.path) == 0 {
		return "the rows"
	}
	return quoted(f.name())
}

func (u *unmatched) Error() string {
	name := u.title()
	if len(filled(u.trials)) == 0 {
		return fmt.Sprintf("No example has a value for %s. Add one that has, or leave the field out.", name)
	}
	if absent := missing(u.trials); len(absent) > 0 {
		w := absent[0]
		message := fmt.Sprintf("The value %s of %s is not on the page %s.", quoted(w.value), name, web.Show(w.page.URL))
		if near := w.page.nearest(textOf(w.value)); len(near) > 0 {
			message += " The nearest are " + strings.Join(mapped(near, func(text string) string { return quoted(text) }), ", ") + "."
		}
		return message
	}
	return fmt.Sprintf("The values of %s are on the page, but no one rule gives them all. Check that they are of one kind, belong to their rows "+
		"and are in the page's order, and that the field is null only where the page lacks it.", name)
}

// missing are the wanted values that are nowhere on their page.
func missing(trials []trial) (absent []*want) {
	var check func(*want)
	check = func(w *want) {
		for _, item := range w.items {
			check(item)
		}
		if w.kind != noValue && w.kind < boolValue && len(placesOf(w.page.root, w)) == 0 {
			absent = append(absent, w)
		}
	}
	for _, t := range trials {
		check(t.want)
	}
	return absent
}

func isSecret(n *node) bool {
	name := n.attribute("name")
	return (n.tag == "input" || n.tag == "meta") && (n.attribute("type") == "password" || words.IsCSRFToken(name) || words.IsSecretMember(name))
}

// nearest are the page's texts and addresses that share the most pairs of letters with a text.
func (p *Page) nearest(text string) []string {
	pairs := func(text string) map[string]bool {
		folded, set := "^"+fold(text)+"$", map[string]bool{}
		for i := range len(folded) - 1 {
			set[folded[i:i+2]] = true
		}
		return set
	}
	var texts []string
	for _, n := range p.elements[1:] {
		if n.folded != "" && len(n.folded) < 4*len(text)+40 {
			texts = append(texts, n.words())
		}
		if link := cmp.Or(n.attribute("href"), n.attribute("src")); link != "" && strings.Contains(text, "/") {
			texts = append(texts, p.resolve(link))
		}
	}
	wanted, likeness := pairs(text), map[string]float64{}
	for _, other := range distinct(texts, self) {
		own, shared := pairs(other), 0
		for pair := range own {
			if wanted[pair] {
				shared++
			}
		}
		likeness[other] = float64(shared) / float64(len(own)+len(wanted)-shared)
	}
	texts = filtered(distinct(texts, self), func(other string) bool { return likeness[other] > 0.05 })
	slices.SortStableFunc(texts, func(a, b string) int { return cmp.Compare(likeness[b], likeness[a]) })
	return first(texts, 3)
}

func (l *list) doubts() []string {
	rows := slices.Concat(mapped(l.scopes, l.rows)...)
	doubts := fieldDoubts(l.fields, first(rows, 500))
	data := mapped(listOf(l.rule().apply(l.scopes[0])), show)
	for _, rival := range l.rivals {
		for i, other := range mapped(listOf(rival.rule().apply(l.scopes[0])), show) {
			if doubts == nil && i < len(data) && fold(other) != fold(data[i]) && !slices.Contains(data, other) {
				doubts = append(
					doubts,
					fmt.Sprintf("Row %d is read as %s but could be %s. To settle it, add that row to the example.", i+1, clip(data[i], 300), clip(other, 300)),
				)
			}
		}
	}
	if taken := setOf(rows); slices.ContainsFunc(l.leftOut, func(n *node) bool { return !taken[n] }) {
		leftOut := filtered(l.leftOut, func(n *node) bool { return !taken[n] })
		doubts = append(
			doubts,
			fmt.Sprintf("The page has %d more rows like these in another part, which are left out, such as %s. To have them too, add one to the example.",
				len(leftOut), clip(show(objectRule(l.fields, 0).apply(leftOut[0])), 300)),
		)
	}
	return doubts
}

// fieldDoubts names, for each field, the first scope in which a rule that is nearly as good as the best gives another value.
func fieldDoubts(fields []field, scopes []*node) (doubts []string) {
	for _, f := range fields {
		best := f.rules[0]
		rivals := filtered(f.rules[1:], func(r rule) bool { return r.cost <= best.cost+nearlyAsGood })
		doubt := ""
		for i := 0; i < len(scopes) && doubt == ""; i++ {
			where, advice := "On "+web.Show(scopes[i].page.URL), "that page as one more example"
			if !scopes[i].isDocument() {
				where, advice = fmt.Sprintf("In row %d", i+1), "that row to the example"
			}
			for _, rival := range rivals {
				if taken, other := best.apply(scopes[i]), rival.apply(scopes[i]); other != nil && fold(show(taken)) != fold(show(other)) {
					doubt = fmt.Sprintf("%s, %s is read as %s but could be %s. To settle it, add %s.", where, f.title(), quoted(taken), quoted(other), advice)
					break
				}
			}
		}
		// One page cannot show which of two elements with the same text is meant.
		for _, rival := range rivals {
			a, b := best.origin, rival.origin
			isShown := func(n *node) bool {
				return n != nil && n.element != nil && !n.hidden && n.folded != "" && n.tag != "title"
			}
			if doubt == "" && len(scopes) == 1 && isShown(a) && isShown(b) && !a.contains(b) && !b.contains(a) && a.tag != "h1" {
				doubt = fmt.Sprintf(
					"The page has the value of %s twice. It is read by %s but could be %s. To settle it, add a page on which they differ as one more example.",
					quoted(f.name()),
					best.of("document"),
					rival.of("document"),
				)
			}
		}
		if doubt != "" {
			doubts = append(doubts, doubt)
		}
	}
	return doubts
}
