package read_test

import (
	"net/http"
	"testing"

	"apimemcp/internal/access"
	"apimemcp/internal/app"
	"apimemcp/internal/read"
	"apimemcp/internal/read/screenshot"
	"apimemcp/internal/read/sitemap"
	"apimemcp/internal/testsite"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
)

func TestScreenshotSessionsAreEachCallersOwn(t *testing.T) {
	t.Parallel()
	f := newFixture(t, access.Config{})
	f.Site.Mux.HandleFunc("/visits", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Set-Cookie", "sid=open-sesame; HttpOnly")
		testsite.WriteHTML(w, `<script>document.title = "`+r.Header.Get("Cookie")+`|" + (localStorage.n += "x"); console.error(document.title)</script>`)
	})
	work := read.Screenshots{
		Request: screenshot.Request{Request: engine.Request{URL: f.Site.URL + "/visits"}, Widths: []int{375}, WaitFor: "load"}, Session: "../shop",
	}
	ada := f.As(access.Caller{EndUser: "a"})
	for _, visit := range []struct {
		by            *app.App
		title, logged string
	}{{ada, "|undefinedx", "|undefinedx"}, {ada, "sid=open-sesame|undefinedxx", "sid=REDACTED|REDACTEDx"}, {f.App, "|undefinedx", "|undefinedx"}} {
		result, err := visit.by.Read.Screenshot(t.Context(), work)
		if err != nil {
			t.Fatal(err)
		}
		if result.Screenshots[0].Title != visit.title || result.Diagnostics[0].Message != visit.logged {
			t.Errorf("got %q and %+v, want %+v", result.Screenshots[0].Title, result.Diagnostics, visit)
		}
	}
	if first, second := ada.Read.ForgetScreenshotSession(work.Session), ada.Read.ForgetScreenshotSession(work.Session); first != nil || second == nil {
		t.Errorf("forgetting twice gave %v and %v", first, second)
	}
	work.Profile = ada.OutputDir("profile")
	if _, err := ada.Read.Screenshot(t.Context(), work); fault.CodeOf(err) != fault.Denied {
		t.Errorf("a remote caller's profile: %v", err)
	}
}

func TestMapOfAnAppUsesTheBrowser(t *testing.T) {
	t.Parallel()
	f := newFixture(t, access.Config{})
	address := f.Site.Page("/app/",
		`<body><script>document.body.innerHTML = location.pathname === "/app/" ? '<a href="one">One</a>' : '<a href="two">Two</a>'</script>`)
	found, err := f.Read.MapSite(t.Context(), read.Crawl{Request: engine.Request{URL: address}}, sitemap.Options{})
	if err != nil {
		t.Fatal(err)
	}
	wantText(t, found, `"engine":"browser"`, `"count":3`, `/app/two","title":"Two"`)
}
