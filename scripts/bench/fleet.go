package main

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"apimemcp/internal/jobs/database"
	"apimemcp/internal/jobs/queue"
	"apimemcp/internal/jobs/runs"
	"apimemcp/internal/testsite"
	"apimemcp/runtime/batch"
	"apimemcp/runtime/engine"
)

const (
	fleetHosts = 200
	slowReply  = 500 * time.Millisecond
	// poolSize is PgBouncer's default.
	poolSize = 20
)

// fleet gives one batch to real workers, with the default limits, on hosts that are slow.
func fleet(l *lab) {
	const pages = 4 * fleetHosts
	var hosts []string
	for range fleetHosts {
		host := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			time.Sleep(slowReply)
			testsite.WriteHTML(w, "<title>page"+r.URL.Path+"</title>")
		}))
		defer host.Close()
		hosts = append(hosts, host.URL)
	}
	var list strings.Builder
	for i := range pages {
		fmt.Fprintf(&list, "%s/%d\n", hosts[i%fleetHosts], i)
	}
	check(os.WriteFile(l.path("urls.txt"), []byte(list.String()), 0o600))
	id := l.register(workload{id: "title", script: "document.title"}, "static")
	rate := func(flag string, workers int) float64 {
		for range workers {
			defer l.startWorker(flag)()
		}
		turn := l.cli(flag, "run", id, "--urls", l.path("urls.txt"), "--format", "jsonl", "--queue")
		lines := bytes.Split(turn.Data, []byte("\n"))
		for i := range pages {
			if i >= len(lines) || !bytes.Contains(lines[i], fmt.Appendf(nil, `"data":"page/%d"`, i)) {
				check(fmt.Errorf("page %d did not come back", i))
			}
		}
		return pages * 1000 / turn.MS
	}
	server, stopServer, err := testsite.NewDurablePostgres()
	check(err)
	defer stopServer()
	pooled, stop, err := server.Pooled(poolSize)
	check(err)
	defer stop()
	heading("Pages a second in a batch of 800, on 200 hosts that answer in 500 ms", "Database", "One worker", "Four workers", "Ratio")
	for _, way := range [][2]string{{"PostgreSQL", server.URL}, {"Behind PgBouncer", pooled}} {
		one, four := rate("--database-url="+way[1], 1), rate("--database-url="+way[1], 4)
		row(way[0], figure(one), figure(four), figure(four/one)+"x")
	}
}

// ceiling has workers in this process whose runs load no page, so that the database is what limits them.
func ceiling(*lab) {
	heading("Runs that load no page, on 200 hosts", "Workers", "A run waits", "Connection", "Runs a second", "PostgreSQL's CPU for a run, ms")
	for _, c := range []struct {
		workers int
		wait    time.Duration
		pooled  bool
	}{{4, 0, false}, {4, 0, true}, {100, slowReply, true}} {
		func() {
			server, stopServer, err := testsite.NewDurablePostgres()
			check(err)
			defer stopServer()
			url, connection := server.URL, "direct"
			if c.pooled {
				pooled, stop, err := server.Pooled(poolSize)
				check(err)
				defer stop()
				url, connection = pooled, "PgBouncer"
			}
			rate, cpu := drainQueue(url, must(server.PID()), c.workers, c.wait)
			row(strconv.Itoa(c.workers), c.wait.String(), connection, figure(rate), figure(cpu))
		}()
	}
}

// drainQueue times a batch from its adding to its last result. cpu is in milliseconds for each run.
func drainQueue(url string, serverPID, workers int, wait time.Duration) (rate, cpu float64) {
	const count = 10_000
	ctx, stop := context.WithCancel(context.Background())
	var working sync.WaitGroup
	var q *queue.Queue
	for range workers {
		source, sealer, log := &database.Source{URL: url}, &database.Sealer{}, slog.New(slog.DiscardHandler)
		defer source.Close()
		history := runs.New(runs.Options{Source: source, Sealer: sealer, Log: log, OnSuccess: func(runs.Success) {}})
		defer history.Close()
		own := must(queue.Open(ctx, must(source.Open(ctx)), history, queue.Codec{Sealer: sealer}, log))
		working.Go(func() {
			_ = own.Work(ctx, queue.WorkerOptions{Concurrency: batch.DefaultConcurrency, Run: waitOnly(wait)})
		})
		q = own
	}
	defer working.Wait()
	defer stop()

	items := make([]queue.Item, count)
	for i := range items {
		items[i] = queue.Item{Label: []byte("{}"), Job: queue.Job{
			Host: strconv.Itoa(i % fleetHosts), Limits: queue.Limits{Concurrency: batch.DefaultHostConcurrency},
			Spec: queue.Spec{TemplateID: "none"}, Own: strconv.AppendInt(nil, int64(i), 10),
		}}
	}
	id, next, began, before := queue.NewBatchID(), 0, time.Now(), treeCPU(serverPID)
	check(q.AddBatch(ctx, id, items, func() {}))
	check(q.Collect(ctx, id, queue.Collector{Total: func(int) {}, Note: func(string) {}, Emit: func(_ []byte, result *engine.Result) error {
		if next++; string(result.Data) != strconv.Itoa(next-1) {
			return fmt.Errorf("run %d gave %s %s", next-1, result.Data, result.Error)
		}
		return nil
	}}))
	return count * 1000 / since(began), (treeCPU(serverPID) - before) / count
}

func waitOnly(wait time.Duration) func(context.Context, *queue.Task, *queue.Part, *queue.Part) (*engine.Result, runs.Draft) {
	return func(_ context.Context, task *queue.Task, _, _ *queue.Part) (*engine.Result, runs.Draft) {
		time.Sleep(wait)
		return &engine.Result{Success: true, Data: task.Own}, runs.Draft{}
	}
}

// treeCPU is the milliseconds that a process and its children, living or not, have used on Linux.
func treeCPU(pid int) (ms float64) {
	const firstTime, times, msPerTick = 11, 4, 10
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if fields := strings.Fields(string(text[bytes.LastIndexByte(text, ')')+1:])); len(fields) > 0 {
		for _, ticks := range fields[firstTime : firstTime+times] {
			ms += must(strconv.ParseFloat(ticks, 64)) * msPerTick
		}
	}
	children, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", pid))
	for child := range strings.FieldsSeq(string(children)) {
		ms += treeCPU(must(strconv.Atoi(child)))
	}
	return ms
}
