package workspace

import (
	"fmt"
	"os"
	"path"
)

// Paths of APImeMCP's files about logins.
const (
	// ConnectionsPath lists the app connections. It holds no secret.
	ConnectionsPath = templatesDir + "/app-connections.json"
	// ProfilesDir has a browser profile for each connection.
	ProfilesDir = templatesDir + "/app-profiles"
	// ClearCookiesPath is only ever read, and then removed.
	ClearCookiesPath = templatesDir + "/saved-cookies.json"
)

// ReadJSON decodes a file that people may edit into v. If there is none, v is left alone.
func (w *Workspace) ReadJSON(path string, v any) error {
	data, err := w.ReadFile(path)
	if err != nil {
		return ignoreAbsent(err)
	}
	text, err := DecodeText(data)
	if err != nil {
		return fmt.Errorf("%s: %w", w.abs(path), err)
	}
	return UnmarshalFile(w.abs(path), text, v)
}

// WriteJSON stages a file for ReadJSON.
func (tx *Tx) WriteJSON(path string, v any) error {
	data, err := marshal(v, "  ")
	tx.staged.write(path, data)
	return err
}

// RemoveClearCookies is for when the vault has them.
func (tx *Tx) RemoveClearCookies() {
	tx.staged.remove(ClearCookiesPath)
}

// Redact replaces a loaded entry's script with one that lacks its secrets. Unlike Put it keeps no copy.
func (tx *Tx) Redact(entry *Entry, source string) error {
	if err := checkScriptPath(entry.ScriptPath, entry.Kind); err != nil {
		return err
	}
	tx.staged.write(entry.ScriptPath, []byte(source))
	return nil
}

// Profile makes a connection's profile folder, for its owner's eyes alone, and returns its absolute path.
func (w *Workspace) Profile(id string) (string, error) {
	if err := checkID(id); err != nil {
		return "", err
	}
	dir := w.abs(path.Join(ProfilesDir, id))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", w.unwritable(err)
	}
	// A workspace's own .gitignore may be older than the profiles.
	if err := os.WriteFile(w.abs(ProfilesDir+"/.gitignore"), []byte("*\n"), publicMode); err != nil {
		return "", w.unwritable(err)
	}
	return dir, os.Chmod(dir, 0o700)
}
