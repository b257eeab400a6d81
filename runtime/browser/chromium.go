package browser

import (
	"context"

	"apimemcp/runtime/browser/backend"
	"apimemcp/runtime/browser/pw"
	"apimemcp/runtime/web"
)

// chromium is one browser process, and the tabs that wait in it.
type chromium struct {
	processes      *processGroup
	browser        backend.Browser
	launched       Launched
	lean, windowed bool
	// spares holds one channel for each new tab that is ready or being made, oldest first.
	spares chan chan made
	warm   warmTabs
	// alive ends, by lose, when the browser is gone.
	alive context.Context
	lose  func()
}

func newChromium(owner *processGroup, browser backend.Browser, kind mode) *chromium {
	spares := owner.options.Spares
	if kind.display == inWindow || kind.confined {
		spares = 0
	}
	alive, end := context.WithCancelCause(context.Background())
	return &chromium{
		processes: owner, browser: browser, alive: alive, lose: func() { end(errLost) },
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
	opened, err := pw.Await(c.alive, func() (*tab, error) {
		return newTab(c, func(observer backend.Observer) (backend.Context, error) {
			return c.browser.NewContext(access, observer)
		})
	})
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
	_, err := pw.Await(ctx, func() (any, error) { return nil, c.browser.Ping() })
	return err == nil
}
