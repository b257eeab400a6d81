// Package browser runs templates in Chromium, each run in a context that holds nothing of another:
// a new one that was made ahead of the call, or one that the same visitor had on the same site, wiped.
package browser

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"apimemcp/runtime/browser/pw"
	"apimemcp/runtime/chrome"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/job"
	"apimemcp/runtime/web"
)

// idleShutdown is how long an unused Chromium keeps its memory.
const idleShutdown = 5 * time.Minute

var errShuttingDown = fault.New(fault.Cancelled, "The program is shutting down.")

// ServerSpares covers a burst of calls. Each spare costs some 25 MB while it waits.
const ServerSpares = 2

// Options configure a Pool. The zero value suits a process that makes one run.
type Options struct {
	// Executable is the browser's path. Empty means the best one installed.
	Executable string
	// Spares is how many unused contexts are kept ready.
	Spares int
	// Concurrency limits the runs in flight; others wait, but for those of hosts that have few. Zero means four for each core.
	Concurrency int
	// DriverArchive is Playwright's driver, when the program carries it.
	DriverArchive []byte
	// AlwaysPlaywright has Playwright drive the runs that do not need it too, so that the two drivers can be compared.
	AlwaysPlaywright bool
}

// Pool starts Chromium when it is first needed, and again after it has died or idled.
type Pool struct {
	options Options
	// Sessions have seats of their own, so that those left open keep no run waiting.
	slots, seats *capacity
	idle         *time.Timer

	mu sync.Mutex
	// current has a group, or nil, for each driverKind.
	current [2]*processGroup
	closed  bool
	// stopWanted has Chromium stop with the last run in flight.
	stopWanted atomic.Bool
}

// NewPool starts nothing.
func NewPool(options Options) *Pool {
	if options.Concurrency == 0 {
		options.Concurrency = 4 * runtime.NumCPU()
	}
	pool := &Pool{options: options, slots: newCapacity(options.Concurrency), seats: newCapacity(MaxSessions)}
	pool.idle = time.AfterFunc(idleShutdown, pool.stopIfIdle)
	return pool
}

// Ready reports whether a Chromium is running and answers.
func (p *Pool) Ready() bool {
	p.mu.Lock()
	current := p.current
	p.mu.Unlock()
	return slices.ContainsFunc(current[:], func(group *processGroup) bool { return group != nil && group.answers() })
}

// Start makes sure that Chromium runs.
func (p *Pool) Start(ctx context.Context) (Launched, error) {
	defer p.idle.Reset(idleShutdown)
	chromium, err := p.chromium(ctx, mode{display: withoutImages})
	if err != nil {
		return Launched{}, err
	}
	return chromium.launched, nil
}

// Close stops Chromium and the driver, and waits for them.
func (p *Pool) Close() {
	p.idle.Stop()
	p.mu.Lock()
	current := p.current
	p.current, p.closed = [2]*processGroup{}, true
	p.mu.Unlock()
	stopAll(current)
}

func stopAll(groups [2]*processGroup) {
	for _, group := range groups {
		if group != nil {
			group.stop()
		}
	}
}

// StopWhenIdle stops Chromium as soon as no run needs it. A later run starts another.
func (p *Pool) StopWhenIdle() {
	p.stopWanted.Store(true)
	p.stopIfIdle()
}

func (p *Pool) stopIfIdle() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.slots.isIdle() || !p.seats.isIdle() {
		return
	}
	p.stopWanted.Store(false)
	go stopAll(p.current)
	p.current = [2]*processGroup{}
}

// discard drops a group that is broken, so that the next run starts another.
func (p *Pool) discard(broken *processGroup) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if at := slices.Index(p.current[:], broken); at >= 0 {
		go broken.stop()
		p.current[at] = nil
	}
}

func (p *Pool) chromium(ctx context.Context, kind mode) (*chromium, error) {
	p.mu.Lock()
	if p.current[kind.driver] == nil && !p.closed {
		p.current[kind.driver] = newProcessGroup(p.options, p.discard)
	}
	current := p.current[kind.driver]
	p.mu.Unlock()
	if current == nil {
		return nil, errShuttingDown
	}
	started, err := pw.Await(ctx, func() (*chromium, error) { return current.chromium(kind) })
	if errors.Is(err, errGroupStopped) {
		return p.chromium(ctx, kind)
	}
	return started, err
}

// acquire returns a tab that holds nothing of any run. It must be given to release.
func (p *Pool) acquire(ctx context.Context, work *job.Job, mayBeWarm bool) (*tab, error) {
	free, err := p.reserve(ctx, p.slots, work)
	if err != nil {
		return nil, err
	}
	kind := modeOf(work, directDriver)
	if p.options.AlwaysPlaywright {
		kind.driver = playwrightDriver
	}
	var warm *warmth
	if mayBeWarm && kind.driver == directDriver {
		warm = warmthOf(work)
	}
	opened, err := p.open(ctx, kind, work.Access, warm)
	if err != nil {
		free()
		return nil, err
	}
	opened.free = free
	return opened, nil
}

// open gives a new tab unless warm is set.
func (p *Pool) open(ctx context.Context, kind mode, access web.Access, warm *warmth) (*tab, error) {
	opened, err := p.openOnce(ctx, kind, access, warm)
	// A Chromium that died while idle is only noticed here, before anything was sent.
	if isLost(err) {
		return p.openOnce(ctx, kind, access, warm)
	}
	return opened, err
}

func (p *Pool) openOnce(ctx context.Context, kind mode, access web.Access, warm *warmth) (*tab, error) {
	chromium, err := p.chromium(ctx, kind)
	if err != nil {
		return nil, err
	}
	var opened *tab
	if err = context.Cause(chromium.alive); err == nil && warm != nil {
		opened, err = chromium.warm.take(ctx, warm, access.State.Origins)
	}
	if opened == nil && err == nil {
		if opened, err = chromium.take(ctx, access); err == nil {
			opened.warm = warm
		}
	}
	if err != nil && ctx.Err() == nil {
		return nil, p.diagnose(chromium, err)
	}
	return opened, err
}

// release wipes or closes a tab and makes the next one, off the caller's path. The slot is held
// until then, so that fast callers cannot pile up closing pages.
func (p *Pool) release(used *tab) {
	if used.chromium.windowed {
		time.Sleep(chrome.WatchLingerMs * time.Millisecond)
	}
	finish := used.chromium.warm.keep(used)
	go func() {
		finish()
		used.free()
	}()
	go used.chromium.replenish()
}

// reserve waits for a place for the job's host.
func (p *Pool) reserve(ctx context.Context, places *capacity, work *job.Job) (free func(), err error) {
	host := work.URL.Host
	return func() {
		places.leave(host)
		p.idle.Reset(idleShutdown)
		if p.stopWanted.Load() {
			p.stopIfIdle()
		}
	}, places.enter(ctx, host)
}
