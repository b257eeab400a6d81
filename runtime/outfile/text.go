package outfile

import (
	"bufio"
	"cmp"
	"io"
	"os"
	"slices"

	"apimemcp/runtime/format"
)

// textFile grows at its end, and is whole after each update.
type textFile struct {
	path string
	// head and tail stand around the rows.
	head func(*bufio.Writer)
	row  func(out *bufio.Writer, row format.Row, isFirst bool) error
	tail string

	// size is zero while the file must be written anew.
	size    int64
	hasRows bool
}

func openJSONLines(target Target) (Writer, error) {
	return &textFile{path: target.Path, head: func(*bufio.Writer) {}, row: func(out *bufio.Writer, row format.Row, _ bool) error {
		_, _ = out.WriteString(row.JSON())
		return out.WriteByte('\n')
	}}, nil
}

func openJSON(target Target) (Writer, error) {
	head := func(out *bufio.Writer) { _ = out.WriteByte('[') }
	return &textFile{path: target.Path, head: head, tail: "\n]\n", row: func(out *bufio.Writer, row format.Row, isFirst bool) error {
		if !isFirst {
			_ = out.WriteByte(',')
		}
		_, err := out.WriteString("\n" + row.JSON())
		return err
	}}, nil
}

// Write outlasts a user who looks at the file meanwhile, with a program that locks or changes it.
func (t *textFile) Write(update Update) error {
	if info, err := os.Stat(t.path); err == nil && t.size > 0 && info.Size() == t.size && t.append(update) == nil {
		return nil
	}
	t.hasRows = false
	if err := Replace(t.path, func(file *os.File) error { return t.print(file, true, update.All) }); err != nil {
		if t.size = 0; update.IsLast {
			return err
		}
	}
	return nil
}

func (t *textFile) append(update Update) error {
	file, err := os.OpenFile(t.path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	if _, err = file.Seek(t.size-int64(len(t.tail)), io.SeekStart); err == nil {
		err = t.print(file, false, update.Added)
	}
	if err == nil && update.IsLast {
		err = file.Sync()
	}
	return cmp.Or(err, file.Close())
}

func (t *textFile) print(file *os.File, isNew bool, rows Rows) error {
	out := bufio.NewWriterSize(file, blockBytes)
	if isNew {
		t.head(out)
	}
	err := rows(func(row format.Row) error {
		defer func() { t.hasRows = true }()
		return t.row(out, row, !t.hasRows)
	})
	_, _ = out.WriteString(t.tail)
	if err = cmp.Or(err, out.Flush()); err == nil {
		t.size, err = file.Seek(0, io.SeekCurrent)
	}
	return err
}

func (*textFile) Close() (*Changes, error) { return nil, nil }

// csvFile is written anew when a row brings a column, but only as often as its rows double. Until then that column is left out.
type csvFile struct {
	textFile
	columns format.Columns
	header  []format.Cell
	arrange func([]format.Cell) []format.Cell
	// rowsAtHeader is how many rows there were when the header was last written.
	rows, rowsAtHeader int
}

func openCSV(target Target) (Writer, error) {
	c := &csvFile{}
	c.textFile = textFile{path: target.Path, head: c.printHeader, row: func(out *bufio.Writer, row format.Row, _ bool) error {
		cells, err := c.columns.Flatten(row)
		if err != nil || c.header == nil {
			return err
		}
		return format.PrintCSV(out, c.arrange(cells))
	}}
	return c, nil
}

func (c *csvFile) printHeader(out *bufio.Writer) {
	if c.header != nil {
		_, _ = out.WriteString(format.ByteOrderMark)
		_ = format.PrintCSV(out, c.header)
	}
}

func (c *csvFile) Write(update Update) error {
	err := update.Added(func(row format.Row) error {
		c.rows++
		_, err := c.columns.Flatten(row)
		return err
	})
	if err != nil {
		return err
	}
	if header := c.columns.Header(); !slices.Equal(header, c.header) && (update.IsLast || c.rows >= 2*c.rowsAtHeader) {
		c.header, c.rowsAtHeader, c.size = header, c.rows, 0
	}
	c.arrange = c.columns.Arranger(c.header)
	return c.textFile.Write(update)
}
