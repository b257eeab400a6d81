// Package format writes results as JSON, JSON Lines, CSV or a table.
package format

import (
	"bytes"
	"encoding/json"
	"io"
	"iter"
	"strings"

	"github.com/tidwall/gjson"

	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
)

// Format is a way to print data.
type Format string

// The names are those that users type.
const (
	JSON  Format = "json"
	JSONL Format = "jsonl"
	CSV   Format = "csv"
	Table Format = "table"
)

// Parse reads a format's name. The empty name means JSON.
func Parse(name string) (Format, error) {
	switch format := Format(strings.ToLower(name)); format {
	case "":
		return JSON, nil
	case JSON, JSONL, CSV, Table:
		return format, nil
	}
	return "", fault.New(fault.InvalidInput, "There is no format %.40q. Choose json, jsonl, csv or table.", name)
}

// IsTabular reports whether the format has only rows of data, and so no place for a failure.
func (f Format) IsTabular() bool {
	return f == CSV || f == Table
}

// Write prints the data of one run. Except in JSON, each row gets a line.
func (f Format) Write(w io.Writer, data json.RawMessage) error {
	if f.IsTabular() {
		rows := newSheet(w, f)
		return rows.closeAfter(rows.add("", data))
	}
	var text bytes.Buffer
	if f == JSONL {
		text.Grow(len(data) + 1)
		for line := range jsonLines(data) {
			if err := json.Compact(&text, []byte(line)); err != nil {
				return err
			}
			text.WriteByte('\n')
		}
	} else {
		if err := json.Indent(&text, bytes.TrimSpace(data), "", "  "); err != nil {
			return err
		}
		text.WriteByte('\n')
	}
	_, err := text.WriteTo(w)
	return err
}

// WriteResult is Write for a result's data.
func (f Format) WriteResult(w io.Writer, result *engine.Result) error {
	if f == JSON {
		return f.Write(w, result.Data)
	}
	return f.Write(w, DataOf(result))
}

// jsonLines leaves the elements of a bare array as they are, where Rows makes an object of each.
func jsonLines(data json.RawMessage) iter.Seq[string] {
	value := gjson.ParseBytes(data)
	if value.IsObject() {
		return Rows(data)
	}
	return func(yield func(string) bool) {
		linesOf(value)(func(line gjson.Result) bool { return yield(line.Raw) })
	}
}

// Encode writes one JSON value, indented unless the format is JSONL. Raw values keep their key
// order and digits.
func (f Format) Encode(w io.Writer, value any) error {
	return f.encoder(w, "").Encode(value)
}

func (f Format) encoder(w io.Writer, margin string) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	if f != JSONL {
		encoder.SetIndent(margin, "  ")
	}
	return encoder
}
