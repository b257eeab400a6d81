package synth

import (
	"maps"
	"slices"
	"strings"
)

// kinOf are the nodes of a scope that stand where the known rows do. own are those of the known rows that are in this scope.
// apart are like them, but in a container of another name.
func kinOf(scope *node, own, known []*node) (kin, apart []*node) {
	if known[0].isLine {
		parents := func(lines []*node) []*node {
			return distinct(mapped(lines, func(n *node) *node { return n.parent }), self)
		}
		holders, _ := kinOf(scope, parents(own), parents(known))
		if slices.Contains(parents(own), scope) {
			holders = []*node{scope}
		}
		return slices.Concat(mapped(holders, (*node).byLine)...), nil
	}
	if known[0].element == nil {
		if len(own) > 0 {
			for _, collector := range cheapest(jsonCollectors(scope, own), 3) {
				kin = append(kin, nodesOf(collector.apply(scope))...)
			}
		}
		return distinct(kin, self), nil
	}
	lineages, tags := setOf(mapped(known, (*node).lineage)), setOf(mapped(known, func(n *node) string { return n.tag }))
	marks := kindMarks(known)
	// Rows on different paths show that the page was written by hand, so any path will do between them.
	var region *node
	if len(lineages) > 1 && len(own) > 1 {
		region = commonAncestor(own)
	}
	// Containers with different names hold different lists.
	containers := filtered(anchorsOf(mapped(known, func(n *node) target { return target{n.page.root, n} })), func(c css) bool {
		return strings.ContainsAny(c.text[:1], ".#[") && slices.ContainsFunc(ancestorsOf(known[0]), func(a *node) bool {
			return slices.ContainsFunc(marksOf(a), func(mark css) bool { return mark.text == c.text && mark.cost <= meaningful+0.1 })
		})
	})
	isInColumn := columnTest(own)
	for _, n := range scope.descendants() {
		isPlaced := lineages[n.lineage()] || (region != nil && tags[n.tag] && region.contains(n) && (len(marks) > 0 || len(n.all(escapeName(n.tag))) == 0))
		isMarked := len(marks) == 0 || slices.ContainsFunc(marks, func(mark css) bool { return hasMark(n, mark) })
		if !isInColumn(n) || ((!isPlaced || !isMarked) && !slices.ContainsFunc(own, func(row *node) bool { return isVariant(n, row) })) {
			continue
		}
		if slices.ContainsFunc(containers, func(c css) bool { return n.parent.closest(func(a *node) bool { return hasMark(a, c) }) == nil }) {
			apart = append(apart, n)
		} else {
			kin = append(kin, n)
		}
	}
	return kin, apart
}

// isVariant reports whether an element is the same as a row beside it, but for a class that tells a colour or a state, or for an editor's div in place of a p.
func isVariant(n, row *node) bool {
	if n.parent != row.parent {
		return false
	} else if n.tag+row.tag == "divp" || n.tag+row.tag == "pdiv" {
		return isParagraph(n) && isParagraph(row)
	}
	if n.tag != row.tag || len(n.children) == 0 || len(row.children) == 0 {
		return false
	} else if hasDate(n.words()) && hasDate(row.words()) && stepOf(n.children[0]) == stepOf(row.children[0]) && n.tag != "tr" {
		return true
	}
	// The first of its kind is often a header.
	return (n.nth > 1 || hasDigit(n.folded)) && len(row.children) > 1 && slices.Equal(mapped(n.children, stepOf), mapped(row.children, stepOf))
}

func isParagraph(n *node) bool {
	return n.attribute("class") == "" && !slices.ContainsFunc(n.children, func(child *node) bool { return blockTags[child.tag] && child.tag != "br" })
}

// columnTest keeps other elements to the rows' column, if they all stand in one: under a heading, or at the same place in several records.
func columnTest(rows []*node) func(*node) bool {
	parentOf := func(n *node) *node { return n.parent }
	heading := func(cell *node) string { return gridOf(cell.parent).headingAbove(cell) }
	for depth, level := 0, rows; len(level) > 1; depth, level = depth+1, mapped(level, parentOf) {
		lead := level[0]
		if len(distinct(level, parentOf)) < len(level) || slices.ContainsFunc(level, (*node).isDocument) || lead.tag == "tr" {
			break
		}
		if isCell(lead) && heading(lead) != "" && len(distinct(level, heading)) == 1 {
			return func(n *node) bool {
				return n.closest(func(a *node) bool { return isCell(a) && heading(a) == heading(lead) }) != nil
			}
		} else if isColumn(level) && (isCell(lead) || lead.folded == rows[0].folded) {
			return func(n *node) bool {
				line := append([]*node{n}, ancestorsOf(n)...)
				return depth < len(line) && line[depth].nth == lead.nth
			}
		}
	}
	return func(*node) bool { return true }
}

// isColumn reports whether elements have the same place among their twins by more than chance.
func isColumn(elements []*node) bool {
	lead, places := elements[0], 1
	twins := func(n *node) []*node {
		return filtered(n.parent.children, func(twin *node) bool { return twin.tag == n.tag })
	}
	for _, n := range elements {
		// Lists of different lengths are groups of rows, of which people often pick the first.
		if n.tag != lead.tag || n.nth != lead.nth || (n.tag == "li" && len(twins(n)) != len(twins(lead))) {
			return false
		}
		places *= len(twins(n))
	}
	// What has parts is a card in a grid. Dates side by side are a calendar.
	isCard := !isCell(lead) && len(lead.all(lineBreaks)) < 2 && lead.tag != "p" && len(filledChildren(lead)) > 1
	isCalendar := share(elements, func(n *node) bool {
		return share(twins(n), func(twin *node) bool { return hasDate(twin.words()) || twin.folded == "" }) > 0.7
	}) > 0.5
	return places >= 8 && !isCard && !isCalendar
}

// fillsItem reports whether a link is all of an item, which is then the better row, since other items may have no link.
func fillsItem(n *node) bool {
	return n.tag == "a" && n.parent.tag == "li" && len(filledChildren(n.parent)) == 1 && len(n.parent.all("a")) == 1
}

// kindMarks are those that all the rows have and that say what kind of thing they are.
func kindMarks(rows []*node) []css {
	return filtered(sharedMarks(rows), func(mark css) bool {
		return mark.cost <= descriptive && mark.text[0] != '#' && (mark.name != "" || strings.HasPrefix(mark.text, "[itemtype"))
	})
}

func ancestorsOf(n *node) (above []*node) {
	for n = n.parent; n != nil; n = n.parent {
		above = append(above, n)
	}
	return above
}

// rowsAmong tells rows from the headings, spacers and notes that stand among them.
func rowsAmong(kin []*node, fields []field, known []*node) []*node {
	own := filtered(fields, func(f field) bool { return len(fields) == 1 || !f.isAbove() })
	usual := filtered(own, func(f field) bool { return len(filled(f.trials)) == len(f.trials) })
	lead := known[0]
	// Markup vouches for these. Paragraphs and lines are known only by their values, and by a complete row beside them.
	isMarked := lead.element == nil || pattern(`^(tr|td|li|dt|dd)$`).MatchString(lead.tag) || len(kindMarks(known)) > 0
	// A link alone does not make a row.
	written := filtered(usual, func(f field) bool { return f.trials[0].want.url == "" })
	hasComplete := map[*node]bool{}
	for _, n := range kin {
		if !isMarked && !slices.ContainsFunc(usual, func(f field) bool { return f.plausibility(f.rules[0].apply(n)) < 1 }) {
			hasComplete[n.parent] = true
		}
	}
	return filtered(kin, func(n *node) bool {
		var best float64
		var hasOdd, hasTypical, isDated bool
		for _, f := range own {
			value := f.rules[0].apply(n)
			likeness := f.plausibility(value)
			best, hasOdd = max(best, likeness), hasOdd || (likeness > 0 && likeness < 0.2) || (!isMarked && f.lacksDate(value))
			isDated = isDated || (value != nil && f.isDated() && !f.lacksDate(value))
			hasTypical = hasTypical || (likeness == 1 && f.oddness(value) < 0.2)
		}
		switch {
		case slices.Contains(known, n):
			return true
		case n.tag == "tr" && isHeadingRow(n) && !slices.ContainsFunc(known, isHeadingRow):
			return false
		case n.tag == "tr":
			isBand := len(distinct(gridOf(n).rows[n], self)) == 1 && len(lead.children) > 1
			isFirst := !slices.ContainsFunc(first(n.parent.children, min(n.nth-1, 3)), func(row *node) bool { return len(filledChildren(row)) > 1 })
			isHeader := isFirst && (hasOdd || (len(filledChildren(n)) == 1 && len(filledChildren(lead)) > 2))
			return best > 0.3 && !isBand && !isHeader
		case isMarked:
			return best > 0
		case isDated && len(written) > 1 && !slices.ContainsFunc(written, func(f field) bool { return f.rules[0].apply(n) == nil }):
			// Beside a date any text will do. Three addresses may all have a number by chance.
			return true
		}
		isComplete := !slices.ContainsFunc(usual, func(f field) bool { return f.plausibility(f.rules[0].apply(n)) < 0.3 })
		isWritten := len(written) == 0 || slices.ContainsFunc(written, func(f field) bool { return f.rules[0].apply(n) != nil })
		return best > 0.3 && isWritten && !hasOdd && (isComplete || hasTypical) && (hasComplete[n.parent] || isComplete)
	})
}

// plausibility says, from 0 for none to 1, whether a value is of the same broad kind as the examples.
func (f field) plausibility(value any) float64 {
	if items, isList := value.([]any); value == nil || (isList && len(items) == 0) {
		return 0
	}
	text, isText := value.(string)
	examples := f.texts()
	if !isText || len(examples) == 0 {
		return 1
	}
	// Prose has a number by chance.
	isProse := !slices.ContainsFunc(examples, func(example string) bool { return len(example) < 100 })
	for _, has := range []func(string) bool{hasDigit, hasLetter} {
		if !has(text) && !isProse && len(filtered(examples, has)) == len(examples) && !strings.Contains(text, "://") {
			return 0.15
		}
	}
	lengths := mapped(examples, func(example string) int { return len(example) })
	if 5*len(text) < slices.Min(lengths) || len(text) > 4*slices.Max(lengths)+20 {
		return 0.4
	}
	return 1
}

// lacksDate reports whether all examples have a date of some form, and a text has none of it.
func (f field) lacksDate(value any) bool {
	text, isText := value.(string)
	return isText && len(f.trials) > 1 && f.trials[0].want.kind == textValue && f.trials[0].want.url == "" &&
		slices.ContainsFunc(dateForms, func(form string) bool {
			return share(f.texts(), pattern(form).MatchString) == 1 && !pattern(form).MatchString(text)
		})
}

func (f field) isDated() bool { return f.trials[0].want.kind == dateValue || f.lacksDate("") }

func (f field) texts() []string {
	return mapped(
		filtered(f.trials, func(t trial) bool { return t.want.kind == textValue || t.want.kind == dateValue }),
		func(t trial) string { return textOf(t.want.value) },
	)
}

// traitsOf are a text's words and signs, and the kinds of its first and last characters.
func traitsOf(text string) map[string]bool {
	traits := setOf(pattern(`\p{L}{2,}|[^\p{L}0-9]`).FindAllString(strings.ToLower(text), 60))
	outline := pattern(`\p{L}+`).ReplaceAllString(pattern(`\d+`).ReplaceAllString(clip(text, 200), "0"), "a")
	traits["starts "+outline[:min(1, len(outline))]], traits["ends "+outline[max(0, len(outline)-1):]], traits["is "+outline] = true, true, true
	return traits
}

// oddness says, from 0 to 1, how unlike the examples a value is.
func (f field) oddness(value any) float64 {
	const absent = 0.4
	text, isText := value.(string)
	if f.plausibility(value) == 0 {
		return absent
	} else if !isText {
		return 0
	}
	if _, isKnown := f.odd[text]; !isKnown {
		traits := traitsOf(text)
		lacked := filtered(f.traits, func(trait string) bool { return !traits[trait] })
		f.odd[text] = 0.6*(1-f.plausibility(text)) + 0.5*float64(len(lacked))/float64(len(f.traits)+1)
		// A separator that no example has suggests that a label or another value came along.
		if sign := pattern(`\||[·•;:] | [-–—] `).FindString(text); sign != "" && share(f.texts(), func(own string) bool { return strings.Contains(own, sign) }) == 0 {
			f.odd[text] += 0.25
		}
	}
	return f.odd[text]
}

// rankByRows adds to each rule's cost how unlike the examples its values are in the other rows.
func rankByRows(fields []field, rows []*node) {
	const weight = 9
	for i := range fields {
		f := &fields[i]
		all := mapped(f.texts(), traitsOf)
		f.odd, f.traits = map[string]float64{}, filtered(slices.Collect(maps.Keys(firstOf(all))), func(trait string) bool {
			return !slices.ContainsFunc(all, func(traits map[string]bool) bool { return !traits[trait] })
		})
		isCut := func(r rule) bool { return slices.Contains(r.helpers, partHelper) }
		isWhole := !isCut(f.rules[0])
		f.rules = cheapest(mapped(f.rules, func(r rule) rule {
			strays := f.strayTest(r)
			for _, row := range rows {
				value := r.apply(row)
				oddness := f.oddness(value)
				// A pattern that is not needed must not gain by hiding the values that differ from the examples.
				if strays(row) || (value == nil && isWhole && isCut(r)) {
					oddness = 1
				}
				r.cost += weight * oddness / float64(len(rows))
			}
			return r
		}), maxRules)
	}
}

// role is what tells an element from others of its row: its column, by its heading or else its number, and a link's words. Either may be "".
type role struct{ heading, column, words string }

func roleOf(n *node) (r role) {
	if cell := n.closest(isCell); cell != nil && len(cell.all("a")) < 2 && hasTwin(cell) {
		r.heading, r.column = gridOf(cell.parent).headingAbove(cell), itoa(cell.nth)
	}
	if n.tag == "a" {
		r.words = strings.Join(pattern(`\p{L}+`).FindAllString(n.folded, 8), "")
	}
	return r
}

// strayTest tells the rows in which a rule falls back on an element that, in the examples, stands beside the value.
func (f field) strayTest(r rule) func(row *node) bool {
	roleIn := func(row *node) role {
		if r.element != nil {
			if n := nodeOf(r.element(row)); n != nil && n.element != nil {
				return roleOf(n)
			}
		}
		return role{}
	}
	var own, all []role
	for _, t := range f.trials {
		scope := t.scope
		if own = append(own, roleIn(scope)); r.start != (start{}) {
			scope = r.start.after(scope)
		}
		all = append(all, mapped(first(scope.all("a, td"), 30), roleOf)...)
	}
	return func(row *node) bool {
		found := roleIn(row)
		isIn := func(roles []role, part func(role) string) bool {
			return part(found) != "" && slices.ContainsFunc(roles, func(other role) bool { return part(other) == part(found) })
		}
		for _, part := range []func(role) string{
			func(r role) string { return r.heading }, func(r role) string { return r.words }, func(r role) string { return r.column },
		} {
			if isIn(own, part) || isIn(all, part) {
				return !isIn(own, part)
			}
		}
		return false
	}
}

// meantRows chooses between all rows and those in the part of the page that has the examples.
// Examples that were picked from all over one headed part, and from no other, are about that part.
func meantRows(rows, examples []*node) (meant, leftOut []*node) {
	if len(examples) < 3 || examples[0].element == nil {
		return rows, nil
	}
	places := mapped(examples, func(n *node) int { return slices.Index(rows, n) })
	from, to := slices.Min(places), slices.Max(places)
	if from < 0 || to-from < len(examples) {
		return rows, nil
	}
	// Examples on both sides of a heading show that headings do not end the list, though the element around the examples may.
	region := commonAncestor(examples)
	isHeaded := slices.ContainsFunc(places, func(at int) bool { return at > from && isParted(rows[from], rows[at]) })
	continues := func(a, b, added *node) bool { return (isHeaded && region.contains(added)) || !isParted(a, b) }
	for from > 0 && continues(rows[from-1], rows[from], rows[from-1]) {
		from--
	}
	for to+1 < len(rows) && continues(rows[to], rows[to+1], rows[to+1]) {
		to++
	}
	return rows[from : to+1], slices.Concat(rows[:from], rows[to+1:])
}

// isParted reports whether a heading stands between two rows, or they are in different tables or paragraphs.
func isParted(a, b *node) bool {
	if a.isLine {
		return a.parent != b.parent
	} else if a.tag == "tr" {
		return gridOf(a) != gridOf(b)
	}
	return slices.ContainsFunc(a.page.elements[a.end:max(a.end, b.index)], func(n *node) bool {
		return n.folded != "" && !n.contains(b) && (isHeading(n) || (a.parent != b.parent && n.tag != a.tag))
	})
}
