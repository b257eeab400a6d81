package static

import (
	"math/big"
	"runtime"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dlclark/regexp2/v2"
	"github.com/dop251/goja"

	"apimemcp/runtime/fault"
)

// goja cannot be interrupted inside a built-in, so these limits keep each call short.
const (
	maxTextLength    = 64 << 20
	maxSubjectLength = 16 << 20 // of split, match and replace, which make a value per character at worst
	maxListLength    = 8 << 20
	maxBigIntBits    = 1 << 16
	maxCallDepth     = 10_000
	maxMatchTime     = 2 * time.Second
)

const (
	maxHeapGrowth = 512 << 20
	// A run shorter than one period is never watched, and so pays nothing.
	watchPeriod = 10 * time.Millisecond
)

func init() {
	// goja offers no other way to end a regular expression that backtracks for ever.
	regexp2.DefaultMatchTimeout = maxMatchTime
}

func (r *realm) limit(size, limit float64, what string) {
	if size > limit {
		r.halt(fault.New(fault.TooLarge, "The script made %s of %.0f; the limit is %.0f. Work on less data at a time.", what, size, limit))
	}
}

func (r *realm) limitText(length float64) { r.limit(length, maxTextLength, "a string with a length") }
func (r *realm) limitList(length float64) { r.limit(length, maxListLength, "a list with a length") }
func (r *realm) limitBits(bits float64)   { r.limit(bits, maxBigIntBits, "a BigInt with a size in bits") }

// sized returns its argument unless that is too large.
func (r *realm) sized(value goja.Value) goja.Value {
	switch value := value.(type) {
	case goja.String:
		r.limitText(float64(value.Length()))
	case *goja.Object:
		if isArray(value) {
			r.limitList(float64(lengthOf(value)))
		}
	default:
		if goja.IsBigInt(value) {
			r.limitBits(float64(value.Export().(*big.Int).BitLen()))
		}
	}
	return value
}

// nest guards native code that may call itself, which goja's own depth limit does not see.
func (r *realm) nest(depth int) {
	if depth > maxCallDepth {
		r.halt(errTooDeep())
	}
	r.checkpoint()
}

func errTooDeep() error {
	return fault.New(fault.Script, "The script threw RangeError: Maximum call stack size exceeded")
}

// Go accounts for memory by process. To find which of several long runs holds it, a suspect
// runs alone for a moment while the others wait at their checkpoints.
var (
	watchedRuns atomic.Int32
	trialLock   sync.Mutex
	trialRuns   atomic.Pointer[watch] // when set, the only watched run that may go on
)

// watch follows the heap on behalf of one run.
type watch struct {
	// busy is set while the script computes, and woke when it has since the last look.
	busy, woke atomic.Bool
	started    atomic.Bool
	heap       int64
	growth     int64
	acquittals int64
}

// checkpoint ends a run that was stopped, and holds one back during the trial of another.
func (r *realm) checkpoint() {
	for {
		if r.stopped.Load() {
			panic(halted{})
		}
		if only := trialRuns.Load(); only == nil || only == &r.watch || !r.watch.started.Load() {
			return
		}
		time.Sleep(time.Millisecond)
	}
}

// overgrown reports whether the run holds more memory than it may.
func (w *watch) overgrown() bool {
	if !w.started.Swap(true) {
		watchedRuns.Add(1)
		w.heap = heapBytes()
	}
	allowed := maxHeapGrowth + w.acquittals*maxHeapGrowth/4
	if w.sample(); w.growth <= allowed || !trialLock.TryLock() {
		return false
	}
	defer trialLock.Unlock()
	defer trialRuns.Store(nil)
	collectGarbage()
	// The margin keeps a run that hovers at the limit from collecting without pause.
	if w.sample(); w.growth <= allowed*3/4 {
		return false
	}
	if watchedRuns.Load() == 1 || w.acquittals == 4 || w.growsAlone() {
		return true
	}
	w.acquittals++
	return false
}

// sample charges the run with what the heap gained while it computed.
func (w *watch) sample() {
	heap := heapBytes()
	if w.woke.Swap(false) || w.busy.Load() || heap < w.heap {
		w.growth = max(w.growth+heap-w.heap, 0)
	}
	w.heap = heap
}

func (w *watch) growsAlone() bool {
	const evidence = 8 << 20
	trialRuns.Store(w)
	for range 30 {
		if time.Sleep(watchPeriod); heapBytes() > w.heap+8*evidence {
			break
		}
	}
	collectGarbage()
	return heapBytes() > w.heap+evidence
}

func (w *watch) end() {
	if w.started.Load() {
		watchedRuns.Add(-1)
	}
}

// collectGarbage holds all watched runs back, so that what remains is live.
func collectGarbage() {
	trialRuns.Store(new(watch))
	runtime.GC()
}

func heapBytes() int64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}
