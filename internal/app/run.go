package app

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"apimemcp/internal/jobs/runs"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/shape"
	"apimemcp/runtime/template"
)

// Run runs the template with this id, or with no id the one that serves the request's URL.
func (a *App) Run(ctx context.Context, id string, request engine.Request) *engine.Result {
	return a.RunOnce(ctx, id, request, "")
}

// ErrKeyInBatch refuses an idempotency key for more than one run.
var ErrKeyInBatch = fault.New(fault.InvalidInput, "An idempotency key names one run, so a batch, queued or not, cannot have one. Make each run with a key of its own.")

// RunOnce is Run, unless the caller has used this key before, in any process. It then waits
// for that run and returns its result. An empty key is none.
func (a *App) RunOnce(ctx context.Context, id string, request engine.Request, key string) *engine.Result {
	compiled, draft, err := a.resolveDraft(id, request)
	if err != nil {
		return a.refuse(ctx, draft, err)
	}
	if key != "" {
		draft = a.keyedDraft(compiled, request, key)
	} else if !draft.MayWrite {
		return a.complete(a.history.Track(ctx, draft), compiled)
	}
	// A request that is refused does not use up its key.
	if err := a.checkRequest(compiled, request); fault.CodeOf(err) == fault.InvalidInput {
		return a.refuse(ctx, draft, err)
	}
	active, earlier, err := a.history.Begin(ctx, draft)
	switch {
	case err != nil && fault.CodeOf(err) == "":
		return a.refuse(ctx, draft, fault.New(fault.Denied, "Nothing was run: a run that may write or has a key must be on record before it starts, and %w.", err))
	case err != nil:
		return a.refuse(ctx, draft, err)
	case active != nil:
		return a.complete(active, compiled)
	}
	detail, err := a.history.Wait(ctx, a.Caller.EndUser, earlier)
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
	compiled, err := a.Resolve(id, request.URL)
	if err != nil {
		return nil, a.unresolvedDraft(id, request), err
	}
	return compiled, a.draftOf(compiled, request), nil
}

func (a *App) unresolvedDraft(id string, request engine.Request) runs.Draft {
	unknown := &template.Template{}
	unknown.ID = id
	return a.draftOf(unknown, request)
}

// draftOf describes a run of the caller's to the history.
func (a *App) draftOf(compiled *template.Template, request engine.Request) runs.Draft {
	run := runs.Run{ID: request.RunID, EndUser: a.Caller.EndUser, TemplateID: compiled.ID, URL: request.URL, MayWrite: compiled.MayWrite()}
	if run.URL == "" {
		run.URL = compiled.FixedTargetURL
	}
	run.Input = shownInput(compiled, request.Input)
	signsIn := compiled.TypesLogin() || (request.UseSavedCookies != nil && *request.UseSavedCookies)
	return runs.Draft{Run: run, Request: request, Secret: holdsSecrets(compiled, request), SignsIn: signsIn}
}

// shownInput has only declared inputs, since nothing says that another is not a misspelt secret.
func shownInput(compiled *template.Template, input json.RawMessage) json.RawMessage {
	const valueChars = 200
	inputs, err := engine.InputsOf(compiled)
	if err != nil || !json.Valid(input) {
		return nil
	}
	var members []string
	for name, value := range gjson.ParseBytes(input).ForEach {
		if inputs.Properties[name.Str] != nil && !inputs.IsSecret(name.Str) && !template.HoldsSecret(name.Str, value.String()) {
			members = append(members, name.Raw+":"+string(shape.Shorten([]byte(value.Raw), valueChars)))
		}
	}
	if members == nil {
		return nil
	}
	return json.RawMessage("{" + strings.Join(members, ",") + "}")
}

// keyedDraft counts the environment's secrets as input, so that a key never gets another account's result.
func (a *App) keyedDraft(compiled *template.Template, request engine.Request, key string) runs.Draft {
	request.Input = a.engine.InputWithSecrets(compiled, request)
	draft := a.draftOf(compiled, request)
	draft.Key = key
	return draft
}

func holdsSecrets(compiled *template.Template, request engine.Request) bool {
	if request.Cookies != "" || request.Connection != "" || strings.Contains(request.Proxy, "@") || template.RedactURL(request.URL) != request.URL {
		return true
	}
	if request.Input == nil {
		return false
	}
	inputs, err := engine.InputsOf(compiled)
	// Input that is not an object may yet be coerced to one.
	given := gjson.ParseBytes(request.Input)
	for name := range given.Map() {
		if err == nil && (inputs.IsSecret(name) || template.IsSecretName(name)) {
			return true
		}
	}
	return err != nil || !given.IsObject()
}

// Refuse records a run whose template could not be resolved.
func (a *App) Refuse(ctx context.Context, id, rawURL string, cause error) *engine.Result {
	return a.refuse(ctx, a.unresolvedDraft(id, engine.Request{URL: rawURL}), cause)
}

// refuse records a run that could not start.
func (a *App) refuse(ctx context.Context, draft runs.Draft, cause error) *engine.Result {
	result := engine.Failure(draft.TemplateID, draft.Request.URL, cause)
	draft.MayWrite = false
	a.history.Track(ctx, draft).Finish(result)
	a.logRun(result)
	return result
}

func (a *App) complete(active *runs.Active, compiled *template.Template) *engine.Result {
	end := a.trackRun(active.Context(), active.ID, compiled.ID)
	result := a.perform(active.Context(), compiled, active.Request)
	end(result.Success)
	active.Finish(result)
	return result
}

// perform runs a template and leaves the history to its caller.
func (a *App) perform(ctx context.Context, compiled *template.Template, request engine.Request) (result *engine.Result) {
	if request.Connection != "" {
		a.settleLoans(ctx)
		defer a.settleLoans(ctx)
	}
	if err := a.sealFor(compiled, request); err != nil {
		result = engine.Failure(compiled.ID, request.URL, err)
	} else {
		result = a.engine.Run(ctx, compiled, request)
		a.keepCookies(compiled, request, result)
		a.offerCookies(compiled, request, result)
	}
	a.logRun(result)
	return result
}

func (a *App) logRun(result *engine.Result) {
	meta := &result.Meta
	if !result.Success {
		a.Log.Warn("run failed", "template", meta.TemplateID, "url", meta.URL, "code", result.ErrorCode)
		return
	}
	a.Log.Info("run", "template", meta.TemplateID, "url", meta.URL, "engine", meta.Engine, "ms", meta.DurationMs)
	// The URL may go into the guide, which every end user can read.
	if a.Caller.EndUser == "" {
		a.lastURLs.record(meta.TemplateID, meta.URL)
	}
}

// Resolve returns the template with this id, or with no id the one that serves the URL.
func (a *App) Resolve(id, rawURL string) (*template.Template, error) {
	if id != "" {
		return a.load(id)
	}
	if rawURL == "" {
		return nil, fault.New(fault.InvalidInput, "targetUrl or templateId is required.")
	}
	id, err := a.choose(rawURL)
	if err != nil {
		return nil, err
	}
	return a.load(id)
}
