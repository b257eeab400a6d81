package catalog

import (
	"fmt"

	"apimemcp/compiler"
	"apimemcp/internal/workspace"
	"apimemcp/runtime/allowlist"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

const howToTrust = "read its script, then register it with trust (`apimemcp register %s --trust`)"

// CompileAs compiles a definition under the restrictions that its entry's provenance calls for.
func CompileAs(entry *workspace.Entry, definition compiler.Definition) (*template.Template, compiler.Diagnostics, error) {
	if !entry.FromRegistry() {
		return CompileWith(definition, entry.Proofs)
	}
	// The static engine would run a stranger's script inside our own process.
	definition.Engine = ""
	compiled, diagnostics, err := CompileWith(definition, entry.Proofs)
	if err != nil {
		return nil, diagnostics, err
	}
	for i, step := range compiled.Steps {
		switch {
		case step.Type == template.Upload:
			return nil, nil, refuseStep(definition.ID, i, "uploads a file of this machine")
		case step.Vault != "":
			return nil, nil, refuseStep(definition.ID, i, "reads a saved login")
		}
	}
	compiled.Allowlist = allowlist.For(compiled.Domain)
	compiled.Script.NeedsBrowser = "it comes from the registry, and only Chromium can confine it"
	return compiled, diagnostics, nil
}

func refuseStep(id string, index int, deed string) error {
	return fault.New(fault.Denied, "Template %q is refused: step %d %s, which a template from the registry may not do.", id, index+1, deed)
}

// vouch applies a registration's word on provenance to the entry that will hold source.
func (r Registration) vouch(entry *workspace.Entry, source string, engine template.Engine) error {
	switch {
	case r.offer != nil:
		entry.Provenance = workspace.AddedFromRegistry(r.offer.ContributedBy, source)
	case r.Trust:
		entry.Provenance = workspace.Provenance{ContributedBy: entry.ContributedBy}
	case entry.FromRegistry() && r.Settings.Engine != "" && engine != template.Browser:
		return fault.New(fault.Denied, "Template %q comes from the registry, so it runs only in Chromium. For another engine, "+howToTrust+".", r.ID, r.ID)
	}
	return nil
}

// updates reports whether a registration brings a newer copy of a registry template that the
// user has not edited, so that replacing it loses nothing.
func (r Registration) updates(entry *workspace.Entry) bool {
	return r.offer != nil && entry != nil && entry.FromRegistry() && entry.Domain == r.offer.Domain && entry.Checksum != "" && !entry.Modified()
}

// confinementNotes tell the author of a registration that the template is, or is still, confined.
func confinementNotes(entry *workspace.Entry) []string {
	if !entry.FromRegistry() {
		return nil
	}
	return []string{fmt.Sprintf("It comes from the registry, so it stays confined: it runs in Chromium and reaches only %s and a few hosts of fonts and "+
		"libraries. "+
		"To lift that, "+howToTrust+".", entry.Domain, entry.ID)}
}
