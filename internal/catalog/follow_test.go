package catalog_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"apimemcp/internal/access"
	"apimemcp/internal/app/apptest"
	"apimemcp/internal/testsite"
	"apimemcp/runtime/engine"
)

func TestAListStaysInStepWithWhatItFollows(t *testing.T) {
	t.Parallel()
	f := apptest.New(t, access.Config{})
	page := f.Site.Page("/teas", `<a href="/tea/1">1</a><a href="/tea/2">2</a><a href="/tea/3">3</a><a href="/tea/4">4</a>`)
	f.Site.Mux.HandleFunc("/tea/{n}", func(w http.ResponseWriter, r *http.Request) {
		testsite.WriteHTML(w, fmt.Sprintf("<h1>Tea %s</h1>", r.PathValue("n")))
	})
	const links = `[...document.querySelectorAll('a')].map((a) => ({url: a.getAttribute('href')}))`
	refused := func(id, source string, settings map[string]any, want string) {
		t.Helper()
		if _, err := f.Catalog.Register(t.Context(), f.Registration(id, source, settings)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
	following := func(field string) map[string]any {
		return map[string]any{"engine": "static", "sampleUrls": []string{page}, "follow": map[string]string{"field": field, "template": "tea"}}
	}
	refused("teas", links, following("url"), `No registered template with templateId "tea"`)
	f.Register("tea", `({name: document.querySelector('h1').textContent})`, map[string]any{"engine": "static"})
	refused("teas", links, following("link"), `The rows have no field "link"`)

	sample := f.Register("teas", links, following("url")).Samples[0]
	if !sample.Truncated || !strings.Contains(string(sample.Data), `"name":"Tea 1"`) || f.Site.Requests("/tea/4") != nil {
		t.Errorf("the sample is %s %s", sample.Data, sample.Error)
	}

	f.Register("tea", `({title: document.querySelector('h1').textContent})`, nil)
	if result := f.Run(t.Context(), "teas", engine.Request{URL: page}); !strings.HasSuffix(string(result.Data), `{"url":"/tea/4","title":"Tea 4"}]`) {
		t.Errorf("got %s %s", result.Data, result.Error)
	}
	if drift, err := f.Catalog.Drift(); err != nil || drift.Paths() != nil || drift.Broken != nil {
		t.Errorf("the list's programs were not generated again: %+v %v", drift, err)
	}

	refused("tea", `document.forms[0].submit()`, map[string]any{"engine": "browser"}, `"teas" follows "tea" and would stop working`)
	refused("tea", links, map[string]any{"follow": map[string]string{"field": "url", "template": "teas"}}, "tea → teas → tea")
	if err := f.Catalog.Remove("tea"); err == nil || !strings.Contains(err.Error(), `"teas" follows "tea"`) {
		t.Errorf("got %v", err)
	}
	first, _ := f.Catalog.Load("teas")
	if again, err := f.Catalog.Load("teas"); err != nil || again != first {
		t.Errorf("the template was linked again: %v", err)
	}
}
