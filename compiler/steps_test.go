package compiler_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"apimemcp/compiler"
	"apimemcp/runtime/template"
)

const someInputs = `{"type": "object", "properties": {"q": {"type": "string"}, "r": {}, "pin": {"writeOnly": true}}}`

func withSteps(steps string) compiler.Definition {
	definition := valid()
	definition.Source, definition.Steps = "", json.RawMessage(steps)
	definition.FixedTargetURL, definition.InputSchema = "https://a.test/", json.RawMessage(someInputs)
	return definition
}

// expect wants "severity code field" of each diagnostic, and a text that they show.
func expect(t *testing.T, definition compiler.Definition, want, says string) *template.Template {
	t.Helper()
	compiled, diagnostics := compiler.Compile(definition)
	var got []string
	for _, found := range diagnostics {
		got = append(got, fmt.Sprint(found.Severity, " ", found.Code, " ", found.Field))
	}
	text := diagnostics.Format("")
	if strings.Join(got, "; ") != want || !strings.Contains(text, says) || (compiled == nil) != diagnostics.HasErrors() || strings.Contains(text, "hunter2") {
		t.Errorf("%.200s %.200s %s: want %q saying %q, got\n%s", definition.Steps, definition.InputSchema, definition.Source, want, says, text)
	}
	return compiled
}

func TestStepsAsAuthorsWriteThem(t *testing.T) {
	for given, want := range map[string]string{
		`{"type": "CLICK", "selector": " #a ", "timeout": "500", "button": "Left", "url": "", "value": null}`: `{"type":"click","selectors":["#a"],"timeoutMs":500}`,
		`{"type": "click", "selectors": ["//a", "/html/a", "(//a)[2]"], "frame": "iframe", ` +
			`"tab": 0}`: `{"type":"click","selectors":["xpath=//a","xpath=/html/a","xpath=(//a)[2]"],"frame":["iframe"],"tab":0}`,
		`{"type": "click", "selectors": "#a", "dialogText": "x"}`:             `{"type":"click","selectors":["#a"],"dialog":"accept","dialogText":"x"}`,
		`{"type": "fill", "selector": "#a", "text": 12345678901234567890.50}`: `{"type":"fill","selectors":["#a"],"value":"12345678901234567890.50"}`,
		`{"type": "fill", "selector": "#password", "value": ""}`:              `{"type":"fill","selectors":["#password"]}`,
		`{"type": "fill", "selector": "#password", "value": "{pin}"}`:         `{"type":"fill","selectors":["#password"],"value":"{pin}"}`,
		`{"type": "select", "selector": "#a", "value": ["a", 2]}`:             `{"type":"select","selectors":["#a"],"values":["a","2"]}`,
		`{"type": "check", "selector": "#a", "checked": false}`:               `{"type":"check","selectors":["#a"],"value":"false"}`,
		`{"type": "press", "value": "ctrl+enter"}`:                            `{"type":"press","key":"Control+Enter"}`,
		`{"type": "press", "key": "Shift++"}`:                                 `{"type":"press","key":"Shift++"}`,
		`{"type": "wait", "durationMs": 20.0}`:                                `{"type":"wait","durationMs":20}`,
		`{"type": "wait", "timeout": 20}`:                                     `{"type":"wait","durationMs":20}`,
		`{"type": "wait_for_element", "selector": "p", "state": "Hidden"}`:    `{"type":"waitForElement","selectors":["p"],"state":"hidden"}`,
		`{"type": "scroll", "y": 0}`:                                          `{"type":"scroll","y":0}`,
		`{"type": "navigate", "url": "../p/{q}?token={r}"}`:                   `{"type":"navigate","url":"../p/{q}?token={r}"}`,
		`{"type": "navigate", "url": "/{q}/{r}"}`:                             `{"type":"navigate","url":"/./{q}/{r}"}`,
		`{"type": "navigate", "url": "{q}//{r}"}`:                             `{"type":"navigate","url":"./{q}//{r}"}`,
	} {
		compiled := expect(t, withSteps("["+given+"]"), "", "")
		if compiled == nil {
			continue
		}
		if got, _ := json.Marshal(compiled.Steps[0]); string(got) != want {
			t.Errorf("%s\n got %s\nwant %s", given, got, want)
		}
		if !strings.Contains(given, `"value": ""`) && !reflect.DeepEqual(expect(t, withSteps("["+want+"]"), "", ""), compiled) {
			t.Errorf("%s changes when it is compiled again", want)
		}
		if !compiled.MayWrite() || compiled.Script.NeedsBrowser == "" || compiled.Script.Code != "" {
			t.Errorf("%s: %+v", given, compiled.Script)
		}
	}
}

func TestStepDiagnostics(t *testing.T) {
	for _, c := range []struct{ steps, want, says string }{
		{`[]`, "error invalid_step steps", "no steps"},
		{`{"type": "click"}`, "error invalid_step steps", "array"},
		{"[" + strings.Repeat(`{"type": "scroll"},`, compiler.MaxSteps) + "{}]", "error invalid_step steps", "501"},
		{`[1, {}, {"type": "drag"}]`, "error invalid_step steps[0]; error invalid_step steps[1].type; error invalid_step steps[2].type", "waitForElement"},
		{
			`[{"type": "fill", "css": "#a"}]`, "error invalid_step steps[0].css; error invalid_step steps[0].selectors; error invalid_step steps[0].value",
			"needs value",
		},
		{`[{"type": "fill", "selector": "#password", "vault": "pin"}]`, "error invalid_step steps[0].vault", "totp"},
		{
			`[{"type": "type", "selector": "a", "vault": "email", "value": "b"}, {"type": "click", "selector": "a", "vault": "email"}]`,
			"error invalid_step steps[0].vault; error invalid_step steps[1].vault", "not both",
		},
		{`[{"type": "click", "selectors": [" "]}]`, "error invalid_step steps[0].selectors", "at least one"},
		{`[{"type": "click", "selector": {}}]`, "error invalid_step steps[0].selector", "list of strings"},
		{`[{"type": "click", "selector": "a", "selectors": ["b"]}]`, "error invalid_step steps[0].selectors", "twice"},
		{`[{"type": "click", "selector": "a:contains(x)"}]`, "error invalid_selector steps[0].selectors", "has-text"},
		{`[{"type": "click", "selector": "text={q}"}]`, "warning misplaced_input steps[0].selectors", ""},
		{
			`[{"type": "click", "selector": "a", "clicks": 9, "tab": -1, "button": "x"}]`,
			"error invalid_step steps[0].clicks; error invalid_step steps[0].tab; error invalid_step steps[0].button", "",
		},
		{
			`[{"type": "wait", "durationMs": 1.5}, {"type": "wait", "duration": 0}, {"type": "press"}]`,
			"error invalid_step steps[0].durationMs; error invalid_step steps[1].durationMs; error invalid_step steps[2].key", "whole number",
		},
		{
			`[{"type": "select", "selector": "a"}, {"type": "check", "selector": "a", "value": "maybe"}]`,
			"error invalid_step steps[0].value; error invalid_step steps[1].value", "",
		},
		{
			`[{"type": "navigate", "url": "file:///x"}, {"type": "navigate", "url": "java\nscript:x"}]`,
			"error invalid_url steps[0].url; error invalid_url steps[1].url", "http",
		},
		{
			`[{"type": "navigate", "url": "/\t/{q}/"}, {"type": "navigate", "url": "{q}"}]`,
			"error misplaced_input steps[0].url; error misplaced_input steps[1].url", "",
		},
		{`[{"type": "navigate", "url": "/?p={pin}"}]`, "error secret_input steps[0].url", ""},
		{`[{"type": "navigate", "url": "//b.test/"}]`, "warning off_domain steps[0].url", ""},
		{`[{"type": "fill", "selector": "#a", "value": "{Q}"}]`, "warning undeclared_input steps[0].value", "{Q}"},
		{`[{"type": "type", "selector": "#pw", "value": "a{hunter2}"}]`, "error literal_password steps[0].value", "writeOnly"},
		{`[{"type": "fill", "selector": "#pw", "value": "{q}"}]`, "warning secret_input steps[0].value", "writeOnly"},
	} {
		expect(t, withSteps(c.steps), c.want, c.says)
	}
}

func TestStepsAndSettings(t *testing.T) {
	definition := withSteps(`[{"type": "fill", "selector": "#pw", "value": "hunter2"}]`)
	definition.AllowLiteralPasswords, definition.SampleURLs = true, []string{"https://a.test/"}
	expect(t, definition, "warning literal_password steps[0].value; warning samples_not_run sampleUrls", "readOnly")
	definition.ReadOnly, definition.Source = true, "app.rows()"
	if compiled := expect(t, definition, "warning literal_password steps[0].value", ""); compiled.Steps[0].Value != "hunter2" || compiled.MayWrite() {
		t.Errorf("got %+v", compiled)
	}
	definition = withSteps(`[{"type": "scroll"}]`)
	definition.FixedTargetURL, definition.Engine, definition.Paginate = "", template.Static, &template.Paginate{Param: "p"}
	expect(t, definition, "error invalid_url fixedTargetUrl; error invalid_setting paginate; error needs_browser steps", "no script")
}

func TestStepsFile(t *testing.T) {
	const stored = `{
  "startUrl": "https://a.test/?a&b",
  "steps": [
    {
      "type": "click",
      "selector": "ul > a"
    }
  ],
  "script": "1 < 2",
  "cookies": []
}
`
	for _, text := range []string{stored, "\uFEFF" + strings.ReplaceAll(stored, "\n", "\r\n"), strings.ReplaceAll(stored, "\n", "")} {
		if file, err := compiler.ParseStepsFile(text); err != nil || file.Encode() != stored {
			t.Errorf("got %s, %v", file.Encode(), err)
		}
	}
	if got := (compiler.StepsFile{Steps: []byte("[1,")}).Encode(); !strings.Contains(got, `"steps": "[1,"`) {
		t.Errorf("got %s", got)
	}
	for text, want := range map[string]string{
		"{\n  \"steps\": [é]}": "line 2, column 13", "": "line 1, column 1", "[]": "JSON object", `{"startUrl": 1}`: "startUrl", "{}": `"steps"`,
	} {
		if _, err := compiler.ParseStepsFile(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}
