//go:build unix

package userdata

import (
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

// isOpen asks after the locks on the profile's databases. The headless shell holds those too, and none outlives a crash.
func isOpen(dir string) bool {
	return slices.ContainsFunc(glob(dir, "*/*/LOCK", "*/*/*/LOCK"), func(name string) bool {
		file, err := os.Open(filepath.Join(dir, name))
		if err != nil {
			return false
		}
		defer file.Close()
		lock := syscall.Flock_t{Type: syscall.F_WRLCK}
		return syscall.FcntlFlock(file.Fd(), syscall.F_GETLK, &lock) == nil && lock.Type != syscall.F_UNLCK
	})
}
