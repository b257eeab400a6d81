package learn

import (
	"context"
	"slices"
	"strings"

	"apimemcp/compiler"
	"apimemcp/internal/learn/outline"
	"apimemcp/internal/learn/probe"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

// Inspection looks at a page without saving anything.
type Inspection struct {
	engine.Request
	// Settings that say how to load the page. The domain is the URL's.
	Settings template.Settings
	// Source, if not empty, is tried in place of making an outline.
	Source string
	// Fields, if any, are the names of those that the outline's scripts are to give.
	Fields []string
}

// Inspect returns the outline of a page as a result's data, or what a script gives on it.
func (s *Service) Inspect(ctx context.Context, inspection Inspection) (*engine.Result, compiler.Diagnostics, error) {
	const maxFields, maxName = 30, 64
	fields := inspection.Fields
	if len(fields) > maxFields || slices.ContainsFunc(fields, func(name string) bool { return strings.TrimSpace(name) == "" || len(name) > maxName }) {
		return nil, nil, fault.New(fault.InvalidInput, "Ask for at most %d fields, each with a name of 1 to %d bytes.", maxFields, maxName)
	} else if len(fields) > 0 && inspection.Source != "" {
		return nil, nil, fault.New(fault.InvalidInput, "Fields are for an outline, and a script takes its place. Give one or the other.")
	}
	v := probe.New(s.Engine, inspection.Request, inspection.Settings)
	if inspection.Source != "" {
		v.Settings = inspection.Settings
		compiled, diagnostics, err := v.Compile(inspection.Source)
		if err != nil {
			return nil, nil, err
		}
		return s.Engine.Run(ctx, compiled, v.Request), diagnostics, nil
	}
	compiled, _, err := v.Compile("null")
	if err != nil {
		return nil, nil, err
	}
	compiled.Script = outline.Script()
	result, calls := s.Engine.Survey(ctx, compiled, v.Request)
	if result.Success {
		result.Data, err = outline.Describe(result.Data, outline.Options{Calls: calls, Fields: fields,
			FirstPager: func(script string, pagers []template.Paginate) *template.Paginate {
				return v.FirstPager(ctx, script, pagers)
			},
		})
	}
	return result, nil, err
}
