package cli

import (
	"slices"

	"github.com/urfave/cli/v2"

	"apimemcp/compiler"
	"apimemcp/internal/app"
	"apimemcp/internal/catalog"
	"apimemcp/internal/learn"
	"apimemcp/runtime/command"
)

func fromExampleCommand() *cli.Command {
	// What is not about loading the page or choosing the template can be given to register afterwards.
	settings := slices.DeleteFunc(settingFlags(), func(flag cli.Flag) bool {
		return !slices.Contains([]string{"description", "url", "url-pattern", "engine", "ready-selector", "timeout", "paginate"}, flag.Names()[0])
	})
	return &cli.Command{
		Name: "example", Usage: "write a template from the values that you want of a page", ArgsUsage: "<url> <json|file> [<url> <json|file>...]",
		Description: "The JSON is a record, or an array with a few rows of a list.",
		Flags: slices.Concat([]cli.Flag{
			&cli.StringFlag{Name: "name", Aliases: []string{"n", "id"}, Usage: "`ID` of the template"},
			switchFlag("force", "replace a template of that id"),
		}, settings, []cli.Flag{switchFlag("json", "print the reply as JSON")}),
		Action: action(2, 2*compiler.MaxSampleURLs, func(c *cli.Context, a *app.App) (err error) {
			if c.NArg()%2 != 0 || c.String("name") == "" {
				return command.Usage(c, "Give each URL its JSON, and the template a --name")
			}
			registration := catalog.Registration{ID: c.String("name"), Existing: catalog.Refuse}
			if c.Bool("force") {
				registration.Existing = catalog.Replace
			}
			if registration.Given, err = readSettings(c, &registration.Settings); err != nil {
				return err
			}
			var examples []learn.Example
			for pair := range slices.Chunk(c.Args().Slice(), 2) {
				output, err := readJSONArgument(c, "The example", pair[1])
				if err != nil {
					return err
				}
				examples = append(examples, learn.Example{URL: pair[0], Output: learn.Output{RawMessage: output}})
			}
			registered, err := a.Learn.RegisterExamples(c.Context, registration, examples)
			if err != nil {
				return err
			}
			return printRegistered(c, registered, "templates/"+registration.ID+".js")
		}),
	}
}
