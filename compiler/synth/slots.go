package synth

import (
	"cmp"
	"slices"
	"strings"

	"apimemcp/compiler/words"
)

// slot is a value that several rows have in the same place.
type slot struct {
	part
	reader rule
	// rows hold its matches. With a start, they are what follows the list's rows.
	rows  []*node
	start start
	// values has the first of each row that has one.
	values []string
	worth  float64
}

const (
	pricePattern  = `^[^0-9]{0,8}[$€£¥₹] ?\d[\d., ]*[^0-9]{0,8}$|^\d[\d., ]*([$€£¥₹]|USD|EUR|GBP|kr|zł)$`
	amountPattern = `^[-−]?([$€£¥₹] ?)?(0|[1-9]\d{0,8}|[1-9]\d{0,2}([,. ]\d{3})+)([.,]\d+)?( ?([$€£¥₹%]|USD|EUR|GBP|kr|zł)|[kK])?$`
)

func (s *slot) isAddress() bool { return slices.Contains(s.reader.helpers, urlHelper) }
func (s *slot) isText() bool    { return !strings.Contains(s.reader.code, "getAttribute") }

// first is the first element that holds it, with the index of its row.
func (s *slot) first() (*node, int) {
	at := slices.IndexFunc(s.matches, func(nodes []*node) bool { return len(nodes) > 0 })
	return s.matches[at][0], at
}

func hrefOf(n *node) string { return n.attribute("href") }

func newSlot(p part, reader rule) *slot {
	s := &slot{part: p, reader: reader}
	s.matches = mapped(p.matches, func(nodes []*node) []*node {
		return filtered(nodes, func(n *node) bool { return reader.apply(n) != nil })
	})
	for _, nodes := range s.matches {
		if len(nodes) > 0 {
			s.values = append(s.values, textOf(reader.apply(nodes[0])))
		}
	}
	s.isList = s.isList && slices.ContainsFunc(s.matches, func(nodes []*node) bool { return len(nodes) > 1 })
	filled, all := float64(len(s.values))/float64(len(s.matches)), strings.Join(s.values, "")
	// What one row alone has could be found by anything in that row.
	isRare := (filled < 0.2 && (!s.isAddress() || len(s.values) < 3)) || (len(s.values) == 1 && len(s.matches) > 2)
	if len(s.values) == 0 || (isRare && s.name == "") || (!hasLetter(all) && !hasDigit(all) && !pattern(`\p{So}`).MatchString(all)) {
		return s
	}
	n, _ := s.first()
	// A button in a row says what can be done with it, unless it is the row's own.
	isButton := func(n *node) bool {
		button := cmp.Or(n.closest(func(a *node) bool { return a.tag == "button" }), firstOf(n.all("button")))
		return button != nil && len(n.folded) <= len(button.folded) && len(button.folded) < 24 && !hasDigit(button.folded)
	}
	kinds := len(distinct(s.values, self))
	// A row may also hide a form for editing it in place.
	isInEditor := n.hidden && n.closest(func(a *node) bool { return a.tag == "form" && a.hidden && a.parent.shownSize() > 0 }) != nil
	if isInEditor || (kinds <= 2 && len(s.values) > 2 && s.name == "" && isButton(n)) {
		return s
	}
	if s.worth = 0.7; s.isText() {
		s.worth = 0.6 + float64(min(len(all)/len(s.values), 80))/80
	}
	if s.isText() && (isHeading(n) || pattern(pricePattern).MatchString(s.values[0])) {
		s.worth++
	}
	if kinds == 1 && len(s.values) > 1 {
		// The same text in every row is a label, unless it has a column or is marked as a value, as "In stock" may be.
		isStated := s.name != "" || isCell(n) || n.tag == "li" || (givenName(s.elements()) != "" && (n.tag != "a" || len(distinct(s.elements(), hrefOf)) == 1)) ||
			strings.Contains(reader.code, "split(")
		if s.worth = 0; s.isText() && (isStated || hasDigit(all)) && !strings.HasSuffix(all, ":") && !slices.Contains(reader.helpers, ownHelper) {
			s.worth = 0.15
		}
	}
	s.worth *= filled * filled * (0.5 + float64(kinds)/float64(2*len(s.values)))
	return s
}

// slotsOf are the best values of a sample of rows, in the order of the page.
func slotsOf(rows []*node) []*slot {
	const maxFields = 16
	slots := divide(rows)
	var best []*slot
	for _, s := range slices.SortedStableFunc(slices.Values(slots), func(a, b *slot) int { return cmp.Compare(b.worth, a.worth) }) {
		repeats := slices.ContainsFunc(best, func(better *slot) bool {
			isOwnColumn := s.name != "" && better.name != "" && s.name != better.name
			return s.worth > 0 && (!isOwnColumn || s.isAddress()) && slices.Equal(s.values, better.values) && (len(s.values[0]) > 3 || !s.isText())
		})
		if s.worth > 0 && !repeats && len(best) < maxFields {
			best = append(best, s)
		}
	}
	// "2 hours ago" says less than the time in the same element.
	return filtered(slots, func(s *slot) bool {
		return slices.Contains(best, s) && (share(s.values, hasDate) > 0.5 || !slices.ContainsFunc(best, s.restates))
	})
}

// restates reports whether a slot is the text of an element whose datetime is the other.
func (s *slot) restates(other *slot) bool {
	n, _ := s.first()
	return s.isText() && strings.Contains(other.reader.code, "'datetime'") &&
		slices.ContainsFunc(other.elements(), func(time *node) bool { return n.contains(time) && n.folded == time.folded })
}

// rule is the one that finds the slot's elements in the most rows. It has no code if none does well enough.
func (s *slot) rule() rule {
	rows := s.rows
	n, at := s.first()
	var finders []rule
	if s.isList {
		at = slices.IndexFunc(s.matches, func(nodes []*node) bool { return len(nodes) > 1 })
		finders = collectorsOf(rows[at], s.matches[at])
	} else {
		for i, nodes := range s.matches {
			if len(nodes) > 0 && (i == at || i == len(rows)/2 || i == len(rows)-1) {
				finders = append(finders, findersOf(rows[i], nodes[0])...)
			}
		}
	}
	var best rule
	for _, finder := range cheapest(finders, 50) {
		r, wrong := finder.then(s.reader), 0
		if s.isList {
			r = finder.then(each(s.reader))
		}
		// Words that merely stand near it in these rows are data.
		if !s.isLabelled && slices.Contains(finder.helpers, havingHelper) {
			r.cost += 3
		}
		for i, row := range rows {
			want := s.reader.apply(orNil(firstOf(s.matches[i])))
			if s.isList {
				want = each(s.reader).apply(values(s.matches[i]))
			}
			if show(r.apply(row)) != show(want) {
				wrong++
			}
		}
		if r.cost += 30 * float64(wrong) / float64(len(rows)); 3*wrong <= len(rows) && 2*wrong < len(s.values) && (best.code == "" || r.cost < best.cost) {
			best = r
		}
	}
	if best.code != "" && s.start != (start{}) {
		best = s.start.step().then(best)
	}
	best.origin = n
	return best
}

// typed reads numbers where every value is an amount, unless the name says that they are codes.
func typed(r rule, name string, texts []string, p *Page) rule {
	isCode := pattern(
		`(^| )(id|sku|code|zip|postal|postcode|phone|tel|fax|isbn|gtin\d*|version|title|name)( |$)`,
	).MatchString(
		strings.Join(words.Split(name), " "),
	)
	if isCode || len(texts) == 0 || slices.ContainsFunc(texts, func(text string) bool { return !pattern(amountPattern).MatchString(text) }) {
		return r
	}
	// "1.234" is a thousand only where another value, or else the page, shows a decimal comma.
	casts := numberCasts(p)
	if slices.ContainsFunc(texts, pattern(`,\d\d?([^0-9]|$)|\.\d{3}\.`).MatchString) {
		return r.then(casts[1])
	} else if slices.ContainsFunc(texts, pattern(`\.\d\d?([^0-9]|$)|,\d{3},`).MatchString) {
		return r.then(casts[0])
	}
	return r.then(cheapest(casts, 1)[0])
}
