package catalog

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"reflect"
	"slices"

	"apimemcp/emit"
	"apimemcp/internal/workspace"
	"apimemcp/runtime/template"
)

const indexPath = "apis/README.md"

// Drift is how apis/ differs from what the stored templates generate.
type Drift struct {
	Changed, Missing, Stale []string
	// Broken are the templates that could not be generated. Their files are left as they are.
	Broken []error
}

// Paths lists every file that differs.
func (d Drift) Paths() []string {
	return slices.Concat(d.Changed, d.Missing, d.Stale)
}

// fileSource is a workspace, or a transaction on one.
type fileSource interface {
	Load(id string) (*workspace.Entry, string, error)
	Layout() emit.Layout
}

// Drift writes nothing.
func (s *Service) Drift() (Drift, error) {
	entries, err := s.Workspace.Entries()
	if err != nil {
		return Drift{}, err
	}
	drift, _, err := s.compare(s.Workspace, entries)
	return drift, err
}

// Generate brings apis/ up to date and returns what it changed. With refresh, each template
// first takes in what its runs have taught.
func (s *Service) Generate(refresh bool) (drift Drift, err error) {
	if err := s.SealTemplates(); err != nil {
		return drift, err
	}
	err = s.Workspace.Update(func(tx *workspace.Tx) error {
		if refresh {
			if err := s.refreshTemplates(tx); err != nil {
				return err
			}
		}
		var files map[string][]byte
		if drift, files, err = s.compare(tx, tx.Entries()); err != nil {
			return err
		}
		for _, path := range drift.Stale {
			if err := tx.RemoveGenerated(path); err != nil {
				return err
			}
		}
		return writeGenerated(tx, files)
	})
	return drift, err
}

func (s *Service) refreshTemplates(tx *workspace.Tx) error {
	s.lastURLs.Flush()
	lastURLs, err := s.lastURLs.Read()
	if err != nil {
		return err
	}
	for _, listed := range tx.Entries() {
		entry, source, err := tx.Load(listed.ID)
		if err != nil {
			continue
		}
		before := entry.Proofs
		if compiled, _, err := CompileStored(entry, source); err == nil && compiled.Engine == template.Auto {
			entry.Profile = s.lessons.Recall(compiled).Profile
		}
		if lastURL := lastURLs[entry.ID]; lastURL != "" {
			entry.Example = &template.Example{URL: lastURL, Output: cmp.Or(entry.Example, &template.Example{}).Output}
		}
		if reflect.DeepEqual(before, entry.Proofs) {
			continue
		}
		if err := tx.Put(entry, source); err != nil {
			return err
		}
	}
	return nil
}

// compare returns the drift, and the right content of each changed or missing file.
func (s *Service) compare(from fileSource, entries []*workspace.Entry) (Drift, map[string][]byte, error) {
	var drift Drift
	var err error
	if drift.Broken, err = s.Workspace.Problems(); err != nil {
		return drift, nil, err
	}
	// The id of an entry that does not parse is not known for sure, so nothing counts as stale.
	allKnown := len(drift.Broken) == 0
	wanted := map[string][]byte{indexPath: index(entries, from.Layout())}
	owned := map[string]bool{indexPath: true}
	for _, entry := range entries {
		for _, path := range emit.Paths(entry.ID) {
			owned[path] = true
		}
		files, err := filesOf(from, entry.ID)
		if err != nil {
			drift.Broken = append(drift.Broken, err)
		}
		maps.Copy(wanted, files)
	}
	for _, path := range slices.Sorted(maps.Keys(wanted)) {
		present, err := s.Workspace.ReadFile(path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			drift.Missing = append(drift.Missing, path)
		case err != nil:
			return drift, nil, err
		// Git on Windows checks text out with CRLF.
		case !bytes.Equal(bytes.ReplaceAll(present, []byte("\r\n"), []byte("\n")), wanted[path]):
			drift.Changed = append(drift.Changed, path)
		default:
			delete(wanted, path)
		}
	}
	generated, err := s.Workspace.GeneratedFiles()
	drift.Stale = slices.DeleteFunc(generated, func(path string) bool { return owned[path] || !allKnown })
	return drift, wanted, err
}

func filesOf(from fileSource, id string) (map[string][]byte, error) {
	entry, source, err := from.Load(id)
	if err != nil {
		return nil, Missing(id, err)
	}
	compiled, _, err := CompileStored(entry, source)
	if err == nil {
		compiled, err = linkStored(compiled, from.Load)
	}
	if err != nil {
		return nil, err
	}
	definition, _ := DefinitionOf(entry, source)
	return emit.Files(emit.API{Template: compiled, Source: definition.Source, Example: entry.Example}, from.Layout())
}

func index(entries []*workspace.Entry, layout emit.Layout) []byte {
	all := make([]*template.Settings, len(entries))
	for i, entry := range entries {
		all[i] = &entry.Settings
	}
	return emit.Index(all, layout)
}

// writeGenerated stages files, with the module that their Go programs need.
func writeGenerated(tx *workspace.Tx, files map[string][]byte) error {
	for path, content := range files {
		if err := tx.WriteGenerated(path, content); err != nil {
			return err
		}
	}
	return tx.EnsureModule()
}
