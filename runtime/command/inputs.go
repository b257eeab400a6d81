package command

import (
	"encoding/json"
	"flag"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/urfave/cli/v2"

	"apimemcp/runtime/engine"
	"apimemcp/runtime/schema"
	"apimemcp/runtime/template"
)

// InputFlags gives each of a template's inputs a flag, which Execute reads. A secret, or an
// input whose name is taken, gets only a line in the help that says how to give it.
func InputFlags(compiled *template.Template) []cli.Flag {
	// A schema that cannot be read is reported by the run.
	inputs, _ := engine.InputsOf(compiled)
	var flags []cli.Flag
	for _, name := range slices.Sorted(maps.Keys(inputs.Properties)) {
		made := &inputFlag{Flag: inputs.Flag(name, compiled.Allowlist == nil)}
		if made.IsOwn {
			made.Name = name
		}
		flags = append(flags, made)
	}
	return flags
}

// inputFlag leaves its texts as they were typed, for the engine to convert and check.
type inputFlag struct {
	cli.StringFlag
	schema.Flag
	given []string
}

func (f *inputFlag) String() string   { return Printable(f.Form + "\t" + f.Help) }
func (f *inputFlag) TakesValue() bool { return !f.IsSwitch }

func (f *inputFlag) Apply(set *flag.FlagSet) error {
	add := func(text string) error {
		f.given = append(f.given, text)
		return nil
	}
	if f.IsSwitch {
		set.BoolFunc(f.Name, f.Help, add)
	} else if f.Name != "" {
		set.Func(f.Name, f.Help, add)
	}
	return nil
}

// Input is what the flags give as inputs, before a template is known.
func Input(c *cli.Context) (json.RawMessage, error) {
	return readInput(c, schema.Inputs{Schema: &jsonschema.Schema{}})
}

// readInput joins --input, --set and the inputs' own flags, each replacing the one before.
func readInput(c *cli.Context, inputs schema.Inputs) (json.RawMessage, error) {
	var values map[string]json.RawMessage
	var object io.Reader = strings.NewReader(c.String("input"))
	if c.String("input") == "-" {
		object = c.App.Reader
	}
	if text, err := io.ReadAll(object); c.IsSet("input") && (err != nil || json.Unmarshal(text, &values) != nil) {
		return nil, Usage(c, `--input takes a JSON object, such as '{"query":"tea"}'; for a file, use --inputs`)
	}
	texts := map[string][]string{}
	for _, pair := range c.StringSlice("set") {
		name, text, found := strings.Cut(pair, "=")
		if !found || name == "" {
			// The word is not quoted, since it may be half of a secret.
			return nil, Usage(c, "--set takes a name and a value, such as --set query=tea")
		}
		texts[name] = append(texts[name], text)
	}
	for _, declared := range c.Command.Flags {
		if own, ok := declared.(*inputFlag); ok && own.given != nil {
			texts[own.Name] = own.given
		}
	}
	if len(values)+len(texts) == 0 {
		return nil, nil
	}
	input := map[string]any{}
	for name, value := range values {
		input[name] = value
	}
	for name, given := range texts {
		input[name] = given[len(given)-1]
		// Without a schema, a repeated name goes on as a list for the engine to judge.
		if property := inputs.Properties[name]; len(given) > 1 && (property == nil || schema.KindOf(property) == "array") {
			input[name] = given
		}
	}
	return json.Marshal(input)
}
