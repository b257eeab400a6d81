package schema

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

// Inputs is a template's inputSchema.
type Inputs struct {
	*jsonschema.Schema
	text json.RawMessage
}

// ParseInputs reads a schema that the compiler accepted. Nil declares no inputs.
func ParseInputs(text json.RawMessage) (Inputs, error) {
	inputs := Inputs{Schema: &jsonschema.Schema{}, text: text}
	if text != nil {
		if err := json.Unmarshal(text, inputs.Schema); err != nil {
			return inputs, fault.New(fault.InvalidInput, "The inputSchema cannot be read: %w.", err)
		}
	}
	inputs.Type = "object"
	for _, property := range inputs.Properties {
		inputs.adoptDefinition(property)
	}
	// A misspelt name would otherwise be dropped, and the run would use the default in silence.
	if inputs.AdditionalProperties == nil {
		inputs.AdditionalProperties = &jsonschema.Schema{Not: &jsonschema.Schema{}}
	}
	return inputs, nil
}

// adoptDefinition gives a reference the types and the date format of its definition, since coercion follows none.
func (in Inputs) adoptDefinition(schema *jsonschema.Schema) {
	if schema == nil {
		return
	}
	if definition := in.Defs[strings.TrimPrefix(schema.Ref, "#/$defs/")]; definition != nil {
		if typesOf(schema) == nil {
			schema.Types = typesOf(definition)
		}
		schema.Format = cmp.Or(schema.Format, dateFormat(definition))
	}
	in.adoptDefinition(schema.Items)
	for _, inner := range slices.Concat(slices.Collect(maps.Values(schema.Properties)), schema.AnyOf, schema.OneOf, schema.AllOf) {
		in.adoptDefinition(inner)
	}
}

// HasNormalDefault is false for a date or time whose default would be refused or rewritten if a caller gave it.
func (in Inputs) HasNormalDefault(name string) bool {
	property := in.Properties[name]
	if typeOf(property.Default) != "string" {
		return true
	}
	normal, err := coerceDate(property, property.Default, name)
	return err == nil && TextsOf(normal)[0] == TextsOf(property.Default)[0]
}

// Waiving returns the schema with some inputs no longer required.
func (in Inputs) Waiving(names []string) Inputs {
	required := slices.DeleteFunc(slices.Clone(in.Required), func(name string) bool { return slices.Contains(names, name) })
	if len(required) < len(in.Required) {
		var members map[string]json.RawMessage
		_ = json.Unmarshal(in.text, &members) // ParseInputs read it.
		if members["required"], _ = json.Marshal(required); len(required) == 0 {
			delete(members, "required")
		}
		in.Schema = new(*in.Schema)
		in.Required = required
		in.text, _ = json.Marshal(members)
	}
	return in
}

// URLArgument names the page where a call has it among the inputs.
const URLArgument = "targetUrl"

// URLArgument describes that member. It is nil for a template that takes no page, or has an input of that name.
func (in Inputs) URLArgument(t *template.Template) (_ *jsonschema.Schema, isRequired bool) {
	switch {
	case in.Properties[URLArgument] != nil || len(t.Steps)+len(t.Calls) > 0:
		return nil, false
	case t.FixedTargetURL == "":
		return &jsonschema.Schema{Type: "string", Description: "A page on " + t.Domain + "."}, true
	}
	return &jsonschema.Schema{Type: "string", Description: "Another page than the usual one."}, false
}

// IsSecret reports whether an input's value may never be shown or stored.
func (in Inputs) IsSecret(name string) bool {
	property := in.Properties[name]
	return property != nil && (property.WriteOnly || property.Format == "password")
}

// ExampleInputs lists the schema's examples of a whole input. Without any, the nth example
// of each property makes the nth input.
func (in Inputs) ExampleInputs() []json.RawMessage {
	type withExamples struct{ Examples []json.RawMessage }
	var declared struct {
		withExamples
		Properties map[string]withExamples
	}
	// A property whose schema is just true has no examples, and is no reason to stop.
	_ = json.Unmarshal(in.text, &declared)
	examples := declared.Examples
	for n, more := 0, examples == nil; more; n++ {
		values := Values{}
		more = false
		for name, property := range declared.Properties {
			if count := len(property.Examples); count > 0 {
				values[name], more = property.Examples[min(n, count-1)], more || n < count
			}
		}
		if input, _ := json.Marshal(values); more {
			examples = append(examples, input)
		}
	}
	return examples
}

// Values are the inputs of one run, each as JSON.
type Values map[string]json.RawMessage

// Resolve checks what a caller gave and adds the defaults. secret supplies the secret inputs
// that were not given. needed names inputs that must have a value though they are not required.
func (in Inputs) Resolve(given json.RawMessage, secret func(name string) string, needed []string) (Values, error) {
	values := Values{}
	given, err := Coerce(in.Schema, given)
	if err != nil {
		return nil, err
	}
	if typeOf(given) == "object" {
		_ = json.Unmarshal(given, &values)
	}
	maps.DeleteFunc(values, func(_ string, value json.RawMessage) bool { return typeOf(value) == "null" })
	var missing []string
	for _, name := range slices.Sorted(maps.Keys(in.Properties)) {
		property := in.Properties[name]
		switch {
		case values[name] != nil:
		case in.IsSecret(name) && secret(name) != "":
			quoted, _ := json.Marshal(secret(name))
			if values[name], err = coerce(property, quoted, name); err != nil {
				return nil, err
			}
		case property != nil && typeOf(property.Default) != "null":
			values[name] = property.Default
		case slices.Contains(in.Required, name) || slices.Contains(needed, name):
			missing = append(missing, name)
		}
	}
	if missing != nil {
		return nil, &MissingError{Names: missing, secrets: slices.DeleteFunc(slices.Clone(missing), func(name string) bool { return !in.IsSecret(name) })}
	}
	return values, in.check(values)
}

func (in Inputs) check(values Values) error {
	if in.text == nil {
		return nil
	}
	object, _ := json.Marshal(values)
	violations, err := violations(in.text, object, in.IsSecret)
	if err != nil || violations == nil {
		return err
	}
	return fault.New(fault.InvalidInput, "The input is not valid. %s.", strings.Join(violations, "; "))
}

// MissingError names the inputs that a run still needs.
type MissingError struct {
	Names   []string
	secrets []string
}

func (e *MissingError) Error() string {
	message := "Input is required: " + strings.Join(e.Names, ", ") + ". Pass it as input, or with --set name=value."
	if len(e.secrets) > 0 {
		message += " In a shell, keep a secret out of the command: set " + template.InputVariable(e.secrets[0]) + "."
	}
	return message
}

// Unwrap gives the error its code.
func (e *MissingError) Unwrap() error {
	return fault.New(fault.InputRequired, "input is required")
}

// Texts gives each value as it is filled into a URL or a step. A list is joined by commas.
func (v Values) Texts() map[string]string {
	texts := make(map[string]string, len(v))
	for name, value := range v {
		texts[name] = strings.Join(TextsOf(value), ",")
	}
	return texts
}

// TextsOf gives a value's text, or the text of each item of a list.
func TextsOf(value json.RawMessage) []string {
	items := []json.RawMessage{value}
	if typeOf(value) == "array" {
		items = nil
		_ = json.Unmarshal(value, &items)
	}
	texts := make([]string, len(items))
	for i, item := range items {
		if json.Unmarshal(item, &texts[i]) != nil {
			texts[i] = string(item)
		}
	}
	return texts
}

// Argument is the object that the script receives. An integer that a JavaScript number
// would round becomes a string, so that its digits survive.
func (v Values) Argument() json.RawMessage {
	object, _ := json.Marshal(v)
	decoder := json.NewDecoder(bytes.NewReader(object))
	decoder.UseNumber()
	var argument []byte
	copied := 0
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		number, _ := token.(json.Number)
		if whole, _ := strconv.ParseInt(string(number), 10, 64); whole > 1<<53-1 || whole < 1-1<<53 {
			end := int(decoder.InputOffset())
			argument = strconv.AppendQuote(append(argument, object[copied:end-len(number)]...), string(number))
			copied = end
		}
	}
	return append(argument, object[copied:]...)
}
