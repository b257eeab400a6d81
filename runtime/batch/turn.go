package batch

import (
	"cmp"
	"context"
	"time"

	"apimemcp/runtime/template"
)

// Turn paces the further pages of a list on host, and repeats one that is briefly unavailable. They come one at a time
// and take no place, since a list that is read slowly changes meanwhile: only a host that has refused us holds them back.
func (o Options) Turn(ctx context.Context, host string) template.Turn {
	return func(load func() error) error {
		var retryIn, pause time.Duration
		for attempt := 1; ; attempt++ {
			if err := o.Hosts.awaitTurn(ctx, host, retryIn); err != nil {
				return err
			}
			began := time.Now()
			err := load()
			retryIn, pause = Delays(ResultOf(err, began), attempt)
			if o.Hosts.noteTurn(host, began, pause); pause > 0 && o.OnPause != nil {
				o.OnPause(host, pause)
			}
			if retryIn == 0 || attempt >= cmp.Or(o.Attempts, DefaultAttempts) {
				return err
			}
		}
	}
}

// awaitTurn waits at least so long. On a host whose starts are spaced, it takes the next one.
func (h *Hosts) awaitTurn(ctx context.Context, host string, least time.Duration) error {
	h.mutex.Lock()
	state, now := h.states[host], time.Now()
	due := later(now.Add(least), state.pausedUntil)
	if gap := state.spacing.gapAt(now); gap > time.Millisecond {
		due = later(due, state.nextStart)
		state.nextStart = due.Add(gap)
		h.states[host] = state
	}
	h.mutex.Unlock()
	if state.pausedUntil.Sub(now) > MaxWait {
		return SentAway(host)
	} else if !due.After(now) {
		return nil
	}
	select {
	case <-time.After(due.Sub(now)):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (h *Hosts) noteTurn(host string, began time.Time, pause time.Duration) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	state := h.states[host]
	state.noteAnswer(began, time.Now(), pause)
	h.states[host] = state
}
