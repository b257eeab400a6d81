package connections

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/home"
	"apimemcp/runtime/logins"
	"apimemcp/runtime/web"
)

// The process that has a connection's window holds a lock. Others ask things of it by making a
// file beside that lock, which it removes when it has done so.
const (
	lockFile    = "lock"
	export      = "export"
	closeWindow = "close"
	// signedOut is made in answer to an export, if the window still asks to sign in. Whoever asked removes it.
	signedOut = "signed-out"
)

const (
	pollInterval = 50 * time.Millisecond
	// exportInterval is how much of a sign-in without a page load can be lost by closing the window.
	exportInterval = time.Second
	askTimeout     = 45 * time.Second
)

// maxWindows is for all the users of a process, since each window is a Chromium of its own.
const maxWindows = 20

var openWindows = make(chan struct{}, maxWindows)

// HasWindows reports whether this process holds any of the manager's.
func (m *Manager) HasWindows() bool {
	for range m.held.Range {
		return true
	}
	return false
}

func (m *Manager) signal(id, name string) string {
	return filepath.Join(m.Workspace.Root(), home.PrivateDir, "windows", id+"."+name)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// claim returns nil if the connection's window is open.
func (m *Manager) claim(id string) (*flock.Flock, error) {
	lock := flock.New(m.signal(id, lockFile))
	if err := os.MkdirAll(filepath.Dir(lock.Path()), 0o700); err != nil {
		return nil, err
	}
	// isOpen holds the lock for an instant.
	ctx, cancel := context.WithTimeout(context.Background(), 5*pollInterval)
	defer cancel()
	if _, err := lock.TryLockContext(ctx, time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return lock, nil
}

func (m *Manager) isOpen(id string) bool {
	if checkID(id) != nil || !exists(m.signal(id, lockFile)) {
		return false
	}
	lock := flock.New(m.signal(id, lockFile))
	defer lock.Close()
	free, err := lock.TryRLock()
	return !free && err == nil
}

// WaitWhileOpen returns once the connection has no window, or ctx ends.
func (m *Manager) WaitWhileOpen(ctx context.Context, id string) {
	for ctx.Err() == nil && m.isOpen(id) {
		time.Sleep(pollInterval)
	}
}

// ask returns once the window's process has done what was asked, or there is no window.
func (m *Manager) ask(ctx context.Context, id, request string) error {
	if !m.isOpen(id) {
		return nil
	}
	path := m.signal(id, request)
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		return err
	}
	defer os.Remove(path)
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	for exists(path) && m.isOpen(id) {
		select {
		case <-time.After(pollInterval):
		case <-ctx.Done():
			return fault.New(fault.CodeOf(ctx.Err()), "The window of %q did not answer. Close it and try again; what it held a second before is kept.", id)
		}
	}
	return nil
}

// open shows the connection's window, unless a process has it already, and keeps the vault up with it.
func (m *Manager) open(ctx context.Context, wanted logins.Connection) error {
	lock, err := m.claim(wanted.ID)
	if lock == nil {
		return err
	}
	// Whoever asked this of an earlier window was killed while it waited.
	_ = os.Remove(m.signal(wanted.ID, closeWindow))
	select {
	case openWindows <- struct{}{}:
	default:
		return errors.Join(fault.New(fault.InvalidInput, "%d sign-in windows are open, which is the limit. Confirm or close one first.", maxWindows), lock.Close())
	}
	shown, err := m.show(ctx, wanted)
	if err != nil {
		<-openWindows
		return errors.Join(err, lock.Close(), m.sweep(wanted.ID))
	}
	until, stop := context.WithCancel(context.Background())
	closed := make(chan struct{})
	m.held.Store(wanted.ID, func() {
		stop()
		<-closed
	})
	go func() {
		defer close(closed)
		defer lock.Close()
		defer func() { <-openWindows }()
		defer m.held.Delete(wanted.ID)
		shown.attend(until)
	}()
	return nil
}

// window is an open one.
type window struct {
	*chromium
	manager    *Manager
	id, domain string
	// seen is what it held at the last export. Only changes are exported, or they would undo those of runs.
	seen     web.State
	exported bool
}

func (m *Manager) show(ctx context.Context, wanted logins.Connection) (*window, error) {
	sealed, err := m.Store.Connections.Get(wanted.ID)
	if sealed == nil && err == nil {
		// A key that cannot seal should stop us before the person signs in, not after.
		_, err = m.Store.Connections.Vault.Key()
	}
	dir, profileErr := m.Workspace.Profile(wanted.ID)
	address, addressErr := web.ParseURL(wanted.LoginURL)
	if err = cmp.Or(err, profileErr, addressErr); err != nil {
		return nil, err
	}
	w := &window{manager: m, id: wanted.ID, domain: wanted.Domain}
	if sealed != nil {
		w.seen = sealed.State
	}
	if w.chromium, err = openChromium(ctx, m.Browser, dir, w.seen, address); err != nil {
		return nil, err
	}
	err = m.Store.Connections.Update(wanted.ID, func(sealed *logins.Connection) *logins.Connection {
		if sealed != nil {
			wanted.State, wanted.Confirmed = sealed.State, sealed.Confirmed && sealed.Domain == wanted.Domain && sealed.LoginURL == wanted.LoginURL
		}
		return &wanted
	})
	if err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

// attend exports the window until it is closed, is asked to close, or ctx ends.
func (w *window) attend(ctx context.Context) {
	m := w.manager
	defer func() {
		w.Close()
		if !w.exported {
			return
		}
		if err := wipe(m.profile(w.id)); err != nil {
			m.Log.Warn("could not clear the browser profile", "connection", w.id, "error", err)
		}
	}()
	polls, exports := time.Tick(pollInterval), time.Tick(exportInterval)
	for last := false; !last; {
		asked := false
		select {
		case <-w.Closed():
			return
		case <-ctx.Done():
			last = true
		case <-w.Loaded:
		case <-exports:
		case <-polls:
			if asked, last = exists(m.signal(w.id, export)), exists(m.signal(w.id, closeWindow)); !asked && !last {
				continue
			}
		}
		state, err := w.State()
		if err != nil {
			// The browser is going away, or its driver has died, which raises no event.
			return
		}
		if err := w.export(state); err != nil {
			m.Log.Warn("could not seal the window's sign-in", "connection", w.id, "error", err)
		} else if asked {
			if w.AsksToSignIn(w.domain) {
				_ = os.WriteFile(m.signal(w.id, signedOut), nil, 0o600)
			}
			_ = os.Remove(m.signal(w.id, export))
		}
	}
}

func (w *window) export(state web.State) error {
	change := web.Change{Before: w.seen, After: state, Overrule: true}
	if seen, changed := change.Apply(w.seen); changed {
		if err := w.manager.Store.Merge(w.id, w.domain, change); err != nil {
			// The profile now holds the only copy, so it must not be wiped.
			w.exported = false
			return err
		}
		w.seen = seen
	}
	w.exported = true
	return nil
}

// sweep clears the profile of a window that is not open, once the vault has its sign-in.
func (m *Manager) sweep(id string) error {
	if sealed, _ := m.Store.Connections.Get(id); sealed == nil || sealed.State.Empty() || m.isOpen(id) {
		return nil
	}
	lock, err := m.claim(id)
	if lock == nil {
		return err
	}
	defer lock.Close()
	return wipe(m.profile(id))
}

// wipe leaves of a profile only the person's settings. Under Playwright, Chromium encrypts
// cookies with a key that everyone knows, and storage, history and cache not at all.
func wipe(profile string) error {
	// A link leads to a profile that we did not make.
	if _, err := os.Readlink(profile); err == nil {
		return nil
	}
	settings := []string{".", "Default", "Default/Preferences", "Default/Bookmarks", "First Run"}
	return fs.WalkDir(os.DirFS(profile), ".", func(path string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil || slices.Contains(settings, path) {
			return err
		}
		if err := os.RemoveAll(filepath.Join(profile, path)); err != nil || !entry.IsDir() {
			return err
		}
		return fs.SkipDir
	})
}
