package connections

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"time"

	"github.com/mxschmitt/playwright-go"

	"apimemcp/runtime/browser"
	"apimemcp/runtime/browser/backend"
	"apimemcp/runtime/browser/pw"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/script"
	"apimemcp/runtime/template"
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
	if err := cmp.Or(pw.SetCookies(c.context, state.Cookies), pw.FillStorage(page, state.Origins)); err != nil {
		return fault.New(fault.BrowserUnavailable, "The saved sign-in could not be put into the window: %s.", pw.Summarize(err))
	}
	if err := pw.GoTo(page, address.String(), playwright.PageGotoOptions{WaitUntil: playwright.WaitUntilStateCommit}); err != nil {
		return fault.New(fault.Network, "Could not load %s: %s. Check the address and the network.", web.Show(address),
			cmp.Or(backend.NetError(err.Error()), "no answer"))
	}
	return nil
}

// AsksToSignIn reports whether no page of the domain is one that a person who is signed in would see.
func (c *chromium) AsksToSignIn(domain string) bool {
	ctx, cancel := context.WithTimeout(c.alive, backend.StoragePatience)
	defer cancel()
	asks, _ := pw.Await(ctx, func() (bool, error) {
		return !slices.ContainsFunc(c.context.Pages(), func(page playwright.Page) bool {
			shown, err := web.ParseURL(page.URL())
			if err != nil || !template.Covers(domain, shown.Hostname()) {
				return false
			}
			how, _ := page.Evaluate(script.SignedOutAsShown)
			return how != "form" && how != "offer"
		}), nil
	})
	return asks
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
