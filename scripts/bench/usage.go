package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// tickMS is the unit of the times in /proc.
const tickMS = 10

func number(text string) float64 { return must(strconv.ParseFloat(text, 64)) }

// othersCPU is the milliseconds for which the machine has worked, less our own, which go to the site and the link.
// Unlike a sum over processes, it includes the renderers that have ended.
func othersCPU() float64 {
	machine := strings.Fields(string(must(os.ReadFile("/proc/stat"))))
	own := strings.Fields(string(must(os.ReadFile("/proc/self/stat"))))
	return (number(machine[1]) + number(machine[2]) + number(machine[3]) - number(own[13]) - number(own[14])) * tickMS
}

// peakOfNewProcesses is the most megabytes that the processes which work starts, and theirs, hold at once.
// A page that several share counts once.
func peakOfNewProcesses(work func()) (peak float64) {
	before, done, watched := descendants("self"), make(chan struct{}), make(chan struct{})
	go func() {
		defer close(watched)
		for {
			var kB float64
			for _, pid := range descendants("self") {
				// The process may just have ended.
				usage, _ := os.ReadFile(filepath.Join("/proc", pid, "smaps_rollup"))
				if _, after, ok := strings.Cut(string(usage), "\nPss:"); ok && !slices.Contains(before, pid) {
					kB += number(strings.Fields(after)[0])
				}
			}
			peak = max(peak, kB/1000)
			select {
			case <-done:
				return
			case <-time.After(50 * time.Millisecond):
			}
		}
	}()
	work()
	close(done)
	<-watched
	return peak
}

func descendants(pid string) (pids []string) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%s/task/*/children", pid))
	for _, thread := range threads {
		children, _ := os.ReadFile(thread)
		for child := range strings.FieldsSeq(string(children)) {
			pids = append(append(pids, child), descendants(child)...)
		}
	}
	return pids
}
