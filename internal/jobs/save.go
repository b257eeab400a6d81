package jobs

import (
	"cmp"
	"context"
	"path/filepath"

	_ "apimemcp/internal/jobs/formats" // Outside runners, a file may be Parquet or SQLite too.
	"apimemcp/internal/jobs/queue"
	"apimemcp/internal/jobs/runs"
	"apimemcp/internal/jobs/schedule"
	"apimemcp/runtime/batch"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/outfile"
	"apimemcp/runtime/template"
)

// Saved is the reply to a call whose rows went to a file.
type Saved struct {
	outfile.Summary
	Error     string     `json:"error,omitempty"`
	ErrorCode fault.Code `json:"errorCode,omitempty"`
	// Meta is that of a single run or a crawl.
	Meta *engine.Meta `json:"meta,omitempty"`
}

// Fill gives a file its rows. It may return the result of a single run, whose failure is then also its error.
type Fill func(ctx context.Context, file *outfile.File, watcher outfile.Watcher) (*engine.Result, error)

// permitOutput checks what a caller asks of a file, and makes its path the one to use.
func (s *Service) permitOutput(options outfile.Options) (_ outfile.Options, err error) {
	if options.Path == "" {
		if options != (outfile.Options{}) {
			err = fault.New(fault.InvalidInput, "resume, overwrite and key go with outputPath.")
		}
		return options, err
	}
	if options.Path, err = s.Permit(s.InWorkspace(options.Path)); err != nil {
		return options, err
	}
	options.Path = filepath.Clean(options.Path)
	return options, options.Check()
}

// Save has fill write the file that a caller over MCP or HTTP names, and shows its progress to onProgress and in the dashboard.
func (s *Service) Save(ctx context.Context, options outfile.Options, source outfile.Source, onProgress func(batch.Progress), fill Fill) (*Saved, error) {
	options, err := s.permitOutput(options)
	if err != nil {
		return nil, err
	}
	file, err := outfile.Open(options, source)
	if err != nil {
		return nil, err
	}
	ctx, tracker := s.TrackBatch(ctx, cmp.Or(source.Name, filepath.Base(options.Path)), 0)
	result, err := fill(ctx, file, outfile.Watcher{OnProgress: func(progress batch.Progress) {
		tracker.Report(progress)
		onProgress(progress)
	}})
	saved := closeFile(file, result, err)
	tracker.End(saved.Success)
	return saved, nil
}

func closeFile(file *outfile.File, result *engine.Result, cause error) *Saved {
	summary, err := file.Close(cause)
	saved := &Saved{Summary: summary}
	if result != nil && result.Meta.Timestamp != "" {
		saved.Meta = &result.Meta
	}
	if err == nil && summary.Failed > 0 {
		first := summary.Failures[0]
		if err = fault.New(first.ErrorCode, "All %d items failed. The first: %s", summary.Failed, first.Error); summary.Done > 0 {
			err = fault.New(fault.Incomplete, "%d of %d items failed and are left out.", summary.Failed, summary.Failed+summary.Done)
		}
	}
	if err != nil {
		saved.Error, saved.ErrorCode = err.Error(), cmp.Or(fault.CodeOf(err), fault.InvalidInput)
	}
	if summary.Resumable && err != nil {
		saved.Error += " To continue, and to repeat what failed, make the same call with resume: true."
	}
	return saved
}

// checkQueuedOutput is permitOutput for a run that a worker makes.
func (s *Service) checkQueuedOutput(options outfile.Options) (outfile.Options, error) {
	if options.Path != "" && s.isFleet() {
		return options, fault.New(fault.Unsupported, "Workers on PostgreSQL do not share this machine's files, so they write none. Run it directly.")
	}
	return s.permitOutput(options)
}

// checkScheduledOutput gives the path that the schedule keeps. Each firing replaces the file, so one that is there already must be asked for.
func (s *Service) checkScheduledOutput(spec schedule.Spec, source outfile.Source) (path string, err error) {
	options, err := s.checkQueuedOutput(outfile.Options{Path: spec.OutputPath, Key: spec.Key, Overwrite: spec.Overwrite})
	switch {
	case err != nil || options.Path == "":
		return "", err
	case spec.Overwrite && spec.Key != "":
		return "", fault.New(fault.InvalidInput, "A schedule either overwrites its file or updates it by a key. Give one of the two.")
	case spec.Overwrite:
		return options.Path, nil
	}
	file, err := outfile.Open(options, source)
	if err == nil {
		_, _ = file.Close(context.Canceled)
	}
	return options.Path, err
}

// saveTask makes a queued run into a file. An attempt that follows the death of a worker resumes. The result of an
// async run has the summary for its data, and that of a schedule's the rows, since those are what it compares.
func saveTask(ctx context.Context, task *queue.Task, options outfile.Options, source outfile.Source, fill Fill) (*engine.Result, error) {
	isScheduled := task.Tag != ""
	options.Resume, options.IsQueued, options.WaitsForAll = options.Resume || task.IsRepeat(), isScheduled, isScheduled && options.Key == ""
	file, err := outfile.Open(options, source)
	if err != nil {
		return nil, err
	}
	result, err := fill(ctx, file, outfile.Watcher{})
	if isScheduled && err == nil {
		if result.Data == nil {
			result.Data = file.Data(runs.MaxResultBytes)
		}
		schedule.FailBlank(result)
		err = result.Err()
	}
	saved := closeFile(file, nil, err)
	if result.Meta.RunID = task.ID; !isScheduled {
		result.Data, _ = template.JSON(saved.Summary, "")
	}
	result.Success, result.Error, result.ErrorCode = saved.Success, saved.Error, saved.ErrorCode
	return result, nil
}
