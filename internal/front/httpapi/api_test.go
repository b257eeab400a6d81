package httpapi

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"apimemcp/internal/access"
	"apimemcp/internal/app"
	"apimemcp/internal/read"
	"apimemcp/internal/testsite"
	"apimemcp/runtime/download"
	"apimemcp/runtime/httpserve"
)

func TestARunTakesWhatPeopleSend(t *testing.T) {
	f := newAPI(t, httpserve.Guard{})
	f.register("shop", testsite.ShopScript, nil)
	shop := f.site.URL + "/shop?n=2"
	body := `{"url": "` + shop + `", "select": ["[].name"]}`
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(body)
	for _, variant := range []string{
		body, "\ufeff" + body + "\r\n", utf16, strings.Replace(body, `"url"`, `"targetUrl"`, 1),
		strings.Replace(body, "{", `{"proxyUrl": "", "cookieString": "", "connectionId": "", "input": null, "headful": false, "timeoutMs": "60000", `, 1),
	} {
		f.with("Content-Type", "application/x-www-form-urlencoded").send("POST /api/run/shop", variant).is(200).
			has("data", `[{"name":"Café & crème 1"},{"name":"Café & crème 2"}]`).has("meta.engine", `"static"`)
	}
	f.send("POST /api/run/shop?format=csv", body).is(200, "name", "Café & crème 2").sends("Content-Disposition", "shop.csv")
	f.send("POST /api/run/shop?format=jsonl", object{"url": shop, "maxResultChars": 1}).is(200, "crème 2")
	f.send("POST /api/run/shop", object{"urls": []string{shop, f.site.URL + "/status/404"}}).is(200).has("results.#.success", "[true,false]")
	f.send("POST /api/run/shop", object{"url": f.site.URL + "/shop?n=2000"}).has("data.#", "2000")
}

func TestAFailureHasItsStatus(t *testing.T) {
	f := newAPI(t, httpserve.Guard{})
	f.register("title", "document.title", nil)
	f.register("search", "document.title", object{
		"fixedTargetUrl": f.site.URL + "/shop?q={q}", "inputSchema": object{"type": "object", "properties": object{"q": object{"type": "string"}}},
	})
	held, _ := f.hold("/held")
	for _, c := range []struct {
		line   string
		body   any
		status int
		says   string
	}{
		{"POST /api/run/search", nil, 202, `"missing":["q"]`},
		{"POST /api/run/title", nil, 400, "invalid_input"},
		{"POST /api/run/title", object{"url": "file:///x"}, 400, "invalid_input"},
		{"POST /api/run/title", object{"ulr": held}, 400, "ulr"},
		{"POST /api/run/title", object{"url": held, "targetUrl": held + "2"}, 400, "not both"},
		{"POST /api/run/title", object{"templateId": "search"}, 400, "another templateId"},
		{"POST /api/run/title", "url=x", 400, "not JSON"},
		{"POST /api/run/title", "[]", 400, "object"},
		{"POST /api/run/title", "{\"url\": \"caf\xe9\"}", 400, "UTF-8"},
		{"POST /api/run/title?format=xml", nil, 400, "csv"},
		{"POST /api/run/search?q=tea", nil, 400, "in the body"},
		{"POST /api/run/search?format=csv;q=tea", nil, 400, "cannot be read"},
		{"DELETE /api/templates/title?dryRun=true", nil, 400, "dryRun"},
		{"GET /api/runs?template=title", nil, 400, "templateId"},
		{"POST /api/recordings/title/verify", object{"q": "tea"}, 400, "Unknown field"},
		{"POST /api/run/title", object{"urls": []string{"file:///x"}}, 400, "invalid_input"},
		{"POST /api/run/title", object{"urls": []string{"file:///x", f.site.URL + "/status/500"}}, 502, "http_error"},
		{"POST /api/run/Not_An_Id", nil, 400, "invalid_input"},
		{"POST /api/run/unknown", nil, 404, "no_template"},
		{"GET /api/run/title", nil, 405, "POST"},
		{"GET /api/nothing", nil, 404, "nothing at"},
		{"POST /api/run/title", object{"url": f.site.URL + "/status/500"}, 502, "http_error"},
		{"POST /api/run/title?format=csv", object{"url": f.site.URL + "/account"}, 502, "login_required"},
		{"POST /api/run/title", object{"url": held, "timeoutMs": 50}, 504, `"timeout"`},
	} {
		f.send(c.line, c.body).is(c.status, c.says).has("success", "false")
	}
}

func TestARunWithAKeyOutlivesItsConnection(t *testing.T) {
	f := newAPI(t, httpserve.Guard{})
	f.register("title", "document.title", nil)
	session := f.connect(eras[0]).GetSessionId()
	for way, path := range map[string]string{"rest": "/api/run/title", "mcp": "/mcp"} {
		held, release := f.hold("/held/" + way)
		arguments := object{"templateId": "title", "targetUrl": held, "idempotencyKey": way}
		body, _ := json.Marshal(arguments)
		if way == "mcp" {
			body, _ = json.Marshal(object{
				"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": object{"name": "execute_native_extraction", "arguments": arguments},
			})
		}
		connected, hangUp := context.WithCancel(t.Context())
		request := httptest.NewRequestWithContext(connected, http.MethodPost, f.url+path, bytes.NewReader(body))
		request.Header = http.Header{"Content-Type": {"application/json"}, "Mcp-Session-Id": {session}}
		var first sync.WaitGroup
		first.Go(func() { f.ServeHTTP(httptest.NewRecorder(), request) })
		testsite.Eventually(t, "the call works", func() bool { return len(f.site.Requests("/held/"+way)) > 0 })
		hangUp()
		release()
		f.send("POST /api/run/title", arguments).is(200).has("data", `"Late"`)
		f.with("Idempotency-Key", "another").send("POST /api/run/title", arguments).is(400, "not both")
		if first.Wait(); len(f.site.Requests("/held/"+way)) != 1 {
			t.Errorf("%s: it ran again", way)
		}
	}
}

func TestTemplatesAreEditedAndRead(t *testing.T) {
	f := newAPI(t, httpserve.Guard{})
	f.get("/api/templates").is(200, "[]")
	draft := object{"domainPattern": "127.0.0.1", "executableScript": "document.title +"}
	f.send("POST /api/templates/title/check", draft).is(400).has("diagnostics.0.line", "1")
	f.send("PUT /api/templates/title", draft).is(400).has("diagnostics.0.severity", `"error"`)
	draft["executableScript"] = "document.title"
	f.send("POST /api/templates/title/check", draft).is(200).has("diagnostics", "[]")
	f.get("/api/templates/title").is(404)

	f.register("title", "document.title", object{"sampleUrls": []string{f.site.URL + "/shop"}})
	f.get("/api/templates").has("0.templateId", `"title"`).has("0.engine", `"static"`).has("0.lastVerified.success", "true")
	f.get("/api/templates?query=weather").has("#", "0")
	f.get("/api/templates/title").has("executableScript", `"document.title"`).has("mayWrite", "false")
	for _, path := range []string{"/apis/title.md", "/apis/title.mjs", "/docs/title.mjs", "/apis/title/main.go", "/apis/README.md"} {
		f.get(path).is(200, "Code generated by apimemcp").sends("Content-Type", "text/plain")
	}
	f.get("/docs/title").is(200, "<h1>API: title</h1>", "curl "+f.url+"/api/run/title")
	f.get("/assets/guide.css").is(200).sends("Content-Type", "text/css")
	f.get("/assets/lib").is(404)
	f.get("/docs/unknown").is(404).sends("Content-Type", "text/plain")
	f.get("/docs/Not_An_Id").is(400)
	f.send("DELETE /api/templates/title", nil).is(200)
	f.send("DELETE /api/templates/title", nil).is(404)
}

func TestMarkupStaysText(t *testing.T) {
	f := newAPI(t, httpserve.Guard{Token: testToken})
	const markup = "<script>alert(1)</script><img src=x onerror=alert(1)>[a](javascript:alert(1))"
	page := f.site.Page("/markup", "<title>Markup</title><script>window.mine = 1</script>")
	f.register("markup", "throw new Error('"+markup+"')", object{"engine": "browser", "description": markup, "urlPattern": "/<script>*"})
	f.get("/docs/markup").is(200, "&lt;script&gt;").lacks("<script").lacks("<img").lacks(`href="javascript`).sends("Content-Security-Policy", "default-src 'none'")

	user := f.with("X-End-User", "u1")
	failed := user.send("POST /api/run/markup", object{"url": page}).is(502, markup).sends("Content-Type",
		"application/json").sends("X-Content-Type-Options", "nosniff")
	logs := user.get("/api/logs").has("0.prefix", `"`+failed.text("meta.runId")+`"`)
	user.get(logs.text("0.domUrl")).is(200, "window.mine").sends("Content-Type", "text/plain").sends("Content-Security-Policy", "sandbox")
	user.get(logs.text("0.screenshotUrl")).is(200, "PNG").sends("Content-Type", "image/png")
	other := f.with("X-End-User", "u2")
	other.get("/api/logs").has("#", "0")
	other.get(logs.text("0.domUrl")).is(404)
}

func TestProgressIsSeenFromAnotherProcess(t *testing.T) {
	f := newAPI(t, httpserve.Guard{Token: testToken})
	f.register("title", "document.title", nil)
	f.get("/api/progress").has("status", `"idle"`)
	held, release := f.hold("/held")
	elsewhere := app.New(access.Config{Workspace: f.app.Workspace.Root(), Log: io.Discard})
	var work sync.WaitGroup
	work.Go(func() {
		defer elsewhere.Close()
		_, _ = elsewhere.Read.Download(t.Context(), read.Download{
			Files: download.Files([]string{f.site.URL + "/report.zip", held}, nil), Options: download.Options{Folder: t.TempDir()},
		})
	})
	testsite.Eventually(t, "the download shows", func() bool { return f.get("/api/progress").text("current") == "1" })
	f.get("/api/progress").has("tool", `"batch_download_assets"`).has("status", `"running"`).has("total", "2")
	f.with("X-End-User", "u1").get("/api/progress").has("status", `"idle"`).has("tasks", "[]")

	work.Go(func() { f.send("POST /api/run/title", object{"url": held}) })
	work.Go(func() { f.send("POST /api/run/title", object{"urls": []string{held, held, held}}) })
	testsite.Eventually(t, "the batch and the run show", func() bool { return f.get("/api/progress").text("tasks.#.total") == "[3,2,1]" })
	release()
	work.Wait()
	f.get("/api/progress").has(`tasks.#(total>1)#.status`, `["done","done"]`)
}
