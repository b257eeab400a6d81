package traffic

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mxschmitt/playwright-go"

	"apimemcp/runtime/browser"
	"apimemcp/runtime/browser/pw"
)

// networkQuiet is how long the network must rest to count as idle, as in Playwright and Puppeteer.
const networkQuiet = 500 * time.Millisecond

// WaitForNetwork reports whether, within the limit, there came half a second with at most so many requests open.
func (m *Monitor) WaitForNetwork(ctx context.Context, open int, limit time.Duration) (bool, error) {
	// An abandoned call may still be running when WithPage returns.
	var rested atomic.Bool
	err := m.session.WithPage(ctx, func(ctx context.Context, _ playwright.Page) error {
		ok, err := pw.Poll(ctx, limit, func() (bool, error) { return m.restedWith(open) >= networkQuiet, nil })
		rested.Store(ok)
		return err
	})
	return err == nil && rested.Load(), err
}

// Requests sums up those of a session's pages.
type Requests struct {
	Sent, Open int
	// Framed is set once a frame of the latest page has been served a document, and Scripted once a script has come.
	Framed, Scripted bool
}

// Requests returns them as they stand.
func (m *Monitor) Requests() Requests {
	m.mu.Lock()
	defer m.mu.Unlock()
	return Requests{Sent: m.sent, Open: len(m.open), Framed: m.framed, Scripted: m.scripted}
}

// Monitor counts the requests of the session that has its Attach as a hook.
type Monitor struct {
	session *browser.Session

	mu               sync.Mutex
	sent             int
	framed, scripted bool
	open             map[playwright.Request]bool
	// fell holds, for each number of requests, when there were last more than that.
	fell map[int]time.Time
	// began is when the page was asked for.
	began time.Time
}

// Attach is a browser.Hook.
func (m *Monitor) Attach(s *browser.Session, page playwright.Page) error {
	m.session, m.open, m.fell = s, map[playwright.Request]bool{}, map[int]time.Time{}
	browserContext := page.Context()
	browserContext.OnRequest(func(request playwright.Request) {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.sent++
		// The requests of a document that is left are not always reported as ended.
		if pw.LoadsPage(request) {
			clear(m.open)
			m.began, m.framed, m.scripted = time.Now(), false, false
		}
		if kind := request.ResourceType(); kind != "eventsource" && kind != "media" {
			m.open[request] = true
		}
	})
	browserContext.OnResponse(func(response playwright.Response) {
		m.mu.Lock()
		defer m.mu.Unlock()
		request := response.Request()
		m.scripted = m.scripted || request.ResourceType() == "script"
		m.framed = m.framed || (request.IsNavigationRequest() && !pw.LoadsPage(request))
	})
	ended := func(request playwright.Request) {
		m.mu.Lock()
		defer m.mu.Unlock()
		if m.open[request] {
			delete(m.open, request)
			m.fell[len(m.open)] = time.Now()
		}
	}
	browserContext.OnRequestFinished(ended)
	browserContext.OnRequestFailed(ended)
	return nil
}

// restedWith is how long there have been at most so many requests open.
func (m *Monitor) restedWith(most int) time.Duration {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.open) > most {
		return 0
	}
	return min(time.Since(m.fell[most]), time.Since(m.began))
}
