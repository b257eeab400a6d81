package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"apimemcp/internal/testsite"
)

// linkedSite is software that we did not write, and some of its pages.
type linkedSite struct {
	workload
	handler http.Handler
}

func (l *lab) linkedSites() []linkedSite {
	python := realPages("linked-python", "Python docs", filepath.Join(testsite.PythonDocs(), "library"), "/library/", l.rounds)
	return []linkedSite{{python, files(testsite.PythonDocs())}, l.gitea(), l.swaggerUI()}
}

// files lets a browser keep all but the pages for an hour.
func files(dir string) http.Handler {
	server := http.FileServer(http.Dir(dir))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, ".html") {
			w.Header().Set("Cache-Control", "max-age=3600")
		}
		server.ServeHTTP(w, r)
	})
}

func (l *lab) gitea() linkedSite {
	forge := testsite.Gitea(asTest{lab: l})
	w := workload{id: "linked-gitea", title: "Gitea", script: `({
  title: document.querySelector('.issue-title h1').textContent.trim().replace(/\s+/g, ' '),
  comments: [...document.querySelectorAll('.comment .render-content')].map((comment) => comment.textContent.trim()),
})`}
	for _, ticket := range testsite.Tickets() {
		w.paths = append(w.paths, fmt.Sprintf("/%s/teashop/issues/%d", forge.User, ticket.Number))
	}
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(forge.URL)))
	// A page that is closed cancels its requests, which is no error.
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	return linkedSite{w, proxy}
}

// asTest is as much of a test as a test's application needs.
type asTest struct {
	testing.TB
	lab *lab
}

func (asTest) Helper()                  {}
func (asTest) Context() context.Context { return context.Background() }
func (asTest) Fatal(args ...any)        { check(errors.New(fmt.Sprint(args...))) }
func (t asTest) Cleanup(stop func())    { t.lab.cleanups = append(t.lab.cleanups, stop) }

// swaggerUI is a React application of 1.8 MB, which draws the document of an API that it fetches.
func (l *lab) swaggerUI() linkedSite {
	mux := http.NewServeMux()
	mux.Handle("/", files(filepath.Join(testsite.NodeModules(), "swagger-ui-dist")))
	mux.HandleFunc("/docs/{api}", func(w http.ResponseWriter, _ *http.Request) {
		testsite.WriteHTML(w, `<title>API</title><link rel="stylesheet" href="/swagger-ui.css"><div id="app"></div><script src="/swagger-ui-bundle.js"></script>
<script>SwaggerUIBundle({url: location.pathname + "/openapi.json", dom_id: "#app"})</script>`)
	})
	mux.HandleFunc("/docs/{api}/openapi.json", func(w http.ResponseWriter, r *http.Request) {
		type object = map[string]any
		paths := object{}
		for i := range 20 {
			paths[fmt.Sprintf("/%s/things%d", r.PathValue("api"), i)] = object{"get": object{"summary": fmt.Sprint("List things of kind ", i), "responses": object{}}}
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(object{"openapi": "3.0.0", "info": object{"title": r.PathValue("api"), "version": "1"}, "paths": paths})
	})
	w := workload{id: "linked-swagger", title: "Swagger UI", ready: ".opblock", script: `[...document.querySelectorAll('.opblock')].map((operation) => ({
  path: operation.querySelector('[data-path]').dataset.path,
  summary: operation.querySelector('.opblock-summary-description').textContent,
}))`}
	for i := range l.rounds {
		w.paths = append(w.paths, fmt.Sprint("/docs/", 100+i))
	}
	return linkedSite{w, mux}
}
