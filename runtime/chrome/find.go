package chrome

import (
	"os"
	"os/exec"
	"slices"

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
	for _, candidate := range slices.Concat(Shells, Browsers) {
		if path, err := exec.LookPath(os.ExpandEnv(candidate)); err == nil {
			return path, nil
		}
	}
	return "", nil
}
