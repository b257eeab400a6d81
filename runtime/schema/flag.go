package schema

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"apimemcp/runtime/template"
)

// ReservedFlags are the runners' own, or kept for them. An input of such a name is given with --set.
var ReservedFlags = strings.Fields(`set input select format urls inputs concurrency host-concurrency host-rate retries download watch
	meta timeout proxy allow-status allow-empty low-bandwidth cookie cookie-file saved-cookies connection browser workspace mcp listen
	out overwrite resume help h version v generate-bash-completion`)

// Flag says how an input is given on a command line, a runner's or the .mjs's.
type Flag struct {
	// Form is like "--query STRING".
	Form, Help string
	// IsOwn is set if the input has a flag of its name, and IsSwitch if that takes no value.
	IsOwn, IsSwitch bool
}

// Flag describes an input. trusted says that secrets may come from the environment.
func (in Inputs) Flag(name string, trusted bool) Flag {
	property := cmp.Or(in.Properties[name], &jsonschema.Schema{})
	kind, fromEnvironment := KindOf(property), trusted && in.IsSecret(name)
	flag := Flag{Help: describeInput(in, name, property, fromEnvironment)}
	switch {
	case fromEnvironment:
		flag.Form = "$" + template.InputVariable(name)
	case in.IsSecret(name) || slices.Contains(ReservedFlags, name) || !slices.Equal(template.Placeholders("{"+name+"}"), []string{name}):
		flag.Form = "--set " + name + "=" + strings.ToUpper(kind)
	case kind == "boolean":
		flag.Form, flag.IsOwn, flag.IsSwitch = "--"+name+"[=false]", true, true
	default:
		flag.Form, flag.IsOwn = "--"+name+" "+strings.ToUpper(kind), true
	}
	return flag
}

// KindOf is a property's one type besides null, or "value".
func KindOf(property *jsonschema.Schema) string {
	kinds := slices.DeleteFunc(append([]string{property.Type}, property.Types...), func(kind string) bool { return kind == "" || kind == "null" })
	if len(kinds) != 1 {
		return "value"
	}
	return kinds[0]
}

func describeInput(inputs Inputs, name string, property *jsonschema.Schema, fromEnvironment bool) string {
	var notes []string
	switch {
	case fromEnvironment:
		notes = append(notes, "secret, read from the environment")
	case inputs.IsSecret(name):
		notes = append(notes, "secret")
	default:
		if property.Enum != nil {
			choices, _ := json.Marshal(property.Enum)
			notes = append(notes, "one of: "+strings.Join(TextsOf(choices), ", "))
		}
		if property.Default != nil {
			notes = append(notes, "default: "+strings.Join(TextsOf(property.Default), ", "))
		}
	}
	if KindOf(property) == "array" {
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
