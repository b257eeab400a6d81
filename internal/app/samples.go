package app

import (
	"bytes"
	"context"
	"encoding/json"
	"sync"

	"apimemcp/internal/workspace"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/template"
)

// Sample is the result of running a template on one of its sample URLs.
type Sample struct {
	*engine.Result
	// Truncated is set when Data shows only the first items.
	Truncated bool `json:"truncated,omitempty"`
}

// trial is what a template's samples showed.
type trial struct {
	samples []Sample
	notes   []string
}

// sampleConcurrency keeps a registration polite.
const sampleConcurrency = 3

func (a *App) runSamples(ctx context.Context, compiled *template.Template) trial {
	if compiled.Script.MayWrite {
		return trial{}
	}
	samples := make([]Sample, len(compiled.SampleURLs))
	slots := make(chan struct{}, sampleConcurrency)
	var running sync.WaitGroup
	for i, sampleURL := range compiled.SampleURLs {
		slots <- struct{}{}
		running.Go(func() {
			defer func() { <-slots }()
			result := a.engine.Run(ctx, compiled, engine.Request{URL: sampleURL})
			samples[i] = Sample{Result: result, Truncated: len(result.Data) > previewChars}
			result.Data = shorten(result.Data, previewChars)
		})
	}
	running.Wait()
	return trial{samples: samples}
}

// failure is the first sample that failed, or nil.
func (t trial) failure() *Sample {
	for _, sample := range t.samples {
		if !sample.Success {
			return &sample
		}
	}
	return nil
}

// recordIn stores the trial's proofs in the entry of the template that was tried.
func (t trial) recordIn(entry *workspace.Entry) {
	if len(t.samples) == 0 {
		return
	}
	entry.LastVerified = &workspace.Verification{Success: true, Timestamp: t.samples[0].Meta.Timestamp}
	if failed := t.failure(); failed != nil {
		entry.LastVerified.Success, entry.LastVerified.Error = false, failed.Error
	}
	for i, sample := range t.samples {
		if sample.Success {
			entry.Example = example(entry.SampleURLs[i], sample.Data)
			return
		}
	}
}

func example(rawURL string, data json.RawMessage) *template.Example {
	const exampleChars = 600
	shown := &template.Example{URL: template.RedactURL(rawURL)}
	var indented bytes.Buffer
	// What a page gave in return for a secret is not for a committed file.
	if shown.URL == rawURL && json.Indent(&indented, shorten(data, exampleChars), "", "  ") == nil {
		shown.Output = indented.String()
	}
	return shown
}
