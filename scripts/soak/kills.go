//go:build linux

package main

import (
	"context"
	"log"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"time"
)

type victim string

const (
	chromium     victim = "Chromium"
	renderer     victim = "a renderer"
	driver       victim = "the driver"
	secondServer victim = "the second server"
)

func (v victim) is(p process) bool {
	switch v {
	case chromium:
		// Debian starts it from a shell that stays, and killing that would leave it at work.
		return strings.Contains(p.command, "--remote-debugging-pipe") && !strings.Contains(p.command, "--type=") && !strings.HasPrefix(p.command, "/bin/sh ")
	case renderer:
		return strings.Contains(p.command, "--type=renderer")
	default:
		return strings.Contains(p.command, "run-driver")
	}
}

// strike is one kill. Its lot picks among the processes that fit.
type strike struct {
	victim victim
	lot    int
}

// killPlan has the kills by the number of the run that they follow.
func (s *soak) killPlan() map[int]strike {
	dice, victims := rand.New(rand.NewPCG(s.seed, s.seed)), []victim{driver, chromium, secondServer, renderer}
	plan := map[int]strike{}
	for i := range s.kills {
		plan[(i*s.runs+dice.IntN(s.runs))/s.kills] = strike{victims[i%len(victims)], dice.Int()}
	}
	return plan
}

func (s *soak) kill(ctx context.Context, planned strike) {
	second := s.second.Load()
	pid := second.process.Pid
	if planned.victim != secondServer && !within(ctx, 10*time.Second, func() bool {
		fitting := slices.DeleteFunc(descendants(s.steady.process.Pid, second.process.Pid), func(p process) bool { return !planned.victim.is(p) })
		if len(fitting) > 0 {
			pid = fitting[planned.lot%len(fitting)].pid
		}
		return len(fitting) > 0
	}) {
		return
	}
	s.mu.Lock()
	s.killed[planned.victim] = time.Now()
	s.mu.Unlock()
	if syscall.Kill(pid, syscall.SIGKILL) != nil {
		return
	}
	log.Printf("%s killed %s", time.Now().Format(time.TimeOnly), planned.victim)
	s.count("kills of %s", planned.victim)
	if planned.victim == secondServer {
		<-second.alive.Done()
		if err := s.startSecond(ctx); err != nil {
			s.stop(err)
		}
	}
}

// killedSince allows a moment for a death to be noticed.
func (s *soak) killedSince(began time.Time, victims ...victim) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(victims, func(v victim) bool { return s.killed[v].After(began.Add(-2 * time.Second)) })
}
