package document

import (
	"maps"
	"slices"
	"strings"
)

// maxCells limits the tables of one workbook, counting their empty cells.
const maxCells = 250_000

// sheet holds formatted values by row and column, counted from 0.
type sheet struct {
	name   string
	rows   map[int]map[int]string
	cells  int
	merged []area
	// Hidden values are written too, and marked.
	hidden                    bool
	hiddenRows, hiddenColumns map[int]bool
}

// area includes its last row and column.
type area struct{ top, bottom, left, right int }

func newSheet(name string) *sheet {
	return &sheet{name: name, rows: map[int]map[int]string{}, hiddenRows: map[int]bool{}, hiddenColumns: map[int]bool{}}
}

func (s *sheet) set(y, x int, value string) {
	if strings.TrimSpace(value) == "" {
		return
	}
	if s.rows[y] == nil {
		s.rows[y] = map[int]string{}
	}
	s.rows[y][x] = value
	s.cells++
}

func (s *sheet) addComment(y, x int, words string) {
	s.set(y, x, s.rows[y][x]+" "+comment(words))
}

// columns lists those that have a value in any of the rows.
func (s *sheet) columns(ys []int) []int {
	used := map[int]bool{}
	for _, y := range ys {
		for x := range s.rows[y] {
			used[x] = true
		}
	}
	return slices.Sorted(maps.Keys(used))
}

func marked(text, mark string, wanted bool) string {
	if wanted {
		return strings.TrimSpace(text + " " + mark)
	}
	return text
}

// bookWriter writes each sheet as a table, without its empty rows and columns.
type bookWriter struct {
	*draft
	cells int
}

// hasRoom reports whether more of a sheet is worth reading.
func (w *bookWriter) hasRoom(s *sheet) bool {
	return !w.Truncated && w.cells+s.cells <= maxCells
}

func (w *bookWriter) write(s *sheet) {
	if w.Sheets = append(w.Sheets, s.name); w.Truncated {
		return
	}
	w.element("h2", marked(s.name, "(hidden sheet)", s.hidden))
	ys := slices.Sorted(maps.Keys(s.rows))
	// Lone values above the table are its title.
	if start := slices.IndexFunc(ys, func(y int) bool { return len(s.rows[y]) > 1 }); start > 0 {
		first := slices.Min(slices.Collect(maps.Keys(s.rows[ys[start]])))
		for len(s.rows[ys[0]]) == 1 && s.rows[ys[0]][first] != "" {
			w.element("p", marked(s.rows[ys[0]][first], "(hidden)", s.hiddenRows[ys[0]] || s.hiddenColumns[first]))
			ys = ys[1:]
		}
	}
	xs := s.columns(ys)
	fitting := min(len(ys), (maxCells-w.cells)/max(len(xs), 1))
	w.cells += fitting * len(xs)
	s.fillMerged(ys[:fitting], xs)
	w.table(s, ys[:fitting], xs)
	if fitting < len(ys) || s.cells > maxCells {
		w.stop("document.cellLimit", maxCells)
	}
}

func (w *bookWriter) table(s *sheet, ys, xs []int) {
	w.WriteString("<table>")
	tag := "th"
	for _, y := range ys {
		if w.Truncated {
			break
		}
		w.WriteString("<tr>")
		for i, x := range xs {
			value := marked(s.rows[y][x], "(hidden column)", y == ys[0] && s.hiddenColumns[x])
			w.element(tag, marked(value, "(hidden row)", i == 0 && s.hiddenRows[y]))
		}
		// A heading that is merged downwards shows that the next row has headings too.
		if tag == "th" && !slices.ContainsFunc(s.merged, func(a area) bool { return a.top == ys[0] && a.bottom > y }) {
			tag = "td"
		}
	}
	w.WriteString("</table>")
}

// fillMerged repeats a merged cell's value in those of the given rows and columns that it covers.
func (s *sheet) fillMerged(ys, xs []int) {
	within := func(sorted []int, first, last int) []int {
		from, _ := slices.BinarySearch(sorted, first)
		to, _ := slices.BinarySearch(sorted, last+1)
		return sorted[from:max(from, to)]
	}
	for _, merged := range s.merged {
		for _, y := range within(ys, merged.top, merged.bottom) {
			for _, x := range within(xs, merged.left, merged.right) {
				s.rows[y][x] = s.rows[merged.top][merged.left]
			}
		}
	}
}
