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

// Find returns the browser to use: the one that was named, else the best one installed,
// else "".
func Find(named string) (string, error) {
	if named != "" {
		path, err := exec.LookPath(named)
		if err != nil {
			return "", fault.New(fault.BrowserUnavailable, "The browser %q cannot be run: %w. Correct or unset %s.", named, err, PathVariable)
		}
		return path, nil
	}
	return firstInstalled(slices.Concat(Shells, Browsers)), nil
}

// FindWindowed is Find for a browser that can show a window, on a machine that can too.
func FindWindowed(named string) (string, error) {
	if runtime.GOOS == "linux" && os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY") == "" {
		return "", fault.New(fault.BrowserUnavailable, "There is no display to show a browser on. Run this on a desktop, or over `ssh -X`.")
	}
	if named != "" && !strings.Contains(filepath.Base(named), "headless") {
		return Find(named)
	}
	return firstInstalled(Browsers), nil
}

func firstInstalled(candidates []string) string {
	for _, candidate := range candidates {
		if path, err := exec.LookPath(os.ExpandEnv(candidate)); err == nil {
			return path
		}
	}
	return ""
}
