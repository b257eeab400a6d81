package app

import (
	"context"

	"apimemcp/internal/jobs/progress"
)

// The kinds of task, named after the tools that start them.
const (
	runTask      = "execute_native_extraction"
	downloadTask = "batch_download_assets"
)

// Progress is the foremost task, and all of them.
type Progress struct {
	*progress.Task
	// Status is the foremost task's, or idle.
	Status string          `json:"status"`
	Tasks  []progress.Task `json:"tasks"`
}

// Progress lists the caller's downloads, batches and runs, in every process of the workspace.
func (a *App) Progress() Progress {
	report := Progress{Status: progress.Idle, Tasks: a.board.List(a.Caller.folder())}
	if len(report.Tasks) > 0 {
		report.Task, report.Status = &report.Tasks[0], report.Tasks[0].Status
	}
	return report
}

func (a *App) track(task progress.Task) progress.Tracker {
	task.Owner = a.Caller.folder()
	return a.board.Start(task)
}

type batchKey struct{}

// TrackBatch lists a batch. The runs that are made with the returned context are not listed one by one.
func (a *App) TrackBatch(ctx context.Context, templateID string, total int) (context.Context, progress.Tracker) {
	return context.WithValue(ctx, batchKey{}, true), a.track(progress.Task{Tool: runTask, Message: templateID, Total: total})
}

// trackRun lists a run until the returned function is called.
func (a *App) trackRun(ctx context.Context, runID, templateID string) (end func(succeeded bool)) {
	if ctx.Value(batchKey{}) != nil {
		return func(bool) {}
	}
	tracker := a.track(progress.Task{ID: runID, Tool: runTask, Message: templateID, Total: 1})
	return func(succeeded bool) {
		tracker.Advance(1, 1)
		tracker.End(succeeded)
	}
}
