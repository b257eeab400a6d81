package dataset

import (
	"context"
	"crypto/sha256"
	"strings"

	"apimemcp/runtime/batch"
	"apimemcp/runtime/engine"
)

// Digest stands for a text in the sets that may grow to millions.
type Digest [12]byte

// DigestOf is the same in every process.
func DigestOf(texts ...string) Digest {
	sum := sha256.Sum256([]byte(strings.Join(texts, "\x00")))
	return Digest(sum[:])
}

// details makes the runs of followed templates, for a list and all the lists beneath it.
type details struct {
	*pool
	engine *engine.Engine
	read   Reader
	pace   batch.Options
}

func newDetails(found *pool, runs *engine.Engine, options Options) *details {
	pace := options.Pace
	if pace.Hosts == nil {
		pace.Hosts = batch.NewHosts(batch.DefaultHostConcurrency, batch.DefaultHostRate)
	}
	return &details{pool: found, engine: runs, read: options.reader(runs), pace: pace}
}

// fetch makes the runs that arrive for a follower, until its items are closed.
func (d *details) fetch(ctx context.Context, f *follower) error {
	options := d.pace
	options.Template, options.Request, options.Unordered = f.followed, engine.Request{}, true
	arriving := func(yield func(batch.Item, error) bool) {
		for item := range f.items {
			if !yield(item, nil) {
				return
			}
		}
	}
	run := func(ctx context.Context, request engine.Request) *engine.Result {
		if f.inherit(&request); f.followed.Follow == nil {
			return d.read(ctx, f.followed, request)
		}
		return newList(d, f.followed, request, Options{}).run(ctx, d.read)
	}
	return batch.Run(ctx, arriving, options, run, func(item batch.Item, result *engine.Result) error {
		d.settle(f.keyOf(item), result)
		return nil
	})
}
