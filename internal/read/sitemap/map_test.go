package sitemap

import (
	"compress/gzip"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"testing"
	"time"

	"apimemcp/internal/testsite"
	"apimemcp/runtime/batch"
	"apimemcp/runtime/crawl"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/web"
)

func ground(t *testing.T, address string, exclude ...string) *crawl.Site {
	start, _ := web.ParseURL(address)
	client := web.NewClient()
	t.Cleanup(client.Close)
	session := client.Session(web.Access{Site: start})
	return &crawl.Site{Start: start, Web: session, Hosts: batch.NewHosts(4, 0), Exclude: exclude, Log: slog.New(slog.DiscardHandler)}
}

func newTown(t *testing.T) *testsite.Site {
	site := testsite.New(t)
	site.Mux.Handle("/robots.txt", testsite.Text("\ufeffUser-agent: *\nDisallow: /t/private\nSitemap: "+site.URL+"/t/index.xml"))
	site.Mux.Handle("/t/index.xml",
		testsite.Text(`<sitemapindex><sitemap><loc>/t/index.xml</loc></sitemap><sitemap><loc>/t/pages.xml.gz</loc></sitemap></sitemapindex>`))
	site.Mux.Handle("/t/pages.xml.gz", testsite.Text(zipped(strings.ReplaceAll(
		`<urlset><url><loc>@/t/orphan</loc></url><url><loc>@/t/a</loc></url><url><loc>@/t/private/2</loc></url><url><loc>http://other.test/</loc></url></urlset>`,
		"@", site.URL))))
	site.Page("/t/{$}", `<a href="a#top">A</a><a href="a?utm_source=x">A</a><a href="old">Old</a><a href="exit">Bye</a><a href="private">P</a>`+
		`<a href="gone">G</a><a href="terms.pdf">T</a>
<a href="logout">Log out</a><a href="7"><i></i></a><a href="7">Delete</a><a href="calendar">Calendar</a><a href="mailto:a@shop.test">M</a><a href="`+
		site.At("localhost")+`/t/elsewhere">E</a>`)
	site.Page("/t/a", `<title>Page A</title><base href="/t/deep/"><a href="b">B</a>`)
	site.Page("/t/deep/b", `<a href="c">C</a>`)
	site.Page("/t/deep/c", `end`)
	site.Page("/t/new", `new`)
	site.Page("/t/calendar", `<a href="?month=2">»</a>`)
	site.Mux.Handle("/t/old", http.RedirectHandler("/t/new", http.StatusMovedPermanently))
	site.Mux.Handle("/t/exit", http.RedirectHandler("/t/logout", http.StatusFound))
	return site
}

func TestCrawlDelayIsKept(t *testing.T) {
	site := testsite.New(t)
	site.Mux.Handle("/robots.txt", testsite.Text("User-agent: other\nCrawl-delay: 99\nDisallow:\n\nUser-agent: *\nCRAWL-DELAY: 0.1"))
	site.Page("/slow/", `<a href="a">A</a><a href="b">B</a><a href="c">C</a>`)
	began := time.Now()
	found, err := Make(t.Context(), ground(t, site.URL+"/slow/"), Options{NoSitemaps: true})
	if took := time.Since(began); err != nil || found.PagesLoaded != 4 || took < 300*time.Millisecond {
		t.Errorf("got %+v in %v: %v", found, took, err)
	}
}

func TestMap(t *testing.T) {
	for want, options := range map[string]Options{
		"complete: / /a /terms.pdf /calendar /orphan /deep/b /new /deep/c": {Depth: new(50)},
		"depth: / /a /terms.pdf /calendar /orphan /deep/b /new":            {},
		"depth: / /orphan /a": {Depth: new(0)},
		"limit: / /a":         {Limit: 2},
		"maxPages: / /a /old /exit /gone /terms.pdf /calendar /deep/b": {MaxPages: 2, NoSitemaps: true},
		"complete: /deep/b /deep/c":                                    {Depth: new(9), Filter: []string{"DEEP/*"}},
	} {
		site := newTown(t)
		found, err := Make(t.Context(), ground(t, site.URL+"/t/"), options)
		if err != nil {
			t.Fatal(err)
		}
		got := string(found.StoppedReason) + ":"
		for _, entry := range found.URLs {
			got += " " + strings.TrimPrefix(entry.URL, site.URL+"/t")
		}
		if got != want || found.Count != len(found.URLs) || found.Warnings != nil {
			t.Errorf("got %s\nwant %s\n%+v", got, want, found)
		}
		for path := range strings.FieldsSeq("logout 7 private terms.pdf elsewhere") {
			if site.Requests("/t/"+path) != nil {
				t.Errorf("%s was followed", path)
			}
		}
		if len(site.Requests("/t/calendar")) > 1 || len(site.Requests("/robots.txt")) != 1 {
			t.Error("the calendar was paged, or robots.txt read again")
		}
	}
}

func TestMapFailsClearly(t *testing.T) {
	site, down := newTown(t), testsite.New(t)
	down.Mux.HandleFunc("/robots.txt", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) })
	for address, want := range map[string]fault.Code{site.URL + "/t/private": fault.Denied, site.URL + "/t/gone": fault.HTTP, down.URL + "/t/": fault.HTTP} {
		if _, err := Make(t.Context(), ground(t, address), Options{}); fault.CodeOf(err) != want {
			t.Errorf("%s: got %v, want %s", address, err, want)
		}
	}
	if site.Requests("/t/private") != nil || down.Requests("/t/") != nil {
		t.Error("a forbidden page was asked for")
	}
}

func TestMapKeepsToTheHostLimitAndItsTime(t *testing.T) {
	site := testsite.New(t)
	site.Mux.HandleFunc("/t/slow", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	var links strings.Builder
	for i := range 20 {
		fmt.Fprintf(&links, `<a href="slow?n=%d">`, i)
	}
	slow := ground(t, site.Page("/t/start", links.String()), "n=19$")
	slow.Hosts = batch.NewHosts(2, 0)
	found, err := Make(t.Context(), slow, Options{Timeout: 2 * time.Second})
	if asked := len(site.Requests("/t/slow")); err != nil || found.StoppedReason != crawl.AtTimeout || found.Count != 20 || asked != 2 {
		t.Errorf("got %+v, %v after %d requests", found, err, asked)
	}
}

func zipped(text string) string {
	var packed strings.Builder
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write([]byte(text))
	_ = writer.Close()
	return packed.String()
}
