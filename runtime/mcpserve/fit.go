package mcpserve

import (
	"context"
	"encoding/json"
	"fmt"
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

// Fitting holds the JSON object with which a reply starts to MaxReplyChars, unless the call's maxResultChars asks for more.
// The whole reply goes to replyFile, and "omitted" says what its longest members have lost.
func Fitting(limit func(context.Context) Limit) server.ToolHandlerMiddleware {
	return func(next server.ToolHandlerFunc) server.ToolHandlerFunc {
		return func(ctx context.Context, call mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			reply, err := next(ctx, call)
			if err != nil || len(reply.Content) == 0 || asksForMore(call) {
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

func asksForMore(call mcp.CallToolRequest) bool {
	asked := call.GetInt("maxResultChars", DefaultMaxResultChars)
	return asked <= 0 || asked > DefaultMaxResultChars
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
	omitted := map[string]any{}
	reply := map[string]any{"truncated": true, "replyFile": path, "omitted": omitted}
	for name, value := range members {
		reply[name] = value
	}
	// The data is what was asked for, so it goes last.
	weight := func(name string) int {
		if name == "data" {
			return min(len(members[name]), shape.PreviewChars+1)
		}
		return len(members[name])
	}
	for _, name := range slices.SortedFunc(maps.Keys(members), func(a, b string) int { return weight(b) - weight(a) }) {
		if shorter, _ = template.JSON(reply, ""); fits(shorter, MaxReplyChars) {
			return shorter
		}
		const noteChars = 100
		kept, rest := Leading(members[name], length(members[name])-(length(shorter)-MaxReplyChars)-noteChars)
		switch preview := shape.Shorten(members[name], shape.PreviewChars); {
		case kept != nil && name != "data":
			reply[name], omitted[name] = kept, fmt.Sprintf("The last %d items.", rest)
		case name == "meta" || name == "error":
			// Callers count on these.
			reply[name], omitted[name] = preview, "All but its start."
		default:
			omitted[name] = preview
			delete(reply, name)
		}
	}
	shorter, _ = template.JSON(reply, "")
	return shorter
}

// Leading gives the first whole items of a JSON list that fit in chars, and counts the rest. It gives nil if none fit, or for any other value.
func Leading(list json.RawMessage, chars int) (kept json.RawMessage, rest int) {
	var items []json.RawMessage
	_ = json.Unmarshal(list, &items)
	for rest = len(items); rest > 0; rest-- {
		if chars -= length(items[len(items)-rest]) + len(","); chars < len("[") {
			break
		}
	}
	if rest < len(items) {
		kept, _ = template.JSON(items[:len(items)-rest], "")
	}
	return kept, rest
}

func fits(text []byte, chars int) bool { return len(text) <= chars || length(text) <= chars }

// length counts as JavaScript does.
func length(text []byte) (chars int) {
	for _, character := range string(text) {
		chars += utf16.RuneLen(character)
	}
	return chars
}
