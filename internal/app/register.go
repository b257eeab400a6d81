package app

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"

	"apimemcp/compiler"
	"apimemcp/emit"
	"apimemcp/internal/workspace"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

// Registration creates a template, or changes the parts of one that it names.
type Registration struct {
	ID string
	// Source is the script; nil keeps the stored one.
	Source *string
	// Settings are keyed as in the manifest. A null clears a setting.
	Settings map[string]json.RawMessage
}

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

// draft is a registration applied to what was stored.
type draft struct {
	entry       *workspace.Entry
	source      string
	compiled    *template.Template
	diagnostics compiler.Diagnostics
}

// Register compiles a template, runs its samples and writes all of its files, or none.
func (a *App) Register(ctx context.Context, registration Registration) (*Registered, error) {
	// Samples can take long, so they run before the workspace is locked.
	tried, err := registration.apply(a.Workspace.Load)
	if err != nil {
		return nil, err
	}
	trial := a.runSamples(ctx, tried.compiled)
	if ctx.Err() != nil {
		return nil, fault.New(fault.Cancelled, "The registration was cancelled; nothing was written.")
	}
	registered := &Registered{Success: true, Workspace: a.Workspace.Root(), Samples: trial.samples, Notes: trial.notes}
	err = a.Workspace.Update(func(tx *workspace.Tx) error {
		final, err := registration.apply(tx.Load)
		if err != nil {
			return err
		}
		// Another process may have changed the template while its samples ran.
		if reflect.DeepEqual(final.compiled, tried.compiled) {
			trial.recordIn(final.entry)
		}
		if err := store(tx, final); err != nil {
			return err
		}
		registered.Listed, registered.Diagnostics = listed(final.entry), final.diagnostics
		registered.Files = append([]string{final.entry.ScriptPath}, emit.Paths(registration.ID)...)
		registered.Notes = append(registered.Notes, takeovers(final.entry, tx.Entries())...)
		for _, kept := range tx.Kept() {
			registered.Notes = append(registered.Notes, "A file that was in the way is kept as "+kept+".")
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	a.Log.Info("registered", "template", registration.ID)
	return registered, nil
}

func (r Registration) apply(load func(id string) (*workspace.Entry, string, error)) (draft, error) {
	entry := &workspace.Entry{}
	var source string
	// An id that cannot be a file's name is left for the compiler to explain.
	if compiler.CheckID(r.ID) == nil {
		stored, storedSource, err := load(r.ID)
		mendable := errors.Is(err, workspace.ErrBroken) && r.Source != nil
		if err != nil && !mendable && !errors.Is(err, workspace.ErrNotFound) {
			return draft{}, err
		}
		if stored != nil {
			entry, source = new(*stored), storedSource
		}
	}
	before := entry.Settings
	var err error
	if entry.Settings, err = patch(before, r.Settings); err != nil {
		return draft{}, err
	}
	entry.ID = r.ID
	if r.Source != nil && *r.Source != source {
		source = *r.Source
		entry.Example, entry.LastVerified = nil, nil
	}
	compiled, diagnostics, err := compile(entry, source)
	if err != nil {
		return draft{}, err
	}
	entry.Settings = compiled.Settings
	if before.Description = entry.Description; !reflect.DeepEqual(before, entry.Settings) {
		entry.Example, entry.LastVerified = nil, nil
	}
	return draft{entry: entry, source: source, compiled: compiled, diagnostics: diagnostics}, nil
}

func patch(settings template.Settings, changes map[string]json.RawMessage) (template.Settings, error) {
	fields := map[string]json.RawMessage{}
	var patched template.Settings
	err := convert(settings, &fields)
	if err == nil {
		maps.Copy(fields, changes)
		err = convert(fields, &patched)
	}
	if err != nil {
		return patched, fault.New(fault.InvalidInput, "A setting has the wrong type: %w.", err)
	}
	return patched, nil
}

func convert(from, to any) error {
	text, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, to)
}

// store stages a template with everything that is generated from it.
func store(tx *workspace.Tx, final draft) error {
	if err := tx.Put(final.entry, final.source); err != nil {
		return err
	}
	files, err := emit.Files(emit.API{Template: final.compiled, Example: final.entry.Example}, tx.Layout())
	if err != nil {
		return err
	}
	files[indexPath] = index(tx.Entries(), tx.Layout())
	return writeGenerated(tx, files)
}

// takeovers names the templates that entry now shadows in choice by URL.
func takeovers(entry *workspace.Entry, all []*workspace.Entry) []string {
	const mostNamed = 5
	var notes []string
	for _, other := range all {
		rival := other.ID != entry.ID && other.Kind == "" && entry.Kind == "" && domainOf(other) == entry.Domain && other.URLPattern == entry.URLPattern
		if rival && len(notes) < mostNamed {
			notes = append(notes, fmt.Sprintf("%q takes over choice by URL on %s from %q, which still runs by its id. Give each a urlPattern to share the domain.",
				entry.ID, entry.Domain, other.ID))
		}
	}
	return notes
}
