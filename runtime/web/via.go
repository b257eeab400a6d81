package web

import "context"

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

// SessionVia starts a session where via left off.
func (c *Client) SessionVia(via *Via) *Session {
	session := c.Session(via.Access)
	session.trail, session.referer, session.admit = via.Trail, via.Referer, via.Admit
	return session
}

// OpenVia opens a request in such a session.
func (c *Client) OpenVia(ctx context.Context, via *Via, request Request) (*Stream, error) {
	return c.SessionVia(via).Open(ctx, request)
}
