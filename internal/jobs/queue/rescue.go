package queue

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"apimemcp/internal/jobs/database"
	"apimemcp/runtime/fault"
)

// Time is counted in the watcher's own heartbeats. So neither clocks that differ, nor a database
// that is down or locked, nor a machine that slept makes a live worker look dead.
const (
	beatEvery = time.Second
	// deadAfter is how many beats a worker may miss.
	deadAfter = 8
	// countEvery is how often ended runs are added to the roll-ups, and the cache of parts is emptied.
	countEvery = 10
	idleAfter  = 10

	// maxLosses keeps a read that kills its worker from killing them all.
	maxLosses = 3
)

// heartbeat is a worker's count of beats, and for how many of ours it has stood still.
type heartbeat struct{ beats, still int64 }

type supervisor struct {
	*worker
	others map[string]heartbeat
	idle   int
}

func (w *worker) beat(ctx context.Context) error {
	_, err := w.db.ExecContext(ctx, "INSERT INTO queue_workers VALUES ($1, 1) ON CONFLICT (id) DO UPDATE SET beats = queue_workers.beats + 1", w.id)
	return err
}

func (w *worker) deregister(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	if err := w.removeWorker(ctx, w.id); err != nil {
		return err
	}
	return w.tidy(ctx)
}

func (w *worker) supervise(ctx context.Context) {
	watcher := supervisor{worker: w}
	for count := 0; pause(ctx, beatEvery); count++ {
		limited, cancel := context.WithTimeout(ctx, 30*time.Second)
		if err := watcher.look(limited, count); errors.Is(err, database.ErrNewer) {
			w.stop()
		} else if err != nil && ctx.Err() == nil {
			w.log.Warn("the queue's database does not answer", "error", err)
			// The others get their full time to come back.
			watcher.others = nil
		}
		cancel()
	}
}

func (w *supervisor) look(ctx context.Context, count int) error {
	if err := w.beat(ctx); err != nil {
		return err
	}
	if err := w.stopCancelled(ctx); err != nil {
		return err
	}
	if err := w.leaveIfIdle(ctx); err != nil {
		return err
	}
	// Jobs may have been lost before this worker started, or while the database was away.
	if w.others == nil {
		if err := w.replaceLostJobs(ctx); err != nil {
			return err
		}
	}
	if err := w.removeDeadWorkers(ctx); err != nil || count%countEvery != 0 {
		return err
	}
	w.parts.Clear()
	return w.history.Count(ctx)
}

func (w *supervisor) stopCancelled(ctx context.Context) error {
	ids, err := database.All(ctx, w.db, database.ScanText, "SELECT id FROM queue_tasks WHERE state = 'running' AND cancelled")
	for _, id := range ids {
		if cancel, ok := w.cancels.Load(id); ok {
			cancel.(context.CancelFunc)()
		}
	}
	return err
}

func (w *supervisor) leaveIfIdle(ctx context.Context) error {
	if !w.LeaveIdle {
		return nil
	}
	busy, err := HasRuns(ctx, w.db)
	if w.idle++; err != nil || busy {
		w.idle = 0
	} else if w.idle >= idleAfter {
		w.stop()
	}
	return err
}

func (w *supervisor) removeDeadWorkers(ctx context.Context) error {
	now := map[string]heartbeat{}
	// A worker that was taken for dead, came back and then died may have tasks but no row.
	ids, err := database.All(ctx, w.db, func(rows *sql.Rows) (id string, err error) {
		var seen heartbeat
		err = rows.Scan(&id, &seen.beats)
		if last, known := w.others[id]; known && last.beats == seen.beats {
			seen.still = last.still + 1
		}
		now[id] = seen
		return id, err
	}, `SELECT id, beats FROM queue_workers
		UNION SELECT worker, 0 FROM queue_tasks WHERE state = 'running' AND worker NOT IN (SELECT id FROM queue_workers)`)
	if err != nil {
		return err
	}
	w.others = now
	for _, id := range ids {
		if now[id].still < deadAfter {
			continue
		}
		w.log.Warn("a worker is gone, so its runs are taken over", "worker", id)
		if err := w.removeWorker(ctx, id); err != nil {
			return err
		}
	}
	return nil
}

// removeWorker also settles what it was running, and what it had only fetched.
func (q *Queue) removeWorker(ctx context.Context, worker string) error {
	ids, err := database.All(ctx, q.db, database.ScanText, "SELECT id FROM queue_tasks WHERE state = 'running' AND worker = $1", worker)
	if err == nil {
		err = q.replaceLostJobs(ctx)
	}
	if err != nil {
		return err
	}
	return q.Transact(ctx, func(tx *Tx) error {
		tasks, err := tx.lockTasks(ctx, ids)
		if err == nil {
			err = tx.takeOver(ctx, slices.DeleteFunc(tasks, func(t *Task) bool { return t.worker != worker }))
		}
		if err != nil {
			return err
		}
		return tx.exec(ctx, "DELETE FROM queue_workers WHERE id = $1", worker)
	})
}

func (tx *Tx) takeOver(ctx context.Context, tasks []*Task) error {
	var endings []ending
	for _, task := range tasks {
		task.losses++
		switch isRun := task.result == nil; {
		case isRun && task.MayWrite:
			endings = append(endings, task.failure(fault.New(fault.OutcomeUnknown,
				"The worker died during the run. The template may write, and what it did may have taken effect; check before running it again.")))
		case isRun && task.cancelled:
			endings = append(endings, cancellation(task))
		case isRun && task.losses >= maxLosses:
			endings = append(endings, task.failure(fault.New(fault.OutcomeUnknown,
				"%d workers died during this run, so it is not tried again. It only reads; see whether the page exhausts their memory.", maxLosses)))
		default:
			if err := tx.putBack(ctx, task, 0); err != nil {
				return err
			}
		}
	}
	return tx.end(ctx, endings)
}

// replaceLostJobs gives a new job to each ready task for which none is waiting, sooner than River's rescuer would.
// If a live worker has just fetched the old one, the second to arrive does nothing.
func (q *Queue) replaceLostJobs(ctx context.Context) error {
	ids, err := database.All(ctx, q.db, database.ScanText, `SELECT id FROM queue_tasks WHERE state = 'ready'
		EXCEPT SELECT args ->> 'run' FROM river_job WHERE state = 'available'`)
	if err != nil || len(ids) == 0 {
		return err
	}
	return q.Transact(ctx, func(tx *Tx) (err error) {
		tx.ready, err = tx.tasks(ctx, ids)
		return err
	})
}

// heartbeats changes whenever a worker's heart beats.
func (q *Queue) heartbeats(ctx context.Context) (beats int64, err error) {
	err = q.db.QueryRowContext(ctx, "SELECT COALESCE(SUM(beats), 0) FROM queue_workers").Scan(&beats)
	return beats, err
}
