package reader

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"apimemcp/internal/testsite"
)

func TestLinkedSheetsAreApplied(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.serve("/r/css/a.css", 200, "text/css", `@import url(b.css); .card span {display: block} .row {display: flex} .old {text-decoration: line-through}
		.euro::before {content: "\20ac"} .ghost {visibility: hidden} .ghost b {visibility: visible} ol {list-style: lower-alpha}`)
	r.serve("/r/css/b.css", 200, "text/css", `@import "a.css"; .off, .card span {display: none} .cents {position: relative; top: -4px; font-size: 9px}`)
	r.serve("/r/print.css", 200, "text/css", `p {display: none}`)
	address := r.Page("/r/styled", `<link rel=stylesheet href=css/a.css><link rel=stylesheet href=print.css media=print>
		<div class=card><span>Hall 3</span><span>40 seats</span></div><p class=row><b>1</b><x-a>2</x-a><p><span class=old>20</span>
		<span class=euro>15</span><span class=cents>99</span><span class=off>9</span><p class=ghost>no <b>yes</b>
		<ol><li>Due <input id=due></ol><script>due.value = 742</script>`)
	const want = "Hall 3\n40 seats\n\n1 2\n\n~~20~~ €15^99\n\nyes\n\na. Due"
	r.gives(Request{URL: address, NoBrowser: true, Format: PlainText}, "request", want)
	r.gives(Request{URL: address, Browser: true, Format: PlainText}, "browser", want+" 742")
}

func TestASheetThatFailsIsAWarning(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Mux.HandleFunc("/r/a.css", func(w http.ResponseWriter, request *http.Request) {
		if key := request.Header.Get("X-Key"); key != "" {
			t.Errorf("another origin got the header %q", key)
		}
		w.WriteHeader(http.StatusBadGateway)
	})
	address := r.Page("/r/page", `<link rel=stylesheet href=absent.css><link rel=stylesheet href="`+r.At("other.localhost")+`/r/a.css">Tea`)
	got := r.gives(Request{URL: address, Headers: map[string]string{"X-Key": "k"}}, "request", "Tea").Warnings
	if len(got) != 1 || !strings.Contains(got[0], "a.css") {
		t.Error(got)
	}
}

func TestAPublicPageMayNotLinkAPrivateSheet(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	// The site is its own proxy, behind which a name counts as public.
	r.Page("/r/public", `<link rel=stylesheet href="`+r.serve("/r/a.css", 200, "text/css", "p {display: none}")+`"><p>Tea`)
	if got := r.gives(Request{URL: "http://site.test/r/public", Proxy: r.URL}, "request", "Tea").Warnings; len(got) != 1 {
		t.Error(got)
	}
}

func TestAPagesPolicyHoldsForItsSheetsAndFrames(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	forbidden := r.At("other.localhost") + "/r/forbidden"
	r.Mux.HandleFunc("/r/forbidden", func(http.ResponseWriter, *http.Request) { t.Error("it was asked for") })
	r.Mux.HandleFunc("/r/strict", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'self'; style-src 'unsafe-inline'")
		testsite.WriteHTML(w, `<link rel=stylesheet href=forbidden>Tea<iframe src="`+forbidden+`"></iframe>`)
	})
	for _, engine := range []string{"request", "browser"} {
		r.gives(Request{URL: r.URL + "/r/strict", Browser: engine == "browser", Format: PlainText}, engine, "Tea")
	}
}

func TestScrollingKeepsTheRowsOfAVirtualList(t *testing.T) {
	t.Parallel()
	// Rows are equal in pairs.
	rows := make([]string, 60)
	for i := range rows {
		rows[i] = "Row " + strconv.Itoa(i/2)
	}
	const box = `<div id=box style="height: 300px; overflow: auto"><div id=list style="height: 2400px; position: relative"></div></div>`
	for name, c := range map[string]struct{ html, gap, draw string }{
		"rows that are replaced": {box, "\n", `list.innerHTML = shown(box.scrollTop, 40, 9).map((i) =>
			"<div style='position: absolute; height: 40px; top: " + i * 40 + "px'>" + label(i) + "</div>").join("")`},
		"rows that are reused": {box, "\n", `for (const i of shown(box.scrollTop, 40, 10)) {
			const row = list.children[i % 10] ?? list.appendChild(document.createElement("div"));
			row.style = "position: absolute; height: 40px; top: " + i * 40 + "px"; row.textContent = label(i) }`},
		"a log that opens at its end": {box + "<script>box.scrollTop = 2400</script>", "\n", `list.innerHTML = shown(box.scrollTop, 40, 9).map((i) =>
			"<div style='position: absolute; height: 40px; top: " + i * 40 + "px'>" + label(i) + "</div>").join("")`},
		"a list that is built anew in the window": {`<div id=list style="height: 6000px"></div>`, "\n\n", `list.innerHTML =
			"<ul style='margin: 0; translate: 0 " + shown(scrollY, 100, 1)[0] * 100 + "px'>" +
			shown(scrollY, 100, 10).map((i) => "<li style='height: 100px'>" + label(i)).join("")`},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			address := r.Page("/r/list", `<h1>List</h1>`+c.html+`<p>End</p><script>const label = (i) => "Row " + (i >> 1);
				const shown = (top, height, count) => Array.from({length: count}, (_, i) => i + Math.floor(top / height)).filter((i) => i < 60);
				function draw() {`+c.draw+`}; draw(); addEventListener("scroll", draw, true)</script>`)
			r.gives(Request{URL: address, Scroll: true, Format: PlainText}, "browser", "List"+c.gap+strings.Join(rows, "\n")+"\n\nEnd")
		})
	}
}

func TestFramesAreReadInTheirPlace(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	other := r.At("other.localhost")
	r.Mux.HandleFunc("/r/in/key", func(w http.ResponseWriter, request *http.Request) {
		testsite.WriteHTML(w, "<a href=next>Key</a> "+request.Header.Get("X-Key"))
	})
	r.serve("/r/gone", 404, "text/plain", "No")
	outer := r.Page("/r/outer", `<h1>T</h1><iframe src=in/key></iframe><iframe src="`+other+`/r/in/key"></iframe><iframe srcdoc="<p>Held"></iframe>
		<iframe hidden src=in/key?hidden></iframe><iframe title=Gone src="`+other+`/r/gone"></iframe>`)
	want := fmt.Sprintf("# T\n\n[Key](%s/r/in/next) k\n\n[Key](%s/r/in/next)\n\nHeld\n\n[Gone](%[2]s/r/gone)", r.URL, other)
	for _, engine := range []string{"request", "browser"} {
		t.Run(engine, func(t *testing.T) {
			content := r.gives(Request{URL: outer, Browser: engine == "browser", Headers: map[string]string{"X-Key": "k"}}, engine, want)
			if len(content.Warnings) != 1 || !strings.Contains(content.Warnings[0], "404") {
				t.Error(content.Warnings)
			}
		})
	}
	t.Run("a public page may not frame a private one", func(t *testing.T) {
		// The site is its own proxy, behind which a name counts as public.
		r.Page("/r/public", `Top<iframe src="`+r.URL+`/r/in/key"></iframe>`)
		content := r.gives(Request{URL: "http://site.test/r/public", Proxy: r.URL, Format: PlainText}, "request", "Top")
		if len(content.Warnings) != 1 || !strings.Contains(content.Warnings[0], "private address") {
			t.Error(content.Warnings)
		}
	})
	t.Run("a long page has the frames of other origins, but not advertisements", func(t *testing.T) {
		r := newRig(t)
		other, prose := r.At("other.localhost"), strings.Repeat("Words. ", 700)
		r.serve("/r/in/key", 200, "text/html", "Key")
		r.serve("/r/note", 200, "text/plain", "a <b>\nc")
		r.gives(Request{Format: PlainText, URL: r.Page("/r/long", prose+`<iframe src="`+other+`/r/in/key"></iframe><iframe src=note></iframe>
			<div class=ad-slot><iframe src="`+other+`/r/in/key?1"></iframe></div><iframe width=300 height=250 src="`+other+`/r/in/key?2"></iframe>`)},
			"request", prose[:len(prose)-1]+"\nKey\na <b>\nc")
	})
	t.Run("a frameset", func(t *testing.T) {
		r := newRig(t)
		r.serve("/r/in/key", 200, "text/html", "Key")
		address := r.serve("/r/set", 200, "text/html", "<frameset><frame src=in/key><frame src=in/key?2></frameset>")
		r.gives(Request{URL: address, Format: PlainText}, "request", "Key\nKey")
	})
	t.Run("a page that frames itself", func(t *testing.T) {
		if text := r.fetch(Request{URL: r.Page("/r/self", "x<iframe src=self></iframe>"), Format: PlainText}).Text; strings.Count(text, "x") != maxFrames+1 {
			t.Error(text)
		}
	})
}

func TestXHTMLMayCloseAnyTagAtOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	address := r.serve("/r/xhtml", 200, "application/xhtml+xml", `<html><head><title/></head><body><p>a<br/>b</p></body></html>`)
	r.gives(Request{URL: address, NoBrowser: true, Format: PlainText}, "request", "a\nb")
}

func TestXMLIsReadInTheEncodingThatItNames(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ contentType, encoding, word string }{
		"Latin-1":             {"application/rss+xml", "ISO-8859-1", "Th\xe9"},
		"the server's word":   {"text/xml; charset=utf-8", "ISO-8859-1", "Thé"},
		"an untrue 16 bits":   {"text/xml", "UTF-16", "Thé"},
		"an unknown encoding": {"text/xml", "none", "Thé"},
	} {
		t.Run(name, func(t *testing.T) {
			r, start := newRig(t), `<?xml version="1.0" encoding="`+c.encoding+`"?><a>`
			r.gives(Request{URL: r.serve("/r/xml", 200, c.contentType, start+c.word+"</a>")}, "request", start+"Thé</a>")
		})
	}
}
