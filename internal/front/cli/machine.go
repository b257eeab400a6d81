package cli

import (
	"cmp"
	"fmt"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"apimemcp/internal/app"
	"apimemcp/internal/install/setup"
	"apimemcp/internal/workspace"
	"apimemcp/runtime/command"
)

func initCommand() *cli.Command {
	return &cli.Command{
		Name: "init", Usage: "make the current folder a workspace", ArgsUsage: "[FOLDER]",
		Action: func(c *cli.Context) error {
			root, err := filepath.Abs(cmp.Or(c.Args().First(), c.String("workspace"), "."))
			if err != nil {
				return err
			}
			if err := workspace.Open(root).Init(); err != nil {
				return err
			}
			fmt.Fprintf(c.App.ErrWriter, "%s is a workspace. Next: apimemcp from example URL JSON --name ID\n", root)
			return nil
		},
	}
}

func setupCommand() *cli.Command {
	return &cli.Command{
		Name: "setup", Usage: "install Playwright's driver, and a browser if there is none",
		Flags: []cli.Flag{switchFlag("window", "install a browser that can show a window, as connect and --watch need")},
		Action: func(c *cli.Context) error {
			return setup.Install(c.Context, c.String("browser"), c.Bool("window"), c.App.ErrWriter)
		},
	}
}

func doctorCommand() *cli.Command {
	return &cli.Command{
		Name: "doctor", Usage: "check the workspace, the driver, the browser and Go",
		Action: action(0, 0, func(c *cli.Context, a *app.App) (err error) {
			for _, finding := range setup.Examine(c.Context, a.Workspace, c.String("browser")) {
				state, detail := "ok", finding.Detail
				if finding.Err != nil {
					state, detail = "note", finding.Err.Error()
					if !finding.Optional {
						state, err = "FAIL", command.ErrReported
					}
				}
				fmt.Fprintf(c.App.Writer, "%-5s %-10s %s\n", state, finding.Subject, detail)
			}
			return err
		}),
	}
}
