package cli

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"apimemcp/runtime/command"
)

// table is rows of cells.
type table [][]any

func (t *table) add(cells ...any) { *t = append(*t, cells) }

// print aligns the columns. Each cell stays on its line, whatever a page put in it.
func (t table) print(out io.Writer) error {
	aligned := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, row := range t {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = command.Printable(strings.Join(strings.Fields(fmt.Sprint(cell)), " "))
		}
		fmt.Fprintln(aligned, strings.Join(cells, "\t"))
	}
	return aligned.Flush()
}

// short is for a cell of any length that nobody copies.
func short(text string) string { return fmt.Sprintf("%.100s", text) }
