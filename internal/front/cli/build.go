package cli

import (
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"

	"apimemcp/internal/app"
	"apimemcp/internal/catalog"
	"apimemcp/runtime/command"
)

func buildCommand() *cli.Command {
	return &cli.Command{
		Name: "build", Usage: "build one or many templates into a standalone runner", ArgsUsage: "<id>... | --site HOST", BashComplete: completeIDs,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "output", Aliases: []string{"o"}, Usage: "`PATH` of the runner", DefaultText: "bin/<id> in the workspace", TakesFile: true},
			&cli.StringFlag{Name: "site", Usage: "take every template of this `HOST`"},
			&cli.StringFlag{Name: "os", Usage: "`OS` to build for: linux, darwin or windows"},
			&cli.StringFlag{Name: "arch", Usage: "`ARCH` to build for: amd64 or arm64"},
			switchFlag("embed-driver", "carry Playwright's driver, so that the runner downloads nothing"),
		},
		Action: action(0, many, func(c *cli.Context, a *app.App) error {
			runner, err := a.Catalog.Build(c.Context, catalog.BuildRequest{
				IDs: c.Args().Slice(), Site: c.String("site"),
				Output: c.String("output"), OS: c.String("os"), Arch: c.String("arch"), EmbedDriver: c.Bool("embed-driver"),
			})
			if err != nil {
				return err
			}
			fmt.Fprintln(c.App.Writer, runner.Path)
			fmt.Fprintf(c.App.ErrWriter, "Built for %s/%s, %.1f MB. To run it needs %s.\n", runner.OS, runner.Arch, float64(runner.Bytes)/1e6, runner.Needs)
			return nil
		}),
	}
}

func genUsageCommand() *cli.Command {
	return &cli.Command{
		Name: "gen-usage", Usage: "regenerate apis/ from the stored templates",
		Flags: []cli.Flag{
			switchFlag("check", "write nothing, and fail if apis/ is out of date"),
			switchFlag("refresh", "first copy what runs have taught, such as the last URL, into the templates"),
		},
		Action: action(0, 0, genUsage),
	}
}

func genUsage(c *cli.Context, a *app.App) error {
	generate, verbs := func() (catalog.Drift, error) { return a.Catalog.Generate(c.Bool("refresh")) }, []string{"updated", "created", "removed"}
	if c.Bool("check") {
		if c.Bool("refresh") {
			return command.Usage(c, "--check writes nothing, so it cannot be combined with --refresh")
		}
		generate, verbs = a.Catalog.Drift, []string{"changed", "missing", "stale"}
	}
	drift, err := generate()
	if err != nil {
		return err
	}
	for i, paths := range [][]string{drift.Changed, drift.Missing, drift.Stale} {
		for _, path := range paths {
			fmt.Fprintf(c.App.Writer, "%-8s%s\n", verbs[i], path)
		}
	}
	if c.Bool("check") && len(drift.Paths()) > 0 {
		drift.Broken = append(drift.Broken, errors.New("apis/ is out of date. Run `apimemcp gen-usage`."))
	}
	if len(drift.Broken) == 0 {
		fmt.Fprintf(c.App.ErrWriter, "apis/ in %s is up to date.\n", a.Workspace.Root())
	}
	return errors.Join(drift.Broken...)
}
