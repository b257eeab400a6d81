// Package mcpserve holds what the main MCP server and the runners' share: the transport and
// the form of a reply.
package mcpserve

import (
	"bufio"
	"context"
	"encoding/base64"
	"errors"
	"io"
	"log"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"apimemcp/runtime/template"
)

// Stdio serves until in closes or ctx ends.
func Stdio(ctx context.Context, mcpServer *server.MCPServer, in io.Reader, out, errOut io.Writer) error {
	stdio := server.NewStdioServer(mcpServer)
	stdio.SetErrorLogger(log.New(errOut, "", 0))
	// These are the library's maxima. With its five workers, slow runs would block every other tool.
	server.WithWorkerPoolSize(100)(stdio)
	server.WithQueueSize(10_000)(stdio)
	shared := &replyWriter{out: out}
	if err := stdio.Listen(ctx, &lineFilter{in: bufio.NewReader(in), out: shared}, shared); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

// Reply puts an object in the first text item and in structuredContent. The text is
// compact, since a model pays for every space.
func Reply(object any, failed bool) (*mcp.CallToolResult, error) {
	text, err := template.JSON(object, "")
	if err != nil {
		return nil, err
	}
	return &mcp.CallToolResult{Content: []mcp.Content{mcp.NewTextContent(string(text))}, RawStructuredContent: text, IsError: failed}, nil
}

// AddImage takes the reply's structuredContent away, since Codex and Claude Code show nothing else if there is any.
func AddImage(reply *mcp.CallToolResult, image []byte, format string) {
	reply.RawStructuredContent = nil
	reply.Content = append(reply.Content, mcp.NewImageContent(base64.StdEncoding.EncodeToString(image), "image/"+format))
}
