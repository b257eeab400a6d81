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

	"apimemcp/runtime/batch"
	"apimemcp/runtime/browser"
	"apimemcp/runtime/command"
	"apimemcp/runtime/dataset"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/home"
	"apimemcp/runtime/httpserve"
	"apimemcp/runtime/mcpserve"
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
	limit := mcpserve.Limit{MaxChars: mcpserve.DefaultMaxResultChars, Save: long.save}
	if c.IsSet("listen") {
		// A caller on another machine could not read a file, so long data comes whole.
		limit = mcpserve.Limit{}
		workspace, _ := home.Locate(c.String("workspace"))
		runs = runs.With(func(options *engine.Options) { options.UploadFolder = filepath.Join(workspace, home.OutputDir) })
	}
	mcpServer := server.NewMCPServer(c.App.Name, "1", server.WithToolCapabilities(false), server.WithRecovery(),
		server.WithToolHandlerMiddleware(mcpserve.KeepingAlive),
		server.WithToolHandlerMiddleware(mcpserve.Fitting(func(context.Context) mcpserve.Limit { return limit })))
	shared := shareBrowser(runs, standing, templates)
	if shared != nil {
		mcpServer.AddTools(shared.tools()...)
	}
	options := dataset.Options{Pace: batch.Options{Hosts: batch.NewHosts(batch.DefaultHostConcurrency, batch.DefaultHostRate)}}
	options.Elsewhere = func(ctx context.Context, compiled *template.Template, request engine.Request) *engine.Result {
		if result := shared.run(ctx, compiled, request); result != nil {
			return result
		}
		return runs.Run(ctx, compiled, request)
	}
	for _, compiled := range templates {
		tool, err := mcpserve.TemplateTool(compiled, func(ctx context.Context, call engine.Request) *engine.Result {
			request := standing
			request.URL, request.Input = call.URL, call.Input
			if !engine.IsOnSite(compiled, cmp.Or(call.URL, compiled.FixedTargetURL)) {
				request.Cookies = ""
			}
			return dataset.Run(dataset.With(ctx, options), runs, compiled, request)
		}, func(context.Context) mcpserve.Limit { return limit })
		if err != nil {
			return err
		}
		mcpServer.AddTools(tool)
	}
	if c.IsSet("listen") {
		return listen(c, mcpServer)
	}
	return mcpserve.Stdio(c.Context, mcpServer, c.App.Reader, c.App.Writer, c.App.ErrWriter)
}

// listen takes who may call from the environment alone, which leaves flag names to the inputs.
func listen(c *cli.Context, mcpServer *server.MCPServer) error {
	address, guard, err := httpserve.Configure(c.String("listen"), os.Getenv(httpserve.TokenVariable), os.Getenv(httpserve.OriginVariable),
		os.Getenv(httpserve.HostsVariable))
	if err != nil {
		return err
	}
	listener, err := httpserve.Listen(address, false)
	if err != nil {
		return err
	}
	streamable := mcpserve.Streamable(mcpServer, httpserve.NewGate(httpserve.MaxWorking, httpserve.MaxWaiting))
	mux := http.NewServeMux()
	mux.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Values(httpserve.EndUserHeader) != nil {
			httpserve.WriteError(w, fault.New(fault.Denied, "A runner has one set of logins, so it cannot honour %s. Use `apimemcp serve`.", httpserve.EndUserHeader))
			return
		}
		streamable.ServeHTTP(w, r)
	})
	fmt.Fprintf(c.App.ErrWriter, "serving MCP at %s/mcp\n", httpserve.URL(listener))
	return httpserve.HTTP(c.Context, listener, guard.Protect(mux))
}
