package devtools

import (
	"context"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/storage"

	"apimemcp/runtime/browser/backend"
	"apimemcp/runtime/web"
)

func (v *Visit) SetCookies(cookies []web.Cookie) error {
	if len(cookies) == 0 {
		return nil
	}
	v.change(func() { v.cookies = cookies })
	params := storage.SetCookiesParams{BrowserContextID: v.id}
	for _, cookie := range cookies {
		next := &network.CookieParam{
			Name: cookie.Name, Value: cookie.Value, Domain: cookie.Domain, Path: cookie.Path, Secure: cookie.Secure, HTTPOnly: cookie.HTTPOnly,
			SameSite: network.CookieSameSite(cookie.SameSite), Expires: cdp.TimeSinceEpoch(cookie.Expires),
		}
		if cookie.PartitionKey != "" {
			next.PartitionKey = &network.CookiePartitionKey{TopLevelSite: cookie.PartitionKey, HasCrossSiteAncestor: true}
		}
		params.Cookies = append(params.Cookies, next)
	}
	return backend.ExplainCookies(send(v.ctx, v.browser.root, storage.SetCookies, params)())
}

func (v *Visit) readCookies(ctx context.Context) (cookies []web.Cookie, err error) {
	held, err := call(ctx, v.browser.root, storage.GetCookies, storage.GetCookiesParams{BrowserContextID: v.id})
	for _, cookie := range held.Cookies {
		next := web.Cookie{
			Name: cookie.Name, Value: cookie.Value, Domain: cookie.Domain, Path: cookie.Path, Expires: max(cookie.Expires, 0), Secure: cookie.Secure,
			HTTPOnly: cookie.HTTPOnly, SameSite: string(cookie.SameSite),
		}
		if cookie.PartitionKey != nil {
			next.PartitionKey = cookie.PartitionKey.TopLevelSite
		}
		cookies = append(cookies, next)
	}
	return cookies, err
}

func (v *Visit) State(ctx context.Context) (state web.State, err error) {
	brief, cancel := context.WithTimeout(ctx, backend.StoragePatience)
	defer cancel()
	shown := &visitedPage{brief, v, v.firstPage()}
	value, _ := shown.evaluate(backend.ReadStorage)
	state.Origins = backend.ParseStorage(value, shown.URL())
	state.Cookies, err = v.readCookies(ctx)
	return state, err
}

// SetStorage fills the storage of origins, before the run has loaded a page.
func (v *Visit) SetStorage(origins []web.Storage) error {
	if len(origins) == 0 {
		return nil
	}
	if err := v.reconsider(v.ctx, func() { v.offline = true }); err != nil {
		return err
	}
	shown := &visitedPage{v.ctx, v, v.firstPage()}
	for _, held := range origins {
		if err := shown.GoTo(held.Origin); err != nil {
			return err
		}
		if _, err := shown.evaluate(backend.FillStorage(held)); err != nil {
			return err
		}
	}
	if err := shown.leave(); err != nil {
		return err
	}
	return v.reconsider(v.ctx, func() { v.offline = false })
}

// leave makes the page blank, with no history.
func (p *visitedPage) leave() error {
	if err := p.GoTo(blank); err != nil {
		return err
	}
	return send(p.ctx, p.target.session, page.ResetNavigationHistory, cdp.Empty{})()
}
