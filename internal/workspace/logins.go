package workspace

import (
	"os"
	"path"

	"apimemcp/runtime/fault"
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
	dir := w.Path(path.Join(ProfilesDir, id))
	if _, err := os.Readlink(dir); err == nil {
		return "", fault.New(fault.InvalidInput, "%s is a link, and a connection would empty the profile that it leads to. Remove the link.", dir)
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", w.unwritable(err)
	}
	// A workspace's own .gitignore may be older than the profiles.
	if err := os.WriteFile(w.Path(ProfilesDir+"/.gitignore"), []byte("*\n"), publicMode); err != nil {
		return "", w.unwritable(err)
	}
	return dir, os.Chmod(dir, 0o700)
}

// RedactPrevious takes secrets out of the script that a template had before, if it had one.
func (tx *Tx) RedactPrevious(id string, conceal func(string) string) {
	if previous, err := tx.w.Previous(id); err == nil && conceal(previous) != previous {
		tx.staged.write(PreviousPath(id), []byte(conceal(previous)))
	}
}
