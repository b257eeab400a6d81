//go:build linux

package setup

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAStubIsNoBrowserForWindows(t *testing.T) {
	commands := t.TempDir()
	t.Setenv("PATH", commands)
	t.Setenv("PLAYWRIGHT_BROWSERS_PATH", commands)
	if err := os.WriteFile(filepath.Join(commands, "chromium-browser"), []byte("#!/bin/sh\necho 'It requires the snap.' >&2\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	if _, err := startFullBrowser(t.Context(), ""); err == nil || !strings.Contains(err.Error(), "requires the snap") {
		t.Errorf("got %v", err)
	}
}
