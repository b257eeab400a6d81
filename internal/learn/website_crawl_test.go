package learn_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"apimemcp/compiler/site"
	"apimemcp/internal/learn"
	"apimemcp/internal/testsite"
	"apimemcp/runtime/engine"
)

func describe(t *testing.T, f *fixture, url string) *site.Descriptor {
	t.Helper()
	found, warnings, err := learn.DescribeSite(f.Learn, t.Context(),
		&learn.SiteCrawl{Request: engine.Request{URL: url}, HostRate: new(0.0), Settings: site.Settings{Depth: 1, MaxPages: 4}})
	if err != nil || warnings != nil {
		t.Fatal(warnings, err)
	}
	return found
}

const threeLinks = `<a href="/a">A</a> <a href="/b">B</a> <a href="/c">C</a>`

func TestPagesLoadSideBySideAndAreKeptInOrder(t *testing.T) {
	t.Parallel()
	shop, secondAsked := testsite.New(t), make(chan struct{})
	shop.Mux.HandleFunc("/a", func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-secondAsked:
			testsite.WriteHTML(w, "<title>A</title>")
		case <-r.Context().Done():
		}
	})
	answerFirst := sync.OnceFunc(func() { close(secondAsked) })
	shop.Mux.HandleFunc("/b", func(w http.ResponseWriter, _ *http.Request) {
		testsite.WriteHTML(w, "<title>B</title>")
		answerFirst()
	})
	shop.Page("/c", "<title>C</title>")
	var seen []string
	for _, page := range describe(t, newFixture(t), shop.Page("/start", `<title>Start</title><img src="/img/1.png">`+threeLinks)).Pages {
		seen = append(seen, page.ID+" "+page.Title)
	}
	if !slices.Equal(seen, []string{"/start Start", "/a A", "/b B", "/c C"}) {
		t.Error(seen)
	}
	if len(shop.Requests("/img/1.png")) > 0 {
		t.Error("the crawl loaded an image")
	}
}

func TestRobotsAreObeyedUnlessTheOwnerSaysOtherwise(t *testing.T) {
	t.Parallel()
	f, shop := newFixture(t), testsite.New(t)
	shop.Mux.HandleFunc("/robots.txt", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "User-agent: *\nDisallow: /a") })
	shop.Page("/a", "<title>A</title>")
	shop.Page("/start", `<title>Start</title><a href="/a">A</a>`)
	crawl := func(path string, ignores bool) string {
		found, warnings, err := learn.DescribeSite(f.Learn, t.Context(), &learn.SiteCrawl{
			Request: engine.Request{URL: shop.URL + path}, HostRate: new(0.0), Settings: site.Settings{Depth: 1, MaxPages: 4, IgnoreRobots: ignores},
		})
		if err != nil {
			return err.Error()
		}
		return fmt.Sprint(len(found.Pages), " pages ", warnings)
	}
	wantText(t, crawl("/a", false), "does not allow", "--ignore-robots")
	wantText(t, crawl("/start", false), "1 pages", "--ignore-robots")
	if len(shop.Requests("/a")) > 0 {
		t.Error("a disallowed page was loaded")
	}
	wantText(t, crawl("/start", true), "2 pages []")
}

func TestASiteThatSetsACookieGetsOneVisitor(t *testing.T) {
	t.Parallel()
	shop := testsite.New(t)
	for _, name := range []string{"start", "a", "b", "c"} {
		shop.Mux.HandleFunc("/"+name, func(w http.ResponseWriter, r *http.Request) {
			trail := strings.TrimPrefix(r.Header.Get("Cookie"), "trail=") + "/" + name
			w.Header().Set("Set-Cookie", "trail="+trail+"; HttpOnly")
			testsite.WriteHTML(w, "<title>"+trail+"</title>"+threeLinks)
		})
	}
	wantText(t, describe(t, newFixture(t), shop.URL+"/start").Pages[3].Title, "/start/a/b/c")
}

func TestASearchWordThatCostsManyCallsIsPutOff(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	for words, want := range map[string]string{"everywhere seldom": "seldom", "everywhere": "everywhere"} {
		t.Run(words, func(t *testing.T) {
			t.Parallel()
			shop := testsite.New(t)
			shop.Mux.HandleFunc("/find", func(w http.ResponseWriter, r *http.Request) {
				hits := ""
				for _, tea := range []string{"Sencha", "Assam", "Keemun"} {
					hits += fmt.Sprintf(`<li class="hit"><a href="/%s">%[1]s</a> <p>%[1]s is found %s.</p></li>`, tea, r.FormValue("q"))
				}
				testsite.WriteHTML(w, `<ul>`+hits+
					`</ul><script>if (location.search.includes("everywhere")) for (let i = 0; i < 101; i++) fetch("/api/names?" + i)</script>`)
			})
			found := describe(t, f, shop.Page("/start", `<form action="/find"><input type="search" name="q"></form><p>`+words))
			if search := found.Pages[0].Forms[0].Search; search == nil || search.Query != want {
				t.Errorf("the search is %+v", search)
			}
		})
	}
}
