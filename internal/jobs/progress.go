package jobs

import (
	"context"

	"apimemcp/internal/jobs/progress"
	"apimemcp/runtime/batch"
	"apimemcp/runtime/dataset"
)

// The kinds of task, named after the tools that start them.
const (
	runTask      = "execute_native_extraction"
	DownloadTask = "batch_download_assets"
)

// Progress is the foremost task, and all of them.
type Progress struct {
	*progress.Task
	// Status is the foremost task's, or idle.
	Status string          `json:"status"`
	Tasks  []progress.Task `json:"tasks"`
}

// Progress lists the caller's downloads, batches and runs, in every process of the workspace.
func (s *Service) Progress() Progress {
	report := Progress{Status: progress.Idle, Tasks: s.board.List(s.Caller.Folder())}
	if len(report.Tasks) > 0 {
		report.Task, report.Status = &report.Tasks[0], report.Tasks[0].Status
	}
	return report
}

func (s *Service) Track(task progress.Task) progress.Tracker {
	task.Owner = s.Caller.Folder()
	return s.board.Start(task)
}

type batchKey struct{}

// TrackBatch lists a batch. The runs that are made with the returned context are not listed one by one.
func (s *Service) TrackBatch(ctx context.Context, templateID string, total int) (context.Context, progress.Tracker) {
	return context.WithValue(ctx, batchKey{}, true), s.Track(progress.Task{Tool: runTask, Message: templateID, Total: total})
}

// TrackRun lists a run, with the rows that it follows under the returned context, until the returned function is called.
func (s *Service) TrackRun(ctx context.Context, runID, templateID string) (_ context.Context, end func(succeeded bool)) {
	if ctx.Value(batchKey{}) != nil {
		return ctx, func(bool) {}
	}
	tracker, hasRows := s.Track(progress.Task{ID: runID, Tool: runTask, Message: templateID, Total: 1}), false
	ctx = dataset.Watch(ctx, func(rows batch.Progress) {
		hasRows = true
		tracker.Report(rows)
	})
	return ctx, func(succeeded bool) {
		if !hasRows {
			tracker.Advance(1, 1)
		}
		tracker.End(succeeded)
	}
}
