package outfile

import (
	"cmp"
	"os"
	"path/filepath"

	"apimemcp/runtime/format"
)

// Format is a kind of file.
type Format struct {
	// Open touches no file, except to see whether it can be updated.
	Open func(Target) (Writer, error)
	// HasKeys is set if a later run can update the rows.
	HasKeys bool
}

var formats = map[string]Format{".csv": {Open: openCSV}, ".json": {Open: openJSON}, ".jsonl": {Open: openJSONLines}}

// Register adds a format that is too heavy for runners. It is for a package's init.
func Register(extension string, format Format) { formats[extension] = format }

// Target is the file that a Writer makes.
type Target struct {
	Path, Key string
	// Source is the name of the rows' source.
	Source string
	// StartedAt is the same for a run and for those that resume it.
	StartedAt string
	// InPlace asks to update the file that is there. Otherwise the first Write replaces it.
	InPlace bool
}

// Rows goes through rows in order, until visit fails.
type Rows func(visit func(format.Row) error) error

// Update has the rows that have arrived.
type Update struct {
	// Added are those of All that no Write has had yet.
	Added, All Rows
	// IsWhole is set for the last update if the source has no other rows.
	IsLast, IsWhole bool
}

// Writer keeps a file of one format up to date.
type Writer interface {
	Write(Update) error
	// Close returns nil for a file without a key.
	Close() (*Changes, error)
}

// Replace has write make a file, which then takes the place and the permissions of any at path.
func Replace(path string, write func(*os.File) error) error {
	// The name is fixed, so that what a killed run left goes with the next one.
	partial := filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".part")
	_ = os.Remove(partial)
	file, err := os.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	defer os.Remove(partial)
	if old, err := os.Stat(path); err == nil {
		_ = file.Chmod(old.Mode())
	}
	if err = write(file); err == nil {
		err = file.Sync()
	}
	if closeErr := file.Close(); err != nil || closeErr != nil {
		return cmp.Or(err, closeErr)
	}
	return os.Rename(partial, path)
}
