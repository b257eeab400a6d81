// Package browser runs templates in Chromium, each run in a context of its own that was
// made ahead of the call and is closed after it.
package browser

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"apimemcp/runtime/browser/pw"
	"apimemcp/runtime/chrome"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/job"
)

// idleShutdown is how long an unused Chromium keeps its memory.
const idleShutdown = 5 * time.Minute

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
}

// Pool starts Chromium when it is first needed, and again after it has died or idled.
type Pool struct {
	options Options
	// Sessions have seats of their own, so that those left open keep no run waiting.
	slots, seats *capacity
	idle         *time.Timer

	mu      sync.Mutex
	current *processGroup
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
	return current != nil && current.answers()
}

// Start makes sure that Chromium runs, and returns its version.
func (p *Pool) Start(ctx context.Context) (string, error) {
	defer p.idle.Reset(idleShutdown)
	chromium, err := p.chromium(ctx, mode{display: withoutImages})
	if err != nil {
		return "", err
	}
	return chromium.browser.Version(), nil
}

// Close stops Chromium and the driver, and waits for them.
func (p *Pool) Close() {
	p.idle.Stop()
	p.mu.Lock()
	current := p.current
	p.current, p.closed = nil, true
	p.mu.Unlock()
	if current != nil {
		current.stop()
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
	if p.stopWanted.Store(false); p.current != nil {
		go p.current.stop()
		p.current = nil
	}
}

// discard drops a group that is broken, so that the next run starts another.
func (p *Pool) discard(broken *processGroup) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.current == broken {
		go broken.stop()
		p.current = nil
	}
}

func (p *Pool) chromium(ctx context.Context, kind mode) (*chromium, error) {
	p.mu.Lock()
	if p.current == nil && !p.closed {
		p.current = newProcessGroup(p.options, p.discard)
	}
	current := p.current
	p.mu.Unlock()
	if current == nil {
		return nil, fault.New(fault.Cancelled, "The program is shutting down.")
	}
	return pw.Await(ctx, current.launch[kind])
}

// acquire returns a tab that no run has used. It must be given to release.
func (p *Pool) acquire(ctx context.Context, work *job.Job) (*tab, error) {
	free, err := p.reserve(ctx, p.slots, work)
	if err != nil {
		return nil, err
	}
	opened, err := p.open(ctx, work)
	if err != nil {
		free()
		return nil, err
	}
	opened.free = free
	return opened, nil
}

func (p *Pool) open(ctx context.Context, work *job.Job) (*tab, error) {
	opened, err := p.openOnce(ctx, work)
	// A Chromium that died while idle is only noticed here, before anything was sent.
	if isLost(err) {
		return p.openOnce(ctx, work)
	}
	return opened, err
}

func (p *Pool) openOnce(ctx context.Context, work *job.Job) (*tab, error) {
	chromium, err := p.chromium(ctx, modeOf(work))
	if err != nil {
		return nil, err
	}
	opened, err := chromium.take(ctx, work.Access)
	if err != nil && ctx.Err() == nil {
		return nil, p.diagnose(chromium, err)
	}
	return opened, err
}

// release closes a tab and makes the next one, off the caller's path. The slot is held
// until the tab is gone, so that fast callers cannot pile up closing pages.
func (p *Pool) release(used *tab) {
	if used.chromium.windowed {
		time.Sleep(chrome.WatchLingerMs * time.Millisecond)
	}
	go func() {
		used.close()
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
