package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"apimemcp/internal/testsite"
)

const (
	listPages, rowsPerPage = 40, 50
	// datasetConcurrency is Scrapy's default.
	datasetConcurrency = "16"

	listScript = `[...document.querySelectorAll('.product')].map((product) => ({
  name: product.querySelector('h2').textContent,
  price: Number(product.querySelector('.price').textContent.slice(1)),
  url: product.querySelector('a').href,
}))`
	detailScript = `({
  sku: document.querySelector('.sku').textContent,
  stock: Number(document.querySelector('.stock').textContent),
  description: document.querySelector('.description').textContent,
  specs: Object.fromEntries([...document.querySelectorAll('.specs tr')]
    .map((line) => [line.querySelector('th').textContent, line.querySelector('td').textContent])),
})`
)

var unlimited = []string{"--concurrency", datasetConcurrency, "--host-concurrency", datasetConcurrency, "--host-rate", "0"}

// newCatalogue serves a shop's list pages and product pages, which are made beforehand so that serving them costs little.
func newCatalogue() *httptest.Server {
	var menu strings.Builder
	for i := range 40 {
		fmt.Fprintf(&menu, `<li class="menu-item"><a href="/section/%d">Section %[1]d</a></li>`, i)
	}
	pages := map[string]string{}
	add := func(path, title, main string) {
		pages[path] = fmt.Sprintf(`<html lang="en"><head><title>%s</title><link rel="stylesheet" href="/style.css"></head><body><nav><ul>%s</ul></nav>`+
			`<main><h1>%[1]s</h1>%[3]s</main><footer><p>Prices include tax.</p></footer></body></html>`, title, &menu, main)
	}
	for page := 1; page <= listPages; page++ {
		var list strings.Builder
		for n := (page-1)*rowsPerPage + 1; n <= page*rowsPerPage; n++ {
			fmt.Fprintf(&list, `<article class="product"><a href="/product/%d"><img src="/img/%[1]d.png" alt=""><h2>Café %[1]d</h2></a>`+
				`<span class="price">$%[1]d.50</span></article>`, n)
			var specs strings.Builder
			for i := range 8 {
				fmt.Fprintf(&specs, `<tr><th>Feature %d</th><td>%d g</td></tr>`, i, n*i)
			}
			add(fmt.Sprint("/product/", n), fmt.Sprint("Café ", n), fmt.Sprintf(`<p>No. <span class="sku">C-%05d</span>, <span class="stock">%d</span> left</p>`+
				`<p class="description">%s</p><table class="specs">%s</table>`, n, n%17, strings.Repeat(fmt.Sprintf("Roasted in batch %d. ", n), 20), &specs))
		}
		if page < listPages {
			fmt.Fprintf(&list, `<a class="next" href="/list/%d">Next</a>`, page+1)
		}
		add(fmt.Sprint("/list/", page), "Coffee", list.String())
	}
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if page, ok := pages[r.URL.Path]; ok {
			w.Header().Set("Content-Length", strconv.Itoa(len("<!doctype html>")+len(page)))
			testsite.WriteHTML(w, page)
		} else {
			http.NotFound(w, r)
		}
	}))
}

func wholeDataset(l *lab) {
	site := newCatalogue()
	defer site.Close()
	start, file := site.URL+"/list/1", l.path("dataset.jsonl")
	detail := l.register(workload{id: "detail", script: detailScript}, "static", "--url-pattern", "/product/*")
	list := l.register(workload{id: "list", script: listScript}, "static",
		"--paginate", fmt.Sprintf(`{"next": "a.next", "maxPages": %d}`, listPages), "--follow", fmt.Sprintf(`{"field": "url", "template": %q}`, detail))
	run := []string{l.path("apimemcp"), "--workspace", l.dir, "run", list, start}
	ways := []struct {
		name  string
		words []string
		taken turns
		mb    float64
	}{
		// Debian's packages are for its own Python.
		{name: "Scrapy", words: []string{"/usr/bin/python3", benchFile("rivals/spider.py"), start, datasetConcurrency}},
		{name: "Crawlee, with Cheerio", words: []string{"node", benchFile("rivals/crawlee.mjs"), start, datasetConcurrency}},
		{name: "`apimemcp run --out`, static", words: slices.Concat(run, unlimited, []string{"--out"})},
	}
	var want []string
	for range l.fewRounds() {
		for i := range ways {
			contestant := &ways[i]
			turn, mb := l.withPeak(append(contestant.words, file)...)
			contestant.taken, contestant.mb = append(contestant.taken, turn), max(contestant.mb, mb)
			got := sortedRows(file)
			if want == nil {
				want = got
			}
			if len(got) != listPages*rowsPerPage || !slices.Equal(got, want) {
				check(fmt.Errorf("%s gave %d rows, or other rows than Scrapy: %.500s", contestant.name, len(got), got))
			}
			check(os.Remove(file))
			time.Sleep(rest)
		}
	}
	heading(fmt.Sprintf("%d list pages and their %d details into one file, %s at a time, whole process", listPages, listPages*rowsPerPage, datasetConcurrency),
		"Way", "Milliseconds (times faster)", "Peak MB")
	for _, contestant := range ways {
		row(contestant.name, against(ways[0].taken, contestant.taken), figure(contestant.mb))
	}
}

// sortedRows spells each line of a file in one way, since the rivals keep no order.
func sortedRows(file string) (rows []string) {
	for line := range strings.Lines(string(must(os.ReadFile(file)))) {
		var value any
		check(json.Unmarshal([]byte(line), &value))
		rows = append(rows, string(must(json.Marshal(value))))
	}
	slices.Sort(rows)
	return rows
}
