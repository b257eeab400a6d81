package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

const notesDocument = `openapi: 3.0.3
info: {title: Notes, version: "1"}
servers: [{url: /v1}]
security: [{basic: []}]
components: {securitySchemes: {basic: {type: http, scheme: basic}}}
paths:
  /notes:
    get:
      operationId: listNotes
      summary: List notes
      parameters: [{name: tags, in: query, style: pipeDelimited, schema: {type: array, items: {type: string}}},
        {name: f, in: query, style: deepObject, schema: {type: object}}, {name: more, in: query, schema: {type: object}},
        {name: ids, in: query, explode: false, schema: {type: array}}]
      responses: {"200": {description: ok, content: {application/json: {schema: {$ref: "parts/echo.yaml"}}}}}
    post:
      operationId: addNote
      summary: Add a note
      requestBody: {content: {multipart/form-data: {schema: {properties: {doc: {type: string, format: binary}, meta: {type: object}}}}}}
  /old: {get: {operationId: old}}
`

func TestAnOpenAPIDocumentBecomesTemplates(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasPrefix(r.URL.Path, "/v1/") {
			http.FileServer(http.Dir(f.dir)).ServeHTTP(w, r)
			return
		}
		user, password, _ := r.BasicAuth()
		body, _ := io.ReadAll(r.Body)
		said := strings.NewReplacer("%5B", "[", "%5D", "]", "\r\n", " ", `"`, "'").Replace(r.URL.RawQuery + string(body))
		if said == "ids=0" {
			_, _ = io.WriteString(w, `{"ok": false, "error": "invalid_auth"}`)
			return
		}
		_ = json.NewEncoder(w).Encode(object{"said": strings.ReplaceAll(said, "&", " "), "who": user + " " + password})
	}))
	defer site.Close()
	f.write("api.yaml", "\ufeff"+strings.ReplaceAll(notesDocument, "\n", "\r\n"))
	f.write("parts/echo.yaml", "properties: {said: {type: string}}")

	f.scenario("importing and running", func(*testing.T) {
		f.cli("from", "openapi", "api.yaml").fails(2, "--server")
		f.cli("from", "openapi", site.URL+"/api.yaml").ok().
			says("list-notes(f, ids, more, tags)", "add-note(doc, meta)  Add a note [may write]", "apimemcp login "+site.URL)
		f.cli("run", "list-notes").fails(3, "No username and password")
		f.env = []string{"APIMEMCP_LOGIN_ORIGIN=" + site.URL, "APIMEMCP_LOGIN_USERNAME=zoë", "APIMEMCP_LOGIN_PASSWORD=a:b"}
		for _, way := range []func(id string) []string{
			func(id string) []string { return []string{binary, "run", id} }, func(id string) []string { return []string{"node", "apis/" + id + ".mjs"} },
		} {
			f.by(way("list-notes"), "--set", "tags=a", "--set", "tags=b c", "--input",
				`{"f": {"a": [1, {"b": true}], "c": null}, "more": {"n": 2, "sort": ["x", "y"]}, "ids": [1, "2,3"]}`).ok().
				says(`"tags=a%7Cb%20c f[a][]=1 f[a][1][b]=true n=2 sort=x sort=y ids=1,2%2C3"`, `"zoë a:b"`)
			f.by(way("add-note"), "--set", "doc=Tea", "--input", `{"meta": {"a": 1}}`).ok().
				says(`name='doc'; filename='doc.txt'  Tea `, `name='meta' Content-Type: application/json  {'a':1} `)
			f.by(way("list-notes"), "--set", "ids=0").fails(4, "not_verified", "invalid_auth")
		}
	})
	f.scenario("importing again", func(t *testing.T) {
		again := func(flags ...string) exited {
			return f.cli(append([]string{"from", "openapi", "api.yaml", "--server", site.URL}, flags...)...)
		}
		manifest := f.read("templates/manifest.json")
		if again().ok().says("3 unchanged"); f.read("templates/manifest.json") != manifest {
			t.Error("an import that changed nothing wrote the manifest")
		}
		f.cli("register", "list-notes", "--description", "Mine", "--timeout", "5s").ok()
		f.write("api.yaml", strings.NewReplacer("List notes", "All notes", "parameters: [", "parameters: [{name: q, in: query}, ",
			"/old: {get: {operationId: old", "/new: {get: {operationId: new").Replace(notesDocument))
		again("--dry-run").ok().says("1 new, 1 changed, 0 kept as edited, 1 unchanged, 1 gone")
		again().ok().says("[changed: requests, +q]", "changed description, but your edits are kept", "operations of old")
		wantText(t, f.read("templates/manifest.json"), `"Mine"`, `"timeoutMs": 5000`, `"old"`)
		f.cli("run", "list-notes", "--set", "q=1").ok()
		again().ok().says("[kept: description]")
		again("--server", "http://localhost:1").fails(2, "--force to move")
		again("--force").ok()
		wantText(t, f.read("templates/manifest.json"), `"All notes"`)
	})
	f.scenario("references stay in the folder", func(*testing.T) {
		f.write("parts/api.yaml", strings.Replace(notesDocument, "parts/echo.yaml", "../api.yaml", 1))
		f.cli("from", "openapi", "parts/api.yaml").fails(2, "outside its folder")
	})
	f.scenario("a crawl says that there is one", func(*testing.T) {
		f.write("docs/index.html", `<title>Docs</title><main><h1>Docs</h1><p>All about notes.</p></main><link rel=service-desc href=/api.yaml>`)
		f.cli("from", "website", site.URL+"/docs/", "--dry-run", "--depth", "0").says("`apimemcp from openapi` with " + site.URL + "/api.yaml")
	})
}
