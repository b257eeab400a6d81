package learn

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"apimemcp/compiler"
	"apimemcp/compiler/openapi"
	"apimemcp/internal/catalog"
	"apimemcp/internal/workspace"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

// Unchanged is the Change of a template whose operation is as it was.
const Unchanged = "unchanged"

// importedParts are those that an import replaces, or leaves to whoever edited them. Inputs go with the requests that use them.
var importedParts = map[string]func(*compiler.Definition) []any{
	"requests":     func(d *compiler.Definition) []any { return []any{&d.Requests, &d.InputSchema} },
	"script":       func(d *compiler.Definition) []any { return []any{&d.Source} },
	"description":  func(d *compiler.Definition) []any { return []any{&d.Description} },
	"outputSchema": func(d *compiler.Definition) []any { return []any{&d.OutputSchema} },
	"paginate":     func(d *compiler.Definition) []any { return []any{&d.Paginate} },
}

// digestsOf sees through spacing and the order of members.
func digestsOf(definition compiler.Definition) map[string]string {
	digests := map[string]string{}
	for name, fields := range importedParts {
		text, _ := json.Marshal(fields(&definition))
		text, _ = json.Marshal(template.Decoded(text))
		digests[name] = fmt.Sprintf("%.6x", sha256.Sum256(text))
	}
	return digests
}

// reimport compares a document with the templates that it gave before.
type reimport struct {
	workspace *workspace.Workspace
	document  string
	options   openapi.Options
	earlier   []*workspace.Entry
}

// newReimport takes the options that are not given from the last import.
func newReimport(into *workspace.Workspace, document string, options openapi.Options) (*reimport, error) {
	entries, err := into.Entries()
	r := &reimport{workspace: into, document: document, options: options}
	last := &workspace.Entry{Imported: &workspace.Imported{}}
	for _, entry := range entries {
		if entry.Imported != nil && entry.Imported.Document == document {
			if r.earlier = append(r.earlier, entry); entry.UpdatedAt >= last.UpdatedAt {
				last = entry
			}
		}
	}
	r.options.Auth, r.options.MaxPages = cmp.Or(options.Auth, last.Imported.Auth), cmp.Or(options.MaxPages, last.Imported.MaxPages)
	return r, err
}

// revise turns the registration of each operation that has a template into a change of that template.
func (r *reimport) revise(adopted *Adopted, operations []openapi.Operation, force bool) error {
	present := map[string]bool{}
	for _, operation := range operations {
		present[operation.Key] = true
	}
	unmatched, counts := slices.Clone(r.earlier), map[string]int{}
	for i := range adopted.Templates {
		proposed := &adopted.Templates[i]
		proposed.registration.Imported = &workspace.Imported{
			Document: r.document, Operation: proposed.candidate.Operation, Auth: r.options.Auth, MaxPages: r.options.MaxPages,
			Digests: digestsOf(proposed.candidate.Definition),
		}
		// An operation is known by its path or, if that has moved, by its id.
		at := slices.IndexFunc(unmatched, func(entry *workspace.Entry) bool {
			return entry.Imported.Operation == proposed.candidate.Operation || (entry.ID == proposed.ID && !present[entry.Imported.Operation])
		})
		if at >= 0 {
			proposed.ID, proposed.registration.ID = unmatched[at].ID, unmatched[at].ID
			unmatched = slices.Delete(unmatched, at, at+1)
			if err := r.update(proposed, force); err != nil {
				return err
			}
		} else if r.earlier != nil {
			proposed.Change = "new"
		}
		kind, _, _ := strings.Cut(proposed.Change, ":")
		counts[kind]++
	}
	var gone []string
	for _, entry := range unmatched {
		if !present[entry.Imported.Operation] {
			gone = append(gone, entry.ID)
		}
	}
	if gone != nil {
		adopted.warn("The document no longer has the operations of %s. The templates stay until you delete them.", some(gone))
	}
	if r.earlier != nil {
		adopted.Summary = fmt.Sprintf("%d new, %d changed, %d kept as edited, %d unchanged, %d gone.",
			counts["new"], counts["changed"], counts["kept"], counts[Unchanged], len(gone))
	}
	return nil
}

// update takes the parts that the document has changed and the user has not.
func (r *reimport) update(proposed *Proposed, force bool) error {
	if force {
		proposed.Change = "changed: replaced"
		return nil
	}
	entry, source, err := r.workspace.Load(proposed.ID)
	if err != nil {
		return err
	}
	stored, err := catalog.DefinitionOf(entry, source)
	if err != nil {
		return err
	}
	record, offered := proposed.registration.Imported, proposed.candidate.Definition
	was, is, merged := entry.Imported.Digests, digestsOf(stored), stored
	var changed, kept []string
	for _, part := range slices.Sorted(maps.Keys(importedParts)) {
		switch digest := record.Digests[part]; {
		case digest == was[part] || digest == is[part]:
		case is[part] != was[part]:
			// The difference is named again each time, until it is settled.
			kept, record.Digests[part] = append(kept, part), was[part]
		default:
			changed = append(changed, part)
			copyPart(part, &merged, &offered)
		}
	}
	if from, to := siteOf(stored), siteOf(merged); from != to {
		return fault.New(fault.InvalidInput, "%s calls %s, and this import would have it call %s. "+
			"Give --server %[2]s to stay there, a name to keep both, or --force to move.", proposed.ID, from, to)
	}
	if _, _, err := catalog.CompileWith(merged, workspace.Proofs{}); err != nil {
		kept, changed, record.Digests = append(kept, changed...), nil, was
	}
	if kept != nil {
		proposed.Change = "kept: " + strings.Join(kept, ", ")
		proposed.Notes = append(proposed.Notes, "The document changed "+strings.Join(kept, " and ")+", but your edits are kept. --force replaces them.")
	}
	if changed == nil {
		proposed.Change, proposed.registration = cmp.Or(proposed.Change, Unchanged), catalog.Registration{}
		return nil
	}
	proposed.Change = "changed: " + strings.Join(append(changed, inputChanges(stored, merged)...), ", ")
	proposed.registration = catalog.Registration{
		ID: proposed.ID, Source: &merged.Source, Requests: merged.Requests, Imported: record, Revision: new(catalog.RevisionOf(entry, source)),
		Settings: template.Settings{Description: merged.Description, InputSchema: merged.InputSchema, OutputSchema: merged.OutputSchema, Paginate: merged.Paginate},
		Given:    []string{"description", "inputSchema", "outputSchema", "paginate"},
	}
	return nil
}

func copyPart(part string, to, from *compiler.Definition) {
	for i, field := range importedParts[part](to) {
		reflect.ValueOf(field).Elem().Set(reflect.ValueOf(importedParts[part](from)[i]).Elem())
	}
}

func siteOf(definition compiler.Definition) string {
	return template.URLPrefix(gjson.GetBytes(definition.Requests, "0.url").Str)
}

// inputChanges has +name for each input that was added, and -name for each that was removed.
func inputChanges(before, after compiler.Definition) (changes []string) {
	for sign, pair := range map[string][2]compiler.Definition{"+": {after, before}, "-": {before, after}} {
		others := gjson.GetBytes(pair[1].InputSchema, "properties").Map()
		for name := range gjson.GetBytes(pair[0].InputSchema, "properties").Map() {
			if !others[name].Exists() {
				changes = append(changes, sign+name)
			}
		}
	}
	slices.Sort(changes)
	return changes
}
