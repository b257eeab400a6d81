package jobs_test

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"apimemcp/internal/access"
	"apimemcp/internal/app"
	"apimemcp/internal/jobs"
	"apimemcp/internal/jobs/runs"
	"apimemcp/internal/testsite"
	"apimemcp/internal/workspace"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
)

func (f *fixture) hasState(id string, state runs.State, paths ...string) *jobs.RunReport {
	f.T.Helper()
	report, err := f.Jobs.InspectRun(f.T.Context(), id, paths)
	if err != nil || report.State != state {
		f.T.Fatalf("got %+v, %v, want %s", report, err, state)
	}
	return report
}

func (f *fixture) holdsNowhere(texts ...string) {
	f.T.Helper()
	_ = filepath.WalkDir(f.Workspace.Root(), func(path string, _ fs.DirEntry, _ error) error {
		content, _ := os.ReadFile(path)
		for _, text := range texts {
			if bytes.Contains(content, []byte(text)) {
				f.T.Errorf("%s holds %q", path, text)
			}
		}
		return nil
	})
}

func TestARunGoesOnWithItsAnswersAndKeepsItsSecrets(t *testing.T) {
	t.Parallel()
	f := newFixture(t, access.Config{})
	f.Register("search", "input => ({title: document.title, n: input.n, pin: input.pin.length, q: input.q})", object{"engine": "static", "inputSchema": object{
		"type": "object", "required": []string{"pin", "n", "q"},
		"properties": object{"pin": object{"type": "string", "writeOnly": true}, "n": object{"type": "integer"}, "q": object{"type": "string"}},
	}})
	page := f.Site.Page("/balance", "<title>private-balance</title>")
	id := f.RunOnce(t.Context(), "search", engine.Request{URL: page + "?token=url-secret", Input: []byte(`{"pin":"pin-secret"}`)}, "key").Meta.RunID
	wantText(t, f.hasState(id, runs.InputRequired).Missing, `["n","q"]`)
	f.holdsNowhere("pin-secret", "url-secret")

	if _, err := f.ResumeRun(t.Context(), id, []byte(`{"n":"many","q":"tea"}`), nil); fault.CodeOf(err) != fault.InvalidInput {
		t.Errorf("a bad answer gave %v", err)
	}
	if _, err := f.As(access.Caller{EndUser: "ann"}).ResumeRun(t.Context(), id, []byte(`{}`), nil); !errors.Is(err, runs.ErrNotFound) {
		t.Errorf("another caller got %v", err)
	}
	for _, answers := range []string{`{"n":7}`, `{"q":"tea"}`} {
		if report, err := f.ResumeRun(t.Context(), id, []byte(answers), nil); err != nil || report.Meta.RunID != id {
			t.Fatal(report, err)
		}
	}
	wantText(t, f.hasState(id, runs.Succeeded), `"data":{"title":"private-balance","n":7,"pin":10,"q":"tea"}`, "token=REDACTED")
	wantText(t, f.hasState(id, runs.Succeeded, "n"), `"data":{"n":7}`)
	f.holdsNowhere("pin-secret", "url-secret", "private-balance")
	if !f.hasState(id, runs.Succeeded).UsedSecrets {
		t.Error("the result was not sealed")
	}
}

func TestAWriteThatTimesOutIsNotRepeated(t *testing.T) {
	t.Parallel()
	f := newFixture(t, access.Config{})
	arrived := make(chan struct{}, 2)
	f.Site.Mux.HandleFunc("POST /order", func(_ http.ResponseWriter, r *http.Request) {
		if page, err := f.Jobs.ListRuns(r.Context(), runs.Filter{State: runs.Running}); err != nil || len(page.Runs) != 1 {
			t.Error(page, err)
		}
		arrived <- struct{}{}
		<-r.Context().Done()
	})
	f.Register("order", "fetch('/order', {method: 'POST'}).then(reply => reply.text())", object{})
	f.Register("warm", "document.title", object{})
	request := engine.Request{URL: f.Site.URL + "/shop"}
	f.Run(t.Context(), "warm", request)
	request.Timeout = 3 * time.Second
	first, again := f.RunOnce(t.Context(), "order", request, "key"), f.RunOnce(t.Context(), "order", request, "key")
	f.hasState(first.Meta.RunID, runs.OutcomeUnknown)
	if again.Meta.RunID != first.Meta.RunID || again.Error != first.Error || len(arrived) != 1 {
		t.Errorf("%d orders, and then %+v", len(arrived), again)
	}
}

func TestABrokenDatabaseStopsWritesButNotReads(t *testing.T) {
	t.Parallel()
	f := newFixture(t, access.Config{})
	f.Register("title", "document.title", object{"engine": "static"})
	f.Register("order", "document.querySelector('a').click(); document.title", object{})
	if err := os.WriteFile(f.Workspace.DatabaseFile(), bytes.Repeat([]byte("not a database "), 100), 0o600); err != nil {
		t.Fatal(err)
	}
	if result := f.Run(t.Context(), "title", engine.Request{URL: f.Site.URL + "/shop"}); !result.Success {
		t.Error(result.Error)
	}
	wantText(t, f.Run(t.Context(), "order", engine.Request{URL: f.Site.URL + "/shop"}), "Nothing was run", "apimemcp.db")
	if asked := len(f.Site.Requests("/shop")); asked != 1 {
		t.Errorf("the site was asked %d times", asked)
	}
}

func TestTheFilesOfAForgottenRunGoWithIt(t *testing.T) {
	t.Parallel()
	f := newFixture(t, access.Config{})
	ann := f.As(access.Caller{EndUser: "ann"})
	old := ann.Run(t.Context(), "absent", engine.Request{}).Meta.RunID
	capture, _ := ann.SaveOutput("logs", old+"-dom.html", nil)
	other, _ := ann.SaveOutput("logs", engine.NewRunID()+"-dom.html", nil)
	_, listErr := ann.Jobs.ListRuns(t.Context(), runs.Filter{})
	db, err := f.Jobs.Database().Open(t.Context())
	if err != nil || listErr != nil {
		t.Fatal(err, listErr)
	}
	if _, err := db.ExecContext(t.Context(), "UPDATE runs SET created_us = 1; UPDATE run_pruning SET last_at = 0"); err != nil {
		t.Fatal(err)
	}
	next := app.New(f.Config)
	next.RunOnce(t.Context(), "absent", engine.Request{}, "")
	_, _ = next.Jobs.ListRuns(t.Context(), runs.Filter{})
	next.Close()
	_, gone := os.Stat(capture)
	if _, kept := os.Stat(other); gone == nil || kept != nil {
		t.Error(gone, kept)
	}
}

func TestATaskIsARun(t *testing.T) {
	t.Parallel()
	f := newFixture(t, access.Config{})
	id, done, err := f.Jobs.StartTask(t.Context(), "learn_site", "http://a.test/?token=s", false, func(ctx context.Context, report func(any)) (any, error) {
		report(object{"pages": 3})
		<-ctx.Done()
		return []string{"so far"}, ctx.Err()
	})
	if err != nil {
		t.Fatal(err)
	}
	testsite.Eventually(t, "progress", func() bool { return string(f.hasState(id, runs.Running).Progress) == `{"pages":3}` })
	report, err := f.Jobs.CancelRun(t.Context(), id)
	if err != nil || (<-done).ErrorCode != fault.Cancelled {
		t.Fatal(err)
	}
	wantText(t, report, `"state":"cancelled"`, `"kind":"learn_site"`, `"data":["so far"]`, "token=REDACTED")
}

func TestStatsCountAnExistingFileAndKeepCallersApart(t *testing.T) {
	t.Parallel()
	testsite.EachDatabase(t, func(t *testing.T, url string) {
		f := newFixture(t, access.Config{DatabaseURL: url})
		want := func(a *app.App, texts ...string) {
			t.Helper()
			stats, err := a.Jobs.Stats(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			wantText(t, stats, texts...)
		}
		want(f.App, `{"totalImages":0,"recentDomains":[],"lastSuccessfulRun":null,"templates":[]}`)
		f.Register("pair", "[document.title, 2]", object{"engine": "static"})
		existing := "timestamp,templateId,url,imageCount\n2026-01-02T06:13:25.446Z,old,\"http://old.test:81/?a=1,2\",40\n"
		if err := os.WriteFile(filepath.Join(f.Workspace.Root(), workspace.MetricsPath), []byte(existing), 0o600); err != nil {
			t.Fatal(err)
		}
		ann := f.As(access.Caller{EndUser: "ann"})
		f.Run(t.Context(), "pair", engine.Request{URL: f.Site.URL + "/shop"})
		f.Run(t.Context(), "pair", engine.Request{URL: f.Site.URL + "/status/500"})
		ann.Run(t.Context(), "pair", engine.Request{URL: f.Site.At("localhost") + "/shop"})
		totals := `"totalImages":42,"recentDomains":["127.0.0.1","old.test"]`
		if f.Jobs.IsFleet() {
			totals = `"totalImages":2,"recentDomains":["127.0.0.1"]`
		}
		want(f.App, totals, `"runs":2,"succeeded":1,"successRate":0.5`, `"browserlessShare":1`, `"errorCode":"http_error"`)
		want(ann, `"totalImages":2,"recentDomains":["localhost"]`, `"runs":1,"succeeded":1`)
		want(f.newWorker(), totals)
	})
}

func TestATaskThatPanicsOnlyFails(t *testing.T) {
	t.Parallel()
	f := newFixture(t, access.Config{})
	_, done, err := f.Jobs.StartTask(t.Context(), "test", "", false, func(context.Context, func(any)) (any, error) { panic("slipped") })
	if err != nil {
		t.Fatal(err)
	}
	wantText(t, <-done, `"success":false`, "slipped")
}
