package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/urfave/cli/v2"

	"apimemcp/internal/app"
	"apimemcp/internal/catalog"
	"apimemcp/internal/catalog/registry"
	"apimemcp/runtime/command"
)

// registryURLFlag is the name under which the address is read, since list has a switch called registry.
const registryURLFlag = "registry-url"

func registryFlag() cli.Flag {
	return &cli.StringFlag{
		Name: "registry", Aliases: []string{registryURLFlag}, EnvVars: []string{"APIMEMCP_REGISTRY"},
		Usage: "`URL` of the community registry", DefaultText: "the public one",
	}
}

func addCommand() *cli.Command {
	return &cli.Command{
		Name: "add", Usage: "register a site's template from the community registry", ArgsUsage: "<domain>",
		Description: "The template can reach only its own domain and a few hosts of fonts and libraries.",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "id", Usage: "`ID` of the template, if the site has several", DefaultText: "the longest pattern's"},
			switchFlag("force", "replace a template of yours that has the same id"),
			switchFlag("json", "print the reply as JSON"),
		},
		Action: action(1, 1, func(c *cli.Context, a *app.App) error {
			added, err := a.Catalog.AddFromRegistry(c.Context, catalog.Addition{Domain: c.Args().First(), ID: c.String("id"), Force: c.Bool("force")})
			if err == nil && c.Bool("json") {
				return command.PrintJSON(c.App.Writer, added)
			}
			if err == nil {
				err = printRegistered(c, added.Registered, added.ScriptPath)
			}
			if len(added.OtherMatches) > 0 {
				fmt.Fprintln(c.App.ErrWriter, "The registry also has these, which --id chooses:")
				printOffers(c.App.ErrWriter, added.OtherMatches)
			}
			return err
		}),
	}
}

func listRegistry(c *cli.Context, a *app.App) error {
	offered, err := a.Catalog.SearchRegistry(c.Context, strings.Join(c.Args().Slice(), " "))
	switch {
	case err != nil:
		return err
	case c.Bool("json"):
		return command.PrintJSON(c.App.Writer, offered)
	case offered.Total == 0:
		fmt.Fprintln(c.App.ErrWriter, "No templates found at", offered.Registry)
		return nil
	}
	printOffers(c.App.Writer, offered.Templates)
	if more := offered.Total - len(offered.Templates); more > 0 {
		fmt.Fprintf(c.App.ErrWriter, "There are %d more. Add words to narrow the list.\n", more)
	}
	return nil
}

func printOffers(out io.Writer, offers []registry.Offer) {
	rows := table{{"ID", "SITE", "BY", "DESCRIPTION"}}
	for _, offer := range offers {
		rows.add(offer.ID, offer.Domain+offer.URLPattern, fmt.Sprintf("%.30s", offer.ContributedBy), short(offer.Description))
	}
	_ = rows.print(out)
}
