package jobs

import (
	"context"
	"sync"

	"apimemcp/internal/jobs/queue"
	"apimemcp/internal/jobs/runs"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/outfile"
)

// queueing is a process's side of the queue.
type queueing struct {
	codec queue.Codec
	// added wakes a server that is not working the queue.
	added chan struct{}

	mu   sync.Mutex
	open *queue.Queue
}

func (s *Service) openQueue(ctx context.Context) (*queue.Queue, error) {
	q := &s.queueing
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.open != nil {
		return q.open, nil
	}
	db, err := s.database.Open(ctx)
	if err != nil {
		return nil, err
	}
	q.open, err = queue.Open(ctx, db, s.History, q.codec, s.Log)
	return q.open, err
}

// inQueue is a transaction in which runs can be queued.
func (s *Service) inQueue(ctx context.Context, work func(*queue.Tx) error) error {
	q, err := s.openQueue(ctx)
	if err != nil {
		return err
	}
	if err := q.Transact(ctx, work); err != nil {
		return err
	}
	select {
	case s.queueing.added <- struct{}{}:
	default:
	}
	return nil
}

// enqueue gives the id of the earlier run, if the draft's key has been used.
func (s *Service) enqueue(ctx context.Context, tx *queue.Tx, job queue.Job, draft runs.Draft) (runID string, err error) {
	draft.EndUser, draft.TemplateID, draft.URL, draft.MayWrite = job.EndUser, job.TemplateID, job.URL, job.MayWrite
	runID, created, err := s.History.Enqueue(ctx, tx.Tx, draft)
	if !created {
		return runID, err
	}
	return runID, tx.Add(ctx, runID, job, draft.ScheduleID)
}

// Async is a run that its caller does not wait for.
type Async struct {
	// ID may be empty, and the URL then chooses the template.
	ID string
	// URLs are refused.
	URLs    []string
	Request engine.Request
	// Key is an idempotency key.
	Key string
	// HostRate, if set, replaces the polite limit. Zero lifts it.
	HostRate *float64
	Output   outfile.Options
	// Crawl may be nil.
	Crawl *Crawl
}

// Accepted is the reply to an Async. The state is "queued", unless its key had been used.
type Accepted struct {
	Success bool       `json:"success"`
	RunID   string     `json:"runId"`
	State   runs.State `json:"state"`
}

// RunAsync queues a run for any server or worker, this process included.
func (s *Service) RunAsync(ctx context.Context, run Async) (*Accepted, error) {
	if run.URLs != nil {
		return nil, fault.New(fault.InvalidInput, "async takes one targetUrl. Make a call for each, or queue a list with `apimemcp run --queue`.")
	}
	policy, err := policyFor(run.HostRate)
	if err != nil {
		return nil, err
	}
	compiled, err := s.Catalog.Resolve(run.ID, run.Request.URL)
	if err != nil {
		return nil, err
	}
	// A run that lacks input is accepted, so that it can be resumed.
	if err := s.CheckRequest(compiled, run.Request); err != nil && fault.CodeOf(err) != fault.InputRequired {
		return nil, err
	}
	output, err := s.checkQueuedOutput(run.Output)
	if err != nil {
		return nil, err
	}
	job, err := s.packOne(ctx, compiled, run.Request, policy, extras{output: output, crawl: run.Crawl})
	if err != nil {
		return nil, err
	}
	draft := s.KeyedDraft(compiled, run.Request, run.Key)
	draft.ID = engine.NewRunID()
	accepted := &Accepted{Success: true, State: runs.Queued}
	err = s.inQueue(ctx, func(tx *queue.Tx) (err error) {
		accepted.RunID, err = s.enqueue(ctx, tx, job, draft)
		return err
	})
	if err != nil {
		return nil, err
	}
	if accepted.RunID != draft.ID {
		earlier, err := s.History.Get(ctx, s.Caller.EndUser, accepted.RunID)
		if err != nil {
			return nil, err
		}
		accepted.State = earlier.State
	}
	return accepted, nil
}

// cancelQueued reports whether the queue had this run or batch of the caller's.
func (s *Service) cancelQueued(ctx context.Context, id string) (found bool, err error) {
	if busy, err := s.hasQueuedRuns(ctx); !busy {
		return false, err
	}
	q, err := s.openQueue(ctx)
	if err != nil {
		return false, err
	}
	return q.Cancel(ctx, id, s.Caller.EndUser)
}

// hasQueuedRuns makes no database, and does not open the queue.
func (s *Service) hasQueuedRuns(ctx context.Context) (bool, error) {
	if !s.database.Exists() {
		return false, nil
	}
	db, err := s.database.Open(ctx)
	if err != nil {
		return false, err
	}
	return queue.HasRuns(ctx, db)
}
