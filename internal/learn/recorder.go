package learn

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"apimemcp/compiler/recording"
	"apimemcp/internal/catalog"
	"apimemcp/internal/learn/recorder"
	"apimemcp/internal/workspace"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
	"apimemcp/runtime/vault"
	"apimemcp/runtime/web"
)

const pairingName = "extension"

func (s *Service) pairings() vault.Shelf[recorder.Token] {
	return vault.Shelf[recorder.Token]{Vault: s.Logins.Logins.Vault, Kind: "pairing"}
}

// RecorderToken is empty until the extension has been written out.
func (s *Service) RecorderToken() (recorder.Token, error) {
	token, err := s.pairings().Get(pairingName)
	return *cmp.Or(token, new(recorder.Token)), err
}

// WriteExtension writes the recorder extension to dir, paired with this workspace's server at
// address. With renew, the copies written before stop working.
func (s *Service) WriteExtension(dir, address string, renew bool) error {
	servers, err := recorder.Servers(address)
	if err != nil {
		return err
	}
	if err := s.Workspace.Init(); err != nil {
		return err
	}
	var written error
	err = s.pairings().Update(pairingName, func(old *recorder.Token) *recorder.Token {
		token := old
		if token == nil || renew {
			token = new(recorder.Token(rand.Text()))
		}
		if written = recorder.Write(dir, recorder.Pairing{Token: *token, Servers: servers, Workspace: s.Workspace.Root()}); written != nil {
			return old
		}
		return token
	})
	return cmp.Or(err, written)
}

// SavedRecording answers a recording that was posted.
type SavedRecording struct {
	Verdict
	InputSchema json.RawMessage `json:"inputSchema,omitempty"`
	// CookiesBridgedTo are the site's extraction templates that had no saved cookies, and now have these.
	CookiesBridgedTo []string `json:"cookiesBridgedTo"`
	Notes            []string `json:"notes,omitempty"`
}

// Verdict says whether a stored recording has been seen to replay. Success is about the request, not the replay.
type Verdict struct {
	Success    bool       `json:"success"`
	TemplateID string     `json:"templateId"`
	Verified   bool       `json:"verified"`
	Error      string     `json:"error,omitempty"`
	ErrorCode  fault.Code `json:"errorCode,omitempty"`
}

// SaveRecording stores a posted recording, and replays it only if it asks for that. If its id is
// taken, the error is ErrTaken and the reply names the id.
func (s *Service) SaveRecording(ctx context.Context, body json.RawMessage) (saved SavedRecording, err error) {
	var asked struct {
		Name, StartURL string
		Force, Verify  bool
	}
	if json.Unmarshal(body, &asked) != nil || strings.TrimSpace(asked.Name) == "" || asked.StartURL == "" {
		return saved, fault.New(fault.InvalidInput, "A recording needs a name and a startUrl, as text, and its steps. force and verify are true or false.")
	}
	saved.TemplateID = cmp.Or(slug(asked.Name), fmt.Sprintf("recording-%.3x", sha256.Sum256([]byte(asked.Name))))
	registered, imported, err := s.storeRecording(ctx, Recording{Text: string(body), ID: saved.TemplateID, Force: asked.Force})
	if err != nil {
		return saved, err
	}
	saved.Success, saved.InputSchema, saved.Notes = true, registered.InputSchema, registered.Notes
	if saved.CookiesBridgedTo, err = s.bridgeCookies(imported); err != nil {
		saved.Notes = append(saved.Notes, "The site's other templates did not get the cookies: "+err.Error())
	}
	if asked.Verify {
		saved.Verdict, err = s.VerifyRecording(ctx, saved.TemplateID, nil)
	}
	return saved, err
}

// bridgeCookies offers a recording's cookies to the user's own templates that read its site, for
// runs that ask for saved cookies. It replaces none.
func (s *Service) bridgeCookies(imported recording.Imported) (ids []string, err error) {
	ids = []string{}
	start, _ := web.ParseURL(imported.StartURL)
	list, _ := json.Marshal(imported.Cookies)
	entries, err := s.Workspace.Entries()
	for _, entry := range entries {
		if entry.Kind != "" || entry.Source != "" || !template.Covers(catalog.DomainOf(entry), start.Hostname()) {
			continue
		}
		cookies, _ := catalog.RecordedCookies(entry.ID, catalog.DomainOf(entry), list)
		if saved, unread := s.Logins.Cookies.Get(entry.ID); cookies == nil || saved != nil || unread != nil {
			continue
		}
		cookies.Recorded = false
		if err := s.SignIn.StoreCookies(*cookies); err != nil {
			return ids, err
		}
		ids = append(ids, entry.ID)
	}
	return ids, err
}

// VerifyRecording replays a template's steps, which repeats what they do, and stores the outcome.
func (s *Service) VerifyRecording(ctx context.Context, id string, input json.RawMessage) (Verdict, error) {
	if err := s.OwnerOnly("verify templates"); err != nil {
		return Verdict{}, err
	}
	replayed, err := s.Catalog.Load(id)
	if err != nil {
		return Verdict{}, err
	}
	if len(replayed.Steps) == 0 {
		return Verdict{}, fault.New(fault.InvalidInput, "Template %q has no steps, so it is not a recording.", id)
	}
	result := s.Run(ctx, id, engine.Request{Input: input})
	verdict := Verdict{Success: true, TemplateID: id, Verified: result.Success, Error: result.Error, ErrorCode: result.ErrorCode}
	// These say nothing of the steps.
	if code := result.ErrorCode; code == fault.InputRequired || code == fault.InvalidInput || code == fault.Cancelled || code == fault.BrowserUnavailable {
		return verdict, nil
	}
	err = s.Workspace.Update(func(tx *workspace.Tx) error {
		entry, source, err := tx.Load(id)
		if err != nil {
			return err
		}
		if now, _, _ := catalog.CompileStored(entry, source); now == nil || !reflect.DeepEqual(now.Steps, replayed.Steps) {
			return errors.New("the template was changed meanwhile")
		}
		entry.LastVerified = catalog.VerificationOf(result)
		return catalog.Store(tx, entry, source)
	})
	// An error in its place would invite a second replay.
	if err != nil {
		s.Log.Warn("the outcome of a replay was not stored", "template", id, "error", err)
	}
	return verdict, nil
}
