package queue

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"apimemcp/internal/jobs/database"
	"apimemcp/internal/jobs/runs"
	"apimemcp/internal/testsite"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// onEach gives a test a way to open the queue as one more process would.
func onEach(t *testing.T, test func(t *testing.T, open func() *Queue)) {
	t.Parallel()
	testsite.EachDatabase(t, func(t *testing.T, url string) {
		file, log := filepath.Join(t.TempDir(), "queue.db"), slog.New(slog.DiscardHandler)
		test(t, func() *Queue {
			source, sealer := &database.Source{URL: url, File: file}, &database.Sealer{}
			history := runs.New(runs.Options{Source: source, Sealer: sealer, Log: log, OnSuccess: func(runs.Success) {}})
			t.Cleanup(func() { _ = errors.Join(history.Close(), source.Close()) })
			db, err := source.Open(t.Context())
			must(t, err)
			q, err := Open(t.Context(), db, history, Codec{sealer}, log)
			must(t, err)
			return q
		})
	})
}

// employ starts a worker whose runs give their Own as data, once during has returned.
func employ(t *testing.T, q *Queue, during func()) (ended func() error) {
	result := make(chan error, 1)
	go func() {
		result <- q.Work(t.Context(), WorkerOptions{Concurrency: 4, Run: func(_ context.Context, task *Task, _, _ *Part) (*engine.Result, runs.Draft) {
			during()
			return &engine.Result{Success: true, Data: task.Own}, runs.Draft{}
		}})
	}()
	ended = sync.OnceValue(func() error { return <-result })
	t.Cleanup(func() { _ = ended() })
	return ended
}

// addBatch queues an item for each spec, whose data is its place.
func addBatch(t *testing.T, q *Queue, limits Limits, specs ...Spec) (id string) {
	items := make([]Item, len(specs))
	for i, spec := range specs {
		items[i] = Item{Label: []byte("{}"), Job: Job{Host: "a.test", Limits: limits, Spec: spec, Own: strconv.AppendInt(nil, int64(i), 10)}}
	}
	id = NewBatchID()
	must(t, q.AddBatch(t.Context(), id, items, func() {}))
	return id
}

// collect gives the data of each item, or its error's code.
func collect(t *testing.T, q *Queue, id string) (got []string) {
	must(t, q.Collect(t.Context(), id, Collector{Total: func(int) {}, Note: func(string) {}, Emit: func(_ []byte, result *engine.Result) error {
		got = append(got, string(result.Data)+string(result.ErrorCode))
		return nil
	}}))
	return got
}

func TestWorkersMakeEachRunOnceWithinTheHostsLimit(t *testing.T) {
	onEach(t, func(t *testing.T, open func() *Queue) {
		const count, limit = 40, 3
		var made, atOnce atomic.Int32
		for range 2 {
			q := open()
			employ(t, q, func() {
				made.Add(1)
				defer atOnce.Add(-1)
				if now := atOnce.Add(1); now > limit {
					t.Errorf("%d runs at once", now)
				}
				_, _ = Length(t.Context(), q.db)
			})
		}
		q := open()
		got := collect(t, q, addBatch(t, q, Limits{Concurrency: limit}, make([]Spec, count)...))
		for i, data := range got {
			if data != fmt.Sprint(i) {
				t.Errorf("item %d gave %s", i, data)
			}
		}
		if left, err := Length(t.Context(), q.db); len(got) != count || made.Load() != count || left != 0 {
			t.Errorf("%d results of %d runs, %d left: %v", len(got), made.Load(), left, err)
		}
	})
}

func TestOnlyTheReadsOfASilentWorkerAreRepeated(t *testing.T) {
	onEach(t, func(t *testing.T, open func() *Queue) {
		q := open()
		id := addBatch(t, q, Limits{}, Spec{}, Spec{MayWrite: true})
		_, err := q.db.ExecContext(t.Context(), "UPDATE queue_tasks SET state = 'running', attempts = 1, worker = 'silent', claim = 'old'")
		must(t, err)
		watcher := supervisor{worker: &worker{Queue: q}}
		for range deadAfter {
			must(t, watcher.removeDeadWorkers(t.Context()))
		}
		if left, _ := Length(t.Context(), q.db); left != 2 {
			t.Fatal("the worker was given up too soon")
		}
		must(t, watcher.removeDeadWorkers(t.Context()))
		employ(t, q, func() {})
		if got := collect(t, q, id); !slices.Equal(got, []string{"0", string(fault.OutcomeUnknown)}) {
			t.Error(got)
		}
	})
}

func TestAnOlderWorkerLeavesTheRunsToNewerOnes(t *testing.T) {
	onEach(t, func(t *testing.T, open func() *Queue) {
		q := open()
		addBatch(t, q, Limits{Concurrency: 1}, Spec{}, Spec{})
		var made atomic.Int32
		ended := employ(t, open(), func() {
			made.Add(1)
			_, _ = q.db.ExecContext(t.Context(), "INSERT INTO schema_version VALUES (999)")
		})
		err := ended()
		if left, _ := Length(t.Context(), q.db); !errors.Is(err, database.ErrNewer) || made.Load() != 1 || left != 2 {
			t.Errorf("%d made, %d left: %v", made.Load(), left, err)
		}
	})
}
