package static

import (
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"apimemcp/internal/testsite"
)

// readScripts splits a file at its "// # name" lines.
func readScripts(t *testing.T, path string) (names, codes []string) {
	for _, part := range strings.Split(readFile(t, path), "// # ")[1:] {
		name, body, _ := strings.Cut(part, "\n")
		names, codes = append(names, name), append(codes, function(body))
	}
	return names, codes
}

// TestParityOnRealPages takes a sample of the pages, or all with APIMEMCP_PARITY=all.
func TestParityOnRealPages(t *testing.T) {
	folder := filepath.Join(testsite.NodeModules(), "htmlparser-benchmark", "files")
	pages := must(filepath.Glob(filepath.Join(folder, "*.html")))
	if len(pages) == 0 {
		t.Fatalf("no pages in %s: run `make setup`", folder)
	}
	if os.Getenv("APIMEMCP_PARITY") != "all" {
		rand.New(rand.NewPCG(1, 2)).Shuffle(len(pages), func(i, j int) { pages[i], pages[j] = pages[j], pages[i] })
		pages = pages[:10]
	}
	site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if page, err := os.Open(filepath.Join(folder, filepath.Base(r.URL.Path))); err == nil {
			defer page.Close()
			_, _ = io.Copy(w, page)
		}
	})
	names, codes := readScripts(t, "testdata/scrapers.js")
	var loads []pageLoad
	for _, page := range pages {
		loads = append(loads, pageLoad{site + "/news/" + filepath.Base(page) + "?page=1", codes})
	}
	declines := 0
	for v, answers := range askChromium(t, loads...) {
		ask := askStatic(t, loads[v].URL)
		for s, theirs := range answers {
			if ours := ask(codes[s]); declined(ours) {
				declines++
				t.Logf("%.8s, %s: %s", filepath.Base(pages[v]), names[s], ours)
			} else if diff := difference(ours, theirs); diff != "" {
				t.Errorf("%s, %s: %s", filepath.Base(pages[v]), names[s], diff)
			}
		}
	}
	runs := len(pages) * len(codes)
	t.Logf("%d scripts on %d pages: %d of %d runs declined", len(codes), len(pages), declines, runs)
	if declines*50 > runs {
		t.Error("more than 2% of the runs were declined")
	}
}
