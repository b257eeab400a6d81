// Package gobuild compiles a template's generated program with the user's Go toolchain.
package gobuild

import (
	"bytes"
	"cmp"
	"context"
	"debug/buildinfo"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"apimemcp/emit"
	"apimemcp/internal/workspace"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/scratch"
)

// The targets that runners are made for, besides the machine that builds them.
var (
	systems       = []string{"linux", "darwin", "windows"}
	architectures = []string{"amd64", "arm64"}
)

// Request describes one runner to build.
type Request struct {
	Workspace *workspace.Workspace
	ID        string
	// Main, if set, is built in place of the template's own program, and Name names the result.
	Main []byte
	Name string
	// Output is a file, or a folder that exists or ends in a slash. Empty means the workspace's bin folder.
	Output string
	// OS and Arch default to this machine's.
	OS, Arch string
	// Driver, if set, writes the zip archive of Playwright's driver that the runner is to carry.
	Driver func(ctx context.Context, w io.Writer) error
}

// Built describes a finished runner.
type Built struct {
	Path  string `json:"path"`
	Bytes int64  `json:"bytes"`
	OS    string `json:"os"`
	Arch  string `json:"arch"`
}

// Build compiles apis/<id> into one executable that needs no C library.
func Build(ctx context.Context, req Request) (Built, error) {
	built, err := plan(req)
	if err != nil {
		return Built{}, err
	}
	goCommand, err := exec.LookPath("go")
	if err != nil {
		return Built{}, fault.New(fault.Unsupported, "building a runner needs Go, and there is no `go` on the PATH: install it from https://go.dev/dl/. "+
			"Without Go, use `apimemcp run %s` or `node apis/%[1]s.mjs`", req.ID)
	}
	if err := req.Workspace.EnsureModule(); err != nil {
		return Built{}, err
	}

	// -trimpath keeps this machine's paths out of the binary, and lets all workspaces share one build cache.
	args := []string{"build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", built.Path}
	if req.Driver != nil || req.Main != nil {
		temporary, err := scratch.New()
		if err != nil {
			return Built{}, err
		}
		defer temporary.Remove()
		overlay, err := writeOverlay(ctx, temporary.Path, req)
		if err != nil {
			return Built{}, err
		}
		args = append(args, "-overlay", overlay)
	}
	cmd := exec.CommandContext(ctx, goCommand, args...)
	cmd.Dir = filepath.Join(req.Workspace.Root(), "apis", req.ID)
	// GOFLAGS must not be empty, or the go command falls back on what `go env -w` stored.
	cmd.Env = append(cmd.Environ(), "GOOS="+built.OS, "GOARCH="+built.Arch, "CGO_ENABLED=0", "GO111MODULE=on", "GOWORK=off", "GOFLAGS=-mod=readonly")
	cmd.WaitDelay = time.Second
	// The go command deletes the last runner before it copies the new one, for which there may be no room.
	last := filepath.Join(filepath.Dir(built.Path), "."+filepath.Base(built.Path)+".apimemcp-old")
	_ = os.Remove(last)
	_ = os.Link(built.Path, last)
	defer os.Remove(last)
	if output, err := cmd.CombinedOutput(); err != nil {
		_ = os.Rename(last, built.Path)
		return Built{}, fmt.Errorf("go build failed in %s: %w\n%s", cmd.Dir, cmp.Or(ctx.Err(), err), bytes.TrimSpace(output))
	}
	info, err := os.Stat(built.Path)
	if err != nil {
		return Built{}, err
	}
	built.Bytes = info.Size()
	return built, nil
}

// plan checks a request and says what it will produce.
func plan(req Request) (built Built, err error) {
	if built.OS, err = choose("operating system", req.OS, runtime.GOOS, systems); err != nil {
		return built, err
	}
	if built.Arch, err = choose("architecture", req.Arch, runtime.GOARCH, architectures); err != nil {
		return built, err
	}
	if _, err := req.Workspace.ReadFile("apis/" + req.ID + "/main.go"); err != nil {
		return built, fault.New(fault.NoTemplate, "template %q has no program to build: %w; register it, or run `apimemcp gen-usage`", req.ID, err)
	}
	if built.Path, err = outputPath(req, built.OS); err != nil {
		return built, err
	}
	return built, checkReplaceable(built.Path)
}

func choose(what, asked, host string, valid []string) (string, error) {
	chosen := cmp.Or(strings.ToLower(asked), host)
	if chosen != host && !slices.Contains(valid, chosen) {
		return "", fault.New(fault.InvalidInput, "cannot build for the %s %q; choose one of %s", what, asked, strings.Join(valid, ", "))
	}
	return chosen, nil
}

func outputPath(req Request, system string) (string, error) {
	name := cmp.Or(req.Name, req.ID)
	if system == "windows" {
		name += ".exe"
	}
	if req.Output == "" {
		return filepath.Join(req.Workspace.Root(), "bin", name), nil
	}
	if info, err := os.Stat(req.Output); (err == nil && info.IsDir()) || os.IsPathSeparator(req.Output[len(req.Output)-1]) {
		return filepath.Abs(filepath.Join(req.Output, name))
	}
	return filepath.Abs(req.Output)
}

// checkReplaceable allows only an earlier runner or an empty file at path. The go command would
// replace any executable.
func checkReplaceable(path string) error {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return fault.New(fault.InvalidInput, "cannot write the runner: %w", err)
	}
	if info.Mode().IsRegular() && (info.Size() == 0 || isRunner(path)) {
		return nil
	}
	return fault.New(fault.InvalidInput, "%s exists and is not a runner, so it will not be overwritten; move it or choose another output path", path)
}

func isRunner(path string) bool {
	build, err := buildinfo.ReadFile(path)
	if err != nil {
		return false
	}
	return build.Main.Path == workspace.ModulePath || strings.HasPrefix(build.Path, emit.ModulePath+"/apis/")
}
