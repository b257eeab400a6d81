package app

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"slices"

	"apimemcp/runtime/batch"
	"apimemcp/runtime/dataset"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/format"
	"apimemcp/runtime/template"
)

// A batch whose results come back in one reply is held in memory. The command line streams, and has no such limits.
const (
	maxBatchURLs  = 10_000
	maxBatchBytes = 256 << 20
)

// Batch is one request on many URLs.
type Batch struct {
	// ID may be empty, and each URL then chooses its template.
	ID       string
	URLs     []string
	Request  engine.Request
	Progress func(batch.Progress)
	// IsBrief leaves out of a good item's meta what is usual.
	IsBrief bool
}

// briefMeta hides the fields of a Meta that are always there.
type briefMeta struct {
	engine.Meta
	TemplateID    string   `json:"templateId,omitempty"`
	DomainMatched struct{} `json:"domainMatched,omitzero"`
	DurationMs    struct{} `json:"durationMs,omitzero"`
	Timestamp     struct{} `json:"timestamp,omitzero"`
	RunID         struct{} `json:"runId,omitzero"`
}

func (work Batch) shown(result *engine.Result) any {
	if !work.IsBrief || !result.Success {
		return result
	}
	meta := briefMeta{Meta: result.Meta}
	if meta.Engine, meta.EngineReason, meta.Steps = "", "", nil; work.ID == "" {
		meta.TemplateID = result.Meta.TemplateID
	}
	if meta.FinalURL == meta.URL {
		meta.FinalURL = ""
	}
	if meta.Status == http.StatusOK {
		meta.Status = 0
	}
	return struct {
		*engine.Result
		Meta briefMeta `json:"meta"`
	}{result, meta}
}

// BatchResult has the envelope of each URL, in order.
type BatchResult struct {
	// Success is set if no item failed.
	Success   bool            `json:"success"`
	Succeeded int             `json:"succeeded"`
	Failed    int             `json:"failed"`
	Results   json.RawMessage `json:"results,omitempty"`
	// Error says why the batch ended before its last URL.
	Error string `json:"error,omitempty"`
}

// Paced gives the context under which the details of a run keep the concurrency and the host rate that a caller has asked for.
func (a *App) Paced(ctx context.Context, concurrency int, hostRate *float64) (context.Context, error) {
	if concurrency < 0 || concurrency > batch.MaxConcurrency {
		return nil, fault.New(fault.InvalidInput, "concurrency must be from 1 to %d.", batch.MaxConcurrency)
	}
	if err := batch.CheckHostRate(hostRate); err != nil {
		return nil, err
	}
	options := dataset.OptionsOf(ctx)
	if options.Pace = (batch.Options{Concurrency: concurrency, Hosts: a.Hosts}); hostRate != nil {
		options.Pace.Hosts = batch.NewHosts(0, *hostRate)
	}
	return dataset.With(ctx, options), nil
}

// batchOptions has the pace of ctx.
func (a *App) batchOptions(ctx context.Context, work Batch) (options batch.Options, err error) {
	switch {
	case work.Request.URL != "":
		return options, fault.New(fault.InvalidInput, "Give targetUrl or targetUrls, not both.")
	case len(work.URLs) == 0 || len(work.URLs) > maxBatchURLs:
		return options, fault.New(fault.InvalidInput, "targetUrls must have from 1 to %d URLs. `apimemcp run --urls FILE` takes any number.", maxBatchURLs)
	}
	options = dataset.OptionsOf(dataset.WithHosts(ctx, a.Hosts)).Pace
	if options.Request = work.Request; work.ID != "" {
		options.Template, err = a.Catalog.Load(work.ID)
	}
	return options, err
}

// RunAll runs a batch to its end. One that is cut short still returns what it has.
func (a *App) RunAll(ctx context.Context, work Batch) (*BatchResult, error) {
	options, err := a.batchOptions(ctx, work)
	if err != nil {
		return nil, err
	}
	done, rows := &BatchResult{}, 0
	ctx, tracker := a.Jobs.TrackBatch(ctx, work.ID, len(work.URLs))
	defer func() { tracker.End(done.Success) }()
	ctx, group := dataset.Together(ctx, len(work.URLs), func(progress batch.Progress) {
		tracker.Report(progress)
		work.Progress(progress)
	})
	defer group.Close()
	var gathered results
	run := func(ctx context.Context, request engine.Request) *engine.Result { return a.Run(ctx, work.ID, request) }
	err = batch.Run(ctx, batch.URLs(work.URLs), options, run, func(_ batch.Item, result *engine.Result) error {
		if result.Success {
			done.Succeeded++
			rows += format.CountRows(format.DataOf(result))
		} else {
			done.Failed++
		}
		group.Advance(batch.Progress{Done: done.Succeeded + done.Failed, Failed: done.Failed, Rows: rows})
		return gathered.add(work.shown(result))
	})
	if done.Success = err == nil && done.Failed == 0; err != nil {
		done.Error = err.Error()
	}
	done.Results = gathered.array()
	return done, nil
}

// results are those of a batch or a crawl that come back in one reply, each with a comma after it.
type results []byte

func (r *results) add(result any) error {
	text, err := template.JSON(result, "")
	if *r = append(append(*r, text...), ','); len(*r) > maxBatchBytes {
		return fault.New(fault.TooLarge, "The results passed %d MB. Have them written to a file with outputPath, or narrow them with select.", maxBatchBytes>>20)
	}
	return err
}

func (r *results) array() json.RawMessage {
	return slices.Concat([]byte("["), bytes.TrimSuffix(*r, []byte(",")), []byte("]"))
}
