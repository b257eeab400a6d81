package pw

import (
	"cmp"
	"context"
	"slices"

	"github.com/mxschmitt/playwright-go"

	"apimemcp/runtime/browser/backend"
	"apimemcp/runtime/web"
)

// lastExpiry, the end of the year 9999, is the latest that Playwright accepts.
const lastExpiry = 253402300799

func SetCookies(holder playwright.BrowserContext, cookies []web.Cookie) error {
	var converted []playwright.OptionalCookie
	for _, cookie := range cookies {
		next := playwright.OptionalCookie{
			Name: cookie.Name, Value: cookie.Value, Domain: &cookie.Domain, Path: &cookie.Path, Secure: &cookie.Secure, HttpOnly: &cookie.HTTPOnly,
		}
		if cookie.Expires != 0 {
			next.Expires = new(min(cookie.Expires, lastExpiry))
		}
		if cookie.SameSite != "" {
			next.SameSite = new(playwright.SameSiteAttribute(cookie.SameSite))
		}
		if cookie.PartitionKey != "" {
			next.PartitionKey = &cookie.PartitionKey
		}
		converted = append(converted, next)
	}
	if converted == nil {
		return nil
	}
	return backend.ExplainCookies(holder.AddCookies(converted))
}

// FillStorage has a page visit a stand-in for each origin, and leaves it blank. Playwright's own storage state has no session storage.
func FillStorage(page playwright.Page, origins []web.Storage) error {
	if len(origins) == 0 {
		return nil
	}
	err := page.Route("**/*", func(route playwright.Route) {
		_ = route.Fulfill(playwright.RouteFulfillOptions{ContentType: new("text/html"), Body: "<title></title>"})
	})
	for _, storage := range origins {
		if err == nil {
			err = GoTo(page, storage.Origin)
		}
		if err == nil {
			_, err = page.Evaluate(backend.FillStorage(storage))
		}
	}
	return cmp.Or(err, GoTo(page, "about:blank"), page.UnrouteAll())
}

// SetStorage is FillStorage for the first page, unseen by the observer and by the page's history.
func (c *Context) SetStorage(origins []web.Storage) error {
	if len(origins) == 0 {
		return nil
	}
	c.isFilling.Store(true)
	defer c.isFilling.Store(false)
	if err := FillStorage(c.first.Native, origins); err != nil {
		return err
	}
	_, err := c.first.Send("Page.resetNavigationHistory", nil)
	return err
}

// ReadState returns all cookies, and the storage of the pages that are open.
func ReadState(ctx context.Context, holder playwright.BrowserContext) (state web.State, err error) {
	brief, cancel := context.WithTimeout(ctx, backend.StoragePatience)
	defer cancel()
	state.Origins, _ = Await(brief, func() ([]web.Storage, error) { return readStorage(holder), nil })
	state.Cookies, err = Await(ctx, func() ([]web.Cookie, error) { return readCookies(holder) })
	return state, err
}

func readCookies(holder playwright.BrowserContext) ([]web.Cookie, error) {
	held, err := holder.Cookies()
	var cookies []web.Cookie
	for _, cookie := range held {
		next := web.Cookie{
			Name: cookie.Name, Value: cookie.Value, Domain: cookie.Domain, Path: cookie.Path, Expires: max(cookie.Expires, 0), Secure: cookie.Secure,
			HTTPOnly: cookie.HttpOnly,
		}
		if cookie.SameSite != nil {
			next.SameSite = string(*cookie.SameSite)
		}
		if cookie.PartitionKey != nil {
			next.PartitionKey = *cookie.PartitionKey
		}
		cookies = append(cookies, next)
	}
	return cookies, err
}

// readStorage asks the pages themselves. Playwright's StorageState would open another page for
// each origin that was ever visited.
func readStorage(holder playwright.BrowserContext) []web.Storage {
	var origins []web.Storage
	for _, page := range holder.Pages() {
		if _, err := web.ParseURL(page.URL()); err == nil {
			value, _ := page.Evaluate(backend.ReadStorage)
			for _, storage := range backend.ParseStorage(value, page.URL()) {
				// Each tab has its own session storage, and a run gets one tab.
				if at := slices.IndexFunc(origins, func(other web.Storage) bool { return other.Origin == storage.Origin }); at < 0 {
					origins = append(origins, storage)
				} else if len(storage.TabItems) > len(origins[at].TabItems) {
					origins[at] = storage
				}
			}
		}
	}
	return origins
}
