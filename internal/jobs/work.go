package jobs

import (
	"context"
	"errors"
	"sync"
	"time"

	"apimemcp/internal/jobs/queue"
	"apimemcp/runtime/batch"
)

const (
	workerGrace = 30 * time.Second
	// An MCP client does not wait long for its server to leave.
	serverGrace = 3 * time.Second
	// pollInterval is how late an idle server notices what another process has queued.
	pollInterval = 500 * time.Millisecond
)

// Work fires schedules and makes queued runs until ctx ends, and then lets those under way finish.
// It fails if it cannot start, and afterwards outlasts a database that is away.
func (s *Service) Work(ctx context.Context, concurrency int) error {
	ctx, stop := context.WithCancel(ctx)
	defer s.startBackground(ctx).Wait()
	defer stop()
	if err := s.workQueue(ctx, queue.WorkerOptions{Concurrency: concurrency, Grace: workerGrace}); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

// WorkOnDemand is Work for a server, which starts the queue only while that has runs.
func (s *Service) WorkOnDemand(ctx context.Context) {
	defer s.startBackground(ctx).Wait()
	for failing, ticks := false, time.Tick(pollInterval); ; {
		select {
		case <-ticks:
		case <-s.queueing.added:
		case <-ctx.Done():
			return
		}
		busy, err := s.hasQueuedRuns(ctx)
		if busy {
			err = s.workQueue(ctx, queue.WorkerOptions{Concurrency: batch.DefaultConcurrency, Grace: serverGrace, LeaveIdle: true})
		}
		if err != nil && !failing && ctx.Err() == nil {
			s.Log.Warn("cannot work the queue", "error", err)
		}
		failing = err != nil
	}
}

func (s *Service) startBackground(ctx context.Context) *sync.WaitGroup {
	var background sync.WaitGroup
	background.Go(func() { s.schedules.Run(ctx) })
	background.Go(func() { s.keepPruning(ctx) })
	if s.isFleet() {
		background.Go(func() { s.keepSyncing(ctx) })
	}
	return &background
}

func (s *Service) keepPruning(ctx context.Context) {
	for ticks := time.Tick(time.Minute); ; {
		s.ExpireReplies()
		s.ForgetIdleAccounts()
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
	}
}

func (s *Service) workQueue(ctx context.Context, options queue.WorkerOptions) error {
	q, err := s.openQueue(ctx)
	if err != nil {
		return err
	}
	options.Run, options.OnEnd = s.runTask, s.schedules.Ended
	return q.Work(ctx, options)
}
