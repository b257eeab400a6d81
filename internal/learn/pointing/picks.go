package pointing

import (
	"bytes"
	"encoding/json"
	"strings"

	"apimemcp/compiler/synth"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

// Picks are the values that were clicked.
type Picks struct {
	// List is set if they are rows, and otherwise they are one record.
	List   bool    `json:"list"`
	Fields []Field `json:"fields"`
}

// Field is one member of a row or a record.
type Field struct {
	Name string `json:"name"`
	// Type is number, date or, for text, empty.
	Type string `json:"type"`
	// Many asks for an array, of which each value is an item.
	Many bool `json:"many"`
	// Values has one for each example row.
	Values []Value `json:"values"`
}

// Value is what was clicked for a field in one row.
type Value struct {
	// Text is empty for a row that lacks the field.
	Text string `json:"text"`
	// Element is that of the Spot.
	Element int `json:"element"`
}

// Example is the one that the picks stand for.
func (p Picks) Example(page *synth.Page) (example synth.Example, err error) {
	if err := p.check(); err != nil {
		return example, err
	}
	rows := make([]json.RawMessage, len(p.Fields[0].Values))
	for row := range rows {
		members := make([][]byte, len(p.Fields))
		for i, field := range p.Fields {
			clicked := field.Values[row]
			value, err := field.typed(page, strings.TrimSpace(clicked.Text))
			if err != nil {
				return example, err
			}
			if items, isMany := value.([]any); !isMany || len(items) > 0 {
				example.Origins = append(example.Origins, clicked.Element)
			}
			// An object of one member, since a map of all would lose their order.
			member, _ := template.JSON(map[string]any{field.Name: value}, "")
			members[i] = member[1 : len(member)-1]
		}
		rows[row] = json.RawMessage("{" + string(bytes.Join(members, []byte(","))) + "}")
	}
	if example.Page, example.Output = page, rows[0]; p.List {
		example.Output, err = template.JSON(rows, "")
	}
	return example, err
}

func (p Picks) check() error {
	if len(p.Fields) == 0 {
		return fault.New(fault.InvalidInput, "There is no field. Click a value on the page.")
	}
	taken, rows := map[string]bool{}, len(p.Fields[0].Values)
	for _, field := range p.Fields {
		switch {
		case field.Name == "":
			return fault.New(fault.InvalidInput, "A field has no name. Give it one.")
		case taken[field.Name]:
			return fault.New(fault.InvalidInput, "Two fields are named %.60q. Give each a name of its own.", field.Name)
		case len(field.Values) != rows || rows == 0 || (rows > 1 && !p.List):
			return fault.New(fault.InvalidInput, "Each field needs one value for each example row, and a record has one such row.")
		}
		taken[field.Name] = true
	}
	return nil
}

func (f Field) typed(page *synth.Page, text string) (any, error) {
	var value any = text
	switch {
	case text == "" && f.Many:
		return []any{}, nil
	case text == "":
		return json.RawMessage("null"), nil
	case f.Type == "number":
		value = page.Number(text)
	case f.Type == "date":
		value = page.Date(text)
	case f.Type != "":
		return nil, fault.New(fault.InvalidInput, "A field's type is number or date, not %.40q. Leave it out for text.", f.Type)
	}
	if value == nil {
		return nil, fault.New(fault.InvalidInput, "%.100q has no %s that can be read, so take %.60q as text.", text, f.Type, f.Name)
	}
	if f.Many {
		value = []any{value}
	}
	return value, nil
}
