package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"apimemcp/compiler/site"
	"apimemcp/internal/app"
	"apimemcp/internal/learn"
	"apimemcp/runtime/batch"
	"apimemcp/runtime/command"
)

func fromWebsiteCommand() *cli.Command {
	// Its templates are always tried.
	adoption := slices.DeleteFunc(adoptionFlags(), func(flag cli.Flag) bool { return flag.Names()[0] == "verify" })
	return &cli.Command{
		Name: "website", Usage: "crawl a site, and make a template of each form and kind of page", ArgsUsage: "<url>",
		Description: "It obeys robots.txt, and sends no form but a search by GET and, with --sign-in, the sign-in form.",
		Flags: slices.Concat(adoption, []cli.Flag{
			&cli.IntFlag{Name: "depth", Value: learn.DefaultSiteDepth, Usage: "go `N` links away from the URL"},
			&cli.IntFlag{Name: "max-pages", Value: learn.DefaultSitePages, Usage: "load at most `N` pages"},
			&cli.IntFlag{Name: "max-templates", Usage: "keep at most `N` templates, the most useful first", DefaultText: "all"},
			&cli.StringFlag{Name: "goal", Usage: "follow first the links that have to do with these `WORDS`"},
			&cli.StringSliceFlag{Name: "skip", Usage: "stay out of URLs that contain `PATTERN`, in which * is any text (repeatable)"},
			switchFlag("hybrid", "make request templates of the forms that a plain call can replay"),
			switchFlag("follow", "also make a template of each list with its details"),
			switchFlag("sign-in", "first sign in with the login that the login command saved"),
			switchFlag("ignore-robots", "on a site of your own, also load pages that robots.txt disallows"),
			switchFlag("watch", "crawl in a visible browser"),
			&cli.Float64Flag{Name: "host-rate", Value: batch.DefaultHostRate, Usage: "load at most `N` pages a second; 0 for no limit"},
			&cli.StringFlag{Name: "timeout", Usage: "stop crawling after a `DURATION` such as 2m, or milliseconds", DefaultText: learn.DefaultSiteTimeout.String()},
			command.ProxyFlag(),
		}, command.LoginFlags()),
		Action: action(1, 1, learnWebsite),
	}
}

func learnWebsite(c *cli.Context, a *app.App) error {
	request, err := command.Request(c)
	if err != nil {
		return err
	}
	request.URL, request.Watch = c.Args().First(), c.Bool("watch")
	learned, err := a.Learn.LearnSite(c.Context, learn.SiteLesson{
		SiteCrawl: learn.SiteCrawl{
			Request: request, HostRate: new(c.Float64("host-rate")),
			Settings: site.Settings{
				Depth: c.Int("depth"), MaxPages: c.Int("max-pages"), Goal: c.String("goal"), Skip: c.StringSlice("skip"), Hybrid: c.Bool("hybrid"),
				SignIn: c.Bool("sign-in"), IgnoreRobots: c.Bool("ignore-robots"),
			},
			Progress: func(pages int, url string) {
				fmt.Fprintf(c.App.ErrWriter, "page %d: %s\n", pages, command.Printable(url))
			},
		},
		Adoption: readAdoption(c), MaxTemplates: c.Int("max-templates"), Follow: c.Bool("follow"),
	})
	if err != nil {
		return err
	}
	if c.Bool("json") {
		return command.PrintJSON(c.App.Writer, learned)
	}
	if flag := map[string]string{
		"depth": "--depth", "maxPages": "--max-pages", "maxTemplates": "--max-templates", "timeout": "--timeout",
	}[learned.StoppedReason]; flag != "" {
		fmt.Fprintf(c.App.ErrWriter, "Stopped by %s.\n", flag)
	}
	if learned.SuggestAuto != nil {
		printNotes(c, []string{
			"These gave the same data without a browser, so `apimemcp optimize ID` can move them to the much faster engine auto: " + strings.Join(learned.SuggestAuto,
				", ") + ".",
		})
	}
	if learned.CanFollow > 0 {
		printNotes(c, []string{fmt.Sprintf("%d lists lead to a learned detail. With --follow, each gets a template that gives both.", learned.CanFollow)})
	}
	return printAdopted(c, learned.Adopted)
}
