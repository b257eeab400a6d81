package pw

import (
	"context"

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

// storageOption gives a new context the state's local storage, which cannot be added later.
func storageOption(state web.State) *playwright.OptionalStorageState {
	if len(state.Origins) == 0 {
		return nil
	}
	option := &playwright.OptionalStorageState{}
	for _, storage := range state.Origins {
		origin := playwright.Origin{Origin: storage.Origin}
		for _, item := range storage.Items {
			origin.LocalStorage = append(origin.LocalStorage, playwright.NameValue(item))
		}
		option.Origins = append(option.Origins, origin)
	}
	return option
}

// ReadState returns all cookies, and the local storage of the pages that are open.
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
			origins = append(origins, backend.ParseStorage(value, page.URL())...)
		}
	}
	return origins
}
