package testsite

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// Rendered is a real application whose scripts draw its pages from JSON, with a template's script for them.
type Rendered struct {
	Name    string
	Handler http.Handler
	// Ready is the script's readySelector.
	Script, Ready string
	// Path is that of the nth page. No two have the same data.
	Path func(n int) string
}

// RenderedPages is how many pages each has.
const RenderedPages = 120

var subjects = strings.Fields("assam bancha keemun oolong matcha rooibos sencha")

// proxyTo forbids the pages to reach any other host.
func proxyTo(origin string) http.Handler {
	target, _ := url.Parse(origin) // We wrote it.
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	proxy.ModifyResponse = func(response *http.Response) error {
		response.Header.Add("Content-Security-Policy", "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:")
		return nil
	}
	return proxy
}

// SwaggerUI is a React application of 1.8 MB. Each page draws the document of another API, with 8 to 37 paths under three tags.
func SwaggerUI() Rendered {
	mux := http.NewServeMux()
	files := http.FileServer(http.Dir(filepath.Join(NodeModules(), "swagger-ui-dist")))
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "max-age=3600")
		files.ServeHTTP(w, r)
	})
	mux.HandleFunc("/docs/{api}", func(w http.ResponseWriter, _ *http.Request) {
		WriteHTML(w, `<title>API</title><link rel="stylesheet" href="/swagger-ui.css"><div id="app"></div><script src="/swagger-ui-bundle.js"></script>
<script>SwaggerUIBundle({url: location.pathname + "/openapi.json", dom_id: "#app"})</script>`)
	})
	mux.HandleFunc("/docs/{api}/openapi.json", func(w http.ResponseWriter, r *http.Request) {
		type object = map[string]any
		n, _ := strconv.Atoi(r.PathValue("api"))
		paths := object{}
		for i := range 8 + n*7%30 {
			subject, operations := subjects[(n+i)%len(subjects)], object{}
			for _, method := range []string{"get", "post", "delete"}[:1+(n+i)%3] {
				operations[method] = object{
					"summary": fmt.Sprintf("Use lot %d of %s", n+i, subject), "tags": []string{[]string{"leaves", "kettles", "cups"}[i*i%5%3]},
					"responses": object{"200": object{"description": "The lot"}},
				}
			}
			paths[fmt.Sprintf("/%s%d/{id}", subject, i)] = operations
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(object{
			"openapi": "3.0.0", "info": object{"title": fmt.Sprint("Tea API ", n), "version": "1.2.0"}, "paths": paths,
			"tags": []object{{"name": "leaves"}, {"name": "cups"}},
		})
	})
	return Rendered{Name: "Swagger UI", Handler: mux, Ready: ".opblock", Path: func(n int) string { return fmt.Sprint("/docs/", 100+n) },
		Script: `[...document.querySelectorAll('.opblock')].map((operation) => ({
  method: operation.querySelector('.opblock-summary-method').textContent,
  path: operation.querySelector('[data-path]').dataset.path,
  summary: operation.querySelector('.opblock-summary-description').textContent,
}))`}
}

// PrometheusTable is the console of Prometheus, which is written with jQuery. Each page has the result of another query.
func PrometheusTable(t testing.TB) Rendered {
	t.Helper()
	path := func(n int) string {
		var series []string
		for i := range 2 + n%4 {
			series = append(series, fmt.Sprintf(`label_replace(vector(%d/4),"tea","%s%d","","")`, n*13+i, subjects[(n+i)%len(subjects)], i))
		}
		return PrometheusConsole + "?g0.tab=1&g0.expr=" + strings.ReplaceAll(url.QueryEscape(strings.Join(series, " or ")), "+", "%20")
	}
	return Rendered{Name: "Prometheus", Handler: proxyTo(strings.TrimSuffix(Prometheus(t), PrometheusConsole)), Ready: ".console_table tbody td + td", Path: path,
		Script: `[...document.querySelectorAll('.console_table tbody tr')].map(({cells}) => ({series: cells[0].textContent, value: Number(cells[1].textContent)}))`}
}

// TraefikDashboard is a React application that conda-forge's Traefik serves. Each page describes another middleware.
func TraefikDashboard(t testing.TB) Rendered {
	t.Helper()
	dir, err := os.MkdirTemp("", "traefik")
	if err != nil {
		t.Fatal(err)
	}
	name := func(n int) string { return fmt.Sprint(subjects[n%len(subjects)], "-", n) }
	middlewares := []byte("http:\n  middlewares:\n")
	for n := range RenderedPages {
		middlewares = fmt.Appendf(middlewares, "    %s: {addPrefix: {prefix: /%s/v%d}}\n", name(n), subjects[n*n%len(subjects)], n*3)
	}
	if err := os.WriteFile(filepath.Join(dir, "middlewares.yml"), middlewares, 0o600); err != nil {
		t.Fatal(err)
	}
	origin, stop, err := serveFrom(dir, "/api/http/middlewares/"+name(0)+"@file", func(address string) []string {
		return []string{
			filepath.Join(Root(), ".tools", "traefik", "bin", "traefik"), "--global.checkNewVersion=false", "--global.sendAnonymousUsage=false", "--api.insecure",
			"--entryPoints.traefik.address=" + address, "--providers.file.filename=" + filepath.Join(dir, "middlewares.yml"),
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	return Rendered{Name: "Traefik", Handler: proxyTo(origin), Ready: "[data-testid=middleware-card]",
		Path: func(n int) string { return "/dashboard/#/http/middlewares/" + name(n) + "@file" },
		Script: `({
  name: document.querySelector('h1').textContent,
  prefix: [...document.querySelectorAll('span')].findLast((label) => label.textContent === 'prefix').nextElementSibling.firstChild.firstChild.textContent,
})`}
}
