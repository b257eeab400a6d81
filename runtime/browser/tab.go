package browser

import (
	"context"
	"errors"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/mxschmitt/playwright-go"

	"apimemcp/runtime/browser/pw"
	"apimemcp/runtime/chrome"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/script"
	"apimemcp/runtime/web"
)

var (
	errCrashed = fault.New(fault.TooLarge, "The page crashed, most likely because it or the script ran out of memory.")
	errClosed  = errors.New("the page was closed")
	// errNavigated means that the document went away while it was being asked.
	errNavigated = errors.New("the page navigated")
)

// tab is a fresh context with one page, and those that it opens. It serves one run or one session.
type tab struct {
	chromium *chromium
	context  playwright.BrowserContext
	first    *pane
	// inFront is the pane that the run is working in.
	inFront atomic.Pointer[pane]
	// alive ends, with the reason, when a page that we use crashes or the first one closes.
	alive  context.Context
	end    context.CancelCauseFunc
	events *events
	// free gives back its place in the pool.
	free func()
}

// pane is one of a run's pages: what a person would call a tab.
type pane struct {
	page playwright.Page
	// devtools evaluates scripts. Unlike Page.Evaluate it does not go through the page's
	// eval, and needs no helper script injected into each document.
	devtools playwright.CDPSession
	// size is the one that a session last gave it.
	size playwright.Size
}

func (t *tab) front() *pane {
	return t.inFront.Load()
}

func newTab(owner *chromium, access web.Access) (*tab, error) {
	browserContext, err := owner.browser.NewContext(contextOptions(access))
	if err != nil {
		return nil, err
	}
	return tabIn(owner, browserContext)
}

func tabIn(owner *chromium, browserContext playwright.BrowserContext) (*tab, error) {
	opened := &tab{chromium: owner, context: browserContext}
	opened.alive, opened.end = context.WithCancelCause(context.Background())
	if err := opened.prepare(); err != nil {
		opened.close()
		return nil, err
	}
	return opened, nil
}

func contextOptions(access web.Access) playwright.BrowserNewContextOptions {
	options := playwright.BrowserNewContextOptions{
		UserAgent:       new(chrome.UserAgent),
		Locale:          new(chrome.Locale),
		Viewport:        &playwright.Size{Width: chrome.ViewportWidth, Height: chrome.ViewportHeight},
		AcceptDownloads: new(false),
		StorageState:    pw.StorageOption(access.State),
	}
	if proxy := access.Proxy; proxy != nil {
		options.Proxy = &playwright.Proxy{Server: web.Origin(proxy), Bypass: new(chrome.ProxyEverything)}
		if proxy.User != nil {
			options.Proxy.Username, options.Proxy.Password = new(proxy.User.Username()), new(password(proxy.User))
		}
	} else if access.Direct {
		// Playwright can only say "no proxy" by naming one that everything bypasses.
		options.Proxy = &playwright.Proxy{Server: "http://unused.invalid", Bypass: new("*")}
	}
	if login := access.Login; login != nil {
		options.HttpCredentials = &playwright.HttpCredentials{Username: login.Username(), Password: password(login), Origin: new(web.Origin(access.Site))}
	}
	return options
}

func password(user *url.Userinfo) string {
	text, _ := user.Password()
	return text
}

func (t *tab) prepare() error {
	// Each run has one deadline of its own.
	t.context.SetDefaultTimeout(0)
	if err := t.context.AddInitScript(playwright.Script{Content: &script.InstallAgent}); err != nil {
		return err
	}
	t.events = watch(t.context)
	t.context.OnRequestFailed(t.noticeCutPage)
	page, err := t.context.NewPage()
	if err != nil {
		return err
	}
	t.context.OnPageClose(func(closed playwright.Page) {
		if len(t.context.Pages()) == 0 || (closed == page && !t.events.attended.Load()) {
			t.end(errClosed)
		}
	})
	t.first, err = t.attach(page)
	t.inFront.Store(t.first)
	return err
}

func (t *tab) attach(page playwright.Page) (*pane, error) {
	page.OnCrash(func(playwright.Page) { t.end(errCrashed) })
	devtools, err := t.context.NewCDPSession(page)
	if err != nil {
		return nil, err
	}
	attached := &pane{page: page, devtools: devtools}
	if t.chromium.lean {
		return attached, screen(devtools, "Media")
	}
	return attached, screen(devtools)
}

// lastHop is the latest response of the main frame in front, or nil.
func (t *tab) lastHop() playwright.Response {
	return t.events.lastHop(t.front().page)
}

func (t *tab) close() {
	defer t.end(errClosed)
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	_, _ = pw.Await(ctx, func() (any, error) { return nil, t.context.Close() })
}

// refresh passes on what the site changed since the tab was given the login as before. A run
// that failed or was cancelled may have used up a token too, so this has a deadline of its own.
func (t *tab) refresh(kept *web.Kept, before web.State) {
	ctx, cancel := context.WithTimeout(t.chromium.alive, probeTimeout)
	defer cancel()
	if after, err := pw.ReadState(ctx, t.context); err == nil {
		kept.Refresh(before, after)
	}
}
