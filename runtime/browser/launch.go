package browser

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/mxschmitt/playwright-go"

	"apimemcp/runtime/browser/backend"
	"apimemcp/runtime/chrome"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/web"
)

// Launched says which browser started.
type Launched struct {
	Path, Version string
	// Skipped says, of each better one that did not start, its path and why.
	Skipped []string
}

// startFirst tries each browser that suits the mode, since one that is installed may be a stub or be broken. An error
// with a code ends the search. Any other has its reason in the first line, and then what the browser printed.
func startFirst(named string, kind mode, start func(path string) error) (launched Launched, _ error) {
	find, setup := chrome.Find, "setup"
	if kind.display == inWindow {
		find, setup = chrome.FindWindowed, "setup --window"
	}
	paths, err := find(named)
	if err != nil {
		return launched, err
	}
	advice := fmt.Sprintf("Install Chrome, Chromium or Edge, run `apimemcp %s`, or set %s to a browser's path.", setup, chrome.PathVariable)
	for _, launched.Path = range paths {
		if err = start(launched.Path); err == nil || fault.CodeOf(err) != "" {
			return launched, err
		}
		why := startFailure(err.Error())
		if backend.IsSandboxFailure(err) {
			why, advice = "it could not set up its sandbox", chrome.SandboxAdvice
		}
		launched.Skipped = append(launched.Skipped, fmt.Sprintf("%s did not start: %s.", launched.Path, why))
	}
	if len(paths) == 0 {
		return launched, fault.New(fault.BrowserUnavailable, "No browser was found. %s", advice)
	}
	return launched, fault.New(fault.BrowserUnavailable, "%s %s", strings.Join(launched.Skipped, " "), advice)
}

// startFailure quotes the browser's fatal line, or else all that it printed, since a stub prints a few lines of advice.
func startFailure(text string) string {
	reason, printed, _ := strings.Cut(text, "\n")
	for line := range strings.Lines(printed) {
		if strings.Contains(line, "FATAL") {
			printed = line
			break
		}
	}
	if printed = strings.Join(strings.Fields(printed), " "); printed == "" {
		return reason
	}
	return fmt.Sprintf("%s, and said %.300q", reason, printed)
}

// hasSandbox is false as root, since Chromium then refuses to start one.
func hasSandbox() bool {
	return os.Geteuid() != 0 && os.Getenv(chrome.NoSandboxVariable) != "1"
}

// flagsFor lists those that are the same for both drivers.
func flagsFor(kind mode) (flags []string) {
	if kind.display != inWindow {
		flags = chrome.Flags
	}
	if kind.display == withoutImages {
		flags = slices.Concat(flags, chrome.LeanFlags)
	}
	if kind.confined {
		flags = slices.Concat(flags, chrome.ConfinedFlags)
	}
	return slices.Concat(flags, web.EnvironmentProxy().ChromiumFlags())
}

func directFlags(kind mode) []string {
	flags := slices.Concat(chrome.DirectFlags, flagsFor(kind))
	if !hasSandbox() {
		flags = append(flags, "--no-sandbox")
	}
	return flags
}

func launchOptions(executable string, kind mode) playwright.BrowserTypeLaunchOptions {
	options := playwright.BrowserTypeLaunchOptions{
		ExecutablePath: &executable, Args: flagsFor(kind), ChromiumSandbox: new(hasSandbox()), Timeout: new(float64(chrome.StartTimeout.Milliseconds())),
		// Whether a hang-up ends the runs is our process's choice, which under nohup is to go on.
		HandleSIGHUP: new(false),
	}
	if kind.display == inWindow {
		options.Headless, options.SlowMo = new(false), new(float64(chrome.WatchPauseMs))
	}
	return options
}
