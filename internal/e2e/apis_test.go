package e2e

import (
	"fmt"
	"html"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"apimemcp/internal/testsite"
)

const searchInputs = `{"type":"object","required":["query"],"properties":{
	"query":{"type":"string","description":"What to look for","examples":["tea"]},
	"sort":{"enum":["new","top"],"default":"new"},"id":{"type":"integer"}}}`

// searchSite has three pages of results for any query, and a form that leads to them.
func searchSite(t *testing.T) *testsite.Site {
	site := testsite.New(t)
	site.Page("/home", `<form action="/search"><input id="q" name="q"><button>Go</button></form>`)
	site.Mux.HandleFunc("/search", func(w http.ResponseWriter, r *http.Request) {
		page, _ := strconv.Atoi(r.FormValue("page"))
		page = max(page, 1)
		body := "<h1>" + html.EscapeString(r.FormValue("q")+"|"+r.FormValue("sort")) + "</h1>"
		if page <= 3 && r.FormValue("q") != "nothing" {
			body += fmt.Sprintf("<li>%d</li>", page)
		}
		if page < 3 {
			body += fmt.Sprintf(`<a class="next" href="?page=%d">Next</a>`, page+1)
		}
		testsite.WriteHTML(w, body)
	})
	return site
}

const searchScript = `({id}) => ({heading: document.querySelector('h1').textContent, id, ` +
	`hits: [...document.querySelectorAll('li')].map((li) => ({n: +li.textContent}))})`

func (f *folder) registerSearch(site *testsite.Site, id string, flags ...string) exited {
	f.t.Helper()
	return f.register(id, searchScript,
		append([]string{"--url", site.URL + "/search?q={query}&sort={sort}", "--input-schema", searchInputs, "--engine", "static"}, flags...)...)
}

func TestInputsAndPagesGiveTheSameDataEveryWay(t *testing.T) {
	site, f := searchSite(t), newFolder(t)
	f.registerSearch(site, "search", "--paginate", `{"next": "a.next"}`).says(`"heading": "tea|new"`)
	const query, want = "a&sort=x #{sort}/é", `{"heading":"a&sort=x #{sort}/é|new","id":"9007199254740993","hits":[{"n":1},{"n":2},{"n":3}]}`
	server := f.serve()
	server.call("execute_native_extraction", object{"templateId": "search", "input": object{"query": query, "id": 9007199254740993}}).gives(want)
	server.call("execute_native_extraction", object{"templateId": "search"}).fails("input_required", `"missing":["query"]`)
	server.call("execute_native_extraction", object{"templateId": "search", "input": `{"query":"a","sort":"old"}`}).fails("invalid_input", "sort")
	ways := f.ways("search")
	for _, way := range ways {
		f.by(way, "--set", "query="+query, "--set", "id=9007199254740993").prints(want)
	}
	runner := ways[2]
	f.by(runner, "--query", "b", "--sort", "top", "--select", "heading").prints(`{"heading":"b|top"}`)
	f.by(runner, "--help").ok().says("--query", "What to look for")
	f.by(runner).fails(2, "input_required", "query")
}

func TestEnginesPageAlike(t *testing.T) {
	site, f := searchSite(t), newFolder(t)
	server := f.serve()
	for _, engine := range []string{"static", "browser", "auto"} {
		for _, c := range []struct{ paginate, hits, meta string }{
			{`{"next": "a.next"}`, `[{"n":1},{"n":2},{"n":3}]`, `"pages":3`},
			{`{"param": "page"}`, `[{"n":1},{"n":2},{"n":3}]`, `"pages":3`},
			{`{"param": "page", "maxPages": 2}`, `[{"n":1},{"n":2}]`, `"capped":true`},
		} {
			server.call("register_extraction_template", object{
				"templateId": "search", "domainPattern": "127.0.0.1", "executableScript": searchScript, "engine": engine,
				"fixedTargetUrl": site.URL + "/search?q={query}", "inputSchema": searchInputs, "paginate": c.paginate,
			}).ok()
			paged := server.call("execute_native_extraction", object{"templateId": "search", "input": object{"query": "a"}, "select": "hits"})
			paged.gives(`{"hits":` + c.hits + `}`)
			paged.says(c.meta, `"engine":"`+strings.Replace(engine, "auto", "static", 1)+`"`)
		}
	}
}

func TestOutputIsVerified(t *testing.T) {
	site, f := searchSite(t), newFolder(t)
	f.registerSearch(site, "loose")
	f.registerSearch(site, "strict", "--output-schema", `{"properties": {"hits": {"type": "array", "minItems": 1}}}`)
	server := f.serve()
	nothing := func(id string) reply {
		return server.call("execute_native_extraction", object{"templateId": id, "input": object{"query": "nothing"}, "select": []string{"hits", "total"}})
	}
	nothing("loose").says(`"drift":["hits is empty"]`, `"selectMissing":["total"]`)
	nothing("strict").fails("not_verified", "hits: minItems", `"data":{"hits":[]}`)
	f.cli("run", "strict", "--set", "query=nothing").fails(4, "not_verified")

	f.cli("check").ok().says("ok   loose", "ok   strict")
	f.write("templates/manifest.json", strings.ReplaceAll(f.read("templates/manifest.json"), `"tea"`, `"nothing"`))
	f.cli("check").fails(4, "FAIL loose", "hits is empty", "FAIL strict")
}

func TestStepsAreWritesUnlessMarkedReadOnly(t *testing.T) {
	site, f := searchSite(t), newFolder(t)
	steps := `[{"type": "fill", "selectors": ["#gone", "#q"], "value": "{query}"}, {"type": "press", "key": "Enter"}]`
	server := f.serve()
	register := func(change object) reply {
		change["templateId"] = "search"
		return server.call("register_extraction_template", change).ok()
	}
	register(object{"domainPattern": "127.0.0.1", "fixedTargetUrl": site.URL + "/home", "inputSchema": searchInputs, "steps": steps}).
		says(`"kind":"action-sequence"`, "templates/search.steps.json")
	f.cli("check").ok()
	if site.Requests("/home") != nil {
		t.Error("steps that may write were sampled")
	}
	server.call("execute_native_extraction", object{"targetUrl": site.URL + "/home"}).fails("no_template")
	done := server.call("execute_native_extraction", object{"templateId": "search", "input": object{"query": "a"}})
	done.gives(`{"completedSteps":2}`)
	done.says(`"selector":"#q"`)

	register(object{"executableScript": "document.querySelector('h1').textContent", "readOnly": true}).says(`"data":"tea|"`)
	for _, way := range f.ways("search") {
		f.by(way, "--set", "query=green {sort}").prints(`"green {sort}|"`)
	}
	if edited := register(object{"executableScript": "document.title"}); edited.fields["readOnly"] != nil || edited.fields["samples"] != nil {
		t.Errorf("readOnly outlived an edit: %s", edited.text)
	}

	f.env = []string{"DISPLAY=", "WAYLAND_DISPLAY="}
	f.cli("run", "search", "--set", "query=a", "--watch").fails(1, "no display")
	f.env = testsite.Desktop(t)
	f.register("window", "outerHeight > innerHeight", "--url", site.URL+"/home", "--steps", `[{"type": "click", "selector": "#q"}]`)
	f.cli("run", "window", "--watch").prints("true")
}

func TestARecordingBecomesATemplateAndIsNotReplayed(t *testing.T) {
	site, f := searchSite(t), newFolder(t)
	f.write("My Search.json", `{"startUrl": "`+site.URL+`/home", "steps": [
		{"type": "fill", "selectors": ["#q"], "value": "tea"}, {"type": "click", "selectors": ["button"]}, {"type": "waitForNavigation"}]}`)
	f.cli("from", "recording", "My Search.json").ok().says("Registered my-search", "not been replayed")
	f.cli("from", "recording", "My Search.json").fails(2, "already a template")
	f.cli("from", "recording", "My Search.json", "--force").ok()
	if site.Requests("/home") != nil {
		t.Error("it was replayed unasked")
	}
	f.cli("run", "my-search", "--set", "q=coffee", "--meta").ok().says(`"completedSteps": 3`)
	if len(site.Requests("/search")) != 1 {
		t.Error("the form was not sent once")
	}
}

func TestBatchesKeepOrderAndFailByItem(t *testing.T) {
	site, f := searchSite(t), newFolder(t)
	f.register("title", "document.title", "--engine", "static")
	urls := []string{site.URL + "/slow?ms=300&then=/shop", site.URL + "/status/404", site.URL + "/docs/v2/"}
	server := f.serve()
	batch := server.parse(server.request("tools/call", object{
		"name": "execute_native_extraction", "arguments": object{"targetUrls": urls}, "_meta": object{"progressToken": "p"},
	}))
	batch.says(`"success":false,"succeeded":2,"failed":1,"results":[{"success":true,"data":"Shop"`, `"errorCode":"http_error"`, `"data":"Docs"`)
	server.hears("notifications/progress")

	f.registerSearch(site, "search")
	f.write("inputs.csv", "\uFEFFQuery;Sort\r\n=1+1;top\r\n\r\nb;\r\n")
	for _, way := range [][]string{{binary, "run", "search"}, f.ways("search")[2]} {
		f.by(way, "--inputs", "inputs.csv", "--format", "jsonl").ok().says(`"heading":"=1+1|top"`, `"heading":"b|new"`)
	}
	f.cli(append([]string{"run", "title", "--format", "jsonl"}, urls...)...).fails(1, `"data":"Docs"`, "http_error")
}

// hears waits for a notification.
func (c *client) hears(method string) {
	c.t.Helper()
	testsite.Eventually(c.t, method, func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		return slices.Contains(c.notified, method)
	})
}

func TestARunnerServesASiteOverMCP(t *testing.T) {
	site, f := searchSite(t), newFolder(t)
	f.registerSearch(site, "search", "--output-schema", `{"$defs": {"some": {"minItems": 1}}, "properties": {"hits": {"$ref": "#/$defs/some"}}}`)
	f.register("title", "document.title", "--engine", "static")
	f.register("other", "1", "--domain", "other.test")
	runner := strings.TrimSpace(f.cli("build", "--site", "127.0.0.1").ok().stdout)
	f.by([]string{runner}, "title", site.URL+"/shop").prints(`"Shop"`)
	f.by([]string{runner}, "other").fails(2, `no command "other"; try one of`)

	server := f.connect(f.command(runner, "--mcp"))
	wantText(t, string(server.request("tools/list", object{})), `"name":"search"`, `"required":["query"]`, `"required":["targetUrl"]`, `"outputSchema"`,
		`"readOnlyHint":true`)
	server.call("title", object{"targetUrl": site.URL + "/shop"}).gives(`"Shop"`)
	server.call("search", object{"qeury": "a"}).fails("invalid_input", "qeury")

	// The official client checks each reply against the tool's output schema.
	program, _ := os.ReadFile("testdata/sdk-tools.mjs")
	f.write("client.mjs", string(program))
	f.by([]string{"node", "client.mjs"}, runner).prints(`["a|new","not_verified"]`)
}

func TestTheTemplatesToolsetFollowsTheWorkspace(t *testing.T) {
	site, f := searchSite(t), newFolder(t)
	server := f.serve("--toolsets", "default,templates")
	f.registerSearch(site, "search")
	server.hears("notifications/tools/list_changed")
	server.call("search", object{"query": "a"}).says(`"heading":"a|new"`)
	server.call("delete_template", object{"templateId": "search"}).ok()
	if listed := string(server.request("tools/list", object{})); strings.Contains(listed, `"name":"search"`) {
		t.Error("a deleted template is still a tool")
	}
	f.cli("--toolsets", "cor").fails(2, "core")
}

func TestAScriptThatMayWriteIsNotChosenByURL(t *testing.T) {
	site, f := testsite.New(t), newFolder(t)
	f.register("order", "fetch('/orders', {method: 'POST'}).then((reply) => reply.status)")
	f.cli("run", site.URL+"/shop").fails(2, `"order"`, "may write")
	f.register("title", "document.title", "--engine", "static")
	f.register("order", "fetch('/orders', {method: 'PUT'}).then((reply) => reply.status)")
	f.cli("run", site.URL+"/shop").prints(`"Shop"`)
}

func TestFormInputsAreNeverGuessedOrShown(t *testing.T) {
	site, f := testsite.New(t), newFolder(t)
	page := site.Page("/pay", `<form action="/orders"><input type="checkbox" name="gift" checked><input name="code"><button>Pay</button></form>`)
	f.register("pay", "location.search.includes('gift')", "--url", page,
		"--input-schema", `{"properties": {"gift": {"type": "string", "maxLength": 5}, "code": {"type": "string", "writeOnly": true}}}`,
		"--steps", `[{"type": "check", "selector": "[name=gift]", "value": "{gift}"}, {"type": "fill", "selector": "[name=code]", "value": "{code}"}, `+
			`{"type": "click", "selector": "button"}]`)
	f.env = []string{"APIMEMCP_INPUT_CODE=a~b"}
	for _, way := range [][]string{{binary, "run", "pay"}, {"node", "apis/pay.mjs"}} {
		f.by(way, "--set", "gift=maybe").fails(2, "true or false")
		f.by(way, "--set", "gift=certainly").fails(2, "maxLength")
		f.by(way, "--set", "gift=No", "--meta").ok().says(`"data": false`, "code=REDACTED")
	}
	if sent := len(site.Requests("/orders")); sent != 2 {
		t.Errorf("%d orders, want 2", sent)
	}
	f.cli("register", "nested", "--domain", "a.test", "--script", "script.js", "--input-schema",
		`{"properties": {"login": {"properties": {"pin": {"writeOnly": true}}}}}`).
		fails(2, "secret_input")
}

func TestPagingFollowsRedirectsAndKeepsConstantListsOnce(t *testing.T) {
	site, f := testsite.New(t), newFolder(t)
	site.Mux.HandleFunc("/list", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "/list/"+r.FormValue("page"), http.StatusFound)
	})
	site.Mux.HandleFunc("/list/{page}", func(w http.ResponseWriter, r *http.Request) {
		if page := r.PathValue("page"); page < "4" {
			testsite.WriteHTML(w, `<a href="/list/`+map[string]string{"1": "2", "2": "3", "3": "1"}[page]+`">Turn</a><li>`+html.EscapeString(page))
		} else {
			testsite.WriteHTML(w, "<title>Page not found</title>")
		}
	})
	const script = "({tags: ['tea'], rows: [...document.querySelectorAll('li')].map((li) => +li.textContent)})"
	for _, engine := range []string{"static", "browser"} {
		f.register("list", script, "--engine", engine, "--url", site.URL+"/list?page=1", "--paginate", `{"param": "page"}`)
		f.cli("run", "list").prints(`{"tags":["tea"],"rows":[1,2,3]}`)
	}
	f.by([]string{"node", "apis/list.mjs"}).prints(`{"tags":["tea"],"rows":[1,2,3]}`)
	f.register("list", script, "--url", site.URL+"/list/2", "--paginate", `{"next": "a"}`)
	f.cli("run", "list").ok().says("already read")
	f.by([]string{"node", "apis/list.mjs"}).ok().says("already read")
}

func TestAnOlderRecordingsPasswordIsNotShown(t *testing.T) {
	f := newFolder(t)
	f.write("templates/manifest.json", `{"old": {"domainPattern": "a.test", "scriptPath": "templates/old.json", "kind": "action-sequence"}}`)
	f.write("templates/old.json", `{"startUrl": "http://a.test/", "steps": [{"type": "fill", "selectors": ["#pw"], "value": "hunter<2"}]}`)
	if shown := f.cli("show", "old").ok().stdout; strings.Contains(shown, "hunter") || !strings.Contains(shown, "#pw") {
		t.Error(shown)
	}
}
