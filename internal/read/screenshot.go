package read

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"apimemcp/internal/read/messages"
	"apimemcp/internal/read/screenshot"
	"apimemcp/internal/signin"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/vault"
	"apimemcp/runtime/web"
)

const (
	// MaxReplyImageBytes limits the images of one reply. As base64 they stay under the 1 MB at which Claude Desktop gives up.
	MaxReplyImageBytes = 690_000
	maxSessionIDBytes  = 200
)

// Screenshots is a request for the screenshots of one page.
type Screenshots struct {
	screenshot.Request
	// Session names the caller's sealed cookies and local storage, which outlive the call. A Profile takes its place.
	Session string
	// Folder, if set, gets every image as a file. Otherwise the result holds those that fit in a reply.
	Folder string
	Debug  bool
}

func (s *Service) screenshotSessions() vault.Shelf[web.State] {
	return vault.Shelf[web.State]{Vault: s.Logins.Cookies.Vault, Kind: "session"}
}

// Screenshot photographs a page at several widths.
func (s *Service) Screenshot(ctx context.Context, work Screenshots) (*screenshot.Result, error) {
	folder, err := s.Permit(work.Folder)
	if err = cmp.Or(err, s.admitScreenshots(&work)); err != nil {
		return nil, err
	}
	// The actions are not done for images that could not be saved.
	if folder != "" {
		if err := os.MkdirAll(folder, 0o750); err != nil {
			return nil, fault.New(fault.InvalidInput, "The folder for the images cannot be made: %w.", err)
		}
	}
	if folder == "" {
		work.ReplyBytes = MaxReplyImageBytes
	}
	result, err := screenshot.Take(ctx, s.Engine, work.Request, s.Debug(work.Debug))
	if err != nil {
		return nil, messages.Explain(err)
	}
	if folder != "" {
		stem := strings.NewReplacer(":", "-", "[", "", "]", "").Replace(SiteDomain(work.URL))
		_, err = result.Spill(0, func(suffix string, image []byte) (string, error) { return saveNew(folder, stem+suffix, image) })
		return result, err
	}
	stem := engine.NewRunID()
	saved, err := result.Spill(MaxReplyImageBytes, func(suffix string, image []byte) (string, error) {
		return s.SaveOutput("screenshots", stem+suffix, image)
	})
	if saved > 0 {
		result.Warnings = append(result.Warnings, messages.Text("shots.spilled", messages.Values{"Count": saved}))
	}
	return result, err
}

// admitScreenshots holds a request to what the caller may ask, and gives it its session.
func (s *Service) admitScreenshots(work *Screenshots) (err error) {
	switch {
	case s.Caller.Remote && (work.Profile != "" || work.Watch):
		return messages.Fault(fault.Denied, "shots.remoteProfile", nil)
	case work.Connection != "" && (work.Profile != "" || work.Session != ""):
		return messages.Fault(fault.InvalidInput, "shots.sessionAndConnection", nil)
	case len(work.Session) > maxSessionIDBytes:
		return messages.Fault(fault.InvalidInput, "shots.sessionId", messages.Values{"Limit": maxSessionIDBytes})
	case work.Profile != "":
		work.Profile, err = filepath.Abs(work.Profile)
		return err
	case work.Session == "":
		return nil
	}
	sessions, id := s.screenshotSessions(), work.Session
	saved, err := sessions.Get(id)
	if err != nil {
		return err
	}
	before := *cmp.Or(saved, &web.State{})
	work.State, work.KeepState = before, func(after web.State) error {
		if err := s.Workspace.Init(); err != nil {
			return err
		}
		return sessions.Update(id, func(current *web.State) *web.State {
			if merged, changed := (web.Change{Before: before, After: after, Overrule: true}).Apply(*cmp.Or(current, &web.State{})); changed {
				return &merged
			}
			return nil
		})
	}
	return nil
}

// ForgetScreenshotSession deletes the cookies and local storage kept under an id.
func (s *Service) ForgetScreenshotSession(id string) error {
	if found, err := s.screenshotSessions().Delete(id); err != nil || !found {
		return signin.NothingSaved(err, "screenshot session", id)
	}
	return nil
}

// saveNew numbers a name that is taken, so that an earlier picture is never lost.
func saveNew(folder, name string, data []byte) (string, error) {
	extension := filepath.Ext(name)
	path := filepath.Join(folder, name)
	for number := 2; ; number++ {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err == nil {
			_, err = file.Write(data)
			if err = errors.Join(err, file.Close()); err != nil {
				_ = os.Remove(path)
			}
			return path, err
		} else if !errors.Is(err, fs.ErrExist) {
			return "", err
		}
		path = filepath.Join(folder, fmt.Sprintf("%s_%d%s", strings.TrimSuffix(name, extension), number, extension))
	}
}
