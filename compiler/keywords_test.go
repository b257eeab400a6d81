package compiler_test

import (
	"strings"
	"testing"

	"apimemcp/compiler"
	"apimemcp/runtime/template"
)

func TestSchemaThatChecksNothingIsRefusedUnlessStored(t *testing.T) {
	for name, c := range map[string]struct{ input, output, want string }{
		"fields for keywords":    {output: `{"name": "string"}`, want: `"properties": {"name": {"type": "string"}}`},
		"fields with schemas":    {output: `{"type": "object", "price": {"type": "number"}}`, want: `under "properties"`},
		"letter case":            {output: `{"type": "array", "minitems": 1}`, want: `Did you mean "minItems"?`},
		"deep within":            {output: `{"items": {"anyOf": [{"$ref": "#/$defs/a"}]}, "$defs": {"a": {"requird": ["a"]}}}`, want: `Did you mean "required"?`},
		"empty":                  {output: `{}`, want: "checks nothing"},
		"only notes":             {output: `{"title": "string", "description": "string"}`, want: "checks nothing"},
		"only what always holds": {output: `{"minItems": 0, "items": {"required": [], "properties": {"a": {}, "b": true}}}`, want: "checks nothing"},
		"fields of a list":       {output: `{"type": "array", "required": ["name"]}`, want: `inside "items"`},
		"length of a list":       {output: `{"type": "array", "minLength": 1}`, want: "minItems"},
		"OpenAPI":                {output: `{"type": "string", "nullable": true}`, want: `["string", "null"]`},
		"then alone":             {output: `{"type": "array", "then": {"minItems": 1}}`, want: "without if"},
		"another draft's":        {output: `{"$schema": "http://json-schema.org/draft-07/schema#", "prefixItems": [{"type": "string"}]}`, want: "Remove $schema"},
		"input's keyword":        {input: `{"properties": {"n": {"type": "integer", "maximun": 5}}}`, want: `Did you mean "maximum"?`},
		"input's format":         {input: `{"properties": {"at": {"format": "datetime"}}}`, want: `Did you mean "date-time"?`},
		"input's default":        {input: `{"properties": {"on": {"format": "date", "default": "04/03/2026"}}}`, want: "normal form"},
		"sound": {
			input: `{"properties": {"minitems": {"type": "integer", "minimum": 0}, "on": {"format": "date", "default": ""}, "to": {"format": "email"}}}`,
			output: `{"x-owner": {"a": 1}, "default": {"name": 1}, "type": ["array", "object"], "minItems": 1, "properties": {"type": {"const": {"odd": 1}}, "any": {}},
				"dependencies": {"a": ["b"]}}`,
		},
		"sound without a type": {output: `{"items": {"required": ["name"]}}`},
	} {
		t.Run(name, func(t *testing.T) {
			definition := compiler.Definition{Settings: template.Settings{ID: "shop", Domain: "shop.test", InputSchema: []byte(c.input),
				OutputSchema: []byte(c.output)}, Source: "1"}
			compiled, diagnostics := compiler.Compile(definition)
			if (compiled != nil) != (c.want == "") || !strings.Contains(diagnostics.Format(""), c.want) {
				t.Errorf("got %s", diagnostics.Format(""))
			}
			definition.StoredSchemas = []string{"inputSchema", "outputSchema"}
			if compiled, diagnostics = compiler.Compile(definition); compiled == nil || !strings.Contains(diagnostics.Format(""), c.want) {
				t.Errorf("stored, it gave %s", diagnostics.Format(""))
			}
		})
	}
}

func TestInputsThatAScriptDoesNotRead(t *testing.T) {
	for source, want := range map[string]string{
		`document.querySelector(".query").title`:                   "limit query",
		`() => window.DATA.rows`:                                   "limit query",
		`({limit = 1}) => limit`:                                   "query",
		`async function run({"query": q}) { return q }`:            "limit",
		`(input) => [input?.limit, window.inputs, window.oninput]`: "query",
		`(input) => input`:                                         "",
		`(input) => { const {query} = input; return query }`:       "",
		`(input) => input.hasOwnProperty("query")`:                 "",
		`({limit, ...rest}) => rest`:                               "",
		`({["que" + "ry"]: q}) => q`:                               "",
		`(...all) => all`:                                          "",
		`function () { return arguments[0] }`:                      "",
		`const read = ($) => $.query; return read`:                 "limit",
		`((_, input) => input).bind(null, 1)`:                      "",
	} {
		t.Run(source, func(t *testing.T) {
			settings := template.Settings{ID: "shop", Domain: "shop.test", InputSchema: []byte(`{"properties": {"query": {}, "limit": {}}}`)}
			if compiled, diagnostics := compiler.Compile(compiler.Definition{Settings: settings, Source: source}); compiled == nil {
				t.Fatal(diagnostics.Format(""))
			} else if compiled.Script.UnreadInputs != want {
				t.Errorf("got %q, want %q", compiled.Script.UnreadInputs, want)
			}
		})
	}
}
