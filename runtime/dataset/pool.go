package dataset

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"apimemcp/runtime/engine"
	"apimemcp/runtime/scratch"
)

// maxRemarks bounds the warnings of details that are repeated.
const maxRemarks = 10

// Keeper holds details for a later run. That reads its lists again, and so needs the details even of rows that were stored.
type Keeper interface {
	// Kept visits those of earlier runs.
	Kept(visit func(key Digest, data []byte) error) error
	// Keep may be called from any goroutine. Empty data takes back what was kept.
	Keep(key Digest, data json.RawMessage) error
}

// pool has the details of a run, a batch or a crawl, so that each is fetched once.
type pool struct {
	store  scratch.Store
	keeper Keeper
	// stop ends all the lists, since any may be waiting for another's details.
	stop context.CancelCauseFunc

	mu sync.Mutex
	// A run is in pending until it is in settled.
	pending map[Digest]chan struct{}
	settled map[Digest]scratch.Span
	// The first told of the remarks are in some result.
	remarks     []string
	told        int
	usedSecrets bool
}

// newPool returns the context for its runs. It must be closed. keeper may be nil.
func newPool(ctx context.Context, keeper Keeper) (context.Context, *pool) {
	ctx, stop := context.WithCancelCause(ctx)
	p := &pool{keeper: keeper, stop: stop, pending: map[Digest]chan struct{}{}, settled: map[Digest]scratch.Span{}}
	if keeper == nil {
		return ctx, p
	}
	err := keeper.Kept(func(key Digest, data []byte) (err error) {
		if delete(p.settled, key); len(data) > 0 {
			p.settled[key], err = p.store.Add(data)
		}
		return err
	})
	if err != nil {
		stop(err)
	}
	return ctx, p
}

func (p *pool) close() {
	p.stop(nil)
	p.store.Discard()
}

// claim reports whether nobody has asked for this run before. The caller must then have it made.
func (p *pool) claim(key Digest) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, known := p.settled[key]; known || p.pending[key] != nil {
		return false
	}
	p.pending[key] = make(chan struct{})
	return true
}

// failedMark starts a stored failure, as no JSON does.
const failedMark = '!'

func (p *pool) settle(key Digest, result *engine.Result) {
	text := result.Data
	if !result.Success {
		failure, _ := json.Marshal(engine.FailedRow{URL: result.Meta.URL, TemplateID: result.Meta.TemplateID, Error: result.Error, ErrorCode: result.ErrorCode})
		text = append([]byte{failedMark}, failure...)
	}
	kept, err := p.store.Add(text)
	if err == nil && result.Success && p.keeper != nil {
		err = p.keeper.Keep(key, text)
	}
	if err != nil {
		p.stop(err)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, remark := range slices.Concat(result.Meta.Warnings, result.Meta.Drift) {
		if len(p.remarks) < maxRemarks && !slices.ContainsFunc(p.remarks, func(earlier string) bool { return strings.HasSuffix(earlier, remark) }) {
			p.remarks = append(p.remarks, result.Meta.TemplateID+" on "+result.Meta.URL+": "+remark)
		}
	}
	p.settled[key], p.usedSecrets = kept, p.usedSecrets || result.UsedSecrets
	close(p.pending[key])
	delete(p.pending, key)
}

// distrust has a later run fetch a detail again.
func (p *pool) distrust(key Digest) {
	if p.keeper == nil {
		return
	}
	if err := p.keeper.Keep(key, nil); err != nil {
		p.stop(err)
	}
}

// await returns the data of a run that was claimed, or else its failure. An error ends the whole.
func (p *pool) await(ctx context.Context, key Digest) (data json.RawMessage, failure *engine.FailedRow, err error) {
	p.mu.Lock()
	done := p.pending[key]
	p.mu.Unlock()
	if done != nil {
		select {
		case <-done:
		case <-ctx.Done():
		}
	}
	if ctx.Err() != nil {
		return nil, nil, context.Cause(ctx)
	}
	p.mu.Lock()
	kept := p.settled[key]
	p.mu.Unlock()
	if data, err = p.store.Read(kept); err != nil || len(data) == 0 || data[0] != failedMark {
		return data, nil, err
	}
	err = json.Unmarshal(data[1:], &failure)
	return nil, failure, err
}

// tell gives a result the warnings of details that no other has had, and says whether any used secrets.
func (p *pool) tell(result *engine.Result) {
	p.mu.Lock()
	defer p.mu.Unlock()
	result.Meta.Warnings, p.told = append(result.Meta.Warnings, p.remarks[p.told:]...), len(p.remarks)
	result.UsedSecrets = result.UsedSecrets || p.usedSecrets
}
