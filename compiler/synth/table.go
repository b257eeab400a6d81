package synth

import "slices"

// grid has the cell at each place of a table. A cell that spans is in each of its places.
type grid struct {
	rows     map[*node][]*node
	headings [][]*node
	hasSpans bool
	// names remembers each column's heading.
	names map[int]string
}

func isCell(n *node) bool { return n.tag == "td" || n.tag == "th" }

func gridOf(row *node) *grid {
	table := row.closest(func(n *node) bool { return n.tag == "table" })
	if table == nil || row.tag != "tr" {
		return &grid{}
	} else if table.grid != nil {
		return table.grid
	}
	rows := slices.Concat(table.all(":scope > thead > tr"), table.all(":scope > tr, :scope > tbody > tr"), table.all(":scope > tfoot > tr"))
	table.grid = &grid{rows: map[*node][]*node{}, names: map[int]string{}}
	for y, row := range rows {
		x := 0
		for _, cell := range filtered(row.children, isCell) {
			for x < len(table.grid.rows[row]) && table.grid.rows[row][x] != nil {
				x++
			}
			height, width := max(1, atoi(cell.attribute("rowspan"))), min(100, max(1, atoi(cell.attribute("colspan"))))
			table.grid.hasSpans = table.grid.hasSpans || height > 1 || (width > 1 && len(row.children) > 1)
			for _, covered := range first(rows[y:], height) {
				line := table.grid.rows[covered]
				line = append(line, make([]*node, max(0, x+width-len(line)))...)
				copy(line[x:], slices.Repeat([]*node{cell}, width))
				table.grid.rows[covered] = line
			}
		}
	}
	table.grid.headings = mapped(first(rows, 3), func(row *node) []*node { return table.grid.rows[row] })
	return table.grid
}

func (g *grid) cell(row *node, column int) any {
	if column < 0 || column >= len(g.rows[row]) {
		return nil
	}
	return orNil(g.rows[row][column])
}

func (g *grid) columnOf(heading string) int {
	for _, line := range g.headings {
		if at := slices.IndexFunc(line, func(cell *node) bool { return cell != nil && cell.words() == heading }); at >= 0 {
			return at
		}
	}
	return -1
}

// headingOf is the lowest heading of a column, or "".
func (g *grid) headingOf(column int) string {
	if heading, known := g.names[column]; known {
		return heading
	}
	for _, line := range g.headings {
		if column < len(line) && line[column] != nil && isHeadingRow(line[column].parent) && len(line[column].parent.children) > 1 {
			g.names[column] = line[column].words()
		} else if _, known := g.names[column]; !known {
			g.names[column] = ""
		}
	}
	return g.names[column]
}

// uniqueHeading is "" for a column that shares its heading with one before it.
func (g *grid) uniqueHeading(column int) string {
	if heading := g.headingOf(column); g.columnOf(heading) == column {
		return heading
	}
	return ""
}

// headingAbove is that of a cell's column, or "".
func (g *grid) headingAbove(cell *node) string {
	if column := slices.Index(g.rows[cell.parent], cell); column >= 0 {
		return g.headingOf(column)
	}
	return ""
}

func filledChildren(n *node) []*node {
	return filtered(n.children, func(child *node) bool { return child.folded != "" })
}

// namesNumbers reports whether a table's first full row has only words, which do not recur, above a column of numbers or dates.
func namesNumbers(row *node) bool {
	if row.nth > 3 || hasDigit(row.folded) || len(filledChildren(row)) < 2 || len(row.all("a, th")) > 0 || len(row.parent.children) < row.nth+3 ||
		row.parent.previous() != nil || slices.ContainsFunc(row.parent.children[:row.nth-1], func(above *node) bool { return len(filledChildren(above)) > 1 }) {
		return false
	}
	below, names := first(row.parent.children[row.nth:], 8), false
	for i, cell := range row.children {
		column := mapped(filtered(below, func(other *node) bool { return i < len(other.children) }), func(other *node) string { return other.children[i].folded })
		if cell.folded != "" && (slices.Contains(column, cell.folded) || pattern(`^(n/?a|tb[ad]|none|unknown|free|-+)$`).MatchString(cell.folded)) {
			return false
		}
		names = names || (cell.folded != "" && share(column, hasDigit) == 1)
	}
	return names
}

// isHeadingRow knows those that are marked as such, and a first row that is bold throughout or names numbers.
func isHeadingRow(row *node) bool {
	if row.tag != "tr" {
		return false
	}
	isPlain := func(cell *node) bool {
		bold := firstOf(cell.all("b, strong, h2, h3, h4, h5"))
		return cell.tag != "th" && cell.folded != "" && (row.previous() != nil || bold == nil || bold.folded != cell.folded || hasDigit(cell.folded))
	}
	isRepeated := row.parent.tag == "tfoot" && row.folded == row.parent.parent.children[0].folded
	return row.parent.tag == "thead" || isRepeated || namesNumbers(row) ||
		(row.folded != "" && !slices.ContainsFunc(row.children, isPlain) && (row.previous() == nil || len(row.all("td")) == 0))
}

// cellFinders reach a node through its column, which goes by its heading, or else by its number where spans shift the cells.
func cellFinders(row, n *node) (finders []rule) {
	g := gridOf(row)
	column := slices.IndexFunc(g.rows[row], func(cell *node) bool { return cell != nil && cell.contains(n) })
	if column < 0 {
		return nil
	}
	var cells []rule
	if heading := g.uniqueHeading(column); heading != "" {
		cells = append(
			cells,
			step("cell("+hole+", "+quote(heading)+")", 0.8, func(row *node) any { return gridOf(row).cell(row, gridOf(row).columnOf(heading)) }, cellHelper),
		)
	}
	if g.hasSpans {
		cells = append(cells, step("cell("+hole+", "+itoa(column)+")", 1.4, func(row *node) any { return gridOf(row).cell(row, column) }, cellHelper))
	}
	for _, cell := range cells {
		for _, rest := range slices.Concat(selectorFinders(g.rows[row][column], n, 3), labelFinders(g.rows[row][column], n)) {
			rest.cost *= 0.4
			finders = append(finders, cell.then(rest))
		}
	}
	return finders
}
