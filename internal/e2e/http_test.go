package e2e

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"apimemcp/internal/testsite"
)

// listen starts a program that serves HTTP alone, and returns the URL that it prints.
func (f *folder) listen(process *exec.Cmd) string {
	f.t.Helper()
	stderr, _ := process.StderrPipe()
	if err := process.Start(); err != nil {
		f.t.Fatal(err)
	}
	f.t.Cleanup(func() {
		_ = process.Process.Signal(os.Interrupt)
		if err := process.Wait(); err != nil {
			f.t.Errorf("%s: %v", process, err)
		}
	})
	var printed string
	for lines := bufio.NewScanner(stderr); lines.Scan(); printed += lines.Text() + "\n" {
		if url := regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(lines.Text()); url != "" {
			go func() { _, _ = io.Copy(io.Discard, stderr) }()
			return url
		}
	}
	f.t.Fatalf("%s does not listen:\n%s", process, printed)
	return ""
}

// dashboard is the URL at which a server on stdio also answers HTTP.
func (c *client) dashboard() string {
	return gjson.Get(gjson.GetBytes(c.request("resources/read", object{"uri": "status://server"}), "contents.0.text").Str, "dashboard").Str
}

// postJSON sends a body, with headers given as names and values.
func postJSON(t *testing.T, url string, body object, headers ...string) (status int, reply gjson.Result) {
	t.Helper()
	text, _ := json.Marshal(body)
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(string(text)))
	request.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	content, _ := io.ReadAll(response.Body)
	return response.StatusCode, gjson.ParseBytes(content)
}

// callRemote calls a tool at /mcp as a client without a session does.
func callRemote(t *testing.T, server, tool string, arguments object, headers ...string) (status int, reply gjson.Result) {
	t.Helper()
	const version = "2026-07-28"
	meta := object{"io.modelcontextprotocol/protocolVersion": version, "io.modelcontextprotocol/clientCapabilities": object{}}
	status, reply = postJSON(t, server+"/mcp", object{
		"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": object{"name": tool, "arguments": arguments, "_meta": meta},
	},
		append(headers, "Accept", "application/json, text/event-stream", "Mcp-Protocol-Version", version, "Mcp-Method", "tools/call", "Mcp-Name", tool)...)
	if result := reply.Get("result.structuredContent"); result.Exists() {
		return status, result
	}
	return status, reply
}

// givesOverHTTP checks the data of a run by the REST API and by remote MCP.
func givesOverHTTP(t *testing.T, server, id, url, want string) {
	t.Helper()
	_, rest := postJSON(t, server+"/api/run/"+id, object{"url": url})
	_, remote := callRemote(t, server, "execute_native_extraction", object{"templateId": id, "targetUrl": url})
	var wanted, got any
	// The MCP library escapes markup, which leaves the value as it is.
	_, _ = json.Unmarshal([]byte(want), &wanted), json.Unmarshal([]byte(remote.Get("data").Raw), &got)
	if rest.Get("data").Raw != want || !reflect.DeepEqual(got, wanted) {
		t.Errorf("want %s\nREST: %s\n MCP: %s", want, rest.Raw, remote.Raw)
	}
}

func TestATakenPortDoesNotStopMCP(t *testing.T) {
	t.Parallel()
	site, f := testsite.New(t), newFolder(t)
	f.register("key", "(input) => input.key", "--engine", "static", "--url", site.URL+"/shop",
		"--input-schema", `{"type": "object", "properties": {"key": {"type": "string", "writeOnly": true}}, "required": ["key"]}`)
	f.register("shop", testsite.ShopScript, "--engine", "static", "--sample", site.URL+"/shop?n=2")
	taken := site.Listener.Addr().String()
	f.env = []string{"APIMEMCP_LISTEN=" + taken, "APIMEMCP_INPUT_KEY=from-the-environment"}
	server := f.serve()
	url := server.dashboard()
	if announced := gjson.Get(f.read(".mcp-dashboard.json"), "url").Str; url == "" || url == site.URL || announced != url {
		t.Fatalf("the status has %q and the file %q", url, announced)
	}

	server.call("execute_native_extraction", object{"templateId": "key"}).gives(`"from-the-environment"`)
	if status, reply := postJSON(t, url+"/api/run/key", object{}); status != http.StatusAccepted {
		t.Errorf("a remote caller got the server's secret: %s", reply.Raw)
	}
	curl := regexp.MustCompile(`(?m)^curl .*`).FindString(f.read("apis/shop.md"))
	f.run(f.command("sh", "-c", strings.Replace(curl, "http://127.0.0.1:3000", url, 1))).ok().says(twoProducts(site))
	f.cli("run", "shop", site.URL+"/shop", site.URL+"/shop?n=1").ok()
	f.run(f.command("curl", url+"/api/progress")).ok().says(`"current":2,"total":2,"rows":4`, `"message":"shop"`)
	f.cli("openapi", "127.0.0.1", "--server", url).ok().says(`"/api/run/shop"`, url)
	f.cli("openapi", "--server", "localhost:3000").fails(2, "http://")

	f.cli("serve", "--no-stdio").fails(2, "--listen")
	f.cli("serve", "--no-stdio", "--listen", "off").fails(2, "nothing to serve")
	f.cli("serve", "--listen", "127.0.0.1:0", "--allowed-hosts", "scraper.test").fails(2, "MCP_AUTH_TOKEN")
	_ = server.stdin.Close()
	testsite.Eventually(t, "the announcement is withdrawn", func() bool { return f.read(".mcp-dashboard.json") == "" })
}

func TestTheServerAndARunnerServeHTTPAlone(t *testing.T) {
	t.Parallel()
	site, f := testsite.New(t), newFolder(t)
	f.register("shop", testsite.ShopScript, "--engine", "static", "--url", site.URL+"/shop?n=2")
	f.env = []string{"MCP_AUTH_TOKEN=a-long-random-text", "APIMEMCP_TOOLSETS=templates"}
	token := []string{"Authorization", "Bearer a-long-random-text"}
	server := f.listen(f.command(binary, "serve", "--no-stdio", "--listen", "0"))
	_, built := postJSON(t, server+"/api/templates/shop/build", object{}, token...)
	f.run(f.command("curl", "--fail", "-G", server+"/api/files", "--data-urlencode", "path="+built.Get("path").Str, "-H", strings.Join(token, ": "), "-o",
		"runner")).ok()
	f.run(f.command("chmod", "+x", "runner")).ok()
	for way, url := range map[string]string{"server": server, "runner": f.listen(f.command("./runner", "--mcp", "--listen", "0"))} {
		if _, reply := callRemote(t, url, "shop", object{}, token...); reply.Get("data.1.name").Str != "Café & crème 2" {
			t.Errorf("%s: %s", way, reply.Raw)
		}
		// Only the server has a route by which to fetch a file.
		if _, long := callRemote(t, url, "shop", object{"targetUrl": site.URL + "/shop?n=2000"}, token...); long.Get("dataFile").Exists() != (way == "server") ||
			!long.Get("success").Bool() {
			t.Errorf("%s: %.300s", way, long.Raw)
		}
		anonymous, _ := callRemote(t, url, "shop", object{})
		foreign, _ := callRemote(t, url, "shop", object{}, append(token, "Origin", "http://elsewhere.test")...)
		if anonymous != http.StatusUnauthorized || foreign != http.StatusForbidden {
			t.Errorf("%s: %d without the token, %d from another origin", way, anonymous, foreign)
		}
	}
}
