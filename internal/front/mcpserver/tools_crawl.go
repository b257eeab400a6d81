package mcpserver

import (
	"context"
	"strings"

	"apimemcp/internal/app"
	"apimemcp/internal/jobs"
	"apimemcp/runtime/crawl"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/mcpserve"
)

type crawlArgs struct {
	URL         string   `json:"url"`
	TemplateIDs []string `json:"templateIds,omitempty"`
	TemplateID  string   `json:"templateId,omitempty"`
	crawl.Scope
	Concurrency int        `json:"concurrency,omitempty"`
	HostRate    *float64   `json:"hostRate,omitempty" jsonschema:"Default 5 a second."`
	Input       jsonObject `json:"input,omitempty"`
	Select      []string   `json:"select,omitempty"`
	Async       bool       `json:"async,omitempty"`
	outputArgs
	loadArgs
}

var crawlSite = tool[crawlArgs]{
	name:        "crawl_site",
	title:       "Crawl a site",
	description: "Walk a site's sitemaps and links, and run each page through the template whose urlPattern serves it.",
	// It may replace a file.
	effects: effects{destructive: true, openWorld: true},
	listed: allBut("templateId", "sitemaps", "concurrency", "input", "select", "overwrite", "key", "cookieString", "proxyUrl",
		"simulateLowBandwidth", "allowStatus", "allowEmpty", "timeoutMs", "maxResultChars"),
	handle: func(ctx context.Context, a *app.App, c call[crawlArgs]) (any, bool, error) {
		args := c.args
		work := app.Crawl{IDs: append(args.TemplateIDs, strings.Fields(args.TemplateID)...), Progress: c.report}
		work.Request, work.Scope = args.request(args.URL), args.Scope
		if work.Request.Select = args.Select; string(args.Input) != "null" {
			work.Request.Input = args.Input
		}
		if args.Async {
			accepted, err := a.QueueCrawl(ctx, work, jobs.Async{HostRate: args.HostRate, Output: args.options()})
			return accepted, false, err
		}
		ctx, err := a.Paced(ctx, args.Concurrency, args.HostRate)
		if err != nil {
			return nil, true, err
		}
		if args.isGiven() {
			saved, err := a.SaveCrawl(ctx, work, args.options())
			return saved, err != nil || !saved.Success, err
		}
		done, err := a.CrawlAll(ctx, work)
		if err != nil {
			return nil, true, err
		}
		reply := struct {
			*app.Crawled
			mcpserve.Overflow
		}{Crawled: done}
		reply.Results, reply.Overflow = limit(a, args.MaxResultChars).Spill("crawl-"+engine.NewRunID(), done.Results)
		return reply, !done.Success, nil
	},
}
