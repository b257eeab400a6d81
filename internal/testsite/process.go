package testsite

import (
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"
)

// Process is one that is running.
type Process struct {
	PID, Parent int
	Command     string
}

// Processes lists those that have not ended.
func Processes(t testing.TB) []Process {
	t.Helper()
	output, err := exec.Command("ps", "-A", "-ww", "-o", "pid=,ppid=,stat=,args=").Output()
	if err != nil {
		t.Fatal("ps:", err)
	}
	var all []Process
	for line := range strings.Lines(string(output)) {
		if fields := strings.Fields(line); len(fields) > 3 && !strings.HasPrefix(fields[2], "Z") {
			pid, _ := strconv.Atoi(fields[0])
			parent, _ := strconv.Atoi(fields[1])
			all = append(all, Process{pid, parent, strings.Join(fields[3:], " ")})
		}
	}
	return all
}

// Descendants lists the processes that root started, directly or not, whose command has text.
func Descendants(t testing.TB, root int, text string) []Process {
	t.Helper()
	all := Processes(t)
	var found []Process
	for parents := []int{root}; len(parents) > 0; parents = parents[1:] {
		for _, process := range all {
			if process.Parent != parents[0] {
				continue
			}
			parents = append(parents, process.PID)
			if strings.Contains(process.Command, text) {
				found = append(found, process)
			}
		}
	}
	return found
}

// Eventually waits for something that happens off the caller's path.
func Eventually(t testing.TB, what string, happened func() bool) {
	t.Helper()
	if !happens(happened) {
		t.Fatal("never happened:", what)
	}
}

func happens(happened func() bool) bool {
	for deadline := time.Now().Add(30 * time.Second); !happened(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}
