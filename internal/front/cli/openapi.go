package cli

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"apimemcp/emit"
	"apimemcp/internal/app"
)

func openAPICommand() *cli.Command {
	return &cli.Command{
		Name: "openapi", Usage: "print an OpenAPI 3.1 document of the templates, or of one site's", ArgsUsage: "[host]",
		Flags: []cli.Flag{&cli.StringFlag{Name: "server", Value: emit.UsualServer, Usage: "`URL` at which clients reach the server"}},
		Action: action(0, 1, func(c *cli.Context, a *app.App) error {
			document, err := a.Catalog.OpenAPI(c.Args().First(), emit.Service{URL: c.String("server"), NeedsToken: c.String("auth-token") != ""})
			if err == nil {
				_, err = fmt.Fprintf(c.App.Writer, "%s\n", document)
			}
			return err
		}),
	}
}
