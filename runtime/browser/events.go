package browser

import (
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"sync"

	"github.com/mxschmitt/playwright-go"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/web"
)

const (
	maxWarnings  = 10
	maxDataCalls = 100
)

// events is what a page did on its own. Playwright reports it on its one dispatch
// goroutine, so handlers only take notes.
type events struct {
	mu sync.Mutex
	// hops are the main frame's responses, redirects included.
	hops      []playwright.Response
	dataCalls []playwright.Response
	warnings  []string
}

func watch(page playwright.Page) *events {
	seen := &events{}
	page.OnResponse(func(response playwright.Response) {
		request := response.Request()
		seen.mu.Lock()
		defer seen.mu.Unlock()
		switch kind := request.ResourceType(); {
		case request.IsNavigationRequest() && request.Frame() == page.MainFrame():
			seen.hops = append(seen.hops, response)
		case (kind == "fetch" || kind == "xhr") && len(seen.dataCalls) < maxDataCalls:
			seen.dataCalls = append(seen.dataCalls, response)
		}
	})
	page.OnDialog(func(dialog playwright.Dialog) {
		// We agree to nothing on the user's behalf, except to leave the page.
		answer, verb := dialog.Dismiss, "dismissed"
		if kind := dialog.Type(); kind == "alert" || kind == "beforeunload" {
			answer, verb = func() error { return dialog.Accept() }, "accepted"
		}
		seen.warn("The page's %s dialog was %s: %.200q", dialog.Type(), verb, dialog.Message())
		_ = answer()
	})
	return seen
}

func (e *events) warn(format string, args ...any) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if warning := fmt.Sprintf(format, args...); len(e.warnings) < maxWarnings && !slices.Contains(e.warnings, warning) {
		e.warnings = append(e.warnings, warning)
	}
}

func (e *events) snapshot() (hops, dataCalls []playwright.Response, warnings []string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.hops), slices.Clone(e.dataCalls), slices.Clone(e.warnings)
}

// lastHop is the main frame's latest response, or nil.
func (e *events) lastHop() playwright.Response {
	e.mu.Lock()
	defer e.mu.Unlock()
	if len(e.hops) == 0 {
		return nil
	}
	return e.hops[len(e.hops)-1]
}

// checkHops applies the network policy to where the main frame has been, and was sent.
func (e *events) checkHops(proxied bool) error {
	hops, _, _ := e.snapshot()
	var trail web.Trail
	for _, hop := range hops {
		target, err := web.ParseURL(hop.URL())
		if err != nil {
			return fault.New(fault.Denied, "The page went to an address that is not http or https.")
		}
		addr, known := web.LiteralAddr(target)
		if !known && !proxied {
			if server, err := hop.ServerAddr(); err == nil && server != nil {
				addr = parseAddr(server.IpAddress)
			}
		}
		if err := trail.Admit(addr); err != nil {
			return err
		}
		trail.Pass(target, addr)
		if location := hop.Headers()["location"]; location != "" && hop.Status()/100 == 3 {
			next, err := web.Resolve(target, location)
			if err != nil {
				return err
			}
			if err := trail.AdmitURL(next); err != nil {
				return err
			}
		}
	}
	return nil
}

// parseAddr reads Chromium's spelling of an address, in which IPv6 has brackets.
func parseAddr(text string) netip.Addr {
	peer, _ := netip.ParseAddrPort(text + ":0")
	return peer.Addr()
}

func headerOf(response playwright.Response) http.Header {
	header := http.Header{}
	for name, value := range response.Headers() {
		header.Set(name, value)
	}
	return header
}
