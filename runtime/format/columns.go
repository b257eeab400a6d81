package format

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"apimemcp/runtime/fault"
)

const (
	// MaxColumns is what Excel can open.
	MaxColumns = 16384
	// maxFlattening is the depth below which an object is printed as JSON.
	maxFlattening = 4
)

// Cell is a value other than null. An array, and an object that lies too deep, is JSON text.
type Cell struct {
	Column int
	Text   string
	Type   gjson.Type
}

type column struct {
	name string
	// leads is set if the column says which item a row came from.
	leads bool
	// A column that is null wherever it is not flattened has nothing to show.
	filled, flattened bool
}

// place tells the key "a.b" from the key "b" inside "a". The parent is a column or one of the roots.
type place struct {
	parent int
	key    string
}

const (
	dataRoot = -1 - iota
	leadRoot
)

// Columns are those of the rows that it has flattened. The zero value has none.
type Columns struct {
	all     []column
	byPlace map[place]int
	cells   []Cell
}

// Flatten gives a row's cells, which are valid until the next call.
func (c *Columns) Flatten(row Row) ([]Cell, error) {
	known := len(c.all)
	c.cells = c.cells[:0]
	c.flattenMembers(leadRoot, gjson.Parse(row.Lead), 1)
	if c.flattenMembers(dataRoot, gjson.Parse(row.Data), 1); len(c.all) > MaxColumns {
		c.all = c.all[:known]
		return nil, fault.New(fault.TooLarge, "The data makes more than %d columns. Narrow it with select, or use the format jsonl.", MaxColumns)
	}
	return c.cells, nil
}

func (c *Columns) flattenMembers(parent int, object gjson.Result, depth int) {
	for key, value := range object.ForEach {
		if len(c.all) > MaxColumns {
			return
		}
		if parent >= 0 {
			c.all[parent].flattened = true
		}
		index := c.columnAt(place{parent, key.Str})
		if value.IsObject() && depth < maxFlattening {
			c.flattenMembers(index, value, depth+1)
		} else if value.Type != gjson.Null {
			c.all[index].filled, c.cells = true, append(c.cells, Cell{index, strings.ToValidUTF8(textOf(value), "\ufffd"), value.Type})
		}
	}
}

func textOf(value gjson.Result) string {
	switch value.Type {
	case gjson.String:
		return value.Str
	case gjson.JSON:
		var compact bytes.Buffer
		_ = json.Compact(&compact, []byte(value.Raw))
		return compact.String()
	}
	return value.Raw
}

func (c *Columns) columnAt(at place) int {
	index, known := c.byPlace[at]
	if known {
		return index
	}
	// The key is a slice of the whole result, which must not stay in memory.
	at.key = strings.Clone(at.key)
	added := column{name: at.key, leads: at.parent == leadRoot}
	if at.parent >= 0 {
		added = column{name: c.all[at.parent].name + "." + at.key, leads: c.all[at.parent].leads}
	}
	if c.byPlace == nil {
		c.byPlace = map[place]int{}
	}
	c.byPlace[at], c.all = len(c.all), append(c.all, added)
	return len(c.all) - 1
}

// Leads reports whether a column says which item of a batch a row came from.
func (c *Columns) Leads(column int) bool { return c.all[column].leads }

// Header gives the columns to print, with distinct names.
func (c *Columns) Header() (header []Cell) {
	taken := map[string]bool{}
	for _, leading := range []bool{true, false} {
		for index, column := range c.all {
			if column.leads != leading || (column.flattened && !column.filled) {
				continue
			}
			for taken[column.name] {
				column.name = "data." + column.name
			}
			taken[column.name] = true
			header = append(header, Cell{index, column.name, gjson.String})
		}
	}
	return header
}

// Arranger gives a function that puts a row's cells under a header, with a zero cell where it has none. Its result is valid until the next call.
func (c *Columns) Arranger(header []Cell) func(cells []Cell) []Cell {
	byColumn, ordered := make([]Cell, len(c.all)), make([]Cell, len(header))
	return func(cells []Cell) []Cell {
		clear(byColumn)
		for _, cell := range cells {
			byColumn[cell.Column] = cell
		}
		for i, title := range header {
			ordered[i] = byColumn[title.Column]
		}
		return ordered
	}
}
