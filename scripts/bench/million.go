package main

import (
	"bufio"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"apimemcp/internal/testsite"
)

const shelves, partsPerShelf = 1000, 1000

// newWarehouse has a million tiny pages, which its list and its sitemaps both lead to.
func newWarehouse() *httptest.Server {
	lines := func(line string, first, count int) string {
		var text strings.Builder
		for n := range count {
			fmt.Fprintf(&text, line, first+n)
		}
		return text.String()
	}
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		kind, number, _ := strings.Cut(r.URL.Path[1:], "/")
		n, _ := strconv.Atoi(number)
		const perSitemap = 50_000
		switch site := "http://" + r.Host; kind {
		case "":
			testsite.WriteHTML(w, `<title>Warehouse</title><a href="/part/0">The first part</a>`)
		case "part":
			testsite.WriteHTML(w, "<title>Part "+number+"</title><b>"+number+"</b>")
		case "shelf":
			page := lines(`<li><a href="/part/%d">Part</a>`, n*partsPerShelf, partsPerShelf)
			if n+1 < shelves {
				page += fmt.Sprintf(`</li><a rel="next" href="/shelf/%d">Next</a>`, n+1)
			}
			testsite.WriteHTML(w, page)
		case "sitemap.xml":
			fmt.Fprint(w, "<sitemapindex>", lines("<sitemap><loc>"+site+"/sitemap/%d</loc></sitemap>", 0, shelves*partsPerShelf/perSitemap), "</sitemapindex>")
		case "sitemap":
			fmt.Fprint(w, "<urlset>", lines("<url><loc>"+site+"/part/%d</loc></url>", n*perSitemap, perSitemap), "</urlset>")
		default:
			http.NotFound(w, r)
		}
	}))
}

func million(l *lab) {
	const parts = shelves * partsPerShelf
	site := newWarehouse()
	defer site.Close()
	part := l.register(workload{id: "part", script: `({number: Number(document.querySelector('b').textContent)})`}, "static", "--url-pattern", "/part/*")
	shelf := l.register(workload{id: "shelf", script: `[...document.querySelectorAll('li a')].map((link) => ({url: link.href}))`}, "static",
		"--paginate", fmt.Sprintf(`{"next": "[rel=next]", "maxPages": %d}`, shelves), "--follow", fmt.Sprintf(`{"field": "url", "template": %q}`, part))
	var urls []byte
	for n := range parts {
		urls = fmt.Appendf(urls, "%s/part/%d\n", site.URL, n)
	}
	check(os.WriteFile(l.path("urls.txt"), urls, 0o600))
	file := l.path("million.jsonl")
	heading("A million pages into one file", "Command", "Peak MB")
	for _, way := range []struct {
		name  string
		words []string
	}{
		{"`run --urls`", []string{"run", part, "--urls", l.path("urls.txt")}},
		{"`run` of a list that follows", []string{"run", shelf, site.URL + "/shelf/0"}},
		{"`crawl`", []string{"crawl", site.URL, "--template", part, "--max-pages", strconv.Itoa(parts)}},
	} {
		if !strings.Contains(way.name, l.feature) {
			continue
		}
		row(way.name, figure(l.peakMB(slices.Concat([]string{l.path("apimemcp"), "--workspace", l.dir}, way.words, unlimited, []string{"--out", file})...)))
		rows, count := must(os.Open(file)), 0
		for lines := bufio.NewScanner(rows); lines.Scan() && gjson.Get(lines.Text(), "number").Raw == strconv.Itoa(count); {
			count++
		}
		if _, _ = rows.Close(), os.Remove(file); count != parts {
			check(fmt.Errorf("%s: row %d is wrong or missing", way.name, count))
		}
	}
}
