package e2e

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"apimemcp/internal/testsite"
	"apimemcp/runtime/chrome"
)

// goOffline leaves the folder's programs without Playwright's driver, and with a closed port to download it from.
func (f *folder) goOffline() (home string) {
	home = f.t.TempDir()
	f.env = []string{"HOME=" + home, "XDG_CACHE_HOME=" + home, "PLAYWRIGHT_GO_NPM_REGISTRY=http://127.0.0.1:1", "NODE_MIRROR=http://127.0.0.1:1"}
	return home
}

func TestATemplateWithoutStepsNeedsOnlyABrowser(t *testing.T) {
	site, f := testsite.New(t), newFolder(t)
	f.goOffline()
	f.register("shop", testsite.ShopScript, "--ready-selector", "body > *", "--sample", site.URL+"/shop?n=3")
	f.serve().call("execute_native_extraction", object{"templateId": "shop", "targetUrl": site.URL + "/shop?n=2"}).gives(twoProducts(site))
	f.env = nil
	if needs := f.serve().call("build_runner", object{"templateId": "shop", "outputPath": "shop"}).ok().string("needs"); needs != "Chrome, Chromium or Edge" {
		t.Errorf("the runner is said to need %s", needs)
	}
	f.goOffline()
	temporary := t.TempDir()
	f.env = append(f.env, "TMPDIR="+temporary)
	f.by([]string{"./shop"}, site.URL+"/shop?n=2").prints(twoProducts(site))
	if left, _ := os.ReadDir(temporary); len(left) > 0 {
		t.Errorf("the runner left %v", left)
	}
}

func TestABrowserThatDoesNotStartIsPassedOver(t *testing.T) {
	site, f, commands := testsite.New(t), newFolder(t), t.TempDir()
	stub := filepath.Join(commands, chrome.Shells[0])
	if err := errors.Join(
		os.WriteFile(stub, []byte("#!/bin/sh\necho 'This command requires the chromium snap.' >&2\nexit 1\n"), 0o700),
		os.Symlink(os.Getenv(chrome.PathVariable), filepath.Join(commands, chrome.Shells[1])),
	); err != nil {
		t.Fatal(err)
	}
	f.env = []string{chrome.PathVariable + "=", "PATH=" + commands + string(os.PathListSeparator) + os.Getenv("PATH")}
	f.register("direct", testsite.ShopScript)
	f.register("driven", testsite.ShopScript, "--ready-selector", "text=crème 1")
	for _, way := range [][]string{{binary, "run", "direct"}, {binary, "run", "driven"}, {"node", "apis/direct.mjs"}} {
		f.by(way, site.URL+"/shop?n=2").prints(twoProducts(site))
	}
	f.cli("doctor").ok().says(stub+" did not start", "requires the chromium snap", "ok    browser")

	f.env = []string{chrome.PathVariable + "=" + stub}
	f.cli("run", "direct", site.URL+"/shop").fails(1, "browser_unavailable", stub, "requires the chromium snap")
	if err := os.WriteFile(stub, []byte("#!/bin/sh\necho '[FATAL] No usable sandbox!' >&2\nexit 1\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	f.cli("doctor").fails(1, "AppArmor")
}
