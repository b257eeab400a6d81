package mcpserver

import (
	"context"
	"strings"

	"apimemcp/internal/app"
	"apimemcp/internal/catalog"
	"apimemcp/runtime/template"
)

// waitArgs say when a page is ready for its script.
type waitArgs struct {
	WaitStrategy  template.Wait `json:"waitStrategy,omitempty" jsonschema:"Default domcontentloaded; an empty result on a page that is still loading is tried once more."`
	ReadySelector string        `json:"readySelector,omitempty" jsonschema:"Wait until this Playwright selector is attached. The surest wait for content that scripts add."`
}

type registerArgs struct {
	TemplateID       string          `json:"templateId" jsonschema:"Lower-case words joined by hyphens, such as shop-product."`
	DomainPattern    string          `json:"domainPattern,omitempty" jsonschema:"The site's host, which covers its subdomains. Default: that of fixedTargetUrl or the first sample."`
	ExecutableScript *string         `json:"executableScript,omitempty" jsonschema:"JavaScript run in the page: an expression, statements or a function, sync or async. Its value, as JSON, is the data. Required for a new template without steps or requests."`
	Description      string          `json:"description,omitempty" jsonschema:"What it returns, for search and the guide."`
	SampleURLs       []string        `json:"sampleUrls,omitempty" jsonschema:"Pages to run it on now. The reply shows their output."`
	FixedTargetURL   string          `json:"fixedTargetUrl,omitempty" jsonschema:"The page to use when a run names none."`
	URLPattern       string          `json:"urlPattern,omitempty" jsonschema:"Paths that it serves, such as /product/*, so that templates can share a domain."`
	Engine           template.Engine `json:"engine,omitempty" jsonschema:"browser (default): Chromium. static: the page as served, with no browser and none of its scripts. auto: static where sampleUrls prove both agree, else Chromium."`
	waitArgs
	AllowStatus []int `json:"allowStatus,omitempty" jsonschema:"HTTP error statuses whose pages are data."`
	AllowEmpty  bool  `json:"allowEmpty,omitempty" jsonschema:"Nothing is a valid answer."`
	TimeoutMs   int   `json:"timeoutMs,omitempty" jsonschema:"Limit for a whole run. Default 30000."`

	InputSchema  jsonObject    `json:"inputSchema,omitempty" jsonschema:"JSON Schema of the inputs. The script, as a function, gets them as its argument, and {name} is filled into fixedTargetUrl and step values. Its examples are run as samples. writeOnly marks a secret."`
	OutputSchema jsonObject    `json:"outputSchema,omitempty" jsonschema:"JSON Schema of the data. A run that breaks it is not_verified."`
	Steps        []jsonObject  `json:"steps,omitempty" jsonschema:"Actions before the script, from fixedTargetUrl: {type, selectors: [best first], value}. Types: click, fill, type, clear, select, check, press (key), hover, scroll, upload, wait (durationMs), waitForElement, navigate (url), waitForNavigation, back, forward, resize (width, height). In place of value, vault: username|email|password|totp types a saved login. Also frame: [selectors], tab, dialog: accept|dismiss."`
	Requests     []jsonObject  `json:"requests,omitempty" jsonschema:"In place of a page, HTTP calls with no browser: {method, url, headers, json|form|body, capture: {name: {json: a.0.b|selector|cookie|header}}, data: path}. {name} is an input or a captured value, {vault:name} a saved secret. The last reply is the data; an HTML one needs a script."`
	ReadOnly     bool          `json:"readOnly,omitempty" jsonschema:"Your word that the steps and script change nothing, so that they may be sampled and retried."`
	Paginate     *paginateArgs `json:"paginate,omitempty" jsonschema:"Run the script on further pages and join its arrays. Give one of next, param and scroll."`
	Trust        bool          `json:"trust,omitempty" jsonschema:"Lift the confinement of a registry template. Only on the user's word, after reading its script."`
}

type paginateArgs struct {
	Next     string `json:"next,omitempty" jsonschema:"Selector of the link or button to the next page."`
	Param    string `json:"param,omitempty" jsonschema:"Query parameter that counts pages. In requests, the {name} of the page."`
	Cursor   string `json:"cursor,omitempty" jsonschema:"In requests: JSON path of param's next value, or of the next URL."`
	Scroll   bool   `json:"scroll,omitempty"`
	MaxPages int    `json:"maxPages,omitempty" jsonschema:"Default 20."`
}

var registerTemplate = tool[registerArgs]{
	name:  "register_extraction_template",
	title: "Register a template",
	description: "Compile a script into a reusable template and write its guide, Node program and Go program. " +
		"Problems come back together as diagnostics with line and suggestion. " +
		"For an existing templateId only the given fields change, and null clears one.",
	effects: effects{destructive: true, idempotent: true, openWorld: true},
	handle: func(ctx context.Context, a *app.App, c call[registerArgs]) (any, bool, error) {
		registered, err := a.Catalog.Register(ctx, registrationOf(c))
		return registered, false, err
	},
}

func registrationOf(c call[registerArgs]) catalog.Registration {
	registration := catalog.Registration{ID: c.args.TemplateID, Source: c.args.ExecutableScript, Steps: c.given["steps"], Requests: c.given["requests"], Settings: c.given, Trust: c.args.Trust}
	if string(c.given["executableScript"]) == "null" {
		registration.Source = new("")
	}
	return registration
}

type listArgs struct {
	Query      string `json:"query,omitempty" jsonschema:"Words to look for in ids, domains and descriptions. Best matches come first."`
	TemplateID string `json:"templateId,omitempty" jsonschema:"Return only this template, with its script and its previous script."`
	Registry   bool   `json:"registry,omitempty" jsonschema:"Search the community registry instead."`
}

var listTemplates = tool[listArgs]{
	name:        "list_templates",
	title:       "List templates",
	description: "List or search the registered templates, or read one's source.",
	effects:     effects{readOnly: true, idempotent: true, openWorld: true},
	handle: func(ctx context.Context, a *app.App, c call[listArgs]) (any, bool, error) {
		if c.args.Registry {
			offered, err := a.Catalog.SearchRegistry(ctx, c.args.Query+" "+c.args.TemplateID)
			return offered, false, err
		}
		if c.args.TemplateID != "" {
			shown, err := a.Catalog.Show(c.args.TemplateID)
			return catalog.Listing{Templates: []catalog.Listed{shown}}, false, err
		}
		catalog, err := a.Catalog.List(c.args.Query)
		return catalog, false, err
	},
}

type deleteArgs struct {
	TemplateID string `json:"templateId" jsonschema:"The template to delete."`
}

var deleteTemplate = tool[deleteArgs]{
	name:        "delete_template",
	title:       "Delete a template",
	description: "Delete a template and the files generated from it.",
	effects:     effects{destructive: true, idempotent: true},
	handle: func(_ context.Context, a *app.App, c call[deleteArgs]) (any, bool, error) {
		return map[string]any{"success": true, "templateId": c.args.TemplateID}, false, a.Catalog.Remove(c.args.TemplateID)
	},
}

type optimizeArgs struct {
	TemplateID string   `json:"templateId" jsonschema:"The template to speed up."`
	SampleURLs []string `json:"sampleUrls,omitempty" jsonschema:"Typical pages; three varied ones do well. They are added to the template's own."`
}

var optimizeTemplate = tool[optimizeArgs]{
	name:  "optimize_template",
	title: "Compile the browser away",
	description: "Run a template with and without Chromium on sample pages. If the data is equal, switch it to engine auto, " +
		"which is many times faster on pages like them. If not, say which field differed and why.",
	effects: effects{idempotent: true, openWorld: true},
	handle: func(ctx context.Context, a *app.App, c call[optimizeArgs]) (any, bool, error) {
		optimized, err := a.Catalog.Optimize(ctx, c.args.TemplateID, c.args.SampleURLs)
		return optimized, false, err
	},
}

type buildArgs struct {
	TemplateID  string   `json:"templateId,omitempty" jsonschema:"The template to build."`
	TemplateIDs []string `json:"templateIds,omitempty" jsonschema:"Several templates for one runner."`
	Site        string   `json:"site,omitempty" jsonschema:"A host, to take all of its templates."`
	OutputPath  string   `json:"outputPath,omitempty" jsonschema:"File or folder, relative to the workspace. Default bin/<templateId>."`
	OS          string   `json:"os,omitempty" jsonschema:"linux, darwin or windows. Default: this machine's."`
	Arch        string   `json:"arch,omitempty" jsonschema:"amd64 or arm64. Default: this machine's."`
	EmbedDriver bool     `json:"embedDriver,omitempty" jsonschema:"Carry Playwright's driver, so that the runner downloads nothing."`
}

var buildRunner = tool[buildArgs]{
	name:        "build_runner",
	title:       "Build a standalone runner",
	description: "Build templates into one executable that runs them without this server, or serves them as MCP tools (--mcp). Needs the Go toolchain.",
	effects:     effects{idempotent: true, openWorld: true},
	handle: func(ctx context.Context, a *app.App, c call[buildArgs]) (any, bool, error) {
		runner, err := a.Catalog.Build(ctx, catalog.BuildRequest{
			IDs: append(c.args.TemplateIDs, strings.Fields(c.args.TemplateID)...), Site: c.args.Site,
			Output: a.InWorkspace(c.args.OutputPath), OS: c.args.OS, Arch: c.args.Arch, EmbedDriver: c.args.EmbedDriver,
		})
		return runner, false, err
	},
}
