package web

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"apimemcp/runtime/fault"
)

// maxRedirects is Chromium's limit.
const maxRedirects = 20

// Session is the state of one run: its cookies, its proxy and where it has been.
type Session struct {
	client *Client
	access Access
	// referer and admit are a Via's.
	referer string
	admit   func(host string) error

	mu    sync.Mutex
	trail Trail
	jar   jar
}

// Request is one HTTP call. The zero Method is GET.
type Request struct {
	Method  string
	URL     string
	Purpose Purpose
	// Header adds to, or replaces, the headers that a browser would send.
	Header http.Header
	Body   []byte
	// MaxRedirects, if set, replaces Chromium's limit.
	MaxRedirects *int
	// Follow, if set, may refuse a redirect, given where it leads and the body that would go there.
	Follow func(next *url.URL, body []byte) error

	// page is where the request comes from, and fetchSite the index in fetchSites of its farthest hop from there.
	page      *url.URL
	fetchSite int
}

// Session starts a run that shares nothing with others but idle connections.
func (c *Client) Session(access Access) *Session {
	session := &Session{client: c, access: access}
	for _, cookie := range access.Current().Cookies {
		cookie.Domain, cookie.Path = strings.ToLower(cookie.Domain), cmp.Or(cookie.Path, "/")
		session.jar = store(session.jar, cookie)
	}
	return session
}

// FromPublicPage starts another session with the same access, which may not reach a private address.
func (s *Session) FromPublicPage() *Session {
	session := s.client.Session(s.access)
	session.trail = PublicTrail()
	return session
}

func (s *Session) cookies() jar {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.jar
}

// Trail is where the session has been so far.
func (s *Session) Trail() Trail {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.trail
}

// Cookie returns the value of a cookie that the session would send to a URL, without the quotes around it.
func (s *Session) Cookie(rawURL, name string) (value string, found bool) {
	target, err := ParseURL(rawURL)
	if err != nil {
		return "", false
	}
	for _, cookie := range s.cookies().cookiesFor(target) {
		if cookie.Name == name {
			if value = cookie.Value; len(value) > 1 && value[0] == '"' && value[len(value)-1] == '"' {
				return value[1 : len(value)-1], true
			}
			return cookie.Value, true
		}
	}
	return "", false
}

// Get navigates to a page. A download is refused before its body is read.
func (s *Session) Get(ctx context.Context, rawURL string) (*Response, error) {
	stream, err := s.Open(ctx, Request{URL: rawURL, Purpose: Navigation})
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
		request = request.towards(target, s.referer)
		reply, err := s.send(ctx, target, request)
		if err != nil {
			return nil, explain(ctx, target, err)
		}
		location := reply.Header.Get("Location")
		if location == "" || !slices.Contains([]int{301, 302, 303, 307, 308}, reply.StatusCode) {
			return newStream(reply, target, request.Purpose, hops > 0), nil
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
