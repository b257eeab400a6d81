package web

import (
	"context"
	"net/http"
)

// Via is how to fetch a URL that a page gave, or that the caller named.
type Via struct {
	Access Access
	// Trail is the page's. It is zero for a URL that the caller named.
	Trail Trail
	// Referer is sent at every hop.
	Referer string
	// Admit, if not nil, may refuse the host of any hop.
	Admit func(host string) error
}

type viaKey struct{}

// OpenVia opens a request in a session of its own, which starts where via left off.
func (c *Client) OpenVia(ctx context.Context, via *Via, request Request) (*Stream, error) {
	session := c.Session(via.Access)
	session.trail = via.Trail
	return session.Open(context.WithValue(ctx, viaKey{}, via), request)
}

// pool holds every hop to the Via with which its chain began.
type pool struct {
	*http.Transport
}

func (p pool) RoundTrip(hop *http.Request) (*http.Response, error) {
	if via, ok := hop.Context().Value(viaKey{}).(*Via); ok {
		if via.Admit != nil {
			if err := via.Admit(hop.URL.Hostname()); err != nil {
				return nil, err
			}
		}
		if via.Referer != "" {
			hop.Header.Set("Referer", via.Referer)
		}
	}
	return p.Transport.RoundTrip(hop)
}

// Trail is where the session has been so far.
func (s *Session) Trail() Trail {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.trail
}

// PublicTrail is the stricter kind: that of a public page.
func PublicTrail() Trail {
	return Trail{public: true}
}
