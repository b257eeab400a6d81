// Package mcpserver is the MCP front end.
package mcpserver

import (
	"context"
	_ "embed"
	"encoding/json"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"apimemcp/internal/app"
	"apimemcp/internal/install/release"
	"apimemcp/runtime/mcpserve"
)

//go:embed instructions.md
var instructions string

// New returns a server that is ready to answer. No browser starts before a tool needs one.
// It watches the workspace until ctx ends.
func New(ctx context.Context, a *app.App, toolsetNames string) (*server.MCPServer, error) {
	chosen, err := chooseToolsets(toolsetNames)
	if err != nil {
		return nil, err
	}
	mcpServer := server.NewMCPServer("apimemcp", release.Version(),
		server.WithInstructions(instructions),
		server.WithToolCapabilities(true),
		server.WithRecovery(),
		server.WithToolHandlerMiddleware(mcpserve.KeepingAlive),
		server.WithToolHandlerMiddleware(mcpserve.Fitting(func(ctx context.Context) mcpserve.Limit { return limit(a.For(ctx), nil) })),
	)
	var tools []server.ServerTool
	for _, set := range toolsets {
		for _, declared := range set.tools {
			if chosen[set.name] {
				tools = append(tools, declared.bind(a))
			}
		}
	}
	mcpServer.AddTools(tools...)
	if chosen[templatesToolset] {
		serveTemplates(ctx, mcpServer, a)
	}
	if chosen[readToolset] {
		addReading(mcpServer, a)
	}
	addStatus(mcpServer, a)
	addEnvironmentContext(mcpServer, a)
	return mcpServer, nil
}

func addStatus(mcpServer *server.MCPServer, a *app.App) {
	resource := mcp.NewResource("status://server", "server_status", mcp.WithMIMEType("application/json"),
		mcp.WithResourceDescription("Whether Chromium is running, the workspace's folder, the dashboard's URL and the last lines of the log."))
	mcpServer.AddResource(resource, func(ctx context.Context, _ mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
		status, err := json.Marshal(a.For(ctx).Status())
		return []mcp.ResourceContents{mcp.TextResourceContents{URI: resource.URI, MIMEType: resource.MIMEType, Text: string(status)}}, err
	})
}

func addEnvironmentContext(mcpServer *server.MCPServer, a *app.App) {
	prompt := mcp.NewPrompt("get_environment_context", mcp.WithPromptDescription("The notes in the workspace's ENVIRONMENT_CONTEXT.md."))
	mcpServer.AddPrompt(prompt, func(ctx context.Context, _ mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		notes, err := a.For(ctx).EnvironmentContext()
		return mcp.NewGetPromptResult(prompt.Description, []mcp.PromptMessage{mcp.NewPromptMessage(mcp.RoleUser, mcp.NewTextContent(notes))}), err
	})
}
