package connections

import (
	"cmp"
	"context"
	"net/url"
	"time"

	"github.com/mxschmitt/playwright-go"

	"apimemcp/runtime/browser"
	"apimemcp/runtime/browser/backend"
	"apimemcp/runtime/browser/pw"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/web"
)

// answerTimeout is how long a live Chromium may take on a busy machine.
const answerTimeout = 10 * time.Second

// chromium is the visible browser in which a person signs in.
type chromium struct {
	// Loaded receives after a page has loaded, which is when a sign-in takes effect.
	Loaded chan struct{}

	stop    func()
	context playwright.BrowserContext
	alive   context.Context
}

// openChromium shows address in the profile at dir, after putting state into it.
func openChromium(ctx context.Context, options browser.Options, dir string, state web.State, address *url.URL) (*chromium, error) {
	if err := (web.Trail{}).AdmitURL(address); err != nil {
		return nil, err
	}
	held, stop, err := browser.LaunchWindow(ctx, options, dir)
	if err != nil {
		return nil, err
	}
	alive, end := context.WithCancel(context.Background())
	c := &chromium{Loaded: make(chan struct{}, 1), stop: stop, context: held, alive: alive}
	held.OnClose(func(playwright.BrowserContext) { end() })
	// With no listener Playwright dismisses dialogs, which here are the person's to answer.
	held.OnDialog(func(playwright.Dialog) {})
	held.OnPage(c.follow)
	if _, err := pw.Await(ctx, func() (any, error) { return nil, c.show(state, address) }); err != nil {
		stop()
		return nil, err
	}
	return c, nil
}

func (c *chromium) follow(page playwright.Page) {
	page.OnDOMContentLoaded(func(playwright.Page) {
		select {
		case c.Loaded <- struct{}{}:
		default:
		}
	})
}

func (c *chromium) show(state web.State, address *url.URL) error {
	pages := c.context.Pages()
	if len(pages) == 0 {
		return fault.New(fault.Cancelled, "The window was closed as it opened.")
	}
	page := pages[0]
	c.follow(page)
	if err := cmp.Or(pw.SetCookies(c.context, state.Cookies), restoreStorage(page, state.Origins)); err != nil {
		return fault.New(fault.BrowserUnavailable, "The saved sign-in could not be put into the window: %s.", pw.Summarize(err))
	}
	if err := pw.GoTo(page, address.String(), playwright.PageGotoOptions{WaitUntil: playwright.WaitUntilStateCommit}); err != nil {
		return fault.New(fault.Network, "Could not load %s: %s. Check the address and the network.", web.Show(address), cmp.Or(backend.NetError(err.Error()), "no answer"))
	}
	return nil
}

// restoreStorage visits a blank stand-in for each origin, since a profile takes no storage state.
func restoreStorage(page playwright.Page, origins []web.Storage) error {
	err := page.Route("**/*", func(route playwright.Route) {
		_ = route.Fulfill(playwright.RouteFulfillOptions{ContentType: new("text/html"), Body: "<title></title>"})
	})
	for _, storage := range origins {
		if err == nil {
			err = pw.GoTo(page, storage.Origin)
		}
		if err == nil {
			_, err = page.Evaluate("(items) => JSON.parse(items)?.forEach(({name, value}) => localStorage.setItem(name, value))", pw.Literal(storage.Items))
		}
	}
	return cmp.Or(err, page.UnrouteAll())
}

// State returns what the window holds now. It fails once the window is closed.
func (c *chromium) State() (web.State, error) {
	ctx, cancel := context.WithTimeout(c.alive, answerTimeout)
	defer cancel()
	return pw.ReadState(ctx, c.context)
}

// Closed is closed once the person has closed the window.
func (c *chromium) Closed() <-chan struct{} { return c.alive.Done() }

// Close returns when Chromium has let go of the profile.
func (c *chromium) Close() {
	ctx, cancel := context.WithTimeout(c.alive, answerTimeout)
	defer cancel()
	_, _ = pw.Await(ctx, func() (any, error) { return nil, c.context.Close() })
	c.stop()
}
