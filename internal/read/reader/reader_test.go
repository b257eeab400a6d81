package reader

import (
	"encoding/base64"
	"net/http"
	"strings"
	"testing"
	"time"

	"apimemcp/internal/testsite"
	"apimemcp/runtime/fault"
)

func TestFormats(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	const source = `<h1>Café</h1><p>See <a href="/more">more</a>.`
	page := r.Page("/r/page", source)
	r.gives(Request{URL: page}, "request", "# Café\n\nSee [more]("+r.URL+"/more).")
	r.gives(Request{URL: page, Format: PlainText}, "request", "Café\n\nSee more.")
	r.gives(Request{URL: page, Format: HTML}, "request", "<!doctype html>"+source)
	r.gives(Request{URL: page, Format: Text}, "request", "<!doctype html>"+source)
	r.fails(Request{URL: page, Format: JSON}, fault.Unsupported, "valid JSON")

	data := `{"b":9007199254740993,"pad":"` + strings.Repeat("x", 2000) + `","a":"<é>"}`
	r.gives(Request{URL: r.serve("/r/json", 200, "application/json", "\ufeff"+data), Format: JSON}, "request", data)
	r.gives(Request{URL: r.serve("/r/mislabelled", 200, "text/html", data), Format: JSON}, "request", data)
	r.gives(Request{URL: r.serve("/r/utf16", 200, "text/plain", "\xff\xfea\x00\xe9\x00")}, "request", "aé")
	r.gives(Request{URL: r.serve("/r/gbk", 200, "text/html; charset=gbk", "<p>\xb2\xe8")}, "request", "茶")

	const image = "\x89PNG\r\n\x1a\n\x00\xff"
	picture := r.serve("/r/png", 200, "image/png", image)
	r.fails(Request{URL: picture}, fault.Unsupported, "raw")
	r.gives(Request{URL: picture, Raw: true}, "request", base64.StdEncoding.EncodeToString([]byte(image)))
}

func TestArticle(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	prose := strings.TrimSpace(strings.Repeat("Tea is picked by hand, dried in the sun, and sold in spring. ", 12))
	page := r.Page("/r/story", `<title>How tea is made in the hills</title><meta name=author content="The desk"><meta property="og:site_name" content=Leaves>
		<nav><a href=/>Home</a></nav><article><p>`+prose+`<pre><code class=language-sh>brew</code></pre></article><footer>Imprint</footer>`)
	content := r.gives(Request{URL: page, Article: true, Metadata: true}, "request", "# How tea is made in the hills\n\n"+prose+"\n\n```sh\nbrew\n```")
	if m := content.Metadata; m.Byline != "The desk" || m.SiteName != "Leaves" || !m.IsReaderable || m.Length < len(prose) {
		t.Errorf("%+v", m)
	}
	if whole := r.fetch(Request{URL: page, Metadata: true}); whole.Metadata == nil || !strings.Contains(whole.Text, "Imprint") {
		t.Errorf("metadata alone gives %+v", whole)
	}

	menu := r.Page("/r/menu", `<nav><a href=/>Home</a></nav>`)
	if content := r.gives(Request{URL: menu, Article: true, Format: PlainText}, "request", "Home"); len(content.Warnings) != 1 {
		t.Error(content.Warnings)
	}
	r.fails(Request{URL: menu, Article: true, ArticleOnly: true}, fault.Unsupported, "no article")
}

func TestARedirectToAnAttachedPDFGivesItsText(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Mux.HandleFunc("/r/file", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/octet-stream")
		w.Header().Set("Content-Disposition", "attachment; filename=report")
		_, _ = w.Write(testsite.PDF("Annual report"))
	})
	link := r.redirect("/r/report", r.At("files.localhost")+"/r/file")
	for _, inBrowser := range []bool{false, true} {
		r.gives(Request{URL: link, Browser: inBrowser}, "request", "## Page 1 of 1\n\nAnnual report")
	}
}

func TestWallsAndErrorsAreNotContent(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	form := r.Page("/r/login", `<title>Sign in</title><form><input name=user><input type=password></form>`)
	r.fails(Request{URL: r.redirect("/r/private", form)}, fault.LoginRequired, "sign-in form")
	r.fails(Request{URL: r.Page("/r/check", `<title>Just a moment...</title><script>1</script>`)}, fault.Blocked, "bot check")
	r.fails(Request{URL: r.serve("/r/gone", 404, "text/html", "<h1>No</h1>")}, fault.HTTP, "HTTP 404. Check the URL.")
	r.fails(Request{URL: r.serve("/r/api", 401, "application/json", "{}"), Format: JSON}, fault.LoginRequired, "401")
	r.fails(Request{URL: r.redirect("/r/loop", "/r/loop"), MaxRedirects: new(2)}, fault.Network, "more than 2 times")
	if asked := len(r.Requests("/r/loop")); asked != 3 {
		t.Errorf("%d requests", asked)
	}
	r.Mux.HandleFunc("/r/slow", func(_ http.ResponseWriter, request *http.Request) { <-request.Context().Done() })
	r.fails(Request{URL: r.URL + "/r/slow", Timeout: 20 * time.Millisecond}, fault.Timeout, "20ms")
}

func TestBadRequestsSendNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	page := r.Page("/r/page", "x")
	for says, request := range map[string]Request{
		"absolute":     {URL: "about:blank"},
		"format":       {URL: page, Format: "pdf"},
		"timeout":      {URL: page, Timeout: -1},
		"maxRedirects": {URL: page, MaxRedirects: new(-1)},
		"useNodeFetch": {URL: page, Browser: true, NoBrowser: true},
		"line break":   {URL: page, Headers: map[string]string{"X-A": "1\r\nX-B: 2"}},
		"name":         {URL: page, Headers: map[string]string{"X A": "1"}},
		"Host":         {URL: page, Headers: map[string]string{"host": "other.localhost"}},
		"proxy":        {URL: page, Proxy: "ftp://127.0.0.1"},
	} {
		r.fails(request, fault.InvalidInput, says)
	}
	if asked := r.Requests("/r/page"); asked != nil {
		t.Error(asked)
	}
}

func TestRetryAfterIsHeededOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Mux.HandleFunc("/r/busy", func(w http.ResponseWriter, _ *http.Request) {
		if len(r.Requests("/r/busy")) < 3 {
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
		}
		testsite.WriteHTML(w, "served")
	})
	r.fails(Request{URL: r.URL + "/r/busy", NoDelay: true}, fault.HTTP, "429")
	r.gives(Request{URL: r.URL + "/r/busy"}, "request", "served")
}
