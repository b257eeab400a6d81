package schema

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/tidwall/gjson"

	"apimemcp/runtime/shape"
	"apimemcp/runtime/template"
)

// Simplify rewrites a schema for MCP clients, several of which reject a tool over an exclusive
// bound, a uri format, a top-level anyOf, an object without properties, an array without items or a schema
// that is only true or false. It only ever loosens, and the run still checks the whole schema.
func Simplify(root *jsonschema.Schema) {
	root.Schema, root.AnyOf, root.OneOf, root.AllOf = "", nil, nil, nil
	simplify(root)
}

func simplify(node *jsonschema.Schema) {
	if node == nil {
		return
	}
	if types := slices.DeleteFunc(slices.Clone(node.Types), func(name string) bool { return name == "null" }); len(types) == 1 {
		node.Type, node.Types = types[0], nil
	}
	node.Minimum, node.Maximum = cmp.Or(node.ExclusiveMinimum, node.Minimum), cmp.Or(node.ExclusiveMaximum, node.Maximum)
	node.ExclusiveMinimum, node.ExclusiveMaximum = nil, nil
	if node.Format != "date-time" {
		node.Format = ""
	}
	if node.Type == "object" && node.Properties == nil {
		node.Properties = map[string]*jsonschema.Schema{}
	}
	if node.Type == "array" && node.Items == nil && node.ItemsArray == nil {
		node.Items = &jsonschema.Schema{}
	}
	switch {
	case isEmpty(node):
		node.Description = "Any value."
	case isEmpty(node.Not):
		node.Description = cmp.Or(node.Description, "Leave it out.")
	}
	simplify(node.Items)
	for _, property := range node.Properties {
		simplify(property)
	}
}

// isEmpty reports whether a schema would be written as true.
func isEmpty(node *jsonschema.Schema) bool {
	text, _ := json.Marshal(node)
	return string(text) == "true"
}

type object = map[string]any

// Envelope is the JSON Schema of a template's results.
func Envelope(compiled *template.Template) any {
	text := object{"type": "string"}
	return object{
		"type":     "object",
		"required": []string{"success", "meta"},
		"properties": object{
			"success":   object{"type": "boolean"},
			"data":      dataSchema(compiled),
			"error":     text,
			"errorCode": text,
			"meta":      object{"type": "object", "properties": object{"url": text, "finalUrl": text, "engine": text, "runId": text}},
		},
	}
}

func dataSchema(compiled *template.Template) any {
	if declared := gjson.ParseBytes(compiled.OutputSchema); declared.IsObject() {
		return publisher{declared}.schema(declared)
	}
	return outline(shape.WithDetails(compiled))
}

// outline describes what the samples gave without demanding it, since drift is only a warning.
func outline(seen *template.Shape) object {
	if seen == nil {
		return object{"description": "What the template's script returns."}
	}
	described := object{"description": "In the samples: " + seen.Is}
	if seen.Items != nil {
		described["items"] = outline(seen.Items)
	}
	if seen.Fields != nil {
		properties := object{}
		for name, field := range seen.Fields {
			properties[name] = outline(field)
		}
		described["properties"] = properties
	}
	return described
}
