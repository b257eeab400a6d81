package batch

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
)

// job is an item between being read and being emitted.
type job struct {
	Item
	Route
	attempts  int
	notBefore time.Time
	running   bool
	// result is that of the latest attempt, and final once done is set.
	result *engine.Result
	done   bool
}

type outcome struct {
	job    *job
	result *engine.Result
	// retryIn is zero if another attempt would not help.
	retryIn time.Duration
	paused  time.Duration
}

// scheduler belongs to the goroutine that called Run.
type scheduler struct {
	Options
	run  Runner
	emit func(Item, *engine.Result) error

	templateID string
	router     *Router
	controls   engine.Controls

	window               []*job
	itemBytes, dataBytes int
	running, done        int
	finished             chan outcome
}

func (s *scheduler) loop(ctx context.Context, arrivals <-chan Arrival) (readErr error) {
	for ctx.Err() == nil {
		if err := s.emitDone(); err != nil {
			return err
		}
		if arrivals == nil && len(s.window) == 0 {
			return readErr
		}
		hostFreed := s.Hosts.freed()
		var alarm <-chan time.Time
		if due := s.startReady(ctx); !due.IsZero() {
			alarm = time.After(time.Until(due))
		}
		if s.nextDone() >= 0 {
			continue
		}
		intake := arrivals
		if len(s.window) >= lookAhead || s.itemBytes > maxHeldBytes {
			intake = nil
		}
		select {
		case next, more := <-intake:
			if more && next.Err == nil {
				s.admit(next.Item)
			} else {
				arrivals, readErr = nil, next.Err
			}
		case made := <-s.finished:
			s.settle(made)
		case <-hostFreed:
		case <-alarm:
		case <-ctx.Done():
		}
	}
	return s.wrapUp()
}

func (s *scheduler) admit(item Item) {
	j := &job{Item: item}
	s.window = append(s.window, j)
	s.itemBytes += item.size()
	if item.Err != nil {
		s.fail(j, item.Err)
		return
	}
	j.Route = s.router.Route(item)
}

func (item Item) size() int { return len(item.URL) + len(item.Input) }

func (s *scheduler) fail(j *job, err error) {
	j.result = engine.Failure(s.templateID, j.URL, err)
	s.finish(j)
}

func (s *scheduler) finish(j *job) {
	if !j.done {
		j.done = true
		s.done++
	}
}

// startReady starts the earliest jobs whose hosts have room, and returns the time at which a
// waiting one is due; zero if none waits for a time.
func (s *scheduler) startReady(ctx context.Context) (due time.Time) {
	now := time.Now()
	wakeAt := func(at time.Time) {
		if at.After(now) && (due.IsZero() || at.Before(due)) {
			due = at
		}
	}
	// Once a host has refused a job, later ones must not overtake it.
	refused := map[string]bool{}
	for i, j := range s.window {
		if s.running == s.Concurrency || (i > 0 && s.dataBytes > maxHeldBytes) {
			break
		}
		if j.done || j.running || refused[j.Host] {
			continue
		}
		if j.notBefore.After(now) {
			wakeAt(j.notBefore)
			continue
		}
		switch at, ok, err := s.Hosts.enter(j.Host, now); {
		case err != nil && j.result != nil:
			s.finish(j)
		case err != nil:
			s.fail(j, err)
		case ok:
			s.start(ctx, j, now)
		default:
			refused[j.Host] = true
			wakeAt(at)
		}
	}
	return due
}

func (s *scheduler) start(ctx context.Context, j *job, now time.Time) {
	request := s.router.Request(j.Item, j.Route)
	request.Repeat, request.Controls = j.attempts > 0, &s.controls
	s.running++
	j.running = true
	j.attempts++
	go func() {
		made := outcome{job: j}
		var left sync.Once
		leave := func(result *engine.Result) {
			left.Do(func() {
				made.retryIn, made.paused = Delays(result, j.attempts)
				s.Hosts.leave(j.Host, now, result, made.paused)
			})
		}
		made.result = s.attempt(context.WithValue(ctx, leaveKey{}, leave), j.Item, request)
		// The host is left here, so that an emit that blocks holds up no other batch.
		leave(made.result)
		s.finished <- made
	}()
}

func (s *scheduler) attempt(ctx context.Context, item Item, request engine.Request) *engine.Result {
	if s.BeforeRun != nil {
		if err := s.BeforeRun(item, request); err != nil {
			return engine.Failure(s.templateID, item.URL, err)
		}
	}
	return s.run(ctx, request)
}

type leaveKey struct{}

// Leave gives back the place at its host that a run of a batch holds, with the result of its own pages.
// A run that goes on to wait for other runs calls it, lest they wait for that place.
func Leave(ctx context.Context, result *engine.Result) {
	if leave, ok := ctx.Value(leaveKey{}).(func(*engine.Result)); ok {
		leave(result)
	}
}

func (s *scheduler) settle(made outcome) {
	j := made.job
	s.running--
	s.dataBytes += len(made.result.Data)
	j.running, j.result = false, made.result
	if made.retryIn == 0 || j.attempts >= s.Attempts {
		s.finish(j)
	}
	j.notBefore = time.Now().Add(made.retryIn)
	if j.attempts > 1 && !j.result.Success {
		j.result.Error += fmt.Sprintf(" It was tried %d times.", j.attempts)
	}
	if j.Withheld != "" {
		j.result.Meta.Warnings = append(j.result.Meta.Warnings, j.Withheld)
	}
	if made.paused > 0 && s.OnPause != nil {
		s.OnPause(j.Host, made.paused)
	}
}

// nextDone gives the place in the window of a job that may be emitted, or -1.
func (s *scheduler) nextDone() int {
	if s.done == 0 {
		return -1
	}
	if s.Unordered {
		return slices.IndexFunc(s.window, func(j *job) bool { return j.done })
	}
	return slices.IndexFunc(s.window[:1], func(j *job) bool { return j.done })
}

func (s *scheduler) emitDone() error {
	for at := s.nextDone(); at >= 0; at = s.nextDone() {
		j := s.window[at]
		copy(s.window[1:], s.window[:at])
		s.window[0], s.window = nil, s.window[1:]
		s.done--
		s.itemBytes -= j.size()
		s.dataBytes -= len(j.result.Data)
		if err := s.emit(j.Item, j.result); err != nil {
			return err
		}
	}
	return nil
}

func (s *scheduler) awaitRunning() {
	for s.running > 0 {
		s.settle(<-s.finished)
	}
}

// wrapUp reports everything up to the last item that ran, since a write may have taken effect.
func (s *scheduler) wrapUp() error {
	s.awaitRunning()
	laterRan := false
	for _, j := range slices.Backward(s.window) {
		laterRan = laterRan || j.attempts > 0
		if j.result != nil {
			s.finish(j)
		} else if laterRan && !s.Unordered {
			s.fail(j, fault.New(fault.Cancelled, "The batch was cancelled before this item started."))
		}
	}
	if s.Unordered {
		return cmp.Or(s.emitDone(), fault.New(fault.Cancelled, "The batch was cancelled."))
	}
	return cmp.Or(s.emitDone(), fault.New(fault.Cancelled, "The batch was cancelled. Items after the last result did not run."))
}
