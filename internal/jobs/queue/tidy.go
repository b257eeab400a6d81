package queue

import (
	"context"
	"time"

	"github.com/riverqueue/river"
)

// tidyArgs is the job that River's leader adds each minute, so that one worker tidies for all.
type tidyArgs struct{}

func (tidyArgs) Kind() string { return "tidy" }

func tidyEachMinute() *river.PeriodicJob {
	return river.NewPeriodicJob(river.PeriodicInterval(time.Minute), func() (river.JobArgs, *river.InsertOpts) {
		return tidyArgs{}, &river.InsertOpts{MaxAttempts: 1}
	}, nil)
}

// tidy deletes what nothing needs any more.
func (q *Queue) tidy(ctx context.Context) error {
	return q.Transact(ctx, func(tx *Tx) error {
		if err := tx.lockParts(ctx); err != nil {
			return err
		}
		if err := tx.exec(ctx, "DELETE FROM queue_parts WHERE hash NOT IN (SELECT template FROM queue_tasks UNION SELECT shared FROM queue_tasks)"); err != nil {
			return err
		}
		if err := tx.expireBatches(ctx); err != nil {
			return err
		}
		return tx.exec(ctx, "DELETE FROM queue_hosts WHERE host IN (SELECT host FROM queue_hosts WHERE next_start < $1 AND paused_until < $1"+q.db.SkipLocked()+")",
			tx.now)
	})
}
