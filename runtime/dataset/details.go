package dataset

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"apimemcp/runtime/batch"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/scratch"
	"apimemcp/runtime/template"
)

// maxRemarks bounds the warnings of details that a result repeats.
const maxRemarks = 10

// Digest stands for a text in the sets that may grow to millions.
type Digest [12]byte

// DigestOf is the same in every process.
func DigestOf(texts ...string) Digest {
	sum := sha256.Sum256([]byte(strings.Join(texts, "\x00")))
	return Digest(sum[:])
}

// details makes the runs of followed templates, each once, for a list and all the lists beneath it.
type details struct {
	engine *engine.Engine
	read   Reader
	pace   batch.Options
	store  scratch.Store
	// stop ends them all, since any list may be waiting for another's details.
	stop context.CancelCauseFunc

	mu sync.Mutex
	// A run is in pending until it is in settled.
	pending     map[Digest]chan struct{}
	settled     map[Digest]scratch.Span
	remarks     []string
	usedSecrets bool
}

// newDetails returns the context for their runs. They must be closed.
func newDetails(ctx context.Context, runs *engine.Engine, options Options) (context.Context, *details) {
	pace, read := options.Pace, options.reader(runs)
	if pace.Hosts == nil {
		pace.Hosts = batch.NewHosts(batch.DefaultHostConcurrency, batch.DefaultHostRate)
	}
	ctx, stop := context.WithCancelCause(ctx)
	return ctx, &details{engine: runs, read: read, pace: pace, stop: stop, pending: map[Digest]chan struct{}{}, settled: map[Digest]scratch.Span{}}
}

func (d *details) close() {
	d.stop(nil)
	d.store.Discard()
}

func keyOf(followed *template.Template, item batch.Item) Digest {
	return DigestOf(followed.ID, item.URL, string(item.Input))
}

// claim reports whether nobody has asked for this run before. The caller must then have it made.
func (d *details) claim(key Digest) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if _, known := d.settled[key]; known || d.pending[key] != nil {
		return false
	}
	d.pending[key] = make(chan struct{})
	return true
}

// fetch makes the runs that arrive, until items is closed. adapt gives each request what it inherits.
func (d *details) fetch(ctx context.Context, followed *template.Template, items <-chan batch.Item, adapt func(*engine.Request)) error {
	options := d.pace
	options.Template, options.Request = followed, engine.Request{}
	arriving := func(yield func(batch.Item, error) bool) {
		for item := range items {
			if !yield(item, nil) {
				return
			}
		}
	}
	run := func(ctx context.Context, request engine.Request) *engine.Result {
		adapt(&request)
		return d.run(ctx, followed, request)
	}
	return batch.Run(ctx, arriving, options, run, func(item batch.Item, result *engine.Result) error {
		d.settle(keyOf(followed, item), result)
		return nil
	})
}

func (d *details) run(ctx context.Context, compiled *template.Template, request engine.Request) *engine.Result {
	if compiled.Follow == nil {
		return d.read(ctx, compiled, request)
	}
	return newList(d, compiled, request, Options{}).run(ctx, d.read)
}

// failedMark starts a stored failure, as no JSON does.
const failedMark = '!'

func (d *details) settle(key Digest, result *engine.Result) {
	text := result.Data
	if !result.Success {
		failure, _ := json.Marshal(engine.FailedRow{URL: result.Meta.URL, TemplateID: result.Meta.TemplateID, Error: result.Error, ErrorCode: result.ErrorCode})
		text = append([]byte{failedMark}, failure...)
	}
	kept, err := d.store.Add(text)
	if err != nil {
		d.stop(err)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, remark := range slices.Concat(result.Meta.Warnings, result.Meta.Drift) {
		if len(d.remarks) < maxRemarks && !slices.ContainsFunc(d.remarks, func(earlier string) bool { return strings.HasSuffix(earlier, remark) }) {
			d.remarks = append(d.remarks, result.Meta.TemplateID+" on "+result.Meta.URL+": "+remark)
		}
	}
	d.settled[key], d.usedSecrets = kept, d.usedSecrets || result.UsedSecrets
	close(d.pending[key])
	delete(d.pending, key)
}

// await returns the data of a run that was claimed, or else its failure. An error ends the whole.
func (d *details) await(ctx context.Context, key Digest) (data json.RawMessage, failure *engine.FailedRow, err error) {
	d.mu.Lock()
	done := d.pending[key]
	d.mu.Unlock()
	if done != nil {
		select {
		case <-done:
		case <-ctx.Done():
		}
	}
	if ctx.Err() != nil {
		return nil, nil, context.Cause(ctx)
	}
	d.mu.Lock()
	kept := d.settled[key]
	d.mu.Unlock()
	if data, err = d.store.Read(kept); err != nil || len(data) == 0 || data[0] != failedMark {
		return data, nil, err
	}
	err = json.Unmarshal(data[1:], &failure)
	return nil, failure, err
}
