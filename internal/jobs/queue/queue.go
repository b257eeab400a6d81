// Package queue holds runs until a worker makes them, in any process that shares the database.
//
// A task is the row of one run. Once its host has room, River gets a job that takes it to a worker.
// A job may arrive twice, so only the worker whose claim is on the task may run it or end it.
package queue

import (
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"

	"apimemcp/internal/jobs/database"
	"apimemcp/internal/jobs/runs"
)

// Queue is safe for concurrent use.
type Queue struct {
	db      *database.DB
	history *runs.Store
	codec   Codec
	log     *slog.Logger

	driver   riverdriver.Driver[*sql.Tx]
	inserter *river.Client[*sql.Tx]
	wakeups  chan struct{}
	length   length
}

// Open makes River's tables if they are missing.
func Open(ctx context.Context, db *database.DB, history *runs.Store, codec Codec, log *slog.Logger) (*Queue, error) {
	q := &Queue{db: db, history: history, codec: codec, log: log, wakeups: make(chan struct{}, 1)}
	if err := q.openRiver(ctx); err != nil {
		return nil, fmt.Errorf("cannot open the queue in %s: %w", db.Name, err)
	}
	return q, nil
}

// Tx is a transaction that changes the queue.
type Tx struct {
	*sql.Tx
	queue *Queue
	// now is when the locks were had, by the database's clock, on which all machines agree.
	now int64
	// freed has the hosts at which there may be room.
	freed map[string]bool
	// ready has the tasks that need a job in River.
	ready    []*Task
	onCommit []func()
}

// Transact commits what work did, unless it fails.
func (q *Queue) Transact(ctx context.Context, work func(*Tx) error) error {
	return q.transact(ctx, q.db.Transact, work)
}

func (q *Queue) transact(ctx context.Context, within func(context.Context, func(*sql.Tx) error) error, work func(*Tx) error) error {
	tx := &Tx{queue: q, freed: map[string]bool{}}
	err := within(ctx, func(inner *sql.Tx) error {
		tx.Tx = inner
		if err := work(tx); err != nil {
			return err
		}
		return tx.dispatch(ctx)
	})
	if err != nil {
		return err
	}
	if len(tx.ready) > 0 {
		q.wake()
	}
	for _, committed := range tx.onCommit {
		committed()
	}
	return nil
}

func (tx *Tx) exec(ctx context.Context, statement string, args ...any) error {
	_, err := tx.ExecContext(ctx, statement, args...)
	return err
}

// pause is false if ctx ended first.
func pause(ctx context.Context, duration time.Duration) bool {
	select {
	case <-time.After(duration):
		return true
	case <-ctx.Done():
		return false
	}
}
