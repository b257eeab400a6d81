package schedule

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"apimemcp/internal/jobs/database"
	"apimemcp/internal/testsite"
	"apimemcp/internal/workspace"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/vault"
)

func TestMain(m *testing.M) { testsite.Main(m) }

const webhook = "https://hooks.test/services/hunter2"

// bench is a real workspace and database under a clock, a queue and a webhook that the test works.
type bench struct {
	*Keeper
	t        *testing.T
	dir, url string

	mu      sync.Mutex
	now     time.Time
	started []started
	sent    []string
	failed  []*engine.Result
	// refusal fails each Pack, and outage each Send.
	refusal, outage error
}

type started struct {
	jobID, runID string
	spec         Spec
}

func newBench(t *testing.T, url string) *bench {
	b := &bench{t: t, dir: t.TempDir(), url: url, now: at(t, "2027-01-04T08:00Z")}
	b.Keeper = b.anotherKeeper()
	return b
}

func eachBench(t *testing.T, test func(t *testing.T, b *bench)) {
	t.Parallel()
	testsite.EachDatabase(t, func(t *testing.T, url string) { test(t, newBench(t, url)) })
}

func (b *bench) anotherKeeper() *Keeper {
	folder := workspace.Open(b.dir)
	source := &database.Source{URL: b.url, File: folder.DatabaseFile(), Prepare: folder.Init}
	b.t.Cleanup(func() { _ = source.Close() })
	k := &Keeper{Workspace: folder, Database: source, Log: slog.New(slog.DiscardHandler), Now: func() time.Time { return b.now }}
	k.Host, k.Sealer = host{b, source}, &database.Sealer{Vault: vault.Open(b.dir)}
	return k
}

type host struct {
	*bench
	source *database.Source
}

func (h host) IsSecretInput(_ Spec, name string) bool { return name == "pin" }

func (h host) Pack(_ context.Context, _ Owner, spec Spec) (Packed, error) {
	if h.refusal != nil {
		return Packed{}, h.refusal
	}
	plain, _ := json.Marshal(spec)
	sealed, err := h.Sealer.Seal(plain, true)
	return Packed{spec.TemplateID, sealed}, err
}

func (h host) Start(ctx context.Context, jobID string, packed []byte, claim func(*sql.Tx, string) error) error {
	run := started{jobID: jobID, runID: engine.NewRunID()}
	plain, _ := h.Sealer.Open(packed)
	db, _ := h.source.Open(ctx)
	err := errors.Join(json.Unmarshal(plain, &run.spec), db.Transact(ctx, func(tx *sql.Tx) error { return claim(tx, run.runID) }))
	if err == nil {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.started = append(h.started, run)
	}
	return err
}

func (h host) Record(_ context.Context, _ Owner, _ string, result *engine.Result) {
	h.failed = append(h.failed, result)
}

func (h host) Send(_ context.Context, to, message string) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if to != webhook {
		h.t.Errorf("sent to %s", to)
	}
	if h.outage == nil {
		h.sent = append(h.sent, message)
	}
	return h.outage
}

func (b *bench) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b *bench) add(spec Spec) Status {
	b.t.Helper()
	spec.TemplateID, spec.Timezone = "shop", "UTC"
	if spec.Cron == "" {
		spec.Cron = "0 * * * *"
	}
	status, err := b.Add(b.t.Context(), Owner{}, spec)
	b.must(err)
	return status
}

func (b *bench) list() []Status {
	b.t.Helper()
	all, problem, err := b.List(b.t.Context(), "")
	if err != nil || problem != "" {
		b.t.Fatal(err, problem)
	}
	return all
}

// pass moves the clock, and ticks often enough for a firing and a few notices.
func (b *bench) pass(d time.Duration) {
	b.t.Helper()
	b.now = b.now.Add(d)
	for range 3 {
		b.must(b.tick(b.t.Context()))
		b.deliveries.Wait()
	}
}

// end finishes the latest run as a worker would, and reports it twice as a worker may.
func (b *bench) end(result engine.Result) {
	b.t.Helper()
	run := b.started[len(b.started)-1]
	result.Meta.RunID = run.runID
	FailBlank(&result)
	b.must(errors.Join(b.Ended(b.t.Context(), run.jobID, &result), b.Ended(b.t.Context(), run.jobID, &result)))
}

// hourly has the next firings find these pages.
func (b *bench) hourly(pages ...string) {
	b.t.Helper()
	for _, page := range pages {
		b.pass(time.Hour)
		if page == "[]" {
			b.end(*engine.Failure("teas", "", fault.New(fault.NotVerified, "The script found nothing.")))
		} else {
			b.end(engine.Result{Success: true, Data: []byte(page)})
		}
		b.pass(0)
	}
}

func (b *bench) wantRuns(count int) {
	b.t.Helper()
	if len(b.started) != count {
		b.t.Fatalf("%d runs, want %d", len(b.started), count)
	}
}

func (b *bench) wantSent(texts ...string) {
	b.t.Helper()
	if len(b.sent) != len(texts) {
		b.t.Fatalf("sent %q, want %q", b.sent, texts)
	}
	for i, text := range texts {
		if !strings.Contains(b.sent[i], text) {
			b.t.Errorf("notice %d lacks %q: %s", i, text, b.sent[i])
		}
	}
}

// wantNowhere searches the workspace's files and the database.
func (b *bench) wantNowhere(secret string) {
	b.t.Helper()
	b.must(filepath.WalkDir(b.dir, func(path string, _ fs.DirEntry, err error) error {
		if data, _ := os.ReadFile(path); strings.Contains(string(data), secret) {
			b.t.Errorf("%s holds %s", path, secret)
		}
		return err
	}))
	db, _ := b.Database.Open(b.t.Context())
	var job, state, baseline []byte
	b.must(db.QueryRowContext(b.t.Context(), "SELECT job, state, baseline FROM schedules").Scan(&job, &state, &baseline))
	listed, _ := json.Marshal(b.list())
	if all := string(job) + string(state) + string(baseline) + string(listed); strings.Contains(all, secret) {
		b.t.Errorf("%s is in %s", secret, all)
	}
}

func (b *bench) write(text string) {
	b.t.Helper()
	b.must(errors.Join(os.MkdirAll(filepath.Dir(b.file()), 0o755), os.WriteFile(b.file(), []byte(text), 0o644)))
}

func (b *bench) read() string {
	data, _ := os.ReadFile(b.file())
	return string(data)
}

var errNoTemplate = fault.New(fault.NoTemplate, "No such template.")
