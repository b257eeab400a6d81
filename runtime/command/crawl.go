package command

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"apimemcp/runtime/crawl"
	"apimemcp/runtime/dataset"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/format"
	"apimemcp/runtime/outfile"
	"apimemcp/runtime/template"
)

// notForCrawls are those of RunFlags that a crawl has no use for.
var notForCrawls = []string{"urls", "inputs", "download", "watch", "meta", "saved-cookies"}

// CrawlCommand has no action. That is Crawl, with the templates that CrawlIDs names.
func CrawlCommand() *cli.Command {
	return &cli.Command{
		Name: "crawl", Usage: "run templates on every page of a site that they serve", ArgsUsage: "<url>", HideHelpCommand: true,
		Description: "It follows sitemaps and links, obeys robots.txt, and gives each page to the template whose urlPattern serves it.",
		Flags: slices.Concat(
			[]cli.Flag{&cli.StringSliceFlag{Name: "template", Usage: "`ID` of a template to run (repeatable)"}}, ScopeFlags(),
			slices.DeleteFunc(RunFlags(), func(flag cli.Flag) bool { return slices.Contains(notForCrawls, flag.Names()[0]) }),
		),
	}
}

// ScopeFlags say how far a crawl goes.
func ScopeFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringSliceFlag{Name: "include", Usage: "read only URLs that contain `PATTERN`, in which * is any text (repeatable)"},
		&cli.StringSliceFlag{Name: "exclude", Usage: "neither read nor follow URLs that contain `PATTERN` (repeatable)"},
		&cli.IntFlag{Name: "depth", Usage: "go at most `N` links away from the URL", DefaultText: "any"},
		&cli.IntFlag{Name: "max-pages", Value: crawl.DefaultMaxPages, Usage: "run templates on at most `N` pages"},
		&cli.BoolFlag{Name: "no-sitemaps", Usage: "follow links only", DisableDefaultText: true},
		&cli.BoolFlag{Name: "render", Usage: "load the pages between in Chromium, for the links that scripts make", DisableDefaultText: true},
	}
}

// Scope reads ScopeFlags.
func Scope(c *cli.Context) (crawl.Scope, error) {
	scope := crawl.Scope{Include: c.StringSlice("include"), Exclude: c.StringSlice("exclude"), MaxPages: c.Int("max-pages"), Render: c.Bool("render")}
	if c.IsSet("depth") {
		scope.Depth = new(c.Int("depth"))
	}
	if c.Bool("no-sitemaps") {
		scope.Sitemaps = new(false)
	}
	if scope.MaxPages < 1 {
		return scope, Usage(c, "--max-pages must be 1 or more")
	}
	return scope, nil
}

// CrawlIDs are the values of --template, which may also be lists, and the words after the URL.
func CrawlIDs(c *cli.Context) []string {
	words := append(c.StringSlice("template"), c.Args().Slice()...)
	if at := slices.IndexFunc(words, func(word string) bool { return word == crawlURL(c) }); at >= 0 {
		words = slices.Delete(words, at, at+1)
	}
	return strings.Fields(strings.ReplaceAll(strings.Join(words, " "), ",", " "))
}

// crawlURL is the first argument that cannot be an id.
func crawlURL(c *cli.Context) string {
	words := c.Args().Slice()
	return append(words, "")[max(0, slices.IndexFunc(words, func(word string) bool { return strings.ContainsAny(word, "./:") }))]
}

// Crawl makes the crawl that the flags of CrawlCommand ask for, and prints or saves its pages.
func Crawl(c *cli.Context, runs *engine.Engine, templates []*template.Template) error {
	if at := slices.IndexFunc(notForCrawls, c.IsSet); at >= 0 {
		return Usage(c, "--%s does not go with a crawl", notForCrawls[at])
	} else if c.NArg() == 0 {
		return Usage(c, "Give the URL at which the crawl starts")
	}
	scope, err := Scope(c)
	if err != nil {
		return err
	}
	call := &invocation{c: c}
	if len(templates) == 1 {
		call.compiled = templates[0]
	}
	if err := call.readFlags(); err != nil {
		return err
	}
	pace, err := call.batchOptions()
	if err != nil {
		return err
	}
	work := crawl.Extraction{Request: call.request, Templates: templates, Scope: scope}
	work.Request.URL = crawlURL(c)
	if err := work.Check(runs); err != nil {
		return err
	}
	survivePipe()
	return call.printAll(outfile.SourceOfCrawl(work), func(out *report) (err error) {
		var report crawl.Report
		if ctx := out.track(withPace(c.Context, out.bar.noting(pace))); out.file != nil {
			report, err = out.file.Crawl(ctx, runs, work, out.watcher())
		} else {
			printed := dataset.Records(func(record format.Record) error { return out.write(record.URL+": ", record) })
			report, err = crawl.Extract(dataset.Watch(dataset.Into(ctx, printed), out.advance), runs, work)
		}
		printEach(out.stderr, "warning: ", report.Warnings)
		return err
	})
}
