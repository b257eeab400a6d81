package browser

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"apimemcp/runtime/browser/backend"
	"apimemcp/runtime/browser/pw"
	"apimemcp/runtime/chrome"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/job"
	"apimemcp/runtime/web"
)

const (
	// MaxSessions limits the sessions that are open at once.
	MaxSessions = 12
	// seatPatience is how long Open waits for another session to close.
	seatPatience = 30 * time.Second
	// abandonPatience is how long a cancelled call may take to wind up before its session is closed.
	abandonPatience = 5 * time.Second
)

var (
	errNoSeat        = fault.New(fault.BrowserUnavailable, "%d browser sessions are open, which is the limit. Close one, or try again later.", MaxSessions)
	errSessionClosed = fault.New(fault.Cancelled, "The browser session is closed. Open a new one.")
	errSessionIdle   = fault.New(fault.Cancelled, "The browser session was closed because it was not used. Open a new one.")
	errSessionStuck  = fault.New(fault.Timeout, "The browser session was closed because its page stopped answering. Open a new one.")
)

// SessionOptions add to a Job what only a session has. Every field is optional.
type SessionOptions struct {
	// Hooks are called in order, before the first page is loaded.
	Hooks []Hook
	// Attended is for a window in which a person works: dialogs are theirs to answer, they may go
	// where they like, and the session lasts until the last tab is closed.
	Attended bool
	// Idle closes the session when it has had no call for so long.
	Idle time.Duration
	// Profile gives a folder to use in place of a fresh context.
	Profile func() (Profile, error)
	// Conceal takes secrets out of errors and warnings.
	Conceal func(string) string
}

// Session is a browser context that stays open between calls. It is safe for concurrent use:
// calls take turns. A call whose context ends is interrupted, and the session goes on if the page
// then answers. A page that crashes or breaks the network policy ends the session.
type Session struct {
	pool    *Pool
	current *pageRun
	options SessionOptions
	// before is that of the last call's replay, for a waitForNavigation that comes in a call of its own.
	before        navigations
	steps         int
	stepsBegun    atomic.Bool
	width, height int
	// sized has the size that each page was last given.
	sized map[backend.Page][2]int

	turn    chan struct{}
	idle    *time.Timer
	alive   context.Context
	end     context.CancelCauseFunc
	cleanUp func()
}

// Open starts a session on a blank page; ctx bounds only that. The job's URL is the site that
// its Access is for, and its Template gives the domain. With Repeat it sends only GET and HEAD.
func (p *Pool) Open(ctx context.Context, work job.Job, options SessionOptions) (*Session, error) {
	if err := cmp.Or((web.Trail{}).AdmitURL(work.URL), ctx.Err()); err != nil {
		return nil, err
	}
	patience, stop := context.WithTimeoutCause(ctx, withinRun(ctx, seatPatience), errNoSeat)
	defer stop()
	free, err := p.reserve(patience, p.seats, &work)
	if err != nil {
		return nil, err
	}
	work.Access.State = work.Access.Current()
	var opened *tab
	if kind := modeOf(&work, playwrightDriver); options.Profile != nil {
		opened, err = p.openProfile(ctx, &work, kind, options.Profile)
	} else {
		opened, err = p.open(ctx, kind, work.Access, nil)
	}
	if err != nil {
		free()
		return nil, err
	}
	opened.free = free
	s := newSession(p, newPageRun(opened, &work), options)
	if err := s.do(ctx, func(context.Context) error { return s.configure() }); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func newSession(pool *Pool, p *pageRun, options SessionOptions) *Session {
	if options.Conceal == nil {
		options.Conceal = func(text string) string { return text }
	}
	s := &Session{pool: pool, current: p, options: options, turn: make(chan struct{}, 1), width: chrome.ViewportWidth, height: chrome.ViewportHeight}
	s.sized = map[backend.Page][2]int{}
	p.lasting, p.followed = true, followTabs(p.tab)
	p.attended.Store(options.Attended)
	p.playwright().OutlivesFirstPage.Store(options.Attended)
	s.alive, s.end = context.WithCancelCause(context.Background())
	s.cleanUp = sync.OnceFunc(s.release)
	if options.Idle > 0 {
		s.idle = time.AfterFunc(options.Idle, func() { s.end(errSessionIdle) })
	}
	stopTab := context.AfterFunc(p.alive, func() {
		if cause := context.Cause(p.alive); fault.CodeOf(cause) != "" {
			s.end(cause)
		}
		s.end(errSessionClosed)
	})
	stopChromium := context.AfterFunc(p.chromium.alive, func() { s.end(fault.New(fault.BrowserUnavailable, "%w. Open a new session.", errLost)) })
	context.AfterFunc(s.alive, func() {
		stopTab()
		stopChromium()
		s.cleanUp()
	})
	return s
}

func (s *Session) configure() error {
	p := s.current
	for _, hook := range s.options.Hooks {
		if err := hook(s, p.page()); err != nil {
			return err
		}
	}
	return cmp.Or(p.followed.start(), p.configure())
}

// Close ends the session, and returns once a connection's login is saved and a profile is let go.
func (s *Session) Close() {
	s.end(errSessionClosed)
	s.cleanUp()
}

// Done is closed when the session has ended, as when a person has closed its window.
func (s *Session) Done() <-chan struct{} { return s.alive.Done() }

// Err says why the session has ended, or is nil.
func (s *Session) Err() error { return context.Cause(s.alive) }

func (s *Session) release() {
	p := s.current
	if kept := p.job.Access.Kept; kept != nil {
		p.refresh(kept, p.job.Access.State)
	}
	if s.options.Profile != nil {
		p.close()
		p.chromium.processes.stop()
		p.free()
		return
	}
	go func() {
		p.close()
		// Making spares would slow the sessions that are still at work.
		if p.free(); s.pool.seats.isIdle() {
			p.chromium.replenish()
		}
	}()
}

func (s *Session) do(ctx context.Context, work func(context.Context) error) error {
	_, err := call(ctx, s, func(ctx context.Context) (any, error) { return nil, work(ctx) })
	return err
}

// call gives work its turn, and holds what it brings to the network policy.
func call[T any](ctx context.Context, s *Session, work func(context.Context) (T, error)) (T, error) {
	var none T
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(s.alive, func() { cancel(s.Err()) })()
	if err := cmp.Or(s.Err(), context.Cause(ctx)); err != nil {
		return none, err
	}
	select {
	case s.turn <- struct{}{}:
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
	if s.idle != nil {
		s.idle.Stop()
	}
	finished := make(chan struct{})
	value, err := pw.Await(ctx, func() (T, error) {
		defer close(finished)
		value, err := work(ctx)
		if refusal := s.enforcePolicy(); refusal != nil {
			return none, refusal
		}
		return value, err
	})
	if ctx.Err() != nil && err != nil {
		go s.interrupt(finished)
	} else {
		s.passTurn()
	}
	return value, s.explain(err)
}

func (s *Session) passTurn() {
	if s.idle != nil && s.Err() == nil {
		s.idle.Reset(s.options.Idle)
	}
	<-s.turn
}

func (s *Session) enforcePolicy() error {
	if s.options.Attended {
		return nil
	}
	refusal := s.current.policy.check(s.current.events)
	if refusal != nil {
		s.end(refusal)
	}
	return refusal
}

// interrupt frees the page of an abandoned call, which keeps its turn until then.
func (s *Session) interrupt(finished <-chan struct{}) {
	defer s.passTurn()
	ctx, cancel := context.WithTimeout(s.alive, abandonPatience)
	defer cancel()
	_, err := pw.Await(ctx, func() (any, error) {
		_, _ = s.current.front().Send("Page.stopLoading", nil)
		_ = s.current.stopScript()
		<-finished
		return nil, nil
	})
	if err != nil {
		s.end(errSessionStuck)
	}
}

// explain gives an error of Playwright's a code, and takes the secrets out of ours.
func (s *Session) explain(err error) error {
	if err == nil {
		return nil
	}
	if fault.CodeOf(err) == "" {
		if ended := s.Err(); ended != nil {
			return ended
		}
		if err = s.pool.diagnose(s.current.chromium, err); isLost(err) {
			s.end(err)
		}
	}
	if text := s.options.Conceal(err.Error()); text != err.Error() {
		return fault.New(fault.CodeOf(err), "%s", text)
	}
	return err
}

// Warnings returns those since the last time it was asked, such as a dialog that was dismissed.
func (s *Session) Warnings() []string {
	warnings := s.current.takeWarnings()
	for i, warning := range warnings {
		warnings[i] = s.options.Conceal(warning)
	}
	return warnings
}

// State returns all cookies, and the storage of the pages that are open.
func (s *Session) State(ctx context.Context) (web.State, error) {
	return call(ctx, s, func(ctx context.Context) (web.State, error) { return s.current.context.State(ctx) })
}

// Restore adds cookies and storage to the browser, and leaves its first tab blank.
func (s *Session) Restore(ctx context.Context, state web.State) error {
	return s.do(ctx, func(context.Context) error {
		return cmp.Or(s.current.context.SetCookies(state.Cookies), s.current.playwright().SetStorage(state.Origins))
	})
}
