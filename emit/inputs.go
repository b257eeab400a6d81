package emit

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"apimemcp/runtime/schema"
	"apimemcp/runtime/template"
)

// input is what the generated files say about one input.
type input struct {
	Name, Type, Description string
	// Variable is set for a secret, and HasFlag unless it is secret or its name is taken.
	Variable string
	HasFlag  bool
	isSwitch bool
	// Help is its line in a program's help: the flag, a tab and the description.
	Help string
	// Default is JSON, and empty if there is none.
	Default string
	// Required is also set when the URL or a step cannot do without it.
	Required, inURL, inSteps bool
	Choices                  []string
	// unused is set if no run uses it, and onlyInURL if a run with a URL of its own does not.
	unused, onlyInURL bool
	// example is nil if the schema suggests no value.
	example json.RawMessage
}

// inputsOf lists the inputs by name.
func inputsOf(t *template.Template) ([]input, error) {
	declared, err := schema.ParseInputs(t.InputSchema)
	if err != nil {
		return nil, err
	}
	var example schema.Values
	if examples := declared.ExampleInputs(); examples != nil {
		_ = json.Unmarshal(examples[0], &example) // An example that is no object suggests nothing.
	}
	inURL, inSteps := template.Placeholders(t.FixedTargetURL), t.NeededBySteps("")
	if t.Calls != nil {
		inURL, inSteps = nil, t.NeededByCalls()
	}
	var inputs []input
	for _, name := range slices.Sorted(maps.Keys(declared.Properties)) {
		flag := declared.Flag(name, t.Allowlist == nil)
		property := cmp.Or(declared.Properties[name], &jsonschema.Schema{})
		in := input{
			Name: name, Type: cmp.Or(property.Type, strings.Join(property.Types, " or "), "any"), Description: cmp.Or(property.Description, property.Title),
			HasFlag: flag.IsOwn, isSwitch: flag.IsSwitch, Help: flag.Form + "\t" + flag.Help, example: example[name],
			inURL: slices.Contains(inURL, name), inSteps: slices.Contains(inSteps, name),
			unused: !t.UsesInput(name, true), onlyInURL: t.UsesInput(name, true) && !t.UsesInput(name, false),
		}
		if declared.IsSecret(name) {
			in.Variable = template.InputVariable(name)
		} else {
			in.suggest(property)
		}
		in.Required = in.Default == "" && !in.unused && (in.inURL || in.inSteps || slices.Contains(declared.Required, name))
		inputs = append(inputs, in)
	}
	return inputs, nil
}

func (in *input) suggest(property *jsonschema.Schema) {
	for _, choice := range property.Enum {
		text, _ := readableJSON(choice) // It was read from JSON.
		in.Choices = append(in.Choices, text)
	}
	var compact bytes.Buffer
	if json.Compact(&compact, property.Default) == nil && compact.String() != "null" {
		in.Default = compact.String()
	}
	if text := cmp.Or(string(in.example), in.Default, cmp.Or(in.Choices...)); text != "" {
		in.example = json.RawMessage(text)
	}
}
