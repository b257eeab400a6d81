// Package schema applies JSON Schemas to what callers send.
package schema

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/tidwall/gjson"

	"apimemcp/runtime/fault"
)

// Coerce gives a value the types that its schema names. Clients and command lines often
// send "5000" for a number or JSON text for an object; digits are kept exactly. A value
// that cannot be converted, or a field that the schema forbids, is an error that names it.
func Coerce(schema *jsonschema.Schema, value json.RawMessage) (json.RawMessage, error) {
	if err := CheckDepth(value); err != nil {
		return nil, err
	}
	value, err := coerce(schema, bytes.TrimSpace(value), "")
	// Text may have become an object.
	return value, cmp.Or(err, CheckDepth(value))
}

func coerce(schema *jsonschema.Schema, value json.RawMessage, path string) (json.RawMessage, error) {
	if schema == nil || typeOf(value) == "null" {
		return value, nil
	}
	wanted := typesOf(schema)
	converted, ok := convert(value, wanted)
	if !ok {
		// The value is not quoted, since it may be a secret.
		return nil, fault.New(fault.InvalidInput, "%s must be of type %s, and the %s given is not one.", describe(path), strings.Join(wanted, " or "), typeOf(value))
	}
	switch typeOf(converted) {
	case "object":
		return coerceMembers(schema, converted, path)
	case "array":
		return coerceItems(schema, converted, path)
	case "null":
		return converted, nil
	}
	return coerceDate(schema, converted, path)
}

// typesOf lists the types that a schema allows, also by way of its choices; none if it does not say.
func typesOf(schema *jsonschema.Schema) []string {
	switch {
	case schema == nil:
		return nil
	case schema.Type != "":
		return []string{schema.Type}
	case schema.Types != nil:
		return schema.Types
	}
	var types []string
	for _, choice := range schema.Enum {
		text, _ := json.Marshal(choice)
		types = append(types, typeOf(text))
	}
	for _, branch := range slices.Concat(schema.AnyOf, schema.OneOf) {
		allowed := typesOf(branch)
		if allowed == nil {
			return nil
		}
		types = append(types, allowed...)
	}
	slices.Sort(types)
	return slices.Compact(types)
}

func convert(value json.RawMessage, wanted []string) (json.RawMessage, bool) {
	fits := func(value json.RawMessage) (json.RawMessage, bool) {
		if typeOf(value) == "number" && slices.Contains(wanted, "integer") {
			if whole, ok := asInteger(value); ok {
				return whole, true
			}
		}
		return value, len(wanted) == 0 || slices.Contains(wanted, typeOf(value))
	}
	if fitting, ok := fits(value); ok {
		return fitting, true
	}
	var text string
	if json.Unmarshal(value, &text) == nil {
		text = strings.TrimSpace(text)
		if lower := strings.ToLower(text); lower == "true" || lower == "false" {
			text = lower
		}
		if json.Valid([]byte(text)) {
			if fitting, ok := fits(json.RawMessage(text)); ok {
				return fitting, true
			}
		}
	}
	switch kind := typeOf(value); {
	case slices.Contains(wanted, "string") && (kind == "number" || kind == "boolean"):
		return json.RawMessage(`"` + string(value) + `"`), true
	case slices.Contains(wanted, "array") && kind != "object" && !strings.HasPrefix(text, "["):
		return json.RawMessage("[" + string(value) + "]"), true
	}
	return nil, false
}

func asInteger(number json.RawMessage) (json.RawMessage, bool) {
	if !bytes.ContainsAny(number, ".eE") {
		return number, true
	}
	value, err := strconv.ParseFloat(string(number), 64)
	return strconv.AppendFloat(nil, value, 'f', 0, 64), err == nil && value == math.Trunc(value) && math.Abs(value) < 1<<53
}

func coerceMembers(schema *jsonschema.Schema, object json.RawMessage, path string) (json.RawMessage, error) {
	if len(schema.Properties) == 0 && !isClosed(schema) {
		return object, nil
	}
	var members map[string]json.RawMessage
	if err := json.Unmarshal(object, &members); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		inner := strings.TrimPrefix(path+"."+name, ".")
		property, known := schema.Properties[name]
		if !known && isClosed(schema) {
			return nil, fault.New(fault.InvalidInput, "Unknown field %.100q. The known fields are: %s.", inner, fieldList(schema))
		}
		var err error
		if members[name], err = coerce(property, members[name], inner); err != nil {
			return nil, err
		}
	}
	return json.Marshal(members)
}

func coerceItems(schema *jsonschema.Schema, array json.RawMessage, path string) (json.RawMessage, error) {
	if count := gjson.GetBytes(array, "#").Int(); count > MaxItems {
		return nil, fault.New(fault.InvalidInput, "%s has %d items, and the limit is %d. Send them in parts.", describe(path), count, MaxItems)
	}
	if schema.Items == nil {
		return array, nil
	}
	var items []json.RawMessage
	if err := json.Unmarshal(array, &items); err != nil {
		return nil, err
	}
	for i := range items {
		var err error
		if items[i], err = coerce(schema.Items, items[i], fmt.Sprintf("%s[%d]", path, i)); err != nil {
			return nil, err
		}
	}
	return json.Marshal(items)
}

// isClosed reports "additionalProperties": false, which the library holds as {"not": {}}.
func isClosed(schema *jsonschema.Schema) bool {
	return schema.AdditionalProperties != nil && schema.AdditionalProperties.Not != nil && schema.PatternProperties == nil
}

func fieldList(schema *jsonschema.Schema) string {
	if len(schema.Properties) == 0 {
		return "none"
	}
	return strings.Join(slices.Sorted(maps.Keys(schema.Properties)), ", ")
}

func describe(path string) string {
	if path == "" {
		return "The input"
	}
	return path
}

func typeOf(value json.RawMessage) string {
	if len(value) == 0 {
		return "null"
	}
	switch value[0] {
	case '{':
		return "object"
	case '[':
		return "array"
	case '"':
		return "string"
	case 't', 'f':
		return "boolean"
	case 'n':
		return "null"
	}
	return "number"
}
