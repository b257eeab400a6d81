// Package connections lets a person sign in to a site in a visible browser, and keeps what that
// leaves behind in the vault, from where headless runs take it.
package connections

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"path"
	"strings"
	"sync"

	"apimemcp/compiler"
	"apimemcp/internal/workspace"
	"apimemcp/runtime/browser"
	"apimemcp/runtime/chrome"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/logins"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// Manager is safe for concurrent use. Each of its methods works on a window that another process opened.
type Manager struct {
	Workspace *workspace.Workspace
	Store     *logins.Store
	Browser   browser.Options
	Log       *slog.Logger

	// held has this process's windows, each with the function that closes it and waits.
	held sync.Map
}

// Settings describe a connection. Those left empty keep their earlier values.
type Settings struct {
	ID string
	// Domain is at first the login URL's host.
	Domain    string
	LoginURL  string
	AutoStart *bool
}

func checkID(id string) error {
	if err := compiler.CheckIDOf("connection", id); err != nil {
		return fault.New(fault.InvalidInput, "%w", err)
	}
	return nil
}

// Connect opens the login page in the connection's window, unless it is open there already.
func (m *Manager) Connect(ctx context.Context, settings Settings) (Entry, error) {
	wanted, err := m.resolve(settings)
	if err != nil {
		return Entry{}, err
	}
	if _, err := chrome.FindWindowed(m.Browser.Executable); err != nil {
		return Entry{}, fault.New(fault.BrowserUnavailable, "%w Without a window, save a signed-in browser's cookies (save_template_cookies, `apimemcp cookies`), "+
			"or save the password (request_login, `apimemcp login`) for steps that sign in.", err)
	}
	// The list is checked, and the workspace made, before anything is sealed or shown.
	if err := m.Workspace.Init(); err != nil {
		return Entry{}, err
	}
	sealed, err := m.Store.Connections.Get(wanted.ID)
	if err != nil {
		return Entry{}, err
	}
	same := sealed != nil && sealed.Domain == wanted.Domain && sealed.LoginURL == wanted.LoginURL
	if same {
		wanted = *sealed
	} else if err := m.ask(ctx, wanted.ID, closeWindow); err != nil {
		return Entry{}, err
	}
	// A mistyped address must not cost the login, so only a window that opened changes anything.
	if err := m.open(ctx, wanted); err != nil {
		return Entry{}, err
	}
	return m.edit(wanted.ID, func(entry *Entry) {
		entry.Domain, entry.LoginURL, entry.ProfileDir = wanted.Domain, template.RedactURL(wanted.LoginURL), path.Join(workspace.ProfilesDir, wanted.ID)
		entry.AutoStart = *cmp.Or(settings.AutoStart, &entry.AutoStart)
		entry.Status, entry.Error, entry.LastOpenedAt = Open, "", now()
		if !same {
			entry.ConfirmedAt = ""
		}
	})
}

// resolve checks settings and completes them with the earlier ones.
func (m *Manager) resolve(settings Settings) (wanted logins.Connection, err error) {
	if err := checkID(settings.ID); err != nil {
		return wanted, err
	}
	earlier, err := m.find(settings.ID)
	if err != nil {
		return wanted, err
	}
	if settings.LoginURL == "" {
		if earlier.ID == "" {
			return wanted, unknown(settings.ID)
		}
		settings.LoginURL = earlier.LoginURL
		if sealed, _ := m.Store.Connections.Get(settings.ID); sealed != nil && template.RedactURL(sealed.LoginURL) == earlier.LoginURL {
			settings.LoginURL = sealed.LoginURL
		}
	}
	address, err := web.ParseURL(settings.LoginURL)
	if err != nil {
		return wanted, err
	}
	domain, err := compiler.NormalizeDomain(cmp.Or(settings.Domain, earlier.Domain, strings.TrimPrefix(address.Hostname(), "www.")))
	if err != nil {
		return wanted, fault.New(fault.InvalidInput, "%w", err)
	}
	if !template.Covers(domain, address.Hostname()) {
		return wanted, fault.New(fault.InvalidInput,
			"The login URL is on %s, outside the domain %s. Give a page of the site itself, which may then lead to another site's sign-in.", address.Hostname(), domain)
	}
	return logins.Connection{ID: settings.ID, Domain: domain, LoginURL: address.String()}, nil
}

// Confirm seals what the window holds, marks the connection ready and closes the window. If nobody
// has signed in there, the connection stays as it is and the window open, and the warning says so.
func (m *Manager) Confirm(ctx context.Context, id string) (entry Entry, warning string, err error) {
	if entry, err = m.find(id); err != nil || entry.ID == "" {
		return entry, "", cmp.Or(err, unknown(id))
	}
	if err := cmp.Or(checkID(id), m.ask(ctx, id, export)); err != nil {
		return entry, "", err
	}
	asks := os.Remove(m.signal(id, signedOut)) == nil
	var sealed *logins.Connection
	err = m.Store.Connections.Update(id, func(connection *logins.Connection) *logins.Connection {
		if sealed = connection; sealed == nil {
			return nil
		} else if sealed.State.Within(sealed.Domain).Empty() {
			warning = "There is no cookie or storage of " + sealed.Domain + " yet, so nobody seems to be signed in. Sign in, and confirm again."
		} else if asks {
			warning = "The window still asks to sign in, so nobody seems to be signed in. Sign in, go to a page of " + sealed.Domain +
				" that shows it, and confirm again."
		}
		sealed.Confirmed = sealed.Confirmed || warning == ""
		return sealed
	})
	if err != nil || sealed == nil {
		return entry, "", cmp.Or(err,
			fault.New(fault.LoginRequired, "The vault has no sign-in for %q. Open it with connect_app or `apimemcp connect %[1]s`, and then confirm.", id))
	}
	if warning != "" {
		return entry, warning, nil
	}
	entry, err = m.edit(id, func(entry *Entry) { entry.Status, entry.Error, entry.ConfirmedAt = Confirmed, "", now() })
	if err != nil {
		return entry, "", err
	}
	return entry, "", errors.Join(m.ask(ctx, id, closeWindow), m.sweep(id))
}

// Forget closes a connection's window and deletes its sign-in, its profile and its entry.
func (m *Manager) Forget(ctx context.Context, id string) (found bool, err error) {
	if err := checkID(id); err != nil {
		return false, err
	}
	entry, err := m.find(id)
	if err = cmp.Or(err, m.ask(ctx, id, closeWindow)); err != nil {
		return false, err
	}
	if found, err = m.Store.Connections.Delete(id); err != nil || (!found && entry.ID == "") {
		return false, err
	}
	_, err = m.edit(id, func(entry *Entry) { entry.ID = "" })
	return true, errors.Join(err, os.RemoveAll(m.profile(id)))
}

// Resume is for a server that starts: it reopens the windows of connections with autoStart, and
// clears the profiles that a process which was killed left behind.
func (m *Manager) Resume(ctx context.Context) {
	entries, err := m.entries()
	if err != nil {
		m.Log.Warn("could not read the app connections", "error", err)
	}
	for _, entry := range entries {
		if checkID(entry.ID) != nil || m.isOpen(entry.ID) {
			continue
		}
		err := m.sweep(entry.ID)
		if entry.AutoStart {
			err = m.reopen(ctx, entry)
		}
		if err != nil && ctx.Err() == nil {
			m.Log.Warn("could not resume the app connection", "connection", entry.ID, "error", err)
		}
	}
}

// reopen leaves the entry's status as it is, so a confirmed connection needs no one's attention.
func (m *Manager) reopen(ctx context.Context, entry Entry) error {
	wanted, err := m.resolve(Settings{ID: entry.ID})
	if err = cmp.Or(err, m.Workspace.Init()); err != nil {
		return err
	}
	if err := m.open(ctx, wanted); err != nil {
		return err
	}
	_, err = m.edit(entry.ID, func(entry *Entry) { entry.LastOpenedAt = now() })
	return err
}

// Close seals and closes this process's windows.
func (m *Manager) Close() {
	for _, shut := range m.held.Range {
		shut.(func())()
	}
}

func (m *Manager) profile(id string) string {
	return m.Workspace.Path(path.Join(workspace.ProfilesDir, id))
}
