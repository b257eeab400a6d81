package static

import (
	"context"
	"runtime"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"
)

const (
	maxHeapGrowth = 512 << 20
	// A run shorter than one period is never looked at, and so pays nothing.
	watchPeriod = 10 * time.Millisecond
)

// Go accounts for memory by process. To find which of several runs is taking it, a suspect
// runs alone for a moment while the others wait at their checkpoints.
var (
	runsUnderWay  atomic.Int32
	isolationLock sync.Mutex
	isolated      atomic.Pointer[watch] // when set, the only run that may go on
)

// watch follows the heap on behalf of one run.
type watch struct {
	// busy is set while the script computes, and woke when it has since the last look.
	busy, woke atomic.Bool
	// heap is the size at the last look, and growth what it has gained while the script computed.
	heap, growth int64
	// shared is set if other runs may have caused some of the growth.
	shared      bool
	falseAlarms int
}

// checkpoint ends a run that was stopped, and holds one back while another is measured alone.
func (r *realm) checkpoint() {
	for {
		if r.stopped.Load() {
			panic(halted{})
		}
		if only := isolated.Load(); only == nil || only == &r.watch {
			return
		}
		time.Sleep(time.Millisecond)
	}
}

// overgrown reports whether the run holds more memory than it may.
func (w *watch) overgrown(ctx context.Context) bool {
	if w.look(); w.growth <= maxHeapGrowth || !isolationLock.TryLock() {
		return false
	}
	defer isolationLock.Unlock()
	defer isolated.Store(nil)
	collectGarbage()
	// The margin keeps a run that hovers at the limit from collecting without pause.
	if w.look(); w.growth <= maxHeapGrowth*3/4 {
		return false
	}
	if !w.shared || w.growsAlone(ctx) {
		return true
	}
	w.growth = 0
	w.falseAlarms++
	return false
}

func (w *watch) look() {
	heap := heapBytes()
	w.shared = w.shared && w.growth > 0 || runsUnderWay.Load() > 1
	if computed := w.woke.Swap(false) || w.busy.Load(); w.heap > 0 && (computed || heap < w.heap) {
		w.growth = max(w.growth+heap-w.heap, 0)
	}
	w.heap = heap
}

// growsAlone measures the run with the others paused. It takes longer after false alarms, since the run may grow slowly.
func (w *watch) growsAlone(ctx context.Context) bool {
	const evidence = 8 << 20
	isolated.Store(w)
	for range 30 << min(w.falseAlarms, 3) {
		if time.Sleep(watchPeriod); heapBytes() > w.heap+8*evidence || ctx.Err() != nil {
			break
		}
	}
	collectGarbage()
	return heapBytes() > w.heap+evidence
}

// collectGarbage holds all runs back, so that what remains is live.
func collectGarbage() {
	isolated.Store(new(watch))
	runtime.GC()
}

func heapBytes() int64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}
