package cli

import (
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"apimemcp/internal/app"
	"apimemcp/internal/read"
	"apimemcp/internal/read/sitemap"
	"apimemcp/runtime/batch"
	"apimemcp/runtime/command"
	"apimemcp/runtime/crawl"
)

func mapCommand() *cli.Command {
	return &cli.Command{
		Name: "map", Usage: "list a site's URLs from its sitemaps and links", ArgsUsage: "<url>",
		Description: "It prints one URL a line, ready for `run --urls -`, and obeys robots.txt.",
		Flags: append([]cli.Flag{
			&cli.IntFlag{Name: "depth", Value: sitemap.DefaultDepth, Usage: "go `N` links away from the URL; 0 for sitemaps only"},
			&cli.IntFlag{Name: "limit", Value: sitemap.DefaultLimit, Usage: "list at most `N` URLs"},
			&cli.IntFlag{Name: "max-pages", Value: sitemap.DefaultMaxPages, Usage: "load at most `N` pages"},
			&cli.StringSliceFlag{Name: "filter", Usage: "list only URLs that contain `PATTERN`, in which * is any text (repeatable)"},
			&cli.StringSliceFlag{Name: "exclude", Usage: "neither list nor follow URLs that contain `PATTERN` (repeatable)"},
			switchFlag("no-sitemaps", "follow links only"),
			&cli.Float64Flag{Name: "host-rate", Value: batch.DefaultHostRate, Usage: "load at most `N` pages a second; 0 for no limit"},
			&cli.StringFlag{Name: "timeout", Usage: "stop after a `DURATION` such as 2m, or milliseconds", DefaultText: sitemap.DefaultTimeout.String()},
			switchFlag("json", "print titles, sources and skipped links too, as JSON"),
			command.ProxyFlag(),
		}, command.LoginFlags()...),
		Action: action(1, 1, mapSite),
	}
}

func mapSite(c *cli.Context, a *app.App) error {
	request, err := command.Request(c)
	if err != nil {
		return err
	}
	request.URL = c.Args().First()
	found, err := a.Read.MapSite(c.Context, read.Crawl{Request: request, Exclude: c.StringSlice("exclude"), HostRate: new(c.Float64("host-rate"))},
		sitemap.Options{
			Depth: new(c.Int("depth")), Limit: c.Int("limit"), MaxPages: c.Int("max-pages"), Filter: c.StringSlice("filter"), NoSitemaps: c.Bool("no-sitemaps"),
		})
	if err != nil {
		return err
	}
	if c.Bool("json") {
		return command.PrintJSON(c.App.Writer, found)
	}
	for _, entry := range found.URLs {
		fmt.Fprintln(c.App.Writer, entry.URL)
	}
	for _, failed := range found.Failed {
		found.Warnings = append(found.Warnings, failed.Reason)
	}
	command.PrintWarnings(c, found.Warnings)
	ending := map[crawl.Stop]string{
		crawl.AtDepth: "--depth", crawl.AtLimit: "--limit", crawl.AtMaxPages: "--max-pages", crawl.AtTimeout: "--timeout",
	}[found.StoppedReason]
	if ending != "" {
		ending = "; stopped by " + ending
	}
	fmt.Fprintf(c.App.ErrWriter, "URLs: %d, pages loaded: %d, sitemaps: %d%s\n", found.Count, found.PagesLoaded, found.SitemapsRead, ending)
	return nil
}

func crawlCommand() *cli.Command {
	crawl := command.CrawlCommand()
	crawl.Flags = append(crawl.Flags, command.KeyFlag(), switchFlag("queue", "have workers run the templates"))
	crawl.Action = action(1, many, func(c *cli.Context, a *app.App) error {
		ids := command.CrawlIDs(c)
		templates, err := a.LoadAll(ids)
		if err != nil {
			return err
		}
		if c.Context = hosted(c.Context, a, strings.Join(ids, ", ")); !c.Bool("queue") {
			return command.Crawl(c, a.Engine, templates)
		} else if err := checkQueued(c); err != nil {
			return err
		}
		return spread(c, a, func() error { return command.Crawl(c, a.Engine, templates) })
	})
	return crawl
}
