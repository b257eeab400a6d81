package learn

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"apimemcp/compiler"
	"apimemcp/compiler/recording"
	"apimemcp/compiler/words"
	"apimemcp/internal/catalog"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/logins"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

const timePerStep = 3 * time.Second

// Recording is a recorded browser session, to be made into a template.
type Recording struct {
	Text string
	// ID defaults to the recording's title, else to Name.
	ID, Name string
	// Force replaces a template of that id.
	Force bool
}

// ImportRecording stores a recording as a template. It is not replayed, since it may write.
func (s *Service) ImportRecording(ctx context.Context, source Recording) (*catalog.Registered, error) {
	registered, imported, err := s.storeRecording(ctx, source)
	if err != nil {
		return nil, err
	}
	if imported.Login.Password != "" {
		registered.Notes = append(registered.Notes, "The recording's own file still holds the password, so delete that.")
	}
	registered.Notes = append(registered.Notes, "It has not been replayed, since that repeats what was recorded. To do so: apimemcp run "+registered.ID+" --watch")
	return registered, nil
}

func (s *Service) storeRecording(ctx context.Context, source Recording) (*catalog.Registered, recording.Imported, error) {
	imported, err := recording.Import(source.Text)
	if err != nil {
		return nil, imported, fault.New(fault.InvalidInput, "%w", err)
	}
	start, err := web.ParseURL(imported.StartURL)
	if err != nil {
		return nil, imported, err
	}
	registration := catalog.Registration{
		ID: cmp.Or(source.ID, slug(imported.Title), slug(source.Name), "recording"), Steps: imported.Steps, Existing: catalog.Refuse,
	}
	if source.Force {
		registration.Existing = catalog.Replace
	}
	registration.Settings = template.Settings{
		Domain: strings.TrimPrefix(start.Hostname(), "www."), FixedTargetURL: imported.StartURL, Description: imported.Title, InputSchema: imported.InputSchema,
	}
	// A long task would run out of time halfway through its writes.
	if needed := time.Duration(gjson.GetBytes(imported.Steps, "#").Int()) * timePerStep; needed > template.DefaultTimeout {
		registration.Settings.TimeoutMs = int(min(needed, template.MaxTimeout).Milliseconds())
	}
	// A key that cannot seal should stop us before a template is stored without its secrets.
	if imported.Login.Password != "" || len(imported.Cookies) > 0 {
		if _, err := s.Logins.Logins.Vault.Key(); err != nil {
			return nil, imported, err
		}
	}
	registered, err := s.Catalog.Register(ctx, registration)
	if err != nil {
		return nil, imported, err
	}
	registered.Notes = slices.Concat(registered.Notes, imported.Warnings, s.sealRecorded(registered.Settings, imported, source.Force))
	return registered, imported, nil
}

// sealRecorded puts a recording's cookies and password in the vault, and says what became of them.
func (s *Service) sealRecorded(settings template.Settings, imported recording.Imported, force bool) (notes []string) {
	list, _ := json.Marshal(imported.Cookies)
	cookies, err := catalog.RecordedCookies(settings.ID, settings.Domain, list)
	if cookies != nil {
		err = s.SignIn.StoreCookies(*cookies)
	} else if old, _ := s.Logins.Cookies.Get(settings.ID); err == nil && old != nil && old.Recorded {
		// They came with the recording that this one replaces, and its runs would use them unasked.
		old.Recorded = false
		err = s.Logins.Cookies.Put(settings.ID, *old)
	}
	if err != nil {
		notes = append(notes, "The cookies were not saved: "+err.Error())
	} else if cookies != nil {
		notes = append(notes, fmt.Sprintf("The cookies for %s are in the vault, and its runs use them.", settings.Domain))
	}
	origin, password := imported.Login.Origin, imported.Login.Password
	if password == "" {
		return notes
	}
	if saved, _ := s.Logins.Logins.Get(origin); saved != nil && saved.Password != "" && saved.Password != password && !force {
		return append(notes, fmt.Sprintf("The vault has another password for %s, which is kept and will be typed. To change it: apimemcp login %[1]s", origin))
	}
	if err := s.SignIn.SaveLogin(logins.Login{Origin: origin, Password: password}); err != nil {
		return append(notes, "The password was not saved: "+err.Error())
	}
	return append(notes, fmt.Sprintf("The password is in the vault, for %s.", origin))
}

// slug makes an id of a title, or "" if nothing of it is left.
func slug(title string) string {
	id := words.Kebab(title)
	return strings.Trim(id[:min(len(id), compiler.MaxIDLength)], "-")
}
