package httpapi

import (
	"encoding/base64"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"apimemcp/internal/testsite"
	"apimemcp/runtime/httpserve"
)

func TestOtherOriginsAndHostsAreRefused(t *testing.T) {
	f := newAPI(t, httpserve.Guard{})
	f.register("order", "document.title", object{"fixedTargetUrl": f.site.URL + "/orders"})
	for _, headers := range [][]string{
		{"Origin", "http://elsewhere.test"},
		{"Origin", "null"},
		{"Origin", f.site.URL},
		{"Origin", f.url + ".elsewhere.test"},
		{"Sec-Fetch-Site", "cross-site"},
		{"Sec-Fetch-Site", "same-site", "Sec-Fetch-Dest", "iframe"},
		{"Host", "elsewhere.test"},
		{"Host", "elsewhere.test", "Origin", "http://elsewhere.test"},
		{"Host", "localhost.elsewhere.test"},
		{"Host", "192.0.2.1"},
	} {
		for _, line := range []string{"POST /api/run/order", "OPTIONS /api/run/order", "POST /mcp", "GET /api/templates", "GET /healthz", "GET /nothing"} {
			for _, body := range []string{"", "{}"} {
				f.with(headers...).send(line, body).is(403, `"denied"`).sends("Access-Control-Allow-Origin", "")
			}
		}
	}
	link := f.with("Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "document")
	link.get("/docs/order").is(200)
	link.send("POST /api/run/order", nil).is(403)
	if asked := f.site.Requests("/orders"); len(asked) > 0 {
		t.Errorf("a refused call ran %d times", len(asked))
	}
	f.with("Origin", f.url, "Sec-Fetch-Site", "same-origin").send("POST /api/run/order", nil).is(200)
	for _, host := range []string{"localhost:8080", "LOCALHOST", "[::1]:3000"} {
		f.with("Host", host).get("/healthz").is(200)
	}
}

func TestTheTokenAndTheAllowedOrigin(t *testing.T) {
	const origin = "https://app.test"
	f := newAPI(t, httpserve.Guard{Token: testToken, Origins: []string{origin}, Hosts: []string{"scraper.test"}})
	for _, wrong := range []string{"", "Bearer", "Bearer " + testToken + "x", "Bearer " + testToken[1:], testToken} {
		for _, line := range []string{"GET /api/templates", "POST /mcp", "GET /openapi.json", "GET /"} {
			f.with("Authorization", wrong).send(line, nil).is(401, "MCP_AUTH_TOKEN").sends("WWW-Authenticate", "Bearer")
		}
	}
	stranger := f.with("Authorization", "")
	stranger.get("/healthz").is(200)
	stranger.get("/api/runs").is(401).sends("WWW-Authenticate", "Basic")
	f.with("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte("anyone:"+testToken))).get("/api/templates").is(200)

	f.with("Host", "scraper.test:3000").get("/api/templates").is(200)
	f.with("Host", "192.0.2.1:3000").get("/api/templates").is(200)
	f.with("Host", "elsewhere.test").get("/api/templates").is(403, "APIMEMCP_ALLOWED_HOSTS")

	stranger.with("Origin", origin, "Access-Control-Request-Headers", "authorization").send("OPTIONS /api/run/x", nil).is(204).
		sends("Access-Control-Allow-Origin", origin).sends("Access-Control-Allow-Headers", "authorization").sends("Access-Control-Allow-Credentials", "")
	f.with("Origin", origin, "Sec-Fetch-Site", "cross-site").get("/api/templates").is(200).sends("Access-Control-Allow-Origin", origin)
	stranger.with("Origin", origin).get("/api/templates").is(401)
	for _, near := range []string{origin + ".elsewhere.test", origin + ":8443", "http://app.test", "https://sub.app.test"} {
		f.with("Origin", near).get("/api/templates").is(403)
	}
}

func TestPastItsLimitsTheServerRefusesAtOnce(t *testing.T) {
	f := newAPI(t, httpserve.Guard{})
	f.gate = httpserve.NewGate(1, 1)
	f.register("title", "document.title", nil)
	huge := `{"url":"` + strings.Repeat("x", httpserve.MaxBodyBytes) + `"}`
	f.send("POST /api/run/title", huge).is(413, `"too_large"`, "4 MB")
	f.send("POST /mcp", huge).is(413)
	f.send("POST /api/run/title", `{"input":`+strings.Repeat("[", 100_000)).is(400, "not JSON")

	held, release := f.hold("/held")
	var calls sync.WaitGroup
	calls.Go(func() { f.send("POST /api/run/title", object{"url": held}).is(200, "Late") })
	testsite.Eventually(t, "the first call works", func() bool { return len(f.site.Requests("/held")) == 1 })
	f.send("POST /api/run/title", object{"url": held, "timeoutMs": 20}).is(504, "Nothing was done")

	// Of two more, one gets the place in the queue.
	replies := make(chan response)
	for range 2 {
		calls.Go(func() { replies <- f.send("POST /api/run/title", object{"url": held}) })
	}
	(<-replies).is(503, `"busy"`).sends("Retry-After", "1")
	f.send("POST /mcp", object{"jsonrpc": "2.0", "id": 1, "method": "tools/call"}).is(503)
	f.get("/api/templates").is(200)
	release()
	(<-replies).is(200, "Late")
	calls.Wait()
}

func TestARemoteCallerStaysInTheOutputFolder(t *testing.T) {
	f := newAPI(t, httpserve.Guard{})
	f.register("title", "document.title", nil)
	f.site.AddStepPages()
	private, outside := f.write("private.txt", "private"), t.TempDir()
	output := filepath.Dir(f.write("output/note.txt", "note"))
	for name, target := range map[string]string{"folder": outside, "file": private, "nowhere": filepath.Join(outside, "new")} {
		if err := os.Symlink(target, filepath.Join(output, name)); err != nil {
			t.Fatal(err)
		}
	}
	f.send("PUT /api/templates/upload", object{
		"domainPattern": "127.0.0.1", "fixedTargetUrl": f.site.URL + "/steps/form", "executableScript": testsite.OutScript,
		"inputSchema": object{"type": "object", "properties": object{"file": object{"type": []string{"string", "array"}}}},
		"steps": []object{
			{"type": "upload", "selectors": []string{"#file"}, "value": "{file}"}, {"type": "clear", "selectors": []string{"#email"}},
			{"type": "click", "selectors": []string{"#send"}},
		},
	}).is(200)

	client := f.connect("")
	for _, path := range []string{
		outside, private, "..", "../private.txt", "a/../../x", "folder", "folder/below", "file", "nowhere", "nowhere/below", output + "-2",
	} {
		client.call("batch_download_assets", object{"urls": []string{f.site.URL + "/report.zip"}, "outputDir": path}).is(toolFailed, `"denied"`)
		client.call("build_runner", object{"templateId": "title", "outputPath": path}).is(toolFailed, `"denied"`)
		for _, more := range []object{{}, {"async": true}, {"urls": []string{f.site.URL}}} {
			more["outputPath"], more["overwrite"] = path+"/rows.csv", true
			f.send("POST /api/run/upload", more).is(403)
		}
		daily := object{"templateId": "title", "targetUrl": f.site.URL, "cronExpression": "0 9 * * *", "outputPath": path + "/rows.csv"}
		client.call("schedule_stock_check", daily).is(toolFailed, `"denied"`)
		client.call("upload", object{"file": path}).is(toolFailed, `"denied"`)
		f.send("POST /api/run/upload", object{"input": object{"file": []string{"note.txt", path}}}).is(403)
		f.get("/api/files?path=" + url.QueryEscape(path)).is(403)
	}
	f.get("/logs/..%2F..%2Fprivate.txt").is(403)
	f.get("/apis/..%2Fprivate.txt").is(404)
	f.get("/apis/..%2FREADME.md").is(400)
	if made, _ := os.ReadDir(outside); len(made) > 0 || len(f.site.Requests("/steps/form")) > 0 {
		t.Errorf("a refused call made %v, or ran", made)
	}
	// The owner's own runs would upload what a template names.
	f.send("PUT /api/templates/upload", object{"steps": []object{{"type": "upload", "selectors": []string{"#file"}, "value": private}}}).is(403)
	f.send("PUT /api/templates/upload", object{"inputSchema": object{"type": "object", "properties": object{"file": object{"default": private}}}}).is(403)

	f.send("POST /api/run/upload", object{"input": object{"file": "note.txt"}}).is(200, "note.txt:note")
	rows := f.send("POST /api/run/title", object{"url": f.site.Page("/rows", "<title>Müller</title>"), "outputPath": "a/rows.csv"}).is(200).text("outputPath")
	f.get("/api/files?path="+url.QueryEscape(rows)).is(200, "value\nMüller\n")
	saved := client.call("batch_download_assets", object{"urls": []string{f.site.URL + "/report.zip"}, "outputDir": "zips"}).text("results.0.path")
	if saved != filepath.Join(output, "zips", "report.zip") {
		t.Errorf("saved as %s", saved)
	}
	f.get("/api/files?path="+url.QueryEscape(saved)).is(200, "PK").sends("Content-Disposition", "attachment; filename=report.zip")
}

func TestEachEndUserHasTheirOwn(t *testing.T) {
	owner := newAPI(t, httpserve.Guard{Token: testToken})
	callers := func(t *testing.T) (_, one, other *api) {
		here := owner.with()
		here.t = t
		return here, here.with("X-End-User", "u1"), here.with("X-End-User", "U1")
	}
	owner.register("cookies", "document.title", object{"fixedTargetUrl": owner.site.URL + "/cookies"})
	owner.write("templates/saved-cookies.json", `{"cookies": {"cookieString": "who=owner", "updatedAt": "2020-01-01T00:00:00.000Z"}}`)
	saved := object{"useSavedCookies": true}
	t.Run("saved cookies", func(t *testing.T) {
		owner, one, other := callers(t)
		other.send("POST /api/run/cookies", saved).lacks("who=")
		one.send("PUT /api/templates/cookies/cookies", object{"cookieString": "who=one"}).is(200)
		one.send("POST /api/run/cookies", saved).has("data", `"who=one"`)
		owner.send("POST /api/run/cookies", saved).has("data", `"who=owner"`)
		other.send("POST /api/run/cookies", saved).lacks("who=")
		one.get("/api/templates").has("0.hasSavedCookies", "true")
		other.get("/api/templates").has("0.hasSavedCookies", "false")
		other.send("DELETE /api/templates/cookies/cookies", nil).is(400)
	})

	t.Run("logins and connections", func(t *testing.T) {
		owner, one, other := callers(t)
		one.send("POST /api/logins", object{"origin": "https://shop.test"}).is(200)
		one.get("/api/connections").has("loginRequests.#", "1")
		owner.get("/api/connections").has("loginRequests.#", "0")
		for range 19 {
			one.send("POST /api/logins", object{"origin": "https://shop.test"}).is(200)
		}
		one.send("POST /api/logins", object{"origin": "https://shop.test"}).is(400, "limit")
		other.send("POST /api/logins", object{"origin": "https://shop.test"}).is(200)
		owner.write("templates/app-connections.json", `[{"connectionId": "mail", "domainPattern": "mail.test"}]`)
		owner.get("/api/connections").has("connections.#", "1")
		one.get("/api/connections").has("connections.#", "0")
		one.send("DELETE /api/connections/mail", nil).is(400)
	})

	t.Run("files of results", func(t *testing.T) {
		_, one, other := callers(t)
		for _, version := range eras {
			spilled := one.connect(version).call("execute_native_extraction", object{"templateId": "cookies", "useSavedCookies": true, "maxResultChars": 1})
			file := "/api/files?path=" + url.QueryEscape(spilled.text("dataFile"))
			one.get(file).is(200, "who=one")
			other.get(file).is(403)
			other.connect(version).call("list_app_connections", object{}).has("cookies.#", "0")
		}
	})
	t.Run("logs and addresses", func(t *testing.T) {
		owner, one, other := callers(t)
		one.get("/api/status").has("recentLogs", "[]")
		one.send("POST /api/run/cookies", object{"url": owner.site.URL + "/shop?of=u1"}).is(200)
		if _, err := owner.app.Catalog.Generate(true); err != nil {
			t.Fatal(err)
		}
		other.get("/docs/cookies").is(200).lacks("of=u1")
	})

	t.Run("only the owner changes templates", func(t *testing.T) {
		_, one, _ := callers(t)
		for _, line := range []string{
			"PUT /api/templates/cookies", "DELETE /api/templates/cookies", "POST /api/templates/cookies/optimize", "POST /api/templates/cookies/build",
		} {
			one.send(line, nil).is(403, "end user")
		}
		one.connect("").call("add_community_template", object{"domain": "shop.test"}).is(toolFailed, "end user")
	})
	t.Run("malformed ids", func(t *testing.T) {
		owner, _, _ := callers(t)
		for _, id := range []string{"", strings.Repeat("u", 201), "a\tb"} {
			owner.with("X-End-User", id).send("POST /api/run/cookies", saved).is(400)
		}
	})
}

func TestAnEndUserIsBelievedOnlyWithTheToken(t *testing.T) {
	newAPI(t, httpserve.Guard{}).with("X-End-User", "u1").get("/api/templates").is(403, "MCP_AUTH_TOKEN")
}
