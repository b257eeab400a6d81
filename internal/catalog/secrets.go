package catalog

import (
	"cmp"
	"errors"
	"fmt"

	"apimemcp/compiler"
	"apimemcp/internal/access"
	"apimemcp/internal/workspace"
	"apimemcp/runtime/template"
)

func proposedName(secret compiler.Secret) string { return secret.Name }

// sealDefinition puts the secrets that a definition spells out into the owner's vault, whoever is calling.
func (s *Service) sealDefinition(definition compiler.Definition) (sealed compiler.Definition, secrets []compiler.Secret, err error) {
	sealed, secrets = compiler.ExtractSecrets(definition, func(secret compiler.Secret) string {
		name, unsaved := s.AccountOf(access.Caller{}).Logins.AddSharedToken(secret.Origin, secret.Name, secret.Value)
		err = cmp.Or(err, unsaved)
		return name
	})
	if err != nil {
		err = fmt.Errorf("Template %q holds a secret, which cannot be moved to the vault: %w", definition.ID, err)
	}
	return sealed, secrets, err
}

func secretNotes(secrets []compiler.Secret) (notes []string) {
	for _, secret := range secrets {
		notes = append(notes, fmt.Sprintf("A secret was moved to the vault, and {vault:%s} stands for it. "+
			"The .mjs, and a runner away from this workspace, need %s=%s and %s.",
			secret.Name, template.LoginVariable("origin"), secret.Origin, template.LoginVariable(template.VaultField(secret.Name))))
	}
	return notes
}

// spellsOutSecrets is false for a registry template, which is public and may not use the vault.
func spellsOutSecrets(entry *workspace.Entry, stored string) bool {
	definition, err := DefinitionOf(entry, stored)
	if err != nil || entry.FromRegistry() {
		return false
	}
	_, secrets := compiler.ExtractSecrets(definition, proposedName)
	return secrets != nil
}

// SealTemplates is sealTemplate for all.
func (s *Service) SealTemplates() (err error) {
	entries, _ := s.Workspace.Entries()
	for _, entry := range entries {
		err = errors.Join(err, s.sealTemplate(entry.ID))
	}
	return err
}

// sealTemplate moves into the vault the secrets that an earlier version stored in a template, or that were written there by hand.
func (s *Service) sealTemplate(id string) error {
	if entry, stored, _ := s.Workspace.Load(id); entry == nil || !spellsOutSecrets(entry, stored) {
		return nil
	}
	return s.Workspace.Update(func(tx *workspace.Tx) error { return s.sealStaged(tx, id) })
}

// sealStaged sends the same requests as before, so what was proved and promised of the template still holds.
func (s *Service) sealStaged(tx *workspace.Tx, id string) error {
	entry, stored, err := tx.Load(id)
	if err != nil || !spellsOutSecrets(entry, stored) {
		return Missing(id, err)
	}
	before, _ := DefinitionOf(entry, stored)
	after, secrets, err := s.sealDefinition(before)
	if err != nil {
		return err
	}
	source := stored
	switch entry.Kind {
	case stepsKind:
		// The file may still have cookies.
		file, _ := compiler.ParseStepsFile(stored)
		file.StartURL, file.Steps = after.FixedTargetURL, after.Steps
		source = file.Encode()
	case requestKind:
		_, source = StoredForm(after)
	}
	conceal := func(text string) string { return compiler.Conceal(text, secrets) }
	entry.Settings, entry.ScriptHash = after.Settings, ""
	if example := entry.Example; example != nil {
		example.URL, example.Output = conceal(example.URL), conceal(example.Output)
	}
	if verified := entry.LastVerified; verified != nil {
		verified.Error = conceal(verified.Error)
	}
	if tx.RedactPrevious(id, conceal); source != stored {
		if err := tx.Redact(entry, source); err != nil {
			return err
		}
	}
	s.Log.Info("moving secrets to the vault", "template", id, "count", len(secrets))
	if compiled, _, _ := CompileStored(entry, source); compiled == nil {
		return tx.Put(entry, source)
	}
	return Store(tx, entry, source)
}
