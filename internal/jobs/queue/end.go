package queue

import (
	"context"
	"slices"
	"time"

	"apimemcp/internal/jobs/database"
	"apimemcp/internal/jobs/runs"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
)

// ending is a run with its final result.
type ending struct {
	task   *Task
	result *engine.Result
	// draft has the input to show, and the request that lets a run that lacks input be resumed.
	draft runs.Draft
}

// end records final results. A tagged task stays, as a notice that a worker has to deliver.
func (tx *Tx) end(ctx context.Context, endings []ending) error {
	if len(endings) == 0 {
		return nil
	}
	var gone []*Task
	var results []any
	var outcomes []runs.Outcome
	for _, e := range endings {
		task := e.task
		tx.freed[task.host] = true
		// The items of a batch that never started would only push real runs out of the history.
		if task.Batch == "" || task.attempts > 0 {
			run := runs.Run{ID: task.ID, EndUser: task.EndUser, TemplateID: task.TemplateID, URL: task.URL, Input: e.draft.Input, MayWrite: task.MayWrite}
			outcomes = append(outcomes, runs.Outcome{Draft: runs.Draft{Run: run, Request: e.draft.Request}, Result: e.result})
		}
		if task.Tag == "" {
			gone = append(gone, task)
		}
		if task.Tag == "" && task.Batch == "" {
			continue
		}
		packed, err := tx.queue.codec.packResult(e.result)
		if err != nil {
			return err
		}
		if task.Batch != "" {
			results = append(results, task.Batch, task.Place, task.Label, packed)
			continue
		}
		tx.ready = append(tx.ready, task)
		err = tx.exec(ctx, `UPDATE queue_tasks SET state = 'ready', result = $2, host_interval = 0,
			attempts = 0, losses = 0, not_before = 0, worker = '', claim = '', cancelled = FALSE WHERE id = $1`, task.ID, packed)
		if err != nil {
			return err
		}
	}
	if err := tx.insertResults(ctx, results); err != nil {
		return err
	}
	if err := tx.remove(ctx, gone); err != nil {
		return err
	}
	committed, err := tx.queue.history.End(ctx, tx.Tx, outcomes...)
	tx.onCommit = append(tx.onCommit, committed)
	return err
}

func (tx *Tx) remove(ctx context.Context, tasks []*Task) error {
	return tx.execFor(ctx, tasks, "DELETE FROM queue_tasks WHERE id IN %s")
}

// putBack makes a running task ready again, with a new job. It keeps its place at its host.
func (tx *Tx) putBack(ctx context.Context, task *Task, delay time.Duration) error {
	err := tx.exec(ctx, "UPDATE queue_tasks SET state = 'ready', worker = '', claim = '', losses = $2, not_before = $3 WHERE id = $1",
		task.ID, task.losses, tx.now+delay.Microseconds())
	if err != nil {
		return err
	}
	tx.ready = append(tx.ready, task)
	return tx.moved(ctx, task, runs.Running, runs.Queued)
}

// moved tells the history, which has no item of a batch before it ends.
func (tx *Tx) moved(ctx context.Context, task *Task, from, to runs.State) error {
	if task.Batch != "" || task.result != nil {
		return nil
	}
	return runs.Move(ctx, tx, task.ID, from, to)
}

func cancellation(task *Task) ending {
	return task.failure(fault.New(fault.Cancelled, "The run was cancelled."))
}

// Cancel ends a run, or every run of a batch. One that has started is stopped by its worker within
// a second or so. It reports whether the queue had any.
func (q *Queue) Cancel(ctx context.Context, id, endUser string) (found bool, err error) {
	column := "id"
	if IsBatchID(id) {
		column = "batch"
	}
	// From the back, so that cancelling one does not let the next out of line.
	ids, err := database.All(ctx, q.db, database.ScanText, "SELECT id FROM queue_tasks WHERE "+column+" = $1 ORDER BY turn DESC", id)
	if err != nil {
		return false, err
	}
	for part := range slices.Chunk(ids, maxParameters) {
		err := q.Transact(ctx, func(tx *Tx) error {
			tasks, err := tx.lockTasks(ctx, part)
			tasks = slices.DeleteFunc(tasks, func(t *Task) bool { return t.result != nil || t.EndUser != endUser })
			if err != nil || len(tasks) == 0 {
				return err
			}
			found = true
			return tx.cancel(ctx, tasks)
		})
		if err != nil {
			return found, err
		}
	}
	return found, nil
}

func (tx *Tx) cancel(ctx context.Context, tasks []*Task) error {
	var started []*Task
	var endings []ending
	for _, task := range tasks {
		if task.state == running {
			started = append(started, task)
		} else {
			endings = append(endings, cancellation(task))
		}
	}
	if err := tx.execFor(ctx, started, "UPDATE queue_tasks SET cancelled = TRUE WHERE id IN %s"); err != nil {
		return err
	}
	return tx.end(ctx, endings)
}
