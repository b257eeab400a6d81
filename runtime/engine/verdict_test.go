package engine_test

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"apimemcp/internal/testsite"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

func TestASignInFormInPlaceIsNotData(t *testing.T) {
	t.Parallel()
	site := testsite.New(t)
	const form, rows = `<form><input name="user"><input type="password"></form>`, `[...document.querySelectorAll(".row")].map((row) => row.id)`
	wall := site.Page("/mine", "<title>Sign in - Shop</title>"+form)
	withBox := site.Page("/find", "<title>Search</title>"+form+strings.Repeat("<p>No tea was found.", 20))
	listing := site.Page("/first", `<p class="row" id="a"><a id="next" href="/mine">Next</a>`)
	inBothEngines(t, func(t *testing.T, settings template.Settings) {
		t.Parallel()
		settings.AllowEmpty = true
		withCookies := func(url string) *engine.Result {
			return shared().Run(t.Context(), compile(t, settings, "document.title"), engine.Request{URL: url, Cookies: "sid=expired"})
		}
		wantFailure(t, run(t, settings, rows, wall), fault.LoginRequired, "sign-in form")
		wantFailure(t, run(t, settings, `document.querySelector(".row").id`, wall), fault.LoginRequired, "sign-in form")
		wantFailure(t, withCookies(wall), fault.LoginRequired, "sign-in form")
		wantData(t, run(t, settings, "document.title", wall), `"Sign in - Shop"`)
		wantData(t, run(t, settings, rows, withBox), `[]`)
		wantData(t, withCookies(withBox), `"Search"`)
		settings.Paginate = &template.Paginate{Next: "#next"}
		wantFailure(t, run(t, settings, rows, listing), fault.LoginRequired, "Page 2")
		settings.Paginate, settings.AllowStatus = nil, []int{401}
		wantData(t, run(t, settings, rows, wall), `[]`)
	})
}

func TestAnErrorPageWithStatus200IsNotData(t *testing.T) {
	site := testsite.New(t)
	const rows = `[...document.querySelectorAll(".row")].map((row) => row.id)`
	const gone, down = "<title>Page not found - Shop</title><h1>Oh</h1>", "<title>Shop</title><h1>Oops! Something went wrong.</h1>"
	missing, broken := site.Page("/p/9", gone), site.Page("/p/8", down)
	about, long := site.Page("/help/page-not-found", gone), site.Page("/long", gone+strings.Repeat("<p>Why links rot.", 300))
	hidden, none := site.Page("/app", down+`<p class="row" id="a">`), site.Page("/find", "<title>Search</title><h1>Not found</h1>")
	closed := site.Page("/p/7", "<title>Service unavailable</title>")
	spare := site.Page("/none-yet", `<title>Orders</title><div style="display: none"><h1>Something went wrong</h1></div><h1>No orders yet</h1>`)
	site.Mux.HandleFunc("/list/{end}", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("page") == "" {
			testsite.WriteHTML(w, `<p class="row" id="a">`)
		} else {
			testsite.WriteHTML(w, map[string]string{"gone": gone, "down": down}[r.PathValue("end")])
		}
	})
	inBothEngines(t, func(t *testing.T, settings template.Settings) {
		t.Parallel()
		settings.AllowEmpty = true
		wantFailure(t, run(t, settings, `document.querySelector("h1").textContent`, missing), fault.HTTP, "HTTP 200 with an error page that means 404")
		wantFailure(t, run(t, settings, rows, broken), fault.HTTP, "means 500. The site is busy or failing.")
		wantFailure(t, run(t, settings, rows, closed), fault.HTTP, "means 503")
		wantData(t, run(t, settings, rows, hidden), `["a"]`)
		for _, url := range []string{about, long, none, spare} {
			wantData(t, run(t, settings, rows, url), `[]`)
		}
		settings.Paginate = &template.Paginate{Param: "page"}
		wantData(t, run(t, settings, rows, site.URL+"/list/gone"), `["a"]`)
		wantFailure(t, run(t, settings, rows, site.URL+"/list/down"), fault.HTTP, "Page 2")
		settings.Paginate, settings.AllowStatus = nil, []int{404}
		wantData(t, run(t, settings, rows, missing), `[]`)
	})
}

func TestABusyControlPageIsNoSignOfAChange(t *testing.T) {
	t.Parallel()
	site, runs := testsite.New(t), newEngine(engine.Options{})
	defer runs.Close()
	var isBusy atomic.Bool
	site.Mux.HandleFunc("/full", func(w http.ResponseWriter, _ *http.Request) {
		if isBusy.Load() {
			w.WriteHeader(http.StatusTooManyRequests)
		}
		testsite.WriteHTML(w, "<title>Sencha</title><h1>Green</h1><b>4</b>")
	})
	compiled := compile(t, template.Settings{Engine: template.Static},
		`({name: document.title, kind: document.querySelector("h1").textContent, price: document.querySelector("b")?.textContent ?? null})`)
	for range 3 {
		runs.Run(t.Context(), compiled, engine.Request{URL: site.URL + "/full"})
	}
	unpriced := engine.Request{URL: site.Page("/unpriced", "<title>Assam</title><h1>Black</h1>")}
	isBusy.Store(true)
	result := runs.Run(t.Context(), compiled, unpriced)
	if wantFailure(t, result, fault.HTTP, "in doubt"); result.Meta.Status != http.StatusTooManyRequests {
		t.Errorf("a batch would not try again after the status %d", result.Meta.Status)
	}
	isBusy.Store(false)
	wantData(t, runs.Run(t.Context(), compiled, unpriced), `{"name":"Assam","kind":"Black","price":null}`)
}

func TestAdviceFitsTheCaller(t *testing.T) {
	t.Parallel()
	site := testsite.New(t)
	title := compile(t, template.Settings{Engine: template.Static}, "document.title")
	for want, request := range map[string]engine.Request{
		"while loading the page.": {
			URL: site.URL + "/slow", Timeout: time.Millisecond, FixedSettings: true,
		},
		"Raise the timeout if the page is only slow.":                                     {URL: site.URL + "/slow", Timeout: time.Millisecond},
		"503. The site is busy or failing. Try again later, or ask less often.":           {URL: site.URL + "/status/503"},
		"404. Check the URL, or list the status in allowStatus if that page is the data.": {URL: site.URL + "/status/404"},
		"404. Check the URL.":                           {URL: site.URL + "/status/404", FixedSettings: true},
		"401. Pass the cookies of a signed-in session.": {URL: site.URL + "/status/401"},
		"401. The site did not accept the cookies. Copy them again from a browser that is signed in.": {URL: site.URL + "/status/401", Cookies: "sid=expired"},
	} {
		if result := shared().Run(t.Context(), title, request); !strings.HasSuffix(result.Error, want) {
			t.Errorf("%q does not end in %q", result.Error, want)
		}
	}
}

func TestOnlyAStepsAuthorIsToldOfItsTimeout(t *testing.T) {
	t.Parallel()
	page, clicking := testsite.New(t).Page("/empty", "<p>"), compile(t, template.Settings{Engine: template.Browser}, "1")
	clicking.Steps = []template.Step{{Type: template.Click, Selectors: []string{"#absent"}, TimeoutMs: 1}}
	for fixed, want := range map[bool]string{false: "raise the step's timeoutMs.", true: "No element was found within 1ms."} {
		if result := shared().Run(t.Context(), clicking, engine.Request{URL: page, FixedSettings: fixed}); !strings.HasSuffix(result.Error, want) {
			t.Errorf("%q does not end in %q", result.Error, want)
		}
	}
}
