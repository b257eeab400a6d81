package format

import (
	"bufio"
	"cmp"
	"encoding/json"
	"io"

	"apimemcp/runtime/fault"
)

// sheet gathers rows, and prints them once all columns are known.
type sheet struct {
	w       io.Writer
	format  Format
	columns Columns
	// widths has that of each column's widest cell, in a table.
	widths map[int]int
	rows   spool
}

func newSheet(w io.Writer, format Format) *sheet {
	return &sheet{w: w, format: format, widths: map[int]int{}}
}

func (s *sheet) Write(record Record) error {
	if !record.Success && (record.ErrorCode != fault.Incomplete || record.Data == nil) {
		return nil
	}
	return s.add(record.Lead(), record.Data)
}

func (s *sheet) add(lead string, data json.RawMessage) error {
	for row := range Rows(data) {
		cells, err := s.columns.Flatten(Row{lead, row})
		if err != nil {
			return err
		}
		if s.format == Table {
			for i, cell := range cells {
				cells[i].Text = fitted(cell.Text)
				s.widths[cell.Column] = max(s.widths[cell.Column], widthOf(cells[i].Text))
			}
		}
		if err := s.rows.add(cells); err != nil {
			return err
		}
	}
	return nil
}

func (s *sheet) Close() error { return s.closeAfter(nil) }

// closeAfter prints the sheet unless there was an error, and removes its spool.
func (s *sheet) closeAfter(err error) error {
	defer s.rows.discard()
	header := s.columns.Header()
	if err != nil || header == nil {
		return err
	}
	out := bufio.NewWriter(s.w)
	printRow := func(row []Cell) error { return PrintCSV(out, row) }
	if s.format == Table {
		printRow = tablePrinter(out, header, s.widths)
	}
	if err = printRow(header); err == nil {
		arrange := s.columns.Arranger(header)
		err = s.rows.each(func(row []Cell) error { return printRow(arrange(row)) })
	}
	return cmp.Or(err, out.Flush())
}
