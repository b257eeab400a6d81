package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"apimemcp/internal/testsite"
)

const claudeCodeLimit = 50_000

func TestDefaultChunksFitAndJoin(t *testing.T) {
	t.Parallel()
	site, server := testsite.New(t), newFolder(t).serve()
	for i, text := range []string{strings.Repeat("word ", 20_000), strings.Repeat("\"a\",\n", 20_000), strings.Repeat("茶\x1b", 20_000)} {
		path := fmt.Sprint("/text", i)
		site.Mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/plain; charset=utf-8")
			fmt.Fprint(w, text)
		})
		var chunk struct {
			Content, ChunkID string
			FetchedBytes     int
			HasMoreChunks    bool
		}
		joined := ""
		for more := true; more; more = chunk.HasMoreChunks {
			var reply struct{ StructuredContent json.RawMessage }
			arguments := object{"url": site.URL + path, "chunkId": chunk.ChunkID, "startCursor": chunk.FetchedBytes}
			_ = json.Unmarshal(server.request("tools/call", object{"name": "fetch_txt", "arguments": arguments}), &reply)
			if err := json.Unmarshal(reply.StructuredContent, &chunk); err != nil || len(reply.StructuredContent) > claudeCodeLimit {
				t.Fatalf("%d characters: %v", len(reply.StructuredContent), err)
			}
			joined += chunk.Content
		}
		if joined != text {
			t.Errorf("text %d came back as %.100q", i, joined)
		}
	}
}

func TestNoDefaultReplyIsTooLong(t *testing.T) {
	t.Parallel()
	page, f := testsite.New(t).URL+"/shop", newFolder(t)
	f.register("long", "'x'.repeat(49900) // "+strings.Repeat("y", 60_000), "--engine", "static")
	server := f.serve()
	server.call("execute_native_extraction", object{"targetUrl": page}).ok().says(`"dataFile"`)
	server.call("execute_native_extraction", object{"targetUrl": page, "maxResultChars": 60_000}).gives(`"` + strings.Repeat("x", 49_900) + `"`)
	shown := server.call("list_templates", object{"templateId": "long"}).ok()
	shown.says(`"omitted":{"templates":[{`)
	if whole, _ := os.ReadFile(shown.string("replyFile")); len(shown.text) > claudeCodeLimit || !strings.Contains(string(whole), strings.Repeat("y", 60_000)) {
		t.Errorf("%d characters in the reply, and %d in its file", len(shown.text), len(whole))
	}
}

func TestABatchRepeatsNothingUsual(t *testing.T) {
	t.Parallel()
	page, f := testsite.New(t).URL+"/shop", newFolder(t)
	f.register("title", "document.title", "--engine", "static")
	got := f.serve().call("execute_native_extraction", object{"templateId": "title", "targetUrls": []string{page, page + "/absent"}})
	got.says(`"results":[{"success":true,"data":"Shop","meta":{"url":"`+page+`"}},{"success":false`, `"status":404`, `"runId"`)
}

func TestACallThatWaitsSendsProgress(t *testing.T) {
	t.Parallel()
	d := newDepot(t, func(string, int) bool { return true })
	server := newFolder(t).serve()
	id := server.start("tools/call", object{"name": "fetch_txt", "arguments": object{"url": d.URL + "/depot/slow/1"}, "_meta": object{"progressToken": "t"}})
	server.hears("notifications/progress")
	close(d.released)
	wantText(t, string(server.finish(id)), `"success":true`)
}

func TestTheOfficialClientTakesEveryOutputSchema(t *testing.T) {
	t.Parallel()
	page, f := testsite.New(t).URL+"/shop", newFolder(t)
	cases := map[string][2]string{
		"escape":    {`"1-2"`, `{"type": "string", "pattern": "^\\d+\\-\\d+$"}`},
		"lookahead": {`"10"`, `{"pattern": "^(?!0)"}`},
		"format":    {`{"url":"/p/1"}`, `{"properties": {"url": {"type": "string", "format": "uri"}}}`},
		"choice":    {`"a"`, `{"oneOf": [{"pattern": "^a"}, {"pattern": "^b"}], "not": {"pattern": "c"}}`},
		"tuple":     {`["a",1]`, `{"prefixItems": [{"type": "string"}], "items": {"type": "number"}}`},
		"keys":      {`{"a-1":1}`, `{"patternProperties": {"^a\\-": {}}, "additionalProperties": {"type": "string"}}`},
		"tree":      {`{"kids":[{"n":1}]}`, `{"$defs": {"n": {"type": "integer"}}, "properties": {"n": {"$ref": "#/$defs/n"}, "kids": {"items": {"$ref": "#"}}}}`},
		"old":       {`2`, `{"$schema": "http://json-schema.org/draft-04/schema#", "id": "urn:old", "minimum": 1, "exclusiveMinimum": true}`},
	}
	want := object{}
	for id, c := range cases {
		f.register(id, "("+c[0]+")", "--engine", "static", "--url", page, "--output-schema", c[1])
		want[id] = json.RawMessage(c[0])
	}
	f.register("zero", `"01"`, "--engine", "static", "--url", page, "--output-schema", cases["lookahead"][1])
	want["zero"] = "not_verified"
	program, _ := os.ReadFile("testdata/sdk-schemas.mjs")
	f.write("client.mjs", string(program))
	text, _ := json.Marshal(want)
	f.by([]string{"node", "client.mjs"}, binary, f.dir).prints(string(text))
}
