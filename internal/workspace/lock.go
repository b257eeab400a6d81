package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/gofrs/flock"
)

const (
	writeLockPath = privateDir + "/write.lock"
	stateLockPath = privateDir + "/state.lock"

	lockTimeout = 2 * time.Minute
	lockPoll    = 2 * time.Millisecond
)

// The system releases a lock when its process dies, so a lock file is never stale.
func (w *Workspace) newLock(path string) *flock.Flock {
	return flock.New(w.Path(path), flock.SetPermissions(publicMode))
}

func (w *Workspace) locked(path string, work func() error) error {
	if err := os.MkdirAll(w.Path(privateDir), folderMode); err != nil {
		return w.unwritable(err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockTimeout)
	defer cancel()
	lock := w.newLock(path)
	if _, err := lock.TryLockContext(ctx, lockPoll); errors.Is(err, context.DeadlineExceeded) {
		return w.stillLocked(path)
	} else if err != nil {
		return w.unwritable(err)
	}
	defer lock.Close()
	return work()
}

// exclusively runs work as the only writer, once any interrupted change has been dealt with.
func (w *Workspace) exclusively(work func() error) error {
	return w.locked(writeLockPath, func() error {
		if err := w.recover(); err != nil {
			return err
		}
		return work()
	})
}

// settle returns when no change is half applied: it waits for a writer that is alive and
// finishes the work of one that died. Otherwise readers take no lock.
func (w *Workspace) settle() error {
	for start := time.Now(); exists(w.Path(journalPath)); time.Sleep(lockPoll) {
		lock := w.newLock(writeLockPath)
		switch got, err := lock.TryLock(); {
		case err != nil:
			return w.unfinished(err)
		case got:
			return errors.Join(w.recover(), lock.Close())
		case time.Since(start) > lockTimeout:
			return w.stillLocked(writeLockPath)
		}
	}
	return nil
}

func (w *Workspace) stillLocked(path string) error {
	return fmt.Errorf("another apimemcp process has held %s for %v; resume or end it", w.Path(path), lockTimeout)
}

func (w *Workspace) unwritable(cause error) error {
	return fmt.Errorf("cannot write to the workspace %s, so nothing was changed: %w; check its permissions and free space, or choose another with --workspace",
		w.root, cause)
}

func (w *Workspace) unfinished(cause error) error {
	return fmt.Errorf("a change to the workspace %s is saved but not yet in place: %w; the next command that can write there will finish it", w.root, cause)
}
