package learn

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

// visit is a page on which scripts are tried without a stored template.
type visit struct {
	engine   *engine.Engine
	request  engine.Request
	settings template.Settings
}

// visit keeps only the settings that say how to load a page.
func (s *Service) visit(request engine.Request, given template.Settings) visit {
	request.Sample = true
	return visit{s.Engine, request, template.Settings{
		WaitStrategy: given.WaitStrategy, ReadySelector: given.ReadySelector, AllowStatus: given.AllowStatus, TimeoutMs: given.TimeoutMs,
	}}
}

func (v visit) compile(source string) (*template.Template, compiler.Diagnostics, error) {
	target, err := web.ParseURL(v.request.URL)
	if err != nil {
		return nil, nil, err
	}
	definition := compiler.Definition{Settings: v.settings, Source: source}
	definition.ID, definition.Domain = "inspection", target.Hostname()
	compiled, diagnostics := compiler.Compile(definition)
	if compiled == nil {
		return nil, nil, &catalog.Refusal{Diagnostics: diagnostics, Script: "script"}
	}
	compiled.ID = ""
	return compiled, diagnostics, nil
}

// load copies the page once it has settled.
func (v visit) load(ctx context.Context) (*synth.Page, error) {
	compiled, _, err := v.compile("null")
	if err != nil {
		return nil, err
	}
	compiled.Script = template.Script{Code: "async function () {\n" + synth.SnapshotSource + "return copyDocument();\n}"}
	result, calls := v.engine.Survey(ctx, compiled, v.request)
	if !result.Success {
		return nil, failureOf(result)
	}
	return synth.Load(gjson.ParseBytes(result.Data).Str, calls)
}

func (v visit) run(ctx context.Context, source string, paginate *template.Paginate) *engine.Result {
	v.settings.Paginate = paginate
	compiled, _, err := v.compile(source)
	if err != nil {
		return &engine.Result{Error: err.Error(), ErrorCode: fault.CodeOf(err), Meta: engine.Meta{URL: template.RedactURL(v.request.URL)}}
	}
	return v.engine.Run(ctx, compiled, v.request)
}

func (v visit) firstPager(ctx context.Context, source string, pagers []template.Paginate) *template.Paginate {
	// A click that nobody asked for may send only GET and HEAD.
	v.request.Repeat = true
	return firstPager(pagers, func(pager *template.Paginate) *engine.Result { return v.run(ctx, source, pager) })
}

// firstPager is the first of the settings that leads to new rows, on as many pages as a wrong one takes to show itself. It may be nil.
func firstPager(pagers []template.Paginate, run func(*template.Paginate) *engine.Result) *template.Paginate {
	const triedPages = 3
	for _, pager := range pagers {
		tried := pager
		tried.MaxPages = triedPages
		var rows []json.RawMessage
		if result := run(&tried); result.Success && result.Meta.Pages > 1 && json.Unmarshal(result.Data, &rows) == nil && areMostlyDistinct(rows) {
			return &pager
		}
	}
	return nil
}

// areMostlyDistinct is false of pages that overlap, as those of a link that sorts or filters the list do.
func areMostlyDistinct(rows []json.RawMessage) bool {
	seen := map[string]bool{}
	for _, row := range rows {
		seen[string(row)] = true
	}
	return 4*len(seen) > 3*len(rows)
}

func failureOf(result *engine.Result) error {
	return fault.New(result.ErrorCode, "%s: %s", result.Meta.URL, result.Error)
}
