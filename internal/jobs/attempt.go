package jobs

import (
	"context"
	"time"

	"apimemcp/internal/jobs/queue"
	"apimemcp/internal/jobs/runs"
	"apimemcp/internal/jobs/schedule"
	"apimemcp/runtime/batch"
	"apimemcp/runtime/crawl"
	"apimemcp/runtime/dataset"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/logins"
	"apimemcp/runtime/outfile"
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
	if carried.Connections, carried.Sessions = s.Logins, s.Logins.Sessions; s.isFleet() {
		copies, err := s.sharedConnections(ctx, shared.Vault)
		if err != nil {
			return nil, draft, err
		}
		carried.Connections = copies.ForRun(ctx)
		carried.Sessions = func() logins.SessionShelf { return queue.SharedSessions(ctx, copies.DB, codec, s.Caller.EndUser) }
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
	ctx = dataset.WithHosts(ctx, s.hostsFor(task))
	var result *engine.Result
	switch {
	case shared.Wish != nil:
		equipped.Turn = dataset.OptionsOf(ctx).Pace.Turn(ctx, batch.HostOf(compiled, equipped))
		result = equippedEngine.Run(ctx, compiled, shared.Wish.apply(equipped))
	case shared.Crawl != nil:
		result, err = crawlTask(ctx, task, shared.Output, equippedEngine, shared.Crawl.of(compiled, equipped))
	default:
		result, err = templateTask(ctx, task, shared.Output, equippedEngine, compiled, equipped)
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

// hostsFor gives the limits that a task keeps for its own details or pages.
func (s *Service) hostsFor(task *queue.Task) *batch.Hosts {
	if limits := task.Limits(); limits != politePolicy.Limits {
		return batch.NewHosts(limits.Concurrency, limits.Rate)
	}
	return s.Hosts
}

func templateTask(
	ctx context.Context, task *queue.Task, output outfile.Options, runs *engine.Engine, compiled *template.Template, request engine.Request,
) (*engine.Result, error) {
	run := func(ctx context.Context, request engine.Request) *engine.Result {
		return dataset.Run(ctx, runs, compiled, request)
	}
	if output.Path == "" {
		return run(ctx, request), nil
	}
	inputs, err := engine.InputsOf(compiled)
	if err != nil {
		return nil, err
	}
	work := outfile.Work{Options: batch.Options{Request: request}, Run: run, Inputs: inputs, Template: func(engine.Request) *template.Template { return compiled }}
	fill := func(ctx context.Context, file *outfile.File, _ outfile.Watcher) (*engine.Result, error) {
		return file.Run(ctx, work)
	}
	return saveTask(ctx, task, output, outfile.SourceOf(compiled.ID, inputs, request, false), fill)
}

func crawlTask(ctx context.Context, task *queue.Task, output outfile.Options, runs *engine.Engine, work crawl.Extraction) (*engine.Result, error) {
	if err := work.Check(runs); err != nil {
		return nil, err
	} else if output.Path == "" {
		return crawl.Gather(ctx, runs, work), nil
	}
	fill := func(ctx context.Context, file *outfile.File, watcher outfile.Watcher) (*engine.Result, error) {
		began := time.Now()
		report, err := file.Crawl(ctx, runs, work, watcher)
		return work.Result(report, err, began), err
	}
	return saveTask(ctx, task, output, outfile.SourceOfCrawl(work), fill)
}
