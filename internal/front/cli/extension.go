package cli

import (
	"cmp"
	"fmt"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"apimemcp/internal/app"
	"apimemcp/runtime/httpserve"
)

func extensionCommand() *cli.Command {
	return &cli.Command{
		Name: "extension", Usage: "write out the browser extension that records a task as a template", ArgsUsage: "<dir>",
		Description: "The copy is paired with this workspace, and looks for its server at --listen and the ports after it.",
		Flags:       []cli.Flag{switchFlag("new-token", "unpair the copies that were written before")},
		Action: action(1, 1, func(c *cli.Context, a *app.App) error {
			dir, err := filepath.Abs(c.Args().First())
			if err != nil {
				return err
			}
			if err := a.Learn.WriteExtension(dir, cmp.Or(c.String("listen"), httpserve.DefaultAddress), c.Bool("new-token")); err != nil {
				return err
			}
			fmt.Fprintf(c.App.ErrWriter, `Wrote the extension to %s, paired with %s
  1. Open chrome://extensions and turn on Developer mode.
  2. Choose "Load unpacked" and that folder; or, if it is loaded already, Reload.
  3. Keep a server running: your MCP client's, or apimemcp serve --no-stdio
The folder holds the pairing token, so do not share it.
`, dir, a.Workspace.Root())
			return nil
		}),
	}
}
