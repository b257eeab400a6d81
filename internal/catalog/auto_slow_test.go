//go:build slow

package catalog_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"apimemcp/internal/access"
	"apimemcp/internal/testsite"
	"apimemcp/runtime/engine"
)

func TestSlowMostOfThePythonLibraryRunsStaticAfterThreeSamples(t *testing.T) {
	docs := httptest.NewServer(http.FileServer(http.Dir(testsite.PythonDocs())))
	defer docs.Close()
	library := docs.URL + "/library/"
	f := newFixture(t, access.Config{})
	f.Register("docs", `({
		title: document.querySelector('h1').textContent,
		functions: [...document.querySelectorAll('dl.py > dt[id]')].map((term) => ({
			name: term.id,
			summary: term.parentElement.querySelector('dd > p')?.textContent ?? null,
			url: term.querySelector('a.headerlink').href,
		})),
	})`, object{"engine": "auto", "sampleUrls": []string{library + "json.html", library + "math.html", library + "csv.html"}})
	pages, err := os.ReadDir(filepath.Join(testsite.PythonDocs(), "library"))
	static := 0
	for _, page := range pages {
		result := f.Run(t.Context(), "docs", engine.Request{URL: library + page.Name()})
		if !result.Success {
			t.Errorf("%s: %s", page.Name(), result.Error)
		} else if result.Meta.Engine == staticSays {
			static++
		}
	}
	if t.Logf("%d of %d pages ran static", static, len(pages)); err != nil || len(pages) < 300 || static*10 < len(pages)*9 {
		t.Errorf("want 90%% of over 300 pages (%v)", err)
	}
}
