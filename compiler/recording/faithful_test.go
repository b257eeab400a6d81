package recording_test

import (
	"os"
	"strings"
	"testing"

	"apimemcp/internal/testsite"
	"apimemcp/runtime/browser"
	"apimemcp/runtime/chrome"
	"apimemcp/runtime/job"
	"apimemcp/runtime/web"
)

func TestAReplayDoesWhatWasRecorded(t *testing.T) {
	pool := browser.NewPool(browser.Options{Executable: os.Getenv(chrome.PathVariable)})
	defer pool.Close()
	site := testsite.New(t)
	site.Page("/f/next", `<p>Next`)
	start := site.Page("/f/start", `<label>Size <select id=size><option>S<option>L</select></label><a href=next>On</a><ul><li>a<li>b<li>c</ul>
		<script>const loadedAt = innerWidth; let step = 0; const row = document.querySelector("li");
		// A clock is not waited for unless a step says so.
		function tick() { window.started = "yes";
			setInterval(() => { if (++step === 9) { row.nextSibling.remove(); row.title = "done"; row.dataset.n = "1" } }, 40) }</script>
		<button onclick=tick()>Go</button>`)
	const navigates = `, "assertedEvents": [{"type": "navigation"}]`
	const isDone = `row.title`
	begin := on("click", "button", "")
	for name, c := range map[string]struct{ before, events, script, want string }{
		"a list inside its label": {"", list(on("click", "aria/Size", ""), change("aria/Size", "L")), "size.value", "L"},
		"a part of a button":      {"", `{"type": "click", "selectors": [["aria/Go", "aria/[role=\"generic\"]"]]}`, "started", "yes"},
		"the window's size":       {`{"type": "setViewport", "width": 390, "height": 700},`, begin, "loadedAt + 'x' + innerHeight", "390x700"},
		"the mouse's back button": {"", list(on("click", "a", navigates), on("click", "p", `, "button": "back"`+navigates)), "location.pathname", "/f/start"},
		"an attribute":            {"", list(begin, on("waitForElement", "li:first-child", `, "attributes": {"title": "done"}`)), isDone, "done"},
		"a property":              {"", list(begin, on("waitForElement", "li:first-child", `, "properties": {"dataset": {"n": "1"}}`)), isDone, "done"},
		"an exact count":          {"", list(begin, on("waitForElement", "li", `, "operator": "==", "count": 2`)), isDone, "done"},
		"an expression":           {"", list(begin, `{"type": "waitForExpression", "expression": "step >= 9;"}`), isDone, "done"},
	} {
		t.Run(name, func(t *testing.T) {
			imported, compiled := compile(t, `{"steps": [`+c.before+`{"type": "navigate", "url": "`+start+`"}, `+c.events+`]}`)
			if imported.InputSchema != nil {
				fillDefaults(t, compiled, map[string]string{})
			}
			compiled.Script.Code = "async function () { return " + c.script + "; }"
			address, _ := web.ParseURL(start)
			outcome, err := pool.Run(t.Context(), job.Job{Template: compiled, URL: address, Access: web.Access{Site: address}})
			if err != nil || string(outcome.JSON) != `"`+c.want+`"` {
				t.Errorf("got %s, %v", outcome.JSON, err)
			}
		})
	}
}

func TestAConditionDoesNotKeepASecret(t *testing.T) {
	imported, _ := compile(t, flow(list(change("#password", `a\b`), on("waitForElement", "#password", `, "properties": {"value": "a\\b"}`))))
	if strings.Contains(string(imported.Steps), "condition") {
		t.Errorf("got %s", imported.Steps)
	}
}
