package openapi

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"apimemcp/compiler/words"
	"apimemcp/runtime/template"
)

type object = map[string]any

// Beyond these a schema says only its type. Some documents lead from each schema to all others.
const (
	maxDepth      = 8
	maxInputNodes = 100
	maxNodes      = 400
)

// merged is a schema with those of its allOf folded in. It is never nil.
func merged(ref *openapi3.SchemaRef) *openapi3.Schema {
	if ref == nil || ref.Value == nil {
		return &openapi3.Schema{}
	}
	if len(ref.Value.AllOf) == 0 {
		return ref.Value
	}
	all := *ref.Value
	all.Properties = openapi3.Schemas{}
	parts := []*openapi3.Schema{ref.Value}
	for i := 0; i < len(parts); i++ {
		part := parts[i]
		for _, inner := range part.AllOf {
			if inner != nil && inner.Value != nil && !slices.Contains(parts, inner.Value) {
				parts = append(parts, inner.Value)
			}
		}
		for name, property := range part.Properties {
			// A part may repeat a property only to describe it.
			if known := all.Properties[name]; known == nil || known.Value == nil || (typesOf(known.Value) == nil && known.Value.AllOf == nil) {
				all.Properties[name] = property
			}
		}
		all.Type, all.Items, all.Format = cmp.Or(all.Type, part.Type), cmp.Or(all.Items, part.Items), cmp.Or(all.Format, part.Format)
		all.Description, all.ReadOnly = cmp.Or(all.Description, part.Description), all.ReadOnly || part.ReadOnly
		all.AdditionalProperties.Schema = cmp.Or(all.AdditionalProperties.Schema, part.AdditionalProperties.Schema)
		if all.Required = slices.Concat(all.Required, part.Required); all.Enum == nil {
			all.Enum = part.Enum
		}
		if len(all.OneOf)+len(all.AnyOf) == 0 {
			all.OneOf, all.AnyOf = part.OneOf, part.AnyOf
		}
	}
	return &all
}

// choicesOf leaves out a choice that is only null.
func choicesOf(schema *openapi3.Schema) openapi3.SchemaRefs {
	return slices.DeleteFunc(slices.Concat(schema.OneOf, schema.AnyOf), func(choice *openapi3.SchemaRef) bool {
		return choice == nil || choice.Value == nil || choice.Value.Type.Is("null")
	})
}

func typesOf(schema *openapi3.Schema) []string {
	known := []string{"string", "integer", "number", "boolean", "array", "object"}
	switch types := slices.DeleteFunc(slices.Clone(schema.Type.Slice()), func(name string) bool { return !slices.Contains(known, name) }); {
	case len(types) > 0:
		return types
	case len(schema.Properties) > 0:
		return []string{"object"}
	case schema.Items != nil:
		return []string{"array"}
	}
	return nil
}

// kindOf is a schema's one type besides null, also by way of its choices, or "".
func kindOf(schema *openapi3.Schema) string {
	types := typesOf(schema)
	if types == nil {
		for _, choice := range choicesOf(schema) {
			types = append(types, strings.Join(typesOf(merged(choice)), " "))
		}
	}
	if types = slices.Compact(types); len(types) != 1 || strings.Contains(types[0], " ") {
		return ""
	}
	return types[0]
}

// inputWriter writes references out, since clients and coercion follow none.
type inputWriter struct {
	nodesLeft int
	within    []*openapi3.Schema
	hasSecret bool
}

// inputSchema leaves defaults to the server: one that was sent would overwrite a field in an update.
func inputSchema(f field, nodesLeft *int) object {
	share := max(2, min(maxInputNodes, *nodesLeft))
	w := inputWriter{nodesLeft: share}
	written, schema := w.write(f.schema), merged(f.schema)
	*nodesLeft -= share - w.nodesLeft
	isSecret := w.hasSecret || (kindOf(schema) == "string" && schema.Enum == nil && (template.IsPasswordName(f.name) || words.IsKey(f.name)))
	description := oneLine(cmp.Or(f.description, schema.Description), maxDescription)
	switch {
	case isSecret && f.place != openapi3.ParameterInPath:
		written["writeOnly"] = true
	case schema.Default == nil:
	case f.isRequired && f.place != "body" && schema.Format == "" && schema.VisitJSON(schema.Default) == nil:
		written["default"] = schema.Default
	default:
		description = strings.TrimSpace(description + " (the server's default: " + oneLine(string(encode(schema.Default)), 50) + ")")
	}
	if description != "" {
		written["description"] = description
	}
	return written
}

func (w *inputWriter) write(ref *openapi3.SchemaRef) object {
	written, schema := object{}, merged(ref)
	types, choices := typesOf(schema), choicesOf(schema)
	if w.nodesLeft--; types != nil {
		// Null is for within a value. An input that is null counts as not given.
		written["type"] = typeKeyword(types, len(w.within) > 0 && (schema.Nullable || schema.Type.Includes("null")))
	}
	w.hasSecret = w.hasSecret || schema.Format == "password"
	if ref == nil || w.nodesLeft < 0 || len(w.within) == maxDepth || slices.Contains(w.within, ref.Value) {
		return written
	}
	if len(w.within) > 0 && schema.Description != "" {
		written["description"] = oneLine(schema.Description, maxDescription/3)
	}
	w.within = append(w.within, ref.Value)
	defer func() { w.within = w.within[:len(w.within)-1] }()
	if types == nil && len(choices) > 0 {
		// A server may take what fits several of a oneOf.
		var anyOf []object
		for _, choice := range choices {
			anyOf = append(anyOf, w.write(choice))
		}
		if len(w.within) > 1 {
			anyOf = append(anyOf, object{"type": "null"})
		} else if len(anyOf) == 1 {
			return anyOf[0]
		}
		written["anyOf"] = anyOf
	}
	switch strings.Join(types, " ") {
	case "object":
		w.writeMembers(written, schema)
	case "array":
		if schema.Items != nil && schema.PrefixItems == nil {
			written["items"] = w.write(schema.Items)
		}
	case "integer", "number":
		for keyword, bound := range map[string]*float64{"minimum": schema.Min, "maximum": schema.Max} {
			// Past this, reading the document has rounded it.
			if bound != nil && max(*bound, -*bound) < 1<<53 {
				written[keyword] = *bound
			}
		}
	case "string":
		if slices.Contains([]string{"date", "date-time"}, schema.Format) && schema.Pattern == "" {
			written["format"] = schema.Format
		}
	}
	// Documents list the choices of an array's items on the array, and numbers as strings.
	isMistyped := func(value any) bool {
		return types != nil && value != nil && (&openapi3.Schema{Type: new(openapi3.Types(types))}).VisitJSON(value) != nil
	}
	if values := schema.Enum; len(values) > 0 && len(values) <= maxInputNodes && !slices.ContainsFunc(values, isMistyped) {
		if written["enum"] = values; len(w.within) > 1 && schema.Nullable && !slices.Contains(values, nil) {
			written["enum"] = append(slices.Clip(values), nil)
		}
	}
	return written
}

func (w *inputWriter) writeMembers(written object, schema *openapi3.Schema) {
	properties := object{}
	var required []string
	for _, member := range membersOf(schema, "") {
		if properties[member.name] = w.write(member.schema); member.isRequired {
			required = append(required, member.name)
		}
	}
	if len(properties) > 0 {
		written["properties"] = properties
	}
	if required != nil {
		written["required"] = required
	}
	if others := schema.AdditionalProperties.Schema; others != nil && len(properties) == 0 {
		written["additionalProperties"] = w.write(others)
	}
}

func typeKeyword(types []string, orNull bool) any {
	if orNull {
		return append(types, "null")
	} else if len(types) == 1 {
		return types[0]
	}
	return types
}

// outputWriter keeps the names of a document's objects, as $defs.
type outputWriter struct {
	nodesLeft int
	names     map[*openapi3.Schema]string
	taken     words.Names
	waiting   []*openapi3.SchemaRef
}

// outputSchema has types alone. It demands no field and lets each be null, since servers seldom keep to that part of their documents.
func outputSchema(choices []*openapi3.SchemaRef) object {
	w := outputWriter{nodesLeft: maxNodes, names: map[*openapi3.Schema]string{}, taken: words.Names{}}
	root := w.write(&openapi3.SchemaRef{Value: &openapi3.Schema{AnyOf: choices}}, 0)
	// A list may still be null, as many servers write an empty one.
	if root["$ref"] != nil {
		root["type"] = "object"
	}
	definitions := object{}
	for i := 0; i < len(w.waiting); i++ {
		definitions[w.names[w.waiting[i].Value]] = w.write(&openapi3.SchemaRef{Value: w.waiting[i].Value}, 0)
	}
	if len(definitions) > 0 {
		root["$defs"] = definitions
	}
	return root
}

func (w *outputWriter) write(ref *openapi3.SchemaRef, depth int) object {
	written, schema := object{}, merged(ref)
	types, choices := typesOf(schema), choicesOf(schema)
	if types != nil {
		written["type"] = typeKeyword(types, true)
	}
	if w.nodesLeft--; ref == nil || depth == maxDepth {
		return written
	}
	if name := w.names[ref.Value]; ref.Ref != "" && len(schema.Properties) > 0 && (name != "" || w.nodesLeft > 0) {
		if name == "" {
			name = w.taken.Take(cmp.Or(words.Pascal(words.ASCII(path.Base(ref.Ref))), "Object"), "")
			w.names[ref.Value], w.waiting = name, append(w.waiting, ref)
		}
		return object{"$ref": "#/$defs/" + name}
	}
	switch {
	case w.nodesLeft < 0 && depth > 0:
	case types == nil && len(choices) == 1:
		return w.write(choices[0], depth+1)
	case types == nil && len(choices) > 1:
		var anyOf []object
		for _, choice := range choices {
			anyOf = append(anyOf, w.write(choice, depth+1))
		}
		written["anyOf"] = anyOf
	case slices.Contains(types, "array") && schema.Items != nil && schema.PrefixItems == nil:
		written["items"] = w.write(schema.Items, depth+1)
	case slices.Contains(types, "object") && len(schema.Properties) > 0:
		properties := object{}
		for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
			if !merged(schema.Properties[name]).WriteOnly && w.nodesLeft > -maxNodes {
				properties[name] = w.write(schema.Properties[name], depth+1)
			}
		}
		written["properties"] = properties
	case slices.Contains(types, "object") && schema.AdditionalProperties.Schema != nil:
		written["additionalProperties"] = w.write(schema.AdditionalProperties.Schema, depth+1)
	}
	return written
}
