package reader

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"apimemcp/internal/testsite"
	"apimemcp/runtime/browser"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
)

func TestTheBrowserIsUsedWhenThePageNeedsItAndTheReplySaysSo(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	prose := strings.TrimSpace(strings.Repeat("Words of the story. ", 20))
	r.serve("/r/words", 200, "text/plain", "From the API")
	shell := r.Page("/r/shell",
		`<div id=root></div><script>fetch("/r/words").then((r) => r.text()).then((text) => root.attachShadow({mode: "open"}).append(text))</script>`)
	r.Mux.HandleFunc("/r/picky", func(w http.ResponseWriter, request *http.Request) {
		if request.Header.Get("Connection") == "" {
			w.WriteHeader(http.StatusForbidden)
		}
		testsite.WriteHTML(w, "Welcome")
	})
	for address, want := range map[string]string{
		shell:              "From the API",
		r.URL + "/r/picky": "Welcome",
		r.Page("/r/reveal", `<p>`+prose+`</p><article hidden>More</article><script>document.querySelector("article").hidden = false</script>`): prose + "\n\nMore",
		r.Page("/r/refresh", `<meta http-equiv=refresh content="0;url=`+r.At("other.localhost")+`/r/words">`):                                  "From the API",
		r.serve("/r/late", 200, "text/html", "<head><!--"+strings.Repeat("-x", 600)+"--><meta charset=utf-8></head>Thé"):                       "Thé",
		r.Page("/r/deep", strings.Repeat("<span>", 600)+"Deep"):                                                                                "Deep",
	} {
		chunk := Chunk{Content: *r.gives(Request{URL: address}, "browser", want)}
		if notes := chunk.Notes(); len(notes) != 1 || !strings.HasPrefix(notes[0], "The browser was used, because") {
			t.Errorf("%s: %q", address, notes)
		}
	}
	if content := r.gives(Request{URL: shell, NoBrowser: true}, "request", ""); !strings.Contains(content.Warnings[0], "useBrowser") {
		t.Error(content.Warnings)
	}
	r.fails(Request{URL: r.URL + "/r/picky", NoBrowser: true}, fault.HTTP, "403")
	r.fails(Request{URL: r.serve("/r/never", 403, "text/html", "No")}, fault.HTTP, "HTTP 403. Check the URL.")
}

func TestWithNoBrowserInstalled(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.caller.Engine = engine.New(engine.Options{Browser: browser.Options{Executable: filepath.Join(t.TempDir(), "absent")}})
	defer r.caller.Engine.Close()
	if content := r.gives(Request{URL: r.Page("/r/brief", "Brief<script>1</script>")}, "request", "Brief"); len(content.Warnings) != 1 {
		t.Error(content.Warnings)
	}
	r.fails(Request{URL: r.Page("/r/shell", "<script>1</script>")}, fault.BrowserUnavailable, "absent")
	r.fails(Request{URL: r.serve("/r/never", 403, "text/html", "No")}, fault.HTTP, "403")
}

func TestWaitingAndScrolling(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	late := r.Page("/r/late", `<p id=late hidden>Late</p><script>setTimeout(() => late.hidden = false, 200)</script>`)
	r.gives(Request{URL: late, Selector: "#late", SelectorWait: time.Minute}, "browser", "Late")
	r.fails(Request{URL: late, Selector: "#never", SelectorWait: time.Millisecond}, fault.Timeout, "#never")
	r.fails(Request{URL: late, Selector: `"); alert(1`}, fault.InvalidInput, "not a valid")

	feed := r.Page("/r/feed", `<style>p {height: 900px}</style><p>0</p><hr id=end><script>let n = 0;
		new IntersectionObserver(([seen]) => seen.isIntersecting && n < 3 && setTimeout(() => end.insertAdjacentHTML("beforebegin", "<p>" + ++n), `+
		`20)).observe(end)</script>`)
	r.gives(Request{URL: feed, Scroll: true, Format: PlainText}, "browser", "0\n\n1\n\n2\n\n3")

	const data = `{"id":9007199254740993,"name":"é"}`
	r.gives(Request{URL: r.serve("/r/json", 200, "application/json", data), Format: JSON, Browser: true}, "browser", data)
}

func TestClosingTheBrowserSparesCallsInFlight(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.caller.Engine = engine.New(engine.Options{})
	defer r.caller.Engine.Close()
	r.Mux.HandleFunc("/r/held", func(w http.ResponseWriter, _ *http.Request) {
		if _, err := r.try(Request{URL: "about:blank", CloseBrowser: true}); err != nil || !r.caller.Engine.Browser.Ready() {
			t.Errorf("the browser was closed under a call: %v", err)
		}
		testsite.WriteHTML(w, "Done")
	})
	if content := r.gives(Request{URL: r.URL + "/r/held", Browser: true}, "browser", "Done"); content.Warnings != nil {
		t.Error(content.Warnings)
	}
	testsite.Eventually(t, "the browser closes", func() bool { return !r.caller.Engine.Browser.Ready() })
}

func TestAPageWhoseRequestFailsIsNoContent(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.serve("/r/api", 500, "text/plain", "Broken")
	const load = `<div id=root>Loading…</div><script>fetch("/r/api").then((r) => r.json()).then((text) => (root.textContent = text))</script>`
	r.fails(Request{URL: r.Page("/r/app", load)}, fault.HTTP, "/r/api was answered with HTTP 500")
	long := r.Page("/r/story", strings.Repeat("<p>Words of the story.", 400)+load)
	if content := r.fetch(Request{URL: long, Browser: true}); !strings.Contains(strings.Join(content.Warnings, " "), "HTTP 500") {
		t.Errorf("the warnings are %q", content.Warnings)
	}
}
