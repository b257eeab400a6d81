package batch

import (
	"math"
	"net/http"
	"time"

	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
)

const (
	// A host is slow while its recent answers take twice its usual time, and slowMargin more.
	slowMargin = 200 * time.Millisecond
	// These are how many answers each of the two means goes by.
	recentAnswers, usualAnswers = 8, 64

	maxGap  = 5 * time.Second
	minFade = 10 * time.Second
)

// places narrows the runs at once on a host that is in trouble, as TCP does: by half at a sign of it, and back by one in each round without.
type places struct {
	// limit is zero while the host takes all that is wanted of it.
	limit      float64
	narrowedAt time.Time
	// busiest is the most runs at once since then.
	busiest int

	answers       int
	usual, recent time.Duration
}

func (p *places) isFull(running int) bool { return p.limit > 0 && running >= int(p.limit) }

// note takes the result of a run, which is still counted among those running.
func (p *places) note(result *engine.Result, began, now time.Time, running int) {
	p.busiest = max(p.busiest, running)
	switch troubled := isOverload(result) || p.isSlow(result, running); {
	// Runs that began before the last narrowing show nothing of its effect.
	case troubled && !began.Before(p.narrowedAt):
		p.limit, p.narrowedAt, p.busiest = max(1, float64(running)/2), now, 0
	case troubled || p.limit == 0:
	case p.limit > float64(2*p.busiest+1):
		p.limit = 0
	default:
		p.limit += 1 / p.limit
	}
}

func isOverload(result *engine.Result) bool {
	status := result.Meta.Status
	isBusy := status == http.StatusTooManyRequests || (status >= http.StatusBadGateway && status <= http.StatusGatewayTimeout)
	return !result.Success && (isBusy || result.ErrorCode == fault.Timeout || result.ErrorCode == fault.Blocked)
}

func (p *places) isSlow(result *engine.Result, running int) bool {
	took := time.Duration(result.Meta.DurationMs) * time.Millisecond / time.Duration(max(1, result.Meta.Pages))
	if !result.Success || took == 0 {
		return false
	}
	slow := 2*p.usual + slowMargin
	if p.answers++; p.answers > recentAnswers {
		// One page that is slow by itself says nothing of the host.
		took = min(took, 2*slow)
	}
	p.recent += (took - p.recent) / time.Duration(min(p.answers, recentAnswers))
	if p.limit == 0 {
		p.usual += (took - p.usual) / time.Duration(min(p.answers, usualAnswers))
	} else if running == 1 {
		// A host that is slow for a single run is not slowed by us.
		p.usual += (took - p.usual) / recentAnswers
	}
	return p.answers > recentAnswers && min(took, p.recent) > slow
}

// spacing keeps starts apart on a host that has asked for a pause more than once. What it accepted between two
// pauses shows the rate that it allows; we go on at half of that, and then speed up again, slowly at first.
type spacing struct {
	gap, fade time.Duration
	// pausedAt is when the host last refused a run, and resumedAt the end of that pause.
	pausedAt, resumedAt time.Time
	accepted            int
}

func (s *spacing) gapAt(now time.Time) time.Duration {
	if s.gap == 0 {
		return 0
	}
	age := max(0, float64(now.Sub(s.resumedAt))/float64(s.fade))
	return time.Duration(float64(s.gap) * math.Exp2(-age*age))
}

func (s *spacing) note(pause time.Duration, began, now time.Time) {
	switch {
	case began.Before(s.pausedAt):
	case pause == 0:
		s.accepted++
	default:
		gap := s.gapAt(now)
		if s.accepted > 0 && now.Sub(s.resumedAt) < s.fade {
			gap = max(gap, min(maxGap, 2*pause/time.Duration(s.accepted)))
		}
		*s = spacing{gap: gap, fade: max(minFade, 10*pause), pausedAt: now, resumedAt: now.Add(pause)}
	}
}
