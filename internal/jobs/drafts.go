package jobs

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"apimemcp/internal/jobs/runs"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/shape"
	"apimemcp/runtime/template"
)

// DraftOf describes a run of the caller's to the history.
func (s *Service) DraftOf(compiled *template.Template, request engine.Request) runs.Draft {
	run := runs.Run{ID: request.RunID, EndUser: s.Caller.EndUser, TemplateID: compiled.ID, URL: request.URL, MayWrite: compiled.MayWrite()}
	if run.URL == "" {
		run.URL = compiled.FixedTargetURL
	}
	run.Input = ShownInput(compiled, request.Input)
	signsIn := compiled.ReachesVault() || (request.UseSavedCookies != nil && *request.UseSavedCookies)
	return runs.Draft{Run: run, Request: request, Secret: HoldsSecrets(compiled, request), SignsIn: signsIn}
}

// ShownInput has only declared inputs, since nothing says that another is not a misspelt secret.
func ShownInput(compiled *template.Template, input json.RawMessage) json.RawMessage {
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

// KeyedDraft counts the environment's secrets as input, so that a key never gets another account's result.
func (s *Service) KeyedDraft(compiled *template.Template, request engine.Request, key string) runs.Draft {
	request.Input = s.Engine.InputWithSecrets(compiled, request)
	draft := s.DraftOf(compiled, request)
	draft.Key = key
	return draft
}

func HoldsSecrets(compiled *template.Template, request engine.Request) bool {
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

func (s *Service) LogRun(result *engine.Result) {
	meta := &result.Meta
	if !result.Success {
		s.Log.Warn("run failed", "template", meta.TemplateID, "url", meta.URL, "code", result.ErrorCode)
		return
	}
	s.Log.Info("run", "template", meta.TemplateID, "url", meta.URL, "engine", meta.Engine, "ms", meta.DurationMs)
	// The URL may go into the guide, which every end user can read.
	if s.Caller.EndUser == "" {
		s.Catalog.NoteSuccess(meta.TemplateID, meta.URL)
	}
}
