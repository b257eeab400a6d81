package catalog

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"apimemcp/compiler"
	"apimemcp/internal/workspace"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

// draft is a registration applied to what was stored.
type draft struct {
	entry       *workspace.Entry
	source      string
	compiled    *template.Template
	diagnostics compiler.Diagnostics
	// shape is what the samples gave before this registration.
	shape *template.Shape
	notes []string
	// secrets are those that the registration spelled out.
	secrets []compiler.Secret
}

func (r Registration) apply(load func(id string) (*workspace.Entry, string, error)) (draft, error) {
	next, err := r.current(load)
	if err != nil {
		return draft{}, err
	}
	entry := next.entry
	next.shape, entry.Imported = entry.Shape, cmp.Or(r.Imported, entry.Imported)
	before, err := DefinitionOf(entry, next.source)
	if err != nil && r.Steps == nil && r.Requests == nil {
		return draft{}, err
	}
	after := r.change(before)
	switch refused := compiler.RefuseNewSecrets(after, before); {
	case r.offer != nil || (entry.FromRegistry() && !r.Trust):
	case refused.HasErrors():
		return draft{}, &Refusal{Diagnostics: refused, Script: "templates/" + r.ID + ".js"}
	case r.seal == nil:
		after, next.secrets = compiler.ExtractSecrets(after, proposedName)
	default:
		if after, next.secrets, err = r.seal(after); err != nil {
			return draft{}, err
		}
	}
	kind, source := StoredForm(after)
	if _, unchanged := StoredForm(before); source != unchanged {
		// What was proved or promised about the old source says nothing of the new.
		next.source, entry.Kind, entry.ScriptHash, entry.Proofs = source, kind, "", workspace.Proofs{}
		if after.ReadOnly && !r.Settings.ReadOnly && !slices.Contains(r.Given, "readOnly") {
			after.ReadOnly, next.notes = false, []string{"readOnly was withdrawn, since the script, the steps or their start changed. Give it again if it still holds."}
		}
	}
	if err := r.vouch(entry, next.source, after.Engine); err != nil {
		return draft{}, err
	}
	if next.compiled, next.diagnostics, err = CompileAs(entry, after); err != nil {
		return draft{}, err
	}
	if entry.Settings = next.compiled.Settings; !sameBehaviour(before.Settings, entry.Settings) {
		entry.Proofs, next.compiled.Profile = workspace.Proofs{}, nil
	}
	// The samples that are about to run set the shape; they are not held to the old one.
	next.compiled.Shape, next.compiled.Known = nil, nil
	next.compiled, err = linkStored(next.compiled, load)
	return next, err
}

// current is a private copy of what is stored, which for a new id is nothing.
func (r Registration) current(load func(id string) (*workspace.Entry, string, error)) (draft, error) {
	fresh := draft{entry: &workspace.Entry{}}
	// An id that cannot be a file's name is left for the compiler to explain.
	if compiler.CheckID(r.ID) != nil {
		return fresh, nil //nolint:nilerr // See above.
	}
	entry, source, err := load(r.ID)
	switch {
	case r.Revision != nil && *r.Revision == "" && entry != nil:
		return draft{}, fault.New(fault.InvalidInput, "%w %q. Choose another id, or edit that one.", ErrTaken, r.ID)
	case r.Revision != nil && *r.Revision != RevisionOf(entry, source):
		return draft{}, fault.New(fault.InvalidInput, "Template %q was changed or deleted meanwhile, so nothing was saved. Try again.", r.ID)
	case errors.Is(err, workspace.ErrNotFound) || r.updates(entry):
		return fresh, nil
	case r.Existing == Refuse:
		return draft{}, fault.New(fault.InvalidInput, "%w %q. Choose another id, or force its replacement.", ErrTaken, r.ID)
	case err != nil && (!errors.Is(err, workspace.ErrBroken) || (r.Source == nil && r.Steps == nil && r.Requests == nil)):
		return draft{}, err
	case entry == nil || r.Existing == Replace:
		return fresh, nil
	}
	return draft{entry: new(*entry), source: source}, nil
}

// RevisionOf changes with whatever an author can edit. It is empty for no template.
func RevisionOf(entry *workspace.Entry, source string) string {
	if entry == nil {
		return ""
	}
	settings, _ := json.Marshal(entry.Settings)
	return fmt.Sprintf("%x", sha256.Sum256(append(settings, source...)))[:16]
}

func (r Registration) change(definition compiler.Definition) compiler.Definition {
	if r.Requests != nil {
		definition.Requests = r.Requests
	}
	if string(definition.Requests) == "null" {
		// The compiler derived both from the requests.
		if definition.Requests = nil; definition.Engine == template.Requests {
			definition.Engine, definition.FixedTargetURL = "", ""
		}
	}
	definition.Settings = definition.With(r.Settings, r.Given)
	definition.ID = r.ID
	for _, setting := range r.Settings.All() {
		if !setting.Value.IsZero() {
			definition.StoredSchemas = slices.DeleteFunc(slices.Clone(definition.StoredSchemas), func(name string) bool { return name == setting.Name })
		}
	}
	if r.Source != nil {
		definition.Source = *r.Source
	}
	if r.Steps != nil {
		definition.Steps, definition.AllowLiteralPasswords = r.Steps, false
	}
	if string(definition.Steps) == "null" {
		definition.Steps = nil
	}
	return definition
}

// sameBehaviour reports whether what was proved under one set of settings holds under the other.
func sameBehaviour(a, b template.Settings) bool {
	a.Description, a.TimeoutMs = b.Description, b.TimeoutMs
	// Schemas are stored indented and compiled compact.
	textA, _ := json.Marshal(a)
	textB, _ := json.Marshal(b)
	return string(textA) == string(textB)
}
