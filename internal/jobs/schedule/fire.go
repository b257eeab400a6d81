package schedule

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"apimemcp/internal/jobs/database"
	"apimemcp/runtime/engine"
)

// DefaultTick is how late a firing or an edit of jobs.json may be noticed. Asking the clock each
// time, where a timer would be set, also gets a machine that has slept right.
const DefaultTick = time.Second

// Run fires schedules and delivers their notices until ctx ends.
func (k *Keeper) Run(ctx context.Context) {
	defer k.deliveries.Wait()
	var logged string
	for ticks := time.Tick(k.Tick); ; {
		if err := k.tick(ctx); err == nil {
			logged = ""
		} else if ctx.Err() == nil && err.Error() != logged {
			logged = err.Error()
			k.Log.Warn("schedules", "error", err)
		}
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
	}
}

// tick does what is due. It makes no database for a workspace without schedules.
func (k *Keeper) tick(ctx context.Context) error {
	failures := []error{k.follow(ctx)}
	if !k.Database.Exists() {
		return failures[0]
	}
	db, err := k.Database.Open(ctx)
	if err != nil {
		return err
	}
	now := k.Now()
	due, err := selectRows(ctx, db, "wake_at <= $1 ORDER BY wake_at", now.UnixMilli())
	failures = append(failures, err)
	for _, r := range due {
		// One step for each reading of the row. The next tick takes the other.
		step := k.startDelivery
		if r.firesAt() <= now.UnixMilli() {
			step = k.fire
		}
		if err := step(ctx, db, r); err != nil && !errors.Is(err, errOvertaken) {
			failures = append(failures, fmt.Errorf("schedule %s: %w", r.job.ID, err))
		}
	}
	return errors.Join(failures...)
}

// fire queues a run and moves the schedule on, both or neither.
func (k *Keeper) fire(ctx context.Context, db *database.DB, r *row) error {
	if r.plan(k.Now()) != nil {
		return r.save(ctx, db)
	}
	r.RunningSubject = r.job.subject()
	data, err := r.packed(ctx, db)
	if err != nil {
		return err
	}
	packed := Packed{Data: data}
	if data == nil {
		var refusal error
		if packed, refusal = k.pack(ctx, r); refusal != nil {
			return k.failToStart(ctx, db, r, refusal)
		}
	}
	return k.Host.Start(ctx, r.job.ID, packed.Data, func(tx *sql.Tx, runID string) error {
		r.Running = runID
		return r.save(ctx, tx)
	})
}

func (k *Keeper) failToStart(ctx context.Context, db *database.DB, r *row, refusal error) error {
	result := engine.Failure(r.job.TemplateID, r.job.TargetURL, refusal)
	err := db.Transact(ctx, func(tx *sql.Tx) error {
		if err := k.judge(ctx, tx, r, result); err != nil {
			return err
		}
		return r.save(ctx, tx)
	})
	if err == nil {
		k.Host.Record(ctx, r.owner(), r.job.ID, result)
	}
	return err
}

// IsGone reports whether a schedule is known to have been cancelled, or taken out of jobs.json.
func (k *Keeper) IsGone(ctx context.Context, jobID string) bool {
	db, err := k.Database.Open(ctx)
	if err != nil {
		return false
	}
	found, err := selectRows(ctx, db, "id = $1", jobID)
	return err == nil && (len(found) == 0 || found[0].RemovedAt != 0)
}

// Ended takes the result of a schedule's run. Hearing of it again changes nothing.
func (k *Keeper) Ended(ctx context.Context, jobID string, result *engine.Result) error {
	db, err := k.Database.Open(ctx)
	if err != nil {
		return err
	}
	return revise(ctx, db, jobID, func(tx *sql.Tx, r *row) error {
		if r.Running != result.Meta.RunID {
			return nil
		}
		r.Running = ""
		return k.judge(ctx, tx, r, result)
	})
}
