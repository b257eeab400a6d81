//go:build linux

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"strings"
	"syscall"
	"time"

	"apimemcp/internal/front/cli"
)

// probeVariable makes this program a server, and names the file for its probe's answers.
const probeVariable = "SOAK_PROBE"

// usage is what the steady server holds at rest.
type usage struct {
	HeapKB, Goroutines, OpenFiles int
	Processes, Temporary          int `json:"-"`
}

// serveWithProbe is apimemcp itself, which also tells its usage on SIGUSR1.
func serveWithProbe() int {
	asked, file := make(chan os.Signal, 1), os.Getenv(probeVariable)
	signal.Notify(asked, syscall.SIGUSR1)
	go func() {
		for range asked {
			// The second collection empties the pools.
			runtime.GC()
			runtime.GC()
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			open, _ := os.ReadDir("/proc/self/fd")
			answer, _ := json.Marshal(usage{HeapKB: int(memory.HeapAlloc >> 10), Goroutines: runtime.NumGoroutine(), OpenFiles: len(open)})
			for _, profile := range []string{"goroutine", "heap"} {
				if dump, err := os.Create(file + "." + profile); err == nil {
					_ = errors.Join(pprof.Lookup(profile).WriteTo(dump, 1), dump.Close())
				}
			}
			_ = os.WriteFile(file, answer, 0o600)
		}
	}()
	return cli.Main(os.Args)
}

// measure brings both servers to the same state each time: at rest, with a Chromium running for each of the two drivers.
func (s *soak) measure(ctx context.Context, moment string) (used usage, err error) {
	// The queue's worker stops ten seconds after its last run.
	const settling = 12 * time.Second
	// Each warm tab has a renderer, and their number depends on the last kill until they have been idle for two minutes.
	time.Sleep(2 * time.Minute)
	for _, onSecond := range []bool{false, true} {
		for _, each := range []kind{{id: "browser", page: "/rendered/"}, {id: "steps"}} {
			s.make(ctx, order{kind: each, token: moment, onSecond: onSecond}, func() {})
		}
	}
	web.CloseIdleConnections()
	s.site.CloseClientConnections()
	// Schedules fire on the minute, and start the worker again.
	if !within(ctx, 2*time.Minute, func() bool {
		return time.Now().Second() >= 6 && time.Now().Add(settling+3*time.Second).Minute() == time.Now().Minute()
	}) {
		return used, context.Cause(ctx)
	}
	time.Sleep(settling)
	s.checkOrphans(ctx)

	probe := s.path("steady.probe")
	if err := s.steady.process.Signal(syscall.SIGUSR1); err != nil {
		return used, fmt.Errorf("the steady server: %w", err)
	}
	if !within(ctx, time.Minute, func() bool {
		answer, _ := os.ReadFile(probe)
		return json.Unmarshal(answer, &used) == nil
	}) {
		return used, errors.New("the steady server does not answer its probe")
	}
	used.Processes, used.Temporary = len(descendants(s.steady.process.Pid)), len(s.temporary())
	return used, errors.Join(os.Remove(probe), os.Rename(probe+".goroutine", s.path(moment+".goroutines")), os.Rename(probe+".heap", s.path(moment+".heap")))
}

// temporary lists what is in the servers' temporary folder, and the workspace's unfinished files.
func (s *soak) temporary() []string {
	found, _ := filepath.Glob(s.path("tmp/*"))
	_ = filepath.WalkDir(s.path("workspace"), func(path string, _ fs.DirEntry, _ error) error {
		if strings.HasSuffix(path, ".apimemcp-new") {
			found = append(found, path)
		}
		return nil
	})
	return found
}

func (s *soak) checkGrowth(before, after usage) {
	// The slack is for what differs between two moments of rest, and is far below one for each run or kill.
	for _, figure := range []struct {
		name                 string
		before, after, slack int
	}{
		{"KB of live heap", before.HeapKB, after.HeapKB, 2048},
		{"goroutines", before.Goroutines, after.Goroutines, 8},
		{"open files", before.OpenFiles, after.OpenFiles, 8},
		{"child processes", before.Processes, after.Processes, 2},
		{"temporary files", before.Temporary, after.Temporary, 0},
	} {
		fmt.Printf("%7d %s at rest, and %d after the first quarter\n", figure.after, figure.name, figure.before)
		if figure.after > figure.before+figure.slack {
			s.fail("%s grew from %d to %d", figure.name, figure.before, figure.after)
		}
	}
}

func (s *soak) checkOrphans(ctx context.Context) {
	if !within(ctx, 30*time.Second, func() bool { return len(s.orphans()) == 0 }) {
		s.fail("orphans: %v", s.orphans())
	}
}

// checkShutdown ends both servers as an MCP client does, after which nothing of theirs may be left.
func (s *soak) checkShutdown(ctx context.Context) error {
	for _, running := range []*server{s.second.Load(), s.steady} {
		_ = running.stdin.Close()
		if !within(ctx, time.Minute, func() bool { return running.alive.Err() != nil }) {
			return errors.New("a server outlives its client")
		}
	}
	s.checkOrphans(ctx)
	if left := s.temporary(); len(left) > 0 {
		s.fail("%d temporary files are left: %v", len(left), left)
	}
	return nil
}
