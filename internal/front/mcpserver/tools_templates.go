package mcpserver

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"apimemcp/internal/app"
	"apimemcp/internal/catalog"
	"apimemcp/internal/learn"
	"apimemcp/runtime/template"
)

type registerArgs struct {
	template.Settings
	ExecutableScript *string         `json:"executableScript,omitempty" jsonschema:"JavaScript run in the page: an expression, statements or a function, sync or async. Its value, as JSON, is the data. Required for a new template without steps or requests."`
	Examples         []learn.Example `json:"examples,omitempty" jsonschema:"In place of a script: pages, each with the values wanted from it as a record or as a few rows."`
	Steps            []jsonObject    `json:"steps,omitempty" jsonschema:"Actions before the script, from fixedTargetUrl: {type, selectors: [best first], value}. Types: click, fill, type, clear, select, check, press (key), hover, scroll, upload, wait (durationMs), waitForElement, navigate (url), waitForNavigation, back, forward, resize (width, height). In place of value, vault: username|email|password|totp types a saved login. Also frame: [selectors], tab, dialog: accept|dismiss."`
	Requests         []jsonObject    `json:"requests,omitempty" jsonschema:"In place of a page, HTTP calls with no browser: {method, url, headers, json|form|body, capture: {name: {json: a.0.b|selector|cookie|header}}, data: path}. {name} is an input or a captured value, {vault:name} a saved secret. The last reply is the data; an HTML one needs a script."`
	Trust            bool            `json:"trust,omitempty" jsonschema:"Lift the confinement of a registry template. Only on the user's word, after reading its script."`
}

var registerTemplate = tool[registerArgs]{
	name:  "register_extraction_template",
	title: "Register a template",
	description: "Compile a script into a reusable template and write its guide, Node program and Go program. " +
		"Problems come back together as diagnostics with line and suggestion. " +
		"For an existing templateId only the given fields change, and null clears one.",
	effects: effects{destructive: true, idempotent: true, openWorld: true},
	handle: func(ctx context.Context, a *app.App, c call[registerArgs]) (any, bool, error) {
		if c.args.Examples != nil {
			registered, err := a.Learn.RegisterExamples(ctx, registrationOf(c), c.args.Examples)
			return registered, false, err
		}
		registered, err := a.Catalog.Register(ctx, registrationOf(c))
		return registered, false, err
	},
}

func registrationOf(c call[registerArgs]) catalog.Registration {
	registration := catalog.Registration{
		ID: c.args.ID, Source: c.args.ExecutableScript, Steps: c.given["steps"], Requests: c.given["requests"],
		Settings: c.args.Settings, Given: slices.Collect(maps.Keys(c.given)), Trust: c.args.Trust,
	}
	if string(c.given["executableScript"]) == "null" {
		registration.Source = new("")
	}
	// Only saveTemplate admits it.
	_ = json.Unmarshal(c.given["revision"], &registration.Revision)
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
	description: "Delete a template with its generated files and schedules.",
	effects:     effects{destructive: true, idempotent: true},
	handle: func(ctx context.Context, a *app.App, c call[deleteArgs]) (any, bool, error) {
		removed, err := a.RemoveTemplate(ctx, c.args.TemplateID)
		return removed, false, err
	},
}

type optimizeArgs struct {
	TemplateID string   `json:"templateId" jsonschema:"The template to speed up."`
	SampleURLs []string `json:"sampleUrls,omitempty" jsonschema:"Typical pages; three varied ones do well. They are added to the template's own."`
}

var optimizeTemplate = tool[optimizeArgs]{
	name:  "optimize_template",
	title: "Compile the browser away",
	description: "Run a template on sample pages with Chromium, and without it on their HTML or JSON. If the data is equal, switch it to engine auto, " +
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
	listed:      allBut("embedDriver"),
	handle: func(ctx context.Context, a *app.App, c call[buildArgs]) (any, bool, error) {
		runner, err := a.Catalog.Build(ctx, catalog.BuildRequest{
			IDs: append(c.args.TemplateIDs, strings.Fields(c.args.TemplateID)...), Site: c.args.Site,
			Output: a.InWorkspace(c.args.OutputPath), OS: c.args.OS, Arch: c.args.Arch, EmbedDriver: c.args.EmbedDriver,
		})
		return runner, false, err
	},
}
