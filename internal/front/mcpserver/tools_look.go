package mcpserver

import (
	"context"
	"encoding/json"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"apimemcp/internal/app"
	"apimemcp/internal/read"
	"apimemcp/internal/read/messages"
	"apimemcp/internal/read/screenshot"
	"apimemcp/internal/read/sitemap"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/mcpserve"
	"apimemcp/runtime/template"
)

type screenshotArgs struct {
	URL         string `json:"url"`
	Breakpoints []struct {
		Width int `json:"width"`
	} `json:"breakpoints,omitempty" jsonschema:"Default 375, 768 and 1280."`
	Selector    string              `json:"selector,omitempty" jsonschema:"Only this element."`
	Actions     []screenshot.Action `json:"actions,omitempty" jsonschema:"Done first. They reach the site once, at the widest breakpoint."`
	WaitFor     string              `json:"waitFor,omitempty" jsonschema:"networkidle0 (default), networkidle2, load or domcontentloaded."`
	Timeout     int32               `json:"timeout,omitempty" jsonschema:"For each page load, in ms. Default 30000."`
	MaxWidth    int                 `json:"maxWidth,omitempty" jsonschema:"Wider images are cropped. Default 1280."`
	ImageFormat string              `json:"imageFormat,omitempty" jsonschema:"jpeg (default) or png."`
	Quality     *int                `json:"quality,omitempty" jsonschema:"1-100, for JPEG. Default 80."`
	Headless    *bool               `json:"headless,omitempty"`
	Cookies     []screenshot.Cookie `json:"cookies,omitempty"`
	SessionID   string              `json:"sessionId,omitempty" jsonschema:"Keeps cookies and local storage between calls."`
	UserDataDir string              `json:"userDataDir,omitempty" jsonschema:"A Chromium profile folder, in place of sessionId."`
	connectionArg
	ProxyURL string `json:"proxyUrl,omitempty"`
	Debug    bool   `json:"debug,omitempty"`
}

var takeScreenshot = tool[screenshotArgs]{
	name:  "screenshot",
	title: "Photograph a page",
	description: "See a whole page, with its lazy content, at several widths. Returns metadata with console and network errors, " +
		"then images from the top down. Those that do not fit go to files.",
	effects: effects{destructive: true, openWorld: true},
	listed:  allBut("cookies", "userDataDir", "headless", "debug", "maxWidth", "quality", "timeout", "proxyUrl", "waitFor"),
	handle: func(ctx context.Context, a *app.App, c call[screenshotArgs]) (any, bool, error) {
		args := c.args
		request := screenshot.Request{
			Request: engine.Request{
				URL: args.URL, Connection: args.ConnectionID, Proxy: args.ProxyURL,
				Timeout: time.Duration(args.Timeout) * time.Millisecond, Watch: isOff(args.Headless),
			},
			WaitFor: args.WaitFor, MaxWidth: args.MaxWidth, Format: args.ImageFormat, Quality: args.Quality,
			Actions: args.Actions, Selector: args.Selector, SetCookies: args.Cookies, Profile: a.InWorkspace(args.UserDataDir),
		}
		for _, breakpoint := range args.Breakpoints {
			request.Widths = append(request.Widths, breakpoint.Width)
		}
		result, err := a.Read.Screenshot(ctx, read.Screenshots{Request: request, Session: args.SessionID, Debug: args.Debug})
		if err != nil {
			return nil, true, err
		}
		reply, err := withImages(result)
		return reply, false, err
	},
}

func withImages(result *screenshot.Result) (*mcp.CallToolResult, error) {
	reply, err := mcpserve.Reply(result, false)
	if err != nil {
		return nil, err
	}
	for _, shot := range result.Screenshots {
		for i, tile := range shot.Tiles {
			if tile.Image != nil {
				caption := messages.Text("shots.caption", messages.Values{"Width": shot.Viewport.Width, "Part": i + 1, "Parts": len(shot.Tiles)})
				reply.Content = append(reply.Content, mcp.NewTextContent(caption))
				mcpserve.AddImage(reply, tile.Image, result.Format)
			}
		}
	}
	return reply, nil
}

type mapArgs struct {
	URL       string   `json:"url"`
	Depth     *int     `json:"depth,omitempty" jsonschema:"Links away from url. Default 2; 0 for sitemaps only."`
	Limit     int      `json:"limit,omitempty" jsonschema:"URLs to list. Default 500."`
	MaxPages  int      `json:"maxPages,omitempty" jsonschema:"Pages to load. Default 100."`
	Filter    []string `json:"filter,omitempty" jsonschema:"List only URLs that contain one of these; * is any text."`
	Exclude   []string `json:"exclude,omitempty" jsonschema:"Neither list nor follow these."`
	Sitemaps  *bool    `json:"sitemaps,omitempty" jsonschema:"Default true."`
	TimeoutMs int32    `json:"timeoutMs,omitempty" jsonschema:"Default 45000."`
	accessArgs
	Debug bool `json:"debug,omitempty"`
}

var mapSite = tool[mapArgs]{
	name:        "map_site",
	title:       "Map a site",
	description: "List a site's URLs from its sitemaps and links, obeying robots.txt. Returns {urls: [{url, title, source}], stoppedReason}.",
	effects:     effects{readOnly: true, idempotent: true, openWorld: true},
	listed:      allBut("debug", "proxyUrl", "sitemaps", "timeoutMs", "cookieString"),
	handle: func(ctx context.Context, a *app.App, c call[mapArgs]) (any, bool, error) {
		args := c.args
		request := args.request(args.URL)
		request.Timeout = time.Duration(args.TimeoutMs) * time.Millisecond
		found, err := a.Read.MapSite(ctx, read.Crawl{Request: request, Exclude: args.Exclude, Debug: args.Debug}, sitemap.Options{
			Depth: args.Depth, Limit: args.Limit, MaxPages: args.MaxPages, Filter: args.Filter, NoSitemaps: isOff(args.Sitemaps), Progress: c.progress,
		})
		if err != nil {
			return nil, true, err
		}
		reply := struct {
			*sitemap.Map
			URLs json.RawMessage `json:"urls,omitempty"`
			mcpserve.Overflow
		}{Map: found}
		urls, err := template.JSON(found.URLs, "")
		// The default of 500 URLs is often a little too long, and some clients cannot open a file.
		if reply.URLs, reply.Overflow = spill(a, "map", urls); reply.Truncated {
			reply.Preview, _ = mcpserve.Leading(urls, mcpserve.DefaultMaxResultChars)
		}
		return reply, false, err
	},
}
