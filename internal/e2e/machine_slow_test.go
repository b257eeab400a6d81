//go:build slow

package e2e

import (
	"runtime"
	"slices"
	"strings"
	"testing"

	"apimemcp/internal/testsite"
)

func TestSlowARunnerCanCarryTheDriver(t *testing.T) {
	site, f := testsite.New(t), newFolder(t)
	f.register("shop", testsite.ShopScript, "--ready-selector", "text=crème 1")
	f.cli("build", "shop", "-o", "shop").ok().says("Playwright's driver")
	f.cli("build", "shop", "--embed-driver", "-o", "shop", "--os", runtime.GOOS).ok()
	home := f.goOffline()
	f.by([]string{"./shop"}, site.URL+"/shop?n=2").prints(twoProducts(site))
	testsite.Eventually(t, "the driver ends", func() bool {
		return !slices.ContainsFunc(testsite.Processes(t), func(p testsite.Process) bool { return strings.Contains(p.Command, home) })
	})
}
