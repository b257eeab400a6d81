package jobs

import (
	"context"

	"apimemcp/internal/jobs/queue"
	"apimemcp/internal/jobs/runs"
	"apimemcp/internal/jobs/schedule"
	"apimemcp/runtime/dataset"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

// runTask makes one attempt at a queued run, from what came with it and none of this process's secrets.
func (s *Service) runTask(ctx context.Context, task *queue.Task, templatePart, common *queue.Part) (*engine.Result, runs.Draft) {
	result, draft, err := s.attempt(ctx, task, templatePart, common)
	if err != nil {
		result = engine.Failure(task.TemplateID, task.URL, err)
		result.Meta.RunID = task.ID
	}
	if task.Tag != "" {
		schedule.FailBlank(result)
	}
	s.LogRun(result)
	return result, draft
}

func (s *Service) attempt(ctx context.Context, task *queue.Task, templatePart, common *queue.Part) (_ *engine.Result, draft runs.Draft, err error) {
	codec := s.queueing.codec
	compiled, err := queue.Decode[template.Template](templatePart, codec)
	if err != nil {
		return nil, draft, err
	}
	shared, err := queue.Decode[sharedPart](common, codec)
	if err != nil {
		return nil, draft, err
	}
	var own ownPart
	if err := codec.Unpack(task.Own, &own); err != nil {
		return nil, draft, err
	}
	// A schedule's run may have waited long in the queue.
	if task.Tag != "" && s.schedules.IsGone(ctx, task.Tag) {
		return nil, draft, fault.New(fault.Cancelled, "The schedule was cancelled before this run started.")
	}
	s = s.For(s.As(shared.Caller))
	carried := shared.Logins
	if carried.Connections = s.Logins; s.isFleet() {
		copies, err := s.sharedConnections(ctx, shared.Vault)
		if err != nil {
			return nil, draft, err
		}
		carried.Connections = copies.ForRun(ctx)
	}
	request := shared.Request
	request.RunID, request.URL, request.Input = task.ID, own.URL, nil
	if own.Input != "" {
		request.Input = []byte(own.Input)
	}
	equipped := request
	equipped.Repeat = task.IsRepeat() && !task.MayWrite
	ctx, end := s.TrackRun(ctx, task.ID, compiled.ID)
	equippedEngine := s.Engine.With(func(options *engine.Options) {
		options.Logins, options.NoEnvironment, options.WorkingFolder = carried.Store(), true, shared.Folder
	})
	run := func(ctx context.Context, request engine.Request) *engine.Result {
		if shared.Wish != nil {
			return equippedEngine.Run(ctx, compiled, shared.Wish.apply(request))
		}
		return dataset.Run(ctx, equippedEngine, compiled, request)
	}
	var result *engine.Result
	if shared.Output.Path == "" {
		result = run(ctx, equipped)
	} else {
		result, err = saveTask(ctx, task, shared.Output, compiled, equipped, run)
	}
	if end(err == nil && result.Success); err != nil {
		return nil, draft, err
	}
	result.UsedSecrets = result.UsedSecrets || shared.Secret || own.Secret
	if own.Warning != "" {
		result.Meta.Warnings = append(result.Meta.Warnings, own.Warning)
	}
	if !s.isFleet() {
		s.SignIn.KeepCookies(compiled, request, result)
	}
	return result, s.DraftOf(compiled, request), nil
}
