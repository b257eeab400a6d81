package testsite

import (
	"fmt"
	"html"
	"image"
	"image/png"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/simplifiedchinese"
)

var fixedPages = map[string]string{
	"/docs/v2/": `<title>Docs</title><a href="a.html">A</a>`,
	"/base":     `<base href="/elsewhere/"><a href="a.html">A</a>`,
	"/login":    `<title>Sign in</title><form method="post"><input name="user"><input type="password" name="password"></form>`,
	"/hidden":   `<link rel="stylesheet" href="/slow?ms=200&then=/style.css"><p class="price">$5<span class="old">$9</span></p>`,
	"/onerror":  `<img src="/img/real.png" onerror="this.src='/img/placeholder.png'">`,
	"/assets": `<link rel="stylesheet" href="/style.css"><style>@font-face { font-family: f; src: url(/font.woff2) } p { font-family: f }</style>
		<p>Text</p><img src="/img/1.png"><video src="/film.mp4" preload="auto"></video>`,
	"/xhr": `<ul></ul><script>
		const request = new XMLHttpRequest();
		request.onload = () => { for (const name of JSON.parse(request.response)) document.querySelector('ul').innerHTML += '<li>' + name };
		request.open('GET', '/slow?ms=300&then=/api/names');
		request.send()</script>`,
	"/late-json": `<body><script>setTimeout(() => document.body.insertAdjacentHTML('beforeend',
		'<script id="state" type="application/json">{"a":1}<\/script>'), 200)</script>`,
	"/polling": `<title>Polling</title><script>setInterval(() => fetch('/api/names'), 100)</script>`,
	"/dialogs": `<title>Dialogs</title><button onclick="document.title = confirm('Delete all?')">Go</button>
		<script>alert('Welcome'); onbeforeunload = () => 'Stay?'</script>`,
	"/tampered": `<script>const state = {items: [1, 2]};
		window.eval = JSON.stringify = () => { throw new Error('no') };
		Array.prototype.join = Array.prototype.toJSON = Date.prototype.toJSON = () => 'broken'</script>`,
	"/form": `<form method="post" action="/slow?ms=100&then=/orders"><input name="item" value="tea"><button>Order</button></form>`,
}

var redirects = map[string]string{
	"/old":     "/docs/v2/",
	"/account": "/login?next=/account",
	"/loop":    "/loop",
}

func (s *Site) addPages() {
	for path, body := range fixedPages {
		s.Page(path, body)
	}
	for path, location := range redirects {
		s.Mux.Handle(path, http.RedirectHandler(location, http.StatusFound))
	}
	s.addAssets()
	s.addStatuses()
	s.addState()
	s.addEncodings()
	s.Mux.HandleFunc("/shop", func(w http.ResponseWriter, r *http.Request) { WriteHTML(w, Shop(number(r.FormValue("n"), 3))) })
	s.Mux.HandleFunc("/redirect", func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, r.FormValue("to"), http.StatusFound) })
	s.Mux.HandleFunc("/csp", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'none'; require-trusted-types-for 'script'")
		WriteHTML(w, "<title>Strict</title>")
	})
	// /slow answers like the route named by "then", after "ms" or never.
	s.Mux.HandleFunc("/slow", func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-time.After(time.Duration(number(r.FormValue("ms"), 60_000)) * time.Millisecond):
			r.URL.Path = r.FormValue("then")
			s.Config.Handler.ServeHTTP(w, r)
		case <-r.Context().Done():
		}
	})
}

func (s *Site) file(path, contentType, body string) {
	s.Mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		_, _ = io.WriteString(w, body)
	})
}

func (s *Site) addAssets() {
	s.file("/style.css", "text/css", ".old { display: none }")
	s.file("/app.js", "text/javascript", "window.shop = {open: true}")
	s.file("/api/names", "application/json", `["ash","elm"]`)
	s.file("/report.zip", "application/zip", "PK\x03\x04")
	s.Mux.HandleFunc("/img/", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "image/png")
		_ = png.Encode(w, image.NewGray(image.Rect(0, 0, 3, 2)))
	})
}

func (s *Site) addStatuses() {
	fail := func(w http.ResponseWriter, status int, body string) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
	s.Mux.HandleFunc("/status/{code}", func(w http.ResponseWriter, r *http.Request) {
		fail(w, number(r.PathValue("code"), 0), "<!doctype html><title>Error "+html.EscapeString(r.PathValue("code"))+"</title>")
	})
	s.Mux.HandleFunc("/bare/{code}", func(w http.ResponseWriter, r *http.Request) { w.WriteHeader(number(r.PathValue("code"), 0)) })
	s.Mux.HandleFunc("/challenge", func(w http.ResponseWriter, _ *http.Request) {
		fail(w, http.StatusForbidden, `<!doctype html><title>Just a moment...</title><form id="challenge-form"></form>`)
	})
	s.Mux.HandleFunc("/basic", func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user == "ann" && password == "s3cret" {
			WriteHTML(w, "<title>Private</title>")
			return
		}
		w.Header().Set("WWW-Authenticate", `Basic realm="private"`)
		fail(w, http.StatusUnauthorized, "<!doctype html><title>Who?</title>")
	})
}

func (s *Site) addState() {
	s.Mux.HandleFunc("/cookies", func(w http.ResponseWriter, r *http.Request) {
		WriteHTML(w, "<title>"+html.EscapeString(r.Header.Get("Cookie"))+"</title>")
	})
	s.Mux.HandleFunc("/hop", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Set-Cookie", "hop=1; Path=/")
		http.Redirect(w, r, "/cookies", http.StatusFound)
	})
	// /visitor/<id> shows what earlier visitors left behind, then leaves its own mark.
	s.Mux.HandleFunc("/visitor/{id}", func(w http.ResponseWriter, r *http.Request) {
		id := number(r.PathValue("id"), 0)
		w.Header().Set("Set-Cookie", fmt.Sprintf("v%d=1; Path=/", id))
		WriteHTML(w, fmt.Sprintf(`<title>%d%s</title><script>document.title += Object.keys(localStorage); localStorage.v%d = 1</script>`,
			id, html.EscapeString(r.Header.Get("Cookie")), id))
	})
	s.Mux.HandleFunc("/orders", func(w http.ResponseWriter, _ *http.Request) { WriteHTML(w, "<title>Ordered</title>") })
}

// EncodedTitle is the title of each page under /encoded/.
const EncodedTitle = "商品一覧"

func (s *Site) addEncodings() {
	page := "<!doctype html><title>" + EncodedTitle + "</title>"
	shiftJIS, _ := japanese.ShiftJIS.NewEncoder().String(page)
	gbk, _ := simplifiedchinese.GBK.NewEncoder().String(page + `<meta http-equiv="Content-Type" content="text/html; charset=gbk">`)
	s.file("/encoded/shift_jis", "text/html; charset=Shift_JIS", shiftJIS)
	s.file("/encoded/gbk", "text/html", gbk)
	s.file("/encoded/bom", "text/html", "\uFEFF"+page)
	for name, compress := range map[string]func(io.Writer) io.WriteCloser{
		"gzip": func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) },
		"br":   func(w io.Writer) io.WriteCloser { return brotli.NewWriter(w) },
		"zstd": func(w io.Writer) io.WriteCloser { encoder, _ := zstd.NewWriter(w); return encoder },
	} {
		s.Mux.HandleFunc("/encoded/"+name, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/html; charset=utf-8")
			w.Header().Set("Content-Encoding", name)
			body := compress(w)
			_, _ = io.WriteString(body, page)
			_ = body.Close()
		})
	}
}

func number(text string, fallback int) int {
	if n, err := strconv.Atoi(text); err == nil {
		return n
	}
	return fallback
}
