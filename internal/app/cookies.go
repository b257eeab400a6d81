package app

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"apimemcp/compiler"
	"apimemcp/internal/workspace"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/logins"
	"apimemcp/runtime/template"
)

// ListedCookies describe a template's saved cookies without their names or values.
type ListedCookies struct {
	TemplateID string `json:"templateId"`
	Domain     string `json:"domainPattern"`
	Count      int    `json:"count"`
	UpdatedAt  string `json:"updatedAt"`
}

func listedCookies(saved logins.SavedCookies) ListedCookies {
	return ListedCookies{saved.TemplateID, saved.Domain, saved.Count, saved.UpdatedAt}
}

// SaveCookies stores a Cookie header or a browser's export for a template. They are bound to
// domain, which is the template's if it is empty.
func (a *App) SaveCookies(id, domain, text string) (ListedCookies, error) {
	if err := compiler.CheckID(id); err != nil {
		return ListedCookies{}, fault.New(fault.InvalidInput, "%w", err)
	}
	if domain == "" {
		entry, _, err := a.Workspace.Load(id)
		if errors.Is(err, workspace.ErrNotFound) {
			return ListedCookies{}, fault.New(fault.NoTemplate, "No registered template with templateId %q. Register it first, or name the domain that the cookies are for.", id)
		} else if err != nil {
			return ListedCookies{}, err
		}
		domain = entry.Domain
	}
	domain, err := compiler.NormalizeDomain(domain)
	if err != nil {
		return ListedCookies{}, fault.New(fault.InvalidInput, "%w", err)
	}
	cookies, err := logins.NewCookies(id, domain, text)
	if err != nil {
		return ListedCookies{}, err
	}
	return listedCookies(cookies), a.saveCookies(cookies)
}

// saveCookies makes the workspace first, so that the vault is never there without its .gitignore.
func (a *App) saveCookies(cookies logins.SavedCookies) error {
	if err := a.Workspace.Init(); err != nil {
		return err
	}
	defer a.shareLogins(cookies.TemplateID)
	return a.Logins.SaveCookies(cookies)
}

// keepCookies saves those of a run, unless they were for another site or did not sign in.
func (a *App) keepCookies(compiled *template.Template, request engine.Request, result *engine.Result) {
	if !request.SaveCookies || request.Cookies == "" || result.Meta.DomainMatched == "" || result.ErrorCode == fault.LoginRequired {
		return
	}
	cookies, err := logins.NewCookies(compiled.ID, compiled.Domain, request.Cookies)
	if err != nil || a.Logins.Holds(cookies) {
		return
	}
	// Many sites answer a bad session with 403 or a server error, and the saved ones may be good.
	if saved, _ := a.Logins.Cookies.Get(compiled.ID); saved != nil && !result.Success {
		return
	}
	if err := a.saveCookies(cookies); err != nil {
		result.Meta.Warnings = append(result.Meta.Warnings, "The cookies were not saved: "+err.Error())
	}
}

// SealClearCookies moves the cookies that APImeMCP kept in clear into the vault.
func (a *App) SealClearCookies() error {
	err := a.sealCookieFile()
	entries, _ := a.Workspace.Entries()
	for _, entry := range entries {
		if entry.Kind == stepsKind {
			err = errors.Join(err, a.sealRecording(entry.ID))
		}
	}
	return err
}

// sealFor is SealClearCookies for those that a run would use.
func (a *App) sealFor(compiled *template.Template, request engine.Request) (err error) {
	if use := request.UseSavedCookies; use != nil && *use {
		err = a.sealCookieFile()
	}
	if len(compiled.Steps) > 0 {
		err = errors.Join(err, a.sealRecording(compiled.ID))
	}
	return err
}

// sealCookieFile removes the file only once the vault has all of it.
func (a *App) sealCookieFile() error {
	if _, err := os.Stat(filepath.Join(a.Workspace.Root(), workspace.ClearCookiesPath)); errors.Is(err, os.ErrNotExist) {
		return nil
	}
	return a.Workspace.Update(func(tx *workspace.Tx) error {
		var byID map[string]struct{ CookieString, UpdatedAt string }
		if err := a.Workspace.ReadJSON(workspace.ClearCookiesPath, &byID); err != nil {
			return err
		}
		for id, old := range byID {
			// APImeMCP passed over what is not a pair.
			pairs := slices.DeleteFunc(strings.Split(old.CookieString, ";"), func(pair string) bool { return strings.Index(strings.TrimSpace(pair), "=") < 1 })
			// Those of a template that is gone are kept, but no site is theirs.
			cookies := logins.SavedCookies{TemplateID: id, Header: strings.Join(pairs, ";"), Count: len(pairs), UpdatedAt: old.UpdatedAt}
			if entry, _, _ := tx.Load(id); entry != nil {
				cookies.Domain = domainOf(entry)
			}
			if err := a.adopt(cookies); err != nil {
				return err
			}
		}
		tx.RemoveClearCookies()
		return nil
	})
}

// adopt gives cookies from the workspace's files to its owner, whoever is calling. It leaves newer ones in place.
func (a *App) adopt(cookies logins.SavedCookies) error {
	return a.accountOf(Caller{}).Logins.Cookies.Update(cookies.TemplateID, func(saved *logins.SavedCookies) *logins.SavedCookies {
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

// sealRecording takes the cookies out of a recording's file.
func (a *App) sealRecording(id string) error {
	if _, stored, _ := a.Workspace.Load(id); !holdsCookies(stored) {
		return nil
	}
	return a.Workspace.Update(func(tx *workspace.Tx) error {
		entry, stored, err := tx.Load(id)
		if err != nil || !holdsCookies(stored) {
			return err
		}
		file, _ := compiler.ParseStepsFile(stored)
		cookies, err := recordedCookies(id, domainOf(entry), file.Cookies)
		if cookies != nil {
			cookies.UpdatedAt = cmp.Or(entry.UpdatedAt, cookies.UpdatedAt)
			err = a.adopt(*cookies)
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

// recordedCookies returns nil if a recording has none that its site would still receive.
func recordedCookies(id, domain string, list json.RawMessage) (*logins.SavedCookies, error) {
	cookies, err := logins.NewCookies(id, domain, string(list))
	if cookies.Recorded = true; err == nil {
		return &cookies, nil
	}
	if !bytes.Contains(list, []byte("{")) || errors.Is(err, logins.ErrNoneForSite) {
		err = nil
	}
	return nil, err
}
