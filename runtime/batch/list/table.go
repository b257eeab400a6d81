package list

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"apimemcp/runtime/batch"
)

func (r *reader) table(head *header) error {
	columns, err := r.columnsFor(head.names)
	if err != nil {
		r.line = head.line
		return err
	}
	sums := make(columnSums, len(columns))
	for {
		line, err := r.nextFilled()
		if err != nil {
			return err
		}
		// A hashtag or a colour is a value, but no URL starts with #.
		if isComment(line) && columns[0].isURL {
			continue
		}
		if strings.HasPrefix(trim(line)+" ", "# ") {
			r.warn("line %d is taken for a comment and skipped. Put a value that starts with \"# \" in quotes.", r.line)
			continue
		}
		start := r.line
		cells, problem, err := r.row(line, head)
		if err != nil {
			r.line = start
			return err
		}
		if problem == nil && (head.isRepeatedBy(cells) || !slices.ContainsFunc(cells, cell.isFilled)) {
			continue
		}
		if problem == nil {
			problem = sums.add(cells)
		}
		var item batch.Item
		if problem == nil {
			item, problem = r.rowItem(cells, columns, head.separator)
		}
		if err := r.deliver(start, item, problem); err != nil {
			return err
		}
	}
}

// isRepeatedBy finds the headers of files that were joined. With one column it could be a value.
func (h *header) isRepeatedBy(cells []cell) bool {
	return len(h.names) > 1 && len(cells) >= len(h.names) &&
		slices.EqualFunc(h.names, cells[:len(h.names)], func(name string, c cell) bool { return trim(name) == trim(c.text) })
}

// row reads the row that starts with line. A problem concerns that row alone.
func (r *reader) row(line string, head *header) (cells []cell, problem, err error) {
	source := &rowText{text: r.text, all: []byte(line + "\n")}
	start := r.line
	parser := newParser(source, head.separator, false)
	texts, err := parser.Read()
	if errors.Is(err, csv.ErrBareQuote) {
		// People type 5" nail without the quotes around it. An open quote takes in the line's end.
		parser = newParser(bytes.NewReader(source.all), head.separator, true)
		if texts, err = parser.Read(); err == nil && strings.HasSuffix(texts[len(texts)-1], "\n") {
			err = csv.ErrQuote
		}
	}
	switch {
	case source.err != nil && !errors.Is(source.err, io.EOF):
		return nil, nil, fmt.Errorf("a quote that opens here is not closed: %w", source.err)
	case err != nil && r.line > start:
		return nil, nil, errors.New("a quote that opens here is not closed where its cell ends")
	case err != nil:
		return nil, errors.New(`a quote is out of place; write a quote inside a quoted cell as ""`), nil
	}
	r.ends.restore(texts, start)
	lines := bytes.Split(source.all, []byte("\n"))
	for i, text := range texts {
		line, column := parser.FieldPos(i)
		isQuoted := column <= len(lines[line-1]) && lines[line-1][column-1] == '"'
		cells = append(cells, cell{text, isQuoted && !head.isQuoted})
	}
	return cells, nil, nil
}

func newParser(source io.Reader, separator rune, lazyQuotes bool) *csv.Reader {
	parser := csv.NewReader(source)
	parser.Comma, parser.LazyQuotes, parser.TrimLeadingSpace = separator, lazyQuotes, !isBlank(separator)
	return parser
}

// rowText gives the CSV reader a further line only when it asks for one.
type rowText struct {
	text  *text
	all   []byte
	given int
	err   error
}

func (t *rowText) Read(buffer []byte) (int, error) {
	if t.given == len(t.all) {
		var line string
		if len(t.all) > MaxItemBytes {
			t.err = errTooLong
		}
		if t.err == nil {
			line, t.err = t.text.next()
		}
		if t.err != nil {
			return 0, t.err
		}
		t.all = append(append(t.all, line...), '\n')
	}
	count := copy(buffer, t.all[t.given:])
	t.given += count
	return count, nil
}

func (r *reader) rowItem(cells []cell, columns []column, separator rune) (item batch.Item, err error) {
	for i, cell := range cells {
		switch {
		case !cell.isFilled():
		case i >= len(columns):
			return item, fmt.Errorf("the row has more cells than the header's %d; put a value that holds %q in quotes", len(columns), separator)
		case columns[i].isURL:
			item.URL, _ = unquote(trim(cell.text))
		case columns[i].input != "":
			value, err := r.cellValue(columns[i].input, cell, separator)
			if err = cmp.Or(checkEncoding(cell.text), err); err != nil {
				return item, err
			}
			item.Input = appendMember(item.Input, columns[i].input, quote(value))
		}
	}
	if item.URL == "" && item.Input == nil {
		return item, fmt.Errorf("the row has no value for any of %s", r.knownNames())
	}
	return item, nil
}
