package command

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// With Go's default of 100, collecting takes a tenth of a short static run.
	mostGCPercent, leastGCPercent = 200, 50
	// garbageBytes is what may pile up between collections, as far as those allow. So a large heap does not treble.
	garbageBytes = 48 << 20
)

// paceCollector sets the collector's pace now, and after each collection.
func paceCollector() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(int(min(mostGCPercent, max(leastGCPercent, 100*garbageBytes/(live[0].Value.Uint64()+1)))))
	runtime.AddCleanup(new([64]byte), func(struct{}) { paceCollector() }, struct{}{})
}
