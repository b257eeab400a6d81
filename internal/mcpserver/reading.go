package mcpserver

import (
	"context"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"apimemcp/internal/app"
)

const readToolset = "read"

// addReading adds the resources that go with the reading tools.
func addReading(mcpServer *server.MCPServer, a *app.App) {
	addText(mcpServer, a, "file:///logs/debug", "debug_log", "What calls with debug: true have logged.", (*app.App).DebugLog)
	addText(mcpServer, a, "file:///logs/clear", "clear_debug_log", "Reading this empties the debug log.", (*app.App).ClearDebugLog)
}

func addText(mcpServer *server.MCPServer, a *app.App, uri, name, description string, read func(*app.App) string) {
	resource := mcp.NewResource(uri, name, mcp.WithMIMEType("text/plain"), mcp.WithResourceDescription(description))
	mcpServer.AddResource(resource, func(context.Context, mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
		return []mcp.ResourceContents{mcp.TextResourceContents{URI: uri, MIMEType: resource.MIMEType, Text: read(a)}}, nil
	})
}
