package cli

import (
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"apimemcp/internal/app"
	"apimemcp/runtime/command"
	"apimemcp/runtime/engine"
)

func optimizeCommand() *cli.Command {
	return &cli.Command{
		Name: "optimize", Usage: "run both engines on samples and, if they agree, switch to the auto engine", ArgsUsage: "<id> [url...]",
		Description:  "It exits with status 1 if the template stays in Chromium.",
		BashComplete: completeIDs,
		Flags:        []cli.Flag{switchFlag("json", "print the reply as JSON")},
		Action: action(1, many, func(c *cli.Context, a *app.App) error {
			optimized, err := a.Catalog.Optimize(c.Context, c.Args().First(), c.Args().Tail())
			if err != nil {
				return err
			}
			if c.Bool("json") {
				err = command.PrintJSON(c.App.Writer, optimized)
			} else {
				for _, compared := range optimized.Samples {
					printComparison(c, compared.URL, compared)
				}
				fmt.Fprintln(c.App.Writer, command.Printable(optimized.Summary))
			}
			if err == nil && !optimized.Optimized {
				return command.ErrReported
			}
			fmt.Fprintln(c.App.ErrWriter, "Stored in", a.Workspace.Root())
			return err
		}),
	}
}

func printComparison(c *cli.Context, label string, compared engine.Comparison) {
	fmt.Fprintln(c.App.ErrWriter, command.Printable(strings.TrimSuffix(fmt.Sprintf("%s: %s: %s", label, compared.Verdict, compared.Reason), ": ")))
}
