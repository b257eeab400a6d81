package setup

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"apimemcp/internal/workspace"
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
	return slices.Concat([]Finding{examineWorkspace(space)}, examineBrowsers(ctx, namedBrowser), []Finding{examineDriver(ctx), examineGo(ctx)})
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
		return Finding{Subject: "driver", Optional: true, Err: errors.New(
			"Steps, screenshots and windows need Playwright's driver. It is installed on first use, or now by `apimemcp setup`.")}
	}
	return Finding{Subject: "driver", Detail: fmt.Sprintf("Playwright %s on %s", installation.Version, installation.Node)}
}

// examineBrowsers also names those that were passed over.
func examineBrowsers(ctx context.Context, named string) (findings []Finding) {
	launched, err := startBrowser(ctx, named)
	if err != nil {
		return []Finding{{Subject: "browser", Err: err}}
	}
	for _, why := range launched.Skipped {
		findings = append(findings, Finding{Subject: "browser", Optional: true, Err: errors.New(why)})
	}
	return append(findings, Finding{Subject: "browser", Detail: fmt.Sprintf("%s (%s) starts", launched.Path, launched.Version)})
}

func examineGo(ctx context.Context) Finding {
	version, err := exec.CommandContext(ctx, "go", "env", "GOVERSION").Output()
	if err != nil {
		err = errors.New("Go is not on PATH. Only `build` needs it: https://go.dev/dl/")
	}
	return Finding{Subject: "go", Detail: strings.TrimSpace(string(version)), Err: err, Optional: true}
}
