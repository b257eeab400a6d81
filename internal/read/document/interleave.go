package document

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
)

// box is in points from the bottom left of a page.
type box struct{ left, top, right, bottom float64 }

func boxOf[T float32 | float64](x1, y1, x2, y2 T) box {
	return box{float64(min(x1, x2)), float64(max(y1, y2)), float64(max(x1, x2)), float64(min(y1, y2))}
}

func (b box) middle() float64 { return (b.top + b.bottom) / 2 }

func (b box) isLevelWith(other box) bool {
	return other.middle() >= b.bottom && other.middle() <= b.top
}

// interleave puts each annotation into the text where it is on the page.
func (g *glyphs) interleave(annotations []annotation) {
	places := make([]box, len(g.letters))
	for i := range places {
		places[i] = g.box(i)
	}
	for _, a := range annotations {
		if a.strikes {
			g.strike(places, a.box)
		}
	}
	for _, row := range rowsOf(slices.DeleteFunc(annotations, func(a annotation) bool { return a.strikes })) {
		for len(row) > 0 {
			at, separator := g.insertionPoint(places, row[0].box)
			// Fields with no words between them are the cells of a table, in which an empty one keeps the others in their columns.
			cells := []string{row[0].text}
			for ; len(cells) < len(row) && row[0].isField && row[len(cells)].isField; cells = append(cells, row[len(cells)].text) {
				if next, nextSeparator := g.insertionPoint(places, row[len(cells)].box); next != at && (separator != "\n" || nextSeparator != "\n") {
					break
				}
			}
			if row = row[len(cells):]; cmp.Or(cells...) != "" {
				g.before[at] += separator + strings.Join(cells, " | ") + " "
			}
		}
	}
}

// rowsOf sorts annotations into rows from the top down, and each row from the left. Fields that were drawn by hand are seldom quite level.
func rowsOf(annotations []annotation) (rows [][]annotation) {
	slices.SortStableFunc(annotations, func(a, b annotation) int { return cmp.Compare(b.box.top, a.box.top) })
	for _, a := range annotations {
		if last := len(rows) - 1; last >= 0 && rows[last][0].box.top-a.box.top <= min(a.box.top-a.box.bottom, rows[last][0].box.top-rows[last][0].box.bottom)/2 {
			rows[last] = append(rows[last], a)
		} else {
			rows = append(rows, []annotation{a})
		}
	}
	for _, row := range rows {
		slices.SortStableFunc(row, func(a, b annotation) int { return cmp.Compare(a.box.left, b.box.left) })
	}
	return rows
}

func (g *glyphs) strike(places []box, line box) {
	first, last := -1, -1
	for i, place := range places {
		if centre := (place.left + place.right) / 2; line.isLevelWith(place) && centre >= line.left && centre <= line.right && !unicode.IsSpace(g.letters[i]) {
			if last = i; first < 0 {
				first = i
			}
		}
	}
	if first >= 0 {
		g.before[first] += startStruck
		g.before[last+1] += endStruck
	}
}

// insertionPoint is after the nearest word to the left of a box, or else before the nearest to its right, or else on a line below the nearest above it.
func (g *glyphs) insertionPoint(places []box, field box) (at int, separator string) {
	const toTheRight, above = 1e5, 2e5
	least, ends := math.Inf(1), ""
	for i, place := range places {
		gap, rise := field.left-place.left, place.middle()-field.top
		switch onLine := field.isLevelWith(place); {
		case g.letters[i] <= ' ':
		case onLine && gap >= 0 && gap < least:
			least, at, separator, ends = gap, i, " ", " \r\n"
		case onLine && gap < 0 && toTheRight-gap < least:
			least, at, separator, ends = toTheRight-gap, i, " ", ""
		case rise > 0 && above+rise+math.Abs(gap)/100 < least:
			least, at, separator, ends = above+rise+math.Abs(gap)/100, i, "\n", "\r\n"
		}
	}
	for ends != "" && at < len(g.letters) && (g.dropped[at] || !strings.ContainsRune(ends, g.letters[at])) {
		at++
	}
	return at, separator
}
