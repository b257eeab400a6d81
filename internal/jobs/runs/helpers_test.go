package runs

import (
	"log/slog"
	"path/filepath"
	"testing"

	"apimemcp/internal/jobs/database"
	"apimemcp/internal/testsite"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
	"apimemcp/runtime/vault"
)

func TestMain(m *testing.M) { testsite.Main(m) }

// place is one database. Each of its stores stands for a process.
type place struct {
	t         *testing.T
	url, dir  string
	retention Retention
}

func onEach(t *testing.T, test func(*testing.T, *place)) {
	t.Parallel()
	testsite.EachDatabase(t, func(t *testing.T, url string) { test(t, &place{t: t, url: url, dir: t.TempDir()}) })
}

func (p *place) store() *Store {
	source := &database.Source{URL: p.url, File: filepath.Join(p.dir, "runs.db")}
	store := New(Options{
		Source: source, Sealer: &database.Sealer{Vault: vault.Open(filepath.Join(p.dir, "vault"))}, Log: slog.New(slog.DiscardHandler), Retention: p.retention,
		OnSuccess: func(Success) {},
		OnPrune:   func(string, []string) {},
	})
	p.t.Cleanup(func() {
		_ = store.Close()
		_ = source.Close()
	})
	return store
}

func (p *place) execute(s *Store, statement string, args ...any) {
	p.t.Helper()
	_, err := p.current(s).ExecContext(p.t.Context(), statement, args...)
	must(p.t, err)
}

func (p *place) current(s *Store) *database.DB {
	p.t.Helper()
	db, err := s.current(p.t.Context())
	must(p.t, err)
	return db
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func draftOf(templateID string) Draft {
	return Draft{Run: Run{TemplateID: templateID, URL: "http://a.test/"}}
}

func success(data string, ms int64) *engine.Result {
	return &engine.Result{Success: true, Data: []byte(data), Meta: engine.Meta{DurationMs: ms, Engine: template.Static}}
}

func failure(code fault.Code, text string) *engine.Result {
	return engine.Failure("", "", fault.New(code, "%s", text))
}

// record makes a plain read.
func (p *place) record(s *Store, draft Draft, result *engine.Result) string {
	active := s.Track(p.t.Context(), draft)
	active.Finish(result)
	return active.ID
}

func (p *place) begin(s *Store, draft Draft) *Active {
	p.t.Helper()
	active, _, err := s.Begin(p.t.Context(), draft)
	must(p.t, err)
	return active
}

func (p *place) want(s *Store, id string, state State, data string) *Detail {
	p.t.Helper()
	detail, err := s.Get(p.t.Context(), "", id)
	must(p.t, err)
	if detail.State != state || string(detail.Result.Data) != data || detail.Result.Meta.RunID != id {
		p.t.Errorf("got %s with %.200q, want %s with %q", detail.State, detail.Result.Data, state, data)
	}
	return detail
}

func (p *place) list(s *Store, filter Filter) (ids []string) {
	p.t.Helper()
	for {
		page, err := s.List(p.t.Context(), "", filter)
		must(p.t, err)
		for _, run := range page.Runs {
			ids = append(ids, run.ID)
		}
		if filter.Cursor = page.Next; page.Next == "" {
			return ids
		}
	}
}
