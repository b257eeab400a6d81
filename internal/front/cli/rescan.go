package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"apimemcp/compiler/site"
	"apimemcp/internal/app"
	"apimemcp/internal/learn"
	"apimemcp/internal/learn/report"
	"apimemcp/runtime/batch"
	"apimemcp/runtime/command"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/home"
)

func rescanCommand() *cli.Command {
	return &cli.Command{
		Name: "rescan", Usage: "report how sites have changed, and heal broken selectors", ArgsUsage: "[folder] [site | id | domain]...",
		Description: "With no name it takes every site and template. Rescan a template once while it works, so that its elements are described. " +
			"It never performs a write.",
		Flags: append([]cli.Flag{
			switchFlag("write", "apply the repairs, and store the new description of the site"),
			switchFlag("no-heal", "only report"),
			&cli.StringFlag{Name: "format", Value: "text", Usage: "`FORMAT` of the report: text or json"},
			&cli.StringFlag{Name: "fail-on", Usage: "exit with 4 if `WHAT` is found: broken, or any change"},
			&cli.StringFlag{Name: "url", Usage: "look at the site at this `URL`", DefaultText: "where it was learned"},
			&cli.IntFlag{Name: "depth", Usage: "go `N` links away from the URL", DefaultText: "as the last crawl"},
			&cli.IntFlag{Name: "max-pages", Usage: "load at most `N` pages", DefaultText: "the last crawl's, with room for new ones"},
			&cli.BoolFlag{Name: "watch", Aliases: []string{"no-headless"}, Usage: "use a visible browser", DisableDefaultText: true},
			&cli.Float64Flag{Name: "host-rate", Value: batch.DefaultHostRate, Usage: "crawl at most `N` pages a second; 0 for no limit"},
			&cli.StringFlag{Name: "timeout", Usage: "stop crawling after a `DURATION` such as 2m, or milliseconds", DefaultText: learn.DefaultSiteTimeout.String()},
			command.ProxyFlag(),
		}, command.LoginFlags()...),
		Action: action(0, many, rescan),
	}
}

func rescan(c *cli.Context, a *app.App) error {
	format, failOn := c.String("format"), c.String("fail-on")
	if format != "text" && format != "json" {
		return command.Usage(c, "--format is text or json")
	} else if !slices.Contains([]string{"", "broken", "change"}, failOn) {
		return command.Usage(c, "--fail-on is broken or change")
	}
	request, err := command.Request(c)
	if err != nil {
		return err
	}
	request.URL, request.Watch = c.String("url"), c.Bool("watch")
	work := learn.Rescan{
		Targets: c.Args().Slice(), Request: request, MaxPages: c.Int("max-pages"), HostRate: new(c.Float64("host-rate")), NoHeal: c.Bool("no-heal"),
		Write: c.Bool("write"),
	}
	if c.IsSet("depth") {
		work.Depth = new(c.Int("depth"))
	}
	if _, err := os.Stat(filepath.Join(c.Args().First(), home.ManifestPath)); err == nil && c.Args().Present() {
		work.Folder, work.Targets = c.Args().First(), c.Args().Tail()
	}
	rescanned, err := a.Learn.Rescan(c.Context, work)
	if err != nil {
		return err
	}
	if format == "text" {
		printRescanned(c, rescanned)
	} else if err := command.PrintJSON(c.App.Writer, rescanned); err != nil {
		return err
	}
	switch summary := rescanned.Summary; {
	case !rescanned.Success:
		return fault.New(fault.Script, "%d of the sites and templates failed.", len(rescanned.Failures))
	case failOn != "" && summary.BrokenSelectors > 0:
		return fault.New(fault.NotVerified, "Selectors are broken.")
	case failOn == "change" && summary.TotalChanges > 0:
		return fault.New(fault.NotVerified, "The site has changed.")
	}
	return nil
}

func printRescanned(c *cli.Context, rescanned *report.Rescan) {
	line := func(format string, args ...any) {
		fmt.Fprintln(c.App.Writer, command.Printable(fmt.Sprintf(format, args...)))
	}
	for _, crawled := range rescanned.Sites {
		line("crawled  %s: %d pages, against version %d", crawled.Name, crawled.Pages, crawled.PreviousVersion)
	}
	for _, change := range rescanned.Changes {
		if change.ChangeType == site.Modified {
			line("%-8s %s %q is now %q.", change.ChangeType, change.Description, change.OldValue, change.NewValue)
		} else if change.ChangeType != site.SelectorBroken {
			line("%-8s %s", change.ChangeType, change.Description)
		}
	}
	unwritten := 0
	for _, repair := range rescanned.Repairs {
		word, remark := "healed", ""
		if !repair.Written {
			word, unwritten = "healable", unwritten+1
		}
		if repair.ByClaude {
			remark = " (chosen by Claude)"
		} else if !repair.Verified {
			remark = " (not run, since it may write)"
		}
		line("%-8s %s, %s%s", word, repair.ToolName, repair.Place, remark)
		line("  - %s", repair.Before)
		line("  + %s", repair.After)
	}
	for _, broken := range rescanned.BrokenSelectors {
		if !broken.Healable {
			line("broken   %s, %s: %s", broken.ToolName, broken.Place, broken.Selector.Primary)
			line("  %s", broken.Reason)
			if len(broken.Fields) > 0 {
				line("  It gives %s.", strings.Join(broken.Fields, ", "))
			}
		}
	}
	for _, failure := range rescanned.Failures {
		line("failed   %s: %s", failure.Name, failure.Error)
	}
	line("Templates examined: %d. Changes: %d. Healed: %d. Healable: %d. Broken: %d.",
		len(rescanned.Examined), rescanned.Summary.TotalChanges, rescanned.Healed-unwritten, unwritten, rescanned.Summary.BrokenSelectors-unwritten)
	printNotes(c, rescanned.Notes)
	if len(rescanned.Written) > 0 {
		fmt.Fprintf(c.App.ErrWriter, "Wrote %s in %s.\n", strings.Join(rescanned.Written, ", "), rescanned.Workspace)
	} else if unwritten > 0 {
		fmt.Fprintln(c.App.ErrWriter, "Add --write to apply the repairs.")
	}
}
