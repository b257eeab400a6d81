package browser

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/mxschmitt/playwright-go"
)

// playback stands in for the site, with the replies that it gave to another session.
type playback struct {
	site      string
	exchanges []Exchange
	// acting is set from the first step on. departed is set once the page has needed what it cannot have.
	acting, departed atomic.Bool

	mu   sync.Mutex
	used map[int]bool
}

// Departed reports whether a page under Playback asked for something that was withheld, and so may
// not show what it would have.
func (s *Session) Departed() bool {
	return s.playback != nil && s.playback.departed.Load()
}

// start answers over DevTools, which unlike Playwright's routes sees each hop of a redirect. It
// covers one page, so the other ways out are shut.
func (p *playback) start(t *tab) error {
	devtools, err := t.context.NewCDPSession(t.first.page)
	if err != nil {
		return err
	}
	devtools.On("Fetch.requestPaused", func(paused map[string]any) {
		method, params := p.answer(paused)
		params["requestId"] = paused["requestId"]
		// This fails only when the page is gone, and its request with it.
		go func() { _, _ = devtools.Send(method, params) }()
	})
	_, err = devtools.Send("Fetch.enable", nil)
	return cmp.Or(err,
		t.context.RouteWebSocket("**/*", func(playwright.WebSocketRoute) { p.departed.Store(true) }),
		t.context.Route("**/*", func(route playwright.Route) {
			request := route.Request()
			frame := request.Frame()
			inPage := frame != nil && frame.Page() == t.first.page
			mayAct := !isRead(request) || (p.acting.Load() && isDataCall(request))
			if inPage && (frame.ParentFrame() == nil || !mayAct) {
				_ = route.Continue()
				return
			}
			p.withhold(request.URL(), loadsPage(request))
			_ = route.Abort("blockedbyclient")
		}))
}

func (p *playback) answer(paused map[string]any) (command string, params map[string]any) {
	request, _ := paused["request"].(map[string]any)
	method, _ := request["method"].(string)
	address, _ := request["url"].(string)
	body, _ := request["postData"].(string)
	kind, _ := paused["resourceType"].(string)
	if recorded := p.find(method, address, body); recorded != nil {
		return "Fetch.fulfillRequest", fulfilment(recorded)
	}
	// A script with a query may be a data call in disguise.
	target, err := url.Parse(address)
	isAsset := slices.Contains([]string{"Image", "Stylesheet", "Font", "Media"}, kind) || (kind == "Script" && err == nil && target.RawQuery == "")
	if (method == http.MethodGet || method == http.MethodHead) && (isAsset || !p.acting.Load()) {
		return "Fetch.continueRequest", map[string]any{}
	}
	if kind != "Ping" && kind != "Other" {
		p.withhold(address, kind == "Document" || kind == "Script")
	}
	return "Fetch.failRequest", map[string]any{"errorReason": "BlockedByClient"}
}

// withhold takes a data call to another host for a tracker's, unless that host has answered the page with data.
func (p *playback) withhold(address string, needed bool) {
	host := hostOf(address)
	if needed || host == p.site || slices.ContainsFunc(p.exchanges, func(e Exchange) bool { return len(e.Body) > 0 && hostOf(e.URL) == host }) {
		p.departed.Store(true)
	}
}

func hostOf(address string) string {
	if target, err := url.Parse(address); err == nil {
		return target.Host
	}
	return ""
}

// find gives replies in their recorded order. What a step sends may differ by a nonce or a time.
func (p *playback) find(method, address, body string) *Exchange {
	p.mu.Lock()
	defer p.mu.Unlock()
	similar := -1
	for i := range p.exchanges {
		e := &p.exchanges[i]
		if p.used[i] || e.Method != method || e.URL != address || (e.Body == nil && e.Status/100 != 3 && e.Status != http.StatusNoContent) {
			continue
		}
		if string(e.RequestBody) == body {
			p.used[i] = true
			return e
		}
		if similar < 0 && p.acting.Load() {
			similar = i
		}
	}
	if similar < 0 {
		return nil
	}
	p.used[similar] = true
	return &p.exchanges[similar]
}

func fulfilment(e *Exchange) map[string]any {
	headers := []any{}
	for name, values := range e.Header {
		for _, value := range values {
			if name != "Content-Encoding" && name != "Content-Length" && name != "Transfer-Encoding" {
				headers = append(headers, map[string]any{"name": name, "value": value})
			}
		}
	}
	return map[string]any{"responseCode": e.Status, "responseHeaders": headers, "body": base64.StdEncoding.EncodeToString(e.Body)}
}
