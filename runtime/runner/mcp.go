package runner

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"

	"github.com/mark3labs/mcp-go/server"
	"github.com/urfave/cli/v2"

	"apimemcp/runtime/browser"
	"apimemcp/runtime/command"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/home"
	"apimemcp/runtime/serve"
	"apimemcp/runtime/template"
)

func serveMCP(c *cli.Context, templates []*template.Template) error {
	command.DetachStderr(c)
	// Flags such as --proxy and --cookie hold for every call.
	standing, err := command.Request(c)
	if err != nil {
		return err
	}
	runs := newEngine(c, browser.ServerSpares)
	var long spills
	defer long.remove()
	limit := serve.Limit{MaxChars: serve.DefaultMaxResultChars, Save: long.save}
	if c.IsSet("listen") {
		// A caller on another machine could not read a file, so long data comes whole.
		limit = serve.Limit{}
		workspace, _ := home.Locate(c.String("workspace"))
		runs = runs.With(func(options *engine.Options) { options.UploadFolder = filepath.Join(workspace, home.OutputDir) })
	}
	mcpServer := server.NewMCPServer(c.App.Name, "1", server.WithToolCapabilities(false), server.WithRecovery())
	shared := shareBrowser(runs, standing, templates)
	if shared != nil {
		mcpServer.AddTools(shared.tools()...)
	}
	for _, compiled := range templates {
		tool, err := serve.TemplateTool(compiled, func(ctx context.Context, call engine.Request) *engine.Result {
			request := standing
			request.URL, request.Input = call.URL, call.Input
			if !engine.IsOnSite(compiled, cmp.Or(call.URL, compiled.FixedTargetURL)) {
				request.Cookies = ""
			}
			if result := shared.run(ctx, compiled, request); result != nil {
				return result
			}
			return runs.Run(ctx, compiled, request)
		}, func(context.Context) serve.Limit { return limit })
		if err != nil {
			return err
		}
		mcpServer.AddTools(tool)
	}
	if c.IsSet("listen") {
		return listen(c, mcpServer)
	}
	return serve.Stdio(c.Context, mcpServer, c.App.Reader, c.App.Writer, c.App.ErrWriter)
}

// listen takes who may call from the environment alone, which leaves flag names to the inputs.
func listen(c *cli.Context, mcpServer *server.MCPServer) error {
	address, guard, err := serve.Configure(c.String("listen"), os.Getenv(serve.TokenVariable), os.Getenv(serve.OriginVariable), os.Getenv(serve.HostsVariable))
	if err != nil {
		return err
	}
	listener, err := serve.Listen(address, false)
	if err != nil {
		return err
	}
	streamable := serve.Streamable(mcpServer, serve.NewGate(serve.MaxWorking, serve.MaxWaiting))
	mux := http.NewServeMux()
	mux.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Values(serve.EndUserHeader) != nil {
			serve.WriteError(w, fault.New(fault.Denied, "A runner has one set of logins, so it cannot honour %s. Use `apimemcp serve`.", serve.EndUserHeader))
			return
		}
		streamable.ServeHTTP(w, r)
	})
	fmt.Fprintf(c.App.ErrWriter, "serving MCP at %s/mcp\n", serve.URL(listener))
	return serve.HTTP(c.Context, listener, guard.Protect(mux))
}
