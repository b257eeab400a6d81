package catalog_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"apimemcp/internal/access"
	"apimemcp/internal/app"
	"apimemcp/internal/catalog"
	"apimemcp/internal/testsite"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

const (
	priceScript = "({name: document.querySelector('h1').textContent, price: document.querySelector('.price')?.textContent})"
	browserSays = template.Browser
	staticSays  = template.Static
)

// product is a page whose one script acts on its embedded data.
func (f *fixture) product(name, price, data, extra string) string {
	return f.Site.Page("/"+name, fmt.Sprintf(`<h1>%s</h1><div id="box">%s</div><script id="data" type="application/json">%s</script>
		<script>{
			const data = JSON.parse(document.getElementById('data').text), price = data.sale ?? data.member;
			if (price || !box.firstChild) box.innerHTML = '<b class="price">' + (price ?? data.list) + '</b>';
			if (data.list === 13) box.firstChild.textContent = 'unlucky';
		}</script>%s`, name, price, data, extra))
}

func (f *fixture) plain(name string, list int) string {
	return f.product(name, fmt.Sprintf(`<b class="price">%d</b>`, list), fmt.Sprintf(`{"list":%d,"sale":null}`, list), "")
}

func priced(name, price string) string { return fmt.Sprintf(`{"name":%q,"price":%q}`, name, price) }

func TestGuardsSendUnlikePagesToChromium(t *testing.T) {
	f := newFixture(t, access.Config{})
	registered := f.Register("p", priceScript, object{"engine": "auto", "sampleUrls": []string{f.plain("a", 1), f.plain("b", 2)}})
	wantText(t, registered.Notes, "agreed on 2 of 2")
	like := f.plain("c", 3)
	f.Answers("p", like, priced("c", "3"), staticSays, "fits")

	served := `<b class="price">4</b>`
	for name, url := range map[string]string{
		"shell":  f.product("shell", "", `{"list":9,"sale":null}`, ""),
		"script": f.product("script", served, `{"list":4,"sale":null}`, "<script>box.firstChild.textContent = 9</script>"),
		"key":    f.product("key", served, `{"list":4,"sale":null,"member":9}`, ""),
		"value":  f.product("value", served, `{"list":4,"sale":9}`, ""),
	} {
		f.Answers("p", url, priced(name, "9"), browserSays, "new to the profile")
		f.Answers("p", url, priced(name, "9"), browserSays, "disagreed")
		f.Answers("p", like, priced("c", "3"), staticSays, "fits")
	}

	harmless := f.product("harmless", served, `{"list":4,"sale":null}`, "<script>window.seen = 1</script>")
	f.Answers("p", harmless, priced("harmless", "4"), browserSays, "new to the profile")
	f.Answers("p", harmless, priced("harmless", "4"), staticSays, "fits")
	f.Answers("p", f.product("unpriced", "<i>Ask</i>", `{"list":4,"sale":null}`, ""), `{"name":"unpriced"}`, browserSays, `.price`)

	other := app.New(access.Config{Workspace: f.Workspace.Root(), Log: io.Discard})
	defer other.Close()
	if result := other.Run(t.Context(), "p", engine.Request{URL: harmless}); result.Meta.Engine != staticSays {
		t.Errorf("another process did not profit from the lesson: %+v", result.Meta)
	}
	if drift, err := f.Catalog.Drift(); err != nil || len(drift.Paths()) > 0 {
		t.Errorf("running made generated files drift: %v %v", drift, err)
	}
}

func TestWhatOnlyABrowserKnowsComesFromChromium(t *testing.T) {
	f := newFixture(t, access.Config{})
	page := f.Site.Page("/p", `<p>a<i hidden>b</i></p><script>window.__DATA__ = 'd'</script>`)
	for read, want := range map[string]string{
		"document.querySelector('p').innerText":         `"a"`,
		"document.querySelector('p')['inner' + 'Text']": `"a"`,
		"document.body.offsetWidth":                     `1264`,
		"window.__DATA__":                               `"d"`,
		"globalThis[['__DA', 'TA__'].join('')]":         `"d"`,
		"typeof Intl":                                   `"object"`,
	} {
		f.Register("p", "try { return "+read+" } catch { return 'caught' }", object{"engine": "auto", "sampleUrls": []string{page}})
		f.Answers("p", page, want, browserSays, "")
	}
}

func TestOptimizeSaysWhatItFound(t *testing.T) {
	f := newFixture(t, access.Config{})
	good := f.plain("a", 1)
	wantText(t, f.Register("p", priceScript, object{"sampleUrls": []string{good}}).Notes, "auto would make it")
	optimize := func(id string, want engine.Verdict, urls ...string) *catalog.Optimized {
		t.Helper()
		optimized, err := f.Catalog.Optimize(t.Context(), id, urls)
		if err != nil || optimized.Verdict != want || optimized.Optimized != (want == engine.Agrees) {
			t.Fatalf("%+v, %v; want %s", optimized, err, want)
		}
		return optimized
	}
	late := f.product("late", `<b class="price">4</b>`, `{"list":4}`, "<script>setTimeout(() => box.firstChild.textContent = 9, 300)</script>")
	wantText(t, optimize("p", engine.Differs, late), `"field":"price"`, `price is \"9\" in Chromium but \"4\"`, `"engine":"browser"`)
	wantText(t, optimize("p", engine.Agrees), `"engine":"auto"`)
	f.Answers("p", good, priced("a", "1"), staticSays, "fits")
	program, _ := f.Workspace.ReadFile("apis/p/main.go")
	wantText(t, string(program), "Profile:", "Pages:")

	f.Register("p", priceScript+" // edited", object{"sampleUrls": nil})
	f.Answers("p", good, priced("a", "1"), browserSays, "not yet been seen")

	f.Register("none", "[...document.querySelectorAll('li')].map((li) => li.textContent)", object{"engine": "auto"})
	wantText(t, optimize("none", engine.Inconclusive, good), "no proof")
	f.Answers("none", good, "[]", browserSays, "not yet been seen")

	closed := httptest.NewServer(nil)
	closed.Close()
	var ticks atomic.Int64
	f.Site.Mux.HandleFunc("/clock", func(w http.ResponseWriter, _ *http.Request) { testsite.WriteHTML(w, fmt.Sprint("<h1>", ticks.Add(1))) })
	f.Register("unsure", priceScript, object{"engine": "auto"})
	wantText(t, optimize("unsure", engine.Inconclusive, closed.URL, f.Site.URL+"/clock"), "Could not load", "like a clock")
	optimize("unsure", engine.Agrees, good)
}

func TestAScriptThatWritesRunsOnceInChromium(t *testing.T) {
	f := newFixture(t, access.Config{})
	form := f.Site.URL + "/form"
	f.Register("order", "fetch('/orders', {method: 'POST'}).then((reply) => reply.status)", object{"engine": "auto", "sampleUrls": []string{form}})
	if optimized, err := f.Catalog.Optimize(t.Context(), "order", nil); err != nil || optimized.Optimized {
		t.Errorf("%+v, %v", optimized, err)
	}
	f.Answers("order", form, "200", browserSays, "may write")
	if pages, orders := len(f.Site.Requests("/form")), len(f.Site.Requests("/orders")); pages != 1 || orders != 1 {
		t.Errorf("%d page loads and %d orders", pages, orders)
	}
}

func TestASiteThatRefusesOurClientIsNotAskedTwice(t *testing.T) {
	f := newFixture(t, access.Config{})
	f.Register("p", priceScript, object{"engine": "auto", "sampleUrls": []string{f.plain("a", 1)}})
	f.Site.Mux.HandleFunc("/picky", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Connection") == "" {
			w.WriteHeader(http.StatusForbidden)
		}
		testsite.WriteHTML(w, `<h1>picky</h1><b class="price">5</b>`)
	})
	f.Answers("p", f.Site.URL+"/picky", priced("picky", "5"), browserSays, "403")
	f.Answers("p", f.Site.URL+"/picky", priced("picky", "5"), browserSays, "not our HTTP client")
	if asked := len(f.Site.Requests("/picky")); asked != 3 {
		t.Errorf("asked %d times for two runs, want 3", asked)
	}
}

// A value in embedded data is what guards cannot see, so only an audit finds it.
func TestOneDisagreementInAnAuditDemotes(t *testing.T) {
	f := newFixture(t, access.Config{Resident: true, AuditEvery: 2})
	beacon := "<script>navigator.sendBeacon('/orders')</script>"
	good := f.product("a", `<b class="price">1</b>`, `{"list":1}`, beacon)
	unlucky := f.product("b", `<b class="price">13</b>`, `{"list":13}`, beacon)
	f.Register("p", priceScript, object{"engine": "auto", "sampleUrls": []string{good}})
	beacons := len(f.Site.Requests("/orders"))
	f.Answers("p", good, priced("a", "1"), staticSays, "fits")
	f.Answers("p", unlucky, priced("b", "13"), staticSays, "fits")
	testsite.Eventually(t, "the audit is reported", func() bool { return strings.Contains(fmt.Sprint(f.Status().RecentLogs), "back in Chromium") })
	if sent := len(f.Site.Requests("/orders")); sent != beacons {
		t.Error("the audit let a POST through")
	}
	f.Answers("p", unlucky, priced("b", "unlucky"), browserSays, "disagreed on an earlier page")
	if optimized, err := f.Catalog.Optimize(t.Context(), "p", []string{good}); err != nil || optimized.Optimized {
		t.Errorf("good samples undid the demotion: %+v, %v", optimized, err)
	}
	f.Register("p", priceScript, object{"sampleUrls": []string{f.plain("c", 2)}})
	f.Answers("p", unlucky, priced("b", "unlucky"), browserSays, "disagreed on an earlier page")
}

func TestCheckAuditsOnDemand(t *testing.T) {
	f := newFixture(t, access.Config{})
	var code atomic.Value
	code.Store("")
	f.Site.Mux.HandleFunc("/live.js", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, code.Load().(string)) })
	page := f.product("a", `<b class="price">1</b>`, `{"list":1}`, `<script src="/live.js"></script>`)
	f.Register("p", priceScript, object{"engine": "auto", "sampleUrls": []string{page}})
	for _, want := range []fault.Code{"", fault.NotVerified} {
		var checked catalog.Checked
		if err := f.Catalog.Check(t.Context(), nil, func(c catalog.Checked) { checked = c }); err != nil || fault.CodeOf(checked.Err) != want {
			t.Errorf("%v, %v; want %q", err, checked.Err, want)
		}
		code.Store("box.firstChild.textContent = 9")
	}
	f.Answers("p", page, priced("a", "9"), browserSays, "disagreed")

	code.Store("")
	if optimized, err := f.Catalog.Optimize(t.Context(), "p", nil); err != nil || !optimized.Optimized {
		t.Fatalf("%+v, %v", optimized, err)
	}
	f.Answers("p", page, priced("a", "1"), staticSays, "fits")
}

func TestADemotionDoesNotNameAnEndUsersPage(t *testing.T) {
	f := newFixture(t, access.Config{})
	good := f.plain("c", 2)
	f.Register("p", priceScript, object{"engine": "auto", "sampleUrls": []string{good}})
	compiled, _ := f.Catalog.Load("p")
	f.As(access.Caller{EndUser: "user"}).Engine.Demote(compiled, engine.Comparison{URL: f.Site.URL + "/orders/private", Field: "price"})
	if demoted := f.Catalog.Demotion(compiled).Demoted; demoted.URL != "" {
		t.Errorf("the profile names %s", demoted.URL)
	}
	if optimized, err := f.Catalog.Optimize(t.Context(), "p", []string{good}); err != nil || optimized.Optimized {
		t.Errorf("good samples undid the demotion: %+v, %v", optimized, err)
	}
}
