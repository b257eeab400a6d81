// Package browse lets an agent drive a browser by a compact view of its page, and compiles what
// was done into a template. It also records the traffic of a person's visit.
package browse

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"apimemcp/compiler/har"
	"apimemcp/compiler/site"
	"apimemcp/internal/traffic"
	"apimemcp/runtime/browser"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/web"
)

const (
	// MaxSessions leaves some of the browser's seats to screenshots and crawls.
	MaxSessions = 8
	// MaxSessionsEach is the share of one owner.
	MaxSessionsEach = 4
	// DefaultIdle is how long a session lasts without a call.
	DefaultIdle = 10 * time.Minute
	// callLimit bounds one call, whatever the page does.
	callLimit = 2 * time.Minute
)

// Sessions are those that are open. The zero value is ready, and safe for concurrent use.
type Sessions struct {
	// Idle replaces DefaultIdle.
	Idle time.Duration

	mu   sync.Mutex
	open map[string]*Session
}

// Session is a browser with the record of what was done in it.
type Session struct {
	id, owner string
	// turn is held through a call, which is several of the browser's.
	turn     sync.Mutex
	engine   *engine.Engine
	browser  *engine.Session
	recorder traffic.Recorder
	request  engine.Request
	domain   string
	period   har.Period
	// cookies are those that the session was given.
	cookies []web.Cookie
	// statuses are those of the error pages that it met.
	statuses []int
	done     []performed
	// frames has the frame of each ref that was given out, by its number.
	frames [][]string
	// seen is the view that the agent has.
	seen []string
	// things has what the pages showed of the site's URLs, the last of which was noticed.
	things  site.Things
	noticed string
}

// Open starts a session at request.URL, whose site is domain, and shows its page.
func (all *Sessions) Open(ctx context.Context, e *engine.Engine, owner, domain string, request engine.Request) (*View, error) {
	s := &Session{
		id: engine.NewRunID(), owner: owner, engine: e, request: request, domain: domain, period: har.Period{Began: time.Now()}, frames: make([][]string, 1),
	}
	s.turn.Lock()
	defer s.turn.Unlock()
	if err := all.admit(s); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	opened, err := e.Open(ctx, request, engine.SessionOptions{
		Domain: domain, SessionOptions: browser.SessionOptions{Hooks: []browser.Hook{s.recorder.Attach}, Idle: all.idle()},
	})
	if err != nil {
		all.forget(s)
		return nil, explain(err)
	}
	all.mu.Lock()
	s.browser = opened
	all.mu.Unlock()
	go func() {
		<-opened.Done()
		all.forget(s)
	}()
	view, err := s.start(ctx)
	if err != nil {
		all.Close(s)
	}
	return view, explain(err)
}

func (s *Session) start(ctx context.Context) (*View, error) {
	if s.request.Cookies != "" {
		state, err := s.browser.State(ctx)
		if err != nil {
			return nil, err
		}
		s.cookies = state.Cookies
	}
	shown, verdict := s.browser.Navigate(ctx, "")
	if !shown {
		return nil, verdict
	}
	if err := s.browser.Settle(ctx); err != nil {
		return nil, err
	}
	view, err := s.Snapshot(ctx, ViewOptions{})
	if err == nil && verdict != nil {
		view.Warnings = append(view.Warnings, s.tolerate(verdict))
	}
	return view, err
}

// tolerate lets the template pass through an error page as the session did, and returns the warning.
func (s *Session) tolerate(verdict error) string {
	status := s.browser.Page().Status
	if status >= 400 && !slices.Contains(s.statuses, status) {
		s.statuses = append(s.statuses, status)
	}
	if fault.CodeOf(verdict) == fault.LoginRequired {
		return "The site asks to sign in. The action autofill types a saved login."
	}
	return verdict.Error()
}

func (all *Sessions) idle() time.Duration { return cmp.Or(all.Idle, DefaultIdle) }

func (all *Sessions) admit(s *Session) error {
	all.mu.Lock()
	defer all.mu.Unlock()
	var own []string
	for id, other := range all.open {
		if other.owner == s.owner {
			own = append(own, id)
		}
	}
	slices.Sort(own)
	switch {
	case len(own) >= MaxSessionsEach:
		return fault.New(fault.BrowserUnavailable, "You have %d sessions open, which is the limit. Finish or discard one of %s.", len(own), strings.Join(own, ", "))
	case len(all.open) >= MaxSessions:
		return fault.New(fault.BrowserUnavailable, "%d sessions are open, which is this server's limit. Try again later.", MaxSessions)
	case all.open == nil:
		all.open = map[string]*Session{}
	}
	all.open[s.id] = s
	return nil
}

func (all *Sessions) forget(s *Session) {
	all.mu.Lock()
	defer all.mu.Unlock()
	delete(all.open, s.id)
}

func (all *Sessions) find(owner, id string) (*Session, error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if s := all.open[id]; s != nil && s.owner == owner && s.browser != nil {
		return s, nil
	}
	return nil, fault.New(fault.InvalidInput, "There is no open session %.40q. One closes when it is finished, or after %v without a call. Open a new one.",
		id, all.idle())
}

// Use gives work an owner's session to itself, for a limited time.
func Use[T any](ctx context.Context, all *Sessions, owner, id string, work func(context.Context, *Session) (T, error)) (none T, err error) {
	s, err := all.find(owner, id)
	if err != nil {
		return none, err
	}
	s.turn.Lock()
	defer s.turn.Unlock()
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	result, err := work(ctx, s)
	return result, explain(err)
}

// Discard closes an owner's session, even one that is busy.
func (all *Sessions) Discard(owner, id string) error {
	s, err := all.find(owner, id)
	if err == nil {
		all.Close(s)
	}
	return err
}

// Close ends a session and frees its place.
func (all *Sessions) Close(s *Session) {
	all.forget(s)
	s.browser.Close()
}

// CloseAll returns once the connections that sessions used are saved.
func (all *Sessions) CloseAll() {
	all.mu.Lock()
	open := slices.DeleteFunc(slices.Collect(maps.Values(all.open)), func(s *Session) bool { return s.browser == nil })
	all.mu.Unlock()
	for _, s := range open {
		all.Close(s)
	}
}

func explain(err error) error {
	switch {
	case fault.CodeOf(err) != "":
	case errors.Is(err, context.DeadlineExceeded):
		return fault.New(fault.Timeout, "The call passed its limit of %v. What it began may have taken effect, so look at the page before you repeat it.", callLimit)
	case errors.Is(err, context.Canceled):
		return fault.New(fault.Cancelled, "The call was cancelled.")
	}
	return err
}
