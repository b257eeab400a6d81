package connections

import (
	"strings"
	"testing"

	"apimemcp/internal/workspace"
	"apimemcp/runtime/logins"
)

func TestOneWindowTooManyIsRefused(t *testing.T) {
	for range maxWindows {
		openWindows <- struct{}{}
		defer func() { <-openWindows }()
	}
	m := &Manager{Workspace: workspace.Open(t.TempDir())}
	if err := m.open(t.Context(), logins.Connection{ID: "shop"}); err == nil || !strings.Contains(err.Error(), "limit") || m.isOpen("shop") {
		t.Errorf("got %v", err)
	}
}
