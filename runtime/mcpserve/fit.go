package mcpserve

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"unicode/utf16"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"apimemcp/runtime/engine"
	"apimemcp/runtime/shape"
	"apimemcp/runtime/template"
)

// MaxReplyChars is the length past which Claude Code puts a result in a file, and shows the model only its path.
const MaxReplyChars = 50_000

// Fitting holds the JSON object with which a reply starts to MaxReplyChars, unless the call has a maxResultChars.
// The whole reply goes to replyFile, and its longest members make way for previews under "omitted".
func Fitting(limit func(context.Context) Limit) server.ToolHandlerMiddleware {
	return func(next server.ToolHandlerFunc) server.ToolHandlerFunc {
		return func(ctx context.Context, call mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			reply, err := next(ctx, call)
			if err != nil || len(reply.Content) == 0 || call.GetArguments()["maxResultChars"] != nil {
				return reply, err
			}
			whole, isStructured := mcp.GetTextFromContent(reply.Content[0]), reply.RawStructuredContent != nil
			// A text that is not the reply's object is a chunk, whose length the caller chooses.
			if len(whole) <= MaxReplyChars || (isStructured && whole != string(reply.RawStructuredContent)) {
				return reply, nil
			}
			if shorter := limit(ctx).shorten([]byte(whole)); shorter != nil {
				if reply.Content[0] = mcp.NewTextContent(string(shorter)); isStructured {
					reply.RawStructuredContent = shorter
				}
			}
			return reply, nil
		}
	}
}

// shorten gives nil if the whole fits, or if there is no file for it: a long reply is better than a lost one.
func (l Limit) shorten(whole json.RawMessage) (shorter json.RawMessage) {
	var members map[string]json.RawMessage
	if l.MaxChars == 0 || fits(whole, MaxReplyChars) || json.Unmarshal(whole, &members) != nil {
		return nil
	}
	path, err := l.Save("reply-"+engine.NewRunID()+".json", whole)
	if err != nil {
		return nil
	}
	omitted := map[string]json.RawMessage{}
	reply := map[string]any{"truncated": true, "replyFile": path, "omitted": omitted}
	for name, value := range members {
		reply[name] = value
	}
	for _, name := range slices.SortedFunc(maps.Keys(members), func(a, b string) int { return len(members[b]) - len(members[a]) }) {
		// A template's tool promises its meta.
		if preview := shape.Shorten(members[name], shape.PreviewChars); name == "meta" {
			reply[name] = preview
		} else {
			omitted[name] = preview
			delete(reply, name)
		}
		if shorter, _ = template.JSON(reply, ""); fits(shorter, MaxReplyChars) {
			break
		}
	}
	return shorter
}

// fits counts as JavaScript does.
func fits(text []byte, chars int) bool {
	if len(text) <= chars {
		return true
	}
	for _, character := range string(text) {
		if chars -= utf16.RuneLen(character); chars < 0 {
			return false
		}
	}
	return true
}
