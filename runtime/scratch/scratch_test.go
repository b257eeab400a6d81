package scratch

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestOnlyAbandonedFoldersAreSwept(t *testing.T) {
	root := t.TempDir()
	t.Setenv("TMPDIR", root)
	filled := func() *Folder {
		folder, err := New()
		if err == nil {
			err = os.MkdirAll(filepath.Join(folder.Path, "profile", "Default"), 0o700)
		}
		if err != nil {
			t.Fatal(err)
		}
		return folder
	}
	live, killed := filled(), filled()
	_ = killed.lock.Close()
	_ = os.Mkdir(filepath.Join(root, prefix+"123"), 0o700)
	_ = os.Mkdir(filepath.Join(root, prefix+"-notes"), 0o700)

	filled().Remove()
	if _, err := os.Stat(filepath.Join(live.Path, "profile")); err != nil {
		t.Error(err)
	}
	live.Remove()
	if left, _ := os.ReadDir(root); len(left) != 1 || left[0].Name() != prefix+"-notes" {
		t.Errorf("left %v", left)
	}
}

func TestAnUnusableTemporaryFolderIsNamed(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "absent"))
	if _, err := New(); err == nil || !strings.Contains(err.Error(), "absent") || !strings.Contains(err.Error(), "TMPDIR") {
		t.Error(err)
	}
}
