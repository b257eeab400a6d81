// Package queue holds runs until a worker makes them, in any process that shares the database.
//
// A task is the truth about one run. River carries it to a worker once its host has room, and may
// do so twice: only the worker whose claim is on the task may run it or end it.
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

// MaxLength is how many runs may be unfinished at once.
const MaxLength = 100_000

// Queue is safe for concurrent use.
type Queue struct {
	db      *database.DB
	history *runs.Store
	codec   Codec
	log     *slog.Logger

	driver   riverdriver.Driver[*sql.Tx]
	inserter *river.Client[*sql.Tx]
	wakeups  chan struct{}
}

// Open makes River's tables if they are missing.
func Open(ctx context.Context, db *database.DB, history *runs.Store, codec Codec, log *slog.Logger) (*Queue, error) {
	q := &Queue{db: db, history: history, codec: codec, log: log, wakeups: make(chan struct{}, 1)}
	if err := q.openRiver(ctx); err != nil {
		return nil, fmt.Errorf("cannot open the queue in %s: %w", db.Name, err)
	}
	return q, nil
}

// Length counts the unfinished runs. It needs no open queue, so an idle server can afford to ask.
func Length(ctx context.Context, db database.Querier) (length int, err error) {
	err = db.QueryRowContext(ctx, "SELECT unfinished FROM queue_totals").Scan(&length)
	return length, err
}

// Tx is a transaction during which nobody else changes the queue.
type Tx struct {
	*sql.Tx
	queue *Queue
	// now is by the database's clock, on which all machines agree.
	now int64
	totals
	// freed has the hosts at which there may be room.
	freed map[string]bool
	// ready has the tasks that need a job in River.
	ready    []*Task
	onCommit []func()
}

type totals struct{ added, unfinished int64 }

// Transact commits what work did, unless it fails.
func (q *Queue) Transact(ctx context.Context, work func(*Tx) error) error {
	return q.transact(ctx, q.db.Transact, work)
}

func (q *Queue) transact(ctx context.Context, within func(context.Context, func(*sql.Tx) error) error, work func(*Tx) error) error {
	tx := &Tx{queue: q, freed: map[string]bool{}}
	err := within(ctx, func(inner *sql.Tx) error {
		tx.Tx = inner
		if err := tx.lock(ctx); err != nil {
			return err
		}
		before := tx.totals
		if err := work(tx); err != nil {
			return err
		}
		if err := tx.dispatch(ctx); err != nil || tx.totals == before {
			return err
		}
		return tx.exec(ctx, "UPDATE queue_totals SET added = $1, unfinished = $2", tx.added, tx.unfinished)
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

func (tx *Tx) lock(ctx context.Context) error {
	if !tx.queue.db.IsPostgres() {
		tx.now = time.Now().UnixMicro()
		return tx.QueryRowContext(ctx, "SELECT added, unfinished FROM queue_totals").Scan(&tx.added, &tx.unfinished)
	}
	// Without the timeout, a machine that vanished while it held the lock would stop the whole fleet.
	return tx.QueryRowContext(ctx, `SELECT added, unfinished, (extract(epoch FROM clock_timestamp()) * 1e6)::bigint,
		set_config('idle_in_transaction_session_timeout', '10s', true) FROM (SELECT * FROM queue_totals FOR UPDATE) locked`,
	).Scan(&tx.added, &tx.unfinished, &tx.now, new(string))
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
