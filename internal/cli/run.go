package cli

import (
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"apimemcp/internal/app"
	"apimemcp/runtime/command"
	"apimemcp/runtime/template"
)

func runCommand() *cli.Command {
	return &cli.Command{
		Name: "run", Usage: "run a template and print its data", ArgsUsage: "<id> [url]", BashComplete: completeIDs,
		Description: "Given a URL in place of the id, it runs the template that serves that URL.",
		Flags:       command.RunFlags(),
		Action: action(1, 2, func(c *cli.Context, a *app.App) error {
			request, err := command.Request(c)
			if err != nil {
				return err
			}
			id := c.Args().First()
			request.URL = c.Args().Get(1)
			if c.NArg() == 1 && strings.Contains(id, "://") {
				id, request.URL = "", id
			}
			return command.Print(c, a.Run(c.Context, id, request))
		}),
	}
}

func inspectCommand() *cli.Command {
	return &cli.Command{
		Name: "inspect", Usage: "outline what a page has to extract, or try a script on it", ArgsUsage: "<url>",
		Flags: append(command.RunFlags(),
			&cli.StringFlag{Name: "script", Usage: "`FILE` with a script to try, or - for stdin", TakesFile: true},
			&cli.StringFlag{Name: "engine", Usage: "`ENGINE` for the script: browser or static"},
			&cli.StringFlag{Name: "ready-selector", Usage: "`SELECTOR` to wait for"},
		),
		Action: action(1, 1, func(c *cli.Context, a *app.App) (err error) {
			inspection := app.Inspection{Settings: template.Settings{Engine: template.Engine(c.String("engine")), ReadySelector: c.String("ready-selector")}}
			if inspection.Request, err = command.Request(c); err != nil {
				return err
			}
			inspection.URL = c.Args().First()
			if c.IsSet("script") {
				if inspection.Source, err = readText(c, c.String("script")); err != nil {
					return err
				}
			}
			result, diagnostics, err := a.Inspect(c.Context, inspection)
			if err != nil {
				return err
			}
			fmt.Fprint(c.App.ErrWriter, diagnostics.Format(c.String("script")))
			return command.Print(c, result)
		}),
	}
}
