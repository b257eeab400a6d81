package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"apimemcp/internal/workspace"
	"apimemcp/runtime/chrome"
	"apimemcp/runtime/driver"
)

// Finding is the state of one thing that the program depends on.
type Finding struct {
	Subject string
	// Detail describes a subject that is in order.
	Detail string
	// Err says what is wrong and how to mend it.
	Err error
	// Optional is set for a subject without which templates still register and run.
	Optional bool
}

// Examine installs nothing.
func Examine(ctx context.Context, space *workspace.Workspace, namedBrowser string) []Finding {
	driverFinding := examineDriver(ctx)
	return []Finding{examineWorkspace(space), driverFinding, examineBrowser(ctx, namedBrowser, driverFinding.Err == nil), examineGo(ctx)}
}

func examineWorkspace(space *workspace.Workspace) Finding {
	entries, err := space.Entries()
	if err == nil {
		problems, _ := space.Problems()
		err = errors.Join(problems...)
	}
	return Finding{Subject: "workspace", Detail: fmt.Sprintf("%s (templates: %d)", space.Root(), len(entries)), Err: err}
}

func examineDriver(ctx context.Context) Finding {
	installation, err := driver.Locate(ctx)
	if err != nil {
		return Finding{Subject: "driver", Err: err}
	}
	if !installation.Installed() {
		return Finding{Subject: "driver", Optional: true, Err: errors.New("Playwright's driver is installed on first use, or now by `apimemcp setup`.")}
	}
	return Finding{Subject: "driver", Detail: fmt.Sprintf("Playwright %s on %s", installation.Version, installation.Node)}
}

func examineBrowser(ctx context.Context, named string, canStart bool) Finding {
	path, err := chrome.Find(named)
	finding := Finding{Subject: "browser", Detail: path, Err: err}
	switch {
	case err != nil:
	case canStart:
		var version string
		version, finding.Err = startBrowser(ctx, named)
		finding.Detail = fmt.Sprintf("%s (%s) starts", cmp.Or(path, "Playwright's Chromium"), version)
	case path == "":
		finding.Err = errors.New("No Chrome, Chromium or Edge was found. Run `apimemcp setup`.")
	}
	return finding
}

func examineGo(ctx context.Context) Finding {
	version, err := exec.CommandContext(ctx, "go", "env", "GOVERSION").Output()
	if err != nil {
		err = errors.New("Go is not on PATH. Only `build` needs it: https://go.dev/dl/")
	}
	return Finding{Subject: "go", Detail: strings.TrimSpace(string(version)), Err: err, Optional: true}
}
