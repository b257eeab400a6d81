package dataset

import (
	"context"
	"sync"

	"apimemcp/runtime/batch"
)

// Group is the runs of a batch or a crawl, which get each detail once between them. Their data comes back whole.
type Group struct {
	pool   *pool
	report func(batch.Progress)

	mu sync.Mutex
	// rows counts those that the lists have completed, which is long before their items are.
	rows  int
	items batch.Progress
}

// Together returns the context for the runs of a group, which must be closed. report gets one call at a time, and may be nil.
func Together(ctx context.Context, total int, report func(batch.Progress)) (context.Context, *Group) {
	options, group := OptionsOf(ctx), &Group{report: report, items: batch.Progress{Total: total}}
	ctx, group.pool = newPool(ctx, options.Keeper)
	return With(ctx, Options{Pace: options.Pace, Elsewhere: options.Elsewhere, group: group}), group
}

// Advance reports the progress of the items, with the total that Together was given.
func (g *Group) Advance(to batch.Progress) {
	g.mu.Lock()
	defer g.mu.Unlock()
	to.Total = g.items.Total
	g.items = to
	g.show()
}

func (g *Group) addRow() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.rows++
	g.show()
}

func (g *Group) show() {
	if shown := g.items; g.report != nil {
		shown.Rows = max(shown.Rows, g.rows)
		g.report(shown)
	}
}

// Close is for when its runs have ended.
func (g *Group) Close() { g.pool.close() }
