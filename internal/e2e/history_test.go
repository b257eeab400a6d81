package e2e

import (
	"encoding/json"
	"strings"
	"sync"
	"testing"

	"apimemcp/internal/testsite"
)

func runIDIn(envelope string) string {
	var parsed struct{ Meta struct{ RunID string } }
	_ = json.Unmarshal([]byte(envelope), &parsed)
	return parsed.Meta.RunID
}

func TestProcessesShareOneHistory(t *testing.T) {
	t.Parallel()
	testsite.EachDatabase(t, func(t *testing.T, url string) {
		site, f := testsite.New(t), newFolder(t)
		f.env = append(f.env, "APIMEMCP_DATABASE_URL="+url)
		page := site.Page("/tea", "<title>Tea</title>")
		server := f.serve()
		server.call("register_extraction_template", object{
			"templateId": "title", "domainPattern": "127.0.0.1", "engine": "static", "executableScript": "input => ({title: document.title, q: input.q})",
			"inputSchema": object{"type": "object", "required": []string{"q"}, "properties": object{"q": object{"type": "string"}}},
		}).ok()

		var both sync.WaitGroup
		var printed [2]string
		for i := range printed {
			both.Go(func() {
				printed[i] = f.cli("run", "title", site.URL+"/slow?ms=300&then=/tea", "--set", "q=1", "--idempotency-key", "k", "--meta").stdout
			})
		}
		if both.Wait(); printed[0] != printed[1] || !strings.Contains(printed[0], "Tea") || len(site.Requests("/slow")) != 1 {
			t.Errorf("%d runs gave %q", len(site.Requests("/slow")), printed)
		}
		server.call("execute_native_extraction", object{"targetUrl": page, "input": object{"q": "2"}, "idempotencyKey": "k"}).fails("invalid_input",
			runIDIn(printed[0]))
		f.cli("run", "title", page, page, "--idempotency-key", "k").fails(2, "batch")

		id := runIDIn(server.call("execute_native_extraction", object{"targetUrl": page}).text)
		f.cli("runs", "resume", id, "q=green").ok().prints(`{"title":"Tea","q":"green"}`)
		server.call("inspect_run", object{"runId": id, "select": []string{"q"}}).says(`"data":{"q":"green"}`, `"state":"succeeded"`)
		server.call("inspect_run", object{"runId": id, "maxResultChars": 5}).says(`"truncated":true`, "dataFile")
		server.call("resume_run", object{"runId": id, "answers": object{}}).fails("invalid_input", "succeeded")
		server.call("resume_run", object{"runId": runIDIn(f.cli("run", "title", page, "--meta").stdout), "answers": object{"q": "black"}}).gives(
			`{"title":"Tea","q":"black"}`)

		stopped := make(chan exited)
		go func() { stopped <- f.cli("run", "title", site.URL+"/slow", "--set", "q=1") }()
		var listed struct{ Runs []struct{ RunID string } }
		testsite.Eventually(t, "a running run", func() bool {
			return json.Unmarshal([]byte(f.cli("runs", "--state", "running", "--json").stdout), &listed) == nil && len(listed.Runs) == 1
		})
		server.call("cancel_run", object{"runId": listed.Runs[0].RunID}).ok()
		(<-stopped).fails(1, "cancelled")

		wantText(t, f.cli("runs", "inspect", runIDIn(f.cli("run", "absent", "--meta").stdout)).ok().stdout, "no_template")
		server.call("get_extraction_stats", nil).says(`"totalImages":3`, `"runs":4,"succeeded":3`)
		wantText(t, f.cli("stats").ok().stdout, "127.0.0.1", "75%")
		wantText(t, f.cli("runs", "inspect", listed.Runs[0].RunID).ok().stdout, `"state": "cancelled"`)
	})
}
