package httpapi

import (
	"context"
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"apimemcp/internal/testsite"
	"apimemcp/runtime/httpserve"
)

// eras are the last version of the protocol with sessions, and the first without.
var eras = []string{mcp.ProtocolVersion20251125, mcp.ProtocolVersion20260728}

// toolFailed is the status of a response that stands for a tool's failure.
const toolFailed = -1

type mcpClient struct {
	*client.Client
	t *testing.T
}

// connect speaks this version of MCP, or with none the newest.
func (f *api) connect(version string) mcpClient {
	f.t.Helper()
	headers := map[string]string{}
	for name := range f.header {
		headers[name] = f.header.Get(name)
	}
	c, err := client.NewStreamableHttpClient(f.url+"/mcp", transport.WithHTTPHeaders(headers))
	if err == nil {
		err = c.Start(f.t.Context())
	}
	if err != nil {
		f.t.Fatal(err)
	}
	f.t.Cleanup(func() { _ = c.Close() })
	agreed, err := c.Initialize(f.t.Context(), mcp.InitializeRequest{
		Params: mcp.InitializeParams{ProtocolVersion: version, ClientInfo: mcp.Implementation{Name: "test", Version: "1"}},
	})
	if err != nil || (version != "" && agreed.ProtocolVersion != version) {
		f.t.Fatalf("asked for %s: %+v, %v", version, agreed, err)
	}
	return mcpClient{c, f.t}
}

func (c mcpClient) call(tool string, arguments any) response {
	c.t.Helper()
	return c.callWith(c.t.Context(), mcp.CallToolParams{Name: tool, Arguments: arguments})
}

func (c mcpClient) callWith(ctx context.Context, params mcp.CallToolParams) response {
	result, err := c.CallTool(ctx, mcp.CallToolRequest{Params: params})
	if err != nil {
		return response{t: c.t, line: params.Name, body: err.Error()}
	}
	reply := response{t: c.t, line: params.Name, status: 200, body: mcp.GetTextFromContent(result.Content[0])}
	if result.IsError {
		reply.status = toolFailed
	}
	return reply
}

func TestBothErasOfMCP(t *testing.T) {
	f := newAPI(t, httpserve.Guard{Token: testToken})
	f.register("echo", "(input) => document.title + input.n", object{"inputSchema": object{"type": "object", "properties": object{"n": object{"type": "string"}}}})
	for _, version := range eras {
		c, shop := f.connect(version), f.site.URL+"/shop"
		c.call("echo", json.RawMessage(`{"targetUrl": "`+shop+`", "n": 9007199254740993}`)).has("data", `"Shop9007199254740993"`)
		c.call("execute_native_extraction", object{"templateId": "nothing"}).is(toolFailed, "no_template")
		if _, err := c.ReadResource(t.Context(), mcp.ReadResourceRequest{Params: mcp.ReadResourceParams{URI: "status://server"}}); err != nil {
			t.Error(err)
		}

		var told atomic.Bool
		c.OnNotification(func(notice mcp.JSONRPCNotification) { told.Store(notice.Method == "notifications/progress") })
		c.callWith(t.Context(), mcp.CallToolParams{
			Name: "execute_native_extraction", Meta: &mcp.Meta{ProgressToken: "p"}, Arguments: object{"templateId": "echo", "targetUrls": []string{shop, shop}},
		}).has("succeeded", "2")
		testsite.Eventually(t, "progress is told in "+version, told.Load)

		held, _ := f.hold("/held/" + version)
		ctx, cancel := context.WithCancel(t.Context())
		go c.callWith(ctx, mcp.CallToolParams{Name: "echo", Arguments: object{"targetUrl": held}})
		testsite.Eventually(t, "the call works", func() bool { return len(f.site.Requests("/held/"+version)) > 0 })
		cancel()
		testsite.Eventually(t, "the cancel stops it", func() bool { return f.get("/api/progress").text("status") != "running" })
	}
}

func TestACallerWithoutASessionCannotCancelAnother(t *testing.T) {
	f := newAPI(t, httpserve.Guard{})
	f.register("title", "document.title", nil)
	held, release := f.hold("/held")
	first, second := f.connect(mcp.ProtocolVersion20260728), f.connect(mcp.ProtocolVersion20260728)
	replies := make(chan response)
	go func() { replies <- first.call("title", object{"targetUrl": held}) }()
	testsite.Eventually(t, "the call works", func() bool { return len(f.site.Requests("/held")) > 0 })
	for id := range 5 {
		_ = second.GetTransport().SendNotification(t.Context(), mcp.JSONRPCNotification{JSONRPC: "2.0", Notification: mcp.Notification{
			Method: "notifications/cancelled", Params: mcp.NotificationParams{AdditionalFields: object{"requestId": id}},
		}})
	}
	release()
	(<-replies).has("data", `"Late"`)
}

// The suite's other scenarios need a server with its test tools, or capabilities that we do not declare.
var conformanceScenarios = strings.Fields(`server-initialize ping tools-list resources-list prompts-list server-sse-multiple-streams dns-rebinding-protection`)

func TestConformance(t *testing.T) {
	f := newAPI(t, httpserve.Guard{})
	command := exec.CommandContext(t.Context(), "node", filepath.Join(testsite.NodeModules(), "@modelcontextprotocol/conformance/dist/index.js"), "server",
		"--url", f.url+"/mcp")
	command.Dir = t.TempDir()
	// It exits with a failure over the scenarios that do not apply.
	report, _ := command.CombinedOutput()
	for _, scenario := range conformanceScenarios {
		if !strings.Contains(string(report), "✓ "+scenario+":") {
			t.Fatalf("%s did not pass:\n%.6000s", scenario, report)
		}
	}
	t.Logf("%s", report)
}
