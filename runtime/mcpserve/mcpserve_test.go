package mcpserve

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"github.com/tidwall/gjson"

	"apimemcp/runtime/batch"
)

type object = map[string]any

func TestALongReplyKeepsWhatItCan(t *testing.T) {
	many := func(count int) []string { return slices.Repeat([]string{strings.Repeat("🍵", 47) + `"`}, count) }
	for name, c := range map[string]struct {
		reply       object
		asked       any
		paths, want string
	}{
		"the first items of a list": {object{"templates": many(1000)}, nil, "[templates.#,omitted.templates]", `[503,"The last 497 items."]`},
		"the start of an error":     {object{"error": strings.Repeat("x", 60_000)}, 1000, "[error]", `["` + strings.Repeat("x", 200) + `…"]`},
		"all of the data":           {object{"data": many(400), "notes": many(300)}, nil, "[data.#,notes.#]", `[400,103]`},
		"no part of the data":       {object{"data": many(600)}, nil, "[data,omitted.data.3]", `["… 597 more"]`},
		"all, if that is asked for": {object{"data": many(600)}, "0", "[data.#,truncated]", `[600]`},
	} {
		var saved []byte
		limit := Limit{MaxChars: DefaultMaxResultChars, Save: func(_ string, data []byte) (string, error) { saved = data; return "file", nil }}
		handler := func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) { return Reply(c.reply, false) }
		call := mcp.CallToolRequest{Params: mcp.CallToolParams{Arguments: object{"maxResultChars": c.asked}}}
		reply, _ := Fitting(func(context.Context) Limit { return limit })(handler)(t.Context(), call)
		text := reply.RawStructuredContent
		if got := gjson.GetBytes(text, c.paths).Raw; got != c.want {
			t.Errorf("%s: got %.300s, want %.300s", name, got, c.want)
		}
		if whole, _ := json.Marshal(c.reply); c.asked != "0" && (length(text) > MaxReplyChars || string(saved) != string(whole)) {
			t.Errorf("%s: %d characters in the reply, and %d bytes in its file", name, length(text), len(saved))
		}
	}
}

func TestAReplyComesWellAfterTheLastProgress(t *testing.T) {
	mcpServer := server.NewMCPServer("test", "1", server.WithToolHandlerMiddleware(KeepingAlive))
	var reported time.Time
	mcpServer.AddTool(mcp.NewTool("work"), func(ctx context.Context, _ mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		reported = time.Now()
		Report(ctx, batch.Progress{Done: 1, Total: 1})
		return Reply(object{}, false)
	})
	mcpServer.HandleMessage(t.Context(), []byte(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"work","_meta":{"progressToken":1}}}`))
	if gap := time.Since(reported); reported.IsZero() || gap < replyGap {
		t.Errorf("the reply came after %v", gap)
	}
}

func TestACancelledCallGetsNoReply(t *testing.T) {
	var out strings.Builder
	in := `{"method":"notifications/cancelled","params":{"requestId":2}}
		{"id":"a","method":"tools/call"}
		{"id":2,"method":"tools/call"}
		{"method":"notifications/cancelled","params":{"requestId":"a"}}`
	replies := &replyWriter{out: &out}
	_, _ = io.Copy(io.Discard, &lineFilter{in: bufio.NewReader(strings.NewReader(in)), out: replies})
	for _, reply := range []string{`{"id":"a"}`, `{"id":2}`} {
		_, _ = replies.Write([]byte(reply))
	}
	if out.String() != `{"id":2}` {
		t.Error(out.String())
	}
}
