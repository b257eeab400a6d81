package queue

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river"

	"apimemcp/internal/jobs/database"
	"apimemcp/internal/jobs/runs"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
)

// WorkerOptions configure a worker.
type WorkerOptions struct {
	// Concurrency is how many runs it makes at once.
	Concurrency int
	// Grace is how long its runs may go on once it is told to stop.
	Grace time.Duration
	// LeaveIdle has the worker stop once the queue has been empty for a while.
	LeaveIdle bool
	// Run makes one attempt, given the job's Template and Shared. The draft gives the history its Request and Input.
	Run func(ctx context.Context, task *Task, template, shared *Part) (*engine.Result, runs.Draft)
	// OnEnd is told at least once of the end of a run that has a tag.
	OnEnd func(ctx context.Context, tag string, result *engine.Result) error
}

// Part is what many jobs have in common.
type Part struct {
	body    []byte
	decoded atomic.Value
}

// Decode unpacks a part once for all its jobs, which must not change the value.
func Decode[T any](part *Part, codec Codec) (*T, error) {
	if value, ok := part.decoded.Load().(*T); ok {
		return value, nil
	}
	value := new(T)
	if err := codec.Unpack(part.body, value); err != nil {
		return nil, err
	}
	part.decoded.Store(value)
	return value, nil
}

type worker struct {
	*Queue
	WorkerOptions
	id          string
	transitions chan *transition
	// taking ends, by stop too, when the worker takes no more tasks.
	taking context.Context
	stop   context.CancelFunc
	// cancels has a context.CancelFunc for each task that is running here.
	cancels sync.Map
	// parts caches queue_parts for a minute.
	parts sync.Map
}

// Work makes queued runs until ctx ends, the worker is idle or a newer apimemcp upgrades the database.
// It returns once those under way are settled.
func (q *Queue) Work(ctx context.Context, options WorkerOptions) error {
	// The heart beats for as long as a run may be under way, and runs outlast ctx by the grace.
	alive, die := context.WithCancel(context.WithoutCancel(ctx))
	defer die()
	runs, interrupt := context.WithCancel(alive)
	defer interrupt()
	defer context.AfterFunc(ctx, func() {
		q.log.Info("stopping once the runs under way have ended", "limit", options.Grace)
		time.AfterFunc(options.Grace, interrupt)
	})()
	taking, stop := context.WithCancel(ctx)
	defer stop()

	w := &worker{Queue: q, WorkerOptions: options, id: rand.Text(), taking: taking, stop: stop, transitions: make(chan *transition, options.Concurrency)}
	config := q.riverConfig()
	config.ID, config.Workers, config.PeriodicJobs = w.id, river.NewWorkers(), []*river.PeriodicJob{tidyEachMinute()}
	config.Queues = map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: options.Concurrency}}
	river.AddWorker(config.Workers, river.WorkFunc(func(_ context.Context, job *river.Job[riverArgs]) error { return w.work(runs, job.Args.Run) }))
	river.AddWorker(config.Workers, river.WorkFunc(func(ctx context.Context, _ *river.Job[tidyArgs]) error { return q.tidy(ctx) }))
	client, err := river.NewClient(q.driver, config)
	if err != nil {
		return err
	}
	if err := w.beat(ctx); err != nil {
		return err
	}
	q.log.Info("working the queue", "database", q.db.Name)
	var background sync.WaitGroup
	background.Go(func() { w.commitLoop(alive) })
	background.Go(func() { w.supervise(alive) })
	if err = client.Start(taking); err == nil {
		<-client.Stopped()
	}
	close(w.transitions)
	die()
	background.Wait()
	return errors.Join(err, w.deregister(context.WithoutCancel(ctx)))
}

// work makes one attempt at a task. A long wait for its moment is left to River.
func (w *worker) work(ctx context.Context, id string) error {
	for waited := time.Duration(0); w.taking.Err() == nil; {
		asked := transition{id: id, claim: rand.Text()}
		got := w.submit(ctx, asked)
		if got.task != nil {
			asked.report = w.attempt(ctx, got.task, got.wait)
			return w.submit(ctx, asked).err
		}
		if !got.again {
			return got.err
		}
		if waited += got.wait; got.wait > fetchInterval || waited > 5*fetchInterval {
			return river.JobSnooze(min(got.wait, longestSnooze))
		}
		pause(ctx, got.wait)
	}
	return river.JobSnooze(0)
}

// submit waits out a database that is down, for as long as the worker lives.
func (w *worker) submit(ctx context.Context, t transition) answer {
	const mostRefusals = 5
	t.answer = make(chan answer, 1)
	for refusals, delay := 0, 50*time.Millisecond; ; delay = min(2*delay, time.Second) {
		w.transitions <- &t
		got := <-t.answer
		if got.err == nil || errors.Is(got.err, database.ErrNewer) || !pause(ctx, delay) {
			return got
		}
		if t.report == nil || t.report.result == nil || w.beat(ctx) != nil {
			continue
		}
		if refusals++; refusals == mostRefusals {
			w.log.Error("could not store a result", "run", t.id, "error", got.err)
			meta := t.report.result.Meta
			failure := engine.Failure(meta.TemplateID, meta.URL, fault.New(fault.OutcomeUnknown, "The run was made, but the database refuses its result: %w.", got.err))
			failure.Meta.RunID = t.id
			t.report = &report{result: failure}
		}
	}
}

func (w *worker) attempt(ctx context.Context, task *Task, wait time.Duration) (made *report) {
	runCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	w.cancels.Store(task.ID, cancel)
	defer w.cancels.Delete(task.ID)
	defer func() {
		if cause := recover(); cause != nil {
			made = &report{result: task.failure(fault.New(fault.OutcomeUnknown, "The run met an internal error: %v.", cause)).result}
		}
	}()
	if task.result != nil {
		return &report{unfinished: !w.tell(ctx, task)}
	}
	template, shared, err := w.readParts(runCtx, task)
	if err != nil {
		return &report{result: cancellation(task).result, unfinished: true}
	}
	if wait > 0 {
		pause(runCtx, wait)
	}
	result, draft := w.Run(runCtx, task, template, shared)
	// A write that had begun is not "cancelled" but "outcome_unknown", and so is never put back.
	return &report{result: result, draft: draft, unfinished: ctx.Err() != nil && result.ErrorCode == fault.Cancelled}
}

func (w *worker) tell(ctx context.Context, task *Task) bool {
	result, err := w.codec.unpackResult(task.result)
	if err == nil {
		err = w.OnEnd(ctx, task.Tag, result)
	}
	if err == nil {
		return true
	}
	w.log.Warn("could not act on the end of a run", "run", task.ID, "error", err)
	// A tag that heard nothing would wait for ever.
	if task.attempts >= maxNoticeAttempts {
		err = w.OnEnd(ctx, task.Tag, task.failure(fault.New(fault.NotVerified, "The run ended, but its result could not be used: %w", err)).result)
	}
	return err == nil
}

// readParts fails only when ctx ends.
func (w *worker) readParts(ctx context.Context, task *Task) (template, shared *Part, err error) {
	for {
		if template, err = w.part(ctx, task.template); err == nil {
			shared, err = w.part(ctx, task.shared)
		}
		if err == nil || !pause(ctx, time.Second) {
			return template, shared, err
		}
	}
}

func (w *worker) part(ctx context.Context, hash string) (*Part, error) {
	if known, ok := w.parts.Load(hash); ok {
		return known.(*Part), nil
	}
	part := &Part{}
	if err := w.db.QueryRowContext(ctx, "SELECT body FROM queue_parts WHERE hash = $1", hash).Scan(&part.body); err != nil {
		return part, fmt.Errorf("cannot read a queued job: %w", err)
	}
	w.parts.Store(hash, part)
	return part, nil
}
