package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"apimemcp/compiler"
	"apimemcp/internal/workspace"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/shape"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// Refusal is the error for a definition that does not compile.
type Refusal struct {
	Diagnostics compiler.Diagnostics
	// Script names the script in messages.
	Script string
}

func (r *Refusal) Error() string {
	return "The template was refused:\n" + strings.TrimSpace(r.Diagnostics.Format(r.Script))
}

// Unwrap gives a refusal its code.
func (r *Refusal) Unwrap() error {
	return fault.New(fault.InvalidInput, "the template does not compile")
}

// cached saves compiling on each run. The files are still read each time, so an edit by hand
// or by another process applies at once.
type cached struct {
	entry    *workspace.Entry
	source   string
	compiled *template.Template
}

// Load returns a stored template, compiled, with those that it follows or is signed in by.
func (s *Service) Load(id string) (*template.Template, error) {
	compiled, err := s.loadAlone(id)
	if err != nil || (compiled.Follow == nil && compiled.SignIn == "") {
		return compiled, err
	}
	return s.linkLoaded(compiled)
}

func (s *Service) loadAlone(id string) (*template.Template, error) {
	entry, source, err := s.Workspace.Load(id)
	if err != nil {
		return nil, Missing(id, err)
	}
	known, _ := s.compiled.Load(id)
	if hit, ok := known.(cached); ok && hit.entry == entry && hit.source == source {
		return hit.compiled, nil
	}
	if spellsOutSecrets(entry, source) {
		// Where the workspace or the vault cannot be written, the template still runs as it is.
		if err := s.sealTemplate(id); err != nil {
			s.Log.Warn("could not move a template's secrets into the vault", "template", id, "error", err)
		} else if entry, source, err = s.Workspace.Load(id); err != nil {
			return nil, Missing(id, err)
		}
	}
	compiled, _, err := CompileStored(entry, source)
	if err == nil {
		s.compiled.Store(id, cached{entry, source, compiled})
	}
	return compiled, err
}

// CompileStored is for a template as it is stored.
func CompileStored(entry *workspace.Entry, stored string) (*template.Template, compiler.Diagnostics, error) {
	definition, err := DefinitionOf(entry, stored)
	if err != nil {
		return nil, nil, err
	}
	return CompileAs(entry, definition)
}

func CompileWith(definition compiler.Definition, proofs workspace.Proofs) (*template.Template, compiler.Diagnostics, error) {
	compiled, diagnostics := compiler.Compile(definition)
	if compiled == nil {
		return nil, diagnostics, &Refusal{Diagnostics: diagnostics, Script: "templates/" + definition.ID + ".js"}
	}
	if compiled.Shape, compiled.Known = proofs.Shape, proofs.Known; compiled.Engine == template.Auto {
		compiled.Profile = proofs.Profile
	}
	if proofs.Known == nil && proofs.Shape != nil {
		compiled.Known = knownFromShape(compiled)
	}
	return compiled, diagnostics, nil
}

// knownFromShape is for a manifest entry that has only the shape of its samples' data.
func knownFromShape(compiled *template.Template) *template.Knowledge {
	known := &template.Knowledge{Filled: shape.AlwaysFilled(compiled.Shape, "")}
	for _, sample := range SamplesOf(compiled, compiled.SampleURLs) {
		if page, ok := engine.PageOf(compiled, sample); ok {
			known.Pages = append(known.Pages, page)
		}
	}
	known.Pages = known.Pages[:min(len(known.Pages), template.MaxControlPages)]
	return known
}

// The manifest's kinds for templates whose stored source is a steps file or a requests file.
const (
	stepsKind   = "action-sequence"
	requestKind = "request"
)

func DefinitionOf(entry *workspace.Entry, stored string) (compiler.Definition, error) {
	definition := compiler.Definition{Settings: entry.Settings, Source: stored, StoredSchemas: []string{"inputSchema", "outputSchema"}}
	switch entry.Kind {
	case "":
		return definition, nil
	case requestKind:
		file, err := compiler.ParseRequestsFile(stored)
		if err != nil {
			return compiler.Definition{Settings: entry.Settings}, fault.New(fault.InvalidInput, "%s: %w", entry.ScriptPath, err)
		}
		definition.Source, definition.Requests = file.Script, file.Requests
		return definition, nil
	case stepsKind:
		file, err := compiler.ParseStepsFile(stored)
		if err != nil {
			return compiler.Definition{Settings: entry.Settings}, fault.New(fault.InvalidInput, "%s: %w", entry.ScriptPath, err)
		}
		definition.Source, definition.Steps, definition.AllowLiteralPasswords = file.Script, file.Steps, true
		definition.FixedTargetURL = cmp.Or(file.StartURL, entry.FixedTargetURL)
		return definition, nil
	}
	return definition, fault.New(fault.Unsupported, "Template %q is of kind %q, which this version cannot run.", entry.ID, entry.Kind)
}

// StoredForm is the inverse of definitionOf.
func StoredForm(definition compiler.Definition) (kind, stored string) {
	if definition.Requests != nil {
		return requestKind, compiler.RequestsFile{Requests: definition.Requests, Script: definition.Source}.Encode()
	}
	if definition.Steps == nil {
		return "", definition.Source
	}
	return stepsKind, compiler.StepsFile{StartURL: definition.FixedTargetURL, Steps: definition.Steps, Script: definition.Source}.Encode()
}

// Missing gives the workspace's error for an unknown id its code.
func Missing(id string, err error) error {
	unknown, ok := errors.AsType[workspace.NotFound](err)
	if !ok {
		return err
	}
	advice := "List the templates, or register it."
	if nearest := unknown.Nearest(); nearest != "" {
		advice = fmt.Sprintf("Did you mean %q?", nearest)
	} else if web.LacksScheme(id) {
		advice = "If that is a page's address, put https:// in front."
	}
	return fault.New(fault.NoTemplate, "No registered template with templateId %.100q. %s", id, advice)
}
