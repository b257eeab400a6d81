package chrome

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"apimemcp/runtime/fault"
)

// Find lists the browsers to try, best first: the one that was named, else all that are installed. The list may be empty.
func Find(named string) ([]string, error) {
	if named != "" {
		path, err := exec.LookPath(named)
		if err != nil {
			return nil, fault.New(fault.BrowserUnavailable, "The browser %q cannot be run: %w. Correct or unset %s.", named, err, PathVariable)
		}
		return []string{path}, nil
	}
	return installed(slices.Concat(Shells, downloaded(downloadedShells), Browsers, downloaded(downloadedBrowsers))), nil
}

// FindWindowed is FindFull on a machine that can show a window.
func FindWindowed(named string) ([]string, error) {
	if runtime.GOOS == "linux" && os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY") == "" {
		return nil, fault.New(fault.BrowserUnavailable, "There is no display to show a browser on. Run this on a desktop, or over `ssh -X`.")
	}
	return FindFull(named)
}

// FindFull is Find for the browsers that are not headless shells. It finds at least one.
func FindFull(named string) ([]string, error) {
	if named != "" && !IsShell(named) {
		return Find(named)
	}
	if found := installed(slices.Concat(Browsers, downloaded(downloadedBrowsers))); len(found) > 0 {
		return found, nil
	}
	return nil, fault.New(fault.BrowserUnavailable,
		"No browser that can show a window was found; a headless shell cannot. Install Chrome, Chromium or Edge, or run `apimemcp setup --window`.")
}

// IsShell reports whether a browser's name is that of a build that cannot show a window.
func IsShell(path string) bool { return strings.Contains(filepath.Base(path), "headless") }

// These are the builds that Playwright downloads, by their paths in its folder.
var (
	downloadedShells   = []string{"chromium_headless_shell-*/*/chrome-headless-shell", "chromium_headless_shell-*/*/chrome-headless-shell.exe"}
	downloadedBrowsers = []string{"chromium-*/*/chrome", "chromium-*/*/chrome.exe", "chromium-*/*/*.app/Contents/MacOS/*"}
)

// downloaded lists the newest first.
func downloaded(patterns []string) (paths []string) {
	folder := os.Getenv("PLAYWRIGHT_BROWSERS_PATH")
	if cache, err := os.UserCacheDir(); err == nil && folder == "" {
		folder = filepath.Join(cache, "ms-playwright")
	} else if !filepath.IsAbs(folder) {
		return nil
	}
	for _, pattern := range patterns {
		found, _ := filepath.Glob(filepath.Join(folder, pattern))
		paths = append(paths, found...)
	}
	slices.Reverse(paths)
	return paths
}

func installed(candidates []string) (paths []string) {
	for _, candidate := range candidates {
		if path, err := exec.LookPath(os.ExpandEnv(candidate)); err == nil && !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	return paths
}
