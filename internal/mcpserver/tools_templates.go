package mcpserver

import (
	"context"

	"apimemcp/internal/app"
	"apimemcp/runtime/template"
)

// waitArgs say when a page is ready for its script.
type waitArgs struct {
	WaitStrategy  template.Wait `json:"waitStrategy,omitempty" jsonschema:"Default domcontentloaded; an empty result on a page that is still loading is tried once more."`
	ReadySelector string        `json:"readySelector,omitempty" jsonschema:"Wait until this Playwright selector is attached. The surest wait for content that scripts add."`
}

type registerArgs struct {
	TemplateID       string          `json:"templateId" jsonschema:"Lower-case words joined by hyphens, such as shop-product."`
	DomainPattern    string          `json:"domainPattern,omitempty" jsonschema:"The site's host, which covers its subdomains. Required for a new template."`
	ExecutableScript *string         `json:"executableScript,omitempty" jsonschema:"JavaScript run in the page: an expression, statements or a function, sync or async. Its value, as JSON, is the data. Required for a new template."`
	Description      string          `json:"description,omitempty" jsonschema:"What it returns, for search and the guide."`
	SampleURLs       []string        `json:"sampleUrls,omitempty" jsonschema:"Pages to run it on now. The reply shows their output."`
	FixedTargetURL   string          `json:"fixedTargetUrl,omitempty" jsonschema:"The page to use when a run names none."`
	URLPattern       string          `json:"urlPattern,omitempty" jsonschema:"Paths that it serves, such as /product/*, so that templates can share a domain."`
	Engine           template.Engine `json:"engine,omitempty" jsonschema:"browser (default): Chromium. static: the page as served, with no browser and none of its scripts. auto: static where sampleUrls prove both agree, else Chromium."`
	waitArgs
	AllowStatus []int `json:"allowStatus,omitempty" jsonschema:"HTTP error statuses whose pages are data."`
	TimeoutMs   int   `json:"timeoutMs,omitempty" jsonschema:"Limit for a whole run. Default 30000."`
}

var registerTemplate = tool[registerArgs]{
	name:  "register_extraction_template",
	title: "Register a template",
	description: "Compile a script into a reusable template and write its guide, Node program and Go program. " +
		"Problems come back together as diagnostics with line and suggestion. " +
		"For an existing templateId only the given fields change, and null clears one.",
	effects: effects{destructive: true, idempotent: true, openWorld: true},
	handle: func(ctx context.Context, a *app.App, c call[registerArgs]) (any, bool, error) {
		delete(c.given, "executableScript")
		registered, err := a.Register(ctx, app.Registration{ID: c.args.TemplateID, Source: c.args.ExecutableScript, Settings: c.given})
		return registered, false, err
	},
}

type listArgs struct {
	Query      string `json:"query,omitempty" jsonschema:"Words to look for in ids, domains and descriptions. Best matches come first."`
	TemplateID string `json:"templateId,omitempty" jsonschema:"Return only this template, with its script and its previous script."`
}

var listTemplates = tool[listArgs]{
	name:        "list_templates",
	title:       "List templates",
	description: "List or search the registered templates, or read one's source.",
	effects:     effects{readOnly: true, idempotent: true},
	handle: func(_ context.Context, a *app.App, c call[listArgs]) (any, bool, error) {
		if c.args.TemplateID != "" {
			shown, err := a.Show(c.args.TemplateID)
			return app.Catalog{Templates: []app.Listed{shown}}, false, err
		}
		catalog, err := a.List(c.args.Query)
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
		return map[string]any{"success": true, "templateId": c.args.TemplateID}, false, a.Remove(c.args.TemplateID)
	},
}

type buildArgs struct {
	TemplateID  string `json:"templateId" jsonschema:"The template to build."`
	OutputPath  string `json:"outputPath,omitempty" jsonschema:"File or folder, relative to the workspace. Default bin/<templateId>."`
	OS          string `json:"os,omitempty" jsonschema:"linux, darwin or windows. Default: this machine's."`
	Arch        string `json:"arch,omitempty" jsonschema:"amd64 or arm64. Default: this machine's."`
	EmbedDriver bool   `json:"embedDriver,omitempty" jsonschema:"Carry Playwright's driver, so that the runner downloads nothing."`
}

var buildRunner = tool[buildArgs]{
	name:        "build_runner",
	title:       "Build a standalone runner",
	description: "Build a template into one executable that runs it without this server. Needs the Go toolchain.",
	effects:     effects{idempotent: true, openWorld: true},
	handle: func(ctx context.Context, a *app.App, c call[buildArgs]) (any, bool, error) {
		runner, err := a.Build(ctx, app.BuildRequest{
			ID: c.args.TemplateID, Output: a.InWorkspace(c.args.OutputPath), OS: c.args.OS, Arch: c.args.Arch, EmbedDriver: c.args.EmbedDriver,
		})
		return runner, false, err
	},
}
