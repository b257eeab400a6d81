package app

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
	// lookEvery is how late an idle server notices what another process has queued.
	lookEvery = 500 * time.Millisecond
)

// Work fires schedules and makes queued runs until ctx ends, and then lets those under way finish.
// It fails if it cannot start, and afterwards outlasts a database that is away.
func (a *App) Work(ctx context.Context, concurrency int) error {
	ctx, stop := context.WithCancel(ctx)
	defer a.startChores(ctx).Wait()
	defer stop()
	if err := a.takeShift(ctx, queue.Shift{Concurrency: concurrency, Grace: workerGrace}); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

// WorkOnDemand is Work for a server, which starts the queue only while that has runs.
func (a *App) WorkOnDemand(ctx context.Context) {
	defer a.startChores(ctx).Wait()
	for failing, ticks := false, time.Tick(lookEvery); ; {
		select {
		case <-ticks:
		case <-a.queueing.added:
		case <-ctx.Done():
			return
		}
		busy, err := a.hasQueuedRuns(ctx)
		if busy {
			err = a.takeShift(ctx, queue.Shift{Concurrency: batch.DefaultConcurrency, Grace: serverGrace, LeaveIdle: true})
		}
		if err != nil && !failing && ctx.Err() == nil {
			a.Log.Warn("cannot work the queue", "error", err)
		}
		failing = err != nil
	}
}

func (a *App) startChores(ctx context.Context) *sync.WaitGroup {
	var chores sync.WaitGroup
	chores.Go(func() { a.schedules.Run(ctx) })
	chores.Go(func() { a.keepTidying(ctx) })
	if a.isFleet() {
		chores.Go(func() { a.keepSettling(ctx) })
	}
	return &chores
}

func (a *App) keepTidying(ctx context.Context) {
	for ticks := time.Tick(time.Minute); ; {
		a.expireReplies()
		a.forgetIdleAccounts()
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
	}
}

func (a *App) takeShift(ctx context.Context, shift queue.Shift) error {
	q, err := a.openQueue(ctx)
	if err != nil {
		return err
	}
	shift.Run, shift.OnEnd = a.runTask, a.schedules.Ended
	return q.Work(ctx, shift)
}
