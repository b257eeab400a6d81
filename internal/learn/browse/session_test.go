package browse_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"apimemcp/internal/access"
	"apimemcp/internal/learn/browse"
	"apimemcp/internal/testsite"
	"apimemcp/runtime/browser"
	"apimemcp/runtime/chrome"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/logins"
	"apimemcp/runtime/template"
)

func TestTheViewHasWhatAPersonSees(t *testing.T) {
	t.Parallel()
	site, other := testsite.New(t), testsite.New(t)
	frame := other.Page("/card", `<button onclick="this.after('Paid')">Pay</button>`)
	a := open(t, site.Page("/view", `<nav aria-label=Top><a href=/a>Home</a></nav><main><h2>Order</h2><p>Some <b>good</b> <a href="/t?token=x">tea</a>.</p>
		<p hidden>Hidden</p><details><summary>More</summary>Folded</details><ul><li><p>One</p></li><li></li></ul>
		<table><tr><th>Tea<th>Price<tr><td><div>Assam</div><td>3</table>
		<label>Size <select name=size><option>S<option selected>L</select></label><br><input type=checkbox checked aria-label=Gift>
		<input type=password name=pw value=preset-secret><input autocomplete=one-time-code name=otp value=123456><textarea name=note>a
b</textarea><div style="cursor:pointer">Tile</div><p id=host></p><iframe title=Card src="`+frame+`"></iframe></main>
		<div role=dialog>Cookies? <button disabled>OK</button></div>
		<script>host.attachShadow({mode: "open"}).innerHTML = "<button>Inner</button>"</script>`))
	want := `dialog:
 Cookies? [e12 button disabled: OK]
navigation Top:
 [e1 link: Home]
main:
 ## Order
 Some good [e2 link: tea].
 [e3 button: More]
 - One
 Tea | Price
 Assam | 3
 [e4 combobox: Size = L (of S | L)]
 [e5 checkbox checked: Gift] [e6 password: pw = (hidden)] [e7 textbox: otp = (hidden)] [e8 textbox: note = a\nb]
 [e9 clickable: Tile]
 [e10 button: Inner]
 [e11 iframe: Card]
  [e13 button: Pay]`
	if a.text != want {
		t.Fatalf("got:\n%s\nwant:\n%s", a.text, want)
	}
	if got := a.act(a.click("button: Pay")).Changes; got != "- [e13 button: Pay]\n+ [e13 button: Pay]Paid" {
		t.Errorf("the changes are:\n%s", got)
	}
}

func TestAStaleRefIsNeverAnotherElement(t *testing.T) {
	t.Parallel()
	site := testsite.New(t)
	a := open(t, site.Page("/rows", `<a href=/rows?again>Again</a><ul><li><span>Ann</span> <button>Delete</button></ul><p>
		<script>document.querySelector("button").onclick = () => { fetch("/deleted"); document.querySelector("span").textContent = "Bo" }</script>`))
	remove, again := a.click("button: Delete"), a.click("link: Again")
	stale := func(acted *browse.ActResult, completed int) {
		t.Helper()
		if has(t, acted.Error, "is stale"); acted.Completed != completed || acted.ErrorCode != fault.StepFailed {
			t.Errorf("got %+v", acted)
		}
	}
	// The row is reused for someone else.
	stale(a.try(remove, remove), 1)
	has(t, a.text, "Bo [e3 button: Delete]")
	stale(a.try(again, remove), 1)
	if got := len(site.Requests("/deleted")); got != 1 {
		t.Errorf("%d rows were deleted", got)
	}
	remove.Ref = "e999"
	has(t, a.try(remove).Error, "No snapshot")
	_, err := a.Learn.BrowseAct(t.Context(), a.id,
		[]browse.Action{{Step: template.Step{Type: template.Click}, Selector: "button"}, {Step: template.Step{Type: template.Navigate, URL: "file:///"}}})
	fails(t, err, fault.InvalidInput, "Nothing was done. Action 2")
	missing := a.try(browse.Action{Step: template.Step{Type: template.Click, TimeoutMs: 50}, Selector: "#none"})
	has(t, missing.Error, "Action 1 (click) failed. No element was found")
	has(t, strings.Join(a.act(browse.Action{Step: template.Step{Type: template.Navigate, URL: "/nowhere"}}).Warnings, ""), "404")
}

func TestAutofillIsBoundToItsOriginAndUnseen(t *testing.T) {
	t.Parallel()
	const user, password = "ann-the-user", "saved-pa55word"
	site := testsite.New(t)
	a := open(t, site.Page("/in", `<input name=q><form><input name=login><input type=password name=pw id=pw>
		<button type=button onclick="pw.type = 'text'; this.after(pw.value, ' ', form.login.value); document.title = pw.value">Show</button></form>`))
	if refused := a.try(autofill); refused.ErrorCode != fault.LoginRequired {
		t.Errorf("without a login: %+v", refused)
	}
	if err := a.SignIn.SaveLogin(logins.Login{Origin: site.URL, Username: user, Password: password}); err != nil {
		t.Fatal(err)
	}
	a.look(browse.ViewOptions{})
	show, search := a.click("button: Show"), a.fill("textbox: q", "")
	search.Vault = template.VaultPassword
	has(t, a.try(search).Error, "only into a password field")
	lacks(t, a.act(autofill, show), user, password)
	has(t, a.text, "password: pw = (hidden)", "REDACTED REDACTED")
	has(t, string(must(a.Learn.BrowseData(t.Context(), a.id, "document.querySelector('#pw').value"))), "REDACTED")
	_, err := a.Learn.BrowseData(t.Context(), a.id, "document.querySelector('button').click(); 1")
	fails(t, err, fault.InvalidInput, "only reads")

	a.try(browse.Action{Step: template.Step{Type: template.Navigate, URL: site.At("localhost") + "/in"}})
	if refused := a.try(autofill); refused.ErrorCode != fault.LoginRequired {
		t.Errorf("on another origin: %+v", refused)
	}
	_, err = a.As(access.Caller{EndUser: "bo"}).Learn.BrowseSnapshot(t.Context(), a.id, browse.ViewOptions{})
	fails(t, err, fault.InvalidInput, "no open session")
}

func TestSessionsAreLimitedAndCloseWhenIdle(t *testing.T) {
	t.Parallel()
	request := engine.Request{URL: testsite.New(t).Page("/few", "Hello")}
	e := engine.New(engine.Options{Browser: browser.Options{Executable: os.Getenv(chrome.PathVariable)}})
	defer e.Close()
	var all browse.Sessions
	var last string
	for range browse.MaxSessionsEach {
		last = must(all.Open(t.Context(), e, "ann", "127.0.0.1", request)).Session
	}
	_, err := all.Open(t.Context(), e, "ann", "127.0.0.1", request)
	fails(t, err, fault.BrowserUnavailable, last)

	all.Idle = time.Second
	id := must(all.Open(t.Context(), e, "bo", "127.0.0.1", request)).Session
	testsite.Eventually(t, "the session closes", func() bool {
		_, err := browse.Use(t.Context(), &all, "bo", id, func(context.Context, *browse.Session) (any, error) { return nil, nil })
		return err != nil
	})
}

func TestALongPageComesInSmallParts(t *testing.T) {
	t.Parallel()
	docs := httptest.NewServer(http.FileServer(http.Dir(testsite.PythonDocs())))
	defer docs.Close()
	a := open(t, docs.URL+"/library/json.html")
	has(t, a.text, "textbox: Quick search", "# [", "JSON encoder and decoder")
	var whole strings.Builder
	for part, parts := 1, 1; part <= parts; part++ {
		view := a.look(browse.ViewOptions{Part: part})
		if size := len(must(template.JSON(view, ""))); size > 10_000 {
			t.Errorf("part %d has %d bytes", part, size)
		}
		parts = view.Parts
		fmt.Fprintln(&whole, view.Page)
	}
	has(t, whole.String(), "Command line options", "Found a bug")
	has(t, a.look(browse.ViewOptions{Find: "FOUND A BUG"}).Page, "link: Found a bug")
	_, err := a.Learn.BrowseSnapshot(t.Context(), a.id, browse.ViewOptions{Part: 99})
	fails(t, err, fault.InvalidInput, "no part 99")
}
