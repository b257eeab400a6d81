// Package probe tries scripts on a live page without a stored template.
package probe

import (
	"context"
	"encoding/json"

	"github.com/tidwall/gjson"

	"apimemcp/compiler"
	"apimemcp/compiler/synth"
	"apimemcp/internal/catalog"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// Page is loaded again for each try.
type Page struct {
	engine   *engine.Engine
	Request  engine.Request
	Settings template.Settings
}

// New keeps only the settings that say how to load a page.
func New(in *engine.Engine, request engine.Request, given template.Settings) Page {
	request.Sample = true
	return Page{in, request, template.Settings{
		WaitStrategy: given.WaitStrategy, ReadySelector: given.ReadySelector, AllowStatus: given.AllowStatus, TimeoutMs: given.TimeoutMs,
	}}
}

func (p Page) Compile(source string) (*template.Template, compiler.Diagnostics, error) {
	target, err := web.ParseURL(p.Request.URL)
	if err != nil {
		return nil, nil, err
	}
	definition := compiler.Definition{Settings: p.Settings, Source: source}
	definition.ID, definition.Domain = "inspection", target.Hostname()
	compiled, diagnostics := compiler.Compile(definition)
	if compiled == nil {
		return nil, nil, &catalog.Refusal{Diagnostics: diagnostics, Script: "script"}
	}
	compiled.ID = ""
	return compiled, diagnostics, nil
}

// Load copies the page once it has settled.
func (p Page) Load(ctx context.Context) (*synth.Page, error) {
	compiled, _, err := p.Compile("null")
	if err != nil {
		return nil, err
	}
	compiled.Script = template.Script{Code: "async function () {\n" + synth.SnapshotSource + "return copyDocument();\n}"}
	result, calls := p.engine.Survey(ctx, compiled, p.Request)
	if !result.Success {
		return nil, FailureOf(result)
	}
	return synth.Load(gjson.ParseBytes(result.Data).Str, calls)
}

func (p Page) Run(ctx context.Context, source string, paginate *template.Paginate) *engine.Result {
	p.Settings.Paginate = paginate
	compiled, _, err := p.Compile(source)
	if err != nil {
		return &engine.Result{Error: err.Error(), ErrorCode: fault.CodeOf(err), Meta: engine.Meta{URL: template.RedactURL(p.Request.URL)}}
	}
	return p.engine.Run(ctx, compiled, p.Request)
}

func (p Page) FirstPager(ctx context.Context, source string, pagers []template.Paginate) *template.Paginate {
	// A click that nobody asked for may send only GET and HEAD.
	p.Request.Repeat = true
	return FirstPager(pagers, func(pager *template.Paginate) *engine.Result { return p.Run(ctx, source, pager) })
}

// FirstPager is the first of the settings that leads to new rows, on as many pages as a wrong one takes to show itself. It may be nil.
func FirstPager(pagers []template.Paginate, run func(*template.Paginate) *engine.Result) *template.Paginate {
	const triedPages = 3
	for _, pager := range pagers {
		tried := pager
		tried.MaxPages = triedPages
		var rows []json.RawMessage
		if result := run(&tried); result.Success && result.Meta.Pages > 1 && json.Unmarshal(result.Data, &rows) == nil && AreMostlyDistinct(rows) {
			return &pager
		}
	}
	return nil
}

// AreMostlyDistinct is false of pages that overlap, as those of a link that sorts or filters the list do.
func AreMostlyDistinct(rows []json.RawMessage) bool {
	seen := map[string]bool{}
	for _, row := range rows {
		seen[string(row)] = true
	}
	return 4*len(seen) > 3*len(rows)
}

func FailureOf(result *engine.Result) error {
	return fault.New(result.ErrorCode, "%s: %s", result.Meta.URL, result.Error)
}
