package app

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"apimemcp/internal/jobs/queue"
	"apimemcp/internal/jobs/runs"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/pick"
	"apimemcp/runtime/template"
)

// cancelPatience is how long CancelRun waits to see a run stop.
const cancelPatience = 5 * time.Second

func (a *App) newHistory() *runs.Store {
	return runs.New(runs.Options{Source: a.database, Sealer: a.sealer, Log: a.Log, OnSuccess: a.appendMetrics, OnPrune: a.removeFilesOf})
}

// FinishHistory stores the last runs, for a command that is about to exit and has no log to report a failure in.
func (a *App) FinishHistory() error { return a.history.Close() }

func (a *App) closeHistory() {
	if err := a.FinishHistory(); err != nil {
		a.Log.Warn("the history cannot be written", "error", err)
	}
	// SQLite folds its log into the file when the last process closes it.
	if a.config.DatabaseURL == "" {
		_ = a.database.Close()
	}
}

// removeFilesOf deletes the captures and long results of runs that have been forgotten.
func (a *App) removeFilesOf(endUser string, ids []string) {
	for _, sub := range []string{capturesDir, resultsDir} {
		dir := a.Workspace.OutputDir(Caller{EndUser: endUser}.folder(), sub)
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if end := strings.IndexAny(entry.Name(), "-."); end > 0 && slices.Contains(ids, entry.Name()[:end]) {
				_ = os.Remove(filepath.Join(dir, entry.Name()))
			}
		}
	}
}

// RunStatus is what a reply about a run adds to its envelope.
type RunStatus struct {
	RunID      string          `json:"runId"`
	State      runs.State      `json:"state"`
	Kind       string          `json:"kind,omitempty"`
	ScheduleID string          `json:"scheduleId,omitempty"`
	Progress   json.RawMessage `json:"progress,omitempty"`
	Input      json.RawMessage `json:"input,omitempty"`
}

// RunReport is a run's envelope and its state. While it is pending the envelope has only meta.
type RunReport struct {
	*engine.Result
	RunStatus
}

func reportOf(detail *runs.Detail) *RunReport {
	return &RunReport{detail.Result, RunStatus{
		RunID: detail.ID, State: detail.State, Kind: detail.Kind, ScheduleID: detail.ScheduleID, Progress: detail.Progress, Input: detail.Input,
	}}
}

// InspectRun returns one of the caller's runs, with only these paths of its data if there are any.
func (a *App) InspectRun(ctx context.Context, id string, paths []string) (*RunReport, error) {
	selection, err := pick.Parse(paths)
	if err != nil {
		return nil, err
	}
	detail, err := a.history.Get(ctx, a.Caller.EndUser, id)
	if err != nil {
		return nil, err
	}
	if result := detail.Result; len(paths) > 0 && result.Data != nil {
		result.Data, result.Meta.SelectMissing = selection.Apply(result.Data)
	}
	return reportOf(detail), nil
}

// ListRuns returns a page of the caller's runs, from the newest on.
func (a *App) ListRuns(ctx context.Context, filter runs.Filter) (*runs.Page, error) {
	return a.history.List(ctx, a.Caller.EndUser, filter)
}

// CancelRun stops a run in any process, and returns it as it then is. One that has ended stays as it was.
func (a *App) CancelRun(ctx context.Context, id string) (*RunReport, error) {
	if found, err := a.cancelQueued(ctx, id); err != nil {
		return nil, err
	} else if queue.IsBatchID(id) {
		return batchCancelled(id, found)
	}
	if err := a.history.Cancel(ctx, a.Caller.EndUser, id); err != nil {
		return nil, err
	}
	patience, stop := context.WithTimeout(ctx, cancelPatience)
	defer stop()
	detail, err := a.history.Wait(patience, a.Caller.EndUser, id)
	if detail == nil {
		return nil, err
	}
	if meta := &detail.Result.Meta; detail.State.Pending() {
		meta.Warnings = append(meta.Warnings, "The run's process has been asked to stop it, and has not yet. Inspect the run again later.")
	}
	return reportOf(detail), nil
}

// ResumeRun goes on with a run in input_required, under the same id. answers is an object whose
// members add to its input. If they are refused, the run goes on waiting.
func (a *App) ResumeRun(ctx context.Context, id string, answers json.RawMessage, paths []string) (*RunReport, error) {
	var compiled *template.Template
	active, err := a.history.Resume(ctx, a.Caller.EndUser, id, func(draft *runs.Draft) (err error) {
		request := draft.Request
		if request.Input, err = withAnswers(request.Input, answers); err != nil {
			return err
		}
		if len(paths) > 0 {
			request.Select = paths
		}
		if compiled, err = a.Resolve(draft.TemplateID, request.URL); err != nil {
			return err
		}
		if err := a.checkRequest(compiled, request); fault.CodeOf(err) == fault.InvalidInput {
			return err
		}
		draft.Request, draft.MayWrite, draft.Secret = request, compiled.MayWrite(), draft.Secret || holdsSecrets(compiled, request)
		draft.Input = shownInput(compiled, request.Input)
		return nil
	})
	if err != nil {
		return nil, err
	}
	result := a.complete(active, compiled)
	return &RunReport{result, RunStatus{RunID: id, State: runs.StateOf(result)}}, nil
}

func withAnswers(input, answers json.RawMessage) (json.RawMessage, error) {
	all := map[string]json.RawMessage{}
	for _, object := range []json.RawMessage{input, answers} {
		var members map[string]json.RawMessage
		if object != nil && json.Unmarshal(object, &members) != nil {
			return nil, fault.New(fault.InvalidInput, `The answers must be a JSON object, such as {"query":"tea"}.`)
		}
		maps.Copy(all, members)
	}
	return json.Marshal(all)
}
