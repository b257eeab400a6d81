// Package setup prepares a machine for the browser engine, and says what state it is in.
package setup

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"

	"apimemcp/internal/read/document"
	"apimemcp/runtime/browser"
	"apimemcp/runtime/chrome"
	"apimemcp/runtime/driver"
	"apimemcp/runtime/fault"
)

// Install gets Playwright's driver and a browser, unless they are there, and proves that
// they start. It also compiles the PDF reader. named is the browser that the user chose, if any.
func Install(ctx context.Context, named string, progress io.Writer) error {
	installation, err := driver.Locate(ctx)
	if err != nil {
		return err
	}
	if !installation.Installed() {
		fmt.Fprintf(progress, "Installing Playwright's driver %s in %s\n", installation.Version, installation.Dir)
	}
	if err := installation.Install(ctx, nil); err != nil {
		return err
	}
	found, err := chrome.Find(named)
	if err != nil {
		return err
	}
	// With none found, Playwright's own download may still be there.
	version, err := startBrowser(ctx, named)
	if err != nil && found == "" {
		if err := installBrowser(ctx, installation, progress); err != nil {
			return err
		}
		version, err = startBrowser(ctx, named)
	}
	if err != nil {
		return err
	}
	fmt.Fprintf(progress, "Chromium %s is ready.\n", version)
	if err := document.Prepare(); err != nil {
		return err
	}
	fmt.Fprintln(progress, "The PDF reader is ready.")
	return nil
}

func startBrowser(ctx context.Context, named string) (version string, err error) {
	pool := browser.NewPool(browser.Options{Executable: named})
	defer pool.Close()
	return pool.Start(ctx)
}

func installBrowser(ctx context.Context, installation *driver.Driver, progress io.Writer) error {
	if _, err := exec.LookPath("apt-get"); err == nil && os.Geteuid() == 0 {
		fmt.Fprintln(progress, "Installing Debian's chromium-headless-shell")
		if aptGet(ctx, progress, "update") == nil && aptGet(ctx, progress, "install", "--no-install-recommends", "chromium-headless-shell") == nil {
			return nil
		}
	}
	fmt.Fprintln(progress, "Downloading Playwright's Chromium")
	if err := installation.DownloadChromium(ctx, progress); err != nil {
		return fault.New(fault.BrowserUnavailable,
			"Could not download Chromium: %w. Install Chrome, Chromium or Edge yourself; if it is in an unusual place, set %s.",
			err, chrome.PathVariable)
	}
	return nil
}

func aptGet(ctx context.Context, progress io.Writer, args ...string) error {
	apt := exec.CommandContext(ctx, "apt-get", append([]string{"-qq", "-y"}, args...)...)
	apt.Env = append(os.Environ(), "DEBIAN_FRONTEND=noninteractive")
	apt.Stderr = progress
	return apt.Run()
}
