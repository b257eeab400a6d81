package app

import (
	"context"
	"encoding/json"
	"unicode/utf8"

	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

// Run runs the template with this id, or with no id the one that serves the request's URL.
func (a *App) Run(ctx context.Context, id string, request engine.Request) *engine.Result {
	var result *engine.Result
	if compiled, err := a.resolve(id, request.URL); err != nil {
		result = engine.Failure(id, request.URL, err)
	} else {
		result = a.engine.Run(ctx, compiled, request)
	}
	meta := &result.Meta
	if !result.Success {
		a.Log.Warn("run failed", "template", meta.TemplateID, "url", meta.URL, "code", result.ErrorCode)
		return result
	}
	a.Log.Info("run", "template", meta.TemplateID, "url", meta.URL, "engine", meta.Engine, "ms", meta.DurationMs)
	a.lastURLs.record(meta.TemplateID, meta.URL)
	return result
}

func (a *App) resolve(id, rawURL string) (*template.Template, error) {
	if id != "" {
		return a.load(id)
	}
	if rawURL == "" {
		return nil, fault.New(fault.InvalidInput, "targetUrl or templateId is required.")
	}
	id, err := a.choose(rawURL)
	if err != nil {
		return nil, err
	}
	return a.load(id)
}

// DefaultMaxResultChars is about what a model can take in one reply.
const DefaultMaxResultChars = 100_000

// Bounded is a result that fits in a reply.
type Bounded struct {
	*engine.Result
	Truncated bool            `json:"truncated,omitempty"`
	Preview   json.RawMessage `json:"preview,omitempty"`
	// DataFile holds all of the data.
	DataFile string `json:"dataFile,omitempty"`
}

// Bound moves data of more than maxChars characters to a file. Zero means no limit.
func (a *App) Bound(result *engine.Result, maxChars int) Bounded {
	if maxChars <= 0 || len(result.Data) <= maxChars || utf8.RuneCount(result.Data) <= maxChars {
		return Bounded{Result: result}
	}
	path, err := a.Workspace.SaveOutput("results", result.Meta.RunID+".json", result.Data)
	if err != nil {
		// A long reply is better than lost data.
		result.Meta.Warnings = append(result.Meta.Warnings, "The data is over maxResultChars, but could not be put in a file: "+err.Error())
		return Bounded{Result: result}
	}
	rest := *result
	rest.Data = nil
	return Bounded{Result: &rest, Truncated: true, Preview: shorten(result.Data, min(maxChars, previewChars)), DataFile: path}
}
