package compiler

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"apimemcp/compiler/diag"
	"apimemcp/runtime/schema"
	"apimemcp/runtime/template"
)

// MaxInputs is the most properties that an inputSchema may have.
const MaxInputs = 200

type input struct{ secret bool }

// inputSchema also notes the inputs, for the checks that follow.
func (c *settingsCheck) inputSchema(given json.RawMessage) json.RawMessage {
	const field = "inputSchema"
	earlier := len(c.diagnostics)
	text, compiled := c.schema(field, given)
	if compiled == nil {
		c.inputsUnknown = !absent(given)
		return nil
	}
	inputs, err := schema.ParseInputs(text)
	switch {
	case err != nil:
		c.refuse(diag.InvalidSchema, field, err.Error(), "")
	case compiled.Types != nil && !slices.Equal(compiled.Types.ToStrings(), []string{"object"}), compiled.Properties == nil && len(inputs.Extra) > 0:
		// This says more than that each name is no keyword.
		c.diagnostics = c.diagnostics[:earlier]
		c.refuse(diag.InvalidSchema, field, "inputSchema must describe an object, whose properties are the inputs.",
			`Write it as {"type": "object", "properties": {"query": {"type": "string"}}}.`)
	case len(compiled.Properties) > MaxInputs:
		c.refuse(diag.InvalidSchema, field, fmt.Sprintf("There are %d inputs; the limit is %d.", len(compiled.Properties), MaxInputs), "")
	default:
		c.declare(compiled, inputs)
		return text
	}
	c.inputsUnknown = true
	return nil
}

func (c *settingsCheck) declare(compiled *jsonschema.Schema, inputs schema.Inputs) {
	c.inputs = map[string]input{}
	variables := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(compiled.Properties)) {
		field, property := "inputSchema.properties."+diag.Clip([]rune(name), 1), compiled.Properties[name]
		c.inputs[name] = input{secret: inputs.IsSecret(name)}
		variable := template.InputVariable(name)
		if !slices.Equal(template.Placeholders("{"+name+"}"), []string{name}) {
			c.refuse(diag.InvalidSchema, field, quote(name)+" cannot name an input.", "Use ASCII letters, digits, _ and -, and start with a letter.")
		} else if other, taken := variables[variable]; taken {
			c.refuse(diag.InvalidSchema, field, fmt.Sprintf("The inputs %s and %s differ only in letter case, or in - and _.", other, name), "Rename one.")
		}
		variables[variable] = name
		hasDefault := property.Default != nil && *property.Default != nil
		switch {
		case inputs.IsSecret(name) && (hasDefault || property.Examples != nil || slices.ContainsFunc(inputs.Examples, func(example any) bool {
			members, _ := example.(map[string]any)
			return members[name] != nil
		})):
			c.refuse(diag.SecretInput, field, "The secret input "+name+" has a default or an example, and templates are files that get committed.",
				"Remove it, and give the value when you run the template, or in "+variable+".")
		case !inputs.IsSecret(name) && property.Ref != nil && property.Ref.WriteOnly:
			c.refuse(diag.SecretInput, field, "The input "+name+" is secret only through a reference.", `Write "writeOnly": true beside its $ref.`)
		case !inputs.IsSecret(name) && holdsSecret(inputs.Properties[name]):
			c.refuse(diag.SecretInput, field, "Only a part of the input "+name+" is secret, and that part would be shown with the rest.",
				`Make the secret an input of its own, or write "writeOnly": true on the whole.`)
		case hasDefault:
			if err := property.Validate(*property.Default); err != nil {
				c.refuse(diag.InvalidSchema, field+".default", "The default of "+name+" does not fit its schema: "+explain(err), "")
			} else if !inputs.HasNormalDefault(name) {
				c.warnIneffective(field+".default", "The default of "+name+" is used as it stands, and is not in its format's normal form.",
					"Write a date as 2026-03-04, a time as 14:30:00Z, and both as 2026-03-04T14:30:00Z.")
			}
		}
	}
	for _, name := range compiled.Required {
		if compiled.Properties[name] == nil {
			c.refuse(diag.InvalidSchema, "inputSchema.required", quote(name)+" is required, but is not among the properties.", "Declare it there.")
		}
	}
}

func (c *settingsCheck) inputNames() []string {
	return slices.Sorted(maps.Keys(c.inputs))
}

func (c *settingsCheck) warnUndeclared(field, text string) {
	for _, name := range template.Placeholders(text) {
		if _, declared := c.inputs[name]; !declared && !c.inputsUnknown && len(c.diagnostics) <= maxFindings {
			c.report(diag.Warning, diag.UndeclaredInput, field, "{"+diag.Clip([]rune(name), 1)+"} is not a declared input, so it stays as it is.",
				"If it should be filled in, add it to inputSchema's properties.")
		}
	}
}

// inputsInURL reports whether the inputs of a URL are all where they may be.
func (c *settingsCheck) inputsInURL(field, raw string) bool {
	names := template.Placeholders(raw)
	isWhole := len(names) > 0 && raw == "{"+names[0]+"}"
	if isWhole || template.Placeholders(template.URLPrefix(raw)) != nil {
		c.refuse(diag.MisplacedInput, field, "An input cannot choose a URL's scheme, host or port.",
			"Use it in the path, query or fragment, as in /search?q={query}.")
		return false
	}
	if strings.Contains(template.WithoutTokens(raw), "{vault:") {
		c.refuse(diag.SecretInput, field, "A page's URL takes only a token from the vault, and only in its query or fragment.", "Write it as ?key={vault:NAME}.")
	}
	for _, name := range names {
		if c.inputs[name].secret {
			c.refuse(diag.SecretInput, field, "The secret input "+name+" is in a URL, and URLs are shown and logged.", "Type it into a field with a fill step.")
		}
	}
	c.warnUndeclared(field, raw)
	return true
}

// withoutInputs is a URL as it would be if every input and token were empty.
func (c *settingsCheck) withoutInputs(raw string) string {
	blanks := map[string]string{}
	for name := range c.inputs {
		blanks[name] = ""
	}
	return template.FillURL(template.WithoutTokens(raw), blanks)
}

// link checks the URL of a navigate step, which may be relative to the page.
func (c *settingsCheck) link(field, raw string) string {
	// A browser drops these wherever they are, so they could hide a scheme or a host.
	raw = strings.TrimLeftFunc(strings.NewReplacer("\t", "", "\n", "", "\r", "").Replace(raw), func(r rune) bool { return r <= ' ' })
	if raw = c.text(field, raw, maxSettingLength); raw == "" || !c.inputsInURL(field, raw) {
		return raw
	}
	switch prefix := template.URLPrefix(raw); {
	case strings.HasPrefix(prefix, "/") || strings.HasPrefix(prefix, `\`):
		c.url(field, "https:"+raw)
	case prefix != "":
		c.url(field, raw)
	case template.URLPrefix(c.withoutInputs(raw)) == "":
	// With an empty first input, /{a}/{b} would name the host b.
	case raw[0] == '/' || raw[0] == '\\':
		return "/." + raw
	default:
		return "./" + raw
	}
	return raw
}

// holdsSecret reports whether a schema marks anything within it as secret.
func holdsSecret(property any) bool {
	text, _ := json.Marshal(property)
	return bytes.Contains(text, []byte(`"writeOnly":true`)) || bytes.Contains(text, []byte(`"format":"password"`))
}
