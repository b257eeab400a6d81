package cli

import (
	"context"
	"net"
	"strings"

	"github.com/urfave/cli/v2"
	"golang.org/x/sync/errgroup"

	"apimemcp/internal/app"
	"apimemcp/internal/front/httpapi"
	"apimemcp/internal/front/mcpserver"
	"apimemcp/internal/resident"
	"apimemcp/runtime/command"
	"apimemcp/runtime/httpserve"
	"apimemcp/runtime/mcpserve"
)

// httpFlags are global, since a bare `apimemcp` serves too.
func httpFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{
			Name: "listen", EnvVars: []string{httpserve.ListenVariable}, DefaultText: httpserve.DefaultAddress,
			Usage: "`ADDRESS` of the HTTP API, the dashboard and /mcp, or off",
		},
		&cli.StringFlag{Name: "auth-token", EnvVars: []string{httpserve.TokenVariable}, Usage: "`TOKEN` that callers over HTTP must send; needed beyond loopback"},
		&cli.StringFlag{Name: "allowed-origin", EnvVars: []string{httpserve.OriginVariable}, Usage: "`ORIGIN` of another site whose pages may call"},
		&cli.StringFlag{Name: "allowed-hosts", EnvVars: []string{httpserve.HostsVariable}, Usage: "host `NAMES` by which other machines reach the server"},
	}
}

func serveCommand() *cli.Command {
	return &cli.Command{
		Name: "serve", Usage: "serve MCP on stdio, and the HTTP API and dashboard", Action: serveMCP,
		Description: "The address and who may call it are global options: see `apimemcp --help`.",
		Flags:       []cli.Flag{switchFlag("no-stdio", "serve only HTTP, until interrupted")},
	}
}

func serveMCP(c *cli.Context) error {
	if c.Args().Present() {
		return command.Usage(c, "serve takes no argument. For an address, write --listen 127.0.0.1:PORT")
	}
	a, err := open(c, true)
	if err != nil {
		return err
	}
	defer a.Flush()
	server, err := mcpserver.New(c.Context, a, c.String("toolsets"))
	if err != nil {
		return err
	}
	listener, guard, err := listen(c, a)
	if err != nil {
		return err
	}
	go resident.KeepSmall(c.Context)
	go a.SignIn.ResumeLogins(c.Context)

	ctx, stop := context.WithCancel(c.Context)
	defer stop()
	serving, ctx := errgroup.WithContext(ctx)
	serving.Go(func() error {
		a.Jobs.WorkOnDemand(ctx)
		return nil
	})
	if listener != nil {
		withdrawn := a.Announce(ctx, httpserve.URL(listener), listener.Addr().(*net.TCPAddr).Port)
		defer func() { <-withdrawn }()
		a.Log.Info("serving HTTP", "url", httpserve.URL(listener), "workspace", a.Workspace.Root())
		serving.Go(func() error { return httpserve.HTTP(ctx, listener, httpapi.New(a, server, guard)) })
	}
	if !c.Bool("no-stdio") {
		a.Log.Info("serving MCP on stdio", "workspace", a.Workspace.Root())
		serving.Go(func() error {
			defer stop()
			return mcpserve.Stdio(ctx, server, c.App.Reader, c.App.Writer, c.App.ErrWriter)
		})
	}
	return serving.Wait()
}

// listen returns no listener if HTTP is off, or cannot be had beside stdio.
func listen(c *cli.Context, a *app.App) (net.Listener, httpserve.Guard, error) {
	asked, alone := strings.TrimSpace(c.String("listen")), c.Bool("no-stdio")
	if strings.EqualFold(asked, "off") {
		if alone {
			return nil, httpserve.Guard{}, command.Usage(c, "With --no-stdio and --listen off there is nothing to serve")
		}
		return nil, httpserve.Guard{}, nil
	}
	address, guard, err := httpserve.Configure(asked, c.String("auth-token"), c.String("allowed-origin"), c.String("allowed-hosts"))
	if err != nil {
		return nil, guard, err
	}
	// A service that was given its port is of no use on another.
	listener, err := httpserve.Listen(address, !alone || asked == "")
	if err != nil && !alone {
		a.Log.Warn("going on without HTTP", "error", err)
		return nil, guard, nil
	}
	return listener, guard, err
}
