package web

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptrace"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/publicsuffix"

	"apimemcp/runtime/chrome"
	"apimemcp/runtime/fault"
)

// maxRedirects is Chromium's limit.
const maxRedirects = 20

// Session is the state of one run: its cookies, its proxy and where it has been.
type Session struct {
	client *Client
	access Access
	jar    *cookiejar.Jar

	mu    sync.Mutex
	trail Trail
}

// Request is one HTTP call. The zero Method is GET.
type Request struct {
	Method string
	URL    string
	// Header adds to, or replaces, the headers that a browser would send.
	Header http.Header
	Body   []byte
	// MaxRedirects, if set, replaces Chromium's limit.
	MaxRedirects *int
	// Follow, if set, may refuse a redirect, given where it leads and the body that would go there.
	Follow func(next *url.URL, body []byte) error
}

// Session starts a run that shares nothing with others but idle connections.
func (c *Client) Session(access Access) *Session {
	jar, _ := cookiejar.New(&cookiejar.Options{PublicSuffixList: publicsuffix.List})
	for _, cookie := range access.Current().Cookies {
		cookie.addTo(jar)
	}
	return &Session{client: c, access: access, jar: jar}
}

// Get navigates to a page. A download is refused before its body is read.
func (s *Session) Get(ctx context.Context, rawURL string) (*Response, error) {
	accept := http.Header{"Accept": {"text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,image/webp,image/apng,*/*;q=0.8"}}
	stream, err := s.Open(ctx, Request{URL: rawURL, Header: accept})
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	if err := CheckPage(stream.URL, stream.Status, stream.Header); err != nil {
		return nil, err
	}
	return stream.readAll(ctx)
}

// Do sends a request, follows redirects and reads the whole reply, whatever its status.
func (s *Session) Do(ctx context.Context, request Request) (*Response, error) {
	stream, err := s.Open(ctx, request)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	return stream.readAll(ctx)
}

// Open is Do with the body left to be read.
func (s *Session) Open(ctx context.Context, request Request) (*Stream, error) {
	target, err := ParseURL(request.URL)
	if err != nil {
		return nil, err
	}
	limit := *cmp.Or(request.MaxRedirects, new(maxRedirects))
	for hops := 0; ; hops++ {
		reply, err := s.send(ctx, target, request)
		if err != nil {
			return nil, explain(ctx, target, err)
		}
		location := reply.Header.Get("Location")
		if location == "" || !slices.Contains([]int{301, 302, 303, 307, 308}, reply.StatusCode) {
			return newStream(reply, target, hops > 0), nil
		}
		_ = reply.Body.Close()
		if hops >= limit {
			return nil, fault.New(fault.Network, "%s redirects more than %d times.", Show(target), limit)
		}
		next, err := Resolve(target, location)
		if err != nil {
			return nil, err
		}
		if !strings.Contains(location, "#") {
			next.Fragment, next.RawFragment = target.Fragment, target.RawFragment
		}
		request = redirected(request, reply.StatusCode, Origin(next) == Origin(target))
		if request.Follow != nil {
			if err := request.Follow(next, request.Body); err != nil {
				return nil, err
			}
		}
		target = next
	}
}

// redirected is the request to repeat at the next hop, by the rules of the Fetch standard.
func redirected(request Request, status int, sameOrigin bool) Request {
	header := http.Header{}
	for name, values := range request.Header {
		// A caller's own header may be a credential, whatever its name.
		if sameOrigin || slices.Contains([]string{"Accept", "Accept-Language", "Content-Type", "User-Agent"}, name) {
			header[name] = values
		}
	}
	request.Header = header
	if (status == http.StatusSeeOther && request.Method != http.MethodHead) || (status <= http.StatusFound && request.Method == http.MethodPost) {
		request.Method, request.Body = http.MethodGet, nil
		header.Del("Content-Type")
	}
	return request
}

// send makes one hop.
func (s *Session) send(ctx context.Context, target *url.URL, request Request) (*http.Response, error) {
	s.mu.Lock()
	trail := s.trail
	s.mu.Unlock()
	if err := trail.AdmitURL(target); err != nil {
		return nil, err
	}
	outgoing, err := s.prepare(target, request)
	if err != nil {
		return nil, err
	}
	proxy := s.access.Proxy
	if proxy == nil && !s.access.Direct {
		if proxy, err = http.ProxyFromEnvironment(outgoing); err != nil {
			return nil, err
		}
	}
	var peer netip.AddrPort
	if proxy != nil {
		// The caller named the proxy, so it may be private wherever the trail has led.
		trail, ctx = Trail{}, context.WithValue(ctx, proxyKey{}, proxy)
	} else {
		ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) {
			peer, _ = netip.ParseAddrPort(info.Conn.RemoteAddr().String())
		}})
	}
	reply, err := s.client.pools[trail].RoundTrip(outgoing.WithContext(ctx))
	if err != nil {
		return nil, err
	}
	if cookies := reply.Cookies(); len(cookies) > 0 {
		s.jar.SetCookies(target, cookies)
		if kept := s.access.Kept; kept != nil {
			kept.received(target, cookies)
		}
	}
	s.mu.Lock()
	s.trail.Pass(target, peer.Addr())
	s.mu.Unlock()
	return reply, nil
}

func (s *Session) prepare(target *url.URL, request Request) (*http.Request, error) {
	outgoing, err := http.NewRequest(cmp.Or(request.Method, http.MethodGet), target.String(), bytes.NewReader(request.Body))
	if err != nil {
		return nil, err
	}
	outgoing.Header = http.Header{
		"User-Agent":      {chrome.UserAgent},
		"Accept":          {"*/*"},
		"Accept-Language": {chrome.Locale},
	}
	maps.Copy(outgoing.Header, request.Header)
	outgoing.Header.Set("Accept-Encoding", acceptEncoding)
	if login := s.access.Login; login != nil && Origin(target) == Origin(s.access.Site) {
		password, _ := login.Password()
		outgoing.SetBasicAuth(login.Username(), password)
	}
	// AddCookie would drop the quotes and commas of JSON values, which browsers send as they are.
	var pairs []string
	for _, cookie := range s.jar.Cookies(target) {
		if cookie.Quoted {
			cookie.Value = `"` + cookie.Value + `"`
		}
		pairs = append(pairs, cookie.Name+"="+cookie.Value)
	}
	if len(pairs) > 0 {
		outgoing.Header.Set("Cookie", strings.Join(pairs, "; "))
	}
	return outgoing, nil
}

// explain gives a transport's error its code, keeping the policy's own refusals.
func explain(ctx context.Context, target *url.URL, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		return refusal
	}
	return LoadError(target.String(), err)
}
