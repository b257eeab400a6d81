package logins

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// maxSessions is for one site. Each login, and each version of the template that signs in, has its own.
const maxSessions = 8

// Session is what came of running a sign-in template with one login.
type Session struct {
	// Uses are the saved values that it took. Basis is a digest of them and of the template.
	Uses  []template.VaultUse
	Basis string
	// ID is empty if the sign-in failed, or the session has ended.
	ID    string
	State web.State
	// Tokens stand in for saved ones of the same names.
	Tokens map[string]string `json:",omitempty"`
	// Landing, if set, is a page that shows whether the session lasts. It was last asked at CheckedAt.
	Landing   string `json:",omitempty"`
	CheckedAt time.Time
	// Futile says when each sign of expiry was last seen to outlast a renewal.
	Futile  map[string]time.Time `json:",omitempty"`
	Failure *Failure             `json:",omitempty"`
}

// Failure is that of a sign-in which may have sent the login.
type Failure struct {
	// ID tells it from an earlier one.
	ID      string
	Code    fault.Code
	Message string
	// IsRefusal keeps the login from being tried again. Otherwise it may be after Until.
	IsRefusal bool
	Until     time.Time
}

// IsFutile reports whether renewing the session is known not to remove a sign of expiry.
func (s *Session) IsFutile(sign string) bool { return time.Since(s.Futile[sign]) < template.FutileFor }

// SiteSessions are those whose sign-ins start on one origin, the newest first.
type SiteSessions struct {
	Origin   string
	Sessions []Session
}

// SessionShelf keeps sessions by origin, for all who share them. See vault.Shelf.
type SessionShelf interface {
	Get(origin string) (*SiteSessions, error)
	All() ([]SiteSessions, error)
	Update(origin string, change func(*SiteSessions) *SiteSessions) error
	Hold(ctx context.Context, origin string) (release func(), err error)
}

// Keeper looks after the session that one sign-in template makes with the caller's login.
type Keeper struct {
	store  *Store
	shelf  SessionShelf
	signIn *template.Template
	origin string
}

// KeeperOf may be called on a nil store, whose sessions end with the process.
func (s *Store) KeeperOf(signIn *template.Template) *Keeper {
	origin, _ := ParseOrigin(template.URLPrefix(signIn.FixedTargetURL))
	return &Keeper{store: s, shelf: s.sessionShelf(), signIn: signIn, origin: origin}
}

// basis changes with the template, and when the login is changed, saved again or forgotten.
func (k *Keeper) basis(uses []template.VaultUse) (string, error) {
	parts := []any{k.signIn.FixedTargetURL, k.signIn.Steps, k.signIn.Calls, k.signIn.Script.Code}
	for _, use := range uses {
		login, err := k.store.supplier(use.Site, use.Field)
		if err != nil {
			return "", err
		}
		parts = append(parts, login.Username, login.Email, login.Password, login.TOTP, login.Tokens[string(use.Field)], login.UpdatedAt)
	}
	text, err := json.Marshal(parts)
	return fmt.Sprintf("%x", sha256.Sum256(text)), err
}

// current is the zero Session if there has been none.
func (k *Keeper) current() (Session, error) {
	site, err := k.shelf.Get(k.origin)
	if site == nil {
		return Session{}, err
	}
	for _, session := range site.Sessions {
		if basis, err := k.basis(session.Uses); err != nil || basis == session.Basis {
			return session, err
		}
	}
	return Session{}, nil
}

// Obtain returns the session. If there is none, one caller in all the processes gets to signIn, and the others share what comes of that.
// With an error, signIn returns a session with a Failure if that is to be remembered.
func (k *Keeper) Obtain(ctx context.Context, signIn func() (Session, error)) (session Session, isNew bool, err error) {
	seen, err := k.current()
	if err != nil || seen.ID != "" {
		return seen, false, err
	}
	release, err := k.shelf.Hold(ctx, k.origin)
	if err != nil {
		return seen, false, err
	}
	defer release()
	old, err := k.current()
	if err != nil || old.ID != "" {
		return old, false, err
	}
	if failure := old.Failure; failure != nil && (failure.IsRefusal || time.Now().Before(failure.Until) || seen.Failure == nil || seen.Failure.ID != failure.ID) {
		return old, false, fault.New(failure.Code, "%s", failure.Message)
	}
	switch session, err = signIn(); {
	case err == nil:
		session.ID = rand.Text()
	case session.Failure == nil:
		return session, false, err
	default:
		session.Failure.ID, session.Failure.Code, session.Failure.Message = rand.Text(), fault.CodeOf(err), err.Error()
	}
	unsaved := k.put(&session, old.Basis)
	return session, true, cmp.Or(err, unsaved)
}

func (k *Keeper) put(session *Session, replaces string) (err error) {
	if session.Basis, err = k.basis(session.Uses); err != nil {
		return err
	}
	return k.shelf.Update(k.origin, func(site *SiteSessions) *SiteSessions {
		kept := []Session{*session}
		for _, old := range cmp.Or(site, &SiteSessions{}).Sessions {
			if old.Basis == replaces {
				kept[0].Futile, session.Futile = old.Futile, old.Futile
			} else if len(kept) < maxSessions {
				kept = append(kept, old)
			}
		}
		return &SiteSessions{k.origin, kept}
	})
}

// revise changes the stored session that has the same login, which may be a later one.
func (k *Keeper) revise(session Session, change func(stored *Session)) error {
	return k.shelf.Update(k.origin, func(site *SiteSessions) *SiteSessions {
		for i := range cmp.Or(site, &SiteSessions{}).Sessions {
			if site.Sessions[i].Basis == session.Basis {
				change(&site.Sessions[i])
			}
		}
		return site
	})
}

// Keep gives a run the part of a session that belongs to domain, and saves what the site changes in it.
func (k *Keeper) Keep(session Session, domain string) *web.Kept {
	return web.Keep(session.State, domain, func(change web.Change) error {
		return k.revise(session, func(stored *Session) {
			if stored.ID == session.ID {
				stored.State, _ = change.Apply(stored.State)
			}
		})
	})
}

// End has the next run sign in, unless that has been done since or the sign of expiry is futile.
func (k *Keeper) End(session Session, sign string) (isFutile bool, err error) {
	err = k.revise(session, func(stored *Session) {
		if isFutile = stored.IsFutile(sign); !isFutile && stored.ID == session.ID {
			*stored = Session{Uses: stored.Uses, Basis: stored.Basis, Futile: stored.Futile}
		}
	})
	return isFutile, err
}

// NoteFutile records that a new session showed a sign of expiry.
func (k *Keeper) NoteFutile(session Session, sign string) error {
	return k.revise(session, func(stored *Session) {
		futile := map[string]time.Time{sign: time.Now()}
		maps.DeleteFunc(stored.Futile, func(each string, _ time.Time) bool { return !stored.IsFutile(each) })
		maps.Copy(futile, stored.Futile)
		stored.Futile = futile
	})
}

// NoteChecked records that the session's landing page showed it to last.
func (k *Keeper) NoteChecked(session Session) error {
	return k.revise(session, func(stored *Session) { stored.CheckedAt = time.Now() })
}

// ForgetSessions deletes the sessions that were made with an origin's login, and what is known of its refusal.
func ForgetSessions(shelf SessionShelf, origin string) error {
	usesLogin := func(session Session) bool {
		return slices.ContainsFunc(session.Uses, func(use template.VaultUse) bool { return use.Site == origin })
	}
	sites, err := shelf.All()
	for _, site := range sites {
		if slices.ContainsFunc(site.Sessions, usesLogin) {
			err = cmp.Or(err, shelf.Update(site.Origin, func(site *SiteSessions) *SiteSessions {
				if site != nil {
					site.Sessions = slices.DeleteFunc(site.Sessions, usesLogin)
				}
				return site
			}))
		}
	}
	return err
}
