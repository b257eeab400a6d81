package devtools

import (
	"cmp"
	"context"
	"io"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"apimemcp/runtime/browser/backend"
	"apimemcp/runtime/chrome"
	"apimemcp/runtime/web"
)

// checkTimeout is how long a site may take to confirm an asset.
const checkTimeout = 3 * time.Second

// check is a request for an asset that a page took from the cache, with all by which the site could choose another answer.
type check struct {
	url, etag, modified string
	// content, if set, must be that of the whole answer. Otherwise the request is conditional.
	content                 digest
	cookie, referer, origin string
	// server is where Chromium got the asset. A check goes nowhere else, so it needs no name resolved and obeys the network policy.
	server netip.AddrPort
}

func (c check) comparesContent() bool { return c.content != digest{} }

// checks are those of one run.
type checks struct {
	// confirmed has the result of each that was begun.
	confirmed map[check]func() bool
	// needed are those for assets that the page did use, and open counts the ones among them that have no result.
	needed            []check
	open              int
	isStale, isClosed bool
	readingCookies    *singleflight.Group
}

func newChecks() checks {
	return checks{confirmed: map[check]func() bool{}, readingCookies: &singleflight.Group{}}
}

// checkAhead begins, beside the request for a run's first page, the checks that the last run needed. Those of scripts
// that may hold data wait for the page's answer, as a new browser's requests would, since that may be what changes them.
func (v *Visit) checkAhead(isAnswered bool) {
	address := v.uses.page
	for _, expected := range v.cache.expected {
		if expected.comparesContent() != isAnswered {
			continue
		}
		if expected.referer == v.cache.lastPage {
			expected.referer = address
		}
		// Cookies that the page sets cannot be foreseen.
		if expected.cookie == web.CookieHeader(v.cookies, expected.url, address) && v.cache.held[expected.url] == confirm {
			go v.begun(expected)()
		}
	}
}

// begun makes each check once in a run.
func (v *Visit) begun(c check) (confirmed func() bool) {
	if v.uses.confirmed[c] == nil {
		added := v.rules.HeaderFor(c.url)
		v.uses.confirmed[c] = sync.OnceValue(func() bool { return v.cache.confirms(c, added) })
	}
	return v.uses.confirmed[c]
}

// checkUse has the run given up if the site does not confirm what the page has just taken from the cache.
func (v *Visit) checkUse(x *exchange) {
	if v.uses.isClosed || v.offline {
		return
	}
	sent, got, page := backend.HeaderOf(x.header), backend.HeaderOf(x.response.Headers), x.target.top().url
	c := check{
		url: x.URL, content: v.cache.digests[x.URL], referer: sent.Get("Referer"), origin: sent.Get("Origin"),
		server: netip.AddrPortFrom(backend.ParseAddr(x.response.RemoteIPAddress), uint16(x.response.RemotePort)),
	}
	canConfirm := c.comparesContent()
	if !canConfirm {
		c.etag, c.modified, canConfirm = got.Get("ETag"), got.Get("Last-Modified"), v.cache.held[x.URL] != refetch && hasStrongValidator(got)
	}
	v.uses.open++
	go func() {
		cookies, err, _ := v.uses.readingCookies.Do("", func() (any, error) { return v.readCookies(v.browser.Alive()) })
		c.cookie = web.CookieHeader(cookies.([]web.Cookie), c.url, page)
		var confirmed func() bool
		v.change(func() { confirmed = v.begun(c) })
		isCurrent := err == nil && canConfirm && confirmed()
		v.change(func() {
			if v.uses.open--; isCurrent {
				v.uses.needed = append(v.uses.needed, c)
			} else {
				v.cache.doubted[c.url], v.uses.isStale = true, true
				v.observer.Lost(backend.ErrStale)
			}
		})
	}()
}

// Confirm waits for the checks of all that the page has taken from the cache so far. It fails with backend.ErrStale unless each is confirmed.
func (v *Visit) Confirm(ctx context.Context) error {
	v.change(func() { v.uses.isClosed = true })
	var isStale bool
	if err := v.await(ctx, func() bool { isStale = v.uses.isStale; return v.uses.open == 0 }); err != nil || !isStale {
		return err
	}
	return backend.ErrStale
}

// checker makes the checks itself, at a twentieth of what they would cost in Chromium.
type checker struct {
	transport *http.Transport
}

type serverKey struct{}

func newChecker(access web.Access) *checker {
	return &checker{&http.Transport{
		Proxy: func(request *http.Request) (*url.URL, error) {
			if access.Proxy != nil || access.Direct {
				return access.Proxy, nil
			}
			return web.EnvironmentProxy().For(request.URL)
		},
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return web.Dial(ctx, ctx.Value(serverKey{}).(netip.AddrPort).String(), web.Trail{}.Admit)
		},
		// Chromium opens no more connections either.
		MaxConnsPerHost: 6, MaxIdleConnsPerHost: 6, ForceAttemptHTTP2: true, DisableCompression: true,
	}}
}

func (k *checker) confirms(c check, added http.Header) bool {
	ctx, cancel := context.WithTimeout(context.WithValue(context.Background(), serverKey{}, c.server), checkTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.url, nil)
	if err != nil || !c.server.IsValid() {
		return false
	}
	for name, value := range map[string]string{
		"User-Agent": chrome.UserAgent, "Accept": "*/*", "Accept-Language": chrome.Locale, "Accept-Encoding": "gzip, deflate, br, zstd",
		"If-None-Match": c.etag, "If-Modified-Since": c.modified, "Cookie": c.cookie, "Referer": c.referer, "Origin": c.origin,
	} {
		if value != "" {
			request.Header.Set(name, value)
		}
	}
	maps.Copy(request.Header, added)
	reply, err := k.transport.RoundTrip(request)
	if err != nil {
		return false
	}
	defer reply.Body.Close()
	return c.isConfirmedBy(reply) && reply.Header["Set-Cookie"] == nil
}

func (c check) isConfirmedBy(reply *http.Response) bool {
	if c.comparesContent() {
		source, err := io.ReadAll(io.LimitReader(web.Decompressed(reply), web.MaxBodyBytes))
		return err == nil && reply.StatusCode == http.StatusOK && digestOf(source) == c.content
	}
	// Some servers do not match the ETag that they themselves gave a compressed file.
	return reply.StatusCode == http.StatusNotModified || (reply.StatusCode == http.StatusOK && reply.Header.Get("ETag") == cmp.Or(c.etag, "none"))
}

func (k *checker) close() { k.transport.CloseIdleConnections() }
