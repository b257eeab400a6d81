package app

import (
	"cmp"
	"context"
	"io"
	"runtime"

	"apimemcp/internal/gobuild"
	"apimemcp/internal/workspace"
	"apimemcp/runtime/driver"
	"apimemcp/runtime/template"
)

// BuildRequest describes a runner. Only ID is required.
type BuildRequest struct {
	ID          string
	Output      string
	OS, Arch    string
	EmbedDriver bool
}

// Runner is a built program.
type Runner struct {
	Success bool `json:"success"`
	gobuild.Built
	// Needs says what the machine that runs it must have.
	Needs string `json:"needs"`
}

// Build compiles a template, as it is stored now, into one executable.
func (a *App) Build(ctx context.Context, request BuildRequest) (*Runner, error) {
	compiled, err := a.load(request.ID)
	if err != nil {
		return nil, err
	}
	// The script may have been edited by hand since its program was generated.
	err = a.Workspace.Update(func(tx *workspace.Tx) error {
		files, err := filesOf(tx, request.ID)
		if err != nil {
			return err
		}
		return writeGenerated(tx, files)
	})
	if err != nil {
		return nil, err
	}
	runner := &Runner{Success: true, Needs: "Chrome, Chromium or Edge, and the network once to download Playwright's driver"}
	build := gobuild.Request{Workspace: a.Workspace, ID: request.ID, Output: request.Output, OS: request.OS, Arch: request.Arch}
	switch {
	case compiled.Engine == template.Static:
		runner.Needs = "nothing"
	case request.EmbedDriver:
		native := cmp.Or(request.OS, runtime.GOOS) == runtime.GOOS && cmp.Or(request.Arch, runtime.GOARCH) == runtime.GOARCH
		build.Driver = func(ctx context.Context, w io.Writer) error {
			hasNode, err := archiveDriver(ctx, w, native)
			if runner.Needs = "Chrome, Chromium or Edge"; !hasNode {
				runner.Needs += ", and Node 20 or newer (else it downloads one)"
			}
			return err
		}
	}
	if runner.Built, err = gobuild.Build(ctx, build); err != nil {
		return nil, err
	}
	a.Log.Info("built", "template", request.ID, "path", runner.Path)
	return runner, nil
}

func archiveDriver(ctx context.Context, w io.Writer, withNode bool) (hasNode bool, err error) {
	installation, err := driver.Locate(ctx)
	if err != nil {
		return false, err
	}
	if err := installation.Install(ctx, nil); err != nil {
		return false, err
	}
	return installation.WriteArchive(ctx, w, withNode)
}
