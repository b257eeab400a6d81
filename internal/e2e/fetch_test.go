package e2e

import (
	"encoding/json"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"apimemcp/internal/testsite"
)

type fetched struct {
	Content           []struct{ Text string }
	StructuredContent struct {
		Content, ChunkID string
		FetchedBytes     int
		HasMoreChunks    bool
	}
}

func (c *client) fetch(tool string, arguments object) (result fetched) {
	c.t.Helper()
	raw := c.request("tools/call", object{"name": tool, "arguments": arguments})
	if err := json.Unmarshal(raw, &result); err != nil || len(result.Content) == 0 || result.Content[0].Text != result.StructuredContent.Content {
		c.t.Fatalf("the first text and structuredContent do not both have the content: %.500s", raw)
	}
	return result
}

func TestFetchToolsOverMCP(t *testing.T) {
	t.Parallel()
	site, f := testsite.New(t), newFolder(t)
	f.env = []string{"MCP_LANG=zh"}
	c, page := f.serve(), site.Page("/tea", "<h1>绿茶</h1><p>Green tea")

	f.scenario("chunks", func(t *testing.T) {
		first := c.fetch("fetch_markdown", object{"url": page + "?token=hunter22", "contentSizeLimit": "12", "debug": true, "headers": `{"X-Key": "hunter22"}`})
		more := first.StructuredContent
		wantText(t, first.Content[1].Text, "如需继续", more.ChunkID, "startCursor 12")
		last := c.fetch("fetch_markdown", object{"url": page + "?token=hunter22", "chunkId": more.ChunkID, "startCursor": more.FetchedBytes})
		if text := first.Content[0].Text + last.Content[0].Text; text != "# 绿茶\n\nGreen tea" || !more.HasMoreChunks || last.StructuredContent.HasMoreChunks {
			t.Errorf("got %q", text)
		}
	}, c)
	f.scenario("messages in Chinese", func(t *testing.T) {
		c.call("fetch_json", object{"url": page}).fails("unsupported", "不是有效的 JSON")
		c.call("fetch_txt", object{"url": page, "timeout": int64(1) << 62}).fails("invalid_input", "timeout")
		wantText(t, c.fetch("fetch_html", object{"url": "about:blank", "closeBrowser": true}).Content[0].Text, "浏览器已关闭")
	}, c)

	f.scenario("the debug log", func(t *testing.T) {
		read := func(uri string) string { return string(c.request("resources/read", object{"uri": uri})) }
		if log := read("file:///logs/debug"); !strings.Contains(log, "status=200") || strings.Contains(log, "hunter22") || strings.Contains(log, "format=json") {
			t.Errorf("the log is %s", log)
		}
		wantText(t, read("file:///logs/clear"), "已清空")
		wantText(t, read("file:///logs/debug"), "日志为空")
	}, c)

	f.scenario("prompts", func(t *testing.T) {
		for name, says := range map[string]string{"fetch-website": "fetch_html", "extract-content": "`h1`", "debug-fetch": "too slow"} {
			arguments := object{"url": page, "format": "html", "selector": "h1", "error": "too slow"}
			wantText(t, string(c.request("prompts/get", object{"name": name, "arguments": arguments})), page, says, "请")
		}
	}, c)

	f.scenario("the size of the declarations", func(t *testing.T) {
		var list struct{ Tools []json.RawMessage }
		_ = json.Unmarshal(c.request("tools/list", nil), &list)
		count, size := 0, 0
		for _, tool := range list.Tools {
			if strings.Contains(string(tool), `"name":"fetch_`) {
				count, size = count+1, size+len(tool)
			}
		}
		if t.Log(size); count != 5 || size > 11_000 {
			t.Errorf("%d fetch tools take %d bytes", count, size)
		}
	}, c)
}

func TestFetchCommand(t *testing.T) {
	t.Parallel()
	site, f := testsite.New(t), newFolder(t)
	site.Page("/tea", "<h1>Tea</h1>")
	gives := func(want string, args ...string) {
		t.Helper()
		if got := f.cli(append([]string{"fetch", site.At("shop.localhost") + "/tea"}, args...)...).ok().stdout; got != want {
			t.Errorf("%v %v: got %q, want %q", f.env, args, got, want)
		}
	}
	proxy := func(name string) string {
		server := httptest.NewServer(testsite.Text(name))
		t.Cleanup(server.Close)
		return server.URL
	}
	f.write("gitconfig", "[http]\nproxy = "+proxy("git")+"\n")
	f.env = []string{
		"HTTP_PROXY=", "http_proxy=", "HTTPS_PROXY=", "https_proxy=", "NO_PROXY=<-loopback>", "no_proxy=", "GIT_CONFIG_GLOBAL=" + filepath.Join(f.dir, "gitconfig"),
	}
	gives("git")
	f.env = append(f.env, "HTTP_PROXY="+proxy("environment"))
	gives("environment")
	gives("argument", "--proxy", proxy("argument"))
	gives("# Tea", "--no-system-proxy")
	f.env = append(f.env, "NO_PROXY=shop.localhost")
	gives("<!doctype html><h1>Tea</h1>", "--raw", "-H", "X-Key: a:b")
	if asked := site.Requests("/tea"); asked[len(asked)-1].Header.Get("X-Key") != "a:b" {
		t.Error(asked)
	}
	f.cli("fetch", site.URL+"/tea", "--format", "pdf").fails(2, "markdown")
}
