package traffic

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/mxschmitt/playwright-go"

	"apimemcp/runtime/browser"
	"apimemcp/runtime/browser/pw"
	"apimemcp/runtime/web"
)

// Playback stands in for the site, with the replies that it gave to another session, so that steps can be
// done again. Only what the page reads before the first step, and assets that the recording lacks, are fetched.
type Playback struct {
	site      string
	exchanges []Exchange
	session   *browser.Session
	departed  atomic.Bool

	mu   sync.Mutex
	used map[int]bool
}

// NewPlayback is for one session on the site at address.
func NewPlayback(address string, exchanges []Exchange) *Playback {
	p := &Playback{exchanges: exchanges, used: map[int]bool{}}
	if site, err := web.ParseURL(address); err == nil {
		p.site = site.Host
	}
	return p
}

// Departed reports whether the page asked for something that was withheld, and so may not show what it would have.
func (p *Playback) Departed() bool { return p.departed.Load() }

// Attach is a browser.Hook. It answers over DevTools, which unlike Playwright's routes sees each hop of a redirect. It
// covers one page, so the other ways out are shut.
func (p *Playback) Attach(s *browser.Session, page playwright.Page) error {
	p.session = s
	devtools, err := page.Context().NewCDPSession(page)
	if err != nil {
		return err
	}
	pw.Intercept(devtools, p.answer)
	_, err = devtools.Send("Fetch.enable", nil)
	return cmp.Or(err,
		page.Context().RouteWebSocket("**/*", func(playwright.WebSocketRoute) { p.departed.Store(true) }),
		page.Context().Route("**/*", func(route playwright.Route) {
			request := route.Request()
			frame := request.Frame()
			inPage := frame != nil && frame.Page() == page
			mayAct := !pw.IsRead(request) || (p.session.StepsBegun() && pw.IsDataCall(request))
			if inPage && (frame.ParentFrame() == nil || !mayAct) {
				_ = route.Continue()
				return
			}
			p.withhold(request.URL(), pw.LoadsPage(request))
			_ = route.Abort("blockedbyclient")
		}))
}

func (p *Playback) answer(request pw.WireRequest) pw.Ruling {
	method, address, kind := request.Method, request.URL, request.Kind
	if recorded := p.find(method, address, request.Body); recorded != nil {
		return fulfilment(recorded)
	}
	mayFetch := !p.session.StepsBegun()
	if kind == "Media" {
		mayFetch = true
	} else if !mayFetch && isAsset(strings.ToLower(kind)) {
		var standIn *Exchange
		if standIn, mayFetch = p.findAsset(address); standIn != nil {
			return fulfilment(standIn)
		}
		// A script with a query may be a data call in disguise.
		mayFetch = mayFetch && (kind != "Script" || !strings.Contains(address, "?"))
	}
	if (method == http.MethodGet || method == http.MethodHead) && mayFetch {
		return pw.LetThrough()
	}
	if kind != "Ping" && kind != "Other" {
		p.withhold(address, kind == "Document" || isAsset(strings.ToLower(kind)))
	}
	return pw.Block()
}

func isAsset(kind string) bool {
	return slices.Contains([]string{"image", "stylesheet", "font", "script"}, kind)
}

// findAsset keeps an action that is sent as a request for an image, or the like, from being sent
// again. Such a one is known by a reply that is no picture to look at, and may differ by a nonce.
func (p *Playback) findAsset(address string) (standIn *Exchange, mayFetch bool) {
	mayFetch = true
	path, _, _ := strings.Cut(address, "?")
	for i := range p.exchanges {
		e := &p.exchanges[i]
		if !e.afterStep || hostOf(e.URL) != hostOf(address) {
			continue
		}
		isSignal := e.isSignal()
		if e.URL == address && e.Status != 0 && e.Status != http.StatusNotModified && (isSignal || e.Body != nil) {
			return e, false
		}
		if itsPath, _, _ := strings.Cut(e.URL, "?"); isSignal && itsPath == path && e.Status/100 == 2 && e.Kind != "script" {
			standIn = e
		}
		mayFetch = mayFetch && !isSignal
	}
	return standIn, mayFetch
}

// isSignal reports whether an asset's reply was too empty, or of the wrong type, to be what it was asked for.
func (e *Exchange) isSignal() bool {
	const pixelBytes = 100
	mediaType := e.Header.Get("Content-Type")
	switch {
	case e.Status != http.StatusOK:
		return e.Status != http.StatusNotModified
	case e.Kind == "image":
		// Chromium also shows images that are sent under no particular type.
		return strings.HasPrefix(mediaType, "text/") || strings.Contains(mediaType, "json") || (e.Body != nil && len(e.Body) <= pixelBytes)
	}
	return e.Kind == "stylesheet" && strings.HasPrefix(mediaType, "text/html")
}

// withhold takes a data call to another host for a tracker's, unless that host has answered the page with data.
func (p *Playback) withhold(address string, needed bool) {
	host := hostOf(address)
	if needed || host == p.site || slices.ContainsFunc(p.exchanges, func(e Exchange) bool { return len(e.Body) > 0 && !e.afterStep && hostOf(e.URL) == host }) {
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
func (p *Playback) find(method, address, body string) *Exchange {
	p.mu.Lock()
	defer p.mu.Unlock()
	similar := -1
	for i := range p.exchanges {
		e := &p.exchanges[i]
		if p.used[i] || e.afterStep || e.Method != method || e.URL != address || (e.Body == nil && e.Status/100 != 3 && e.Status != http.StatusNoContent) {
			continue
		}
		if string(e.RequestBody) == body {
			p.used[i] = true
			return e
		}
		if similar < 0 && p.session.StepsBegun() {
			similar = i
		}
	}
	if similar < 0 {
		return nil
	}
	p.used[similar] = true
	return &p.exchanges[similar]
}

func fulfilment(e *Exchange) pw.Ruling {
	headers := []any{}
	for name, values := range e.Header {
		for _, value := range values {
			if name != "Content-Encoding" && name != "Content-Length" && name != "Transfer-Encoding" {
				headers = append(headers, map[string]any{"name": name, "value": value})
			}
		}
	}
	return pw.Ruling{
		Command: "Fetch.fulfillRequest", Params: map[string]any{
			"responseCode": e.Status, "responseHeaders": headers, "body": base64.StdEncoding.EncodeToString(e.Body),
		},
	}
}
