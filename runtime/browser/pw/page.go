package pw

import (
	"errors"
	"slices"
	"time"

	"github.com/mxschmitt/playwright-go"

	"apimemcp/runtime/browser/backend"
	"apimemcp/runtime/template"
)

// Page is a page of Playwright's, with a DevTools session of its own.
type Page struct {
	Native playwright.Page
	playwright.CDPSession
}

// Attach makes a page of the context one that a run can work in.
func (c *Context) Attach(native playwright.Page) (*Page, error) {
	native.OnCrash(func(playwright.Page) { c.observer.Lost(backend.ErrCrashed) })
	session, err := c.Native.NewCDPSession(native)
	if err != nil {
		return nil, err
	}
	page := &Page{native, session}
	c.mu.Lock()
	c.attached = append(c.attached, page)
	c.mu.Unlock()
	return page, errors.Join(Screen(session, c.currentRules), c.watchSharedWorkers(session))
}

// watchSharedWorkers keeps their scripts from being waited for. Playwright reports that a page has asked for one, but never that it has come.
func (c *Context) watchSharedWorkers(session playwright.CDPSession) error {
	session.On("Target.targetCreated", func(event map[string]any) {
		info, _ := event["targetInfo"].(map[string]any)
		address, _ := info["url"].(string)
		c.sharedWorkers = append(c.sharedWorkers, address)
		for _, request := range c.requests {
			if c.startsSharedWorker(request) {
				c.observer.Ended(request, "")
			}
		}
	})
	_, err := session.Send("Target.setDiscoverTargets", map[string]any{"discover": true, "filter": []any{map[string]any{"type": "shared_worker"}}})
	return err
}

func (c *Context) startsSharedWorker(request *backend.Request) bool {
	return request.IsScript() && slices.Contains(c.sharedWorkers, request.URL)
}

func (p *Page) ID() any { return p.Native }

func (p *Page) URL() string { return p.Native.URL() }

func (p *Page) GoTo(address string) error {
	switch err := GoTo(p.Native, address, playwright.PageGotoOptions{WaitUntil: playwright.WaitUntilStateDomcontentloaded}); {
	case isInterrupted(err):
		return nil
	case isDownload(err):
		return backend.ErrDownload
	default:
		return err
	}
}

func (p *Page) WaitForLoad(state template.Wait, limit time.Duration) (bool, error) {
	options := playwright.PageWaitForLoadStateOptions{State: new(playwright.LoadState(state))}
	if limit > 0 {
		options.Timeout = Milliseconds(limit)
	}
	err := p.Native.WaitForLoadState(options)
	if errors.Is(err, playwright.ErrTimeout) {
		return false, nil
	}
	return err == nil, err
}

func (p *Page) WaitFor(selector string) error {
	return p.Native.Locator(selector).First().WaitFor(playwright.LocatorWaitForOptions{State: playwright.WaitForSelectorStateAttached})
}

func (p *Page) EvaluateAll(selector, function string) (any, error) {
	return p.Native.Locator(selector).EvaluateAll(function)
}
