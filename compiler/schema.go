package compiler

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"apimemcp/compiler/diag"
	"apimemcp/runtime/schema"
)

// Limits on inputSchema and outputSchema.
const (
	MaxSchemaBytes = 100_000
	MaxSchemaDepth = 40
	// maxSubschemas bounds those that apply to one value. References can double them at each step.
	maxSubschemas = 10_000
)

const schemaURL = "template:///schema"

func absent(value json.RawMessage) bool {
	value = bytes.TrimSpace(value)
	return len(value) == 0 || string(value) == "null"
}

// schema returns a schema compact and compiled, or nothing if it is absent or refused.
func (c *settingsCheck) schema(field string, text json.RawMessage) (json.RawMessage, *jsonschema.Schema) {
	if absent(text) {
		return nil, nil
	}
	refuse := func(message, suggestion string) (json.RawMessage, *jsonschema.Schema) {
		c.refuse(diag.InvalidSchema, field, message, suggestion)
		return nil, nil
	}
	var compact bytes.Buffer
	switch err := json.Compact(&compact, text); {
	case err != nil || !utf8.Valid(text) || compact.Bytes()[0] != '{':
		return refuse(field+" must be a JSON object.", `Write a JSON Schema such as {"type": "object", "properties": {"name": {"type": "string"}}}.`)
	case compact.Len() > MaxSchemaBytes:
		return refuse(fmt.Sprintf("%s has %d bytes; the limit is %d.", field, compact.Len(), MaxSchemaBytes), "Shorten it.")
	}
	document, _ := jsonschema.UnmarshalJSON(bytes.NewReader(compact.Bytes())) // Compact found it valid.
	if depth(document) > MaxSchemaDepth {
		return refuse(fmt.Sprintf("%s is nested more than %d levels deep.", field, MaxSchemaDepth), "Move inner parts to $defs.")
	}
	compiled, err := compileSchema(document)
	if outside, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return refuse(field+" refers to "+quote(strings.TrimPrefix(outside.URL, "template:///"))+", which is never loaded.",
			`Copy that schema into $defs, and refer to it as "#/$defs/name".`)
	}
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		err = invalid.Err
	}
	if err != nil {
		return refuse(field+" is not a valid JSON Schema: "+explain(err), "")
	}
	if !(schemaCounts{}).bounded(compiled) {
		return refuse(field+" has references that loop, or apply too many schemas to one value.", "Simplify it.")
	}
	c.keywords(field, document.(map[string]any))
	return compact.Bytes(), compiled
}

func compileSchema(document any) (*jsonschema.Schema, error) {
	compiler := schema.NewCompiler()
	if err := compiler.AddResource(schemaURL, document); err != nil {
		return nil, err
	}
	return compiler.Compile(schemaURL)
}

// explain gives one innermost cause, which says more than the library's tree of alternatives.
func explain(err error) string {
	if failure, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		for len(failure.Causes) > 0 {
			// Properties are checked in random order.
			failure = slices.MinFunc(failure.Causes, func(a, b *jsonschema.ValidationError) int {
				return slices.Compare(a.InstanceLocation, b.InstanceLocation)
			})
		}
		err = failure
	}
	return fmt.Sprintf("%.300s.", strings.TrimPrefix(strings.ReplaceAll(err.Error(), schemaURL, ""), "at '': "))
}

func depth(value any) int {
	deepest := 0
	switch container := value.(type) {
	case map[string]any:
		for _, member := range container {
			deepest = max(deepest, depth(member))
		}
	case []any:
		for _, item := range container {
			deepest = max(deepest, depth(item))
		}
	default:
		return 0
	}
	return deepest + 1
}

// schemaCounts holds how many schemas each one applies to the very value that it checks.
type schemaCounts map[*jsonschema.Schema]int

func alongside(s *jsonschema.Schema) []*jsonschema.Schema {
	return slices.Concat([]*jsonschema.Schema{s.Ref, s.Not, s.If, s.Then, s.Else}, s.AllOf, s.AnyOf, s.OneOf)
}

func (w schemaCounts) of(s *jsonschema.Schema) int {
	if known, ok := w[s]; ok || s == nil {
		return known
	}
	w[s] = maxSubschemas // What a loop finds.
	sum := 1
	for _, other := range alongside(s) {
		sum += w.of(other)
	}
	w[s] = min(sum, maxSubschemas)
	return w[s]
}

func (w schemaCounts) bounded(root *jsonschema.Schema) bool {
	seen := map[*jsonschema.Schema]bool{nil: true}
	for queue := []*jsonschema.Schema{root}; len(queue) > 0; queue = queue[1:] {
		s := queue[0]
		if seen[s] {
			continue
		}
		if seen[s] = true; w.of(s) == maxSubschemas {
			return false
		}
		items, _ := s.Items.(*jsonschema.Schema)
		others, _ := s.AdditionalProperties.(*jsonschema.Schema)
		queue = append(append(append(queue, alongside(s)...), s.PrefixItems...), s.Items2020, items, others)
		for _, property := range s.Properties {
			queue = append(queue, property)
		}
	}
	return true
}
