package catalog

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"golang.org/x/sync/errgroup"

	"apimemcp/compiler"
	"apimemcp/internal/workspace"
	"apimemcp/runtime/dataset"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/shape"
	"apimemcp/runtime/template"
)

// Sample is the result of running a template on one of its sample URLs.
type Sample struct {
	*engine.Result
	// Truncated is set when Data shows only the first items.
	Truncated bool `json:"truncated,omitempty"`
	// FoundNothing is set when the run succeeded with no content, which proves nothing of the template.
	FoundNothing bool `json:"foundNothing,omitempty"`
	// Comparison is set if the static engine was tried too.
	Comparison *engine.Comparison `json:"withoutBrowser,omitempty"`

	shape *template.Shape
}

// Trial is what a template's samples showed.
type Trial struct {
	compiled *template.Template
	requests []engine.Request
	Samples  []Sample
	// declined says why the page's JSON does not stand in for Chromium.
	declined string
}

// sampleConcurrency keeps a registration polite.
const sampleConcurrency = 3

// SamplesOf lists a template's sample runs: each of urls with its first example input, or,
// with no urls, its fixed target with each example input.
func SamplesOf(compiled *template.Template, urls []string) []engine.Request {
	inputs, err := engine.InputsOf(compiled)
	if err != nil {
		return nil
	}
	examples := inputs.ExampleInputs()
	var requests []engine.Request
	for _, url := range urls {
		requests = append(requests, engine.Request{URL: url, Input: engine.UsedInput(compiled, url, append(examples, nil)[0]), Sample: true})
	}
	if requests == nil && compiled.FixedTargetURL != "" {
		for _, input := range examples[:min(len(examples), compiler.MaxSampleURLs)] {
			requests = append(requests, engine.Request{Input: engine.UsedInput(compiled, "", input), Sample: true})
		}
	}
	return requests
}

// OrFixedTarget adds the one run that a template without samples can be tried by, if it
// needs no input.
func (s *Service) OrFixedTarget(compiled *template.Template, requests []engine.Request) []engine.Request {
	if requests == nil && s.CheckRequest(compiled, engine.Request{}) == nil {
		return []engine.Request{{Sample: true}}
	}
	return requests
}

// AsOrdinaryRuns has samples held to what is known of their template, as any run is.
func AsOrdinaryRuns(requests []engine.Request) []engine.Request {
	for i := range requests {
		requests[i].Sample = false
	}
	return requests
}

// RunSamples makes the runs, unless the template may write; with compare, in both engines.
func (s *Service) RunSamples(ctx context.Context, compiled *template.Template, requests []engine.Request, compare bool) Trial {
	tried := Trial{compiled: compiled, requests: requests}
	if compiled.MayWrite() {
		return tried
	}
	tried.Samples = make([]Sample, len(requests))
	var running errgroup.Group
	running.SetLimit(sampleConcurrency)
	for i, request := range requests {
		running.Go(func() error {
			sample := &tried.Samples[i]
			if compare {
				// A proof must not miss a change that comes late. Mere advice need not wait for one.
				result, compared := s.Engine.Compare(ctx, compiled, request, compiled.Engine == template.Auto)
				sample.Result, sample.Comparison = result, &compared
			} else {
				sample.Result = s.Engine.Run(ctx, compiled, request)
			}
			if sample.Success && !sample.Empty {
				sample.shape = shape.Of(sample.Data)
			}
			sample.FoundNothing = sample.Success && sample.Empty
			if sample.Truncated = len(sample.Data) > shape.PreviewChars; sample.Success && compiled.Followed != nil {
				sample.Truncated = dataset.Preview(ctx, s.Engine, compiled, request, sample.Result) || len(sample.Data) > shape.PreviewChars
			}
			sample.Data = shape.Shorten(sample.Data, shape.PreviewChars)
			return nil
		})
	}
	_ = running.Wait()
	return tried
}

// failure is the first sample that failed, or nil.
func (t Trial) failure() *Sample {
	for _, sample := range t.Samples {
		if !sample.Success {
			return &sample
		}
	}
	return nil
}

// pagingNotes catches a paginate that leads nowhere, which a run cannot tell from a list of one page.
func (t Trial) pagingNotes() []string {
	turned := slices.ContainsFunc(t.Samples, func(sample Sample) bool { return !sample.Success || sample.Meta.Pages > 1 || sample.Meta.Capped })
	if t.compiled.Paginate == nil || len(t.Samples) == 0 || turned {
		return nil
	}
	return []string{"No sample got past its first page. If there are more, paginate does not lead to them; inspecting the page gives its nextPage."}
}

// recordIn stores the trial's proofs in the entry of the template that was tried.
func (t Trial) recordIn(entry *workspace.Entry) {
	if len(t.Samples) == 0 {
		return
	}
	// A sample that found nothing proves nothing, even where that is a valid answer.
	if entry.LastVerified = nil; t.failure() != nil || cmp.Or(t.known(false), t.known(true)) != nil {
		entry.LastVerified = VerificationOf(cmp.Or(t.failure(), &t.Samples[0]).Result)
	}
	if profile, _ := t.prove(); entry.Engine == template.Auto {
		entry.Profile = cmp.Or(profile, entry.Profile)
	}
	var seen *template.Shape
	for _, sample := range slices.Backward(t.Samples) {
		if sample.Success {
			entry.Example = example(sample.Result)
		}
		// Even the keys of what a page gave in return for a secret are not for a committed file.
		if !sample.UsedSecrets {
			seen = shape.Merge(seen, sample.shape)
		}
	}
	entry.Shape, entry.Known = cmp.Or(seen, entry.Shape), cmp.Or(t.known(false), entry.Known)
}

// known is what the samples showed: those that used secrets, or the others.
func (t Trial) known(withSecrets bool) (known *template.Knowledge) {
	for _, sample := range t.Samples {
		if sample.UsedSecrets == withSecrets {
			known = known.Merge(sample.Lesson)
		}
	}
	return known
}

func VerificationOf(result *engine.Result) *workspace.Verification {
	verification := &workspace.Verification{Success: result.Success, Timestamp: result.Meta.Timestamp, Error: result.Error}
	// The manifest is committed, and an error may quote a page behind a login.
	if result.UsedSecrets {
		verification.Error = string(result.ErrorCode)
	}
	return verification
}

func example(result *engine.Result) *template.Example {
	const exampleChars = 600
	shown := &template.Example{URL: result.Meta.URL}
	var indented bytes.Buffer
	if !result.UsedSecrets && json.Indent(&indented, shape.Shorten(result.Data, exampleChars), "", "  ") == nil {
		shown.Output = indented.String()
	}
	return shown
}
