//go:build slow

package e2e

import (
	"fmt"
	"slices"
	"testing"

	"apimemcp/internal/testsite"
)

func TestSlowEveryWayOutKeepsToTheAllowlist(t *testing.T) {
	site, f := testsite.New(t), newFolder(t)
	outside, shop := testsite.NewOutside(t, site), site.At("shop.localhost")
	source := fmt.Sprintf(`async (input) => {
		if (location.pathname === "/leaving") return (%s)();
		return location.search ? {image: "%s/a.png"} : input.token ?? document.title;
	}`, testsite.LeavingScript, outside.URL)
	f.cli("add", "shop.localhost", "--registry", publish(site, source)).ok()
	// With this variable Playwright would let loopback requests pass a proxy by.
	f.env = []string{"APIMEMCP_INPUT_TOKEN=secret", "PLAYWRIGHT_DISABLE_FORCED_CHROMIUM_PROXIED_LOOPBACK=1"}

	f.serve().call("execute_native_extraction", object{"templateId": "shop", "targetUrl": outside.Page}).gives(`"tried"`)
	ways := slices.DeleteFunc(f.ways("shop"), func(way []string) bool { return way[0] == "go" || way[0] == binary })
	for _, way := range ways {
		f.by(way, outside.Page).ok().says(`"tried"`, "websocket.localhost was blocked")
		f.by(way, outside.URL).fails(1, "denied", "outside the allowlist")
		f.by(way, shop+"/leaving/redirect").fails(1, "denied", "127.0.0.1 is outside the allowlist")
		f.by(way, shop+"/cookies", "--cookie", "a=1").prints(`"a=1"`)
	}
	f.by([]string{"node", "apis/shop.mjs"}, shop+"/cookies?image", "--download").says("outside the allowlist")
	if reached := outside.Reached(); reached != nil {
		t.Fatal("the template got out by", reached)
	}
	f.cli("register", "shop", "--trust").ok()
	f.by([]string{"node", "apis/shop.mjs"}, outside.Control()).prints(`"tried"`)
}
