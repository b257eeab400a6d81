package jobs_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"apimemcp/internal/access"
	"apimemcp/internal/app"
	"apimemcp/internal/catalog"
	"apimemcp/internal/jobs"
	"apimemcp/internal/jobs/database"
	"apimemcp/internal/jobs/queue"
	"apimemcp/internal/jobs/runs"
	"apimemcp/internal/testsite"
	"apimemcp/runtime/batch"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/logins"
	"apimemcp/runtime/template"
	"apimemcp/runtime/vault"
	"apimemcp/runtime/web"
)

// newQueueFixture has a template "title".
func newQueueFixture(t *testing.T, url string) *fixture {
	f := newFixture(t, access.Config{DatabaseURL: url})
	f.Register("title", "document.title", object{"engine": "static"})
	return f
}

// newWorker shares the workspace on SQLite, and only the database on PostgreSQL.
func (f *fixture) newWorker() *app.App {
	config := f.Config
	if f.Jobs.IsFleet() {
		config.Workspace = f.T.TempDir()
	}
	worker := app.New(config)
	f.T.Cleanup(worker.Close)
	return worker
}

// startWorker has a worker work until stop, and gives its runs no grace.
func (f *fixture) startWorker(worker *app.App) (stop func()) {
	ctx, cancel := context.WithCancel(f.T.Context())
	var working sync.WaitGroup
	working.Go(func() {
		if err := worker.Jobs.WorkQueue(ctx, queue.WorkerOptions{Concurrency: 4}); err != nil && !errors.Is(err, context.Canceled) {
			f.T.Error(err)
		}
	})
	stop = func() {
		cancel()
		working.Wait()
	}
	f.T.Cleanup(stop)
	return stop
}

func (f *fixture) async(id string, request engine.Request) string {
	f.T.Helper()
	accepted, err := f.Jobs.RunAsync(f.T.Context(), jobs.Async{ID: id, Request: request, HostRate: new(0.0)})
	if err != nil {
		f.T.Fatal(err)
	}
	return accepted.RunID
}

func (f *fixture) reaches(id string, state runs.State) (report *jobs.RunReport) {
	f.T.Helper()
	testsite.Eventually(f.T, "the run is "+string(state), func() bool {
		var err error
		if report, err = f.Jobs.InspectRun(f.T.Context(), id, nil); err != nil || (report.State != state && !report.State.Pending()) {
			f.T.Fatalf("want %s: %v, %+v", state, err, report.Result)
		}
		return report.State == state
	})
	return report
}

func (f *fixture) queueBatch(request engine.Request, policy jobs.HostPolicy, urls ...string) (id string, err error) {
	compiled, _ := f.Catalog.Load("title")
	return f.Jobs.QueueBatch(f.T.Context(), jobs.QueuedBatch{
		Template: compiled, Request: request, Items: batch.URLs(urls), HostPolicy: policy, Accepted: func(string, int) {},
	})
}

func (f *fixture) collect(id string, err error) (results []*engine.Result) {
	f.T.Helper()
	ctx, cancel := context.WithTimeout(f.T.Context(), time.Minute)
	defer cancel()
	if err == nil {
		err = f.Jobs.Collect(ctx, id, jobs.Collector{Total: func(int) {}, Note: func(string) {}, Result: func(_ batch.Item, result *engine.Result) error {
			results = append(results, result)
			return nil
		}})
	}
	if err != nil {
		f.T.Fatal(err)
	}
	return results
}

// stored is the text of every row that a query gives.
func (f *fixture) stored(query string) []string {
	f.T.Helper()
	db, _ := f.Jobs.Database().Open(f.T.Context())
	all, err := database.All(f.T.Context(), db, func(rows *sql.Rows) (string, error) {
		columns, _ := rows.Columns()
		values := make([]any, len(columns))
		for i := range values {
			values[i] = new([]byte)
		}
		err := rows.Scan(values...)
		return fmt.Sprintf("%s", values), err
	}, query)
	if err != nil {
		f.T.Fatal(err)
	}
	return all
}

// hang serves a page that never answers.
func (f *fixture) hang() string {
	f.Site.Mux.HandleFunc("/never", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	return f.Site.URL + "/never"
}

func TestAsyncRunsAreCancelledResumedAndKeptApart(t *testing.T) {
	t.Parallel()
	testsite.EachDatabase(t, func(t *testing.T, url string) {
		f, ctx := newQueueFixture(t, url), t.Context()
		owner, never, page := f.App, f.hang(), f.Site.Page("/tea", "<title>Tea</title>")
		f.Register("search", "document.title", object{"engine": "static", "fixedTargetUrl": page + "?q={q}",
			"inputSchema": object{"type": "object", "properties": object{"q": object{"type": "string"}}}})
		f.App = owner.As(access.Caller{EndUser: "ada"})

		waiting, started, lacking := f.async("title", engine.Request{URL: page}), f.async("title", engine.Request{URL: never}), f.async("search", engine.Request{})
		if _, err := owner.Jobs.CancelRun(ctx, waiting); !errors.Is(err, runs.ErrNotFound) {
			t.Errorf("another caller cancelled it: %v", err)
		}
		f.reaches(waiting, runs.Queued)
		if _, err := f.Jobs.CancelRun(ctx, waiting); err != nil {
			t.Fatal(err)
		}
		f.startWorker(f.newWorker())
		f.reaches(started, runs.Running)
		if _, err := f.Jobs.CancelRun(ctx, started); err != nil {
			t.Fatal(err)
		}
		f.reaches(started, runs.Cancelled)
		f.reaches(waiting, runs.Cancelled)
		f.reaches(lacking, runs.InputRequired)
		if resumed, err := f.ResumeRun(ctx, lacking, json.RawMessage(`{"q":"x"}`), nil); err != nil || string(resumed.Data) != `"Tea"` {
			t.Errorf("%+v, %v", resumed, err)
		}
		if asked := len(f.Site.Requests("/tea")); asked != 1 {
			t.Errorf("the page was read %d times", asked)
		}
	})
}

func TestWorkersArePoliteTogether(t *testing.T) {
	t.Parallel()
	testsite.EachDatabase(t, func(t *testing.T, url string) {
		f := newQueueFixture(t, url)
		f.startWorker(f.newWorker())
		f.startWorker(f.newWorker())
		var inFlight, most atomic.Int32
		f.Site.Mux.HandleFunc("/busy", func(w http.ResponseWriter, _ *http.Request) {
			if now := inFlight.Add(1); now > 2 {
				most.Store(now)
			}
			time.Sleep(30 * time.Millisecond)
			inFlight.Add(-1)
			testsite.WriteHTML(w, "<title>Busy</title>")
		})
		busy := slices.Repeat([]string{f.Site.URL + "/busy"}, 20)
		if f.collect(f.queueBatch(engine.Request{}, jobs.HostPolicy{Limits: queue.Limits{Concurrency: 2}}, busy...)); most.Load() > 0 {
			t.Errorf("%d requests at once", most.Load())
		}
		began := time.Now()
		if f.collect(f.queueBatch(engine.Request{}, jobs.HostPolicy{Limits: queue.Limits{Rate: 20}}, busy...)); time.Since(began) < 950*time.Millisecond {
			t.Errorf("20 requests at 20 a second took %v", time.Since(began))
		}

		var refusedAt atomic.Pointer[time.Time]
		f.Site.Mux.HandleFunc("/limited", func(w http.ResponseWriter, r *http.Request) {
			if refusedAt.CompareAndSwap(nil, new(time.Now())) || r.URL.RawQuery != "" {
				w.Header().Set("Retry-After", "1"+r.URL.RawQuery)
				w.WriteHeader(http.StatusTooManyRequests)
			} else if since := time.Since(*refusedAt.Load()); since < time.Second {
				t.Errorf("asked again after %v", since)
			}
			testsite.WriteHTML(w, "<title>Limited</title>")
		})
		limited := f.Site.URL + "/limited"
		results := f.collect(f.queueBatch(engine.Request{}, jobs.HostPolicy{queue.Limits{Concurrency: 1}, 2}, limited, limited, limited+"?000", limited))
		if !results[0].Success || !results[1].Success || results[2].Meta.Status != http.StatusTooManyRequests || !strings.Contains(results[3].Error, "not sent") {
			t.Errorf("%+v %+v %+v %+v", results[0], results[1], results[2], results[3])
		}
	})
}

func TestAStoppedWorkerHandsBackOnlyReads(t *testing.T) {
	t.Parallel()
	f := newQueueFixture(t, "")
	never := f.hang()
	calls := catalog.Registration{
		ID: "post", Requests: json.RawMessage(`[{"method":"POST","url":"` + never + `"}]`), Settings: template.Settings{Domain: "127.0.0.1"},
	}
	if _, err := f.Catalog.Register(t.Context(), calls); err != nil {
		t.Fatal(err)
	}
	read, write := f.async("title", engine.Request{URL: never}), f.async("post", engine.Request{})
	stop := f.startWorker(f.newWorker())
	testsite.Eventually(t, "both are sent", func() bool { return len(f.Site.Requests("/never")) == 2 })
	stop()
	f.reaches(write, runs.OutcomeUnknown)
	f.reaches(read, runs.Queued)
	f.startWorker(f.newWorker())
	testsite.Eventually(t, "the read is sent again", func() bool { return len(f.Site.Requests("/never")) == 3 })
}

func TestSecretsTravelSealed(t *testing.T) {
	const secret = "CANARY"
	f := newQueueFixture(t, testsite.Postgres(t).URL)
	f.Site.Mux.HandleFunc("/echo", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode([]string{r.Header.Get("Cookie"), r.Header.Get("X-Pin"), r.Header.Get("X-Token")})
	})
	calls := catalog.Registration{
		ID: "echo", Requests: json.RawMessage(`[{"url":"` + f.Site.URL + `/echo","headers":{"X-Pin":"{pin}","X-Token":"{vault:token}"}}]`),
	}
	calls.Settings = template.Settings{
		Domain: "127.0.0.1", InputSchema: []byte(`{"type": "object", "properties": {"pin": {"type": "string", "writeOnly": true}}}`),
	}
	_, err := f.Catalog.Register(t.Context(), calls)
	_, unsaved := f.SignIn.SaveCookies("echo", "", "saved="+secret)
	if err := errors.Join(err, unsaved, f.SignIn.SaveLogin(logins.Login{Origin: f.Site.URL, Tokens: map[string]string{"token": secret + "-token"}})); err != nil {
		t.Fatal(err)
	}
	wantSealed := func() {
		t.Helper()
		for _, table := range []string{"queue_tasks", "queue_parts", "queue_results", "river_job", "runs"} {
			if rows := strings.Join(f.stored("SELECT * FROM "+table), "\n"); strings.Contains(rows, secret) {
				t.Errorf("%s holds a secret: %q", table, rows)
			}
		}
	}
	t.Setenv(template.InputVariable("pin"), secret+"-pin")
	saved := f.async("echo", engine.Request{UseSavedCookies: new(true)})
	t.Setenv(template.InputVariable("pin"), "the worker's own")
	f.Site.Mux.HandleFunc("/member", func(w http.ResponseWriter, r *http.Request) {
		testsite.WriteHTML(w, "<title>"+r.Header.Get("Cookie")+"</title>")
	})
	page := f.Site.URL + "/member"
	id, err := f.queueBatch(engine.Request{Cookies: "sid=" + secret}, jobs.HostPolicy{}, page+"?token="+secret, page, f.Site.At("localhost")+"/member")
	wantSealed()
	if templates := f.stored("SELECT DISTINCT template FROM queue_tasks"); len(templates) != 2 {
		t.Errorf("four runs of two templates have %d", len(templates))
	}
	stop := f.startWorker(f.newWorker())
	wantText(t, f.reaches(saved, runs.Succeeded).Data, "saved="+secret, secret+"-pin", secret+"-token")
	results := f.collect(id, err)
	wantText(t, results[1], "sid="+secret)
	wantText(t, results[2], `"data":""`, "not sent to localhost")
	stop()
	wantSealed()

	refused := f.async("title", engine.Request{URL: f.Site.URL + "/refused", Cookies: "sid=" + secret})
	t.Setenv(vault.KeyVariable, t.TempDir()+"/another.key")
	f.startWorker(f.newWorker())
	wantText(t, f.reaches(refused, runs.Failed), string(fault.Denied), "another key", vault.KeyVariable)
	if len(f.Site.Requests("/refused")) > 0 {
		t.Error("the run was made without its cookies")
	}
}

func TestRotatedCookiesComeBackFromWorkers(t *testing.T) {
	t.Parallel()
	testsite.EachDatabase(t, func(t *testing.T, url string) {
		f := newQueueFixture(t, url)
		var session atomic.Int32
		f.Site.Mux.HandleFunc("/rotate", func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Cookie") != fmt.Sprint("sid=", session.Load()) {
				t.Errorf("got %q for session %d", r.Header.Get("Cookie"), session.Load())
			}
			http.SetCookie(w, &http.Cookie{Name: "sid", Value: fmt.Sprint(session.Add(1)), Path: "/"})
			testsite.WriteHTML(w, "<title>Members</title>")
		})
		state := web.State{Cookies: []web.Cookie{{Name: "sid", Value: "0", Domain: "127.0.0.1", Path: "/"}}}
		if err := f.Logins.Connections.Put("club", logins.Connection{ID: "club", Domain: "127.0.0.1", Confirmed: true, State: state}); err != nil {
			t.Fatal(err)
		}
		f.startWorker(f.newWorker())
		f.startWorker(f.newWorker())
		request := engine.Request{URL: f.Site.URL + "/rotate", Connection: "club"}
		f.collect(f.queueBatch(request, jobs.HostPolicy{Limits: queue.Limits{Concurrency: 1}}, slices.Repeat([]string{request.URL}, 6)...))
		for range 2 {
			f.reaches(f.async("title", request), runs.Succeeded)
			f.Run(t.Context(), "title", request)
		}
		if session.Load() != 10 {
			t.Errorf("%d of 10 runs arrived", session.Load())
		}
		if err := f.SignIn.ForgetConnection(t.Context(), "club"); err != nil || len(f.stored("SELECT id FROM queue_connections")) > 0 {
			t.Errorf("the workers still have the connection: %v", err)
		}
		wantText(t, f.reaches(f.async("title", request), runs.Failed), string(fault.LoginRequired))
	})
}

func TestARegistryTemplateKeepsItsAllowlistInTheQueue(t *testing.T) {
	t.Parallel()
	f := newQueueFixture(t, "")
	compiled, _ := f.Catalog.Load("title")
	confined := *compiled
	confined.Allowlist = []string{"shop.test"}
	f.startWorker(f.newWorker())
	work := jobs.QueuedBatch{Template: &confined, Request: engine.Request{URL: f.Site.Page("/tea", "<title>Tea</title>")}, Accepted: func(string, int) {}}
	if result := f.collect(f.Jobs.QueueBatch(t.Context(), work))[0]; result.ErrorCode != fault.Denied || len(f.Site.Requests("/tea")) > 0 {
		t.Errorf("%+v", result)
	}
}

func TestAFullQueueRefusesAndABatchIsCancelled(t *testing.T) {
	t.Parallel()
	f := newQueueFixture(t, "")
	page := f.Site.Page("/tea", "<title>Tea</title>")
	id, err := f.queueBatch(engine.Request{}, jobs.PolitePolicy, page, page, page)
	f.stored(fmt.Sprintf(`WITH RECURSIVE filler (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM filler WHERE n < %d)
		INSERT INTO queue_tasks (id, state, host, turn, batch, host_limit, host_interval, template, shared, spec, own)
		SELECT n, 'waiting', 'filler', n, '', 1, 0, '', '', '', '' FROM filler`, queue.MaxLength-4))
	if _, err := f.queueBatch(engine.Request{}, jobs.PolitePolicy, page, page); fault.CodeOf(err) != fault.TooLarge {
		t.Errorf("a batch past the limit: %v", err)
	}
	f.async("title", engine.Request{URL: page})
	if _, err := f.Jobs.RunAsync(t.Context(), jobs.Async{ID: "title", Request: engine.Request{URL: page}}); fault.CodeOf(err) != fault.TooLarge {
		t.Errorf("a run past the limit: %v", err)
	}
	f.stored("DELETE FROM queue_tasks WHERE host = 'filler'")
	if _, err := f.Jobs.CancelRun(t.Context(), id); err != nil || len(f.stored("SELECT id FROM queue_tasks")) != 1 || len(f.stored("SELECT id FROM runs")) != 1 {
		t.Errorf("more is left than the one run that was accepted: %v", err)
	}
	if results := f.collect(id, err); len(results) != 3 || results[2].ErrorCode != fault.Cancelled {
		t.Errorf("%+v", results)
	}
}

func TestABatchOutlastsTheHistoryOfItsRuns(t *testing.T) {
	t.Parallel()
	f := newQueueFixture(t, "")
	id, err := f.queueBatch(engine.Request{}, jobs.HostPolicy{}, f.Site.Page("/tea", "<title>Tea</title>"))
	f.startWorker(f.newWorker())
	testsite.Eventually(t, "the run is forgotten", func() bool { return len(f.stored("DELETE FROM runs RETURNING id")) > 0 })
	wantText(t, f.collect(id, err), `"data":"Tea"`)
}

func TestAnIdleServerMakesNoDatabase(t *testing.T) {
	t.Parallel()
	f := newQueueFixture(t, "")
	ctx, cancel := context.WithTimeout(t.Context(), jobs.PollInterval*3/2)
	defer cancel()
	if f.Jobs.WorkOnDemand(ctx); f.Jobs.Database().Exists() {
		t.Error("it has one")
	}
}

func TestAKeyCoversTheEnvironmentsSecrets(t *testing.T) {
	f := newFixture(t, access.Config{})
	f.Register("account", "({pin}) => pin.length",
		object{"engine": "static", "inputSchema": object{"properties": object{"pin": object{"type": "string", "writeOnly": true}}}})
	request := engine.Request{URL: f.Site.Page("/me", "<p>")}
	for _, c := range [][2]string{{"first", `"data":5`}, {"first", `"data":5`}, {"second", "belongs to run"}} {
		t.Setenv("APIMEMCP_INPUT_PIN", c[0])
		wantText(t, f.RunOnce(t.Context(), "account", request, "key"), c[1])
	}
	if _, err := f.Jobs.RunAsync(t.Context(), jobs.Async{ID: "account", Request: request, Key: "key"}); fault.CodeOf(err) != fault.InvalidInput {
		t.Errorf("queued with another secret: %v", err)
	}
}
