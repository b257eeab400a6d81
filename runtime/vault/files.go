package vault

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/natefinch/atomic"
)

const (
	lockTimeout = 30 * time.Second
	lockPoll    = 2 * time.Millisecond
)

// locked makes the lock's folder, for its owner alone, and runs work as the lock's only holder.
func locked(path string, work func() error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return unwritable(path, err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockTimeout)
	defer cancel()
	lock := flock.New(path)
	if _, err := lock.TryLockContext(ctx, lockPoll); err != nil {
		return fmt.Errorf("cannot lock %s: %w", path, err)
	}
	defer lock.Close()
	return work()
}

// writeFile replaces a file in one step, once the disk has it. A new file is its owner's alone.
func writeFile(path string, data []byte) error {
	if err := atomic.WriteFile(path, bytes.NewReader(data)); err != nil {
		return unwritable(path, err)
	}
	return nil
}

func unwritable(path string, err error) error {
	return fmt.Errorf("cannot write in %s, so nothing was changed: %w; check its permissions and free space", filepath.Dir(path), err)
}

// Hold waits until no other caller in any process holds the name. It is for work on one secret that takes long, and keeps nobody from the secret itself.
func (s Shelf[T]) Hold(ctx context.Context, name string) (release func(), err error) {
	const poll = 20 * time.Millisecond
	path := strings.TrimSuffix(s.file(name), extension) + ".lock"
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, unwritable(path, err)
	}
	lock := flock.New(path)
	if _, err := lock.TryLockContext(ctx, poll); err != nil {
		return nil, fmt.Errorf("cannot lock %s: %w", path, err)
	}
	return func() { _ = lock.Close() }, nil
}

// CheckWritable says why nothing can be sealed in the vault, or returns nil.
func (v *Vault) CheckWritable() error {
	if _, err := v.Key(); err != nil {
		return err
	}
	return v.locked(func() error { return nil })
}
