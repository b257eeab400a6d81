package mcpserver

import (
	"cmp"
	"context"

	"apimemcp/compiler/site"
	"apimemcp/internal/app"
	"apimemcp/internal/learn"
	"apimemcp/runtime/fault"
)

type learnSiteArgs struct {
	URL          string   `json:"url,omitempty"`
	HAR          []string `json:"har,omitempty" jsonschema:"Paths of HAR files to learn from, in place of a crawl."`
	Focus        string   `json:"focus,omitempty" jsonschema:"What you want of the site; such links come first."`
	Name         string   `json:"name,omitempty" jsonschema:"Goes before each id."`
	Depth        *int     `json:"depth,omitempty" jsonschema:"Default 5."`
	MaxPages     int      `json:"maxPages,omitempty" jsonschema:"Default 70."`
	MaxTemplates int      `json:"maxTemplates,omitempty"`
	Include      []string `json:"include,omitempty" jsonschema:"Patterns of ids to keep."`
	Exclude      []string `json:"exclude,omitempty"`
	Hybrid       bool     `json:"hybrid,omitempty" jsonschema:"Replay forms without a browser where possible."`
	Follow       bool     `json:"follow,omitempty" jsonschema:"Also join lists with their details."`
	SignIn       bool     `json:"signIn,omitempty" jsonschema:"First sign in with the login from request_login."`
	loginArgs
	ImproveNames bool `json:"improveNames,omitempty" jsonschema:"Have Claude name them."`
	DryRun       bool `json:"dryRun,omitempty"`
	Force        bool `json:"force,omitempty" jsonschema:"Replace templates."`
}

var learnSite = tool[learnSiteArgs]{
	name:  "learn_site",
	title: "Learn a site",
	description: "Crawl a site and store a template for each form and kind of page, submitting only searches. " +
		"Returns a runId at once; inspect_run then gives {templates, stoppedReason}.",
	effects: effects{destructive: true, openWorld: true},
	listed:  allBut("improveNames", "maxTemplates", "name", "include", "exclude", "hybrid", "cookieString"),
	handle: func(ctx context.Context, a *app.App, c call[learnSiteArgs]) (any, bool, error) {
		args := c.args
		start, err := chooseLearning(a, c)
		if err != nil {
			return nil, true, err
		}
		runID, err := start(ctx, learn.SiteLesson{
			SiteCrawl: learn.SiteCrawl{
				Request: args.request(args.URL),
				Settings: site.Settings{
					Depth: *cmp.Or(args.Depth, new(learn.DefaultSiteDepth)), MaxPages: cmp.Or(args.MaxPages, learn.DefaultSitePages), Goal: args.Focus, Hybrid: args.Hybrid,
					SignIn: args.SignIn,
				},
			},
			Adoption: learn.Adoption{
				Name: args.Name, Include: args.Include, Exclude: args.Exclude, DryRun: args.DryRun, Force: args.Force, ImproveNames: args.ImproveNames,
			},
			MaxTemplates: args.MaxTemplates, Follow: args.Follow,
		})
		return map[string]any{"success": true, "runId": runID, "state": "running"}, false, err
	},
}

// chooseLearning returns the start of a crawl, or of an import of HAR files.
func chooseLearning(a *app.App, c call[learnSiteArgs]) (func(context.Context, learn.SiteLesson) (string, error), error) {
	args := c.args
	switch {
	case len(args.HAR) == 0 && args.URL == "":
		return nil, fault.New(fault.InvalidInput, "Required but missing: url, or har.")
	case len(args.HAR) == 0:
		return a.Learn.StartLearningSite, nil
	case args.Focus != "" || args.Depth != nil || args.MaxPages != 0 || args.Hybrid || args.SignIn || args.loginArgs != loginArgs{}:
		return nil, fault.New(fault.InvalidInput, "With har nothing is crawled, so leave out focus, depth, maxPages, hybrid and the login.")
	}
	return func(ctx context.Context, lesson learn.SiteLesson) (string, error) {
		return a.Learn.StartImportingHAR(ctx, args.HAR, lesson)
	}, nil
}
