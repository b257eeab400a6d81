package catalog

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"

	"apimemcp/compiler"
	"apimemcp/emit"
	"apimemcp/internal/catalog/registry"
	"apimemcp/internal/workspace"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/shape"
	"apimemcp/runtime/template"
)

// Registration creates a template, or changes the parts of one that it names.
type Registration struct {
	ID string
	// Source is the script; nil keeps the stored one.
	Source *string
	// Steps is a JSON array; nil keeps the stored steps, and null removes them.
	Steps json.RawMessage
	// Requests is like Steps, for a template of kind request.
	Requests json.RawMessage
	// Settings that are zero stay as they are stored, unless Given has their names in the manifest.
	Settings template.Settings
	Given    []string
	Existing Existing
	// Revision, if not nil, is that of the stored template which the author has read. It is empty for one that must be new.
	Revision *string
	// Trust makes a template from the registry the user's own, which lifts its confinement.
	Trust bool
	// Untried keeps the samples from being run.
	Untried bool
	// Imported, if not nil, replaces the stored record of an import.
	Imported *workspace.Imported

	// offer is set when the content comes from the registry.
	offer *registry.Offer
	// seal moves the secrets to the vault. Without it they are only taken out.
	seal func(compiler.Definition) (compiler.Definition, []compiler.Secret, error)
}

// Existing says what a registration does to a template that already has its id.
type Existing int

const (
	// Amend keeps what the registration does not name.
	Amend Existing = iota
	// Refuse fails.
	Refuse
	// Replace keeps nothing.
	Replace
)

// ErrTaken is wrapped by the failure that Refuse brings.
var ErrTaken = errors.New("There is already a template")

// Registered is the stored entry and what its author should know.
type Registered struct {
	Success bool `json:"success"`
	Listed
	Files       []string             `json:"files"`
	Workspace   string               `json:"workspace"`
	Diagnostics compiler.Diagnostics `json:"diagnostics,omitempty"`
	Samples     []Sample             `json:"samples,omitempty"`
	Notes       []string             `json:"notes,omitempty"`
}

// Register compiles a template, runs its samples and writes all of its files, or none.
func (s *Service) Register(ctx context.Context, registration Registration) (*Registered, error) {
	if err := s.OwnerOnly("change templates"); err != nil {
		return nil, err
	}
	// The script that this replaces is kept, so it must hold no cookies or other secrets by then.
	if err := cmp.Or(s.SealRecording(registration.ID), s.sealTemplate(registration.ID)); err != nil {
		return nil, err
	}
	// Samples can take long, so they run before the workspace is locked.
	tried, err := registration.apply(s.Workspace.Load)
	if err != nil {
		return nil, err
	}
	if err := s.permitUploads(tried.compiled); err != nil {
		return nil, err
	}
	// Only a template that compiles puts anything into the vault, from which its samples then take it.
	if registration.seal = s.sealDefinition; tried.secrets != nil {
		if err := s.Workspace.Init(); err != nil {
			return nil, err
		}
		if tried, err = registration.apply(s.Workspace.Load); err != nil {
			return nil, err
		}
		tried.notes = append(tried.notes, secretNotes(tried.secrets)...)
	}
	requests := SamplesOf(tried.compiled, tried.compiled.SampleURLs)
	if registration.offer != nil || registration.Untried {
		// The user has not asked to run it, whatever examples its inputs have.
		requests = nil
	}
	candidate := *tried.compiled
	if stored, _ := s.Load(registration.ID); s.demotion(stored) != nil && stored.Script == candidate.Script && candidate.Engine == template.Auto {
		candidate.Profile = s.demotion(stored)
		requests = withDemotingPage(&candidate, requests)
	}
	trial := s.orFromJSON(ctx, s.RunSamples(ctx, &candidate, requests, !candidate.Engine.IsBrowserless()))
	if ctx.Err() != nil {
		return nil, fault.New(fault.Cancelled, "The registration was cancelled; nothing was written.")
	}
	registered := &Registered{
		Success: true, Workspace: s.Workspace.Root(), Samples: trial.Samples, Notes: slices.Concat(tried.notes, trial.pagingNotes(), trial.advice()),
	}
	err = s.Workspace.Update(func(tx *workspace.Tx) error {
		final, err := registration.apply(tx.Load)
		if err != nil {
			return err
		}
		// Another process may have changed the template while its samples ran.
		if reflect.DeepEqual(final.compiled, tried.compiled) {
			trial.recordIn(final.entry)
		}
		for _, change := range shape.Changes(tried.shape, final.entry.Shape) {
			if !change.Added && len(registered.Notes) < 10 {
				registered.Notes = append(registered.Notes, "Against the samples of the last registration, "+change.String()+".")
			}
		}
		if err := guardFollowers(tx, registration.ID, func() error { return Store(tx, final.entry, final.source) }); err != nil {
			return err
		}
		registered.Listed, registered.Diagnostics = listed(final.entry), final.diagnostics
		registered.Files = append([]string{final.entry.ScriptPath}, emit.Paths(registration.ID)...)
		registered.Notes = slices.Concat(registered.Notes, confinementNotes(final.entry))
		if !final.compiled.MayWrite() {
			registered.Notes = slices.Concat(registered.Notes, yields(final.entry, tx.Entries()), takeovers(final.entry, tx.Entries()))
		}
		for _, kept := range tx.Kept() {
			registered.Notes = append(registered.Notes, "A file that was in the way is kept as "+kept+".")
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if _, verdict := trial.prove(); verdict == engine.Agrees && candidate.Engine == template.Auto {
		if err := s.lessons.Forget(registration.ID); err != nil {
			return nil, err
		}
	}
	// What a page showed in return for a secret is kept out of the manifest, which is committed.
	if stored, err := s.Load(registration.ID); err == nil {
		s.Engine.Restart(stored, trial.known(true))
	}
	s.Hooks.Listed()
	registered.Notes = append(registered.Notes, s.Hooks.Stored(registration.ID)...)
	s.Log.Info("registered", "template", registration.ID)
	return registered, nil
}

// Store stages a template with everything that is generated from it.
func Store(tx *workspace.Tx, entry *workspace.Entry, source string) error {
	if err := tx.Put(entry, source); err != nil {
		return err
	}
	files, err := filesOf(tx, entry.ID)
	if err != nil {
		return err
	}
	// Their programs hold this template. One that is broken keeps its files, as it does in Generate.
	for _, follower := range followersOf(entry.ID, tx.Entries()) {
		theirs, _ := filesOf(tx, follower)
		maps.Copy(files, theirs)
	}
	files[indexPath] = index(tx.Entries(), tx.Layout())
	return writeGenerated(tx, files)
}

// permitUploads keeps a remote caller from storing the path of a file, which the owner's own runs would upload.
func (s *Service) permitUploads(compiled *template.Template) error {
	if !s.Caller.Remote {
		return nil
	}
	inputs, err := engine.InputsOf(compiled)
	if err != nil {
		return err
	}
	isStored := func(value string) bool {
		name := cmp.Or(template.Placeholders(value)...)
		input := inputs.Properties[name]
		return value != "" && (value != "{"+name+"}" || input == nil || input.Default != nil || (inputs.ExampleInputs() != nil && !compiled.MayWrite()))
	}
	for i, step := range compiled.Steps {
		if step.Type == template.Upload && (isStored(step.Value) || slices.ContainsFunc(step.Values, isStored)) {
			return fault.New(fault.Denied, "Step %d uploads a file that the template names, which cannot be registered over HTTP. "+
				"Make its value an input with no default or example, such as {file}.", i+1)
		}
	}
	return nil
}
