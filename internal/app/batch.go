package app

import (
	"bytes"
	"context"
	"encoding/json"

	"apimemcp/runtime/batch"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
)

// A batch whose results come back in one reply is held in memory. The command line streams, and has no such limits.
const (
	maxBatchURLs  = 10_000
	maxBatchBytes = 256 << 20
)

// Batch is one request on many URLs.
type Batch struct {
	// ID may be empty, and each URL then chooses its template.
	ID          string
	URLs        []string
	Request     engine.Request
	Concurrency int
	// HostRate, if set, replaces the polite limit that all batches share. Zero lifts it.
	HostRate *float64
	Progress func(done, total int)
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

// RunAll runs a batch to its end. One that is cut short still returns what it has.
func (a *App) RunAll(ctx context.Context, work Batch) (*BatchResult, error) {
	switch {
	case work.Request.URL != "":
		return nil, fault.New(fault.InvalidInput, "Give targetUrl or targetUrls, not both.")
	case len(work.URLs) == 0 || len(work.URLs) > maxBatchURLs:
		return nil, fault.New(fault.InvalidInput, "targetUrls must have from 1 to %d URLs. `apimemcp run --urls FILE` takes any number.", maxBatchURLs)
	case work.Concurrency < 0 || work.Concurrency > batch.MaxConcurrency:
		return nil, fault.New(fault.InvalidInput, "concurrency must be from 1 to %d.", batch.MaxConcurrency)
	}
	if err := batch.CheckHostRate(work.HostRate); err != nil {
		return nil, err
	}
	options := batch.Options{Request: work.Request, Concurrency: work.Concurrency, Hosts: a.Hosts}
	if work.HostRate != nil {
		options.Hosts = batch.NewHosts(0, *work.HostRate)
	}
	if work.ID != "" {
		var err error
		if options.Template, err = a.Catalog.Load(work.ID); err != nil {
			return nil, err
		}
	}
	done := &BatchResult{}
	ctx, tracker := a.Jobs.TrackBatch(ctx, work.ID, len(work.URLs))
	defer func() { tracker.End(done.Success) }()
	results := bytes.NewBufferString("[")
	encoder := json.NewEncoder(results)
	encoder.SetEscapeHTML(false)
	run := func(ctx context.Context, request engine.Request) *engine.Result { return a.Run(ctx, work.ID, request) }
	err := batch.Run(ctx, batch.URLs(work.URLs), options, run, func(_ batch.Item, result *engine.Result) error {
		if result.Success {
			done.Succeeded++
		} else {
			done.Failed++
		}
		tracker.Advance(done.Succeeded+done.Failed, len(work.URLs))
		work.Progress(done.Succeeded+done.Failed, len(work.URLs))
		if err := encoder.Encode(result); err != nil {
			return err
		}
		if results.WriteByte(','); results.Len() > maxBatchBytes {
			return fault.New(fault.TooLarge, "The results passed %d MB. Narrow them with select, or run the rest in another batch.", maxBatchBytes>>20)
		}
		return nil
	})
	if done.Success = err == nil && done.Failed == 0; err != nil {
		done.Error = err.Error()
	}
	done.Results = append(bytes.TrimSuffix(results.Bytes(), []byte(",")), ']')
	return done, nil
}
