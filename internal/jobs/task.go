package jobs

import (
	"cmp"
	"context"
	"errors"
	"time"

	"apimemcp/internal/jobs/runs"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

// Task is background work that is not a template's run. It may report its progress, in anything that can be JSON.
type Task func(ctx context.Context, report func(progress any)) (data any, err error)

// StartTask starts work that can be listed, inspected and cancelled like a run, and outlives ctx.
// If secret is set its result is sealed. The result also arrives on done.
func (s *Service) StartTask(ctx context.Context, kind, rawURL string, secret bool, task Task) (runID string, done <-chan *engine.Result, err error) {
	draft := runs.Draft{Run: runs.Run{EndUser: s.Caller.EndUser, Kind: kind, URL: rawURL}, Secret: secret}
	active, _, err := s.History.Begin(context.WithoutCancel(ctx), draft)
	if err != nil {
		return "", nil, err
	}
	ended := make(chan *engine.Result, 1)
	go func() {
		data, err := task.do(active)
		result := taskResult(active, data, err)
		active.Finish(result)
		ended <- result
	}()
	return active.ID, ended, nil
}

// do turns a panic into the task's failure. No caller is there to recover, so it would end the server.
func (t Task) do(active *runs.Active) (data any, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fault.New(fault.OutcomeUnknown, "The run met an internal error: %v.", cause)
		}
	}()
	return t(active.Context(), func(progress any) { _ = active.Report(progress) })
}

// taskResult keeps the data of a task that failed, which may be a part of its work.
func taskResult(active *runs.Active, data any, err error) *engine.Result {
	result := active.Envelope()
	if errors.Is(err, context.Canceled) {
		err = fault.New(fault.Cancelled, "The run was cancelled.")
	}
	var encodeErr error
	if data != nil {
		result.Data, encodeErr = template.JSON(data, "")
	}
	if err = cmp.Or(err, encodeErr); err != nil {
		result.Error, result.ErrorCode = err.Error(), cmp.Or(fault.CodeOf(err), fault.InvalidInput)
	}
	result.Success, result.Meta.DurationMs = err == nil, time.Since(active.CreatedAt).Milliseconds()
	return result
}
