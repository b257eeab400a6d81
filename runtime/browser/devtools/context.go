package devtools

import (
	"context"
	"sync"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/inspector"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"

	"apimemcp/runtime/browser/backend"
	"apimemcp/runtime/chrome"
	"apimemcp/runtime/web"
)

// browserContext is what lasts from one Visit to the next.
type browserContext struct {
	browser *Browser
	id      cdp.BrowserContextID
	access  web.Access

	// mu guards what follows, and all that events change in the visit and the targets.
	mu      sync.Mutex
	visit   *Visit
	cache   *cache
	targets map[*attachedTarget]bool
	// page is nil while one is being opened, and setUp waits for the commands that prepare it.
	page  *attachedTarget
	setUp []pending
	// changed is closed, and replaced, by each event.
	changed chan struct{}
}

// NewContext returns a *Visit.
func (b *Browser) NewContext(access web.Access, observer backend.Observer) (backend.Context, error) {
	ctx, params := context.Background(), target.CreateBrowserContextParams{}
	if access.Proxy != nil {
		params.ProxyServer, params.ProxyBypassList = web.Origin(access.Proxy), chrome.ProxyEverything
	} else if access.Direct {
		params.ProxyServer = "direct://"
	}
	made, err := call(ctx, b.root, target.CreateBrowserContext, params)
	if err != nil {
		return nil, err
	}
	c := &browserContext{browser: b, id: made.BrowserContextID, access: access, targets: map[*attachedTarget]bool{}, changed: make(chan struct{})}
	c.cache, c.visit = newCache(access), newVisit(c, observer)
	b.contexts.Store(c.id, c)
	v := c.visit
	noDownloads := browser.SetDownloadBehaviorParams{Behavior: browser.SetDownloadBehaviorBehaviorDeny, BrowserContextID: c.id}
	if err = all(send(ctx, b.root, browser.SetDownloadBehavior, noDownloads), func() error { return c.openPage(ctx) }); err == nil {
		err = v.SetStorage(access.State.Origins)
	}
	if err != nil {
		v.Close()
		return nil, err
	}
	return v, nil
}

func (c *browserContext) openPage(ctx context.Context) error {
	if _, err := call(ctx, c.browser.root, target.CreateTarget, target.CreateTargetParams{URL: blank, BrowserContextID: c.id}); err != nil {
		return err
	}
	if err := c.await(ctx, func() bool { return c.page != nil }); err != nil {
		return err
	}
	return all(c.setUp...)
}

// adopt sets up a new target before it runs.
func (c *browserContext) adopt(t *attachedTarget) {
	c.change(func() {
		c.targets[t] = true
		commands := append(t.setUp(), c.visit.intercept(context.Background(), t))
		if c.page == nil && t.info.Type == pageTarget && t.info.OpenerID == "" {
			c.page, c.setUp, t.url = t, commands, blank
		} else {
			// What a worker or a frame takes from the cache is not worth confirming.
			post(t.session, network.SetCacheDisabled, network.SetCacheDisabledParams{CacheDisabled: c.cache.isUsed()})
			go func() { _ = all(commands...) }()
		}
		t.resume()
	})
}

// forget also drops the target's children, of whose end Chromium then says nothing.
func (c *browserContext) forget(gone *attachedTarget) {
	c.change(func() {
		for t := range c.targets {
			for up := t; up != nil; up = up.parent {
				if up == gone {
					t.detach(errDetached)
					delete(c.targets, t)
					c.browser.targets.Delete(t.id)
				}
			}
		}
		// Nothing is heard of what its documents send as they unload.
		if gone.hasDocuments() && !c.visit.offline {
			c.visit.marks.isIndelible = true
		}
		if gone == c.page {
			c.visit.observer.Lost(backend.ErrClosed)
		}
	})
}

func (c *browserContext) handle(t *attachedTarget, m *message) {
	c.change(func() {
		v := c.visit
		v.onNetwork(t, m)
		v.onFetch(t, m)
		v.onConsole(m)
		t.onPage(m)
		v.noteFrames(t, m)
		when(m, page.JavascriptDialogOpening, func(e *page.EventJavascriptDialogOpening) {
			if answer := v.observer.Dialog(string(e.Type), e.Message, e.DefaultPrompt); answer != nil {
				post(t.session, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: answer.Accept, PromptText: answer.Text})
			}
		})
		if m.Method == inspector.TargetCrashed.Method && t == c.page {
			v.observer.Lost(backend.ErrCrashed)
			t.detach(backend.ErrCrashed)
		}
	})
}

func (c *browserContext) change(apply func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	apply()
	close(c.changed)
	c.changed = make(chan struct{})
}

// await returns once a condition, which is tested under the lock, holds.
func (c *browserContext) await(ctx context.Context, holds func() bool) error {
	for {
		c.mu.Lock()
		done, changed := holds(), c.changed
		c.mu.Unlock()
		if done {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-c.browser.Alive().Done():
			return errDisconnected
		}
	}
}

func (c *browserContext) close() {
	_ = send(context.Background(), c.browser.root, target.DisposeBrowserContext, target.DisposeBrowserContextParams{BrowserContextID: c.id})()
	c.browser.contexts.Delete(c.id)
	c.cache.close()
}
