package queue

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"
)

const (
	// fetchInterval bounds the wait for a job that was snoozed, or added by another process.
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
	q.driver = wakeupDriver{riversqlite.New(q.db.DB), q.wakeups}
	if q.db.IsPostgres() {
		q.driver = wakeupDriver{riverdatabasesql.New(q.db.DB), q.wakeups}
	}
	if err := q.migrateRiver(ctx); err != nil {
		return err
	}
	q.inserter, err = river.NewClient(q.driver, q.riverConfig())
	return err
}

func (q *Queue) migrateRiver(ctx context.Context) error {
	migrator, err := rivermigrate.New(q.driver, &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	if found, err := migrator.Validate(ctx, nil); err == nil && found.OK {
		return nil
	}
	return q.db.Exclusively(ctx, func() error {
		_, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
		return err
	})
}

func (q *Queue) riverConfig() *river.Config {
	return &river.Config{
		Logger: slog.New(warningsOnly{q.log.Handler()}),
		// The default of 100 ms would allow a worker ten rounds of jobs a second.
		FetchCooldown: time.Millisecond, FetchPollInterval: fetchInterval,
		// River delivers a job again that has not ended after a minute. That frees one that it lost, and a run that
		// is only long keeps its claim and its own time limit.
		JobTimeout: time.Minute, RescueStuckJobsAfter: time.Minute, JobStuckThreshold: 24 * time.Hour,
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

// warningsOnly drops River's running commentary.
type warningsOnly struct{ slog.Handler }

func (warningsOnly) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }
