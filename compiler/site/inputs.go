package site

import (
	"cmp"
	"encoding/json"
	"slices"

	"apimemcp/compiler/words"
	"apimemcp/runtime/template"
)

// maxEnum limits the choices that a schema lists.
const maxEnum = 60

type property struct {
	Type        string   `json:"type"`
	Description string   `json:"description,omitempty"`
	Enum        []string `json:"enum,omitempty"`
	Default     any      `json:"default,omitempty"`
	Examples    []string `json:"examples,omitempty"`
	WriteOnly   bool     `json:"writeOnly,omitempty"`
	// isOptional lets it be left out though it has no default.
	isOptional bool
}

// inputs is a template's input schema in the making.
type inputs struct {
	names      words.Names
	properties map[string]property
	required   []string
}

func newInputs() *inputs {
	return &inputs{names: words.Names{}, properties: map[string]property{}}
}

// add returns the name that the input got.
func (in *inputs) add(name string, p property) string {
	name, p.Type = in.names.Take(name, ""), cmp.Or(p.Type, "string")
	if in.properties[name] = p; p.Default == nil && !p.isOptional {
		in.required = append(in.required, name)
	}
	return name
}

func (in *inputs) remove(name string) {
	delete(in.properties, name)
	in.required = slices.DeleteFunc(in.required, func(other string) bool { return other == name })
}

func (in *inputs) schema() json.RawMessage {
	if len(in.properties) == 0 {
		return nil
	}
	return encode(struct {
		Type       string              `json:"type"`
		Properties map[string]property `json:"properties"`
		Required   []string            `json:"required,omitempty"`
	}{"object", in.properties, in.required})
}

func encode(value any) json.RawMessage {
	text, _ := template.JSON(value, "") // Our own types always encode.
	return text
}

func (f Field) isChoice() bool { return isAmong(f.Type, "select radio checkbox") }

// chosen is the option that the page came with, or else the zero one.
func (f Field) chosen() Option {
	if at := slices.IndexFunc(f.Options, func(option Option) bool { return option.Chosen }); at >= 0 {
		return f.Options[at]
	}
	return Option{}
}

// hasValue reports whether the page came with something in the field.
func (f Field) hasValue() bool { return f.Filled || f.Type == "checkbox" || f.chosen().Value != "" }

// property describes a field's input. It is optional if leaving it out is as a person leaving the field alone.
func (f Field) property() property {
	p := property{Description: f.Label, WriteOnly: f.Type == "password" || template.IsSecretName(f.Name) || template.IsPasswordName(f.Name)}
	if f.Type == "checkbox" {
		return property{Type: "boolean", Description: f.Label, Default: f.chosen().Chosen}
	}
	if len(f.Options) <= maxEnum {
		for _, option := range f.Options {
			if !slices.Contains(p.Enum, option.Value) && (option.Value != "" || !f.Required) {
				p.Enum = append(p.Enum, option.Value)
			}
			if option.Label != "" && !slices.Equal(words.Split(option.Label), words.Split(option.Value)) && option.Value != "" {
				p.Description += "; " + option.Value + " is " + option.Label
			}
		}
	}
	if chosen := f.chosen(); chosen.Value != "" || (!f.Required && !p.WriteOnly && (chosen.Chosen || !f.isChoice())) {
		p.Default = chosen.Value
	}
	return p
}
