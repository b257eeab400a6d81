package learn

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"apimemcp/compiler"
	"apimemcp/compiler/locate"
	"apimemcp/internal/catalog"
	"apimemcp/internal/learn/claude"
	"apimemcp/internal/learn/heal"
	"apimemcp/internal/learn/report"
	"apimemcp/internal/workspace"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

func (s *Service) rescanTemplate(ctx context.Context, work Rescan, id string, login engine.Request, rescanned *report.Rescan) error {
	subject, stored, err := s.subjectOf(id, login)
	if err != nil {
		return err
	}
	note := func(notes ...string) {
		for _, text := range notes {
			rescanned.Notes = append(rescanned.Notes, id+": "+text)
		}
	}
	for _, step := range subject.Template.Steps {
		if len(step.Selectors) > 0 && locate.Judge(step.Selectors[0]).Confidence < locate.Fragile {
			rescanned.LowConfidence++
		}
	}
	if work.URL != "" && !engine.IsOnSite(subject.Template, work.URL) {
		note(fmt.Sprintf("It was not examined, since the URL is not on %s.", subject.Template.Domain))
		return nil
	}
	isRequest := subject.Definition.Requests != nil
	if isRequest && work.URL != "" {
		note("It was not examined, since its requests go to their own addresses.")
		return nil
	}
	// One sign-in may end another's session.
	if subject.Template.TypesLogin() {
		work.signingIn.Lock()
		defer work.signingIn.Unlock()
	}
	if len(subject.Samples) == 0 {
		if note(whyUnexamined(subject.Template)); isRequest {
			return s.tryCalls(ctx, id, login)
		}
		return nil
	}
	if work.URL != "" {
		moveTo(template.URLPrefix(work.URL), &subject)
	}
	if subject.Memory, subject.Sealed, err = s.recallElements(id); err != nil {
		return err
	}
	if subject.Mend, subject.KeepKnown = !work.NoHeal, !work.Write; subject.Mend {
		if client := claude.FromEnvironment(); client != nil {
			subject.Adviser = client.Choose
		}
	}
	outcome := heal.Examine(ctx, subject)
	// A browser may show another page than a request gets, so only a described selector's failure is believed.
	if isRequest && (len(outcome.Findings) == 0 || len(subject.Memory.Elements) == 0) {
		outcome.Findings, outcome.Err = nil, s.tryCalls(ctx, id, login)
	}
	if note(outcome.Notes...); outcome.Err != nil || ctx.Err() != nil {
		return cmp.Or(outcome.Err, ctx.Err())
	}
	rescanned.Examined = append(rescanned.Examined, id)
	written := false
	if work.Write && outcome.Repaired != nil {
		err = s.writeRepairs(id, stored, *outcome.Repaired, rescanned)
		written = err == nil
	}
	rescanned.Add(id, outcome.Findings, written, !subject.Template.MayWrite())
	switch {
	case err != nil:
		return err
	case work.Write && len(outcome.Memory.Elements) > 0:
		return s.keepElements(id, outcome.Memory, outcome.Private)
	}
	return s.addElements(id, subject.Memory, outcome)
}

func whyUnexamined(compiled *template.Template) string {
	switch {
	case compiled.Calls != nil:
		return "Its requests are not healed. They are tried if they only read."
	case compiled.Allowlist != nil:
		return "It was not examined, since it is from the registry."
	case compiled.MayWrite():
		return "It was not examined, since it may write. If it only reads, mark it readOnly."
	}
	return "It was not examined: it has no sampleUrls, and no examples in its inputSchema."
}

// tryCalls runs the samples of a request template that only reads.
func (s *Service) tryCalls(ctx context.Context, id string, login engine.Request) error {
	compiled, err := s.Catalog.Load(id)
	if err != nil {
		return err
	}
	samples := catalog.AsOrdinaryRuns(s.Catalog.OrFixedTarget(compiled, catalog.SamplesOf(compiled, nil)))
	for i := range samples {
		samples[i].Cookies, samples[i].Connection, samples[i].Proxy = login.Cookies, login.Connection, login.Proxy
		samples[i].FixedSettings = true
	}
	for _, sample := range s.Catalog.RunSamples(ctx, compiled, samples, false).Samples {
		if sample.Success && (sample.Empty || sample.Meta.Drift != nil) {
			return fault.New(fault.NotVerified, "Its data is no longer as it was: %s.", cmp.Or(strings.Join(sample.Meta.Drift, "; "), "it is empty"))
		} else if !sample.Success {
			return sample.Err()
		}
	}
	return nil
}

// moveTo has a subject examined at another origin of its domain.
func moveTo(origin string, subject *heal.Subject) {
	move := func(address string) string {
		if address == "" {
			return ""
		}
		return origin + strings.TrimPrefix(address, template.URLPrefix(address))
	}
	subject.Template.FixedTargetURL = move(subject.Template.FixedTargetURL)
	subject.Definition.FixedTargetURL = subject.Template.FixedTargetURL
	for i := range subject.Samples {
		subject.Samples[i].URL = move(subject.Samples[i].URL)
	}
}

// writeRepairs changes nothing but selectors, so the author's word that it only reads, and the shape of its data, still hold.
func (s *Service) writeRepairs(id, examined string, repaired compiler.Definition, rescanned *report.Rescan) error {
	if err := s.Catalog.SealRecording(id); err != nil {
		return err
	}
	var path string
	var hadProfile bool
	err := s.Workspace.Update(func(tx *workspace.Tx) error {
		entry, source, err := tx.Load(id)
		if err != nil {
			return err
		} else if source != examined {
			return fault.New(fault.InvalidInput, "It was changed during the rescan, so the repairs were not written. Rescan it again.")
		}
		definition, err := catalog.DefinitionOf(entry, source)
		if err != nil {
			return err
		}
		definition.Source, definition.Steps = repaired.Source, repaired.Steps
		_, source = catalog.StoredForm(definition)
		path, hadProfile = entry.ScriptPath, entry.Profile != nil
		entry.ReadySelector, entry.Paginate, entry.ScriptHash, entry.Profile, entry.LastVerified = repaired.ReadySelector, repaired.Paginate, "", nil, nil
		return catalog.Store(tx, entry, source)
	})
	if err != nil {
		return err
	}
	s.Catalog.Hooks.Listed()
	s.Log.Info("healed", "template", id)
	rescanned.Written = append(rescanned.Written, path)
	rescanned.Notes = slices.Concat(rescanned.Notes, s.Jobs.ShareTemplate(id),
		[]string{fmt.Sprintf("%s: The previous version is in %s.", id, workspace.PreviousPath(id))})
	if hadProfile {
		rescanned.Notes = append(rescanned.Notes, fmt.Sprintf("%s: It runs in Chromium until `apimemcp optimize %[1]s` has compared the engines again.", id))
	}
	return nil
}
