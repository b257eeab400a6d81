//go:build slow

package e2e

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"apimemcp/internal/testsite"
)

func TestApplicationDokuWikiBecomesOneProgram(t *testing.T) {
	t.Parallel()
	f, wiki := newFolder(t), testsite.DokuWiki(t)
	f.saveLogin(wiki.URL, wiki.User, wiki.Password)
	learned := f.cli("from", "website", wiki.URL+"/doku.php", "--sign-in", "--depth", "1", "--max-pages", "5", "--goal", "edit green oolong black",
		"--host-rate", "0").ok()
	wantText(t, learned.stdout, "search(query)", "login()", "page(id)", "edit(id, minor, summary, wikitext)", "get-wikitext(id)")
	if descriptor := f.read("templates/sites/" + strings.NewReplacer("http://", "", ".", "-", ":", "-").Replace(wiki.URL) + ".json"); strings.Contains(descriptor,
		wiki.Password) ||
		strings.Count(descriptor, "sectok=") != strings.Count(descriptor, `sectok="`)+strings.Count(descriptor, "sectok=REDACTED") {
		t.Errorf("the descriptor holds a secret:\n%s", descriptor)
	}

	server := f.connect(f.command(strings.TrimSpace(f.cli("build", "--site", "127.0.0.1").ok().stdout), "--mcp", "--workspace", f.dir))
	server.call("take_screenshot", object{}).fails("invalid_input", "start_browser")
	server.call("start_browser", object{}).ok()
	server.call("search", object{"query": "smoked"}).ok().says(`"title":"black"`, "smoked over pine")
	server.call("search", object{"query": "coffee"}).gives(`[]`)
	server.call("page", object{"targetUrl": wiki.URL + "/doku.php?id=storage"}).gives(
		`{"title":"Storage","text":"Storage\nKeep the tin closed and away from light."}`)
	server.call("get-wikitext", object{"id": "storage"}).ok().says("====== Storage ======")
	server.call("edit", object{"id": "storage", "wikitext": "Keep it {cool} & dry.", "summary": "shorter"}).ok()
	if saved := wiki.Page("storage"); saved != "Keep it {cool} & dry." {
		t.Errorf("the wiki has %q", saved)
	}
	server.call("take_screenshot", object{}).ok().says("id=storage")
	server.call("get-wikitext", object{"id": "storage"}).gives(`{"wikitext":"Keep it {cool} & dry."}`)
	server.call("stop_browser", object{}).ok()
	server.call("take_screenshot", object{}).fails("invalid_input", "start_browser")
}

func TestApplicationPythonsDocsAreLearnedOverMCP(t *testing.T) {
	t.Parallel()
	docs := httptest.NewServer(http.FileServer(http.Dir(testsite.PythonDocs())))
	defer docs.Close()
	server := newFolder(t).serve()
	server.call("learn_site", object{"url": docs.URL, "maxPages": 9999}).fails("invalid_input", "maxPages")
	runID := server.call("learn_site",
		object{"url": docs.URL + "/library/mm.html", "focus": "wave colorsys", "depth": 1, "maxPages": 3, "maxTemplates": 2}).ok().string("runId")
	var report reply
	for deadline := time.Now().Add(3 * time.Minute); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		if report = server.call("inspect_run", object{"runId": runID}); report.string("state") != "running" {
			break
		}
	}
	report.says(`"stoppedReason":"maxTemplates"`, `"templateId":"search"`, `"templateId":"page"`)
	found := server.call("execute_native_extraction", object{"templateId": "search", "input": json.RawMessage(`{"query":"graphlib"}`)}).ok()
	found.says(`"url":"` + docs.URL + "/library/graphlib.html")
	server.call("execute_native_extraction", object{"targetUrl": docs.URL + "/library/graphlib.html"}).ok().
		says(`"title":"graphlib — Functionality to operate with graph-like structures"`, `\n>>> ts = TopologicalSorter(graph)\n`)
}
