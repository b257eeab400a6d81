package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"apimemcp/internal/jobs/database"
	"apimemcp/internal/jobs/schedule"
	"apimemcp/internal/testsite"
	"apimemcp/internal/workspace"
)

func TestTwoServersFireAStoredScheduleOnce(t *testing.T) {
	t.Parallel()
	f, site := newFolder(t), testsite.New(t)
	page := site.Page("/stock", "<p id=out>7 left")
	f.register("stock", testsite.OutScript, "--engine", "static").ok()
	f.write(schedule.FilePath,
		fmt.Sprintf(`[{"jobId":"j1","targetUrl":%q,"templateId":"stock","cronExpression":"0 3 29 2 *","createdAt":"2020-01-02T06:13:52.578Z"}]`, page))

	// A server last read the file twelve years ago, so three firings were missed.
	folder := workspace.Open(f.dir)
	earlier := schedule.Keeper{
		Workspace: folder, Database: &database.Source{File: folder.DatabaseFile()}, Now: func() time.Time { return time.Now().AddDate(-12, 0, 0) },
	}
	if all, problem, err := earlier.List(t.Context(), ""); len(all) != 1 || earlier.Database.Close() != nil {
		t.Fatal(problem, err)
	}

	first, second := f.serve(), f.serve()
	var runID []string
	testsite.Eventually(t, "the run", func() bool {
		runID = regexp.MustCompile(`"lastRun":\{"runId":"(\w+)"`).FindStringSubmatch(first.call("list_schedules", object{}).ok().text)
		return runID != nil
	})
	second.call("inspect_run", object{"runId": runID[1]}).gives(`"7 left"`)

	made := second.call("schedule_stock_check", object{"targetUrl": page, "cronExpression": "0 9 29 2 *", "notifyUrl": site.URL + "/hook/hunter2"})
	made.says(`"createdAt"`, `"nextRun"`, "only while a server or")
	second.call("schedule_stock_check", object{"targetUrl": page, "cronExpression": "@daily"}).fails("invalid_input", "Invalid cron expression")
	first.call("cancel_schedule", object{"jobId": "j1"}).ok()
	first.call("cancel_schedule", object{"jobId": "j1"}).fails("invalid_input", "no schedule")
	if file := f.read(schedule.FilePath); !strings.Contains(file, made.string("jobId")) || strings.Contains(file+made.text, "hunter2") {
		t.Error(file, made.text)
	}
	if requests := site.Requests("/stock"); len(requests) != 1 {
		t.Errorf("%d firings", len(requests))
	}
}

func TestSchedulesOnTheCommandLine(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.write("inputs.json", `{"type":"object","properties":{"pin":{"type":"string","writeOnly":true},"q":{"type":"string"}},"required":["pin","q"]}`)
	f.register("search", "input => input.q + input.pin.length", "--input-schema", "inputs.json").ok()
	add := []string{"schedule", "add", "search", "http://127.0.0.1/", "--cron", "0 9 * * mon-fri", "--timezone", "Europe/Berlin", "--set", "q=tea"}
	f.cli(add...).fails(2, "pin")
	f.env = []string{"APIMEMCP_INPUT_PIN=hunter2"}
	id := strings.TrimSpace(f.cli(add...).ok().stdout)
	if file := f.read(schedule.FilePath); !strings.Contains(file, `"pin": "REDACTED"`) || strings.Contains(file, "hunter2") {
		t.Error(file)
	}
	f.cli("schedule").says(id, "0 9 * * mon-fri Europe/Berlin")
	f.cli("schedule", "cancel", id).ok()
	f.cli("schedule", "list", "--json").prints("[]")
}
