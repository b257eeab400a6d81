package jobs_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"apimemcp/internal/access"
	"apimemcp/internal/app"
	"apimemcp/internal/app/apptest"
	"apimemcp/internal/catalog"
	"apimemcp/internal/jobs"
	"apimemcp/internal/jobs/runs"
	"apimemcp/internal/jobs/schedule"
	"apimemcp/internal/testsite"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/logins"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// scheduledWorker is a worker whose clock the test moves.
type scheduledWorker struct {
	*fixture
	hours atomic.Int64
}

func startScheduledWorker(worker *fixture) *scheduledWorker {
	n := &scheduledWorker{fixture: worker}
	worker.Jobs.Keeper().Tick = 50 * time.Millisecond
	worker.Jobs.Keeper().Now = func() time.Time { return time.Now().Add(time.Duration(n.hours.Load()) * time.Hour) }
	ctx, stop := context.WithCancel(context.Background())
	var working sync.WaitGroup
	working.Go(func() {
		if err := worker.Jobs.Work(ctx, 2); err != nil && ctx.Err() == nil {
			worker.T.Error(err)
		}
	})
	worker.T.Cleanup(func() { stop(); working.Wait() })
	return n
}

// nextDay waits for the run of the caller's only schedule, which is daily, and reads it from the history.
func (n *scheduledWorker) nextDay(caller *app.App) *jobs.RunReport {
	n.T.Helper()
	lastRun := func() string {
		list, err := caller.Jobs.Schedules(n.T.Context())
		if err != nil || list.Schedules[0].LastRun == nil {
			return ""
		}
		return list.Schedules[0].LastRun.RunID
	}
	before := lastRun()
	n.hours.Add(25)
	var report *jobs.RunReport
	testsite.Eventually(n.T, "a scheduled run", func() bool {
		if id := lastRun(); id != before {
			report, _ = caller.Jobs.InspectRun(n.T.Context(), id, nil)
		}
		return report != nil
	})
	return report
}

func (f *fixture) schedule(caller *app.App, spec schedule.Spec) *jobs.Scheduled {
	f.T.Helper()
	// Half a day away, so that the real clock brings no firing.
	spec.Cron, spec.Timezone = fmt.Sprintf("0 %d * * *", (time.Now().UTC().Hour()+12)%24), "UTC"
	scheduled, err := caller.Jobs.Schedule(f.T.Context(), spec)
	if err != nil {
		f.T.Fatal(err)
	}
	return scheduled
}

func TestAScheduleThatCouldNeverRunIsRefused(t *testing.T) {
	t.Parallel()
	f := newFixture(t, access.Config{})
	f.Register("search", "input => input.q", object{
		"inputSchema": object{"type": "object", "properties": object{"q": object{"type": "string"}}, "required": []string{"q"}},
	})
	for want, spoil := range map[string]func(*schedule.Spec){
		`templateId "ghost"`: func(s *schedule.Spec) { s.TemplateID = "ghost" },
		"matches the domain": func(s *schedule.Spec) { s.TemplateID, s.TargetURL = "", "http://other.test/" },
		"needs the URL":      func(s *schedule.Spec) { s.TargetURL = "" },
		"input_required":     func(s *schedule.Spec) { s.Input = nil },
		"a[":                 func(s *schedule.Spec) { s.Select = []string{"a["} },
		`"nobody"`:           func(s *schedule.Spec) { s.ConnectionID = "nobody" },
		"login_required":     func(s *schedule.Spec) { s.UseSavedCookies = new(true) },
		"webhook":            func(s *schedule.Spec) { s.NotifyURL = "hooks.test/x" },
		"never fire":         func(s *schedule.Spec) { s.Cron = "0 0 31 2 *" },
		"5 fields":           func(s *schedule.Spec) { s.Cron = "* * * * * *" },
		"64 KB":              func(s *schedule.Spec) { s.Input = fmt.Appendf(nil, `{"q":"%70000s"}`, "") },
	} {
		spec := schedule.Spec{TemplateID: "search", TargetURL: f.Site.URL, Cron: "* * * * *", Input: []byte(`{"q":"tea"}`)}
		spoil(&spec)
		if _, err := f.Jobs.Schedule(t.Context(), spec); !strings.Contains(fmt.Sprint(fault.CodeOf(err), err), want) {
			t.Errorf("%s: %v", want, err)
		}
	}
	if list, err := f.Jobs.Schedules(t.Context()); err != nil || len(list.Schedules) != 0 {
		t.Error(list, err)
	}
}

func TestScheduledRunsAreKeptAndTheirChangesSent(t *testing.T) {
	t.Parallel()
	f := newFixture(t, access.Config{})
	var page atomic.Value
	notices := make(chan string, 10)
	f.Site.Mux.HandleFunc("/teas", func(w http.ResponseWriter, _ *http.Request) { testsite.WriteHTML(w, "<p id=out>"+page.Load().(string)) })
	f.Site.Mux.HandleFunc("POST /hook/hunter2", func(_ http.ResponseWriter, r *http.Request) {
		var posted struct{ Message string }
		_ = json.NewDecoder(r.Body).Decode(&posted)
		notices <- posted.Message
	})
	f.Register("teas", "JSON.parse("+testsite.OutScript+")", object{"engine": "static"})
	user := f.As(access.Caller{EndUser: "u1"})
	id := f.schedule(user, schedule.Spec{TargetURL: f.Site.URL + "/teas", Select: []string{"[].{name,price}"}, NotifyURL: f.Site.URL + "/hook/hunter2"}).ID
	scheduled := startScheduledWorker(f)
	for _, text := range []string{`[{"name":"A","price":4,"ad":1}]`, `[{"ad":2,"price":4,"name":"A"}]`, `[]`, `[{"name":"A","price":5}]`} {
		page.Store(text)
		if report := scheduled.nextDay(user); (report.State == runs.Failed) != (text == "[]") {
			t.Errorf("%s: %s %s", text, report.State, report.Error)
		}
	}
	testsite.Eventually(t, "three notices", func() bool { return len(notices) == 3 })
	for _, want := range []string{"broken", "recovered", `~ ["A"].price: 4 → 5`} {
		if got := <-notices; !strings.Contains(got, want) {
			t.Errorf("%q is not in %s", want, got)
		}
	}
	if kept, err := user.Jobs.ListRuns(t.Context(), runs.Filter{ScheduleID: id}); err != nil || len(kept.Runs) != 4 {
		t.Error(kept, err)
	}
}

func TestAnEntryThatCannotRunFailsEachFiring(t *testing.T) {
	t.Parallel()
	f := newFixture(t, access.Config{})
	f.Register("search", "input => input.q", object{
		"engine": "static", "inputSchema": object{"type": "object", "properties": object{"q": object{"type": "string"}}, "required": []string{"q"}},
	})
	f.schedule(f.App, schedule.Spec{TemplateID: "search", TargetURL: f.Site.URL, Input: []byte(`{"q":"tea"}`)})
	file := filepath.Join(f.Workspace.Root(), schedule.FilePath)
	text, _ := os.ReadFile(file)
	scheduled := startScheduledWorker(f)
	for _, edit := range []struct {
		old, now string
		want     fault.Code
	}{{`"input"`, `"unused"`, fault.InputRequired}, {`"search"`, `"ghost"`, fault.NoTemplate}} {
		if err := os.WriteFile(file, []byte(strings.Replace(string(text), edit.old, edit.now, 1)), 0o644); err != nil {
			t.Fatal(err)
		}
		if report := scheduled.nextDay(f.App); report.ErrorCode != edit.want {
			t.Errorf("%+v", report.Result)
		}
	}
}

func TestAWorkerWithAnEmptyFolderFiresTheLatestTemplate(t *testing.T) {
	t.Parallel()
	config := access.Config{DatabaseURL: testsite.Postgres(t).URL}
	author, colleague, worker := newFixture(t, config), newFixture(t, config), newFixture(t, config)
	author.Site.Mux.HandleFunc("/me", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		_, _ = io.WriteString(w, "<p id=out>"+r.Header.Get("Cookie"))
	})
	saveCookies := func(text string) {
		if _, err := author.SignIn.SaveCookies("me", "", text); err != nil {
			t.Fatal(err)
		}
	}
	author.Register("me", testsite.OutScript, object{"engine": "static"})
	saveCookies("sid=one")
	author.schedule(author.App, schedule.Spec{TemplateID: "me", TargetURL: author.Site.URL + "/me", UseSavedCookies: new(true)})
	scheduled := startScheduledWorker(worker)
	gives := func(want string) {
		t.Helper()
		if report := scheduled.nextDay(author.App); string(report.Data)+string(report.ErrorCode) != want {
			t.Errorf("got %+v, want %s", report.Result, want)
		}
	}
	gives(`"sid=one"`)
	saveCookies("sid=two")
	colleague.Register("me", testsite.OutScript+".toUpperCase()", object{"engine": "static"})
	gives(`"SID=TWO"`)
	if err := author.SignIn.ForgetCookies("me"); err != nil {
		t.Fatal(err)
	}
	gives(string(fault.LoginRequired))
	upload := catalog.Registration{
		ID: "me", Steps: []byte(`[{"type": "upload", "selector": "#file", "value": "a.txt"}]`),
		Settings: template.Settings{FixedTargetURL: author.Site.URL + "/me"}, Given: []string{"engine"},
	}
	if _, err := author.Catalog.Register(t.Context(), upload); err != nil {
		t.Fatal(err)
	}
	if packed := author.stored("SELECT id FROM schedules WHERE packed IS NOT NULL"); len(packed) > 0 {
		t.Error("workers would upload a file of their own machine")
	}
	if err := author.Catalog.Remove("me"); err != nil {
		t.Fatal(err)
	}
	gives(string(fault.NoTemplate))
}

func TestDeletingATemplateCancelsEveryonesSchedulesOfIt(t *testing.T) {
	t.Parallel()
	testsite.EachDatabase(t, func(t *testing.T, url string) {
		f := newQueueFixture(t, url)
		f.Register("other", "1", object{"engine": "static"})
		for _, caller := range []*app.App{f.App, f.As(access.Caller{Remote: true, EndUser: "ann"})} {
			f.schedule(caller, schedule.Spec{TemplateID: "title", TargetURL: f.Site.URL + "/shop"})
			f.schedule(caller, schedule.Spec{TemplateID: "other", TargetURL: f.Site.URL + "/shop"})
		}
		removed, err := f.RemoveTemplate(t.Context(), "title")
		if err != nil || len(removed.Schedules) != 2 {
			t.Fatal(removed, err)
		}
		list, _ := f.Jobs.Schedules(t.Context())
		if left := f.stored("SELECT id FROM schedules"); len(left) != 2 || len(list.Schedules) != 1 || list.Schedules[0].TemplateID != "other" {
			t.Errorf("left: %v, %+v", left, list)
		}
	})
}

func TestAScheduleSignsInWithAConnection(t *testing.T) {
	t.Parallel()
	testsite.EachDatabase(t, func(t *testing.T, url string) {
		f := newQueueFixture(t, url)
		f.Site.Mux.HandleFunc("/me", func(w http.ResponseWriter, r *http.Request) {
			http.SetCookie(w, &http.Cookie{Name: "sid", Value: "rotated", Path: "/"})
			testsite.WriteHTML(w, "<title>"+r.Header.Get("Cookie")+"</title>")
		})
		state := web.State{Cookies: []web.Cookie{{Name: "sid", Value: "first", Domain: "127.0.0.1", Path: "/"}}}
		if err := f.Logins.Connections.Put("club", logins.Connection{ID: "club", Domain: "127.0.0.1", Confirmed: true, State: state}); err != nil {
			t.Fatal(err)
		}
		f.schedule(f.App, schedule.Spec{TemplateID: "title", TargetURL: f.Site.URL + "/me", ConnectionID: "club"})
		scheduled := startScheduledWorker(&fixture{&apptest.Fixture{App: f.newWorker(), T: t}})
		wantText(t, scheduled.nextDay(f.App), `"data":"sid=first"`)
		wantText(t, scheduled.nextDay(f.App), `"data":"sid=rotated"`)
	})
}

// fireUnworked makes a schedule, and has it queue a run that nobody takes.
func (f *fixture) fireUnworked() (jobID, runID string) {
	jobID = f.schedule(f.App, schedule.Spec{TemplateID: "title", TargetURL: f.Site.Page("/tea", "<title>Tea</title>")}).ID
	f.Jobs.Keeper().Now = func() time.Time { return time.Now().Add(25 * time.Hour) }
	ctx, stop := context.WithCancel(f.T.Context())
	defer f.Jobs.StartBackground(ctx).Wait()
	defer stop()
	testsite.Eventually(f.T, "a firing", func() bool { return len(f.stored("SELECT id FROM queue_tasks")) > 0 })
	list, _ := f.Jobs.Schedules(ctx)
	return jobID, list.Schedules[0].Running
}

func TestACancelledScheduleStartsNoRun(t *testing.T) {
	t.Parallel()
	f := newQueueFixture(t, "")
	jobID, runID := f.fireUnworked()
	if err := f.Jobs.CancelSchedule(t.Context(), jobID); err != nil {
		t.Fatal(err)
	}
	f.startWorker(f.newWorker())
	if f.reaches(runID, runs.Cancelled); len(f.Site.Requests("/tea")) > 0 {
		t.Error("the page was read")
	}
}

func TestAResultThatCannotBeReadDoesNotStopItsSchedule(t *testing.T) {
	t.Parallel()
	f := newQueueFixture(t, "")
	_, runID := f.fireUnworked()
	if _, err := f.Jobs.CancelRun(t.Context(), runID); err != nil {
		t.Fatal(err)
	}
	f.stored("UPDATE queue_tasks SET result = 'damaged', attempts = 100 RETURNING id")
	f.startWorker(f.newWorker())
	testsite.Eventually(t, "the schedule hears of it", func() bool {
		list, err := f.Jobs.Schedules(t.Context())
		return err == nil && list.Schedules[0].Running == "" && list.Schedules[0].LastRun.ErrorCode == fault.NotVerified
	})
}

func TestAScheduledWriteNeedsNoData(t *testing.T) {
	t.Parallel()
	f := newFixture(t, access.Config{})
	f.Site.Mux.HandleFunc("POST /refresh", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })
	calls := catalog.Registration{
		ID: "refresh", Requests: json.RawMessage(`[{"method":"POST","url":"` + f.Site.URL + `/refresh"}]`), Settings: template.Settings{Domain: "127.0.0.1"},
	}
	if _, err := f.Catalog.Register(t.Context(), calls); err != nil {
		t.Fatal(err)
	}
	f.schedule(f.App, schedule.Spec{TemplateID: "refresh"})
	if report := startScheduledWorker(f).nextDay(f.App); report.State != runs.Succeeded {
		t.Errorf("%+v", report.Result)
	}
}

func TestASchedulesUploadStartsInTheWorkspace(t *testing.T) {
	f := newFixture(t, access.Config{})
	f.Site.AddStepPages()
	_, err := f.Catalog.Register(t.Context(), catalog.Registration{
		ID: "send", Source: new("document.querySelector('#file').files[0].text()"), Steps: []byte(`[{"type": "upload", "selector": "#file", "value": "a.txt"}]`),
		Settings: template.Settings{Domain: "127.0.0.1", FixedTargetURL: f.Site.URL + "/steps/form"},
	})
	if err != nil {
		t.Fatal(err)
	}
	elsewhere := t.TempDir()
	for folder, text := range map[string]string{f.Workspace.Root(): "ours", elsewhere: "another"} {
		if err := os.WriteFile(filepath.Join(folder, "a.txt"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Chdir(f.Workspace.Root())
	f.schedule(f.App, schedule.Spec{TemplateID: "send"})
	t.Chdir(elsewhere)
	if _, err := f.Jobs.Schedule(t.Context(), schedule.Spec{TemplateID: "send", Cron: "0 0 1 1 *"}); fault.CodeOf(err) != fault.InvalidInput {
		t.Errorf("scheduled from another folder: %v", err)
	}
	wantText(t, startScheduledWorker(f).nextDay(f.App), `"data":"ours"`)
}
