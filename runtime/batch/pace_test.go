package batch

import (
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"apimemcp/runtime/engine"
)

// paced runs a batch with no limits of its own. answer is told how many runs came before and how many are under way.
func paced(t *testing.T, items int, answer func(earlier, running int) (time.Duration, *engine.Result)) (took time.Duration, failed int) {
	t.Helper()
	var mutex sync.Mutex
	var earlier, running int
	s := newSite(func(engine.Request, int) *engine.Result {
		mutex.Lock()
		running++
		duration, result := answer(earlier, running)
		earlier++
		mutex.Unlock()
		time.Sleep(duration)
		mutex.Lock()
		defer mutex.Unlock()
		if running--; result == nil {
			result = &engine.Result{Success: true, Meta: engine.Meta{DurationMs: duration.Milliseconds()}}
		}
		return result
	})
	for _, result := range s.batch(t, pages("a.test", items), lifted()) {
		if !result.Success {
			failed++
		}
	}
	return time.Since(s.began), failed
}

func TestThePaceFindsARateLimit(t *testing.T) {
	for _, limit := range []struct {
		runs int
		per  time.Duration
	}{{20, time.Second}, {2, time.Second}, {100, 30 * time.Second}} {
		synctest.Test(t, func(t *testing.T) {
			const items = 2000
			accepted, refused := map[time.Time]int{}, 0
			took, failed := paced(t, items, func(int, int) (time.Duration, *engine.Result) {
				window := time.Now().Truncate(limit.per)
				if accepted[window]++; accepted[window] > limit.runs {
					refused++
					return 5 * time.Millisecond, refusal(429, limit.per)
				}
				return 5 * time.Millisecond, nil
			})
			windows := items / limit.runs
			// Without the pace, each window ends in a refusal for every run that is under way.
			if failed > 0 || refused > windows/2+2*DefaultConcurrency || took > 2*time.Duration(windows)*limit.per {
				t.Errorf("at %v, %d failed and %d were refused in %v", limit, failed, refused, took)
			}
		})
	}
}

func TestAHostThatWeSlowDownGetsFewerRunsUntilItRecovers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var whileSlow, afterwards int
		paced(t, 1000, func(earlier, running int) (time.Duration, *engine.Result) {
			if earlier >= 900 {
				afterwards = max(afterwards, running)
			}
			if earlier < 100 || earlier >= 700 {
				return 100 * time.Millisecond, nil
			}
			if earlier >= 200 {
				whileSlow += running
			}
			return time.Duration(running*running) * 100 * time.Millisecond, nil
		})
		if mean := float64(whileSlow) / 500; mean > 3 || afterwards != DefaultConcurrency {
			t.Errorf("%.1f ran at once while it was slow, and %d afterwards", mean, afterwards)
		}
	})
}

func TestAHostThatBearsFewRunsLosesNone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		refused := 0
		_, failed := paced(t, 1000, func(_, running int) (time.Duration, *engine.Result) {
			if running > 3 {
				refused++
				return time.Millisecond, refusal(503, 0)
			}
			return 50 * time.Millisecond, nil
		})
		if failed > 0 || refused > 250 {
			t.Errorf("%d failed, and %d runs were refused", failed, refused)
		}
	})
}

func TestThePaceStaysWhereNothingIsGainedByEasing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for name, answer := range map[string]func(earlier int) (time.Duration, *engine.Result){
		"uneven pages": func(int) (time.Duration, *engine.Result) {
			return time.Duration(random.ExpFloat64() * float64(time.Second)), nil
		},
		"slower whatever we do": func(earlier int) (time.Duration, *engine.Result) {
			if earlier < 100 {
				return 50 * time.Millisecond, nil
			}
			return time.Second, nil
		},
		"one refusal": func(earlier int) (time.Duration, *engine.Result) {
			if earlier == 9 {
				return 0, refusal(429, time.Second)
			}
			return time.Second, nil
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			const items = 2000
			took, _ := paced(t, items, func(earlier, _ int) (time.Duration, *engine.Result) { return answer(earlier) })
			if took > items*time.Second/DefaultConcurrency*5/4 {
				t.Errorf("%s took %v", name, took)
			}
		})
	}
}
