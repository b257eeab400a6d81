// Package home finds the workspace, for the apimemcp command and for runners that use its vault.
package home

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// Paths within a workspace.
const (
	ManifestPath = "templates/manifest.json"
	OutputDir    = "output"
	PrivateDir   = ".apimemcp"
)

// Locate returns the absolute root of the workspace: flag if it is set, else the current
// folder if it holds a manifest, else a folder among the user's application data.
func Locate(flag string) (string, error) {
	flag, err := Expand(flag)
	if err != nil {
		return "", fmt.Errorf("cannot expand the workspace path %s: %w", flag, err)
	}
	if _, err := os.Lstat(ManifestPath); flag != "" || err == nil {
		return filepath.Abs(flag)
	}
	data, err := userDataDir()
	if err != nil {
		return "", fmt.Errorf("cannot choose a workspace: %w; pass --workspace or set APIMEMCP_WORKSPACE", err)
	}
	return filepath.Abs(filepath.Join(data, "apimemcp"))
}

// Expand replaces a leading ~ with the user's home folder, since MCP clients pass paths on without a shell.
func Expand(path string) (string, error) {
	if first, _, _ := strings.Cut(filepath.ToSlash(path), "/"); first != "~" {
		return path, nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return path, err
	}
	return home + path[len("~"):], nil
}

func userDataDir() (string, error) {
	switch runtime.GOOS {
	case "windows":
		return os.UserCacheDir() // %LocalAppData%
	case "darwin":
		return os.UserConfigDir() // ~/Library/Application Support
	}
	if dir := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(dir) {
		return dir, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "share"), err
}
