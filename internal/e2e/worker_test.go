package e2e

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"apimemcp/internal/testsite/workerd"
)

func (f *folder) serveWorker(project string, bindings map[string]string) string {
	url, stop, err := workerd.Serve(filepath.Join(f.dir, project), bindings)
	if err != nil {
		f.t.Fatal(err)
	}
	f.t.Cleanup(stop)
	return url
}

func workerSite(t *testing.T) *httptest.Server {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /teas", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		packed := gzip.NewWriter(w)
		defer packed.Close()
		fmt.Fprint(packed, map[string]string{"1": `[{"id":1},{"id":2}]`, "2": `[{"id":3}]`, "3": `[]`}[r.FormValue("page")])
	})
	mux.HandleFunc("GET /tea/{id}", func(w http.ResponseWriter, r *http.Request) { fmt.Fprintf(w, `{"name":"Thé %s"}`, r.PathValue("id")) })
	mux.HandleFunc("GET /start", func(w http.ResponseWriter, r *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "csrf", Value: "c"})
		http.Redirect(w, r, "/tea/0", http.StatusFound)
	})
	mux.HandleFunc("POST /order", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, `{"sent":%s,"with":%q}`, body, r.Header.Get("Authorization")+" "+r.Header.Get("Cookie"))
	})
	mux.HandleFunc("POST /login", func(w http.ResponseWriter, r *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "user", Value: r.FormValue("password")})
		fmt.Fprint(w, `{"ok":true}`)
	})
	mux.HandleFunc("GET /me", func(w http.ResponseWriter, r *http.Request) { fmt.Fprintf(w, "[%q]", r.Header.Get("Cookie")) })
	mux.HandleFunc("GET /hang", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	site := httptest.NewServer(mux)
	t.Cleanup(site.Close)
	return site
}

func TestAWorkerServesRequestTemplates(t *testing.T) {
	t.Parallel()
	site, f := workerSite(t), newFolder(t)
	server := f.serve()
	register := func(id, definition string) {
		members := gjson.Parse(`{"templateId": "` + id + `", "domainPattern": "127.0.0.1", ` + strings.ReplaceAll(definition, "SITE", site.URL) + "}").Value()
		server.call("register_extraction_template", members.(object)).ok()
	}
	const byID = `"inputSchema": {"properties": {"id": {"type": "integer"}}, "required": ["id"]}, `
	register("tea", byID+`"requests": [{"url": "SITE/tea/{id}"}]`)
	register("teas", `"requests": [{"url": "SITE/teas?page={page}"}], "paginate": {"param": "page"}, "follow": {"template": "tea", "input": {"id": "id"}}`)
	register("order", byID+`"requests": [{"url": "SITE/start", "capture": {"csrf": {"cookie": "csrf"}}},
		{"method": "POST", "url": "SITE/order", "headers": {"Authorization": "Bearer {vault:token}"}, "json": {"id": "{id}", "csrf": "{csrf}"}}]`)
	register("typed", byID+`"requests": [{"url": "SITE/tea/{id}"}], "outputSchema": {"properties": {"name": {"type": "number"}}}`)
	register("slow", byID+`"requests": [{"url": "SITE/hang?id={id}"}], "timeoutMs": 300`)
	f.register("title", "document.title")

	f.cli("export", "title", "--target", "cloudflare", "-o", "edge").fails(1, "title cannot run in a Worker: it needs a browser")
	f.cli("export", "--site", "127.0.0.1", "--target", "cloudflare", "-o", "edge").ok().says("title is left out", "MCP_AUTH_TOKEN, APIMEMCP_LOGIN_TOKEN")
	url := f.serveWorker("edge", map[string]string{
		"MCP_AUTH_TOKEN":            "open",
		"APIMEMCP_LOGIN_TOKEN":      "saved",
		"APIMEMCP_LOGIN_ORIGIN":     site.URL,
		"APIMEMCP_COOKIE_127_0_0_1": "sid=1",
		"APIMEMCP_COOKIE":           "any=1",
	})
	post := func(url, token, body string) (int, string) {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(body))
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		text, _ := io.ReadAll(response.Body)
		return response.StatusCode, string(text)
	}
	teas := compact(f.cli("run", "teas").ok().stdout)
	for _, c := range []struct {
		path, token, body string
		status            int
		want              string
	}{
		{"/call/teas", "open", "", 200, `"data":` + teas},
		{"/call/order", "open", `{"id": 9007199254740993}`, 200, `{"sent":{"csrf":"c","id":9007199254740993},"with":"Bearer saved sid=1; csrf=c"}`},
		{"/call/tea", "open", "{}", 202, `"missing":["id"]`},
		{"/call/tea", "open", "[]", 400, "object of inputs"},
		{"/call/tea", "open", strings.Repeat(" ", 4<<20+1), 413, "4 MB"},
		{"/call/slow", "open", `{"id": 1}`, 504, "timeout"},
		{"/call/constructor", "open", "", 404, "/tools"},
		{"/call/teas", "wrong", "", 401, "denied"},
		{"/mcp", "", "", 401, "denied"},
	} {
		if status, got := post(url+c.path, c.token, c.body); status != c.status || !strings.Contains(got, c.want) {
			t.Errorf("%s: %d %s, want %d with %s", c.path, status, got, c.status, c.want)
		}
	}
	program, _ := os.ReadFile("testdata/worker-client.mjs")
	f.write("client.mjs", string(program))
	f.by([]string{"node", "client.mjs"}, url+"/mcp", "open", `{"name": "teas"}`, `{"name": "tea", "arguments": {"id": "x"}}`,
		`{"name": "typed", "arguments": {"id": 1}}`).prints(`[["order","slow","tea","teas","typed"],` + teas + `,"invalid_input","not_verified"]`)

	f.scenario("signed in by another template", func(t *testing.T) {
		register("login", `"requests": [{"method": "POST", "url": "SITE/login", "form": {"password": "{vault:password}"}}]`)
		register("me", `"requests": [{"url": "SITE/me"}], "signIn": "login"`)
		f.cli("export", "me", "--target", "cloudflare", "-o", "edge").ok().says("APIMEMCP_LOGIN_PASSWORD")
		url := f.serveWorker("edge", map[string]string{"MCP_AUTH_TOKEN": "open", "APIMEMCP_LOGIN_PASSWORD": "sesame", "APIMEMCP_LOGIN_ORIGIN": site.URL})
		for range 2 {
			_, got := post(url+"/call/me", "open", "")
			wantText(t, got, `"data":["user=sesame"]`)
		}
	}, server)
	f.scenario("learned into a Worker, which serves nobody without a token", func(t *testing.T) {
		f.write("tea.har", `{"log": {"entries": [{"request": {"method": "GET", "url": "`+site.URL+`/tea/7", "headers": []},
			"response": {"status": 200, "headers": [], "content": {"mimeType": "application/json", "text": "{\"name\":\"Green\"}"}}}]}}`)
		f.cli("from", "har", "tea.har", "--target", "cloudflare").fails(2, "needs -o")
		f.cli("from", "har", "tea.har", "--target", "cloudflare", "-o", "learned").ok().says("wrangler deploy")
		wantText(t, f.read("learned/programs.mjs")+f.read("learned/.gitignore"), site.URL+"/tea/", ".dev.vars")
		if status, got := post(f.serveWorker("learned", nil)+"/mcp", "", "{}"); status != http.StatusServiceUnavailable {
			t.Error(status, got)
		}
	})
}
