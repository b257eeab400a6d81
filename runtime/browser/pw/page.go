package pw

import (
	"errors"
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
	return page, Screen(session, c.currentRules)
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
