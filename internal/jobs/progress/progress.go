// Package progress shows what the processes of a workspace are working on. Each keeps a small
// file fresh while it has slow work; quick work never touches the disk.
package progress

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/natefinch/atomic"

	"apimemcp/runtime/batch"
	"apimemcp/runtime/template"
)

const (
	// interval is both how long work lasts before other processes see it, and how often they hear of it.
	interval = 500 * time.Millisecond
	// silence is how long after its last word a process is taken for dead.
	silence = 10 * time.Second
	// linger is how long work that has ended stays listed.
	linger = time.Minute
	// maxEnded bounds how much of it does.
	maxEnded = 20
)

// The states of a task, and of a workspace with none.
const (
	Running = "running"
	Done    = "done"
	Failed  = "failed"
	Idle    = "idle"
)

// Task is a download, a batch or a run.
type Task struct {
	ID     string `json:"id"`
	Tool   string `json:"tool"`
	Status string `json:"status"`
	// Current counts the items that have ended, of Total, which is zero while it is not known.
	Current int `json:"current"`
	Total   int `json:"total"`
	Rows    int `json:"rows,omitempty"`
	Failed  int `json:"failed,omitempty"`
	// Rate is in items a second. SecondsLeft is zero while it is not known, and only the least while the total IsGrowing.
	Rate        float64 `json:"rate,omitempty"`
	SecondsLeft int     `json:"secondsLeft,omitempty"`
	IsGrowing   bool    `json:"growing,omitempty"`
	Message     string  `json:"message"`
	StartedAt   string  `json:"startedAt"`
	UpdatedAt   string  `json:"updatedAt"`
	// Owner tells the callers' tasks apart.
	Owner string `json:"owner,omitempty"`
}

// Board is one process's tasks. It is safe for concurrent use.
type Board struct {
	dir, name string

	mu      sync.Mutex
	running map[*Task]time.Time
	ended   []Task
	// next is the publication that is planned, if one is.
	next *time.Timer

	// writing keeps publications in order, and guards published.
	writing   sync.Mutex
	published bool
}

// NewBoard touches nothing on disk. The board makes dir, but only if its parent exists.
func NewBoard(dir string) *Board {
	return &Board{dir: dir, name: rand.Text() + ".json", running: map[*Task]time.Time{}}
}

// Tracker reports on one task.
type Tracker struct {
	board *Board
	task  *Task
	meter *batch.Meter
}

// Start lists a task until its tracker's End.
func (b *Board) Start(task Task) Tracker {
	now := time.Now()
	task.ID, task.Status, task.StartedAt = cmp.Or(task.ID, rand.Text()[:16]), Running, template.Timestamp(now)
	task.UpdatedAt = task.StartedAt
	b.mu.Lock()
	defer b.mu.Unlock()
	b.running[&task] = now
	b.plan()
	return Tracker{b, &task, new(batch.NewMeter(now))}
}

// Advance says how many items have ended.
func (t Tracker) Advance(current, total int) { t.Report(batch.Progress{Done: current, Total: total}) }

// Report is Advance with rows and failures.
func (t Tracker) Report(progress batch.Progress) {
	t.board.mu.Lock()
	defer t.board.mu.Unlock()
	now, task := time.Now(), t.task
	reading := t.meter.Read(progress, now)
	task.Current, task.Total, task.IsGrowing, task.Rows, task.Failed = progress.Done, progress.Total, progress.IsGrowing, progress.Rows, progress.Failed
	task.Rate, task.SecondsLeft, task.UpdatedAt = math.Round(reading.Rate*100)/100, int(reading.Left.Seconds()), template.Timestamp(now)
}

// End forgets a task that was quick and had a single item, as most runs are.
func (t Tracker) End(succeeded bool) {
	b := t.board
	b.mu.Lock()
	defer b.mu.Unlock()
	began := b.running[t.task]
	if delete(b.running, t.task); t.task.Total <= 1 && time.Since(began) < interval {
		return
	}
	if t.task.Status, t.task.UpdatedAt = Failed, template.Timestamp(time.Now()); succeeded {
		t.task.Status = Done
	}
	b.ended = append(b.ended[max(0, len(b.ended)+1-maxEnded):], *t.task)
}

func (b *Board) plan() {
	if b.next == nil {
		b.next = time.AfterFunc(interval, func() { b.publish(false) })
	}
}

func (b *Board) own(olderThan time.Duration) []Task {
	tasks := slices.Clone(b.ended)
	for task, began := range b.running {
		if time.Since(began) >= olderThan {
			tasks = append(tasks, *task)
		}
	}
	return tasks
}

// Flush is for a process that is about to exit. Nothing is written after it until another task starts.
func (b *Board) Flush() { b.publish(true) }

// publish passes over a folder that cannot be written, since progress is not worth failing for.
func (b *Board) publish(isLast bool) {
	b.writing.Lock()
	defer b.writing.Unlock()
	b.mu.Lock()
	if b.next == nil {
		b.mu.Unlock()
		return
	}
	b.next.Stop()
	if b.next = nil; len(b.running) > 0 && !isLast {
		b.plan()
	}
	b.ended = slices.DeleteFunc(b.ended, isForgotten)
	tasks, before := b.own(interval), b.published
	b.mu.Unlock()
	if b.published = len(tasks) > 0; !b.published && !before {
		return
	}
	if _ = os.Mkdir(b.dir, 0o700); !before {
		b.others() // This clears away what dead processes left.
	}
	text, _ := json.Marshal(tasks)
	_ = atomic.WriteFile(filepath.Join(b.dir, b.name), bytes.NewReader(text))
}

func isForgotten(task Task) bool {
	return task.Status != Running && task.UpdatedAt < template.Timestamp(time.Now().Add(-linger))
}

func (b *Board) others() (tasks []Task) {
	files, _ := os.ReadDir(b.dir)
	for _, file := range files {
		info, err := file.Info()
		if err != nil || file.Name() == b.name {
			continue
		}
		path, age := filepath.Join(b.dir, file.Name()), time.Since(info.ModTime())
		if age > linger {
			_ = os.Remove(path)
		}
		var theirs []Task
		if text, err := os.ReadFile(path); err != nil || filepath.Ext(path) != ".json" || json.Unmarshal(text, &theirs) != nil {
			continue
		}
		for _, task := range theirs {
			if task.Status == Running && age > silence {
				task.Status = Failed
			}
			tasks = append(tasks, task)
		}
	}
	return tasks
}

// List returns one owner's tasks in every process: those running first, the larger and newer before the rest.
func (b *Board) List(owner string) []Task {
	b.mu.Lock()
	all := b.own(0)
	b.mu.Unlock()
	tasks := []Task{}
	for _, task := range append(all, b.others()...) {
		if task.Owner == owner && !isForgotten(task) {
			task.Owner = ""
			tasks = append(tasks, task)
		}
	}
	rank := func(task Task) int {
		if task.Status == Running {
			return 1 + task.Total
		}
		return 0
	}
	slices.SortFunc(tasks, func(a, b Task) int {
		return cmp.Or(rank(b)-rank(a), cmp.Compare(b.UpdatedAt, a.UpdatedAt), cmp.Compare(a.ID, b.ID))
	})
	return tasks
}
