//go:build unix

package gobuild

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAFailedCopyKeepsTheLastRunner(t *testing.T) {
	req := request(t, program)
	built := mustBuild(t, req)
	// This is what the go command does when the disk fills while it copies.
	tools := t.TempDir()
	must(t, os.WriteFile(filepath.Join(tools, "go"), []byte("#!/bin/sh\nrm \"$RUNNER\"; echo no space left on device; exit 1"), 0o700))
	t.Setenv("RUNNER", built.Path)
	t.Setenv("PATH", tools+":"+os.Getenv("PATH"))
	wantRefusal(t, req, "", "no space left")
	wantOutput(t, built, "timeout")
	if files, _ := os.ReadDir(filepath.Dir(built.Path)); len(files) != 1 {
		t.Error(files)
	}
}
