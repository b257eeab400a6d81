package app

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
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
	// Settings are keyed as in the manifest. A null clears a setting.
	Settings map[string]json.RawMessage
	Existing Existing
	// Trust makes a template from the registry the user's own, which lifts its confinement.
	Trust bool
	// Untried keeps the samples from being run.
	Untried bool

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
func (a *App) Register(ctx context.Context, registration Registration) (*Registered, error) {
	if err := a.OwnerOnly("change templates"); err != nil {
		return nil, err
	}
	// The script that this replaces is kept, so it must hold no cookies or other secrets by then.
	if err := cmp.Or(a.sealRecording(registration.ID), a.sealTemplate(registration.ID)); err != nil {
		return nil, err
	}
	// Samples can take long, so they run before the workspace is locked.
	tried, err := registration.apply(a.Workspace.Load)
	if err != nil {
		return nil, err
	}
	if err := a.permitUploads(tried.compiled); err != nil {
		return nil, err
	}
	// Only a template that compiles puts anything into the vault, from which its samples then take it.
	if registration.seal = a.sealDefinition; tried.secrets != nil {
		if err := a.Workspace.Init(); err != nil {
			return nil, err
		}
		if tried, err = registration.apply(a.Workspace.Load); err != nil {
			return nil, err
		}
		tried.notes = append(tried.notes, secretNotes(tried.secrets)...)
	}
	requests := samplesOf(tried.compiled, tried.compiled.SampleURLs)
	if registration.offer != nil || registration.Untried {
		// The user has not asked to run it, whatever examples its inputs have.
		requests = nil
	}
	candidate := *tried.compiled
	if stored, _ := a.load(registration.ID); a.demotion(stored) != nil && stored.Script == candidate.Script && candidate.Engine == template.Auto {
		candidate.Profile = a.demotion(stored)
		requests = withDemotingPage(&candidate, requests)
	}
	trial := a.runSamples(ctx, &candidate, requests, !candidate.Engine.IsBrowserless())
	if ctx.Err() != nil {
		return nil, fault.New(fault.Cancelled, "The registration was cancelled; nothing was written.")
	}
	registered := &Registered{Success: true, Workspace: a.Workspace.Root(), Samples: trial.samples, Notes: slices.Concat(tried.notes, trial.pagingNotes(), trial.advice())}
	err = a.Workspace.Update(func(tx *workspace.Tx) error {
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
		if err := store(tx, final.entry, final.source); err != nil {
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
		if err := a.memory.forget(registration.ID); err != nil {
			return nil, err
		}
	}
	// What a page showed in return for a secret is kept out of the manifest, which is committed.
	if stored, err := a.load(registration.ID); err == nil {
		a.engine.Restart(stored, trial.known(true))
	}
	a.changed()
	registered.Notes = append(registered.Notes, a.shareTemplate(registration.ID)...)
	a.Log.Info("registered", "template", registration.ID)
	return registered, nil
}

// store stages a template with everything that is generated from it.
func store(tx *workspace.Tx, entry *workspace.Entry, source string) error {
	if err := tx.Put(entry, source); err != nil {
		return err
	}
	files, err := filesOf(tx, entry.ID)
	if err != nil {
		return err
	}
	files[indexPath] = index(tx.Entries(), tx.Layout())
	return writeGenerated(tx, files)
}
