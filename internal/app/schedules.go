package app

import (
	"context"
	"database/sql"
	"encoding/json"
	"os"
	"time"

	"apimemcp/internal/jobs/queue"
	"apimemcp/internal/jobs/runs"
	"apimemcp/internal/jobs/schedule"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
)

// Scheduled is a schedule that was just made.
type Scheduled struct {
	schedule.Status
	Notes []string `json:"notes"`
}

// ScheduleList is the caller's schedules, oldest first.
type ScheduleList struct {
	Schedules []schedule.Status `json:"schedules"`
	// Problems are those of the file that holds them.
	Problems []string `json:"problems,omitempty"`
}

func (a *App) newSchedules() *schedule.Keeper {
	return &schedule.Keeper{Host: scheduleHost{a}, Workspace: a.Workspace, Database: a.database, Sealer: a.sealer, Log: a.Log, Now: time.Now, Tick: schedule.DefaultTick}
}

// Schedule has a template run at set times, unless it could not run now.
func (a *App) Schedule(ctx context.Context, spec schedule.Spec) (*Scheduled, error) {
	compiled, err := a.Resolve(spec.TemplateID, spec.TargetURL)
	if err != nil {
		return nil, err
	}
	// The process that fires it has another environment.
	spec.Input = a.engine.InputWithSecrets(compiled, spec.Request())
	if err := a.sealFor(compiled, spec.Request()); err != nil {
		return nil, err
	}
	if err := a.engine.Check(compiled, spec.Request()); err != nil {
		return nil, err
	}
	if path := a.engine.RelativeUpload(compiled, spec.Request()); path != "" && !a.worksInWorkspace() {
		return nil, fault.New(fault.InvalidInput, "A schedule looks for %q in the workspace, %s, which is not the current folder. Give an absolute path.", path, a.Workspace.Root())
	}
	status, err := a.schedules.Add(ctx, schedule.Owner(a.Caller), spec)
	if err != nil {
		return nil, err
	}
	a.Log.Info("scheduled", "schedule", status.ID, "template", compiled.ID)
	notes := []string{"Schedules fire only while a server or `apimemcp worker` runs. Firings that were missed come to one catch-up run."}
	if compiled.MayWrite() {
		notes = append(notes, "This template may write, and will do so at each firing.")
	}
	return &Scheduled{status, notes}, nil
}

func (a *App) worksInWorkspace() bool {
	here, _ := os.Stat(".")
	root, _ := os.Stat(a.Workspace.Root())
	return os.SameFile(here, root)
}

// Schedules lists the caller's.
func (a *App) Schedules(ctx context.Context) (*ScheduleList, error) {
	all, problem, err := a.schedules.List(ctx, a.Caller.EndUser)
	if err != nil {
		return nil, err
	}
	list := &ScheduleList{Schedules: all}
	if problem != "" {
		list.Problems = []string{problem}
	}
	return list, nil
}

// CancelSchedule ends one of the caller's schedules.
func (a *App) CancelSchedule(ctx context.Context, id string) error {
	err := a.schedules.Cancel(ctx, a.Caller.EndUser, id)
	if err == nil {
		a.Log.Info("cancelled", "schedule", id)
	}
	return err
}

// scheduleHost joins schedules to the templates, the queue and the history.
type scheduleHost struct{ app *App }

func (h scheduleHost) IsSecretInput(spec schedule.Spec, name string) bool {
	compiled, err := h.app.Resolve(spec.TemplateID, spec.TargetURL)
	if err != nil {
		return false
	}
	inputs, err := engine.InputsOf(compiled)
	return err == nil && inputs.IsSecret(name)
}

func (h scheduleHost) Pack(ctx context.Context, owner schedule.Owner, spec schedule.Spec) (schedule.Packed, error) {
	job, err := h.app.As(Caller(owner)).pack(ctx, spec.TemplateID, spec.Request())
	if err != nil {
		return schedule.Packed{}, err
	}
	return packedOf(job), nil
}

func packedOf(job queue.Job) schedule.Packed {
	data, _ := json.Marshal(job)
	return schedule.Packed{TemplateID: job.TemplateID, Data: data}
}

func (h scheduleHost) Start(ctx context.Context, jobID string, packed []byte, claim func(*sql.Tx, string) error) error {
	var job queue.Job
	if err := json.Unmarshal(packed, &job); err != nil {
		return err
	}
	return h.app.inQueue(ctx, func(tx *queue.Tx) error {
		runID, err := h.app.enqueue(ctx, tx, job, runs.Draft{Run: runs.Run{ScheduleID: jobID}})
		if err != nil {
			return err
		}
		return claim(tx.Tx, runID)
	})
}

func (h scheduleHost) Record(ctx context.Context, owner schedule.Owner, jobID string, result *engine.Result) {
	meta := result.Meta
	run := runs.Run{ID: meta.RunID, EndUser: owner.EndUser, TemplateID: meta.TemplateID, URL: meta.URL, ScheduleID: jobID}
	h.app.history.Track(ctx, runs.Draft{Run: run}).Finish(result)
	h.app.logRun(result)
}

func (h scheduleHost) Send(ctx context.Context, webhook, message string) error {
	_, err := h.app.Notify(ctx, Notification{Endpoint: webhook, Message: message})
	return err
}
