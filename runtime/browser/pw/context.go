package pw

import (
	"context"
	"net/netip"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/chromedp/cdproto/network"
	"github.com/mxschmitt/playwright-go"

	"apimemcp/runtime/browser/backend"
	"apimemcp/runtime/chrome"
	"apimemcp/runtime/script"
	"apimemcp/runtime/web"
)

// Browser is a Chromium that Playwright drives.
type Browser struct{ playwright.Browser }

// NewContext returns a *Context.
func (b Browser) NewContext(access web.Access, observer backend.Observer) (backend.Context, error) {
	native, err := b.Browser.NewContext(ContextOptions(access))
	if err != nil {
		return nil, err
	}
	adopted, err := Adopt(native, observer)
	if err != nil {
		return nil, err
	}
	if err := adopted.(*Context).SetStorage(access.State.Origins); err != nil {
		adopted.Close()
		return nil, err
	}
	return adopted, nil
}

func (b Browser) Ping() error {
	session, err := b.NewBrowserCDPSession()
	if err != nil {
		return err
	}
	return session.Detach()
}

// ContextOptions present the visitor that every engine presents.
func ContextOptions(access web.Access) playwright.BrowserNewContextOptions {
	options := playwright.BrowserNewContextOptions{
		UserAgent:       new(chrome.UserAgent),
		Locale:          new(chrome.Locale),
		Viewport:        &playwright.Size{Width: chrome.ViewportWidth, Height: chrome.ViewportHeight},
		AcceptDownloads: new(false),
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

// Context is a context of Playwright's.
type Context struct {
	Native   playwright.BrowserContext
	observer backend.Observer
	// OutlivesFirstPage keeps the context until its last page is closed.
	OutlivesFirstPage atomic.Bool
	first             *Page
	isFilling         atomic.Bool

	mu       sync.Mutex
	rules    backend.Rules
	attached []*Page
	opened   []playwright.Page

	// These belong to Playwright's one dispatch goroutine. unplaced has the requests of pages that it has yet to announce.
	requests      map[playwright.Request]*backend.Request
	unplaced      []playwright.Request
	sharedWorkers []string
}

// Adopt opens the first page of a context, which it closes if that fails.
func Adopt(native playwright.BrowserContext, observer backend.Observer) (backend.Context, error) {
	c := &Context{Native: native, observer: observer, requests: map[playwright.Request]*backend.Request{}}
	if err := c.prepare(); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *Context) prepare() error {
	// Each run has one deadline of its own.
	c.Native.SetDefaultTimeout(0)
	if err := c.AddInitScript(script.InstallAgent); err != nil {
		return err
	}
	c.observe()
	page, err := c.Native.NewPage()
	if err != nil {
		return err
	}
	c.Native.OnPageClose(func(closed playwright.Page) {
		if len(c.Native.Pages()) == 0 || (closed == page && !c.OutlivesFirstPage.Load()) {
			c.observer.Lost(backend.ErrClosed)
		}
	})
	c.first, err = c.Attach(page)
	return err
}

func (c *Context) observe() {
	c.Native.OnPage(func(page playwright.Page) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.opened, c.unplaced = append(c.opened, page), slices.DeleteFunc(c.unplaced, c.place)
	})
	c.Native.OnRequest(func(native playwright.Request) {
		if c.isFilling.Load() {
			return
		}
		request := requestOf(native)
		if c.startsSharedWorker(request) {
			return
		}
		request.From, c.requests[native] = c.requests[native.RedirectedFrom()], request
		if !c.place(native) && request.LoadsPage() {
			c.unplaced = append(c.unplaced, native)
		}
		c.observer.Sent(request)
	})
	c.Native.OnResponse(func(native playwright.Response) {
		server := func() netip.Addr {
			if server, err := native.ServerAddr(); err == nil && server != nil {
				return backend.ParseAddr(server.IpAddress)
			}
			return netip.Addr{}
		}
		if request := c.requests[native.Request()]; request != nil {
			c.observer.Answered(&backend.Response{Request: request, Status: native.Status(), Header: HeaderOf(native), Server: server, Content: native.Body})
		}
	})
	ended := func(native playwright.Request) {
		if request := c.requests[native]; request != nil {
			c.observer.Ended(request, FailureOf(native))
		}
	}
	c.Native.OnRequestFinished(ended)
	c.Native.OnRequestFailed(ended)
	c.Native.OnDialog(func(dialog playwright.Dialog) {
		if answer := c.observer.Dialog(dialog.Type(), dialog.Message(), dialog.DefaultValue()); answer != nil && answer.Accept {
			_ = dialog.Accept(answer.Text)
		} else if answer != nil {
			_ = dialog.Dismiss()
		}
	})
}

// place reports whether the request's page is known.
func (c *Context) place(native playwright.Request) bool {
	frame := native.Frame()
	if frame == nil || frame.Page() == nil {
		return false
	}
	c.requests[native].Place(frame.Page())
	return true
}

// kinds has DevTools' spelling of the resource types that a run tells apart.
var kinds = map[string]network.ResourceType{
	"document": network.ResourceTypeDocument, "script": network.ResourceTypeScript, "ping": network.ResourceTypePing,
	"fetch": network.ResourceTypeFetch, "xhr": network.ResourceTypeXHR,
}

func requestOf(native playwright.Request) *backend.Request {
	body, _ := native.PostData()
	frame := native.Frame()
	return &backend.Request{
		Method: native.Method(), URL: native.URL(), Body: body, Accept: native.Headers()["accept"], Kind: kinds[native.ResourceType()],
		InMainFrame: LoadsPage(native) || (frame != nil && frame.ParentFrame() == nil),
	}
}

func (c *Context) Page() backend.Page { return c.first }

// Opened lists the pages in the order in which they opened.
func (c *Context) Opened() []playwright.Page {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.opened)
}

// CloseOthers leaves the first page, after which pages are numbered afresh.
func (c *Context) CloseOthers() {
	c.mu.Lock()
	others := c.opened[1:]
	c.opened = c.opened[:1:1]
	c.mu.Unlock()
	for _, page := range others {
		_ = page.Close()
	}
}

func (c *Context) AddInitScript(source string) error {
	return c.Native.AddInitScript(playwright.Script{Content: &source})
}

func (c *Context) OnConsole(log func(line string)) error {
	c.Native.OnConsole(func(message playwright.ConsoleMessage) { log(message.Text()) })
	return nil
}

func (c *Context) SetCookies(cookies []web.Cookie) error { return SetCookies(c.Native, cookies) }

func (c *Context) State(ctx context.Context) (web.State, error) { return ReadState(ctx, c.Native) }

func (c *Context) Close() { _ = c.Native.Close() }
