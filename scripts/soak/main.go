//go:build linux

// Command soak makes many mixed runs on two servers that share a workspace, while it kills
// Chromium, the driver and one of the servers. It fails on wrong data, a repeated write, a lost
// template, job or row, an orphaned process, or growth in memory, goroutines or temporary files.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"apimemcp/internal/testsite"
)

const (
	// Of all runs, at least one in this many is answered by Chromium.
	browserShare = 20
	maxFaults    = 20
)

type soak struct {
	runs, callers, kills int
	seed                 uint64

	dir  string
	site *site
	// steady is never killed, so that whatever leaks in it adds up.
	steady *server
	second atomic.Pointer[server]
	// ledger is what the servers have acknowledged.
	ledger ledger
	stop   context.CancelCauseFunc

	mu     sync.Mutex
	counts map[string]int
	killed map[victim]time.Time
	faults int
}

func main() {
	if os.Getenv(probeVariable) != "" {
		os.Exit(serveWithProbe())
	}
	s := &soak{counts: map[string]int{}, killed: map[victim]time.Time{}}
	flag.IntVar(&s.runs, "runs", 20_000, "runs to make")
	flag.IntVar(&s.callers, "callers", 8, "calls in flight")
	flag.IntVar(&s.kills, "kills", 60, "processes to kill")
	flag.Uint64Var(&s.seed, "seed", 1, "chooses the runs, the victims and their moments")
	limit := flag.Duration("limit", 30*time.Minute, "fail if it takes longer")
	flag.Parse()
	log.SetFlags(0)

	ctx, release := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	ctx, cancel := context.WithTimeoutCause(ctx, *limit, fmt.Errorf("not done within %s", *limit))
	ctx, s.stop = context.WithCancelCause(ctx)
	began := time.Now()
	err := errors.Join(s.run(ctx), context.Cause(ctx))
	cancel()
	release()

	for _, name := range slices.Sorted(maps.Keys(s.counts)) {
		fmt.Printf("%7d %s\n", s.counts[name], name)
	}
	if err != nil {
		s.fail("%v", err)
	}
	if s.faults > 0 {
		log.Fatalf("Failed with seed %d. The workspace, logs and goroutine dumps are in %s.", s.seed, s.dir)
	}
	_ = os.RemoveAll(s.dir)
	fmt.Printf("Passed in %s.\n", time.Since(began).Round(time.Second))
}

func (s *soak) run(ctx context.Context) (err error) {
	if s.dir, err = os.MkdirTemp("", "soak"); err != nil {
		return err
	}
	release, err := testsite.ConfineBrowser()
	if err != nil {
		return err
	}
	defer release()
	if err := errors.Join(adoptOrphans(), os.Mkdir(s.path("tmp"), 0o700)); err != nil {
		return err
	}
	defer killDescendants()
	s.site = newSite()
	defer s.site.Close()
	if s.steady, err = s.startServer(ctx, "steady"); err != nil {
		return err
	}
	if err := errors.Join(s.startSecond(ctx), s.registerKinds(ctx), s.registerDataset(ctx), s.scheduleWrites(ctx)); err != nil {
		return err
	}

	// Caches and pools fill during the first quarter, so growth is measured from its end.
	warmUp := s.runs / 4
	s.storm(ctx, 0, warmUp)
	before, err := s.measure(ctx, "before")
	if err != nil {
		return err
	}
	s.storm(ctx, warmUp, s.runs)
	after, err := s.measure(ctx, "after")
	if err != nil {
		return err
	}
	s.checkGrowth(before, after)
	s.checkLedger(ctx)
	s.checkWrites()
	if inChromium := s.counts["answered by browser"]; inChromium < s.runs/browserShare {
		s.fail("only %d runs were answered by Chromium", inChromium)
	}
	return s.checkShutdown(ctx)
}

func (s *soak) path(name string) string { return filepath.Join(s.dir, name) }

func (s *soak) count(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.counts[fmt.Sprintf(format, args...)]++
}

func (s *soak) fail(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	log.Printf("%s FAULT %.600s", time.Now().Format(time.TimeOnly), fmt.Sprintf(format, args...))
	if s.faults++; s.faults == maxFaults {
		s.stop(errors.New("too many faults to go on"))
	}
}

// within reports whether something happens in time.
func within(ctx context.Context, limit time.Duration, happened func() bool) bool {
	deadline := time.Now().Add(limit)
	for pause := 20 * time.Millisecond; !happened(); pause = min(2*pause, time.Second) {
		if ctx.Err() != nil || time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}
