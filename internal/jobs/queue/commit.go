package queue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"apimemcp/internal/jobs/runs"
	"apimemcp/runtime/batch"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
)

// transition asks to start a task, or with a report to settle it. Made twice, it has the effect of
// once, since the answer to a commit can be lost.
type transition struct {
	id, claim string
	report    *report
	answer    chan answer
}

// report is what became of an attempt.
type report struct {
	// result is nil for a notice.
	result *engine.Result
	draft  runs.Draft
	// unfinished is set if the worker stopped first, or could not deliver the notice.
	unfinished bool
}

type answer struct {
	// task is set if it is the asker's to run, after wait.
	task *Task
	// again says to ask for a start once more, after wait.
	again bool
	wait  time.Duration
	err   error
}

// commitLoop makes all the transitions that are waiting in one transaction, so the busier a worker is, the
// less each run costs.
func (w *worker) commitLoop(ctx context.Context) {
	for first := range w.transitions {
		// Those whom the last commit has just woken may be about to ask.
		runtime.Gosched()
		for group := []*transition{first}; len(group) > 0; group = w.commit(ctx, group) {
			for len(w.transitions) > 0 {
				group = append(group, <-w.transitions)
			}
		}
	}
}

// commit answers the first transition, and each other whose host is free. It returns the rest.
func (w *worker) commit(ctx context.Context, group []*transition) (postponed []*transition) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	var made *groupCommit
	do := func(durable bool) func(*Tx) error {
		return func(tx *Tx) error {
			made = &groupCommit{Tx: tx, worker: w.id, answers: map[*transition]answer{}, durable: durable}
			return made.do(ctx, group)
		}
	}
	err := w.Transact(ctx, do(w.db.IsPostgres()))
	if errors.Is(err, errNotDurable) {
		err = w.transact(ctx, w.db.Durably, do(true))
	}
	for _, t := range group {
		switch {
		case err == nil && made.busy[t.id]:
			postponed = append(postponed, t)
		case err == nil:
			t.answer <- made.answers[t]
		case len(group) > 1 && ctx.Err() == nil:
			// One result that cannot be stored must not hold up the rest.
			w.commit(ctx, []*transition{t})
		default:
			t.answer <- answer{err: err}
		}
	}
	return postponed
}

// errNotDurable keeps a power cut from undoing the record that a write has started. Other commits
// are spared the sync.
var errNotDurable = errors.New("a write must start in a durable transaction")

// groupCommit is one transaction of commitLoop.
type groupCommit struct {
	*Tx
	worker  string
	answers map[*transition]answer
	durable bool

	// busy has the tasks whose hosts another transaction holds.
	busy    map[string]bool
	hosts   map[string]*pace
	claims  []any
	endings []ending
}

func (r *groupCommit) do(ctx context.Context, group []*transition) error {
	tasks, err := r.read(ctx, group)
	if err != nil {
		return err
	}
	// Reports go first, since one may pause a host. Starts go by turn.
	group = slices.DeleteFunc(slices.Clone(group), func(t *transition) bool { return tasks[t.id] == nil })
	slices.SortFunc(group, func(a, b *transition) int { return cmp.Compare(tasks[a.id].turn, tasks[b.id].turn) })
	for _, t := range group {
		if task := tasks[t.id]; t.report != nil && task.claim == t.claim {
			if err := r.settle(ctx, task, t.report); err != nil {
				return err
			}
		}
	}
	for _, t := range group {
		if t.report == nil {
			if r.answers[t], err = r.start(ctx, tasks[t.id], t.claim); err != nil {
				return err
			}
		}
	}
	err = r.execRows(ctx, `UPDATE queue_tasks SET state = 'running', attempts = attempts + 1, worker = claims.column2, claim = claims.column3
		FROM (VALUES %s) AS claims WHERE id = claims.column1`, 3, r.claims)
	if err != nil {
		return err
	}
	if err := r.savePaces(ctx, r.hosts); err != nil {
		return err
	}
	return r.end(ctx, r.endings)
}

func (r *groupCommit) read(ctx context.Context, group []*transition) (byID map[string]*Task, err error) {
	ids := make([]string, len(group))
	for i, t := range group {
		ids[i] = t.id
	}
	if r.busy, err = r.tryLockTasks(ctx, ids); err != nil {
		return nil, err
	}
	all, err := r.tasks(ctx, slices.DeleteFunc(ids, func(id string) bool { return r.busy[id] }))
	if err != nil {
		return nil, err
	}
	byID = map[string]*Task{}
	for _, task := range all {
		byID[task.ID] = task
	}
	r.hosts, err = r.paces(ctx, hostsOf(all))
	return byID, err
}

func (r *groupCommit) start(ctx context.Context, task *Task, claim string) (answer, error) {
	if task.claim == claim {
		return answer{task: task}, nil
	} else if task.state != ready {
		return answer{}, nil
	}
	wait, booked, err := r.hosts[task.host].book(task, r.now)
	if err != nil {
		task.state, r.endings = running, append(r.endings, task.failure(err))
		return answer{}, nil
	} else if !booked {
		return answer{again: true, wait: wait}, nil
	}
	if task.MayWrite && !r.durable {
		return answer{}, errNotDurable
	}
	task.state, task.attempts = running, task.attempts+1
	r.claims = append(r.claims, task.ID, r.worker, claim)
	if task.interval > 0 {
		r.freed[task.host] = true
	}
	return answer{task: task, wait: wait}, r.moved(ctx, task, runs.Queued, runs.Running)
}

// maxNoticeAttempts is how often a tag is told of an ending, further and further apart, while that
// fails. After that it is told of the failure.
const maxNoticeAttempts = 10

func (r *groupCommit) settle(ctx context.Context, task *Task, made *report) error {
	switch {
	case task.result != nil && made.unfinished:
		return r.putBack(ctx, task, time.Duration(min(task.attempts-1, maxNoticeAttempts))*time.Minute)
	case task.result != nil:
		return r.remove(ctx, []*Task{task})
	case made.unfinished && !task.cancelled:
		return r.putBack(ctx, task, 0)
	}
	result, tries := *made.result, task.attempts-task.losses
	retryIn, pause := batch.Delays(&result, tries)
	r.hosts[task.host].pause(pause, r.now)
	if retryIn > 0 && tries < task.Attempts && pause <= batch.MaxWait && !task.cancelled {
		return r.putBack(ctx, task, retryIn)
	}
	if tries > 1 && !result.Success && result.ErrorCode != fault.Cancelled {
		result.Error += fmt.Sprintf(" It was tried %d times.", tries)
	}
	r.endings = append(r.endings, ending{task, &result, made.draft})
	return nil
}
