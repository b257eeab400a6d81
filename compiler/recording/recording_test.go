package recording_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"apimemcp/compiler"
	"apimemcp/compiler/diag"
	"apimemcp/compiler/recording"
	"apimemcp/internal/testsite"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

func TestMain(m *testing.M) { testsite.Main(m) }

// flow is a DevTools recording of events on a.test.
func flow(events string) string {
	return `{"title": "Flow", "steps": [{"type": "navigate", "url": "https://a.test/"}, ` + events + `]}`
}

// compile imports a recording, which must then compile without a complaint.
func compile(t *testing.T, text string) (recording.Imported, *template.Template) {
	t.Helper()
	imported, err := recording.Import(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	compiled, diagnostics := compiler.Compile(compiler.Definition{
		Settings: template.Settings{ID: "flow", Domain: imported.StartURL, FixedTargetURL: imported.StartURL, InputSchema: imported.InputSchema},
		Steps:    imported.Steps,
	})
	if compiled == nil || slices.ContainsFunc(diagnostics, func(d compiler.Diagnostic) bool { return d.Code != diag.SecretInURL }) {
		t.Fatalf("%s\n%s", imported.Steps, diagnostics.Format(""))
	}
	return imported, compiled
}

// outline gives the fields of each step that are set, with only its best selector.
func outline(steps []template.Step) string {
	var lines []string
	for _, step := range steps {
		parts := slices.Concat([]string{string(step.Type)}, step.Selectors[:min(1, len(step.Selectors))],
			[]string{step.Value, string(step.Vault), step.Key, step.URL, step.Button, step.State})
		if step.Clicks > 0 {
			parts = append(parts, "twice")
		}
		if step.Y != nil {
			parts = append(parts, fmt.Sprint(*step.X, ",", *step.Y))
		}
		if step.Tab != nil && *step.Tab > 0 {
			parts = append(parts, fmt.Sprint("tab ", *step.Tab))
		}
		if step.Frame != nil {
			parts = append(parts, fmt.Sprint("in ", step.Frame))
		}
		lines = append(lines, strings.Join(strings.Fields(strings.Join(parts, " ")), " "))
	}
	return strings.Join(lines, "; ")
}

func on(kind, selector, more string) string {
	return fmt.Sprintf(`{"type": %q, "selectors": [[%q]]%s}`, kind, selector, more)
}

func change(selector, value string) string {
	return on("change", selector, fmt.Sprintf(`, "value": %q`, value))
}
func down(key string) string       { return fmt.Sprintf(`{"type": "keyDown", "key": %q}`, key) }
func up(key string) string         { return fmt.Sprintf(`{"type": "keyUp", "key": %q}`, key) }
func list(events ...string) string { return strings.Join(events, ",") }

func TestEvents(t *testing.T) {
	const leaves = `, "assertedEvents": [{"type": "navigation", "url": "https://a.test/3"}]`
	click := on("click", "#a", "")
	for _, c := range []struct{ events, want, warns string }{
		{list(on("doubleClick", "#a", ""), on("click", "#a", `, "button": "secondary"`), on("hover", "#a", "")), "click #a twice; click #a right; hover #a", ""},
		{on("click", "#a", leaves), "click #a; waitForNavigation", ""},
		{`{"type": "navigate", "url": "https://a.test/3"` + leaves + "}", "navigate https://a.test/3", ""},
		{list(`{"type": "scroll", "y": 80.5}`, on("scroll", "#a", `, "x": 3`)), "scroll 0,80; scroll #a 3,0", ""},
		{list(click, change("#a", "t"), up("t"), down("Backspace"), up("Backspace"), down("Shift"), down("T"), change("#a", "Tea"), up("Shift"), down("Enter"),
			up("Enter")),
			"click #a; fill #a {a}; press Enter", "default of a."},
		{list(down("/"), up("/"), change("#q", "tea"), down("Tab"), change("#b", "")), "press /; fill #q {q}; press Tab; clear #b", "default of q."},
		{
			list(down("Control"), down("k"), up("k"), up("Control"), down("Shift"), down("Tab"), up("Shift"), down("ArrowLeft")),
			"press Control+k; press Shift+Tab; press ArrowLeft", "",
		},
		{
			list(change("form > select:nth-of-type(2)", "b"), change("input[type='checkbox']", "false")),
			"select form > select:nth-of-type(2) {field}; check input[type='checkbox'] false", "default",
		},
		{list(on("click", "[type=radio]", ""), change("[type=radio]", "on")), "click [type=radio]", ""},
		{list(click, change("#a", `C:\fakepath\cv.pdf`)), "upload #a {a}", "required input"},
		{list(on("waitForElement", "li", `, "count": 3`), on("waitForElement", "p", `, "visible": false`),
			on("waitForElement", "b", `, "operator": "==", "count": 0`)),
			"waitForElement li >> nth=2 attached; waitForElement p hidden; waitForElement b hidden", ""},
		{on("waitForElement", "p", `, "attributes": {"a": "b"}`), "waitForElement p attached", ""},
		{on("click", "#a", `, "frame": [1, 0]`), "click #a in [iframe, frame >> nth=1 iframe, frame >> nth=0]", ""},
		{list(click, on("click", "#b", `, "target": "https://a.test/2"`+leaves), on("click", "#c", `, "target": "https://a.test/3"`), click),
			"click #a; click #b tab 1; waitForNavigation tab 1; click #c tab 1; click #a", ""},
		{list(click, on("click", "#b", `, "target": "https://b.test/pay"`), click), `click #a; click #b in [iframe[src*="//b.test"]]; click #a`, "taken for a frame"},
		{list(click, on("click", "#b", `, "target": "https://b.test/"`)), "click #a; click #b tab 1", "taken for a tab"},
		{
			list(click, on("click", "#b", `, "target": "https://b.test/"`), `{"type": "close", "target": "https://b.test/"}`, click),
			"click #a; click #b tab 1; click #a", "Closing",
		},
		{list(down("Control"), click), "click #a", "without Control"},
		{list(click, `{"type": "setViewport", "width": 400}`), "click #a; resize", ""},
		{list(click, `{"type": "waitForExpression", "expression": "ready"}`), "click #a; waitForElement :root attached", ""},
		{list(click, `{"type": "customStep"}`), "click #a", "customStep"},
		{list(click, `{"type": "emulateNetworkConditions"}`), "click #a", "throttling"},
	} {
		imported, compiled := compile(t, flow(c.events))
		warnings := strings.Join(imported.Warnings, "\n")
		if got := outline(compiled.Steps); got != c.want || !strings.Contains(warnings, c.warns) || (warnings == "") != (c.warns == "") {
			t.Errorf("%s\n got %s\nwant %s\nwarnings: %s", c.events, got, c.want, warnings)
		}
	}
}

func TestSelectorsAreRanked(t *testing.T) {
	_, compiled := compile(t, flow(`{"type": "click", "selectors": [["text/Say \"hi\""], "xpath///a[2]", ["x-card", "pierce/b"], ["aria/Go [role=\"link\"]"],
		"a[name='go']", "[aria-label='Go']", "pierce/#go", "#go", "[data-testid='go']"]}`))
	want := []string{
		"[data-testid='go']", "#go", "[aria-label='Go']", "a[name='go']", `role=link[name="Go"]`, "x-card >> b", "xpath=//a[2]", `:text("Say \"hi\"")`,
	}
	if got := compiled.Steps[0].Selectors; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestOlderRecording(t *testing.T) {
	const text = `{"name": "My order", "startUrl": "https://a.test/{size}", "steps": [
		{"type": "fill", "selectors": ["input[name=\"first_name\"]"], "value": "Zoë"}, {"type": "fill", "selectors": ["#pw"], "value": "hunter2"},
		{"type": "select", "selectors": ["#size"], "value": ""}, {"type": "click", "selectors": ["button:has-text(\"Go\")", "body > button"]}, ` +
		`{"type": "waitForNavigation"}],
		"cookies": [{"name": "sid", "value": "abc", "domain": ".a.test", "path": "/", "httpOnly": true, "sameSite": "lax", "expirationDate": 1.5}]}`
	imported, compiled := compile(t, "\uFEFF"+strings.ReplaceAll(text, "\n", "\r\n"))
	const want = `fill input[name="first_name"] {firstName}; fill #pw password; select #size {size}; click button:has-text("Go"); waitForNavigation`
	const inputs = `{"type":"object","properties":{"firstName":{"type":"string","default":"Zoë"},` +
		`"size":{"type":"string","default":""}}}`
	cookie := recording.Cookie{Name: "sid", Value: "abc", Domain: ".a.test", Path: "/", HTTPOnly: true, SameSite: "lax", Expires: 1.5}
	if outline(compiled.Steps) != want || string(imported.InputSchema) != inputs || imported.Title != "My order" || imported.Login.Origin != "https://a.test" ||
		imported.StartURL != "https://a.test/%7Bsize%7D" || !slices.Equal(imported.Cookies, []recording.Cookie{cookie}) {
		t.Errorf("got %s\n%s\n%v", outline(compiled.Steps), imported.InputSchema, imported.Cookies)
	}
}

func TestSecretsAppearNowhere(t *testing.T) {
	const field = `["aria/Password"], ["#f1"], ["text/CANARY &"]`
	for _, c := range []struct{ text, want string }{
		{flow(list(down("C"), up("C"), change("#userPassword", "CANARY"), on("click", "#userPassword", ""), down("1"), change("#userPassword", "CANARY1"),
			down("2"))),
			"click #userPassword; fill #userPassword password"},
		{flow(list(change("#oldPassword", "CANARY1"), change("#newPassword", "CANARY2"))), "fill #oldPassword {oldPassword}; fill #newPassword {newPassword}"},
		{flow(list(on("click", "#pin", ""), down("C"), down("A"), down("N"), down("Enter"))), "click #pin; type #pin {pin}; press Enter"},
		{`{"title": "CANARY &/1", "steps": [{"type": "navigate", "url": "https://me:CANARY@a.test/?token=CANARY"},
			{"type": "change", "selectors": [` + field + `], "value": "CANARY &/1"}, {"type": "hover", "selectors": [` + field + `]}, ` +
			change("#again", "CANARY &/1") + `,
			{"type": "click", "selectors": ["aria/Use CANARY &/1", "#use"]}, {"type": "navigate", "url": "https://a.test/?p=CANARY+%26%2F1&q=1"}]}`,
			"fill #f1 password; hover #f1; fill #again password; click #use; navigate https://a.test/?p=REDACTED&q=1"},
		{`{"startUrl": "https://a.test/", "steps": [{"type": "fill", "selectors": ["#Passwort"], "value": "CANARY"}], "cookies": [{"name": "a", ` +
			`"value": "me%3ACANARY"}]}`,
			"fill #Passwort password"},
		{
			flow(list(change("#a", "4242 4242 4242 4242"), change("#code", "424242"), change("#b", "ghp_CANARYCANARYCANARY"))),
			"fill #a {a}; fill #code {code}; fill #b {b}",
		},
	} {
		imported, compiled := compile(t, c.text)
		imported.Login.Password = ""
		all, err := json.Marshal(imported)
		if got := outline(compiled.Steps); err != nil || got != c.want || strings.Contains(string(all), "CAN") || strings.Contains(string(all), "4242") {
			t.Errorf("got %s\nwant %s\n%s", got, c.want, all)
		}
	}
}

func TestOrdinaryValuesAreNoSecrets(t *testing.T) {
	imported, _ := compile(t, flow(list(change("#passengers", "2"), change("#shipping", "4242 4242 4242 4241"), change("#postcode", "110001"),
		change("#password", "password"))))
	if strings.Contains(string(imported.InputSchema), "writeOnly") || imported.Login.Password != "password" {
		t.Errorf("got %s", imported.InputSchema)
	}
}

func TestRefusals(t *testing.T) {
	for text, says := range map[string]string{
		"const page = await browser.newPage()": "line 1, column 1",
		`{"steps": 1}`:                         "wrong type",
		`{"title": "x"}`:                       "no steps",
		`{"startUrl": "file:///x", "steps": [{"type": "drag"}]}`: "startUrl: It is not an http or https URL.\nsteps[0]: A recording has no step " +
			"type \"drag\"",
		`{"steps": [` + on("click", "#a", "") + `]}`:                           "navigate step first",
		flow(`{"type": "navigate", "url": "file:///x"}`):                       "not http",
		flow(`{"type": "click", "selectors": [[], 1, "aria/"]}`):               "steps[1]: It has no selector",
		flow(on("click", "#a", `, "button": "sixth"`)):                         "no button",
		flow(list(change("#pw", "CANARY"), on("click", "text/CANARY", ""))):    "only selectors hold a secret",
		flow(strings.Repeat(down("Tab")+",", compiler.MaxSteps) + down("Tab")): "501 steps",
		strings.Repeat(" ", recording.MaxBytes+1):                              "10 MB",
	} {
		if _, err := recording.Import(text); fault.CodeOf(err) == "" || !strings.Contains(err.Error(), says) || strings.Contains(err.Error(), "CANARY") {
			t.Errorf("%.200s: got %v, want %s", text, err, says)
		}
	}
}
