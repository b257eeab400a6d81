// Package userdata chooses the folder in which Chromium runs for a profile that a user names. Under
// Playwright it has another cookie key, and deletes the cookies that it cannot decrypt, so it is given
// the named folder only if no other browser has kept anything there.
package userdata

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"apimemcp/runtime/fault"
)

// Marker is the file that makes a profile ours. It is empty, or holds the digest of the cookies as we left them.
const Marker = ".apimemcp-profile"

// Folder is where Chromium may write.
type Folder struct {
	Path string
	// IsCopy is set if the named profile is another browser's.
	IsCopy bool
	// Release is for when Chromium has stopped.
	Release func()
}

// Open makes a profile of a folder that is missing or empty.
func Open(dir string) (*Folder, error) {
	folder, err := open(dir)
	if err != nil && fault.CodeOf(err) == "" {
		err = fault.New(fault.InvalidInput, "The profile %s cannot be used: %w.", dir, err)
	}
	return folder, err
}

func open(dir string) (*Folder, error) {
	entries, err := os.ReadDir(dir)
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == name })
	}
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return nil, err
	case isOpen(dir):
		return nil, InUse(dir)
	case len(entries) == 0 || (has(Marker) && isAsLeft(dir)):
		return claim(dir)
	case has("Default") || has("Local State"):
		return copyOf(dir)
	}
	return nil, fault.New(fault.InvalidInput, "%s has files, but is not a Chromium profile. Name the folder that holds Default, or a new one.", dir)
}

// InUse is the error for a profile that is open.
func InUse(dir string) error {
	return fault.New(fault.BrowserUnavailable, "Another browser has the profile %s open. Close it first.", dir)
}

// claim takes a lock of our own, since the headless shell takes none on a profile as a whole.
func claim(dir string) (*Folder, error) {
	marker := filepath.Join(dir, Marker)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(marker, os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return nil, err
	}
	lock := flock.New(marker + ".lock")
	free, err := lock.TryLock()
	if err == nil && !free {
		err = InUse(dir)
	} else if err == nil {
		// It stays empty if we are killed, and the profile is then still ours.
		err = file.Truncate(0)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close(), lock.Close())
	}
	return &Folder{Path: dir, Release: func() {
		_, _ = file.Write(cookieDigest(dir))
		_, _ = file.Close(), lock.Close()
	}}, nil
}

// isAsLeft is false once a person has signed in there with a browser of their own.
func isAsLeft(dir string) bool {
	left, err := os.ReadFile(filepath.Join(dir, Marker))
	left = bytes.TrimSpace(left)
	return err == nil && (len(left) == 0 || bytes.Equal(left, cookieDigest(dir)))
}

func cookieDigest(dir string) []byte {
	digest := sha256.New()
	for _, name := range glob(dir, "*/Cookies", "*/Network/Cookies") {
		cookies, _ := os.ReadFile(filepath.Join(dir, name))
		digest.Write(cookies)
	}
	return fmt.Appendf(nil, "%x", digest.Sum(nil))
}

// glob takes dir as it is, whatever characters it has.
func glob(dir string, patterns ...string) (names []string) {
	for _, pattern := range patterns {
		found, _ := fs.Glob(os.DirFS(dir), pattern)
		names = append(names, found...)
	}
	return names
}
