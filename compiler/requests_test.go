package compiler_test

import (
	"encoding/json"
	"strings"
	"testing"

	"apimemcp/compiler"
	"apimemcp/runtime/template"
)

func compileRequests(requests string, paginate *template.Paginate) (*template.Template, string) {
	const inputs = `{"properties": {"key": {"type": "string", "writeOnly": true}}}`
	settings := template.Settings{ID: "api", Domain: "a.test", InputSchema: json.RawMessage(inputs), Paginate: paginate}
	compiled, diagnostics := compiler.Compile(compiler.Definition{
		Settings: settings, Requests: json.RawMessage(strings.ReplaceAll(requests, "URL", `"url": "https://a.test/"`)),
	})
	return compiled, diagnostics.Format("")
}

func TestRequestsThatCannotWorkOrWouldLeakAreRefused(t *testing.T) {
	for requests, want := range map[string]string{
		`[]`:                                   "1 to 50",
		`[{URL, "query": {}}]`:                 "The query goes in url",
		`[{"url": "/relative"}]`:               "not an absolute",
		`[{"url": "https://{key}.a.test/"}]`:   "cannot choose",
		`[{"url": "https://a.test/{key}"}]`:    "URL's path",
		`[{"url": "https://b.test/?k={key}"}]`: "outside the template's domain",
		`[{URL, "headers": {"authorization": "Bearer CANARY"}}]`:                         "holds a credential",
		`[{URL, "json": {"user": {"password": "CANARY"}}}]`:                              "holds a credential",
		`[{URL, "headers": {"Cookie": "CANARY"}}]`:                                       "cannot be set",
		`[{URL, "method": "get", "form": {"a": 1}}]`:                                     "has no body",
		`[{URL, "form": {"a": {}}}]`:                                                     "object of texts",
		`[{URL, "body": "[{key}]", "headers": {"content-type": "application/json"}}]`:    "as json or form",
		`[{URL, "form": {"t": "{t}"}, "capture": {"t": {"json": "t"}}}, {URL}]`:          "before it is captured",
		`[{URL, "capture": {"t": {"json": "t", "cookie": "t"}}}, {URL}]`:                 "one place",
		`[{URL, "capture": {"t": {"selector": "a:contains(b)"}}}, {URL, "data": "a.b"}]`: "plain CSS",
	} {
		if compiled, got := compileRequests(requests, nil); compiled != nil || !strings.Contains(got, want) || strings.Contains(got, "CANARY") {
			t.Errorf("%s: want a refusal with %q, got\n%s", requests, want, got)
		}
	}
	if compiled, got := compileRequests(`[{URL}]`, &template.Paginate{Param: "page"}); compiled != nil || !strings.Contains(got, "Write {page}") {
		t.Error(got)
	}
}

func TestRequestsWriteByTheirMethodUnlessTheyAreGraphQLQueries(t *testing.T) {
	for call, writes := range map[string]bool{
		`"method": "head"`: false, `"writes": true`: true, `"method": "DELETE"`: true, `"json": {"query": "{key}"}`: true, `"json": {"query": "tea"}`: true,
		`"json": {"query": "query Q { mutation(a: \"} mutation {\") { id } }"}`:                    false,
		`"json": [{"query": "{ me }"}, {"query": "# mutation\n{me{id}}"}]`:                         false,
		`"json": [{"query": "{ me }"}, {"query": "mutation { go }"}]`:                              true,
		`"json": {"query": "query A { me } mutation B { go }"}`:                                    true,
		`"json": {"query": "query A { me(a: \"\"\"\"\"\") } mutation B { go(a: \"\"\"x\"\"\") }"}`: true,
	} {
		if compiled, got := compileRequests(`[{URL, `+call+`}]`, nil); compiled == nil || compiled.MayWrite() != writes {
			t.Errorf("%s: want MayWrite %t\n%s", call, writes, got)
		}
	}
}
