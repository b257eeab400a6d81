//go:build slow

package emit

import (
	"path/filepath"
	"strings"
	"testing"

	"apimemcp/internal/testsite"
	"apimemcp/runtime/engine"
)

func TestSlowProgramAgreesWithTheEngines(t *testing.T) {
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
