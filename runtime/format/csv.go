package format

import (
	"bufio"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"
)

// ByteOrderMark starts a CSV file, which Excel would otherwise not take for UTF-8.
const ByteOrderMark = "\uFEFF"

// isGuarded also holds for text that looks guarded already, so that the guard can be taken off again.
func isGuarded(cell string) bool {
	return strings.IndexAny(strings.TrimLeft(cell, "'"), "=+-@\t\r\n") == 0
}

// AsText keeps a spreadsheet from running a CSV cell as a formula.
func AsText(cell string) string {
	if isGuarded(cell) {
		return "'" + cell
	}
	return cell
}

// FromText undoes AsText, and reports whether there was anything to undo.
func FromText(cell string) (text string, wasGuarded bool) {
	if isGuarded(cell) {
		return strings.CutPrefix(cell, "'")
	}
	return cell, false
}

// PrintCSV writes one line. It quotes more than encoding/csv does: also what a reader would trim or skip, or take for a comment
// or for a number that a spreadsheet has rounded.
func PrintCSV(out *bufio.Writer, row []Cell) error {
	for i, cell := range row {
		if i > 0 {
			_ = out.WriteByte(',')
		}
		text := cell.Text
		if cell.Type != gjson.Number {
			text = AsText(text)
		}
		isSkipped := i == 0 && (strings.IndexAny(text, "#`|") == 0 || (len(row) == 1 && text == ""))
		looksRounded := cell.Type == gjson.String && strings.Contains(text, "E+")
		if isSkipped || looksRounded || strings.ContainsAny(text, "\",;\t\r\n") || strings.TrimFunc(text, isInvisible) != text {
			text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
		}
		_, _ = out.WriteString(text)
	}
	return out.WriteByte('\n')
}

func isInvisible(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }
