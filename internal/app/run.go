package app

import (
	"context"
	"encoding/json"
	"maps"

	"apimemcp/internal/jobs"
	"apimemcp/internal/jobs/runs"
	"apimemcp/runtime/dataset"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

// Run runs the template with this id, or with no id the one that serves the request's URL.
func (a *App) Run(ctx context.Context, id string, request engine.Request) *engine.Result {
	return a.RunOnce(ctx, id, request, "")
}

// ErrKeyInBatch refuses an idempotency key for more than one run.
var ErrKeyInBatch = fault.New(fault.InvalidInput,
	"An idempotency key names one run, so a batch, queued or not, cannot have one. Make each run with a key of its own.")

// RunOnce is Run, unless the caller has used this key before, in any process. It then waits
// for that run and returns its result. An empty key is none.
func (a *App) RunOnce(ctx context.Context, id string, request engine.Request, key string) *engine.Result {
	compiled, draft, err := a.resolveDraft(id, request)
	if err != nil {
		return a.refuse(ctx, draft, err)
	}
	if key != "" {
		draft = a.Jobs.KeyedDraft(compiled, request, key)
	} else if !draft.MayWrite {
		return a.complete(a.Jobs.History.Track(ctx, draft), compiled)
	}
	// A request that is refused does not use up its key.
	if err := a.CheckRequest(compiled, request); fault.CodeOf(err) == fault.InvalidInput {
		return a.refuse(ctx, draft, err)
	}
	active, earlier, err := a.Jobs.History.Begin(ctx, draft)
	switch {
	case err != nil && fault.CodeOf(err) == "":
		return a.refuse(ctx, draft, fault.New(fault.Denied, "Nothing was run: a run that may write or has a key must be on record before it starts, and %w.", err))
	case err != nil:
		return a.refuse(ctx, draft, err)
	case active != nil:
		return a.complete(active, compiled)
	}
	detail, err := a.Jobs.History.Wait(ctx, a.Caller.EndUser, earlier)
	if err != nil {
		result := engine.Failure(draft.TemplateID, request.URL, fault.New(fault.OutcomeUnknown,
			"Run %s has this key, and its end was not seen: %w. Inspect it, or call again with the same key.", earlier, err))
		result.Meta.RunID = earlier
		return result
	}
	return detail.Result
}

// resolveDraft has a draft to show even when it fails.
func (a *App) resolveDraft(id string, request engine.Request) (*template.Template, runs.Draft, error) {
	compiled, err := a.Catalog.Resolve(id, request.URL)
	if err != nil {
		return nil, a.unresolvedDraft(id, request), err
	}
	return compiled, a.Jobs.DraftOf(compiled, request), nil
}

func (a *App) unresolvedDraft(id string, request engine.Request) runs.Draft {
	unknown := &template.Template{}
	unknown.ID = id
	return a.Jobs.DraftOf(unknown, request)
}

// Refuse records a run whose template could not be resolved.
func (a *App) Refuse(ctx context.Context, id, rawURL string, cause error) *engine.Result {
	return a.refuse(ctx, a.unresolvedDraft(id, engine.Request{URL: rawURL}), cause)
}

// refuse records a run that could not start.
func (a *App) refuse(ctx context.Context, draft runs.Draft, cause error) *engine.Result {
	result := engine.Failure(draft.TemplateID, draft.Request.URL, cause)
	draft.MayWrite = false
	a.Jobs.History.Track(ctx, draft).Finish(result)
	a.Jobs.LogRun(result)
	return result
}

func (a *App) complete(active *runs.Active, compiled *template.Template) *engine.Result {
	ctx, end := a.Jobs.TrackRun(active.Context(), active.ID, compiled.ID)
	result := a.perform(ctx, compiled, active.Request)
	end(result.Success)
	active.Finish(result)
	return result
}

// perform runs a template and leaves the history to its caller.
func (a *App) perform(ctx context.Context, compiled *template.Template, request engine.Request) (result *engine.Result) {
	if request.Connection != "" {
		a.Jobs.SyncConnections(ctx)
		defer a.Jobs.SyncConnections(ctx)
	}
	if err := a.Catalog.SealFor(compiled, request); err != nil {
		result = engine.Failure(compiled.ID, request.URL, err)
	} else {
		result = dataset.Run(dataset.WithHosts(ctx, a.Hosts), a.Engine, compiled, request)
		a.SignIn.KeepCookies(compiled, request, result)
		a.SignIn.OfferCookies(compiled, request, result)
	}
	a.Jobs.LogRun(result)
	return result
}

// ResumeRun goes on with a run in input_required, under the same id. answers is an object whose
// members add to its input. If they are refused, the run goes on waiting.
func (a *App) ResumeRun(ctx context.Context, id string, answers json.RawMessage, paths []string) (*jobs.RunReport, error) {
	var compiled *template.Template
	active, err := a.Jobs.History.Resume(ctx, a.Caller.EndUser, id, func(draft *runs.Draft) (err error) {
		request := draft.Request
		if request.Input, err = JoinInputs(request.Input, answers); err != nil {
			return err
		}
		if len(paths) > 0 {
			request.Select = paths
		}
		if compiled, err = a.Catalog.Resolve(draft.TemplateID, request.URL); err != nil {
			return err
		}
		if err := a.CheckRequest(compiled, request); fault.CodeOf(err) == fault.InvalidInput {
			return err
		}
		draft.Request, draft.MayWrite, draft.Secret = request, compiled.MayWrite(), draft.Secret || jobs.HoldsSecrets(compiled, request)
		draft.Input = jobs.ShownInput(compiled, request.Input)
		return nil
	})
	if err != nil {
		return nil, err
	}
	result := a.complete(active, compiled)
	return &jobs.RunReport{Result: result, RunStatus: jobs.RunStatus{RunID: id, State: runs.StateOf(result)}}, nil
}

// JoinInputs lays answers over an input. Either may be nil.
func JoinInputs(input, answers json.RawMessage) (json.RawMessage, error) {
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
