package formats

import (
	"cmp"
	"os"

	"github.com/parquet-go/parquet-go"

	"apimemcp/runtime/format"
	"apimemcp/runtime/outfile"
)

const (
	// rowGroupBytes is about how much data the writer holds in memory.
	rowGroupBytes = 32 << 20
	// Past maxExact, a double no longer holds every whole number.
	maxExact = 1 << 53
)

// kinds is the set of those that a column's values have.
type kinds uint8

const (
	boolean kinds = 1 << iota
	integer
	longInteger
	fraction
	text
)

func kindOf(value any) kinds {
	switch value := value.(type) {
	case bool:
		return boolean
	case float64:
		return fraction
	case int64:
		if value > maxExact || value < -maxExact {
			return longInteger
		}
		return integer
	}
	return text
}

// common is the one kind that holds them all without loss.
func (k kinds) common() kinds {
	switch k {
	case boolean:
		return boolean
	case integer, longInteger, integer | longInteger:
		return integer
	case fraction, fraction | integer:
		return fraction
	}
	return text
}

// parquetFile is written with the last update, since it needs the type of each column first, and cannot be read before its end.
type parquetFile struct {
	path    string
	columns format.Columns
	kinds   map[int]kinds
}

func openParquet(target outfile.Target) (outfile.Writer, error) {
	return &parquetFile{path: target.Path, kinds: map[int]kinds{}}, nil
}

func (p *parquetFile) Write(update outfile.Update) error {
	err := update.Added(func(row format.Row) error {
		cells, err := p.columns.Flatten(row)
		for _, cell := range cells {
			p.kinds[cell.Column] |= kindOf(valueOf(cell))
		}
		return err
	})
	if err != nil || !update.IsLast {
		return err
	}
	return outfile.Replace(p.path, func(file *os.File) error { return p.print(file, update.All) })
}

func (p *parquetFile) print(file *os.File, rows outfile.Rows) error {
	header := p.columns.Header()
	if header == nil {
		// Readers refuse a file without a column.
		_, _ = p.columns.Flatten(format.Row{Data: `{"value":null}`})
		header = p.columns.Header()
	}
	schema, common := orderedGroup{Group: parquet.Group{}}, make([]kinds, len(header))
	nodes := map[kinds]parquet.Node{
		boolean: parquet.Leaf(parquet.BooleanType), integer: parquet.Int(64), fraction: parquet.Leaf(parquet.DoubleType), text: parquet.String(),
	}
	for i, title := range header {
		common[i] = p.kinds[title.Column].common()
		schema.fields = append(schema.fields, parquet.Group{title.Text: parquet.Optional(nodes[common[i]])}.Fields()...)
	}
	// Every reader knows these, which is not so of the library's defaults.
	writer := parquet.NewWriter(file, parquet.NewSchema("rows", schema),
		parquet.Compression(&parquet.Snappy), parquet.DefaultEncoding(&parquet.Plain), parquet.DataPageVersion(1))
	arrange, values, held := p.columns.Arranger(header), make(parquet.Row, len(header)), 0
	err := rows(func(row format.Row) error {
		cells, err := p.columns.Flatten(row)
		for i, cell := range arrange(cells) {
			values[i] = parquetValue(cell, common[i], i)
		}
		if err == nil {
			_, err = writer.WriteRows([]parquet.Row{values})
		}
		if held += len(row.Lead) + len(row.Data); err == nil && held > rowGroupBytes {
			held, err = 0, writer.Flush()
		}
		return err
	})
	return cmp.Or(err, writer.Close())
}

func parquetValue(cell format.Cell, kind kinds, column int) parquet.Value {
	value := valueOf(cell)
	if whole, isWhole := value.(int64); value == nil {
		return parquet.NullValue().Level(0, 0, column)
	} else if kind == text {
		value = cell.Text
	} else if kind == fraction && isWhole {
		value = float64(whole)
	}
	return parquet.ValueOf(value).Level(0, 1, column)
}

func (*parquetFile) Close() (*outfile.Changes, error) { return nil, nil }

// orderedGroup keeps the columns in their order, where a Group sorts them by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }
