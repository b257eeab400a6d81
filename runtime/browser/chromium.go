package browser

import (
	"context"

	"github.com/mxschmitt/playwright-go"

	"apimemcp/runtime/web"
)

// chromium is one browser process and the tabs made ahead in it.
type chromium struct {
	fleet   *fleet
	browser playwright.Browser
	lean    bool
	// spares holds one channel for each tab that is ready or being made, oldest first.
	// A tab that could not be made arrives as nil.
	spares chan chan *tab
}

func newChromium(owner *fleet, browser playwright.Browser, lean bool, spares int) *chromium {
	return &chromium{fleet: owner, browser: browser, lean: lean, spares: make(chan chan *tab, spares)}
}

func (c *chromium) take(access web.Access) (*tab, error) {
	// A proxy and a login are fixed when a context is made, so spares cannot serve them.
	if access.Proxy == nil && access.Login == nil {
		select {
		case pending := <-c.spares:
			if spare := <-pending; spare != nil {
				if spare.alive.Err() == nil {
					return spare, nil
				}
				go spare.close()
			}
		default:
		}
	}
	return newTab(c, access)
}

// replenish makes spares, one at a time, until there are enough.
func (c *chromium) replenish() {
	for {
		pending := make(chan *tab, 1)
		select {
		case c.spares <- pending:
		default:
			return
		}
		spare, err := newTab(c, web.Access{})
		pending <- spare
		if err != nil {
			return
		}
	}
}

func (c *chromium) answers() bool {
	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
	defer cancel()
	_, err := await(ctx, func() (any, error) {
		session, err := c.browser.NewBrowserCDPSession()
		if err != nil {
			return nil, err
		}
		return nil, session.Detach()
	})
	return err == nil
}
