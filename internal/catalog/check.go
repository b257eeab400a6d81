package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"apimemcp/compiler"
	"apimemcp/runtime/auto"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

// Checked is the health of one stored template.
type Checked struct {
	ID          string
	ScriptPath  string
	Diagnostics compiler.Diagnostics
	Samples     []Sample
	Notes       []string
	// Err is why the template is unhealthy, or nil.
	Err error
}

// Check compiles stored templates, all of them if ids is empty, and runs the samples of
// those that only read. It audits auto templates, and demotes one whose guards let a wrong
// answer through.
func (s *Service) Check(ctx context.Context, ids []string, report func(Checked)) error {
	var unreadable []error
	if len(ids) == 0 {
		entries, err := s.Workspace.Entries()
		if err != nil {
			return err
		}
		for _, entry := range entries {
			ids = append(ids, entry.ID)
		}
		if unreadable, err = s.Workspace.Problems(); err != nil {
			return err
		}
	}
	for _, id := range ids {
		report(s.CheckOne(ctx, id))
	}
	return errors.Join(append(unreadable, ctx.Err())...)
}

func (s *Service) CheckOne(ctx context.Context, id string) Checked {
	entry, source, err := s.Workspace.Load(id)
	if err != nil {
		return Checked{ID: id, Err: Missing(id, err)}
	}
	compiled, diagnostics, err := CompileStored(entry, source)
	if err == nil {
		compiled, err = linkStored(compiled, s.Workspace.Load)
		if refusal, ok := errors.AsType[*Refusal](err); ok {
			diagnostics = append(diagnostics, refusal.Diagnostics...)
		}
	}
	checked := Checked{ID: id, ScriptPath: entry.ScriptPath, Diagnostics: diagnostics}
	if err != nil {
		if len(diagnostics) > 0 {
			err = fault.New(fault.InvalidInput, "It does not compile.")
		}
		checked.Err = err
		return checked
	}
	tried := s.RunSamples(ctx, compiled, AsOrdinaryRuns(s.OrFixedTarget(compiled, SamplesOf(compiled, compiled.SampleURLs))), compiled.Engine == template.Auto)
	checked.Samples = tried.Samples
	if failed := tried.failure(); failed != nil {
		checked.Err = failed.Err()
	}
	if compiled.MayWrite() {
		checked.Notes = []string{id + " compiles, but was not run because it may write."}
	} else if len(tried.Samples) == 0 {
		checked.Notes = []string{id + " compiles, but was not run: it has no sampleUrls, and no examples in its inputSchema."}
	}
	if demoted := s.demotion(compiled); demoted != nil {
		checked.Notes = append(checked.Notes, fmt.Sprintf("%s runs in Chromium, since the engines disagreed about %s on %s.", id, demoted.Demoted.Field,
			cmp.Or(demoted.Demoted.URL, "an end user's page")))
	}
	for _, sample := range tried.Samples {
		if drift := sample.Meta.Drift; drift != nil && checked.Err == nil {
			checked.Err = fault.New(fault.NotVerified, "On %s the data is no longer shaped as it was: %s. If it is right, register the template again.",
				sample.Meta.URL, strings.Join(drift, "; "))
		}
		if sample.Success && sample.Empty && !compiled.AllowEmpty && checked.Err == nil {
			checked.Err = fault.New(fault.NotVerified, "On %s the script found nothing.", sample.Meta.URL)
		}
		compared := sample.Comparison
		if compared != nil && compared.Verdict == engine.Differs && auto.Doubt(s.lessons.Recall(compiled).Profile, compared.Evidence) == "" {
			s.Engine.Demote(compiled, *compared)
			checked.Err = fault.New(fault.NotVerified, "The engines disagree on %s, so the template is back in Chromium; build its runners again. %s.", compared.URL,
				compared.Reason)
		}
	}
	return checked
}

// CheckScript compiles a script that belongs to no template.
func CheckScript(source string) compiler.Diagnostics {
	_, diagnostics := compiler.CompileScript(source, template.Browser)
	return diagnostics
}
