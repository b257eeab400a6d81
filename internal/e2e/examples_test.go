package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"apimemcp/internal/testsite"
)

func TestExamplesBecomeATemplate(t *testing.T) {
	t.Parallel()
	var isRedesigned atomic.Bool
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		page, _ := strconv.Atoi(r.URL.Query().Get("at"))
		id := strings.TrimPrefix(r.URL.Path, "/tea/")
		switch {
		case strings.HasPrefix(r.URL.Path, "/api/"):
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"lot": "L-%s"}`, strings.TrimPrefix(r.URL.Path, "/api/"))
			return
		case id != r.URL.Path:
			testsite.WriteHTML(w, fmt.Sprintf(`<h1>Tea %s</h1><script>fetch("/api/%[1]s").then((reply) => reply.json())</script>`, id))
			return
		}
		markup := "<ul>"
		for n := 3*page + 1; n <= 3*page+3; n++ {
			markup += fmt.Sprintf(`<li class="tea"><a href="/tea/%d">Tea %[1]d</a> <span class="price">$%[1]d.50</span>`, n)
		}
		// The link to the previous page takes the place that the link to the next had on the first.
		if markup += "</ul>"; page > 0 {
			markup += fmt.Sprintf(`<a href="?at=%d">[previous]</a>`, page-1)
		}
		if page < 3 {
			markup += fmt.Sprintf(`<a href="?at=%d">[next]</a>`, page+1)
		}
		if isRedesigned.Load() {
			markup = strings.ReplaceAll(markup, "price", "cost")
		}
		testsite.WriteHTML(w, markup)
	}))
	defer site.Close()
	f := newFolder(t)
	f.write("rows.json", "\ufeff"+`[{"name": "tea 3", "price": 3.5},`+"\r\n"+`{"name": "Tea 1", "price": 1.5}]`)
	f.cli("from", "example", site.URL, "rows.json", "--name", "teas").ok().says(`"name": "Tea 12"`, `"price": 12.5`)
	f.cli("from", "example", site.URL, `[{"name": "Tee 1"}]`, "--name", "wrong").fails(2, `"Tee 1" of "name" is not on the page`, `nearest are "Tea 1"`)

	server := f.serve()
	server.call("register_extraction_template", object{
		"templateId": "tea", "urlPattern": "/tea/*", "examples": []object{{"url": site.URL + "/tea/1", "output": json.RawMessage(`{"name": "Tea 1", "lot": "L-1"}`)}},
	}).ok()
	server.call("execute_native_extraction", object{"targetUrl": site.URL + "/tea/2"}).gives(`{"name":"Tea 2","lot":"L-2"}`)

	// What an outline suggests is ready to register, and goes by the link's words.
	var outline struct {
		Groups   []struct{ Script string }
		Paginate object
	}
	inspected := server.call("inspect_page", object{"url": site.URL, "fields": []string{"name", "price"}}).ok()
	if err := json.Unmarshal(inspected.fields["data"], &outline); err != nil || outline.Paginate == nil {
		t.Fatal(inspected.text)
	}
	server.call("register_extraction_template", object{
		"templateId": "all", "domainPattern": "127.0.0.1", "executableScript": outline.Groups[0].Script, "paginate": outline.Paginate,
	}).ok()
	server.call("execute_native_extraction", object{"templateId": "all", "targetUrl": site.URL}).ok().says(`{"name":"Tea 12","price":12.5}`)
	f.cli("inspect", site.URL, "--fields", "title, weight").ok().says(`"missingFields"`, `"weight"`, "[next]")

	// The schema admits null, which must not excuse a redesign. Healing has what it needs.
	isRedesigned.Store(true)
	server.call("execute_native_extraction", object{"templateId": "teas", "targetUrl": site.URL}).fails("not_verified", "price")
	f.cli("rescan", "teas", "--write").ok()
	server.call("execute_native_extraction", object{"templateId": "teas", "targetUrl": site.URL}).ok().says(`{"name":"Tea 12","price":12.5}`)
}
