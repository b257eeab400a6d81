package browser

import (
	"context"

	"github.com/mxschmitt/playwright-go"

	"apimemcp/runtime/browser/pw"
	"apimemcp/runtime/web"
)

// chromium is one browser process and the tabs made ahead in it.
type chromium struct {
	processes      *processGroup
	browser        playwright.Browser
	lean, windowed bool
	// spares holds one channel for each tab that is ready or being made, oldest first.
	spares chan chan made
	// alive ends when Playwright reports the browser gone.
	alive context.Context
}

func newChromium(owner *processGroup, browser playwright.Browser, kind mode, spares int) *chromium {
	alive, end := context.WithCancelCause(context.Background())
	browser.OnDisconnected(func(playwright.Browser) { end(errLost) })
	return &chromium{
		processes: owner, browser: browser, alive: alive,
		lean: kind.display == withoutImages, windowed: kind.display == inWindow, spares: make(chan chan made, spares),
	}
}

// made is a tab, or why there is none.
type made struct {
	tab *tab
	err error
}

// start makes a tab and delivers it.
func (c *chromium) start(access web.Access, pending chan<- made) error {
	// A call that is under way when Chromium dies may never return.
	opened, err := pw.Await(c.alive, func() (*tab, error) { return newTab(c, access) })
	pending <- made{opened, err}
	return err
}

func (c *chromium) take(ctx context.Context, access web.Access) (*tab, error) {
	var pending chan made
	// A proxy, a login and local storage are fixed when a context is made, so spares cannot serve them.
	if access.Proxy == nil && !access.Direct && access.Login == nil && len(access.State.Origins) == 0 {
		select {
		case pending = <-c.spares:
		default:
		}
	}
	isSpare := pending != nil
	if !isSpare {
		pending = make(chan made, 1)
		go func() { _ = c.start(access, pending) }()
	}
	select {
	case next := <-pending:
		if !isSpare || (next.err == nil && next.tab.alive.Err() == nil) {
			return next.tab, next.err
		}
		go next.discard()
		return c.take(ctx, access)
	case <-ctx.Done():
		go func() { (<-pending).discard() }()
		return nil, context.Cause(ctx)
	}
}

func (m made) discard() {
	if m.tab != nil {
		m.tab.close()
	}
}

// replenish makes spares, one at a time, until there are enough.
func (c *chromium) replenish() {
	for {
		pending := make(chan made, 1)
		select {
		case c.spares <- pending:
		default:
			return
		}
		if c.start(web.Access{}, pending) != nil {
			return
		}
	}
}

func (c *chromium) answers() bool {
	ctx, cancel := context.WithTimeout(c.alive, probeTimeout)
	defer cancel()
	_, err := pw.Await(ctx, func() (any, error) {
		session, err := c.browser.NewBrowserCDPSession()
		if err != nil {
			return nil, err
		}
		return nil, session.Detach()
	})
	return err == nil
}
