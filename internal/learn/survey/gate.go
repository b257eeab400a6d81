package survey

import (
	"context"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/mxschmitt/playwright-go"

	"apimemcp/compiler/har"
	"apimemcp/compiler/site"
	"apimemcp/compiler/words"
	"apimemcp/internal/traffic"
	"apimemcp/runtime/browser/pw"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/template"
)

// Browser is a session that changes nothing. It sends GET and HEAD, and the POSTs by which a page's scripts evidently read.
type Browser struct {
	*engine.Session
	traffic traffic.Recorder
	// isMuted connects no WebSocket, over which a click could write. hasSocket is set if a worker opens one all the same.
	isMuted, hasSocket atomic.Bool

	mu sync.Mutex
	// withheld is not nil during a rehearsal, and has what the page tried to send.
	withheld []site.Write
}

// NewBrowser takes a session that sends only GET and HEAD.
func NewBrowser(ctx context.Context, session *engine.Session) (*Browser, error) {
	b := &Browser{Session: session}
	// The latest route is asked first.
	err := session.WithPage(ctx, func(_ context.Context, page playwright.Page) error { return page.Context().Route("**/*", b.admit) })
	if err != nil {
		session.Close()
	}
	return b, err
}

func (b *Browser) admit(route playwright.Route) {
	request := route.Request()
	target, _ := url.Parse(request.URL())
	body, _ := request.PostDataBuffer()
	made := template.Call{Method: request.Method(), JSON: body}
	isCall := pw.IsDataCall(request) && target != nil && (pw.IsRead(request) || request.Method() == http.MethodPost)
	isFile := pw.IsRead(request) && slices.Contains([]string{"script", "stylesheet", "font"}, request.ResourceType())
	switch {
	case isCall && (words.NamesSessionCall(target.Path) || (pw.IsRead(request) && words.NamesCheck(target.Path))):
		_ = route.Continue()
	case !isFile && b.withhold(site.Write{Method: request.Method(), URL: request.URL(), Body: body, IsCall: pw.IsDataCall(request)}):
		// Unlike other reasons, this leaves the page in place.
		_ = route.Abort("aborted")
	case isCall && (!made.MayWrite() || (made.GraphQL() == nil && words.NamesRead(target.Path))):
		_ = route.Continue()
	default:
		_ = route.Fallback()
	}
}

func (b *Browser) withhold(request site.Write) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.withheld != nil {
		b.withheld = append(b.withheld, request)
	}
	return b.withheld != nil
}

// calls are those that the page's scripts have made since it was last asked.
func (b *Browser) calls(ctx context.Context) []har.Exchange {
	exchanges, _ := b.traffic.Take(ctx) // Without them the page is read as it is shown.
	return traffic.Recording(slices.DeleteFunc(exchanges, func(e traffic.Exchange) bool { return e.Kind != "fetch" && e.Kind != "xhr" })).Exchanges
}

// rehearse withholds even a GET while act runs, unless it is for a file, a token or a check. act can ask what the page has tried to send since it last asked.
func (b *Browser) rehearse(ctx context.Context, act func(attempts func() []site.Write)) {
	replace := func(next []site.Write) (before []site.Write) {
		b.mu.Lock()
		defer b.mu.Unlock()
		before, b.withheld = b.withheld, next
		return before
	}
	replace([]site.Write{})
	act(func() []site.Write { return replace([]site.Write{}) })
	// The page may try again, so it must be gone first.
	if b.Blank(ctx) == nil {
		replace(nil)
	} else {
		b.Close()
	}
}

// whileMuted holds for the pages that act loads, once the sockets are watched.
func (b *Browser) whileMuted(act func()) {
	b.isMuted.Store(true)
	defer b.isMuted.Store(false)
	act()
}

func (b *Browser) watchSockets(ctx context.Context) error {
	return b.WithPage(ctx, func(_ context.Context, page playwright.Page) error {
		page.OnWebSocket(func(playwright.WebSocket) { b.hasSocket.Store(b.hasSocket.Load() || b.isMuted.Load()) })
		return page.Context().RouteWebSocket(regexp.MustCompile(""), func(socket playwright.WebSocketRoute) {
			if !b.isMuted.Load() {
				_, _ = socket.ConnectToServer()
			}
		})
	})
}
