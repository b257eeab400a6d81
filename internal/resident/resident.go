// Package resident keeps an idle server from holding what only its start, or earlier work, needed.
package resident

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// restPeriod is long beside the few milliseconds that a trim adds to the next call.
	restPeriod = 30 * time.Second
	// workBytes is more than a resting server's timers allocate in that time.
	workBytes = 4 << 20
)

// KeepSmall gives memory back at once, and then whenever the process rests after work, until ctx ends.
func KeepSmall(ctx context.Context) {
	atRest(ctx, debug.FreeOSMemory)
}

func atRest(ctx context.Context, do func()) {
	do()
	done := allocated()
	for {
		before := allocated()
		select {
		case <-ctx.Done():
			return
		case <-time.After(restPeriod):
		}
		if now := allocated(); now-before < workBytes && now-done >= workBytes {
			do()
			done = allocated()
		}
	}
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
