package list

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/tidwall/gjson"

	"apimemcp/runtime/batch"
	"apimemcp/runtime/schema"
)

func isJSONLine(line string) bool {
	rest, opens := strings.CutPrefix(trim(line), "{")
	return opens && strings.ContainsAny(rest, ":}")
}

func (r *reader) jsonLine(line string) (batch.Item, error) {
	var value json.RawMessage
	if err := json.Unmarshal([]byte(strings.TrimFunc(line, isPadding)), &value); err != nil {
		return batch.Item{}, fmt.Errorf("this is not a whole JSON object: %w", err)
	}
	return r.jsonItem(value)
}

func (r *reader) jsonItem(raw json.RawMessage) (item batch.Item, err error) {
	if schema.CheckDepth(raw) != nil {
		return item, fmt.Errorf("the item nests more than %d levels deep", schema.MaxDepth)
	}
	value := gjson.ParseBytes(raw)
	if value.Type == gjson.String && value.Str != "" {
		return batch.Item{URL: value.Str}, nil
	}
	if !value.IsObject() {
		return item, errors.New("an item must be a JSON object, or a URL in quotes")
	}
	var names []string
	var members []gjson.Result
	for name, member := range value.ForEach {
		if name.Str != "input" || !member.IsObject() || r.Inputs.Properties["input"] != nil {
			names, members = append(names, name.Str), append(members, member)
			continue
		}
		// A batch's own output has its inputs so.
		for name, member := range member.ForEach {
			names, members = append(names, "input."+name.Str), append(members, member)
		}
	}
	columns, err := r.columnsFor(names)
	for i, column := range columns {
		switch member := members[i]; {
		case member.Type == gjson.Null:
		case column.isURL:
			item.URL = member.String()
		case column.input != "":
			item.Input = appendMember(item.Input, column.input, []byte(member.Raw))
		}
	}
	return item, err
}

// startsJSONDocument reports an array, or objects laid out over several lines as jq prints them.
func (t *text) startsJSONDocument() bool {
	for size := 1; ; size++ {
		start, err := t.in.Peek(size)
		if err != nil {
			return false
		}
		switch start[size-1] {
		case ' ', '\t', '\n':
		case '{':
			start, _ = t.in.Peek(size + 1)
			return bytes.HasSuffix(start, []byte("\n"))
		default:
			return start[size-1] == '['
		}
	}
}

func (r *reader) jsonDocument() error {
	source := &meter{source: r.in}
	decoder := json.NewDecoder(source)
	currentLine := func() int {
		unread, _ := io.ReadAll(decoder.Buffered())
		return 1 + source.lines - bytes.Count(unread, []byte("\n"))
	}
	deliverNext := func() error {
		var value json.RawMessage
		source.sinceItem = 0
		if err := decoder.Decode(&value); err != nil {
			return err
		}
		item, problem := r.jsonItem(value)
		return r.deliver(currentLine()-bytes.Count(value, []byte("\n")), item, problem)
	}
	var err error
	for err == nil {
		first := make([]byte, 1)
		decoder.More()
		if _, _ = decoder.Buffered().Read(first); first[0] == '[' {
			err = eachElement(decoder, deliverNext)
		} else {
			err = deliverNext()
		}
	}
	if _, isSyntax := errors.AsType[*json.SyntaxError](err); isSyntax || errors.Is(err, io.ErrUnexpectedEOF) {
		err = fmt.Errorf("the JSON value that starts here is broken: %w", err)
	}
	decoder.More()
	r.line = currentLine()
	return err
}

func eachElement(decoder *json.Decoder, visit func() error) error {
	_, err := decoder.Token()
	for err == nil && decoder.More() {
		err = visit()
	}
	if err == nil {
		_, err = decoder.Token()
	}
	if errors.Is(err, io.EOF) {
		return errors.New("the file ends before its JSON array does")
	}
	return err
}

// meter counts lines, and stops a value that has no end.
type meter struct {
	source           io.Reader
	lines, sinceItem int
}

func (m *meter) Read(buffer []byte) (int, error) {
	if m.sinceItem > MaxItemBytes {
		return 0, errTooLong
	}
	// Small reads keep it cheap to count the lines that the decoder has not reached.
	count, err := m.source.Read(buffer[:min(len(buffer), 1024)])
	m.lines += bytes.Count(buffer[:count], []byte("\n"))
	m.sinceItem += count
	return count, err
}
