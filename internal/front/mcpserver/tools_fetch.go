package mcpserver

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"apimemcp/internal/app"
	"apimemcp/internal/read/reader"
	"apimemcp/runtime/shape"
	"apimemcp/runtime/template"
)

type fetchArgs struct {
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers,omitempty" jsonschema:"Sent to this site only."`
	connectionArg
	Proxy                  string `json:"proxy,omitempty"`
	UseSystemProxy         *bool  `json:"useSystemProxy,omitempty"`
	Timeout                int    `json:"timeout,omitempty" jsonschema:"Default 30000 ms."`
	MaxRedirects           *int   `json:"maxRedirects,omitempty"`
	NoDelay                bool   `json:"noDelay,omitempty" jsonschema:"Ignore Retry-After."`
	ContentSizeLimit       int    `json:"contentSizeLimit,omitempty" jsonschema:"Bytes in a chunk. Default: about 45000."`
	StartCursor            int    `json:"startCursor,omitempty" jsonschema:"The last fetchedBytes."`
	ChunkID                string `json:"chunkId,omitempty"`
	EnableContentSplitting *bool  `json:"enableContentSplitting,omitempty"`
	UseBrowser             bool   `json:"useBrowser,omitempty"`
	UseNodeFetch           bool   `json:"useNodeFetch,omitempty" jsonschema:"No browser."`
	AutoDetectMode         *bool  `json:"autoDetectMode,omitempty" jsonschema:"Default: a browser if needed."`
	WaitForSelector        string `json:"waitForSelector,omitempty"`
	WaitForTimeout         int    `json:"waitForTimeout,omitempty" jsonschema:"Default 5000 ms."`
	ScrollToBottom         bool   `json:"scrollToBottom,omitempty"`
	SaveCookies            *bool  `json:"saveCookies,omitempty" jsonschema:"Default true."`
	CloseBrowser           bool   `json:"closeBrowser,omitempty"`
	ExtractContent         bool   `json:"extractContent,omitempty" jsonschema:"Only the article."`
	IncludeMetadata        bool   `json:"includeMetadata,omitempty"`
	FallbackToOriginal     *bool  `json:"fallbackToOriginal,omitempty"`
	Raw                    bool   `json:"raw,omitempty" jsonschema:"Exact bytes, as base64."`
	Debug                  bool   `json:"debug,omitempty"`
}

func (args fetchArgs) request(format reader.Format) reader.Request {
	// A number that would overflow stays out of range, to be refused.
	duration := func(ms int) time.Duration {
		return time.Duration(min(max(ms, -1), int(template.MaxTimeout.Milliseconds())+1)) * time.Millisecond
	}
	return reader.Request{
		URL: args.URL, Format: format, Raw: args.Raw, Headers: args.Headers, Connection: args.ConnectionID, Stateless: isOff(args.SaveCookies),
		Proxy: args.Proxy, NoSystemProxy: isOff(args.UseSystemProxy), Timeout: duration(args.Timeout), MaxRedirects: args.MaxRedirects, NoDelay: args.NoDelay,
		Browser: args.UseBrowser, NoBrowser: args.UseNodeFetch || (isOff(args.AutoDetectMode) && !args.UseBrowser), CloseBrowser: args.CloseBrowser,
		Selector: args.WaitForSelector, SelectorWait: duration(args.WaitForTimeout), Scroll: args.ScrollToBottom,
		Article: args.ExtractContent, ArticleOnly: isOff(args.FallbackToOriginal), Metadata: args.IncludeMetadata,
	}
}

func fetchTools() []binder {
	usual := allBut("autoDetectMode", "closeBrowser", "debug", "enableContentSplitting", "fallbackToOriginal", "maxRedirects", "noDelay",
		"raw", "saveCookies", "useNodeFetch", "useSystemProxy", "waitForTimeout")
	few := only("url", "headers", "chunkId", "startCursor")
	const alike = " Takes all of fetch_markdown's arguments."
	return []binder{
		fetchTool(reader.Markdown, usual, "Read as Markdown", "Read a web page, PDF, docx, xlsx or xls as Markdown, with tables and absolute links. "+
			"Uses a browser if needed. Long content comes in chunks: while hasMoreChunks, call again with chunkId and startCursor."),
		fetchTool(reader.HTML, few, "Read HTML", "Read a page's HTML."+alike),
		fetchTool(reader.JSON, few, "Read JSON", "GET a JSON reply, exactly as sent."+alike),
		fetchTool(reader.Text, few, "Read raw text", "Read text as served, unconverted."+alike),
		fetchTool(reader.PlainText, few, "Read as plain text", "Read only a page's words, with no markup."+alike),
	}
}

func fetchTool(format reader.Format, listed func(string) bool, title, description string) binder {
	return tool[fetchArgs]{
		name: format.Tool(), title: title, description: description, listed: listed,
		effects: effects{readOnly: true, idempotent: true, openWorld: true},
		handle: func(ctx context.Context, a *app.App, c call[fetchArgs]) (any, bool, error) {
			args := c.args
			window := reader.Window{ID: args.ChunkID, Start: args.StartCursor, Limit: args.ContentSizeLimit, Truncate: isOff(args.EnableContentSplitting)}
			chunk, err := a.Read.FetchChunk(ctx, args.request(format), window, args.Debug)
			if err != nil {
				return nil, true, err
			}
			if c.isForModel && window.Limit == 0 {
				shortenMetadata(chunk)
			}
			reply, err := chunkReply(chunk)
			return reply, false, err
		},
	}
}

func isOff(setting *bool) bool { return setting != nil && !*setting }

// shortenMetadata is for a page that puts its whole text in its description.
func shortenMetadata(chunk *reader.Chunk) {
	const mostBytes = 20_000
	if whole, _ := json.Marshal(chunk.Metadata); len(whole) > mostBytes {
		// The cache holds the same metadata and warnings.
		chunk.Metadata = nil
		_ = json.Unmarshal(shape.Shorten(whole, mostBytes), &chunk.Metadata)
		chunk.Warnings = append(slices.Clip(chunk.Warnings), "The metadata is shortened. A call with a contentSizeLimit gives all of it.")
	}
}

// chunkReply has the content alone in its first text item, so that chunks join as they are. It
// is in structuredContent too, since some clients show nothing else.
func chunkReply(chunk *reader.Chunk) (*mcp.CallToolResult, error) {
	structured, err := template.JSON(struct {
		Success bool `json:"success"`
		*reader.Chunk
	}{true, chunk}, "")
	reply := &mcp.CallToolResult{Content: []mcp.Content{mcp.NewTextContent(chunk.Text)}, RawStructuredContent: structured}
	if notes := chunk.Notes(); len(notes) > 0 {
		reply.Content = append(reply.Content, mcp.NewTextContent(strings.Join(notes, "\n")))
	}
	return reply, err
}
