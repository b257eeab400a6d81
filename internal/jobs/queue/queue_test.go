package queue

import (
	"cmp"
	"context"
	"errors"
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

// opener gives a test a way to open the queue as one more process would.
func opener(t *testing.T, url string) func() *Queue {
	file, log := filepath.Join(t.TempDir(), "queue.db"), slog.New(slog.DiscardHandler)
	return func() *Queue {
		source, sealer := &database.Source{URL: url, File: file}, &database.Sealer{}
		history := runs.New(runs.Options{Source: source, Sealer: sealer, Log: log, OnSuccess: func(runs.Success) {}})
		t.Cleanup(func() { _ = errors.Join(history.Close(), source.Close()) })
		db, err := source.Open(t.Context())
		must(t, err)
		q, err := Open(t.Context(), db, history, Codec{sealer}, log)
		must(t, err)
		return q
	}
}

func onEach(t *testing.T, test func(t *testing.T, open func() *Queue)) {
	t.Parallel()
	testsite.EachDatabase(t, func(t *testing.T, url string) { test(t, opener(t, url)) })
}

func count(t *testing.T, q *Queue, table string) (rows int) {
	if err := q.db.QueryRowContext(t.Context(), "SELECT COUNT(*) FROM "+table).Scan(&rows); err != nil {
		t.Error(err)
	}
	return rows
}

// employ starts a worker whose runs give their Own as data, once during has returned.
func employ(t *testing.T, q *Queue, during func(*Task)) (ended func() error) {
	result := make(chan error, 1)
	go func() {
		result <- q.Work(t.Context(), WorkerOptions{Concurrency: 4, Run: func(_ context.Context, task *Task, _, _ *Part) (*engine.Result, runs.Draft) {
			during(task)
			return &engine.Result{Success: true, Data: task.Own}, runs.Draft{}
		}})
	}()
	ended = sync.OnceValue(func() error { return <-result })
	t.Cleanup(func() { _ = ended() })
	return ended
}

// addBatch queues an item for each spec, whose data is its place. A spec's URL is its host.
func addBatch(t *testing.T, q *Queue, limits Limits, specs ...Spec) (id string) {
	items := make([]Item, len(specs))
	for i, spec := range specs {
		items[i] = Item{Label: []byte("{}"), Job: Job{Host: cmp.Or(spec.URL, "a.test"), Limits: limits, Spec: spec, Own: strconv.AppendInt(nil, int64(i), 10)}}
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
		const batches, items, hosts, limit = 3, 60, 5, 2
		var made atomic.Int32
		var atOnce [hosts]atomic.Int32
		for range 4 {
			q := open()
			employ(t, q, func(task *Task) {
				made.Add(1)
				host, _ := strconv.Atoi(task.URL)
				defer atOnce[host].Add(-1)
				if now := atOnce[host].Add(1); now > limit {
					t.Errorf("%d runs at once", now)
				}
				if err := q.tidy(t.Context()); err != nil {
					t.Error(err)
				}
			})
		}
		specs, want := make([]Spec, items), make([]string, items)
		for i := range specs {
			specs[i], want[i] = Spec{TemplateID: "t", URL: strconv.Itoa(i % hosts)}, strconv.Itoa(i)
		}
		q := open()
		var adders sync.WaitGroup
		for range batches {
			adders.Go(func() {
				if got := collect(t, q, addBatch(t, q, Limits{Concurrency: limit}, specs...)); !slices.Equal(got, want) {
					t.Error(got)
				}
			})
		}
		adders.Wait()
		if left := count(t, q, "queue_tasks"); made.Load() != batches*items || left != 0 {
			t.Errorf("%d runs, %d left", made.Load(), left)
		}
		testsite.Eventually(t, "each run is counted once", func() bool {
			stats, err := q.history.Stats(t.Context(), "")
			return err == nil && len(stats) == 1 && stats[0].Succeeded == batches*items && count(t, q, "run_uncounted") == 0
		})
	})
}

func TestALockedHostHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	open := opener(t, testsite.Postgres(t).URL)
	q, other := open(), open()
	employ(t, q, func(*Task) {})
	spec := Spec{TemplateID: "t", URL: "b.test"}
	collect(t, q, addBatch(t, q, Limits{}, spec))
	must(t, q.history.Count(t.Context()))
	must(t, other.Transact(t.Context(), func(tx *Tx) error {
		must(t, tx.Add(t.Context(), "held", Job{Host: "a.test", Template: []byte("t"), Shared: []byte("s"), Own: []byte("0")}, ""))
		must(t, tx.exec(t.Context(), "UPDATE run_totals SET runs = runs"))
		if got := collect(t, q, addBatch(t, q, Limits{Concurrency: 1}, spec, spec)); !slices.Equal(got, []string{"0", "1"}) {
			t.Error(got)
		}
		// This fails if the others got through only because the database gave up on this transaction.
		return tx.exec(t.Context(), "SELECT 1")
	}))
}

func TestAGroupLeavesABusyHostForLater(t *testing.T) {
	t.Parallel()
	q := opener(t, testsite.Postgres(t).URL)()
	addBatch(t, q, Limits{}, Spec{URL: "a.test"}, Spec{URL: "b.test"}, Spec{URL: "c.test"})
	ids, err := database.All(t.Context(), q.db, database.ScanText, "SELECT id FROM queue_tasks ORDER BY turn")
	must(t, err)
	var group []*transition
	for _, id := range ids {
		group = append(group, &transition{id: id, claim: id, answer: make(chan answer, 1)})
	}
	must(t, q.Transact(t.Context(), func(tx *Tx) error {
		_, err := tx.lockTasks(t.Context(), ids[1:2])
		left := (&worker{Queue: q}).commit(t.Context(), group)
		if !slices.Equal(left, group[1:2]) || (<-group[0].answer).task == nil || (<-group[2].answer).task == nil {
			t.Errorf("%d were left", len(left))
		}
		return err
	}))
}

func TestATaskWhoseJobWasLostIsStillRun(t *testing.T) {
	onEach(t, func(t *testing.T, open func() *Queue) {
		q := open()
		id := addBatch(t, q, Limits{}, Spec{MayWrite: true})
		_, err := q.db.ExecContext(t.Context(), "DELETE FROM river_job")
		must(t, err)
		employ(t, q, func(*Task) {})
		if got := collect(t, q, id); !slices.Equal(got, []string{"0"}) {
			t.Error(got)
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
		if count(t, q, "queue_tasks") != 2 {
			t.Fatal("the worker was given up too soon")
		}
		must(t, watcher.removeDeadWorkers(t.Context()))
		employ(t, q, func(*Task) {})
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
		ended := employ(t, open(), func(*Task) {
			made.Add(1)
			_, _ = q.db.ExecContext(t.Context(), "INSERT INTO schema_version VALUES (999)")
		})
		err := ended()
		if left := count(t, q, "queue_tasks"); !errors.Is(err, database.ErrNewer) || made.Load() != 1 || left != 2 {
			t.Errorf("%d made, %d left: %v", made.Load(), left, err)
		}
	})
}
