// Package recorder holds the browser extension that records a task, and its pairing with a workspace.
package recorder

import (
	"embed"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"apimemcp/compiler/locate"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

//go:embed extension
var sources embed.FS

const pairingFile = "pairing.json"

// Write lays the extension out in dir, to be loaded unpacked. The folder must be new, empty or an earlier copy.
func Write(dir string, pairing Pairing) error {
	present, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fault.New(fault.InvalidInput, "Cannot use that folder: %w.", err)
	}
	if _, err := os.Stat(filepath.Join(dir, pairingFile)); err != nil && len(present) > 0 {
		return fault.New(fault.InvalidInput, "%s holds other files. Name a new or empty folder.", dir)
	}
	write := func(name string, data []byte) error {
		path := filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		return os.WriteFile(path, data, 0o600)
	}
	paired, err := template.JSON(pairing, "  ")
	if err != nil {
		return err
	}
	if err := errors.Join(write(".gitignore", []byte("*\n")), write(pairingFile, paired), write("page/locate.js", []byte(locate.Source))); err != nil {
		return err
	}
	files, _ := fs.Sub(sources, "extension")
	return fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, _ := fs.ReadFile(files, name)
		return write(name, data)
	})
}
