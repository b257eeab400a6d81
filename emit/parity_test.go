package emit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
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

func TestProgramAgreesWithTheEngines(t *testing.T) {
	t.Parallel()
	site, runs := testsite.New(t), newEngine(t)
	site.AddStepPages()
	site.Page("/wall", `<h1>Sign in</h1><input type="password">`)
	site.Page("/to-buttons", `<p class="row">1</p><a id="next" href="`+site.Page("/button", `<p class="row">2</p><button id="next">More</button>`)+`">Next</a>`)
	site.Page("/styled", `<style>a { display: none }</style><p class="row">row 0</p><a id="next" href="/list/links?page=3">Next</a>`)
	file := filepath.Join(t.TempDir(), "a.txt")
	writeFiles(t, filepath.Dir(file), map[string]string{"a.txt": "tea"})
	const out, rows = testsite.OutScript, testsite.RowsScript
	for name, c := range map[string]struct{ path, members, source, want string }{
		"form": {"/steps/form", `"inputSchema": {"properties": {"who": {"default": "Zoë {x}"}, "teas": {"default": ["green", "white"]}, ` +
			`"news": {"default": false}}}, "steps": [
			{"type": "type", "selector": "#email", "value": "shop.test"}, {"type": "clear", "selector": "#city"}, {"type": "fill", "selector": "#size", ` +
			`"value": "Large"},
			{"type": "select", "selector": "#teas", "value": "{teas}"}, {"type": "check", "selector": "#terms"}, {"type": "check", "selector": "#news", ` +
			`"value": "{news}"},
			{"type": "upload", "selector": "#file", "value": ` + jsonText(file) + `}, {"type": "fill", "selector": "#name", "value": "{who}"},
			{"type": "press", "key": "!"}, {"type": "press", "selector": "#send", "key": "Enter"}, {"type": "waitForNavigation"}]`, out,
			"name=Zoë {x}! size=l teas=green,white terms=on via=post a.txt:tea"},
		"widgets": {"/steps/widgets",
			`"steps": [{"type": "hover", "selector": "#menu"}, {"type": "click", "selector": "#item"}, {"type": "click", "selector": "#twice", "clicks": 2},
			{"type": "click", "selector": "#twice", "button": "right"}, {"type": "click", "selector": "#icon"}, {"type": "click", "selector": "#inner"},
			{"type": "check", "selector": "#styled"}, {"type": "click", "selector": "#prompt", "dialogText": "Bo"}, {"type": "click", "selector": "#confirm"}, ` +
				`{"type": "click", "selector": "#load"},
			{"type": "waitForElement", "selectors": ["#dead", "#spinner"], "state": "hidden"}, {"type": "wait", "duration": 5}, {"type": "scroll", ` +
				`"selector": "#box", "y": 70}]`,
			out, "item twice right icon shadow styledtrue Bo false loaded box70"},
		"fallback in a view that is swapped": {
			"/steps/swap?fetch", `"steps": [{"type": "click", "selector": "#go"}, {"type": "click", "selectors": ["#dead", "a[", "main > button"]}]`, out, "old new",
		},
		"frames": {"/steps/frames", `"steps": [{"type": "fill", "selector": "#card", "value": 42, "frame": ["#outer", "#inner"]},
			{"type": "click", "selectors": ["#dead", "#pay"], "frame": ["#outer", "#inner"]}]`, out, "paid 42"},
		"tabs": {"/steps/tab", `"steps": [{"type": "navigate", "url": "links"}, {"type": "click", "selector": "#tab"}, {"type": "click", "selector": "h1"},
			{"type": "click", "selector": "#popup", "tab": 0}, {"type": "click", "selector": "#done"}, {"type": "click", "selector": "h1", "tab": 0}]`,
			out, "signed in"},
		"a narrow window, back and a condition": {"/styled", `"steps": [{"type": "resize", "width": 390, "height": 700},
			{"type": "navigate", "url": "button"}, {"type": "back"}, {"type": "waitForNavigation"},
			{"type": "waitForElement", "selector": ".row", "condition": "elements.length === 1"}]`, `location.pathname + innerWidth`, "/styled390"},
		"sign-in without a script": {
			"/account", `"steps": [{"type": "clear", "selector": "[name=password]"}, {"type": "fill", "selector": "[name=password]", "value": ""}]`, "",
			`{"completedSteps":2}`,
		},
		"step that fails": {
			"/steps/form", `"steps": [{"type": "scroll"}, {"type": "click", "selector": "#off", "timeout": 900}]`, "", "step_failed Action sequence failed at step 2",
		},
		"button that says something else": {
			"/steps/swap", `"steps": [{"type": "click", "selector": "#go", "says": "Reopen", "timeout": 900}]`, "", "step_failed Action sequence failed at step 1",
		},
		"field whose input is left out": {
			"/steps/form", `"inputSchema": {"type": "object", "properties": {"city": {"type": "string"}, "news": {"type": "boolean"}, "size": {"default": "Large"}}},
			"steps": [{"type": "fill", "selector": "#city", "value": "{city}", "ifGiven": true},
			{"type": "check", "selector": "#news", "value": "{news}", "ifGiven": true},
			{"type": "select", "selector": "#size", "value": "{size}", "ifGiven": true}]`,
			`[...document.querySelectorAll("#city, #news:checked, #size")].map((field) => field.value)`, `["Oslo","l","on"]`,
		},
		"button that says the same": {"/steps/swap", `"steps": [{"type": "click", "selector": "#go", "says": "GO"}]`, "", `{"completedSteps":1}`},
		"step that lands badly": {
			"/steps/links", `"steps": [{"type": "click", "selector": "#bare"}, {"type": "click", "selector": "h1"}]`, "", "http_error Action sequence failed at step 1",
		},
		"links that loop":     {"/list/links?loop=", `"paginate": {"next": "#next"}`, `{at: location.search, 2: [], rows: ` + rows + `}`, `"row 9"]}  pages=3`},
		"parameter until 404": {"/list/links?fail=3&status=404", `"paginate": {"param": "page"}, "readySelector": ".row"`, rows, `"row 6"]  pages=2`},
		"load more":           {"/list/buttons?grow", `"paginate": {"next": "#next"}`, rows, `"row 9"]  pages=3`},
		"load more, rows change": {
			"/list/buttons?grow", `"paginate": {"next": "#next"}`, rows + `.reverse().map((name, _, all) => ({name, of: all.length}))`,
			`"of":3},{"name":"row 6","of":6},{"name":"row 5","of":6},{"name":"row 4","of":6},{"name":"row 9","of":9},{"name":"row 8","of":9},{"name":"row ` +
				`7","of":9}]  pages=3`,
		},
		"load more, rows unknown":  {"/list/buttons?grow", `"paginate": {"next": "#next"}`, rows + `.map((name, _, all) => name + "/" + all.length)`, "script_error"},
		"static, then a button":    {"/to-buttons", `"engine": "static", "paginate": {"next": "#next"}`, rows, "unsupported Page 2"},
		"sign-in form in place":    {"/wall", `"paginate": {"next": "#next"}`, rows, "login_required"},
		"button that is never off": {"/list/buttons?stuck", `"paginate": {"next": "#next"}`, rows, `"row 9"]  pages=3`},
		"later page fails":         {"/list/buttons?fail=3", `"paginate": {"next": "#next"}`, rows, "http_error Page 3"},
		"endless feed":             {"/list/feed?pages=9999", `"paginate": {"scroll": true, "maxPages": 4}`, rows, "pages=4 capped=true"},
		"list of ten at a time":    {"/list/virtual?inner&same", `"paginate": {"scroll": true}`, rows, `"row 100"]`},
		"static":                   {"/styled", `"engine": "static", "paginate": {"next": "#next"}`, rows, `["row 0","row 7","row 8","row 9"]`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			api := define(t, site.URL+c.path, c.members, c.source)
			ours, theirs := install(t, api).run("--meta").envelope(t), runs.Run(t.Context(), api, engine.Request{})
			if gist(ours) != gist(theirs) || !strings.Contains(gist(ours), c.want) {
				t.Errorf("the program gave %s %s\nthe engine gave  %s %s\nwant %s", gist(ours), ours.Error, gist(theirs), theirs.Error, c.want)
			}
		})
	}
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
