package batch

import (
	"maps"
	"sync"
	"time"

	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

// What one host is asked to bear, unless the caller says otherwise.
const (
	DefaultHostConcurrency = template.DefaultHostConcurrency
	// DefaultHostRate is in runs a second.
	DefaultHostRate = template.DefaultHostRate

	// MaxWait is the longest Retry-After that a batch sits out. Past it, the host's items fail unsent.
	MaxWait = time.Minute
	// MaxPause keeps one response from closing a host for the life of a server.
	MaxPause = 10 * time.Minute
)

// Hosts limits the load on each host. It is safe for concurrent use by several batches.
type Hosts struct {
	concurrency int
	interval    time.Duration

	mutex   sync.Mutex
	states  map[string]hostState
	sweepAt int
	waiters chan struct{}
}

type hostState struct {
	running     int
	nextStart   time.Time
	pausedUntil time.Time
	places      places
	spacing     spacing
}

// noteAnswer closes the host for a while if pause is not zero.
func (s *hostState) noteAnswer(began, now time.Time, pause time.Duration) {
	pause = min(pause, MaxPause)
	if s.spacing.note(pause, began, now); pause > 0 {
		s.pausedUntil = later(s.pausedUntil, now.Add(pause))
	}
}

// NewHosts allows each host so many runs at once and so many starts a second. Zero lifts
// either limit. A host that slows down or refuses is given less all the same.
func NewHosts(concurrency int, rate float64) *Hosts {
	return &Hosts{concurrency: concurrency, interval: Interval(rate), states: map[string]hostState{}}
}

// Interval is the time between starts at a rate, of which zero means no limit.
func Interval(rate float64) time.Duration {
	if rate > 0 {
		return time.Duration(min(float64(time.Second)/rate, float64(24*time.Hour)))
	}
	return 0
}

// SentAway is the failure of an item whose host is closed for longer than MaxWait.
func SentAway(host string) error {
	return fault.New(fault.HTTP, "%s asked us to stay away for more than a minute, so this item was not sent. Run it again later.", host)
}

// enter takes a place at a host. If there is none, due is when to ask again; a time that has
// passed means when a place is freed. It fails if the host has sent us away for too long.
func (h *Hosts) enter(host string, now time.Time) (due time.Time, ok bool, err error) {
	if host == "" {
		return due, true, nil
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	state := h.states[host]
	if state.pausedUntil.Sub(now) > MaxWait {
		return due, false, SentAway(host)
	}
	due = later(state.nextStart, state.pausedUntil)
	if due.After(now) || (h.concurrency > 0 && state.running >= h.concurrency) || state.places.isFull(state.running) {
		return due, false, nil
	}
	h.forgetIdle(now)
	state.running++
	state.nextStart = now.Add(max(h.interval, state.spacing.gapAt(now)))
	h.states[host] = state
	return due, true, nil
}

// leave gives back the place that a run took at began.
func (h *Hosts) leave(host string, began time.Time, result *engine.Result, pause time.Duration) {
	if host == "" {
		return
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	state, now := h.states[host], time.Now()
	state.places.note(result, began, now, state.running)
	state.noteAnswer(began, now, pause)
	state.running--
	h.states[host] = state
	if h.waiters != nil {
		close(h.waiters)
		h.waiters = nil
	}
}

// freed is closed when a place is next given back.
func (h *Hosts) freed() <-chan struct{} {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.waiters == nil {
		h.waiters = make(chan struct{})
	}
	return h.waiters
}

// forgetIdle keeps memory flat over a list of many hosts.
func (h *Hosts) forgetIdle(now time.Time) {
	if len(h.states) < h.sweepAt {
		return
	}
	maps.DeleteFunc(h.states, func(_ string, state hostState) bool {
		return state.running == 0 && !later(state.nextStart, state.pausedUntil).After(now)
	})
	h.sweepAt = 2*len(h.states) + 64
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
