package catalog

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"apimemcp/compiler"
	"apimemcp/internal/access"
	"apimemcp/internal/workspace"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/logins"
	"apimemcp/runtime/template"
)

// SealClearCookies moves the cookies that APImeMCP kept in clear into the vault.
func (s *Service) SealClearCookies() error {
	err := s.sealCookieFile()
	entries, _ := s.Workspace.Entries()
	for _, entry := range entries {
		if entry.Kind == stepsKind {
			err = errors.Join(err, s.SealRecording(entry.ID))
		}
	}
	return err
}

// SealFor is SealClearCookies for those that a run would use.
func (s *Service) SealFor(compiled *template.Template, request engine.Request) (err error) {
	if use := request.UseSavedCookies; use != nil && *use {
		err = s.sealCookieFile()
	}
	if len(compiled.Steps) > 0 {
		err = errors.Join(err, s.SealRecording(compiled.ID))
	}
	return err
}

// sealCookieFile removes the file only once the vault has all of it.
func (s *Service) sealCookieFile() error {
	if _, err := os.Stat(s.Workspace.Path(workspace.ClearCookiesPath)); errors.Is(err, os.ErrNotExist) {
		return nil
	}
	return s.Workspace.Update(func(tx *workspace.Tx) error {
		var byID map[string]struct{ CookieString, UpdatedAt string }
		if err := s.Workspace.ReadJSON(workspace.ClearCookiesPath, &byID); err != nil {
			return err
		}
		for id, old := range byID {
			// APImeMCP passed over what is not a pair.
			pairs := slices.DeleteFunc(strings.Split(old.CookieString, ";"), func(pair string) bool { return strings.Index(strings.TrimSpace(pair), "=") < 1 })
			// Those of a template that is gone are kept, but no site is theirs.
			cookies := logins.SavedCookies{TemplateID: id, Header: strings.Join(pairs, ";"), Count: len(pairs), UpdatedAt: old.UpdatedAt}
			if entry, _, _ := tx.Load(id); entry != nil {
				cookies.Domain = DomainOf(entry)
			}
			if err := s.adopt(cookies); err != nil {
				return err
			}
		}
		tx.RemoveClearCookies()
		return nil
	})
}

// adopt gives cookies from the workspace's files to its owner, whoever is calling. It leaves newer ones in place.
func (s *Service) adopt(cookies logins.SavedCookies) error {
	return s.AccountOf(access.Caller{}).Logins.Cookies.Update(cookies.TemplateID, func(saved *logins.SavedCookies) *logins.SavedCookies {
		if saved == nil {
			return &cookies
		}
		recorded := saved.Recorded || cookies.Recorded
		if saved.UpdatedAt < cookies.UpdatedAt {
			saved = &cookies
		}
		saved.Recorded = recorded
		return saved
	})
}

// SealRecording takes the cookies out of a recording's file.
func (s *Service) SealRecording(id string) error {
	if _, stored, _ := s.Workspace.Load(id); !holdsCookies(stored) {
		return nil
	}
	return s.Workspace.Update(func(tx *workspace.Tx) error {
		entry, stored, err := tx.Load(id)
		if err != nil || !holdsCookies(stored) {
			return err
		}
		file, _ := compiler.ParseStepsFile(stored)
		cookies, err := RecordedCookies(id, DomainOf(entry), file.Cookies)
		if cookies != nil {
			cookies.UpdatedAt = cmp.Or(entry.UpdatedAt, cookies.UpdatedAt)
			err = s.adopt(*cookies)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", entry.ScriptPath, err)
		}
		file.Cookies = nil
		return tx.Redact(entry, file.Encode())
	})
}

func holdsCookies(stored string) bool {
	if !strings.Contains(stored, `"cookies"`) {
		return false
	}
	file, _ := compiler.ParseStepsFile(stored)
	return bytes.Contains(file.Cookies, []byte("{"))
}

// RecordedCookies returns nil if a recording has none that its site would still receive.
func RecordedCookies(id, domain string, list json.RawMessage) (*logins.SavedCookies, error) {
	cookies, err := logins.NewCookies(id, domain, string(list))
	if cookies.Recorded = true; err == nil {
		return &cookies, nil
	}
	if !bytes.Contains(list, []byte("{")) || errors.Is(err, logins.ErrNoneForSite) {
		err = nil
	}
	return nil, err
}
