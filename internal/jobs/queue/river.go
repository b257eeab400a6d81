package queue

import (
	"context"
	"database/sql"
	"log/slog"
	"slices"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"
)

const (
	// fetchInterval bounds the wait for a job that was snoozed, or on SQLite added by another process.
	fetchInterval = 200 * time.Millisecond
	// longestSnooze stays under five seconds, past which only River's leader could wake the job.
	longestSnooze = 4 * time.Second
)

// riverArgs is all that River stores, and it stores it readable.
type riverArgs struct {
	Run string `json:"run"`
}

func (riverArgs) Kind() string { return "run" }

func (q *Queue) openRiver(ctx context.Context) (err error) {
	if q.db.IsPostgres() {
		q.driver = riverdatabasesql.NewWithPgxListener(q.db.DB, q.db.Pool)
	} else {
		q.driver = wakeupDriver{riversqlite.New(q.db.DB), q.wakeups}
	}
	migrator, err := rivermigrate.New(q.driver, &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	err = q.db.Exclusively(ctx, func() error {
		_, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
		return err
	})
	if err != nil {
		return err
	}
	q.inserter, err = river.NewClient(q.driver, q.riverConfig())
	return err
}

func (q *Queue) riverConfig() *river.Config {
	return &river.Config{
		Logger: slog.New(warningsOnly{q.log.Handler()}),
		// The default of 100 ms would allow a worker ten rounds of jobs a second.
		FetchCooldown: time.Millisecond, FetchPollInterval: fetchInterval,
		// A run has its own time limit, and only its task knows whether it may be tried again.
		JobTimeout: -1, MaxAttempts: 1,
		// Heartbeats rescue a dead worker's tasks. This only clears away the jobs that it held.
		RescueStuckJobsAfter:        15 * time.Minute,
		CompletedJobRetentionPeriod: time.Minute, DiscardedJobRetentionPeriod: time.Hour, CancelledJobRetentionPeriod: time.Hour,
	}
}

// handOver gives River a job for each task that became ready.
func (tx *Tx) handOver(ctx context.Context) error {
	for tasks := range slices.Chunk(tx.ready, 500) {
		jobs := make([]river.InsertManyParams, len(tasks))
		for i, task := range tasks {
			jobs[i] = river.InsertManyParams{Args: riverArgs{task.ID}, InsertOpts: &river.InsertOpts{Priority: 1}}
			if task.Batch != "" {
				jobs[i].InsertOpts.Priority = 2
			}
		}
		if _, err := tx.queue.inserter.InsertManyFastTx(ctx, tx.Tx, jobs); err != nil {
			return err
		}
	}
	return nil
}

// wake has this process's worker look for jobs now.
func (q *Queue) wake() {
	select {
	case q.wakeups <- struct{}{}:
	default:
	}
}

// wakeupDriver replaces the notifications of River's SQLite driver. That reads a table twenty times
// a second, which is too often for an idle worker and too seldom for one that feeds itself.
type wakeupDriver struct {
	*riversqlite.Driver
	wakeups <-chan struct{}
}

var _ riverdriver.Driver[*sql.Tx] = wakeupDriver{}

func (wakeupDriver) SupportsListenNotify() bool { return false }

func (d wakeupDriver) GetListener(params *riverdriver.GetListenenerParams) riverdriver.Listener {
	return wakeupListener{d.Driver.GetListener(params), d.wakeups}
}

type wakeupListener struct {
	riverdriver.Listener
	wakeups <-chan struct{}
}

func (l wakeupListener) WaitForNotification(ctx context.Context) (*riverdriver.Notification, error) {
	select {
	case <-l.wakeups:
		return &riverdriver.Notification{Topic: "river_insert", Payload: `{"queue":"` + river.QueueDefault + `"}`}, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// warningsOnly drops River's running commentary.
type warningsOnly struct{ slog.Handler }

func (warningsOnly) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }
