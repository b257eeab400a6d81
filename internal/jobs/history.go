package jobs

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"apimemcp/internal/access"
	"apimemcp/internal/jobs/queue"
	"apimemcp/internal/jobs/runs"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/pick"
)

// cancelPatience is how long CancelRun waits to see a run stop.
const cancelPatience = 5 * time.Second

func (s *Service) newHistory() *runs.Store {
	return runs.New(runs.Options{Source: s.database, Sealer: s.sealer, Log: s.Log, OnSuccess: s.appendMetrics, OnPrune: s.removeFilesOf})
}

// FinishHistory stores the last runs, for a command that is about to exit and has no log to report a failure in.
func (s *Service) FinishHistory() error { return s.History.Close() }

func (s *Service) closeHistory() {
	if err := s.FinishHistory(); err != nil {
		s.Log.Warn("the history cannot be written", "error", err)
	}
	// SQLite folds its log into the file when the last process closes it.
	if s.Config.DatabaseURL == "" {
		_ = s.database.Close()
	}
}

// removeFilesOf deletes the captures and long results of runs that have been forgotten.
func (s *Service) removeFilesOf(endUser string, ids []string) {
	for _, sub := range []string{access.CapturesDir, access.ResultsDir} {
		dir := s.Workspace.OutputDir(access.Caller{EndUser: endUser}.Folder(), sub)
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
func (s *Service) InspectRun(ctx context.Context, id string, paths []string) (*RunReport, error) {
	selection, err := pick.Parse(paths)
	if err != nil {
		return nil, err
	}
	detail, err := s.History.Get(ctx, s.Caller.EndUser, id)
	if err != nil {
		return nil, err
	}
	if result := detail.Result; len(paths) > 0 && result.Data != nil {
		result.Data, result.Meta.SelectMissing = selection.Apply(result.Data)
	}
	return reportOf(detail), nil
}

// ListRuns returns a page of the caller's runs, from the newest on.
func (s *Service) ListRuns(ctx context.Context, filter runs.Filter) (*runs.Page, error) {
	return s.History.List(ctx, s.Caller.EndUser, filter)
}

// CancelRun stops a run in any process, and returns it as it then is. One that has ended stays as it was.
func (s *Service) CancelRun(ctx context.Context, id string) (*RunReport, error) {
	if found, err := s.cancelQueued(ctx, id); err != nil {
		return nil, err
	} else if queue.IsBatchID(id) {
		return batchCancelled(id, found)
	}
	if err := s.History.Cancel(ctx, s.Caller.EndUser, id); err != nil {
		return nil, err
	}
	patience, stop := context.WithTimeout(ctx, cancelPatience)
	defer stop()
	detail, err := s.History.Wait(patience, s.Caller.EndUser, id)
	if detail == nil {
		return nil, err
	}
	if meta := &detail.Result.Meta; detail.State.Pending() {
		meta.Warnings = append(meta.Warnings, "The run's process has been asked to stop it, and has not yet. Inspect the run again later.")
	}
	return reportOf(detail), nil
}
