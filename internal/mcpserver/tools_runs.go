package mcpserver

import (
	"context"
	"time"

	"apimemcp/compiler"
	"apimemcp/internal/app"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/template"
)

// loadArgs say how one page is loaded, and how much of the result to return.
type loadArgs struct {
	CookieString         string `json:"cookieString,omitempty" jsonschema:"Cookies as in a Cookie header. Sent only to the site."`
	ProxyURL             string `json:"proxyUrl,omitempty" jsonschema:"An http, https or socks5 proxy."`
	SimulateLowBandwidth *bool  `json:"simulateLowBandwidth,omitempty" jsonschema:"Absent: no images, media or fonts. true: no CSS either. false: load everything."`
	AllowStatus          []int  `json:"allowStatus,omitempty" jsonschema:"HTTP error statuses whose pages are data."`
	TimeoutMs            int32  `json:"timeoutMs,omitempty" jsonschema:"Limit for the whole run. Default: the template's, else 30000."`
	MaxResultChars       *int   `json:"maxResultChars,omitempty" jsonschema:"Longer data goes to dataFile, with a preview in the reply. Default 100000; 0 lifts the limit."`
}

func (l loadArgs) request(url string) engine.Request {
	return engine.Request{
		URL: url, Cookies: l.CookieString, Proxy: l.ProxyURL, LowBandwidth: l.SimulateLowBandwidth,
		AllowStatus: l.AllowStatus, Timeout: time.Duration(l.TimeoutMs) * time.Millisecond,
	}
}

func (l loadArgs) maxChars() int {
	if l.MaxResultChars == nil {
		return app.DefaultMaxResultChars
	}
	return *l.MaxResultChars
}

type executeArgs struct {
	TargetURL  string `json:"targetUrl,omitempty" jsonschema:"The page. May be left out for a template with a fixedTargetUrl."`
	TemplateID string `json:"templateId,omitempty" jsonschema:"Default: the template that serves targetUrl."`
	loadArgs
}

var executeExtraction = tool[executeArgs]{
	name:        "execute_native_extraction",
	title:       "Run a template",
	description: "Run a registered template on a page. Returns {success, data, meta}, or {success: false, error, errorCode, meta}.",
	// A template's script may click or submit.
	effects: effects{destructive: true, openWorld: true},
	handle: func(ctx context.Context, a *app.App, c call[executeArgs]) (any, bool, error) {
		result := a.Run(ctx, c.args.TemplateID, c.args.request(c.args.TargetURL))
		return a.Bound(result, c.args.maxChars()), !result.Success, nil
	},
}

type inspectArgs struct {
	URL    string          `json:"url" jsonschema:"The page."`
	Script string          `json:"script,omitempty" jsonschema:"A script to try on the page, in place of the outline. It really runs, clicks included."`
	Engine template.Engine `json:"engine,omitempty" jsonschema:"The engine for script. Default browser."`
	waitArgs
	loadArgs
}

var inspectPage = tool[inspectArgs]{
	name:  "inspect_page",
	title: "Inspect a page",
	description: "Outline what is worth extracting from a page: repeating groups with selectors, sample values and a ready script, " +
		"tables, forms, JSON-LD and other embedded JSON, and the JSON calls that it made. With script, a dry run that saves nothing.",
	effects: effects{openWorld: true},
	handle: func(ctx context.Context, a *app.App, c call[inspectArgs]) (any, bool, error) {
		result, diagnostics, err := a.Inspect(ctx, app.Inspection{
			Request:  c.args.request(c.args.URL),
			Settings: template.Settings{Engine: c.args.Engine, WaitStrategy: c.args.WaitStrategy, ReadySelector: c.args.ReadySelector},
			Source:   c.args.Script,
		})
		if err != nil {
			return nil, true, err
		}
		return struct {
			app.Bounded
			Diagnostics compiler.Diagnostics `json:"diagnostics,omitempty"`
		}{a.Bound(result, c.args.maxChars()), diagnostics}, !result.Success, nil
	},
}
