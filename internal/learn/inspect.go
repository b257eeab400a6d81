package learn

import (
	"context"

	"apimemcp/compiler"
	"apimemcp/internal/catalog"
	"apimemcp/internal/learn/outline"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// Inspection looks at a page without saving anything.
type Inspection struct {
	engine.Request
	// Settings that say how to load the page. The domain is the URL's.
	Settings template.Settings
	// Source, if not empty, is tried in place of making an outline.
	Source string
}

// Inspect returns the outline of a page as a result's data, or what a script gives on it.
func (s *Service) Inspect(ctx context.Context, inspection Inspection) (*engine.Result, compiler.Diagnostics, error) {
	target, err := web.ParseURL(inspection.URL)
	if err != nil {
		return nil, nil, err
	}
	definition := compiler.Definition{Settings: inspection.Settings, Source: inspection.Source}
	definition.ID, definition.Domain = "inspection", target.Hostname()
	if inspection.Source == "" {
		definition.Source, definition.Engine = "null", template.Browser
	}
	compiled, diagnostics := compiler.Compile(definition)
	if compiled == nil {
		return nil, nil, &catalog.Refusal{Diagnostics: diagnostics, Script: "script"}
	}
	compiled.ID = ""
	if inspection.Sample = true; inspection.Source != "" {
		return s.Engine.Run(ctx, compiled, inspection.Request), diagnostics, nil
	}
	compiled.Script = outline.Script()
	result, calls := s.Engine.Survey(ctx, compiled, inspection.Request)
	if result.Success {
		result.Data, err = outline.Describe(result.Data, calls)
	}
	return result, nil, err
}
