package backend

import (
	"maps"
	"net/http"
	"slices"

	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"

	"apimemcp/runtime/chrome"
	"apimemcp/runtime/web"
)

// Rules say which of a context's requests are refused or changed. Those for link-local addresses are always refused.
type Rules struct {
	Refused []network.ResourceType
	// Header is added to the requests to Origin. It is added hop by hop, so that it follows no redirect to another site.
	Origin string
	Header http.Header
	// OnWrite, if set, lets only GET and HEAD leave, and hears of the others.
	OnWrite func(*Request)
}

// Patterns are for the requests that Refuses and HeaderFor must see. Pausing all would hold up each.
func (r Rules) Patterns() (patterns []*fetch.RequestPattern) {
	for _, pattern := range chrome.LinkLocalURLs {
		patterns = append(patterns, &fetch.RequestPattern{URLPattern: pattern})
	}
	for _, kind := range r.Refused {
		patterns = append(patterns, &fetch.RequestPattern{ResourceType: kind})
	}
	if len(r.Header) > 0 {
		patterns = append(patterns, &fetch.RequestPattern{URLPattern: r.Origin + "/*"})
	}
	return patterns
}

// Refuses leaves OnWrite to its caller.
func (r Rules) Refuses(address string, kind network.ResourceType) bool {
	// The patterns also match a harmless URL that has a link-local address in its query.
	target, err := web.ParseURL(address)
	return err != nil || (web.Trail{}).AdmitURL(target) != nil || slices.Contains(r.Refused, kind)
}

// HeaderFor is what to add to a request. The caller may change it.
func (r Rules) HeaderFor(address string) http.Header {
	added := http.Header{}
	if target, err := web.ParseURL(address); err == nil && web.Origin(target) == r.Origin {
		maps.Copy(added, r.Header)
	}
	return added
}

// WithHeader is the parameter of Fetch.continueRequest that adds to a request's own headers, or nil if there is nothing to add.
func WithHeader(own map[string]any, added http.Header) (entries []*fetch.HeaderEntry) {
	if len(added) == 0 {
		return nil
	}
	for name, value := range own {
		// Chromium adds the cookies by itself. Those that it shows us lack the partitioned ones.
		if text, _ := value.(string); added.Values(name) == nil && http.CanonicalHeaderKey(name) != "Cookie" {
			entries = append(entries, &fetch.HeaderEntry{Name: name, Value: text})
		}
	}
	for name := range added {
		entries = append(entries, &fetch.HeaderEntry{Name: name, Value: added.Get(name)})
	}
	return entries
}
