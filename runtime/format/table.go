package format

import (
	"bufio"
	"strings"
	"unicode"

	"github.com/clipperhouse/displaywidth"
	"github.com/tidwall/gjson"
)

// maxCellWidth keeps one long value from widening every row of a table.
const maxCellWidth = 80

// tablePrinter also fits the header's cells, in place.
func tablePrinter(out *bufio.Writer, header []Cell, widest map[int]int) func(row []Cell) error {
	widths := make([]int, len(header))
	for i := range header {
		header[i].Text = fitted(header[i].Text)
		widths[i] = max(widest[header[i].Column], widthOf(header[i].Text))
	}
	return func(row []Cell) error {
		var line strings.Builder
		for i, cell := range row {
			padding := strings.Repeat(" ", widths[i]-widthOf(cell.Text))
			if cell.Type == gjson.Number {
				line.WriteString(padding + cell.Text + "  ")
			} else {
				line.WriteString(cell.Text + padding + "  ")
			}
		}
		_, err := out.WriteString(strings.TrimRight(line.String(), " ") + "\n")
		return err
	}
}

func widthOf(text string) int { return displaywidth.String(text) }

// fitted is text on one line that cannot drive the terminal or reorder its neighbours.
func fitted(text string) string {
	return displaywidth.TruncateString(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return unicode.ReplacementChar
		}
		return r
	}, strings.Join(strings.Fields(text), " ")), maxCellWidth, "…")
}
