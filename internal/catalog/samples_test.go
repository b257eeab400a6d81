package catalog_test

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"apimemcp/internal/access"
	"apimemcp/internal/app"
	"apimemcp/internal/catalog"
	"apimemcp/internal/testsite"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
)

const rowsScript = `[...document.querySelectorAll("li")].map((row) => ({name: row.textContent, price: row.querySelector("[title]")?.title ?? null}))`

func TestASampleThatFindsNothingVerifiesNothing(t *testing.T) {
	t.Parallel()
	f := newFixture(t, access.Config{})
	settings := object{"engine": "static", "sampleUrls": []string{f.Site.Page("/none", "<ul></ul>")}}
	if verified := f.Register("strict", rowsScript, settings).LastVerified; verified == nil || verified.Success {
		t.Errorf("got %+v", verified)
	}
	settings["allowEmpty"] = true
	if registered := f.Register("lenient", rowsScript, settings); !registered.Samples[0].Success || registered.LastVerified != nil {
		t.Errorf("got %s, %+v", registered.Samples[0].Error, registered.LastVerified)
	}
}

func TestRegistrationSeesRowsThatComeLate(t *testing.T) {
	t.Parallel()
	f := newFixture(t, access.Config{})
	page := f.Site.Page("/late", `<ul><li>a</ul><script>setTimeout(() => (document.querySelector("ul").innerHTML += "<li>b"), 300)</script>`)
	sample := f.Register("late", `[...document.querySelectorAll("li")].map((row) => row.textContent)`, object{"sampleUrls": []string{page}}).Samples[0]
	if string(sample.Data) != `["a","b"]` || sample.Comparison.Verdict != engine.Differs {
		t.Errorf("got %s, %+v", sample.Data, sample.Comparison)
	}
	f.Answers("late", page, `["a","b"]`, "browser", "")
}

func TestARedesignFailsUntilTheTemplateIsRegisteredAgain(t *testing.T) {
	t.Parallel()
	for _, taught := range []string{"by a sample", "by a good run"} {
		t.Run(taught, func(t *testing.T) {
			f := newFixture(t, access.Config{})
			var redesigned atomic.Bool
			f.Site.Mux.HandleFunc("/teas", func(w http.ResponseWriter, _ *http.Request) {
				testsite.WriteHTML(w, map[bool]string{false: `<li><b title="8">Sencha</b>`, true: `<li><b data-price="8">Sencha</b>`}[redesigned.Load()])
			})
			request, settings := engine.Request{URL: f.Site.URL + "/teas"}, object{"engine": "static"}
			if taught == "by a sample" {
				settings["sampleUrls"] = []string{request.URL}
			}
			f.Register("teas", rowsScript, settings)
			f.Answers("teas", request.URL, `[{"name":"Sencha","price":"8"}]`, "static", "")
			redesigned.Store(true)
			other := app.New(f.Config)
			defer other.Close()
			if result := other.Run(t.Context(), "teas", request); result.ErrorCode != fault.NotVerified || !strings.Contains(result.Error, "[].price") {
				t.Errorf("another process got %s %s", result.Data, result.Error)
			}
			f.Register("teas", rowsScript, settings)
			f.Answers("teas", request.URL, `[{"name":"Sencha","price":null}]`, "static", "")
		})
	}
}

func TestAnEndUsersPagesAreNobodyElsesControls(t *testing.T) {
	t.Parallel()
	f := newFixture(t, access.Config{})
	f.Register("teas", rowsScript, object{"engine": "static"})
	private, none := f.Site.Page("/orders/ann", `<ul><li><b title="8">Sencha</b></ul>`), f.Site.Page("/none", "<ul></ul>")
	ann, bob := f.As(access.Caller{EndUser: "ann"}), f.As(access.Caller{EndUser: "bob"})
	ann.Run(t.Context(), "teas", engine.Request{URL: private})
	for caller, succeeds := range map[*app.App]bool{ann: true, bob: false, f.App: false} {
		if result := caller.Run(t.Context(), "teas", engine.Request{URL: none}); result.Success != succeeds {
			t.Errorf("%q got %s %s", caller.Caller.EndUser, result.Data, result.Error)
		}
	}
	if asked := len(f.Site.Requests("/orders/ann")); asked != 2 {
		t.Errorf("the private page was asked for %d times", asked)
	}
}

func TestTheManifestQuotesNoPageThatTookASecret(t *testing.T) {
	t.Parallel()
	f := newFixture(t, access.Config{})
	page := f.Site.Page("/me", "<title>Balance 1234</title>")
	pin := object{"type": "string", "writeOnly": true}
	f.Register("account", "({pin}) => { throw new Error(document.title) }", object{"engine": "static", "inputSchema": object{"properties": object{"pin": pin}}})
	result := f.Run(t.Context(), "account", engine.Request{URL: page, Input: []byte(`{"pin":"secret"}`)})
	if verified := catalog.VerificationOf(result); !strings.Contains(result.Error, "Balance") || verified.Success || verified.Error != string(fault.Script) {
		t.Errorf("%+v of %s", verified, result.Error)
	}
}

func TestARemovedTemplateLeavesNoURLToTheNext(t *testing.T) {
	t.Parallel()
	f := newFixture(t, access.Config{})
	f.Register("title", "document.title", object{"engine": "static"})
	wantText(t, f.Run(t.Context(), "title", engine.Request{URL: f.Site.Page("/former", "<title>Tea</title>")}), `"data":"Tea"`)
	if err := f.Catalog.Remove("title"); err != nil {
		t.Fatal(err)
	}
	f.Register("title", "1", object{"engine": "static"})
	_, err := f.Catalog.Generate(true)
	if guide, _ := f.Catalog.Generated("title.md"); err != nil || strings.Contains(string(guide), "/former") {
		t.Errorf("%v: %s", err, guide)
	}
}
