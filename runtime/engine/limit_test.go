package engine

import (
	"testing"
	"testing/synctest"
	"time"

	"apimemcp/runtime/template"
)

func TestTheTimeoutHoldsForEachPageAndNotForTheWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		paginate := &template.Paginate{Turn: func(load func() error) error {
			time.Sleep(time.Minute)
			return load()
		}}
		whole, cancel := withTimeout(t.Context(), paginate, 30*time.Second)
		defer cancel()
		// The auto engine gives half of the time to its first try.
		half, cancel := withTimeout(whole, paginate, 15*time.Second)
		defer cancel()
		for _, seconds := range []time.Duration{14, 14, 14, 16} {
			_ = paginate.Turn(func() error { time.Sleep(seconds * time.Second); return nil })
			if whole.Err() != nil || (half.Err() != nil) != (seconds > 15) {
				t.Fatalf("a page of %d s gave %v and %v", seconds, whole.Err(), half.Err())
			}
		}
	})
}
