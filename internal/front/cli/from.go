package cli

import (
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v2"

	"apimemcp/internal/app"
	"apimemcp/internal/learn"
)

func fromCommand() *cli.Command {
	return &cli.Command{
		Name: "from", Usage: "make a template from something else",
		Subcommands: []*cli.Command{fromExampleCommand(), fromHARCommand(), fromOpenAPICommand(), fromURLCommand(), fromWebsiteCommand(), {
			Name: "recording", Usage: "import a recording of Chrome DevTools' Recorder or of APImeMCP", ArgsUsage: "<file>",
			Description: "Typed values become inputs, and passwords secret ones. Nothing is replayed.",
			Flags: []cli.Flag{
				&cli.StringFlag{Name: "name", Aliases: []string{"n", "id"}, Usage: "`ID` of the template", DefaultText: "from the recording's title"},
				&cli.BoolFlag{Name: "force", Aliases: []string{"f"}, Usage: "replace a template of that id", DisableDefaultText: true},
				switchFlag("json", "print the reply as JSON"),
			},
			Action: action(1, 1, func(c *cli.Context, a *app.App) error {
				path := c.Args().First()
				text, err := readText(c, path)
				if err != nil {
					return err
				}
				name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
				registered, err := a.Learn.ImportRecording(c.Context, learn.Recording{Text: text, ID: c.String("name"), Name: name, Force: c.Bool("force")})
				if err != nil {
					return err
				}
				return printRegistered(c, registered, path)
			}),
		}},
	}
}
