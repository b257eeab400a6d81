package runner

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/mark3labs/mcp-go/server"
	"github.com/urfave/cli/v2"

	"apimemcp/runtime/browser"
	"apimemcp/runtime/command"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/serve"
	"apimemcp/runtime/template"
)

func serveMCP(c *cli.Context, templates []*template.Template) error {
	// Flags such as --proxy and --cookie hold for every call.
	standing, err := command.Request(c)
	if err != nil {
		return err
	}
	runs := newEngine(c, browser.ServerSpares)
	limit := serve.Limit{MaxChars: serve.DefaultMaxResultChars, Save: saveTemporary}
	mcpServer := server.NewMCPServer(c.App.Name, "1", server.WithToolCapabilities(false), server.WithRecovery())
	for _, compiled := range templates {
		tool, err := serve.TemplateTool(compiled, func(ctx context.Context, call engine.Request) *engine.Result {
			request := standing
			request.URL, request.Input = call.URL, call.Input
			if !engine.IsOnSite(compiled, cmp.Or(call.URL, compiled.FixedTargetURL)) {
				request.Cookies = ""
			}
			return runs.Run(ctx, compiled, request)
		}, limit)
		if err != nil {
			return err
		}
		mcpServer.AddTools(tool)
	}
	return serve.Stdio(c.Context, mcpServer, c.App.Reader, c.App.Writer, c.App.ErrWriter)
}

// saveTemporary makes a file that only this user can read.
func saveTemporary(name string, data []byte) (string, error) {
	file, err := os.CreateTemp("", "apimemcp-*-"+name)
	if err != nil {
		return "", err
	}
	_, err = file.Write(data)
	return file.Name(), errors.Join(err, file.Close())
}
