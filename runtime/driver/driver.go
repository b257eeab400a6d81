// Package driver installs and starts Playwright's driver: Node and the playwright-core package.
package driver

import (
	"context"
	_ "embed"
	"fmt"
	"hash/crc32"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/mxschmitt/playwright-go"

	"apimemcp/runtime/fault"
)

const (
	// nodeVariable is the only way to tell playwright-go which Node to use.
	nodeVariable = "PLAYWRIGHT_NODEJS_PATH"
	minimumNode  = 20
)

//go:embed launcher.js
var launcher []byte

// Driver is one installation, present or not.
type Driver struct {
	// Dir is in the user's cache folder.
	Dir string
	// Node is the Node executable: the system's if it is recent enough, else one inside Dir.
	Node    string
	Version string
}

// Locate says where this machine's driver is, or will be once installed.
func Locate(ctx context.Context) (*Driver, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, fault.New(fault.BrowserUnavailable, "There is no folder for Playwright's driver: %w. Set HOME.", err)
	}
	upstream, err := playwright.NewDriver(quiet(cache))
	if err != nil {
		return nil, err
	}
	name := fmt.Sprintf("driver-%s-%08x", upstream.Version, crc32.ChecksumIEEE(launcher))
	driver := &Driver{Dir: filepath.Join(cache, "apimemcp", name), Node: systemNode(ctx), Version: upstream.Version}
	if driver.Node == "" {
		driver.Dir += "-node"
		driver.Node = filepath.Join(driver.Dir, nodeName())
	}
	return driver, nil
}

// systemNode returns the path of a Node that Playwright supports, or "".
func systemNode(ctx context.Context) string {
	for _, name := range []string{usersNode(), "node"} {
		path, err := exec.LookPath(name)
		if err != nil {
			continue
		}
		var major int
		output, _ := exec.CommandContext(ctx, path, "--version").Output()
		if _, err := fmt.Sscanf(string(output), "v%d.", &major); err == nil && major >= minimumNode {
			return path
		}
	}
	return ""
}

func nodeName() string {
	if runtime.GOOS == "windows" {
		return "node.exe"
	}
	return "node"
}

// Installed reports whether Install has nothing to do.
func (d *Driver) Installed() bool {
	_, err := os.Stat(launcherPath(d.Dir))
	return err == nil
}

func launcherPath(dir string) string {
	return filepath.Join(dir, "launcher", "package", "cli.js")
}

func (d *Driver) ownsNode() bool {
	return strings.HasPrefix(d.Node, d.Dir+string(filepath.Separator))
}

// Install puts the driver in place, whole or not at all: from archive if that is not nil
// (see WriteArchive), and by download for whatever is still missing.
func (d *Driver) Install(ctx context.Context, archive []byte) error {
	if d.Installed() {
		return nil
	}
	if err := d.install(ctx, archive); err != nil {
		return fault.New(fault.BrowserUnavailable,
			"Could not install Playwright's driver in %s: %w. It needs the network once; installing Node %d or newer spares one download.",
			d.Dir, err, minimumNode)
	}
	return nil
}

func (d *Driver) install(ctx context.Context, archive []byte) error {
	if err := os.MkdirAll(filepath.Dir(d.Dir), 0o755); err != nil {
		return err
	}
	lock := flock.New(d.Dir + ".lock")
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	if d.Installed() {
		return nil
	}
	// The launcher is written last, so whatever is here is left from an attempt that failed.
	if err := os.RemoveAll(d.Dir); err != nil {
		return err
	}
	unpacked, err := d.unpack(archive)
	if err != nil {
		return err
	}
	if !unpacked {
		if err := d.download(); err != nil {
			return err
		}
	}
	path := launcherPath(d.Dir)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(path+".new", launcher, 0o644); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

func (d *Driver) download() error {
	// With the variable empty, playwright-go downloads Node too.
	node := d.Node
	if d.ownsNode() {
		node = ""
	}
	return withEnvironment(map[string]string{nodeVariable: node}, func() error { return playwright.Install(quiet(d.Dir)) })
}

// DownloadChromium installs Playwright's own build of chromium or of chromium-headless-shell.
func (d *Driver) DownloadChromium(ctx context.Context, build string, progress io.Writer) error {
	install := exec.CommandContext(ctx, d.Node, filepath.Join(d.Dir, "package", "cli.js"), "install", build)
	install.Stdout, install.Stderr = progress, progress
	return install.Run()
}

// quiet keeps playwright-go off stdout, which may be carrying MCP.
func quiet(dir string) *playwright.RunOptions {
	return &playwright.RunOptions{
		DriverDirectory:     dir,
		SkipInstallBrowsers: true,
		Stdout:              io.Discard,
		Stderr:              io.Discard,
		Logger:              slog.New(slog.DiscardHandler),
	}
}
