package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

// apiSite echoes what it is sent, and has the replies that a request template must tell apart.
func apiSite(t *testing.T) string {
	mux := http.NewServeMux()
	page := func(path string, status int, body string) {
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/html; charset=utf-8")
			http.SetCookie(w, &http.Cookie{Name: "xsrf", Value: "c%3D1"})
			w.Header().Set("X-Nonce", "h1")
			w.WriteHeader(status)
			_, _ = io.WriteString(w, body)
		})
	}
	page("/form", 200, `<input name=csrf value="s&amp;1"><script>start({nonce: "b1"})</script>`)
	page("/ids", 200, `)]}'`+"\n"+`{"a.b": [{"id": 9007199254740993}], "2": "é"}`)
	page("/login", 200, `<title>Sign in</title><input type=password>`)
	page("/refuse", 403, `<input type=password>`)
	page("/check", 403, `<title>Just a moment...</title>`)
	page("/graphql", 200, `{"data":null,"errors":[{"message":"no such field"}]}`)
	mux.Handle("/private", http.RedirectHandler("/login", http.StatusFound))
	mux.HandleFunc("/drop", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	mux.HandleFunc("/echo/", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		text, _ := template.JSON([]string{r.Method, r.RequestURI, r.Header.Get("X-Note"), r.Header.Get("Cookie"), string(body)}, " ")
		_, _ = w.Write(text)
	})
	mux.HandleFunc("/feed", func(w http.ResponseWriter, r *http.Request) {
		n, _ := strconv.Atoi(r.FormValue("after"))
		w.Header().Set("Link", `<?after=0>; rel="first"`+[]string{`, <?after=1>; rel="next"`, `, <?after=2>; title="a"; rel=next`, ""}[n])
		fmt.Fprintf(w, `{"rows": [%d], "next": %s, "link": "%s"}`, n, []string{"1", "2", "null"}[n], []string{"?after=1", "?after=2", ""}[n])
	})
	mux.HandleFunc("/list", func(w http.ResponseWriter, r *http.Request) {
		if n, _ := strconv.Atoi(r.FormValue("page")); n <= 2 {
			fmt.Fprintf(w, `<!doctype html><li>%s %d</li><a href="?page=%d&q=z">more</a>`, r.FormValue("q"), n, n+1)
		} else {
			http.NotFound(w, r)
		}
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL
}

func TestEveryWayOutMakesTheSameRequests(t *testing.T) {
	t.Parallel()
	site, f := apiSite(t), newFolder(t)
	f.env = []string{"APIMEMCP_BROWSER=/no/browser", "APIMEMCP_LOGIN_ORIGIN=" + site, "APIMEMCP_LOGIN_API_KEY=k&y", "APIMEMCP_LOGIN_PASSWORD=wrong"}
	const inputs = `{"properties": {"q": {"type": "string"}, "n": {"type": "integer"}, "tags": {"type": "array"}, "unset": {"type": "string"}}}`
	const input, rows = `{"q": "a/b &\"é{n}", "n": 12345678901234567890, "tags": ["x", "y z"]}`, `[...document.querySelectorAll("li")].map((li) => li.textContent)`
	cases := []struct{ id, requests, script, paginate, want, code string }{
		{id: "places", requests: `[{"url": "SITE/echo/{q}?q={q}&u={unset}&t={tags}&k={vault:api_key}", "headers": {"x-note": "{n}", "x-no": "{unset}"},
			"json": {"n": "{n}", "s": "{n:text}", "u": "{unset}", "in": ["<{q}>", 1.0], "query": "query { me{n} }"}}]`,
			want: `["POST","/echo/a%2Fb%20%26%22%C3%A9%7Bn%7D?q=a%2Fb%20%26%22%C3%A9%7Bn%7D&t=x&t=y%20z&k=k%26y","12345678901234567890","",` +
				`"{\"n\":12345678901234567890,\"s\":\"12345678901234567890\",\"in\":[\"<a/b &\\\"é{n}>\",1.0],\"query\":\"query { me{n} }\"}"]`},
		{id: "chain", requests: `[{"url": "SITE/ids", "capture": {"id": {"json": "a\\.b[0].id"}}},
			{"url": "SITE/form", "capture": {"s": {"selector": "[name=csrf]"}, "c": {"cookie": "xsrf"}, "h": {"header": "x-nonce"}, ` +
			`"b": {"between": ["nonce: \"", "\""]}}},
			{"method": "put", "url": "SITE/echo/{id}", "form": {"s": "{s}", "all": ["{c}", "{h} {b}"], "u": "{unset}"}}]`,
			want: `["PUT","/echo/9007199254740993","","xsrf=c%3D1","s=s%261&all=c%3D1&all=h1+b1"]`},
		{id: "document", requests: `[{"url": "SITE/echo/", "headers": {"Content-Type": "text/xml"}, "body": "{q}"}]`, want: `["POST","/echo/","","","a/b &\"é{n}"]`},
		{id: "exact", requests: `[{"url": "SITE/ids"}]`, want: `{"a.b":[{"id":9007199254740993}],"2":"é"}`},
		{id: "cursor", requests: `[{"url": "SITE/feed?after={after}", "data": "rows"}]`, paginate: `{"param": "after", "cursor": "next"}`, want: `[0,1,2]`},
		{id: "headed", requests: `[{"url": "SITE/feed", "data": "rows"}]`, paginate: `{"cursor": "header:Link"}`, want: `[0,1,2]`},
		{id: "linked", requests: `[{"url": "SITE/feed", "data": "rows"}]`, paginate: `{"cursor": "link", "maxPages": 2}`, want: `[0,1]`},
		{id: "counted", requests: `[{"url": "SITE/list", "form": {"q": "y", "page": "{page}"}}]`, script: rows, paginate: `{"param": "page"}`, want: `["y 1","y 2"]`},
		{
			id: "given", requests: `[{"url": "SITE/list?page={unset}"}]`, script: `(input) => [document.querySelector("li").textContent + input.unset]`,
			paginate: `{"param": "unset"}`, want: `[" 1undefined"," 2undefined"]`,
		},
		{id: "next", requests: `[{"url": "SITE/list?page=1&q=y"}]`, script: rows, paginate: `{"next": "a", "maxPages": 2}`, want: `["y 1","z 2"]`},
		{id: "private", requests: `[{"url": "SITE/private"}]`, script: rows, code: "login_required"},
		{id: "in-place", requests: `[{"url": "SITE/login"}]`, code: "login_required"},
		{id: "refused", requests: `[{"url": "SITE/refuse", "form": {"p": "{vault:password}"}}]`, code: "login_required"},
		{id: "challenge", requests: `[{"url": "SITE/check"}]`, code: "blocked"},
		{id: "page", requests: `[{"url": "SITE/form"}]`, code: "not_verified"},
		{id: "errors", requests: `[{"url": "SITE/graphql", "json": {"query": "{ me }"}}]`, code: "http_error"},
		{id: "dropped", requests: `[{"url": "SITE/drop", "method": "DELETE"}]`, code: "outcome_unknown"},
		{id: "uncaptured", requests: `[{"url": "SITE/ids", "capture": {"id": {"json": "b"}}}, {"url": "SITE/echo/{id}"}]`, code: "step_failed"},
		{id: "needs", requests: `[{"url": "SITE/echo/{unset}"}]`, code: "input_required"},
	}
	server := f.serve()
	for _, c := range cases {
		arguments := object{
			"templateId": c.id, "requests": json.RawMessage(strings.ReplaceAll(c.requests, "SITE", site)), "inputSchema": json.RawMessage(inputs),
			"executableScript": c.script,
		}
		if c.paginate != "" {
			arguments["paginate"] = json.RawMessage(c.paginate)
		}
		server.call("register_extraction_template", arguments).ok()
	}
	runner := strings.TrimSpace(f.cli("build", "--site", "127.0.0.1").ok().stdout)
	siteServer := f.connect(f.command(runner, "--mcp"))
	for _, c := range cases {
		f.scenario(c.id, func(*testing.T) {
			// An input that the requests do not use is refused.
			var given map[string]json.RawMessage
			_ = json.Unmarshal([]byte(input), &given)
			maps.DeleteFunc(given, func(name string, _ json.RawMessage) bool { return !strings.Contains(c.requests, "{"+name+"}") })
			used, _ := template.JSON(given, "")
			input := string(used)
			for _, reply := range []reply{
				server.call("execute_native_extraction", object{"templateId": c.id, "input": json.RawMessage(input)}), siteServer.call(c.id, json.RawMessage(input)),
			} {
				if c.code == "" {
					reply.gives(c.want)
					reply.says(`"engine":"request"`)
				} else {
					reply.fails(c.code)
				}
			}
			for _, way := range [][]string{{binary, "run", c.id}, {runner, c.id}, {"node", "apis/" + c.id + ".mjs"}} {
				if c.code == "" {
					f.by(way, "--input", input).prints(c.want)
				} else {
					f.by(way, "--meta").fails(fault.Code(c.code).ExitStatus(), `"errorCode": "`+c.code)
				}
			}
		}, server, siteServer)
	}
}
