package jobs

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"os"
	"time"

	"apimemcp/internal/access"
	"apimemcp/internal/jobs/queue"
	"apimemcp/internal/jobs/runs"
	"apimemcp/internal/jobs/schedule"
	"apimemcp/runtime/batch"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/outfile"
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

func (s *Service) newSchedules() *schedule.Keeper {
	return &schedule.Keeper{
		Host: scheduleHost{s}, Workspace: s.Workspace, Database: s.database, Sealer: s.sealer, Log: s.Log, Now: time.Now, Tick: schedule.DefaultTick,
	}
}

// Schedule has a template run at set times, unless it could not run now.
func (s *Service) Schedule(ctx context.Context, spec schedule.Spec) (*Scheduled, error) {
	compiled, err := s.Catalog.Resolve(spec.TemplateID, spec.TargetURL)
	if err != nil {
		return nil, err
	}
	// The process that fires it has another environment.
	spec.Input = s.Engine.InputWithSecrets(compiled, spec.Request())
	if err := s.Catalog.SealFor(compiled, spec.Request()); err != nil {
		return nil, err
	}
	if err := cmp.Or(s.Engine.Check(compiled, spec.Request()), batch.CheckHostRate(spec.HostRate)); err != nil {
		return nil, err
	}
	source := outfile.Source{Name: compiled.ID}
	if spec.Crawl != nil {
		work := (&Crawl{Scope: *spec.Crawl}).of(compiled, spec.Request())
		if spec.TemplateID == "" || spec.TargetURL == "" {
			return nil, fault.New(fault.InvalidInput, "A crawl needs both a template and the URL at which it starts.")
		} else if err := work.Check(s.Engine); err != nil {
			return nil, err
		}
		source = outfile.SourceOfCrawl(work)
	}
	if path := s.Engine.RelativeUpload(compiled, spec.Request()); path != "" && !s.worksInWorkspace() {
		return nil, fault.New(fault.InvalidInput, "A schedule looks for %q in the workspace, %s, which is not the current folder. Give an absolute path.", path,
			s.Workspace.Root())
	}
	if spec.OutputPath, err = s.checkScheduledOutput(spec, source); err != nil {
		return nil, err
	}
	status, err := s.schedules.Add(ctx, schedule.Owner(s.Caller), spec)
	if err != nil {
		return nil, err
	}
	s.Log.Info("scheduled", "schedule", status.ID, "template", compiled.ID)
	notes := []string{"Schedules fire only while a server or `apimemcp worker` runs. Firings that were missed come to one catch-up run."}
	if compiled.MayWrite() {
		notes = append(notes, "This template may write, and will do so at each firing.")
	}
	return &Scheduled{status, notes}, nil
}

func (s *Service) worksInWorkspace() bool {
	here, _ := os.Stat(".")
	root, _ := os.Stat(s.Workspace.Root())
	return os.SameFile(here, root)
}

// Schedules lists the caller's.
func (s *Service) Schedules(ctx context.Context) (*ScheduleList, error) {
	all, problem, err := s.schedules.List(ctx, s.Caller.EndUser)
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
func (s *Service) CancelSchedule(ctx context.Context, id string) error {
	err := s.schedules.Cancel(ctx, s.Caller.EndUser, id)
	if err == nil {
		s.Log.Info("cancelled", "schedule", id)
	}
	return err
}

// CancelSchedulesOf ends every caller's schedules that name a template, and returns their ids.
func (s *Service) CancelSchedulesOf(ctx context.Context, templateID string) ([]string, error) {
	return s.schedules.CancelAllOf(ctx, templateID)
}

// scheduleHost joins schedules to the templates, the queue and the history.
type scheduleHost struct{ jobs *Service }

func (h scheduleHost) IsSecretInput(spec schedule.Spec, name string) bool {
	compiled, err := h.jobs.Catalog.Resolve(spec.TemplateID, spec.TargetURL)
	if err != nil {
		return false
	}
	inputs, err := engine.InputsOf(compiled)
	return err == nil && inputs.IsSecret(name)
}

func (h scheduleHost) Pack(ctx context.Context, owner schedule.Owner, spec schedule.Spec) (schedule.Packed, error) {
	job, err := h.jobs.For(h.jobs.As(access.Caller(owner))).pack(ctx, spec)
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
	return h.jobs.inQueue(ctx, func(tx *queue.Tx) error {
		runID, err := h.jobs.enqueue(ctx, tx, job, runs.Draft{Run: runs.Run{ScheduleID: jobID}})
		if err != nil {
			return err
		}
		return claim(tx.Tx, runID)
	})
}

func (h scheduleHost) Record(ctx context.Context, owner schedule.Owner, jobID string, result *engine.Result) {
	meta := result.Meta
	run := runs.Run{ID: meta.RunID, EndUser: owner.EndUser, TemplateID: meta.TemplateID, URL: meta.URL, ScheduleID: jobID}
	h.jobs.History.Track(ctx, runs.Draft{Run: run}).Finish(result)
	h.jobs.LogRun(result)
}

func (h scheduleHost) Send(ctx context.Context, webhook, message string) error {
	_, err := h.jobs.Notify(ctx, Notification{Endpoint: webhook, Message: message})
	return err
}
