package compiler_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"apimemcp/runtime/template"
)

func TestSchemaDiagnostics(t *testing.T) {
	onDisk := filepath.Join(t.TempDir(), "schema.json")
	if err := os.WriteFile(onDisk, []byte("{}"), 0o600); err != nil {
		t.Fatal(err)
	}
	doubling := `{"properties": {"a": {"$ref": "#/$defs/d0", "default": 1}}, "$defs": {`
	for i := range 60 {
		doubling += fmt.Sprintf(`"d%d": {"allOf": [{"$ref": "#/$defs/d%d"}, {"$ref": "#/$defs/d%[2]d"}]},`, i, i+1)
	}
	const whole, a = "error invalid_schema inputSchema", " inputSchema.properties.a"
	for _, c := range []struct{ schema, want, says string }{
		{`null`, "", ""},
		{`{}`, "", ""},
		{`{"$schema": "http://json-schema.org/draft-07/schema#", "properties": {"a": {"type": "integer", "default": 2}, "b": true}}`, "", ""},
		{`{"properties": {"a": {"type": "string", "default": null}, "tree": {"items": {"$ref": "#/properties/tree"}}}}`, "", ""},
		{`[]`, whole, "JSON object"},
		{`{"type": "string"}`, whole, "describe an object"},
		{`{"query": {"type": "string"}}`, whole, "describe an object"},
		{`{"properties": {"a": {"type": "text"}}}`, whole, "/properties/a/type"},
		{`{"properties": {"a": {"pattern": "("}}}`, whole, "/properties/a/pattern"},
		{`{"$ref": "file:///` + strings.TrimPrefix(filepath.ToSlash(onDisk), "/") + `"}`, whole, "never loaded"},
		{`{"$ref": "#/$defs/gone"}`, whole, "gone"},
		{`{"$ref": "#"}`, whole, "loop"},
		{doubling + `"d60": {}}}`, whole, "too many"},
		{strings.Repeat(`{"not":`, 41) + "{}" + strings.Repeat("}", 41), whole, "40 levels"},
		{`{"title": "` + strings.Repeat("a", 100_000) + `"}`, whole, "100000"},
		{`{"properties": {"a b": {}}}`, "error invalid_schema" + a + " b", "cannot name"},
		{`{"properties": {"a": {}, "A": {}}}`, "error invalid_schema" + a, "letter case"},
		{`{"properties": {"a": {"enum": ["x"], "default": "y"}}}`, "error invalid_schema" + a + ".default", "'x'"},
		{`{"properties": {"a": {"format": "password", "default": "hunter2"}}}`, "error secret_input" + a, "APIMEMCP_INPUT_A"},
		{`{"properties": {"a": {"writeOnly": true}}, "examples": [{"a": "hunter2"}]}`, "error secret_input" + a, ""},
		{`{"properties": {"a": {"$ref": "#/$defs/s"}}, "$defs": {"s": {"writeOnly": true}}}`, "error secret_input" + a, "reference"},
		{`{"required": ["a"]}`, whole + ".required", ""},
	} {
		definition := valid()
		definition.InputSchema = json.RawMessage(c.schema)
		expect(t, definition, c.want, c.says)
	}
	definition := valid()
	definition.OutputSchema = json.RawMessage(`{"type": "list"}`)
	expect(t, definition, "error invalid_schema outputSchema", "'array'")
	definition.OutputSchema = json.RawMessage("{\n \"type\": \"array\" }")
	if got := expect(t, definition, "", "").OutputSchema; string(got) != `{"type":"array"}` {
		t.Errorf("stored as %s", got)
	}
}

func TestInputsInTheURL(t *testing.T) {
	for url, want := range map[string]string{
		"https://a.test/{q}?key={r}#{q}": "", "https://a.test/?a={x}": "warning undeclared_input", "https://a.test/?a={pin}": "error secret_input",
		"https://{q}.a.test/": "error misplaced_input", "https://a.test:{q}/": "error misplaced_input", "https://a.test{q}": "error misplaced_input",
		"{q}://a.test/": "error misplaced_input", "{q}": "error misplaced_input",
	} {
		definition := valid()
		definition.FixedTargetURL, definition.InputSchema = url, json.RawMessage(someInputs)
		if want != "" {
			want += " fixedTargetUrl"
		}
		expect(t, definition, want, "")
	}
}

func TestInputsAreNoGlobals(t *testing.T) {
	const found = " input_as_global executableScript"
	for _, c := range []struct{ source, want, says string }{
		{"[query, query]", "error" + found, "({query}) => …"},
		{"() => args.query", "error" + found, "(args) => …"},
		{"typeof query === 'string' ? query : ''", "warning" + found, ""},
		{"location.href", "warning" + found, "window.location"},
		{"({query}) => [query, window.params]", "", ""},
		{"const input = document.querySelector('input'); input.value", "", ""},
	} {
		definition := valid()
		definition.Source, definition.InputSchema = c.source, json.RawMessage(`{"properties": {"query": {}, "location": {}}}`)
		expect(t, definition, c.want, c.says)
	}
	definition := valid()
	definition.Source = "params.id"
	expect(t, definition, "", "")
}

func TestPaginate(t *testing.T) {
	for _, c := range []struct {
		paging template.Paginate
		engine template.Engine
		want   string
	}{
		{template.Paginate{Next: "//a[@rel='next']"}, template.Static, ""},
		{template.Paginate{Param: "page[number]", MaxPages: 1000}, template.Static, ""},
		{template.Paginate{Next: "text=Next"}, template.Browser, ""},
		{template.Paginate{Next: "text=Next"}, template.Static, "error needs_browser paginate.next"},
		{template.Paginate{Scroll: true}, template.Static, "error needs_browser paginate.scroll"},
		{template.Paginate{Scroll: true}, template.Auto, "warning needs_browser paginate.scroll"},
		{template.Paginate{Next: " "}, "", "error invalid_setting paginate"},
		{template.Paginate{Next: "a", Scroll: true}, "", "error invalid_setting paginate"},
		{template.Paginate{Param: "?page=", MaxPages: 1001}, "", "error invalid_setting paginate.param; error invalid_setting paginate.maxPages"},
	} {
		definition := valid()
		definition.Paginate, definition.Engine = &c.paging, c.engine
		if compiled := expect(t, definition, c.want, ""); compiled != nil && c.paging.Scroll != (compiled.Script.NeedsBrowser != "") {
			t.Errorf("%+v: %+v", c.paging, compiled.Script)
		}
	}
}
