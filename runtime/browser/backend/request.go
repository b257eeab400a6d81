package backend

import (
	"net/http"
	"net/netip"
	"sync/atomic"

	"github.com/chromedp/cdproto/network"
)

// Request is one hop of a request.
type Request struct {
	Method, URL, Body, Accept string
	Kind                      network.ResourceType
	// InMainFrame is not set for a service worker's.
	InMainFrame bool
	// From is the hop that redirected to this one, or nil.
	From *Request

	page atomic.Value
}

// Place notes the ID of the request's page. That of a new page may be known only after its first response.
func (r *Request) Place(pageID any) { r.page.Store(pageID) }

func (r *Request) IsIn(page Page) bool { return r.page.Load() == page.ID() }

func (r *Request) IsNavigation() bool { return r.Kind == network.ResourceTypeDocument }

func (r *Request) LoadsPage() bool { return r.IsNavigation() && r.InMainFrame }

func (r *Request) IsScript() bool { return r.Kind == network.ResourceTypeScript }

func (r *Request) IsPing() bool { return r.Kind == network.ResourceTypePing }

func (r *Request) IsDataCall() bool {
	return r.Kind == network.ResourceTypeFetch || r.Kind == network.ResourceTypeXHR
}

func (r *Request) IsRead() bool { return r.Method == http.MethodGet || r.Method == http.MethodHead }

// Response answers a Request. Its functions ask the browser, so an Observer may not call them.
type Response struct {
	*Request
	Status int
	Header http.Header
	// Server is not valid if it is not known.
	Server func() netip.Addr
	// Content waits for the whole body.
	Content func() ([]byte, error)
}

// ParseAddr reads Chromium's spelling of an address, in which IPv6 has brackets.
func ParseAddr(text string) netip.Addr {
	peer, _ := netip.ParseAddrPort(text + ":0")
	return peer.Addr()
}

// HeaderOf converts the headers of an event.
func HeaderOf[V any](values map[string]V) http.Header {
	header := make(http.Header, len(values))
	for name, value := range values {
		text, _ := any(value).(string)
		header.Set(name, text)
	}
	return header
}
