package connections

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"apimemcp/internal/workspace"
)

func TestALinkedProfileIsNeitherOpenedNorEmptied(t *testing.T) {
	m, personal := &Manager{Workspace: workspace.Open(t.TempDir())}, t.TempDir()
	history := filepath.Join(personal, "History")
	_, _ = os.WriteFile(history, nil, 0o600), os.MkdirAll(filepath.Dir(m.profile("shop")), 0o700)
	if err := os.Symlink(personal, m.profile("shop")); err != nil {
		t.Fatal(err)
	}
	if _, err := m.Workspace.Profile("shop"); err == nil || !strings.Contains(err.Error(), "is a link") {
		t.Errorf("got %v", err)
	}
	if err := wipe(m.profile("shop")); err != nil || !exists(history) {
		t.Errorf("it was emptied: %v", err)
	}
}
