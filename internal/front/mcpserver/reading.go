package mcpserver

import (
	"context"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"apimemcp/internal/app"
	"apimemcp/internal/read/reader"
)

const readToolset = "read"

// addReading adds the resources and prompts that go with the reading tools.
func addReading(mcpServer *server.MCPServer, a *app.App) {
	addText(mcpServer, a, "file:///logs/debug", "debug_log", "What calls with debug: true have logged.", func(a *app.App) string { return a.Read.DebugLog() })
	addText(mcpServer, a, "file:///logs/clear", "clear_debug_log", "Reading this empties the debug log.",
		func(a *app.App) string { return a.Read.ClearDebugLog() })
	for _, prompt := range reader.Prompts {
		addPrompt(mcpServer, prompt)
	}
}

func addText(mcpServer *server.MCPServer, a *app.App, uri, name, description string, read func(*app.App) string) {
	resource := mcp.NewResource(uri, name, mcp.WithMIMEType("text/plain"), mcp.WithResourceDescription(description))
	mcpServer.AddResource(resource, func(ctx context.Context, _ mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
		return []mcp.ResourceContents{mcp.TextResourceContents{URI: uri, MIMEType: resource.MIMEType, Text: read(a.For(ctx))}}, nil
	})
}

func addPrompt(mcpServer *server.MCPServer, prompt reader.Prompt) {
	declared := mcp.NewPrompt(prompt.Name, mcp.WithPromptDescription(reader.Describe(prompt.Name)))
	for i, name := range prompt.Arguments {
		declared.Arguments = append(declared.Arguments, mcp.PromptArgument{Name: name, Description: reader.Describe(name), Required: i == 0})
	}
	mcpServer.AddPrompt(declared, func(_ context.Context, request mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		text, err := prompt.Text(request.Params.Arguments)
		return mcp.NewGetPromptResult(declared.Description, []mcp.PromptMessage{mcp.NewPromptMessage(mcp.RoleUser, mcp.NewTextContent(text))}), err
	})
}
