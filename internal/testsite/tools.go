// Package testsite gives tests a loopback web site and the real programs that they drive.
package testsite

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"apimemcp/runtime/chrome"
)

// Real pages refer to outside hosts, and no test may reach one. Names under .test and
// .localhost are loopback.
const resolverRules = "MAP *.test 127.0.0.1, MAP *.localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"

// WebRTC would announce a name for this machine to its network. Chromium heeds only the
// last --disable-features, so the launcher adds to each.
const withoutMulticast = `for argument do
  shift
  case $argument in --disable-features=*) argument=$argument,WebRtcHideLocalIpsWithMdns;; esac
  set -- "$@" "$argument"
done`

// AlwaysPlaywright is set in the second pass of the browser's tests, in which Playwright drives every run.
var AlwaysPlaywright = os.Getenv("APIMEMCP_TEST_PLAYWRIGHT") != ""

// startedIn is read before a test can change it.
var startedIn, _ = os.Getwd()

// Root is the checkout's folder. The source's own path will not do: -trimpath removes it.
func Root() string {
	for dir := startedIn; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "embed.go")); err == nil {
			return dir
		}
	}
	panic("run this from inside the checkout")
}

// NodeModules is the folder of the npm packages that `make setup` installs.
func NodeModules() string {
	return filepath.Join(Root(), "scripts", "node_modules")
}

// Main is the TestMain of a package that uses Chromium: it runs the tests confined,
// and with a vault key of their own in place of the user's.
func Main(m *testing.M) {
	release, err := ConfineBrowser()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer release()
	// The launcher's folder is temporary.
	_ = os.Setenv("APIMEMCP_VAULT_KEY", filepath.Join(filepath.Dir(os.Getenv(chrome.PathVariable)), "vault.key"))
	// A server that a test starts takes a port only if the test asks for one.
	_ = os.Setenv("APIMEMCP_LISTEN", "off")
	m.Run()
}

// ConfineBrowser points APIMEMCP_BROWSER, for this process and its children, at a launcher
// whose Chromium can reach loopback only, and has these flags.
func ConfineBrowser(flags ...string) (release func(), err error) {
	browser, err := findBrowser(slices.Concat([]string{os.Getenv(chrome.PathVariable)}, chrome.Shells, chrome.Browsers))
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "confined-browser")
	if err != nil {
		return nil, err
	}
	release = func() { _ = os.RemoveAll(dir) }
	launcher, err := writeLauncher(dir, browser, flags...)
	if err != nil {
		release()
		return nil, err
	}
	return release, os.Setenv(chrome.PathVariable, launcher)
}

func writeLauncher(dir, browser string, flags ...string) (string, error) {
	launcher := filepath.Join(dir, filepath.Base(browser))
	text := fmt.Sprintf("#!/bin/sh\n%s\nexec '%s' --host-resolver-rules='%s' %s \"$@\"\n",
		withoutMulticast, strings.ReplaceAll(browser, "'", `'\''`), resolverRules, strings.Join(flags, " "))
	return launcher, os.WriteFile(launcher, []byte(text), 0o700)
}

func findBrowser(candidates []string) (string, error) {
	for _, name := range candidates {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("no Chromium found: run `make test-setup`")
}

// PythonDocs is the root of Debian's Python documentation: a real site that we did not write.
func PythonDocs() string {
	return filepath.Join(Root(), ".tools", "python-docs", "usr", "share", "doc", "python3.11", "html")
}
