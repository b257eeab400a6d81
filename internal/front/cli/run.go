package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"apimemcp/internal/app"
	"apimemcp/internal/learn"
	"apimemcp/runtime/command"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

func runCommand() *cli.Command {
	return &cli.Command{
		Name: "run", Usage: "run a template and print its data", ArgsUsage: `<id | "task"> [url...]`, BashComplete: completeIDs,
		Description: "Without an id, each URL runs the template that serves it. A task in words, in quotes, runs the template that clearly fits it and only reads.",
		Flags: slices.Concat(command.RunFlags(), queueFlags(), []cli.Flag{
			command.KeyFlag(),
			&cli.BoolFlag{Name: "save-cookies", Value: true, Usage: "seal --cookie for the template; =false declines"},
			&cli.StringFlag{Name: "idempotency-key", Usage: "commands with the same `KEY` make one run, and all print its result"},
		}),
		Action: action(0, many, func(c *cli.Context, a *app.App) (err error) {
			if c.IsSet("collect") {
				return collectQueued(c, a)
			}
			id, urls := "", c.Args().Slice()
			if isTask(a, c.Args().First()) {
				if urls, err = resolveTask(c, a, urls[0], urls[1:]); err != nil {
					return err
				}
			}
			var compiled *template.Template
			if len(urls) > 0 && !strings.Contains(urls[0], "://") {
				id, urls = urls[0], urls[1:]
				if compiled, err = a.Catalog.Resolve(id, ""); err != nil {
					if len(urls) > 0 && !strings.ContainsAny(urls[0], "./=") && fault.CodeOf(err) == fault.NoTemplate {
						printNotes(c, []string{"A task in words goes in quotes."})
					}
					return command.Print(c, a.Refuse(c.Context, id, c.Args().Get(1), err))
				}
			}
			if id == "" && len(urls) == 2 && !strings.ContainsAny(urls[1], ".:/") {
				if _, err := a.Catalog.Resolve(urls[1], ""); err == nil {
					return command.Usage(c, "The id comes first, as in `run %s URL`", urls[1])
				}
			}
			key := c.String("idempotency-key")
			if key != "" && (len(urls) > 1 || c.IsSet("urls") || c.IsSet("inputs") || c.Bool("queue")) {
				return app.ErrKeyInBatch
			}
			if c.Bool("queue") {
				return runQueued(c, a, compiled, urls)
			}
			c.Context = hosted(c.Context, a, id)
			return command.Execute(c, compiled, urls, func(ctx context.Context, request engine.Request) *engine.Result {
				request.SaveCookies = c.Bool("save-cookies")
				return a.RunOnce(ctx, id, request, key)
			})
		}),
	}
}

// hosted has the work of a command listed under a name, for the dashboard.
func hosted(ctx context.Context, a *app.App, name string) context.Context {
	return command.WithHost(ctx, command.Host{
		Track:       func(ctx context.Context) (context.Context, command.Tracker) { return a.Jobs.TrackBatch(ctx, name, 0) },
		TemplateFor: a.TemplateFor,
	})
}

func inspectCommand() *cli.Command {
	return &cli.Command{
		Name: "inspect", Usage: "outline what a page has to extract, or try a script on it", ArgsUsage: "<url>",
		Flags: append(command.PageFlags(),
			&cli.StringSliceFlag{Name: "fields", Usage: "`NAMES` of the fields that the suggested scripts are to give, such as title,price"},
			&cli.StringFlag{Name: "script", Usage: "`FILE` with a script to try, or - for stdin", TakesFile: true},
			&cli.StringFlag{Name: "engine", Usage: "`ENGINE` for the script: browser or static"},
			&cli.StringFlag{Name: "ready-selector", Usage: "`SELECTOR` to wait for"},
		),
		Action: action(1, 1, func(c *cli.Context, a *app.App) (err error) {
			inspection := learn.Inspection{Settings: template.Settings{Engine: template.Engine(c.String("engine")), ReadySelector: c.String("ready-selector")}}
			if inspection.Request, err = command.Request(c); err != nil {
				return err
			}
			inspection.URL = c.Args().First()
			for _, names := range c.StringSlice("fields") {
				for name := range strings.SplitSeq(names, ",") {
					inspection.Fields = append(inspection.Fields, strings.TrimSpace(name))
				}
			}
			if c.IsSet("script") {
				if inspection.Source, err = readText(c, c.String("script")); err != nil {
					return err
				}
				if inspection.Source == "" {
					return command.Usage(c, "The script %s is empty", c.String("script"))
				}
			}
			result, diagnostics, err := a.Learn.Inspect(c.Context, inspection)
			if err != nil {
				return err
			}
			fmt.Fprint(c.App.ErrWriter, diagnostics.Format(c.String("script")))
			return command.Print(c, result)
		}),
	}
}
