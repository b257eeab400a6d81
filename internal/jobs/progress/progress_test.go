package progress

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestTheTaskOfADeadProcessFailsAndIsThenForgotten(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "progress")
	worker, watcher := NewBoard(dir), NewBoard(dir)
	tracker := worker.Start(Task{Total: 3})
	worker.mu.Lock()
	worker.running[tracker.task] = time.Now().Add(-interval)
	worker.mu.Unlock()
	worker.Flush()
	file := filepath.Join(dir, worker.name)
	for _, c := range []struct {
		age  time.Duration
		want string
	}{{0, Running}, {2 * silence, Failed}, {2 * linger, ""}} {
		_ = os.Chtimes(file, time.Time{}, time.Now().Add(-c.age))
		tasks := watcher.List("")
		if c.age > linger && len(tasks) > 0 || c.age < linger && (len(tasks) != 1 || tasks[0].Status != c.want) {
			t.Errorf("after %v: %+v", c.age, tasks)
		}
	}
	if _, err := os.Stat(file); err == nil {
		t.Error("its file is still there")
	}
}
