package browser

import (
	"cmp"
	"context"
	"net/url"

	"github.com/mxschmitt/playwright-go"

	"apimemcp/runtime/chrome"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/web"
)

// Window is a visible Chromium in which a person signs in. It has a driver of its own, so it
// outlasts a pool's idle spells and crashes.
type Window struct {
	// Loaded receives after a page has loaded, which is when a sign-in takes effect.
	Loaded chan struct{}

	fleet   fleet
	context playwright.BrowserContext
	alive   context.Context
}

// OpenWindow shows address in the profile at dir, after putting state into it.
func OpenWindow(ctx context.Context, options Options, dir string, state web.State, address *url.URL) (*Window, error) {
	executable, err := chrome.FindWindowed(options.Executable)
	if err = cmp.Or(err, (web.Trail{}).AdmitURL(address)); err != nil {
		return nil, err
	}
	w := &Window{Loaded: make(chan struct{}, 1)}
	_, err = await(ctx, func() (any, error) {
		if err := w.launch(options, executable, dir); err != nil {
			return nil, err
		}
		return nil, w.show(state, address)
	})
	if err != nil {
		w.fleet.stop()
		return nil, err
	}
	return w, nil
}

func (w *Window) launch(options Options, executable, dir string) error {
	running, err := w.fleet.startDriver(options)
	if err != nil {
		return err
	}
	launch := profileOptions(executable, mode{display: inWindow}, web.Access{})
	launch.Viewport, launch.NoViewport = nil, new(true)
	if w.context, err = running.Chromium.LaunchPersistentContext(dir, launch); err != nil {
		return explainLaunch(err)
	}
	alive, end := context.WithCancel(context.Background())
	w.alive = alive
	w.context.OnClose(func(playwright.BrowserContext) { end() })
	// With no listener Playwright dismisses dialogs, which here are the person's to answer.
	w.context.OnDialog(func(playwright.Dialog) {})
	w.context.OnPage(w.follow)
	return nil
}

func (w *Window) follow(page playwright.Page) {
	page.OnDOMContentLoaded(func(playwright.Page) {
		select {
		case w.Loaded <- struct{}{}:
		default:
		}
	})
}

func (w *Window) show(state web.State, address *url.URL) error {
	pages := w.context.Pages()
	if len(pages) == 0 {
		return fault.New(fault.Cancelled, "The window was closed as it opened.")
	}
	page := pages[0]
	w.follow(page)
	if err := cmp.Or(setCookies(w.context, state.Cookies), restoreStorage(page, state.Origins)); err != nil {
		return fault.New(fault.BrowserUnavailable, "The saved sign-in could not be put into the window: %s.", summarize(err))
	}
	if err := goTo(page, address.String(), playwright.PageGotoOptions{WaitUntil: playwright.WaitUntilStateCommit}); err != nil {
		return fault.New(fault.Network, "Could not load %s: %s. Check the address and the network.", web.Show(address), cmp.Or(networkError.FindString(err.Error()), "no answer"))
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
			err = goTo(page, storage.Origin)
		}
		if err == nil {
			_, err = page.Evaluate("(items) => JSON.parse(items)?.forEach(({name, value}) => localStorage.setItem(name, value))", literal(storage.Items))
		}
	}
	return cmp.Or(err, page.UnrouteAll())
}

// State returns what the window holds now. It fails once the window is closed.
func (w *Window) State() (web.State, error) {
	ctx, cancel := context.WithTimeout(w.alive, 2*probeTimeout)
	defer cancel()
	return readState(ctx, w.context)
}

// Closed is closed once the person has closed the window.
func (w *Window) Closed() <-chan struct{} { return w.alive.Done() }

// Close returns when Chromium has let go of the profile.
func (w *Window) Close() {
	ctx, cancel := context.WithTimeout(w.alive, 2*probeTimeout)
	defer cancel()
	_, _ = await(ctx, func() (any, error) { return nil, w.context.Close() })
	w.fleet.stop()
}
