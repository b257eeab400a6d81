// Package scratch gives temporary folders that do not pile up when their processes are killed.
package scratch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/gofrs/flock"
)

const prefix, lockSuffix = "apimemcp-tmp", ".lock"

// Folder is in use while the file beside it is locked, which the system ends with the process.
type Folder struct {
	Path string
	lock *flock.Flock
}

// New makes a private folder, and removes those that no process uses.
func New() (*Folder, error) {
	sweep()
	folder, err := create()
	if err != nil {
		return nil, fmt.Errorf("The temporary folder cannot be written: %w. Make room in it, or set TMPDIR to another.", err)
	}
	return folder, nil
}

// create locks first, so that no sweep meets a new folder without its lock.
func create() (*Folder, error) {
	file, err := os.CreateTemp("", prefix+"*"+lockSuffix)
	if err != nil {
		return nil, err
	}
	folder := at(strings.TrimSuffix(file.Name(), lockSuffix))
	if err = errors.Join(file.Close(), folder.lock.Lock()); err == nil {
		err = os.Mkdir(folder.Path, 0o700)
	}
	if err != nil {
		folder.remove()
		return nil, err
	}
	return folder, nil
}

func at(path string) *Folder {
	// Anyone can put a file there, and opening a named pipe would wait.
	return &Folder{path, flock.New(path+lockSuffix, flock.SetFlag(os.O_RDWR|syscall.O_NONBLOCK))}
}

// Remove deletes the folder with its content, and any other that no process uses.
func (f *Folder) Remove() {
	f.remove()
	sweep()
}

func (f *Folder) remove() {
	_ = os.RemoveAll(f.Path)
	_ = f.lock.Close()
	_ = os.Remove(f.lock.Path())
}

func sweep() {
	names, _ := fs.Glob(os.DirFS(os.TempDir()), prefix+"[0-9]*[0-9]")
	for _, name := range names {
		folder := at(filepath.Join(os.TempDir(), name))
		// A child that outlives its parent for a moment may make a folder anew, without the lock.
		if free, err := folder.lock.TryLock(); free || errors.Is(err, fs.ErrNotExist) {
			folder.remove()
		}
	}
}
