package testsite

import (
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
)

// Site is a loopback web site with one route for each kind of page that tests need; see
// pages.go. It also answers as localhost and every name under it, to play other domains.
type Site struct {
	*httptest.Server
	// Mux takes a test's own routes.
	Mux *http.ServeMux

	mu       sync.Mutex
	requests []Request
}

// Request is something that the site was asked.
type Request struct {
	Method, Host, Path string
	Header             http.Header
}

// New starts a site that stops with the test.
func New(t testing.TB) *Site {
	site := &Site{Mux: http.NewServeMux()}
	site.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		site.mu.Lock()
		site.requests = append(site.requests, Request{r.Method, r.Host, r.URL.Path, r.Header})
		site.mu.Unlock()
		site.Mux.ServeHTTP(w, r)
	}))
	site.addPages()
	t.Cleanup(func() {
		site.CloseClientConnections()
		site.Close()
	})
	return site
}

// At is the site's address under another name, such as shop.localhost.
func (s *Site) At(host string) string {
	return strings.Replace(s.URL, "127.0.0.1", host, 1)
}

// Page serves fixed HTML at path and returns its URL.
func (s *Site) Page(path, body string) string {
	s.Mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) { WriteHTML(w, body) })
	return s.URL + path
}

// Requests lists what has been asked of path so far.
func (s *Site) Requests(path string) []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	var matching []Request
	for _, request := range s.requests {
		if request.Path == path {
			matching = append(matching, request)
		}
	}
	return matching
}

// Text is a handler that answers with body as it stands.
func Text(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }
}

// WriteHTML answers with a UTF-8 document.
func WriteHTML(w http.ResponseWriter, body string) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = io.WriteString(w, "<!doctype html>"+body)
}

// ShopScript extracts the products of Shop.
const ShopScript = `[...document.querySelectorAll('.product')].map((product) => ({
  id: product.dataset.id,
  name: product.querySelector('.name').textContent.trim(),
  price: Number(product.querySelector('.price').textContent.slice(1)),
  url: product.querySelector('a').href,
}))`

// Shop is a server-rendered page of n products, with a stylesheet, a script and images.
func Shop(n int) string {
	var page strings.Builder
	page.WriteString(`<html lang="en"><head><title>Shop</title><link rel="stylesheet" href="/style.css"><script src="/app.js"></script></head><body>` +
		`<h1>Shop</h1><main>`)
	for i := 1; i <= n; i++ {
		fmt.Fprintf(&page, `
<article class="product" data-id="p%d"><a href="/item/%d"><img src="/img/%d.png" alt=""><h2 class="name"> %s </h2></a><p>Made to last.</p>`+
			`<span class="price">$%d.50</span></article>`,
			i, i, i, html.EscapeString(fmt.Sprintf("Café & crème %d", i)), i)
	}
	page.WriteString("</main></body></html>")
	return page.String()
}
