package app

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"apimemcp/internal/testsite"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
)

const rowsScript = `[...document.querySelectorAll("li")].map((row) => ({name: row.textContent, price: row.querySelector("[title]")?.title ?? null}))`

func TestASampleThatFindsNothingVerifiesNothing(t *testing.T) {
	t.Parallel()
	f := newFixture(t, Config{})
	settings := object{"engine": "static", "sampleUrls": []string{f.site.Page("/none", "<ul></ul>")}}
	if verified := f.register("strict", rowsScript, settings).LastVerified; verified == nil || verified.Success {
		t.Errorf("got %+v", verified)
	}
	settings["allowEmpty"] = true
	if registered := f.register("lenient", rowsScript, settings); !registered.Samples[0].Success || registered.LastVerified != nil {
		t.Errorf("got %s, %+v", registered.Samples[0].Error, registered.LastVerified)
	}
}

func TestRegistrationSeesRowsThatComeLate(t *testing.T) {
	t.Parallel()
	f := newFixture(t, Config{})
	page := f.site.Page("/late", `<ul><li>a</ul><script>setTimeout(() => (document.querySelector("ul").innerHTML += "<li>b"), 300)</script>`)
	sample := f.register("late", `[...document.querySelectorAll("li")].map((row) => row.textContent)`, object{"sampleUrls": []string{page}}).Samples[0]
	if string(sample.Data) != `["a","b"]` || sample.Comparison.Verdict != engine.Differs {
		t.Errorf("got %s, %+v", sample.Data, sample.Comparison)
	}
	f.answers("late", page, `["a","b"]`, "browser", "")
}

func TestARedesignFailsUntilTheTemplateIsRegisteredAgain(t *testing.T) {
	t.Parallel()
	for _, taught := range []string{"by a sample", "by a good run"} {
		t.Run(taught, func(t *testing.T) {
			f := newFixture(t, Config{})
			var redesigned atomic.Bool
			f.site.Mux.HandleFunc("/teas", func(w http.ResponseWriter, _ *http.Request) {
				testsite.WriteHTML(w, map[bool]string{false: `<li><b title="8">Sencha</b>`, true: `<li><b data-price="8">Sencha</b>`}[redesigned.Load()])
			})
			request, settings := engine.Request{URL: f.site.URL + "/teas"}, object{"engine": "static"}
			if taught == "by a sample" {
				settings["sampleUrls"] = []string{request.URL}
			}
			f.register("teas", rowsScript, settings)
			f.answers("teas", request.URL, `[{"name":"Sencha","price":"8"}]`, "static", "")
			redesigned.Store(true)
			other := New(f.config)
			defer other.Close()
			if result := other.Run(t.Context(), "teas", request); result.ErrorCode != fault.NotVerified || !strings.Contains(result.Error, "[].price") {
				t.Errorf("another process got %s %s", result.Data, result.Error)
			}
			f.register("teas", rowsScript, settings)
			f.answers("teas", request.URL, `[{"name":"Sencha","price":null}]`, "static", "")
		})
	}
}

func TestAnEndUsersPagesAreNobodyElsesControls(t *testing.T) {
	t.Parallel()
	f := newFixture(t, Config{})
	f.register("teas", rowsScript, object{"engine": "static"})
	private, none := f.site.Page("/orders/ann", `<ul><li><b title="8">Sencha</b></ul>`), f.site.Page("/none", "<ul></ul>")
	ann, bob := f.As(Caller{EndUser: "ann"}), f.As(Caller{EndUser: "bob"})
	ann.Run(t.Context(), "teas", engine.Request{URL: private})
	for caller, succeeds := range map[*App]bool{ann: true, bob: false, f.App: false} {
		if result := caller.Run(t.Context(), "teas", engine.Request{URL: none}); result.Success != succeeds {
			t.Errorf("%q got %s %s", caller.Caller.EndUser, result.Data, result.Error)
		}
	}
	if asked := len(f.site.Requests("/orders/ann")); asked != 2 {
		t.Errorf("the private page was asked for %d times", asked)
	}
}
