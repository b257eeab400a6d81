package mcpserver

import (
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/mark3labs/mcp-go/mcp"
)

// allBut and only choose the arguments that the tool list shows.
func allBut(names ...string) func(string) bool {
	return func(name string) bool { return !slices.Contains(names, name) }
}

func only(names ...string) func(string) bool {
	return func(name string) bool { return slices.Contains(names, name) }
}

// listing is the tool's entry in the tool list, which a model pays for in every conversation.
func (t tool[In]) listing() mcp.Tool {
	input := t.arguments()
	if t.listed != nil {
		maps.DeleteFunc(input.Properties, func(name string, _ *jsonschema.Schema) bool { return !t.listed(name) })
		input.PropertyOrder = slices.DeleteFunc(input.PropertyOrder, func(name string) bool { return !t.listed(name) })
	}
	abridge(input)
	raw, err := json.Marshal(input)
	if err != nil {
		panic(err)
	}
	entry := mcp.NewToolWithRawSchema(t.name, t.description, raw)
	entry.Annotations = mcp.ToolAnnotation{
		Title: t.title, ReadOnlyHint: &t.effects.readOnly, DestructiveHint: &t.effects.destructive, OpenWorldHint: &t.effects.openWorld,
	}
	// The protocol's default is false, and the hint means nothing for a tool that only reads.
	if t.effects.idempotent && !t.effects.readOnly {
		entry.Annotations.IdempotentHint = new(true)
	}
	return entry
}

// abridge drops the range of a Go type, and the ban on other members, by which a client would refuse the unlisted ones.
// The server checks both.
func abridge(node *jsonschema.Schema) {
	if node == nil {
		return
	}
	if node.Maximum != nil && *node.Maximum == math.MaxInt32 {
		node.Minimum, node.Maximum = nil, nil
	}
	if others := node.AdditionalProperties; others != nil && others.Not != nil {
		node.AdditionalProperties = nil
	}
	// Some clients refuse a choice of types, and the server takes any value as JSON text too.
	if node.Types != nil {
		node.Type, node.Description, node.Types = "string", "JSON "+strings.Join(node.Types, " or ")+".", nil
	}
	abridge(node.Items)
	for _, property := range node.Properties {
		abridge(property)
	}
}

// Arguments gives all that each tool accepts, listed or not, by the tool's name.
func Arguments() map[string]*jsonschema.Schema {
	all := map[string]*jsonschema.Schema{}
	for _, set := range toolsets {
		for _, declared := range set.tools {
			all[declared.listing().Name] = declared.arguments()
		}
	}
	return all
}
