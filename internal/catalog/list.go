package catalog

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"unicode"

	"apimemcp/emit"
	"apimemcp/internal/workspace"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/template"
)

// Listed is a template as replies show it: its manifest entry without the bulky proofs.
type Listed struct {
	template.Settings
	ScriptPath   string                  `json:"scriptPath"`
	Kind         string                  `json:"kind,omitempty"`
	CreatedAt    string                  `json:"createdAt"`
	UpdatedAt    string                  `json:"updatedAt"`
	LastVerified *workspace.Verification `json:"lastVerified,omitempty"`
	workspace.Provenance
	// Modified is set when the script no longer has the Checksum with which it was added.
	Modified bool `json:"modified,omitempty"`
	// The rest is set by Show alone.
	Steps          json.RawMessage `json:"steps,omitempty"`
	Requests       json.RawMessage `json:"requests,omitempty"`
	Source         string          `json:"executableScript,omitempty"`
	PreviousSource string          `json:"previousScript,omitempty"`
	revision       string
}

func listed(entry *workspace.Entry) Listed {
	return Listed{
		Settings: entry.Settings, ScriptPath: entry.ScriptPath, Kind: entry.Kind,
		CreatedAt: entry.CreatedAt, UpdatedAt: entry.UpdatedAt, LastVerified: entry.LastVerified,
		Provenance: entry.Provenance, Modified: entry.Modified(),
	}
}

// Listing is a list of templates.
type Listing struct {
	Templates []Listed `json:"templates"`
	// Problems describe the manifest's entries that cannot be used.
	Problems []string `json:"problems,omitempty"`
}

// List returns every template by id, or those that match a word of query, best first.
func (s *Service) List(query string) (Listing, error) {
	catalog := Listing{Templates: []Listed{}}
	entries, err := s.Workspace.Entries()
	if err != nil {
		return catalog, err
	}
	wanted := words(query)
	scores := map[string]int{}
	for _, entry := range entries {
		if scores[entry.ID] = relevance(entry, wanted); scores[entry.ID] > 0 || len(wanted) == 0 {
			if entry.Checksum != "" {
				// Only its file shows whether the script was edited by hand.
				current, _, _ := s.Workspace.Load(entry.ID)
				entry = cmp.Or(current, entry)
			}
			catalog.Templates = append(catalog.Templates, listed(entry))
		}
	}
	slices.SortFunc(catalog.Templates, func(a, b Listed) int {
		return cmp.Or(scores[b.ID]-scores[a.ID], strings.Compare(a.ID, b.ID))
	})
	problems, err := s.Workspace.Problems()
	for _, problem := range problems {
		catalog.Problems = append(catalog.Problems, problem.Error())
	}
	return catalog, err
}

// relevance puts a template that has more of the words above one that has fewer in better places.
func relevance(entry *workspace.Entry, wanted []string) int {
	if len(wanted) == 0 {
		return 0
	}
	const perWord = 100
	fields := [][]string{words(entry.URLPattern + " " + entry.FixedTargetURL), words(entry.Description), words(entry.Domain), words(entry.ID)}
	total := 0
	for _, word := range wanted {
		best := 0
		for weight, field := range fields {
			if slices.Contains(field, word) {
				best = perWord + len(fields) + weight
			} else if slices.ContainsFunc(field, func(have string) bool { return akin(have, word) }) {
				best = max(best, perWord+weight)
			}
		}
		total += best
	}
	return total
}

// akin matches "price" with "prices" either way, and part of a word in a script without spaces.
func akin(have, wanted string) bool {
	return (len(wanted) >= 3 && strings.Contains(have, wanted)) || (len(have) >= 4 && strings.HasPrefix(wanted, have))
}

func words(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) })
}

// Show returns one template with its script, and the script before that if there was one.
func (s *Service) Show(id string) (Listed, error) {
	// An older recording holds a password as it was typed, unless loading could move it to the vault.
	passwords := literalPasswords(s.Load(id))
	entry, source, err := s.Workspace.Load(id)
	if err != nil {
		return Listed{}, Missing(id, err)
	}
	shown := listed(entry)
	shown.revision = RevisionOf(entry, source)
	definition, err := DefinitionOf(entry, source)
	if err != nil {
		return Listed{}, err
	}
	shown.Source, shown.Steps, shown.Requests = definition.Source, definition.Steps, definition.Requests
	shown.PreviousSource, _ = s.Workspace.Previous(id)
	for _, password := range passwords {
		hide := strings.NewReplacer(password, `"`+template.Redacted+`"`).Replace
		shown.Steps, shown.PreviousSource = json.RawMessage(hide(string(shown.Steps))), hide(shown.PreviousSource)
	}
	return shown, nil
}

// literalPasswords lists, as JSON strings, the passwords that a template's steps spell out.
func literalPasswords(compiled *template.Template, err error) (passwords []string) {
	if err != nil {
		return nil
	}
	inputs, _ := engine.InputsOf(compiled)
	isInput := func(name string) bool { return inputs.Properties[name] != nil }
	for _, step := range compiled.Steps {
		if step.SpellsOutPassword(isInput) {
			quoted, _ := template.JSON(step.Value, "")
			passwords = append(passwords, string(quoted))
		}
	}
	return passwords
}

// Remove deletes a template, its saved cookies and what was generated from it. Its script stays recoverable.
func (s *Service) Remove(id string) error {
	if err := s.OwnerOnly("change templates"); err != nil {
		return err
	}
	if err := s.SealRecording(id); err != nil {
		return err
	}
	err := s.Workspace.Update(func(tx *workspace.Tx) error {
		if err := guardFollowers(tx, id, func() error { return tx.Remove(id) }); err != nil {
			return Missing(id, err)
		}
		for _, path := range emit.Paths(id) {
			if err := tx.RemoveGenerated(path); err != nil {
				return err
			}
		}
		return tx.WriteGenerated(indexPath, index(tx.Entries(), tx.Layout()))
	})
	if err != nil {
		return err
	}
	s.compiled.Delete(id)
	s.linked.Delete(id)
	s.Hooks.Listed()
	s.Hooks.Stored(id)
	s.Log.Info("removed", "template", id)
	_, err = s.Logins.Cookies.Delete(id)
	return cmp.Or(err, s.Hooks.Removed(id), s.lessons.Forget(id), s.lastURLs.Forget(id))
}

// Templates returns every template that compiles. One that is unchanged is the same pointer each time.
func (s *Service) Templates() []*template.Template {
	entries, _ := s.Workspace.Entries()
	var all []*template.Template
	for _, entry := range entries {
		if compiled, err := s.Load(entry.ID); err == nil {
			all = append(all, compiled)
		}
	}
	return all
}
