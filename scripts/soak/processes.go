//go:build linux

package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

type process struct {
	pid, parent int
	// command is empty once the process has ended.
	command string
}

func (p process) String() string { return fmt.Sprintf("%d (%.80s)", p.pid, p.command) }

// adoptOrphans makes this process the parent of any descendant that loses its own, so none can slip away.
func adoptOrphans() error {
	return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
}

func descendants(roots ...int) (found []process) {
	children := map[int][]int{}
	stats, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range stats {
		var pid, parent int
		var state string
		stat, _ := os.ReadFile(path)
		_, _ = fmt.Sscan(string(stat), &pid)
		// The name, in brackets, may hold anything.
		if _, err := fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &parent); err == nil {
			children[parent] = append(children[parent], pid)
		}
	}
	for parents := slices.Clone(roots); len(parents) > 0; parents = parents[1:] {
		for _, pid := range children[parents[0]] {
			command, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
			found, parents = append(found, process{pid, parents[0], strings.ReplaceAll(string(command), "\x00", " ")}), append(parents, pid)
		}
	}
	return found
}

// orphans lists the live processes that were adopted, and reaps the others.
func (s *soak) orphans() []process {
	return slices.DeleteFunc(descendants(os.Getpid()), func(p process) bool {
		if p.parent != os.Getpid() || p.pid == s.steady.process.Pid || p.pid == s.second.Load().process.Pid {
			return true
		}
		reaped, _ := syscall.Wait4(p.pid, nil, syscall.WNOHANG, nil)
		return reaped == p.pid
	})
}

func killDescendants() {
	for _, p := range descendants(os.Getpid()) {
		_ = syscall.Kill(p.pid, syscall.SIGKILL)
	}
}
