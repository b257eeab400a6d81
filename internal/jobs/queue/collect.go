package queue

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"apimemcp/internal/jobs/database"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
)

// Collector receives a batch.
type Collector struct {
	Total func(items int)
	// Emit is given each result, in the order of the items.
	Emit func(label []byte, result *engine.Result) error
	// Note is told why nothing is coming.
	Note func(message string)
}

const (
	collectEvery = 20 * time.Millisecond
	// patience is how long nothing may happen before the collector looks for the cause.
	patience = 3 * time.Second
	// maxReadBytes bounds the results that are held at once, beyond the first.
	maxReadBytes = 16 << 20
)

// Collect gives all of a batch's results from the first, waiting for those still to come.
func (q *Queue) Collect(ctx context.Context, id string, to Collector) error {
	c := collection{Queue: q, Collector: to, id: id}
	if err := c.readBatch(ctx); err != nil {
		return err
	}
	to.Total(c.total)
	for quiet := time.Duration(0); c.next < c.total; {
		results, err := c.read(ctx)
		if err != nil && ctx.Err() == nil {
			c.note("The database does not answer, so this waits for it: " + err.Error())
		}
		if err := c.emit(results); err != nil {
			return err
		}
		if len(results) > 0 {
			quiet, c.noted = 0, ""
		}
		if quiet%patience == 0 && len(results) == 0 && err == nil {
			if err := c.explain(ctx, quiet > 0); err != nil {
				return err
			}
		}
		if len(results) < readAtOnce && c.next < c.total && !pause(ctx, collectEvery) {
			return ctx.Err()
		}
		if len(results) == 0 {
			quiet += collectEvery
		}
	}
	// If this fails, the results are only kept for longer.
	_, _ = q.db.ExecContext(ctx, "UPDATE queue_batches SET expires = "+q.after(keepCollected)+" WHERE id = $1", id)
	return nil
}

type collection struct {
	*Queue
	Collector
	id                 string
	total, added, next int
	beats              int64
	noted              string
}

func (c *collection) note(message string) {
	if c.noted == "" {
		c.Note(message)
	}
	c.noted = message
}

func (c *collection) readBatch(ctx context.Context) error {
	err := c.db.QueryRowContext(ctx, "SELECT total, added FROM queue_batches WHERE id = $1", c.id).Scan(&c.total, &c.added)
	if errors.Is(err, sql.ErrNoRows) {
		return NoSuchBatch(c.id)
	}
	return err
}

// NoSuchBatch is the error for an id that cannot be collected.
func NoSuchBatch(id string) error {
	return fault.New(fault.InvalidInput,
		"There is no batch %.60q in this database. Results are kept for 7 days, or for an hour once they have all been collected.", id)
}

// explain compares the batch and the workers with its last look, if judge is set.
func (c *collection) explain(ctx context.Context, judge bool) error {
	added := c.added
	switch err := c.readBatch(ctx); {
	case fault.CodeOf(err) == fault.InvalidInput:
		return err
	case err == nil && judge && c.added == added && c.next == added:
		return fmt.Errorf("Only the first %d of %d items are queued. Unless the command that adds them is still running, the rest will not run.", added, c.total)
	}
	c.watchWorkers(ctx, judge)
	return nil
}

// watchWorkers leaves a database that is away to the next read.
func (c *collection) watchWorkers(ctx context.Context, judge bool) {
	beats, err := c.heartbeats(ctx)
	if err == nil && judge && beats == c.beats {
		c.note("No worker is running, so the batch waits. Start one with `apimemcp worker`.")
	}
	c.beats = beats
}

const readAtOnce = 512

type storedResult struct{ label, result []byte }

// read returns the next results, as far as the first that is missing.
func (c *collection) read(ctx context.Context) ([]storedResult, error) {
	end, held := c.next, 0
	_, err := database.All(ctx, c.db, func(rows *sql.Rows) (place int, err error) {
		var size int
		if err = rows.Scan(&place, &size); place == end && held < maxReadBytes {
			end, held = end+1, held+size
		}
		return place, err
	}, "SELECT place, length(result) FROM queue_results WHERE batch = $1 AND place >= $2 ORDER BY place LIMIT $3", c.id, c.next, readAtOnce)
	if err != nil || end == c.next {
		return nil, err
	}
	results, err := database.All(ctx, c.db, func(rows *sql.Rows) (stored storedResult, err error) {
		err = rows.Scan(&stored.label, &stored.result)
		return stored, err
	}, "SELECT label, result FROM queue_results WHERE batch = $1 AND place >= $2 AND place < $3 ORDER BY place", c.id, c.next, end)
	if err != nil {
		return nil, err
	}
	return results, nil
}

func (c *collection) emit(results []storedResult) error {
	for _, stored := range results {
		result, err := c.codec.unpackResult(stored.result)
		if err != nil {
			return err
		}
		if err := c.Emit(stored.label, result); err != nil {
			return err
		}
		c.next++
	}
	return nil
}
