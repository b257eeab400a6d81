package e2e

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	mcpclient "github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"apimemcp/internal/testsite"
)

func TestTwoCallsMakeAWorkingTemplate(t *testing.T) {
	site, f := testsite.New(t), newFolder(t)
	server := f.serve("--debug")
	var outline struct{ Groups []struct{ Script string } }
	inspected := server.call("inspect_page", object{"url": site.URL + "/shop?n=12"}).ok()
	if err := json.Unmarshal(inspected.fields["data"], &outline); err != nil || len(outline.Groups) == 0 {
		t.Fatal(inspected.text)
	}
	server.call("register_extraction_template", object{
		"templateId": "shop", "domainPattern": "127.0.0.1", "executableScript": outline.Groups[0].Script, "sampleUrls": []string{site.URL + "/shop?n=2"},
	}).says(`"templateId":"shop"`, "Café & crème 2", `"price":2.5`, site.URL+"/item/2")
	wantText(t, f.read("apis/shop.md"), site.URL+"/shop?n=2", "Café & crème 2")

	server.call("inspect_page", object{"url": site.URL + "/xhr"}).says("jsonCalls", "ash")
	server.call("inspect_page", object{"url": site.URL + "/shop", "script": "console.log('noise'); document.title"}).gives(`"Shop"`)
	server.call("inspect_page", object{"url": site.URL + "/shop", "script": "console.log('noise'); 1", "engine": "static"}).gives(`1`)
	if listed := server.call("list_templates", object{}).ok(); strings.Count(listed.text, "templateId") != 1 {
		t.Errorf("a dry run saved something: %s", listed.text)
	}
}

func TestToolsSuitEveryClient(t *testing.T) {
	raw := newFolder(t).serve().request("tools/list", object{})
	var list struct {
		Tools []struct {
			Name, Description string
			InputSchema       object
			Annotations       struct{ ReadOnlyHint, DestructiveHint, OpenWorldHint *bool }
		}
	}
	if err := json.Unmarshal(raw, &list); err != nil || len(list.Tools) == 0 || len(list.Tools) >= 40 || len(raw) >= 32_000 {
		t.Fatalf("%d tools in %d bytes: %v", len(list.Tools), len(raw), err)
	}
	for _, tool := range list.Tools {
		hints := tool.Annotations
		if tool.Description == "" || hints.ReadOnlyHint == nil || hints.OpenWorldHint == nil || (*hints.ReadOnlyHint && *hints.DestructiveHint) {
			t.Errorf("%s lacks a description or honest annotations", tool.Name)
		}
		validator := jsonschema.NewCompiler()
		_ = validator.AddResource("tool.json", tool.InputSchema)
		if _, err := validator.Compile("tool.json"); err != nil {
			t.Errorf("%s: %v", tool.Name, err)
		}
		checkPlainSchema(t, tool.Name, tool.InputSchema)
	}
}

func TestUnlistedArgumentsAreAccepted(t *testing.T) {
	site, server := testsite.New(t), newFolder(t).serve()
	listed := string(server.request("tools/list", object{}))
	if strings.Contains(listed, "maxRedirects") || strings.Contains(listed, `"additionalProperties":false`) {
		t.Error("the list has a rare argument, or lets a client refuse one")
	}
	arguments := object{"url": site.URL + "/shop", "contentSizeLimit": 100, "useNodeFetch": "true"}
	wantText(t, string(server.request("tools/call", object{"name": "fetch_html", "arguments": arguments})), "Bytes 0 to 100 of")
	server.call("fetch_html", object{"url": site.URL + "/shop", "redirects": 1}).fails("invalid_input", "maxRedirects")
}

func checkPlainSchema(t *testing.T, path string, schema object) {
	for _, keyword := range []string{"exclusiveMinimum", "exclusiveMaximum", "format", "anyOf", "oneOf", "allOf", "$ref"} {
		if schema[keyword] != nil {
			t.Errorf("%s has %s", path, keyword)
		}
	}
	properties, hasProperties := schema["properties"].(object)
	items, hasItems := schema["items"].(object)
	if kind, single := schema["type"].(string); !single || (kind == "object" && !hasProperties) || (kind == "array" && !hasItems) {
		t.Errorf("%s is %v", path, schema)
	}
	for name, property := range properties {
		checkPlainSchema(t, path+"."+name, property.(object))
	}
	if hasItems {
		checkPlainSchema(t, path+"[]", items)
	}
}

func TestArgumentsAreReadAsClientsSendThem(t *testing.T) {
	site, f := testsite.New(t), newFolder(t)
	server := f.serve()
	server.parse(server.request("tools/call", object{"name": "list_templates"})).says(`{"templates":[]}`)
	server.call("register_extraction_template", object{
		"templateId": "api", "domainPattern": "127.0.0.1", "engine": "static", "timeoutMs": "5000", "allowStatus": `["404"]`,
		"executableScript": "document.title", "description": json.Number("9007199254740993"),
	}).says(`"timeoutMs":5000`, `"allowStatus":[404]`, `"description":"9007199254740993"`)
	server.call("execute_native_extraction", `{"targetUrl": "`+site.URL+`/status/404"}`).gives(`"Error 404"`)
	server.call("execute_native_extraction", object{"target_url": site.URL}).fails("invalid_input", "target_url", "targetUrl")
	server.call("execute_native_extraction", object{"templateId": "api", "timeoutMs": "soon"}).fails("invalid_input", "timeoutMs")
	server.call("execute_native_extraction", object{}).fails("invalid_input", "targetUrl or templateId is required")
	server.call("execute_native_extraction", object{"templateId": "ghost"}).fails("no_template", `"meta":{"url":"","templateId":"ghost","domainMatched":""`)
	server.call("delete_template", object{}).fails("invalid_input", "templateId")
}

func TestARefusalListsEveryProblemAndWritesNothing(t *testing.T) {
	f := newFolder(t)
	f.serve().call("register_extraction_template", object{"templateId": "bad", "domainPattern": "com", "executableScript": "const a = 1\n((("}).
		fails("invalid_input", `"code":"invalid_domain"`, `"code":"syntax_error"`, `"line":2`, `"sourceLine":"((("`)
	if f.read("templates/bad.js")+f.read("apis/bad.md") != "" || strings.Contains(f.read("templates/manifest.json"), "bad") {
		t.Error("something was written")
	}
}

func TestALargeResultGoesToAFile(t *testing.T) {
	site, f := testsite.New(t), newFolder(t)
	f.register("big", "Array.from({length: 14000}, (_, n) => ({n, text: 'x'.repeat(1000)}))", "--url", site.URL+"/shop")
	server := f.serve()
	bounded := server.call("execute_native_extraction", object{"templateId": "big"})
	bounded.says(`"truncated":true`, `"preview":[{"n":0,`, "13997 more")
	stored, err := os.ReadFile(bounded.string("dataFile"))
	if err != nil || len(stored) < 14_000_000 || len(bounded.text) > 5000 || bounded.fields["data"] != nil {
		t.Fatalf("%v: %d bytes stored, %d in the reply", err, len(stored), len(bounded.text))
	}
	if whole := server.call("execute_native_extraction", object{"templateId": "big", "maxResultChars": 0}); string(whole.fields["data"]) != string(stored) {
		t.Error("without the limit the data differs")
	}
}

func TestSlowRunsBlockNothingAndCanBeCancelled(t *testing.T) {
	site, f := testsite.New(t), newFolder(t)
	f.register("slow", "1", "--url", site.URL+"/slow?ms=200000", "--timeout", "5m")
	server := f.serve()
	var inFlight []int
	for range 10 {
		inFlight = append(inFlight, server.start("tools/call", object{"name": "execute_native_extraction", "arguments": object{"templateId": "slow"}}))
	}
	testsite.Eventually(t, "the runs start", func() bool { return len(site.Requests("/slow")) >= 4 })
	server.call("list_templates", object{}).says("slow")
	for _, id := range inFlight {
		server.send(object{"method": "notifications/cancelled", "params": object{"requestId": id}})
	}
	testsite.Eventually(t, "the runs are cancelled", func() bool {
		return strings.Count(f.cli("runs", "--json").stdout, `"state": "cancelled"`) == len(inFlight)
	})
	server.call("execute_native_extraction", object{"targetUrl": site.URL + "/shop"}).gives("1")
}

func TestStatusAndContext(t *testing.T) {
	site, f := testsite.New(t), newFolder(t)
	f.register("one", "1")
	server := f.serve()
	status := func() string { return string(server.request("resources/read", object{"uri": "status://server"})) }
	notes := func() string { return string(server.request("prompts/get", object{"name": "get_environment_context"})) }
	wantText(t, status(), `browserReady\":false`)
	if children := testsite.Descendants(t, server.process.Process.Pid, ""); children != nil {
		t.Errorf("started before any run: %v", children)
	}
	server.call("execute_native_extraction", object{"targetUrl": site.URL + "/shop?token=s3cret"}).gives("1")
	wantText(t, status(), `browserReady\":true`, "/shop?token=REDACTED")
	wantText(t, notes(), "uninitialized")
	f.write("ENVIRONMENT_CONTEXT.md", "\uFEFFUse the staging site.")
	wantText(t, notes(), `"text":"Use the staging site."`)
}

func TestAClientOfTheStatelessProtocolNeedsNoHandshake(t *testing.T) {
	f := newFolder(t)
	f.register("one", "1")
	library, err := mcpclient.NewStdioMCPClient(binary, nil, "--workspace", f.dir)
	if err != nil {
		t.Fatal(err)
	}
	defer library.Close()
	hello, err := library.Initialize(t.Context(), mcp.InitializeRequest{})
	if err != nil || hello.ProtocolVersion != "2026-07-28" || !strings.Contains(hello.Instructions, "inspect_page") {
		t.Fatalf("%+v, %v", hello, err)
	}
	listed, err := library.CallTool(t.Context(), mcp.CallToolRequest{Params: mcp.CallToolParams{Name: "list_templates"}})
	if err != nil {
		t.Fatal(err)
	}
	wantText(t, mcp.GetTextFromContent(listed.Content[0]), `"templateId":"one"`)
}

func TestNoChildOutlivesTheServer(t *testing.T) {
	site, f := testsite.New(t), newFolder(t)
	f.register("one", "1")
	for name, end := range map[string]func(*client) error{
		"stdin closes": func(c *client) error { return c.stdin.Close() },
		"SIGKILL":      func(c *client) error { return c.process.Process.Kill() },
	} {
		server := f.serve()
		server.call("execute_native_extraction", object{"targetUrl": site.URL + "/shop"}).gives("1")
		children := testsite.Descendants(t, server.process.Process.Pid, "")
		if err := end(server); err != nil || len(children) < 3 {
			t.Fatalf("%s: %v, children %v", name, err, children)
		}
		testsite.Eventually(t, "the children end after "+name, func() bool {
			return !slices.ContainsFunc(testsite.Processes(t), func(alive testsite.Process) bool {
				return slices.ContainsFunc(children, func(child testsite.Process) bool { return child.PID == alive.PID })
			})
		})
	}
}
