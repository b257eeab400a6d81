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
	"apimemcp/runtime/fault"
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
	if !slices.ContainsFunc(app.Commands, func(each *cli.Command) bool { return each.Name == "crawl" }) {
		app.Commands = append(app.Commands, crawlCommand(templates, app.Flags))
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

// crawlCommand leaves to the runner the flags that it has, so that they may stand on either side of the word.
func crawlCommand(templates []*template.Template, inherited []cli.Flag) *cli.Command {
	crawl := command.CrawlCommand()
	crawl.Description += "\nIt runs all templates that read pages unless some are named, and takes the runner's own options too."
	crawl.Flags = slices.DeleteFunc(crawl.Flags, func(flag cli.Flag) bool {
		isSame := func(other cli.Flag) bool { return other.Names()[0] == flag.Names()[0] }
		// An input's flag may have the name of one of the crawl's own.
		return slices.ContainsFunc(inherited, isSame) && slices.ContainsFunc(command.RunFlags(), isSame)
	})
	crawl.Action = func(c *cli.Context) error {
		var chosen []*template.Template
		all := slices.Clone(templates)
		for i := 0; i < len(all); i++ {
			all = append(all, all[i].Followed...)
		}
		for _, id := range command.CrawlIDs(c) {
			at := slices.IndexFunc(all, func(compiled *template.Template) bool { return compiled.ID == id })
			if at < 0 {
				return fault.New(fault.NoTemplate, "This runner has no template %.100q.", id)
			}
			chosen = append(chosen, all[at])
		}
		if chosen == nil && len(templates) == 1 {
			chosen = templates
		} else if chosen == nil {
			chosen = slices.DeleteFunc(slices.Clone(templates), func(each *template.Template) bool { return each.MayWrite() || each.Calls != nil || each.Steps != nil })
		}
		return command.Crawl(c, newEngine(c, 0), chosen)
	}
	return crawl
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
