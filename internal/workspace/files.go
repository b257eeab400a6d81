package workspace

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/natefinch/atomic"
)

const (
	folderMode  fs.FileMode = 0o755
	publicMode  fs.FileMode = 0o644
	privateMode fs.FileMode = 0o600
)

// isLocal reports whether a slash path is clean and stays below its folder on every system.
func isLocal(path string) bool {
	_, err := filepath.Localize(path)
	return err == nil && path != "."
}

func exists(file string) bool {
	_, err := os.Lstat(file)
	return err == nil
}

func ignoreAbsent(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// whenFree repeats op for a moment on Windows, where a file cannot be replaced while another
// process reads it, nor opened while it is being replaced.
func whenFree(op func() error) error {
	err := op()
	for wait := time.Millisecond; runtime.GOOS == "windows" && ignoreAbsent(err) != nil && wait < time.Second; wait *= 2 {
		time.Sleep(wait)
		err = op()
	}
	return err
}

func readFile(file string) (data []byte, err error) {
	err = whenFree(func() error {
		data, err = os.ReadFile(file)
		return err
	})
	return data, err
}

// writePrivate atomically writes a file that only its owner can read.
func writePrivate(file string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(file), folderMode); err != nil {
		return err
	}
	return whenFree(func() error { return atomic.WriteFile(file, bytes.NewReader(data)) })
}

// writeSynced creates a file and waits until the disk has it.
func writeSynced(file string, data []byte, mode fs.FileMode) error {
	f, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	if _, err = f.Write(data); err == nil {
		err = f.Sync()
	}
	return errors.Join(err, f.Close())
}
