package markup

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

const (
	// maxColspan is the HTML standard's.
	maxColspan = 1000
	// cellBytes is what a cell counts towards MaxBytes besides its text.
	cellBytes = 16
)

// rowGroups lists a table's own rows by section, with the head first and the foot last.
func rowGroups(table *html.Node) (groups [][]*html.Node) {
	for _, tag := range []atom.Atom{atom.Thead, atom.Tbody, atom.Tfoot} {
		for _, section := range children(table, tag) {
			groups = append(groups, children(section, atom.Tr))
		}
	}
	return groups
}

func cellsOf(row *html.Node) []*html.Node {
	return children(row, atom.Td, atom.Th)
}

// isLayout reports whether a table arranges blocks rather than data.
func isLayout(table *html.Node) bool {
	if role := keyword(table, "role"); role == "presentation" || role == "none" {
		return true
	}
	rows, width := slices.Concat(rowGroups(table)...), 0
	for _, row := range rows {
		if row.Parent.DataAtom == atom.Thead || children(row, atom.Th) != nil {
			return false
		}
		width = max(width, len(cellsOf(row)))
	}
	if len(rows) < 2 || width < 2 {
		return true
	}
	for node := range table.Descendants() {
		switch node.DataAtom {
		case atom.Table, atom.Pre, atom.H1, atom.H2, atom.H3, atom.Blockquote, atom.Article:
			return true
		}
	}
	return false
}

func dissolve(part *html.Node) {
	for _, inner := range children(part, atom.Caption, atom.Thead, atom.Tbody, atom.Tfoot, atom.Tr, atom.Td, atom.Th) {
		dissolve(inner)
	}
	rename(part, atom.Div)
}

// tableWriter writes the tables of one page, within MaxBytes.
type tableWriter struct {
	cell func(*html.Node) string
	// join is given rows that are as long as the header.
	join func(header []string, rows [][]string) string

	spent int
	err   error
}

func (w *tableWriter) write(table *html.Node) string {
	var grid [][]string
	groups := rowGroups(table)
	for _, group := range groups {
		grid = append(grid, w.place(group)...)
	}
	width := 0
	for _, row := range grid {
		width = max(width, len(row))
	}
	if !w.spend(width*len(grid)*cellBytes) || width == 0 {
		return ""
	}
	for i, row := range grid {
		grid[i] = append(row, make([]string, width-len(row))...)
	}
	headerRows := countHeaderRows(slices.Concat(groups...))
	text := w.join(mergeHeaders(grid[:headerRows], width), slices.DeleteFunc(grid[headerRows:], isBlank))
	for _, caption := range children(table, atom.Caption) {
		text = oneLine(w.cell(caption)) + "\n\n" + text
	}
	return text
}

// place repeats a cell's value in each place that it spans, so that any row reads by itself.
func (w *tableWriter) place(rows []*html.Node) [][]string {
	grid := make([][]string, len(rows))
	// above has, for each column, the cell that last covered it and the row at which it ends.
	type cover struct {
		text string
		end  int
	}
	var above []cover
	for y, row := range rows {
		x, cells := 0, cellsOf(row)
		for _, cell := range cells {
			for x < len(above) && above[x].end > y {
				x++
			}
			text, across, down := w.cell(cell), min(max(span(cell, "colspan"), 1), maxColspan), span(cell, "rowspan")
			if down == 0 {
				down = len(rows)
			}
			// A cell that has a row to itself is a title or a note, not a value of each column.
			isBanner := len(cells) == 1 && x == 0 && down == 1 && across >= len(above)
			if !w.spend(across * cellBytes) {
				return nil
			}
			for range across {
				if x == len(above) {
					above = append(above, cover{})
				}
				above[x] = cover{text, y + min(down, len(rows))}
				if x++; isBanner {
					text = ""
				}
			}
		}
		grid[y] = make([]string, len(above))
		for x, cell := range above {
			if cell.end > y {
				grid[y][x] = cell.text
			}
			if !w.spend(len(grid[y][x]) + 1) {
				return nil
			}
		}
	}
	return grid
}

func (w *tableWriter) spend(bytes int) bool {
	if w.spent += bytes; w.spent > MaxBytes && w.err == nil {
		w.err = errTooLarge()
	}
	return w.err == nil
}

func span(cell *html.Node, name string) int {
	if count := integer(cell, name, 1); count >= 0 {
		return count
	}
	return 1
}

func countHeaderRows(rows []*html.Node) int {
	count := slices.IndexFunc(rows, func(row *html.Node) bool { return row.Parent.DataAtom != atom.Thead })
	if count == 0 {
		count = slices.IndexFunc(rows, func(row *html.Node) bool { return !isHeaderRow(row) })
	}
	if count < 0 {
		// A table of nothing but headings has one row of them.
		return 1
	}
	return count
}

// isHeaderRow allows for the corner above the row headers, which is often an empty <td>.
func isHeaderRow(row *html.Node) bool {
	cells := cellsOf(row)
	for len(cells) > 1 && cells[0].DataAtom == atom.Td && measure(cells[0]).shown == 0 {
		cells = cells[1:]
	}
	return !slices.ContainsFunc(cells, func(cell *html.Node) bool { return cell.DataAtom == atom.Td })
}

// mergeHeaders makes one heading of those above each column, since Markdown has one row for them.
func mergeHeaders(rows [][]string, width int) []string {
	header := make([]string, width)
	for x := range header {
		var levels []string
		for _, row := range rows {
			if row[x] != "" {
				levels = append(levels, row[x])
			}
		}
		header[x] = strings.Join(slices.Compact(levels), " / ")
	}
	return header
}

func isBlank(row []string) bool {
	return !slices.ContainsFunc(row, func(text string) bool { return text != "" })
}

func tabbedTable(header []string, rows [][]string) string {
	if !isBlank(header) {
		rows = append([][]string{header}, rows...)
	}
	lines := make([]string, len(rows))
	for y, row := range rows {
		for x := range row {
			row[x] = oneLine(row[x])
		}
		lines[y] = strings.Join(row, "\t")
	}
	return strings.Join(lines, "\n")
}

func pipeTable(header []string, rows [][]string) string {
	var table strings.Builder
	for _, row := range slices.Concat([][]string{header, slices.Repeat([]string{"---"}, len(header))}, rows) {
		for _, cell := range row {
			table.WriteString("| ")
			table.WriteString(strings.ReplaceAll(strings.ReplaceAll(cell, "|", `\|`), "\n", "<br>"))
			table.WriteByte(' ')
		}
		table.WriteString("|\n")
	}
	return table.String()
}
