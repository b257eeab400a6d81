package queue

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"apimemcp/runtime/engine"
)

// How long the results of a batch are kept.
const (
	keepUncollected = 7 * 24 * time.Hour
	keepCollected   = time.Hour
)

const (
	batchPrefix = "batch-"
	// partSize is how many items are added in one transaction.
	partSize = 500
)

// NewBatchID names a batch.
func NewBatchID() string { return batchPrefix + engine.NewRunID() }

// IsBatchID tells a batch's id from a run's.
func IsBatchID(id string) bool { return strings.HasPrefix(id, batchPrefix) }

// Item is one run of a batch.
type Item struct {
	// Label comes back with the result.
	Label []byte
	Job   Job
	// Failure is the result of an item that cannot be run.
	Failure *engine.Result
}

// AddBatch queues all the items, or refuses them all, and calls accepted once that is decided.
// Workers start on the first items while the rest are added.
func (q *Queue) AddBatch(ctx context.Context, id string, items []Item, accepted func()) error {
	q.length.forget()
	err := q.Transact(ctx, func(tx *Tx) error {
		if err := tx.checkRoom(ctx, len(items)); err != nil {
			return err
		}
		return tx.exec(ctx, "INSERT INTO queue_batches VALUES ($1, $2, 0, "+q.after(keepUncollected)+")", id, len(items))
	})
	if err != nil {
		return err
	}
	accepted()
	// An interruption must not leave half a batch.
	ctx, added := context.WithoutCancel(ctx), 0
	for part := range slices.Chunk(items, partSize) {
		if err := q.Transact(ctx, func(tx *Tx) error { return tx.addItems(ctx, id, added, part) }); err != nil {
			return fmt.Errorf("only the first %d of %d items are known to be queued: %w", added, len(items), err)
		}
		if added += len(part); added < len(items) {
			q.betweenParts(ctx, added/partSize)
		}
	}
	return nil
}

// after is SQL for the time that is so long from now.
func (q *Queue) after(duration time.Duration) string {
	return fmt.Sprintf("%s * 1000 + %d", q.db.Now(), duration.Microseconds())
}

func (q *Queue) betweenParts(ctx context.Context, done int) {
	if !q.db.IsPostgres() {
		// SQLite gives its lock to whoever asks while it is free, so others need a gap to get a turn.
		time.Sleep(5 * time.Millisecond)
	} else if doubled := done&(done-1) == 0; doubled {
		// Workers would otherwise plan for an empty table, and scan it whole.
		_, _ = q.db.ExecContext(ctx, "ANALYZE (SKIP_LOCKED) queue_tasks")
	}
}

func (tx *Tx) addItems(ctx context.Context, batch string, first int, items []Item) error {
	var tasks []*Task
	var results []any
	used := parts{}
	for i, item := range items {
		if item.Failure == nil {
			task := used.newTask(engine.NewRunID(), item.Job)
			task.Batch, task.Place, task.Label = batch, first+i, item.Label
			tasks = append(tasks, task)
			continue
		}
		packed, err := tx.queue.codec.packResult(item.Failure)
		if err != nil {
			return err
		}
		results = append(results, batch, first+i, item.Label, packed)
	}
	if err := tx.insertResults(ctx, results); err != nil {
		return err
	}
	if err := tx.insert(ctx, tasks, used); err != nil {
		return err
	}
	return tx.exec(ctx, "UPDATE queue_batches SET added = $2 WHERE id = $1", batch, first+len(items))
}

func (tx *Tx) insertResults(ctx context.Context, values []any) error {
	return tx.execRows(ctx, "INSERT INTO queue_results VALUES %s", 4, values)
}

// expireBatches counts the time from when a batch's last run ended.
func (tx *Tx) expireBatches(ctx context.Context) error {
	err := tx.exec(ctx, "UPDATE queue_batches SET expires = $1 WHERE id IN (SELECT batch FROM queue_tasks)", tx.now+keepUncollected.Microseconds())
	if err == nil {
		err = tx.exec(ctx, "DELETE FROM queue_results WHERE batch IN (SELECT id FROM queue_batches WHERE expires < $1)", tx.now)
	}
	if err != nil {
		return err
	}
	return tx.exec(ctx, "DELETE FROM queue_batches WHERE expires < $1", tx.now)
}
