package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/PuerkitoBio/goquery"

	"apimemcp/internal/testsite"
)

// workload is some pages and the same extraction written for each way.
type workload struct {
	id, title string
	paths     []string
	script    string
	// ready is the selector that a rival must be told to wait for, if any.
	ready   string
	goquery func(page *goquery.Document, base *url.URL) any
	real    bool
	// isSampled has the template registered with three pages as samples, whatever its engine.
	isSampled bool
}

func corpusDir() string {
	return filepath.Join(testsite.NodeModules(), "htmlparser-benchmark", "files")
}

func newSite() *httptest.Server {
	mux := http.NewServeMux()
	var shops sync.Map
	mux.HandleFunc("/shop/{n}", func(w http.ResponseWriter, r *http.Request) {
		n, _ := strconv.Atoi(r.PathValue("n"))
		page, _ := shops.LoadOrStore(n, sync.OnceValue(func() string { return testsite.Shop(n) }))
		testsite.WriteHTML(w, page.(func() string)())
	})
	mux.HandleFunc("/app.js", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Type", "text/javascript") })
	mux.HandleFunc("/style.css", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Type", "text/css") })
	mux.Handle("/python/", http.StripPrefix("/python/", http.FileServer(http.Dir(testsite.PythonDocs()))))
	mux.HandleFunc("/news/{file}", func(w http.ResponseWriter, r *http.Request) {
		// Their scripts and styles are on hosts that a benchmark may not ask.
		w.Header().Set("Content-Security-Policy", "default-src 'none'")
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		http.ServeFileFS(w, r, os.DirFS(corpusDir()), r.PathValue("file"))
	})
	addForm(mux)
	addSized(mux)
	return httptest.NewServer(mux)
}

func shop(items int) workload {
	return workload{
		id: fmt.Sprint("shop", items), title: fmt.Sprintf("%d items", items), paths: []string{fmt.Sprint("/shop/", items)}, script: testsite.ShopScript,
		goquery: func(page *goquery.Document, base *url.URL) any {
			type product struct {
				ID    string  `json:"id"`
				Name  string  `json:"name"`
				Price float64 `json:"price"`
				URL   string  `json:"url"`
			}
			return goquery.Map(page.Find(".product"), func(_ int, item *goquery.Selection) product {
				return product{
					ID:    item.AttrOr("data-id", ""),
					Name:  strings.TrimSpace(item.Find(".name").Text()),
					Price: must(strconv.ParseFloat(item.Find(".price").Text()[1:], 64)),
					URL:   must(base.Parse(item.Find("a").AttrOr("href", ""))).String(),
				}
			})
		},
	}
}

// realPages takes count pages, evenly spaced, from a folder served at prefix.
func realPages(id, title, dir, prefix string, count int) workload {
	files := must(filepath.Glob(filepath.Join(dir, "*.html")))
	w := workload{id: id, title: title, real: true, script: `({
  title: document.title,
  headings: [...document.querySelectorAll('h1, h2, h3')].map((heading) => heading.textContent.trim()),
  links: [...document.querySelectorAll('a[href]')].map((link) => link.getAttribute('href')),
})`}
	for i := range count {
		w.paths = append(w.paths, prefix+filepath.Base(files[i*len(files)/count]))
	}
	w.goquery = func(page *goquery.Document, _ *url.URL) any {
		return map[string]any{
			"title":    page.Find("title").First().Text(),
			"headings": page.Find("h1, h2, h3").Map(func(_ int, heading *goquery.Selection) string { return strings.TrimSpace(heading.Text()) }),
			"links":    page.Find("a[href]").Map(func(_ int, link *goquery.Selection) string { return link.AttrOr("href", "") }),
		}
	}
	return w
}
