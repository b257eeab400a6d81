// Package runner is the command line of the programs that the compiler generates.
package runner

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/urfave/cli/v2"

	"apimemcp/runtime/browser"
	"apimemcp/runtime/command"
	"apimemcp/runtime/dataset"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/home"
	"apimemcp/runtime/logins"
	"apimemcp/runtime/template"
)

var driverArchive []byte

// EmbedDriver gives the runner Playwright's driver, so that it need not download one.
func EmbedDriver(archive []byte) {
	driverArchive = archive
}

// Main runs a template as the arguments ask, and exits. Several templates each become a command.
func Main(templates ...*template.Template) {
	os.Exit(command.Run(newApp(templates), os.Args))
}

func newApp(templates []*template.Template) *cli.App {
	app := &cli.App{
		Name:            filepath.Base(os.Args[0]),
		Usage:           "run one of these templates, or serve them all with --mcp",
		Description:     "Prints the data as JSON. Exit status: 0 done, 1 failed, 2 input missing or wrong, 3 login needed, 4 not verified.",
		HideHelpCommand: true,
		Flags: []cli.Flag{
			command.BrowserFlag(),
			command.WorkspaceFlag(),
			&cli.BoolFlag{Name: "mcp", Usage: "serve MCP on stdio, with a tool for each template", DisableDefaultText: true},
			&cli.StringFlag{Name: "listen", Usage: "with --mcp, serve HTTP at `ADDRESS`/mcp in place of stdio; beyond loopback it needs MCP_AUTH_TOKEN"},
		},
	}
	run := command.WithoutArguments(func(c *cli.Context) error { return command.Usage(c, "Name one of the templates") })
	if len(templates) == 1 {
		only := commandFor(templates[0])
		app.Name, app.Usage, app.UsageText, run = only.Name, only.Usage, only.Name+" [options] "+only.ArgsUsage, only.Action
		app.Flags = slices.Concat(only.Flags, app.Flags)
	} else {
		// These are for --mcp.
		app.Flags = append(app.Flags, command.PageFlags()...)
		for _, compiled := range templates {
			app.Commands = append(app.Commands, commandFor(compiled))
		}
	}
	app.HelpName = app.Name
	app.Action = func(c *cli.Context) error {
		if c.Bool("mcp") {
			return serveMCP(c, templates)
		}
		if c.IsSet("listen") {
			return command.Usage(c, "--listen goes with --mcp")
		}
		return run(c)
	}
	return app
}

func commandFor(compiled *template.Template) *cli.Command {
	arguments := "URL..."
	if compiled.FixedTargetURL != "" {
		arguments = "[URL...]"
	}
	return &cli.Command{
		Name:            compiled.ID,
		Usage:           cmp.Or(compiled.Description, "get data from "+compiled.Domain),
		ArgsUsage:       arguments,
		HideHelpCommand: true,
		Flags:           slices.Concat(command.InputFlags(compiled), command.RunFlags()),
		Action: func(c *cli.Context) error {
			runs := newEngine(c, 0)
			return command.Execute(c, compiled, c.Args().Slice(), func(ctx context.Context, request engine.Request) *engine.Result {
				return dataset.Run(ctx, runs, compiled, request)
			})
		},
	}
}

// newEngine's result is never closed: the driver stops Chromium by itself when we exit,
// and waiting for that would only delay the caller.
func newEngine(c *cli.Context, spares int) *engine.Engine {
	// With no home folder this is the current one, which serves a run that needs nothing saved.
	workspace, _ := home.Locate(c.String("workspace"))
	return engine.New(engine.Options{
		Browser: browser.Options{Executable: c.String("browser"), Spares: spares, DriverArchive: driverArchive},
		Logins:  logins.InWorkspace(workspace),
	})
}
