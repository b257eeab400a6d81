package app

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"apimemcp/compiler/locate"
	"apimemcp/internal/heal"
	"apimemcp/internal/workspace"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/template"
	"apimemcp/runtime/vault"
)

// Descriptions of elements are kept beside their template. Those of pages seen with secrets are sealed,
// and those from a rescan that was to write nothing are private state.
func elementsState(id string) string { return "elements/" + id }

func (a *App) sealedElements() vault.Shelf[heal.Memory] {
	return vault.Shelf[heal.Memory]{Vault: a.Logins.Cookies.Vault, Kind: "elements"}
}

func (a *App) recallElements(id string) (heal.Memory, error) {
	var all, shared, private heal.Memory
	sealed, err := a.sealedElements().Get(id)
	if err = cmp.Or(err, a.Workspace.ReadElements(id, &shared), a.Workspace.ReadState(elementsState(id), &private)); sealed != nil {
		all = *sealed
	}
	all.Add(shared)
	all.Add(private)
	return all, err
}

// keepElements replaces what is remembered of a template.
func (a *App) keepElements(id string, memory heal.Memory, secret bool) error {
	if secret {
		return a.sealedElements().Put(id, memory)
	}
	// What was once seen with secrets may have been carried over.
	if sealed, err := a.sealedElements().Get(id); sealed != nil || err != nil {
		return cmp.Or(err, a.sealedElements().Put(id, memory))
	}
	if err := a.Workspace.Update(func(tx *workspace.Tx) error { return tx.PutElements(id, memory) }); err != nil {
		return err
	}
	return a.Workspace.RemoveState(elementsState(id))
}

// addElements keeps descriptions that were missing, and changes no file that people commit.
func (a *App) addElements(id string, known heal.Memory, outcome heal.Outcome) error {
	if !known.Add(outcome.Learned) {
		return nil
	}
	if sealed, err := a.sealedElements().Get(id); sealed != nil || outcome.Private || err != nil {
		return cmp.Or(err, a.sealedElements().Put(id, known))
	}
	return a.Workspace.WriteState(elementsState(id), known)
}

func (a *App) forgetElements(id string) error {
	_, err := a.sealedElements().Delete(id)
	return cmp.Or(err, a.Workspace.RemoveState(elementsState(id)), a.Workspace.Update(func(tx *workspace.Tx) error { return tx.PutElements(id, nil) }))
}

// rememberSteps stores the descriptions of the elements that a new template's steps acted on, by the steps' index.
func (a *App) rememberSteps(id string, described map[int]locate.Description, usedSecrets bool) error {
	compiled, err := a.load(id)
	if err != nil || len(described) == 0 || len(compiled.Steps) == 0 {
		return err
	}
	return cmp.Or(a.forgetElements(id), a.keepElements(id, heal.Recorded(compiled, described), usedSecrets))
}

// describeElements loads the pages of new templates, with a login if one is given, to remember what their selectors find.
func (a *App) describeElements(ctx context.Context, login engine.Request, templates []Proposed) (warnings []string) {
	for _, proposed := range templates {
		id := proposed.ID
		subject, _, err := a.subjectOf(id, login)
		if err == nil && len(subject.Samples) > 0 {
			subject.Samples = subject.Samples[:1]
			outcome := heal.Examine(ctx, subject)
			if err = cmp.Or(outcome.Err, a.forgetElements(id)); err == nil && len(outcome.Memory.Elements) > 0 {
				err = a.keepElements(id, outcome.Memory, outcome.Private)
			}
		}
		if err != nil {
			warnings = append(warnings, fmt.Sprintf("The elements of %s were not described; rescan it while it works. %v", id, err))
		}
	}
	return warnings
}

// subjectOf has no samples if the template cannot be examined in a browser. It also returns the stored source.
func (a *App) subjectOf(id string, login engine.Request) (subject heal.Subject, stored string, err error) {
	entry, stored, err := a.Workspace.Load(id)
	if err != nil {
		return subject, "", missing(id, err)
	}
	subject.Engine = a.engine
	if subject.Definition, err = definitionOf(entry, stored); err != nil {
		return subject, "", err
	}
	if subject.Template, _, err = compileAs(entry, subject.Definition); err != nil {
		return subject, "", err
	}
	switch compiled := subject.Template; {
	case compiled.Calls != nil || compiled.Allowlist != nil:
	case !compiled.MayWrite():
		subject.Samples = a.orFixedTarget(compiled, samplesOf(compiled, compiled.SampleURLs))
	case len(compiled.Steps) > 0:
		if sample := slices.Concat(samplesOf(compiled, nil), []engine.Request{{}})[0]; sample.Input != nil || template.Placeholders(compiled.FixedTargetURL) == nil {
			subject.Samples = []engine.Request{sample}
		}
	}
	for i := range subject.Samples {
		sample := &subject.Samples[i]
		sample.Cookies, sample.Connection, sample.Proxy, sample.Watch, sample.Repeat = login.Cookies, login.Connection, login.Proxy, login.Watch, login.Repeat
	}
	return subject, stored, nil
}
