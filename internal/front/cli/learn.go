package cli

import (
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"apimemcp/compiler/har"
	"apimemcp/compiler/openapi"
	"apimemcp/internal/app"
	"apimemcp/internal/catalog/export"
	"apimemcp/internal/learn"
	"apimemcp/runtime/command"
	"apimemcp/runtime/fault"
)

func fromHARCommand() *cli.Command {
	return &cli.Command{
		Name: "har", Usage: "learn request templates from recorded traffic", ArgsUsage: "<file>...",
		Description: "With two recordings of the same task, what differs becomes an input. Credentials go to the vault. Nothing is sent without --verify.",
		Flags: append(adoptionFlags(), targetFlag(),
			&cli.StringSliceFlag{Name: "domain", Aliases: []string{"d"}, Usage: "learn only from this `HOST` and its subdomains (repeatable)"},
			switchFlag("include-errors", "also learn from calls that were answered with an error status"),
		),
		Action: action(1, many, func(c *cli.Context, a *app.App) error {
			options := har.Options{Domains: c.StringSlice("domain"), IncludeErrors: c.Bool("include-errors")}
			adopted, err := a.Learn.ImportHAR(c.Context, c.Args().Slice(), options, readAdoption(c))
			if err != nil {
				return err
			}
			return printAdopted(c, adopted)
		}),
	}
}

func fromOpenAPICommand() *cli.Command {
	return &cli.Command{
		Name: "openapi", Usage: "make request templates of an OpenAPI 3 or Swagger 2 document", ArgsUsage: "<file or url>",
		Description: "Run again, it shows what changed and keeps your edits. No operation is called without --verify.",
		Flags: append(adoptionFlags(), targetFlag(),
			&cli.StringFlag{Name: "server", Usage: "`URL` of the API", DefaultText: "the document's first server"},
			&cli.StringFlag{Name: "auth", Usage: "`NAME` of the security scheme to use, or none"},
			&cli.IntFlag{Name: "max-pages", Usage: "have each paged list join up to `N` pages", DefaultText: "1"},
		),
		Action: action(1, 1, func(c *cli.Context, a *app.App) error {
			options := openapi.Options{Server: c.String("server"), Auth: c.String("auth"), MaxPages: c.Int("max-pages")}
			adopted, err := a.Learn.ImportOpenAPI(c.Context, c.Args().First(), options, readAdoption(c))
			if err != nil {
				return err
			}
			return printAdopted(c, adopted)
		}),
	}
}

// adoptionFlags are those of every command that learns templates.
func adoptionFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "output", Aliases: []string{"o"}, Usage: "`FOLDER` for a workspace of their own", DefaultText: "this workspace", TakesFile: true},
		&cli.StringFlag{Name: "name", Aliases: []string{"n"}, Usage: "`NAME` to put before each id"},
		&cli.StringSliceFlag{
			Name: "include", Aliases: []string{"i"}, Usage: "keep only those whose id, path or description matches `PATTERN`, in which * is any text (repeatable)",
		},
		&cli.StringSliceFlag{Name: "exclude", Aliases: []string{"e"}, Usage: "leave out those that match `PATTERN` (repeatable)"},
		switchFlag("interactive", "ask whether to keep or rename each template"),
		switchFlag("improve-names", "have Claude name the templates; needs ANTHROPIC_API_KEY"),
		switchFlag("dry-run", "list the templates and store nothing"),
		&cli.BoolFlag{Name: "force", Aliases: []string{"f"}, Usage: "replace templates and credentials that are in the way", DisableDefaultText: true},
		switchFlag("verify", "run the stored templates that only read"),
		switchFlag("json", "print the reply as JSON"),
	}
}

func readAdoption(c *cli.Context) learn.Adoption {
	how := learn.Adoption{
		Output: c.String("output"), Name: c.String("name"), Include: c.StringSlice("include"), Exclude: c.StringSlice("exclude"),
		DryRun: c.Bool("dry-run"), Force: c.Bool("force"), Verify: c.Bool("verify"), ImproveNames: c.Bool("improve-names"),
		Worker: c.String("target") == export.Cloudflare,
	}
	if !c.Bool("interactive") {
		return how
	}
	ask := newPrompter(c).plain
	how.Choose = func(proposed learn.Proposed) (string, error) {
		fmt.Fprintln(c.App.ErrWriter, proposedLine(proposed))
		answer, err := ask("Keep it? (Y, n or another id)")
		switch strings.ToLower(strings.TrimSpace(answer)) {
		case "", "y", "yes":
			return proposed.ID, err
		case "n", "no":
			return "", err
		}
		return answer, err
	}
	return how
}

func proposedLine(proposed learn.Proposed) string {
	line := fmt.Sprintf("%s(%s)  %s", proposed.ID, strings.Join(proposed.Inputs, ", "), proposed.Description)
	switch {
	case proposed.MayWrite:
		line += " [may write]"
	case proposed.Error != "":
		line += " [not verified: " + proposed.Error + "]"
	case proposed.Verified != nil:
		line += " [verified]"
	}
	if proposed.Change != "" {
		line += " [" + proposed.Change + "]"
	}
	return command.Printable(line)
}

func printAdopted(c *cli.Context, adopted *learn.Adopted) (err error) {
	if !adopted.Success {
		err = fault.New(fault.NotVerified, "Some templates failed their trial run. They are stored all the same.")
	}
	if c.Bool("json") {
		if printErr := command.PrintJSON(c.App.Writer, adopted); printErr != nil {
			return printErr
		}
		return err
	}
	for _, proposed := range adopted.Templates {
		if proposed.Change == learn.Unchanged && proposed.Verified == nil {
			continue
		}
		fmt.Fprintln(c.App.Writer, proposedLine(proposed))
		for _, note := range proposed.Notes {
			printNotes(c, []string{proposed.ID + ": " + note})
		}
	}
	command.PrintWarnings(c, adopted.Warnings)
	if adopted.Summary != "" {
		fmt.Fprintln(c.App.ErrWriter, command.Printable(adopted.Summary))
	}
	switch {
	case adopted.DryRun:
		fmt.Fprintln(c.App.ErrWriter, "This was a dry run, so nothing was stored.")
	case adopted.Worker != nil:
		printExported(c, adopted.Worker)
	default:
		fmt.Fprintf(c.App.ErrWriter, "Stored in %s. There, `apimemcp build --site %s` makes the site's MCP server.\n", adopted.Workspace, adopted.Templates[0].Domain)
	}
	return err
}
