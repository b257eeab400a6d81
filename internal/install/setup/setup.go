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

// Install gets Playwright's driver and a browser, unless they are there, and proves that the browser starts. It also compiles
// the PDF reader. named is the browser that the user chose, if any, and withWindow asks for one that can show a window.
func Install(ctx context.Context, named string, withWindow bool, progress io.Writer) error {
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
	start, build := startBrowser, "chromium-headless-shell"
	if withWindow {
		start, build = startFullBrowser, "chromium"
	}
	launched, err := start(ctx, named)
	// What is installed may be only a stub. A browser that was named would be used whatever we install.
	if err != nil && (named == "" || (withWindow && chrome.IsShell(named))) {
		if err := installBrowser(ctx, installation, build, progress); err != nil {
			return err
		}
		launched, err = start(ctx, named)
	}
	if err != nil {
		return err
	}
	fmt.Fprintf(progress, "Chromium %s is ready.\n", launched.Version)
	if err := document.Prepare(); err != nil {
		return err
	}
	fmt.Fprintln(progress, "The PDF reader is ready.")
	return nil
}

func startBrowser(ctx context.Context, named string) (browser.Launched, error) {
	pool := browser.NewPool(browser.Options{Executable: named})
	defer pool.Close()
	return pool.Start(ctx)
}

// startFullBrowser shows no window, so that it needs no display.
func startFullBrowser(ctx context.Context, named string) (launched browser.Launched, _ error) {
	paths, err := chrome.FindFull(named)
	for _, path := range paths {
		if launched, err = startBrowser(ctx, path); err == nil {
			break
		}
	}
	return launched, err
}

// installBrowser takes the name of a build, which is the same in Debian and in Playwright.
func installBrowser(ctx context.Context, installation *driver.Driver, build string, progress io.Writer) error {
	// Ubuntu has no headless shell, and its chromium is a snap.
	if _, err := exec.LookPath("apt-get"); err == nil && os.Geteuid() == 0 && aptGet(ctx, progress, "update") == nil && hasDebianChromium(ctx) {
		fmt.Fprintln(progress, "Installing Debian's", build)
		if aptGet(ctx, progress, "install", "--no-install-recommends", build) == nil {
			return nil
		}
	}
	fmt.Fprintln(progress, "Downloading Playwright's", build)
	if err := installation.DownloadChromium(ctx, build, progress); err != nil {
		return fault.New(fault.BrowserUnavailable,
			"Could not download Chromium: %w. Install Chrome, Chromium or Edge yourself; if it is in an unusual place, set %s.",
			err, chrome.PathVariable)
	}
	return nil
}

func hasDebianChromium(ctx context.Context) bool {
	return exec.CommandContext(ctx, "apt-cache", "show", "chromium-headless-shell").Run() == nil
}

func aptGet(ctx context.Context, progress io.Writer, args ...string) error {
	apt := exec.CommandContext(ctx, "apt-get", append([]string{"-qq", "-y"}, args...)...)
	apt.Env = append(os.Environ(), "DEBIAN_FRONTEND=noninteractive")
	apt.Stderr = progress
	return apt.Run()
}
