package cli

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"apimemcp/internal/app"
	"apimemcp/internal/catalog"
	"apimemcp/internal/catalog/export"
	"apimemcp/runtime/command"
)

func exportCommand() *cli.Command {
	return &cli.Command{
		Name: "export", Usage: "write templates as a typed library or a Cloudflare Worker", ArgsUsage: "<id>... | --site HOST", BashComplete: completeIDs,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "target", Usage: "`TARGET` to write for: go, typescript, python or cloudflare"},
			&cli.StringFlag{Name: "output", Aliases: []string{"o"}, Usage: "`FOLDER` to write into", TakesFile: true},
			&cli.StringFlag{Name: "site", Usage: "take every template of this `HOST`"},
			&cli.StringFlag{Name: "os", Usage: "`OS` of Python's runner: linux, darwin or windows"},
			&cli.StringFlag{Name: "arch", Usage: "`ARCH` of Python's runner: amd64 or arm64"},
		},
		Action: action(0, many, func(c *cli.Context, a *app.App) error {
			exported, err := a.Catalog.Export(c.Context, catalog.ExportRequest{Target: c.String("target"), BuildRequest: catalog.BuildRequest{
				IDs: c.Args().Slice(), Site: c.String("site"), Output: c.String("output"), OS: c.String("os"), Arch: c.String("arch"),
			}})
			if err != nil {
				return err
			}
			fmt.Fprintln(c.App.Writer, exported.Folder)
			printExported(c, exported)
			return nil
		}),
	}
}

func printExported(c *cli.Context, exported *export.Exported) {
	command.PrintWarnings(c, exported.Warnings)
	for _, step := range exported.Next {
		fmt.Fprintln(c.App.ErrWriter, command.Printable(step))
	}
}

// targetFlag is that of the commands that learn request templates.
func targetFlag() cli.Flag {
	return &cli.StringFlag{
		Name: "target", Value: "node", Usage: "`TARGET` cloudflare also writes a Worker into the folder of -o",
		Action: func(c *cli.Context, target string) error {
			if target != "node" && target != export.Cloudflare {
				return command.Usage(c, "--target is node or cloudflare here. For a library, run `apimemcp export` afterwards")
			} else if target == export.Cloudflare && c.String("output") == "" {
				return command.Usage(c, "--target cloudflare needs -o, the folder of the Worker")
			}
			return nil
		},
	}
}
