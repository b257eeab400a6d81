package command

import (
	"cmp"
	"encoding/json"
	"flag"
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
	taken := []string{"browser", "mcp", "listen", "download", "workspace", "workspace", "help", "h", "version", "v", "generate-bash-completion"}
	for _, builtIn := range RunFlags() {
		taken = append(taken, builtIn.Names()...)
	}
	var flags []cli.Flag
	for _, name := range slices.Sorted(maps.Keys(inputs.Properties)) {
		property := cmp.Or(inputs.Properties[name], &jsonschema.Schema{})
		kind := kindOf(property)
		fromEnvironment := inputs.IsSecret(name) && compiled.Allowlist == nil
		made := &inputFlag{help: describeInput(inputs, name, property, fromEnvironment)}
		switch {
		case fromEnvironment:
			made.form = "$" + template.InputVariable(name)
		case inputs.IsSecret(name) || slices.Contains(taken, name) || !slices.Equal(template.Placeholders("{"+name+"}"), []string{name}):
			made.form = "--set " + name + "=" + strings.ToUpper(kind)
		case kind == "boolean":
			made.Name, made.form, made.isSwitch = name, "--"+name+"[=false]", true
		default:
			made.Name, made.form = name, "--"+name+" "+strings.ToUpper(kind)
		}
		flags = append(flags, made)
	}
	return flags
}

// inputFlag leaves its texts as they were typed, for the engine to convert and check.
type inputFlag struct {
	cli.StringFlag
	form, help string
	isSwitch   bool
	given      []string
}

func (f *inputFlag) String() string   { return Printable(f.form + "\t" + f.help) }
func (f *inputFlag) TakesValue() bool { return !f.isSwitch }

func (f *inputFlag) Apply(set *flag.FlagSet) error {
	add := func(text string) error {
		f.given = append(f.given, text)
		return nil
	}
	if f.isSwitch {
		set.BoolFunc(f.Name, f.help, add)
	} else if f.Name != "" {
		set.Func(f.Name, f.help, add)
	}
	return nil
}

func kindOf(property *jsonschema.Schema) string {
	kinds := slices.DeleteFunc(append([]string{property.Type}, property.Types...), func(kind string) bool { return kind == "" || kind == "null" })
	if len(kinds) != 1 {
		return "value"
	}
	return kinds[0]
}

func describeInput(inputs schema.Inputs, name string, property *jsonschema.Schema, fromEnvironment bool) string {
	var notes []string
	if fromEnvironment {
		notes = append(notes, "secret, read from the environment")
	} else if inputs.IsSecret(name) {
		notes = append(notes, "secret")
	} else {
		if property.Enum != nil {
			choices, _ := json.Marshal(property.Enum)
			notes = append(notes, "one of: "+strings.Join(schema.TextsOf(choices), ", "))
		}
		if property.Default != nil {
			notes = append(notes, "default: "+strings.Join(schema.TextsOf(property.Default), ", "))
		}
	}
	if kindOf(property) == "array" {
		notes = append(notes, "repeatable")
	}
	if property.Default == nil && slices.Contains(inputs.Required, name) {
		notes = append(notes, "required")
	}
	help := cmp.Or(property.Description, property.Title)
	if notes != nil {
		help += " (" + strings.Join(notes, "; ") + ")"
	}
	return strings.Join(strings.Fields(help), " ")
}

// readInput joins --input, --set and the inputs' own flags, each replacing the one before.
func readInput(c *cli.Context, inputs schema.Inputs) (json.RawMessage, error) {
	var values map[string]json.RawMessage
	if c.IsSet("input") && json.Unmarshal([]byte(c.String("input")), &values) != nil {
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
		if property := inputs.Properties[name]; len(given) > 1 && (property == nil || kindOf(property) == "array") {
			input[name] = given
		}
	}
	return json.Marshal(input)
}
