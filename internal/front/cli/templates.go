package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"apimemcp/internal/app"
	"apimemcp/internal/catalog"
	"apimemcp/runtime/command"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

func listCommand() *cli.Command {
	return &cli.Command{
		Name: "list", Usage: "list the templates, or search them", ArgsUsage: "[word...]",
		Flags: []cli.Flag{switchFlag("json", "print JSON"), switchFlag("registry", "those of the community registry, not yours")},
		Action: action(0, many, func(c *cli.Context, a *app.App) error {
			if c.Bool("registry") {
				return listRegistry(c, a)
			}
			catalog, err := a.Catalog.List(strings.Join(c.Args().Slice(), " "))
			if err != nil {
				return err
			}
			command.PrintWarnings(c, catalog.Problems)
			if c.Bool("json") {
				return command.PrintJSON(c.App.Writer, catalog)
			}
			if len(catalog.Templates) == 0 {
				fmt.Fprintln(c.App.ErrWriter, "No templates found in", a.Workspace.Root())
				return nil
			}
			rows := table{{"ID", "SITE", "ENGINE", "DESCRIPTION"}}
			for _, t := range catalog.Templates {
				rows.add(t.ID, t.Domain+t.URLPattern, cmp.Or(t.Engine, template.Browser), short(t.Description))
			}
			return rows.print(c.App.Writer)
		}),
	}
}

func showCommand() *cli.Command {
	return &cli.Command{
		Name: "show", Usage: "print a template's settings and script", ArgsUsage: "<id>", BashComplete: completeIDs,
		Flags: []cli.Flag{
			switchFlag("json", "print JSON"),
			switchFlag("previous", "print only the script that it had before it was last replaced or removed"),
		},
		Action: action(1, 1, func(c *cli.Context, a *app.App) error {
			if c.Bool("previous") {
				source, err := a.Workspace.Previous(c.Args().First())
				fmt.Fprint(c.App.Writer, source)
				return err
			}
			shown, err := a.Catalog.Show(c.Args().First())
			if err != nil {
				return err
			}
			if c.Bool("json") {
				return command.PrintJSON(c.App.Writer, shown)
			}
			source := shown.Source
			shown.Source, shown.PreviousSource = "", ""
			err = command.PrintJSON(c.App.Writer, shown)
			fmt.Fprintf(c.App.Writer, "\n%s\n", strings.TrimRight(source, "\r\n"))
			return err
		}),
	}
}

func removeCommand() *cli.Command {
	return &cli.Command{
		Name: "remove", Usage: "delete a template with its generated files and schedules", ArgsUsage: "<id>", BashComplete: completeIDs,
		Action: action(1, 1, func(c *cli.Context, a *app.App) error {
			id := c.Args().First()
			removed, err := a.RemoveTemplate(c.Context, id)
			if err != nil {
				return err
			}
			for _, jobID := range removed.Schedules {
				fmt.Fprintf(c.App.ErrWriter, "Cancelled its schedule %s.\n", jobID)
			}
			fmt.Fprintf(c.App.ErrWriter, "Removed %s from %s. `apimemcp show %[1]s --previous` still prints its script.\n", id, a.Workspace.Root())
			return nil
		}),
	}
}

func checkCommand() *cli.Command {
	return &cli.Command{
		Name: "check", Usage: "compile templates, run their samples and audit those on the auto engine", ArgsUsage: "[id...]", BashComplete: completeIDs,
		Flags: []cli.Flag{&cli.StringFlag{Name: "script", Usage: "only compile the script in `FILE`", TakesFile: true}},
		Action: action(0, many, func(c *cli.Context, a *app.App) error {
			if path := cmp.Or(c.String("script"), c.Args().First()); c.IsSet("script") || strings.HasSuffix(path, ".js") {
				return checkScript(c, path)
			}
			var firstFailure error
			err := a.Catalog.Check(c.Context, c.Args().Slice(), func(checked catalog.Checked) {
				fmt.Fprint(c.App.ErrWriter, checked.Diagnostics.Format(checked.ScriptPath))
				for _, sample := range checked.Samples {
					printSample(c, sample)
				}
				printNotes(c, checked.Notes)
				if checked.Err == nil {
					fmt.Fprintln(c.App.Writer, "ok  ", checked.ID)
					return
				}
				fmt.Fprintf(c.App.Writer, "FAIL %s: %s\n", checked.ID, command.Printable(checked.Err.Error()))
				firstFailure = cmp.Or(firstFailure, errors.Join(checked.Err, command.ErrReported))
			})
			return cmp.Or(err, firstFailure)
		}),
	}
}

func checkScript(c *cli.Context, path string) error {
	source, err := readText(c, path)
	if err != nil {
		return err
	}
	diagnostics := catalog.CheckScript(source)
	fmt.Fprint(c.App.ErrWriter, diagnostics.Format(path))
	if diagnostics.HasErrors() {
		return fault.New(fault.InvalidInput, "%w", command.ErrReported)
	}
	fmt.Fprintln(c.App.Writer, "ok  ", path)
	return nil
}
