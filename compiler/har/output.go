package har

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"

	"apimemcp/runtime/shape"
	"apimemcp/runtime/template"
)

// Limits on an inferred schema.
const (
	maxSchemaNodes = 400
	maxSchemaDepth = 8
)

// schemaNode describes the values seen at one place. A few replies cannot show what is always
// there, so it demands no field and lets each be null.
type schemaNode struct {
	Type       []string               `json:"type,omitempty"`
	Properties map[string]*schemaNode `json:"properties,omitempty"`
	Items      *schemaNode            `json:"items,omitempty"`
}

// outputSchema is nil unless every recorded reply that succeeded is JSON.
func outputSchema(samples []*call, path string) json.RawMessage {
	var replies [][]byte
	for _, c := range samples {
		if c.final.Status >= http.StatusMultipleChoices || c.final.Reply == nil {
			continue
		}
		if c.read().JSON == nil {
			return nil
		}
		if data := c.read().At(path); len(data) > 0 {
			replies = append(replies, data)
		}
	}
	tally := shape.Read(slices.Concat([]byte("["), bytes.Join(replies, []byte(",")), []byte("]")))
	seen := tally.Shape().Items
	if seen == nil {
		return nil
	}
	// A whole reply that is empty or false still shows its type.
	kinds := kindsIn(strings.NewReplacer("empty", "array", "blank", "string").Replace(seen.Is))
	if len(kinds) != 1 {
		return nil
	}
	text, _ := template.JSON(struct { // It holds only strings.
		Type string `json:"type"`
		*schemaNode
	}{kinds[0], (&schemaWriter{tally.Fields(), maxSchemaNodes}).node(seen, "[]", 0)}, "")
	return text
}

// kindsIn gives the JSON types that a shape saw with content.
func kindsIn(is string) []string {
	return slices.DeleteFunc([]string{"string", "number", "boolean", "array", "object"}, func(kind string) bool { return !strings.Contains(is, kind) })
}

type schemaWriter struct {
	fields    map[string]*shape.Field
	nodesLeft int
}

func (w *schemaWriter) node(seen *template.Shape, path string, depth int) *schemaNode {
	node := &schemaNode{}
	// Servers write "nothing" as [], "" or false, whatever the type.
	if kinds := kindsIn(seen.Is); len(kinds) == 1 && (kinds[0] != "boolean" || w.wasTrue(path)) {
		node.Type = []string{kinds[0], "null"}
	}
	if depth == maxSchemaDepth {
		return node
	}
	if seen.Items != nil && w.nodesLeft > 0 {
		w.nodesLeft--
		node.Items = w.node(seen.Items, path+"[]", depth+1)
	}
	node.Properties = map[string]*schemaNode{}
	for _, name := range slices.Sorted(maps.Keys(seen.Fields)) {
		if w.nodesLeft > 0 && isFieldName(name) {
			w.nodesLeft--
			node.Properties[name] = w.node(seen.Fields[name], shape.Member(path, name), depth+1)
		}
	}
	return node
}

func (w *schemaWriter) wasTrue(path string) bool {
	field := w.fields[path]
	return field != nil && slices.ContainsFunc(field.Examples, func(example json.RawMessage) bool { return string(example) == "true" })
}

var fieldName = pattern(`^[@$]?[\w-]{1,40}$`)

// isFieldName is false of a key that is not a word, and so is data.
func isFieldName(key string) bool {
	return fieldName().MatchString(key) && inputName(key, "") != "" && !isID(key) && !isOpaque(key)
}
