package e2e

import (
	"testing"

	"apimemcp/internal/testsite"
)

func TestATaskInWordsRunsItsTemplate(t *testing.T) {
	t.Parallel()
	site, f := testsite.New(t), newFolder(t)
	f.register("list-issues", "({state, q, limit}) => [state, q, limit]", "--engine", "static", "--url", site.URL+"/shop", "--input-schema",
		`{"properties": {"q": {"type": "string"}, "state": {"enum": ["open", "closed"]}, "limit": {"type": "integer", "default": 9}}}`)
	f.register("page-title", "location.search", "--engine", "static", "--domain", "127.0.0.1")
	f.register("close-issue", `document.querySelector("button").click(); true`, "--url", site.URL+"/never")

	ran := f.cli("run", "open issues about checkout", "--set", "limit=2")
	ran.prints(`["open","checkout",2]`)
	ran.says(`Running list-issues --set q="checkout" --set state="open"`)
	f.cli("run", "the title of "+site.URL+"/shop?n=1").prints(`"?n=1"`)
	f.cli("run", "titles about tea", site.URL+"/shop?n=2").ok().says(`"?n=2"`, `warning: The data is not narrowed to "tea"`)
	f.cli("run", "close an issue").fails(2, "close-issue()", "[may write]", "list-issues(limit?, q?, state?)")
	f.cli("run", "flights to Lisbon").fails(2, "apimemcp from website URL")
	f.cli("run", "open", "issues").fails(2, "goes in quotes")

	const run = "execute_native_extraction"
	server := f.serve()
	reply := server.call(run, object{"task": "closed issues about checkout", "input": object{"limit": 3}})
	reply.gives(`["closed","checkout",3]`)
	reply.says(`"chosen":{"templateId":"list-issues","input":{"q":"checkout","state":"closed"}}`)
	server.call(run, object{"task": "titles about tea", "targetUrl": site.URL + "/shop?n=3"}).ok().says(`"warnings":["The data is not narrowed`)
	server.call(run, object{"task": "close an issue"}).fails("no_template", `"candidates":[{"templateId":"close-issue"`, `"mayWrite":true`, `"inputSchema":{`)
	server.call(run, object{"task": "issues", "templateId": "close-issue"}).fails("invalid_input", "not both")
	if sent := site.Requests("/never"); len(sent) > 0 {
		t.Error("a task ran a template that may write")
	}
}

func TestLearnSiteTakesHARFiles(t *testing.T) {
	t.Parallel()
	site, f := testsite.New(t), newFolder(t)
	site.Mux.Handle("/api/teas", testsite.Text(`[{"name":"Sencha"}]`))
	f.write("shop.har", `{"log": {"entries": [{"request": {"method": "GET", "url": "`+site.URL+`/api/teas", "headers": []},
		"response": {"status": 200, "headers": [], "content": {"mimeType": "application/json", "text": "[{\"name\":\"Assam\"}]"}}}]}}`)
	server := f.serve()
	learn := func(arguments object, want string) {
		runID := server.call("learn_site", arguments).ok().string("runId")
		var report reply
		testsite.Eventually(t, "the import ends", func() bool {
			report = server.call("inspect_run", object{"runId": runID})
			return report.string("state") != "running"
		})
		report.says(want)
	}
	learn(object{"har": []string{"absent.har"}}, "absent.har")
	learn(object{"har": []string{"shop.har"}, "url": "https://other.test/"}, `"success":false`)
	learn(object{"har": []string{"shop.har"}, "url": site.URL}, `"kind":"request"`)
	server.call("execute_native_extraction", object{"task": "list the teas"}).gives(`[{"name":"Sencha"}]`)
	server.call("learn_site", object{}).fails("invalid_input", "url, or har")
	server.call("learn_site", object{"har": []string{"shop.har"}, "depth": 1}).fails("invalid_input", "nothing is crawled")
}
