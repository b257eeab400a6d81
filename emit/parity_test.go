package emit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"apimemcp/compiler"
	"apimemcp/internal/testsite"
	"apimemcp/runtime/browser"
	"apimemcp/runtime/chrome"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

// define compiles a template for the test site from the JSON members of its settings and steps.
func define(t *testing.T, url, members, source string) *template.Template {
	t.Helper()
	definition := compiler.Definition{Settings: template.Settings{ID: "api", Domain: "127.0.0.1", FixedTargetURL: url, TimeoutMs: 90_000}, Source: source}
	if err := json.Unmarshal([]byte("{"+members+"}"), &definition); err != nil {
		t.Fatal(err)
	}
	api, diagnostics := compiler.Compile(definition)
	if api == nil {
		t.Fatal(diagnostics.Format(""))
	}
	return api
}

func newEngine(t *testing.T) *engine.Engine {
	runs := engine.New(engine.Options{Browser: browser.Options{Executable: os.Getenv(chrome.PathVariable)}})
	t.Cleanup(runs.Close)
	return runs
}

// gist is what a result must have in common wherever it was made.
func gist(result *engine.Result) string {
	var data bytes.Buffer
	_ = json.Compact(&data, result.Data) // A failure has none.
	place, _, _ := strings.Cut(result.Error, ":")
	if !strings.HasPrefix(place, "Action sequence") && !strings.HasPrefix(place, "Page ") {
		place = ""
	}
	return fmt.Sprintf("%s%s %s pages=%d capped=%v missing=%v", &data, result.ErrorCode, place, result.Meta.Pages, result.Meta.Capped, result.Missing)
}

func (r result) envelope(t *testing.T) *engine.Result {
	t.Helper()
	var envelope engine.Result
	if err := json.Unmarshal([]byte(r.stdout), &envelope); err != nil || (!envelope.Success && r.status != envelope.ErrorCode.ExitStatus()) {
		t.Fatalf("got %+v", r)
	}
	return &envelope
}

const searchInputs = `"engine": "static", "inputSchema": {"type": "object", "required": ["n"], "properties": {"q": {"type": "string"}, "n": {"type": "integer"},
	"exact": {"type": "boolean", "default": false}, "format": {"type": "string", "enum": ["a", "b"], "default": "a"}, "tags": {"type": "array", ` +
	`"items": {"type": "number"}},
	"big": {"default": 9007199254740993}, "range": {"type": "object", "properties": {"to": {"type": "integer"}}}, "pin": {"type": "string", "writeOnly": true}}}`

func TestInputsAgreeWithTheEngine(t *testing.T) {
	t.Parallel()
	site, runs := testsite.New(t), newEngine(t)
	site.Page("/find/", "<p>")
	api := define(t, site.URL+"/find/{q}?n={n}&tags={tags}&x={x}#{exact}", searchInputs, `(input) => [location.href, input]`)
	p := install(t, api)
	for _, c := range []struct {
		args, input, want string
	}{
		{`--q|a/b?c &é'*~|--n|12345678901234567890|--exact|--tags|1.50|--tags|2|--set|format=b|--input|{"n": 1, "range": {"z": 1, "to": "2.0"}}`,
			`{"q": "a/b?c &é'*~", "n": "12345678901234567890", "exact": "true", "tags": ["1.50", "2"], "format": "b", "range": {"z": 1, "to": "2.0"}}`,
			`"big":"9007199254740993"`},
		{`--set|q=7|--set|n= 1e2 |--exact=FALSE|--tags|[3]`, `{"q": "7", "n": " 1e2 ", "exact": "FALSE", "tags": "[3]"}`, `"n":100,"q":"7"`},
		{`--exact`, `{"exact": true}`, "input_required  pages=0 capped=false missing=[n q tags]"},
		{`--q|..|--n|1|--tags|1`, `{"q": "..", "n": 1, "tags": 1}`, "invalid_input"},
		{`--q|a|--n|1.5|--tags|1`, `{"q": "a", "n": "1.5", "tags": 1}`, "invalid_input"},
		{`--q|a|--n|1|--tags|1|--set|format=c`, `{"q": "a", "n": 1, "tags": 1, "format": "c"}`, "invalid_input"},
		{`--set|constructor=1`, `{"constructor": "1"}`, "invalid_input"},
	} {
		ours := p.run(append(strings.Split(c.args, "|"), "--meta")...).envelope(t)
		theirs := runs.Run(t.Context(), api, engine.Request{Input: []byte(c.input)})
		if gist(ours) != gist(theirs) || !strings.Contains(gist(ours), c.want) {
			t.Errorf("%s\nthe program gave %s %s\nthe engine gave  %s %s", c.args, gist(ours), ours.Error, gist(theirs), theirs.Error)
		}
	}
	p.run("--pin", "1").wantFailure(t, fault.InvalidInput, "--pin")
	p.run("--watch").wantFailure(t, fault.InvalidInput, "nothing to watch")
	help := p.run("--help").stdout
	if slices.ContainsFunc([]string{"--q STRING", "--set format=STRING", "$APIMEMCP_INPUT_PIN", "belong to the Go runner"},
		func(part string) bool { return !strings.Contains(help, part) }) {
		t.Errorf("got %s", help)
	}
}

func TestWatchedRunKeepsItsSecret(t *testing.T) {
	t.Parallel()
	site := testsite.New(t)
	site.AddStepPages()
	p := install(t, define(t, site.URL+"/steps/form",
		`"inputSchema": {"properties": {"pin": {"writeOnly": true}}}, "steps": [{"type": "fill", "selector": "#password", "value": "{pin}"}]`,
		`() => { const field = document.querySelector('#password'); field.remove(); `+
			`throw new Error(field.value + (outerHeight > innerHeight ? ' in a window' : '')) }`))
	p.env = []string{"DISPLAY=", "WAYLAND_DISPLAY="}
	p.run().wantFailure(t, fault.InputRequired, "$APIMEMCP_INPUT_PIN")
	p.run(site.At("other.test"), "--set", "pin=CANARY").wantFailure(t, fault.InvalidInput, "do not start on other.test")
	p.env = append(p.env, "APIMEMCP_INPUT_PIN=CANARY")
	p.run("--watch").wantFailure(t, fault.BrowserUnavailable, "no display")
	p.env = append(p.env, testsite.Desktop(t)...)
	if got := p.run("--watch", "--meta"); !strings.Contains(got.envelope(t).Error, "REDACTED in a window") || strings.Contains(got.stdout+got.stderr, "CANARY") {
		t.Errorf("got %+v", got)
	}
}

func TestProgramRefusesAURLOutsideItsAllowlist(t *testing.T) {
	t.Parallel()
	api := local("return 1")
	api.Allowlist = []string{"shop.localhost"}
	install(t, api).run(testsite.New(t).URL).wantFailure(t, fault.Denied, "outside the allowlist")
}
