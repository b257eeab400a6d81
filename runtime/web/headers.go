package web

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"slices"

	"apimemcp/runtime/chrome"
)

// Purpose says which of a browser's requests one stands for. Sites can tell them apart by their headers.
type Purpose int

// The purposes of a Request.
const (
	// APICall is sent like a ScriptFetch, but has no page whose data must equal Chromium's.
	APICall Purpose = iota
	ScriptFetch
	// Navigation is to an address that the visitor typed.
	Navigation
	Image
)

// fetchSites are the values of Sec-Fetch-Site, nearest first.
var fetchSites = []string{"same-origin", "same-site", "cross-site"}

// towards notes the next hop of a request. Its page is the one that its headers or referer name, else its first hop.
func (r Request) towards(hop *url.URL, referer string) Request {
	if r.page == nil {
		r.page = hop
		if named, err := url.Parse(cmp.Or(referer, r.Header.Get("Origin"), r.Header.Get("Referer"))); err == nil && named.Host != "" {
			r.page = named
		}
	}
	switch {
	case Origin(hop) == Origin(r.page):
	case hop.Scheme == r.page.Scheme && siteOf(hop.Hostname()) == siteOf(r.page.Hostname()):
		r.fetchSite = max(r.fetchSite, slices.Index(fetchSites, "same-site"))
	default:
		r.fetchSite = slices.Index(fetchSites, "cross-site")
	}
	return r
}

// headerFor is what Chromium would send to target, apart from cookies and logins, with the request's own on top.
func (r Request) headerFor(target *url.URL) http.Header {
	header := http.Header{"User-Agent": {chrome.UserAgent}, "Accept": {"*/*"}, "Accept-Language": {chrome.Locale}}
	metadata := http.Header{"Sec-Fetch-Site": {fetchSites[r.fetchSite]}, "Sec-Fetch-Mode": {"cors"}, "Sec-Fetch-Dest": {"empty"}}
	switch r.Purpose {
	case Navigation:
		header.Set("Accept", chrome.NavigationAccept)
		header.Set("Upgrade-Insecure-Requests", "1")
		metadata = http.Header{"Sec-Fetch-Site": {"none"}, "Sec-Fetch-Mode": {"navigate"}, "Sec-Fetch-Dest": {"document"}, "Sec-Fetch-User": {"?1"}}
	case Image:
		metadata.Set("Sec-Fetch-Mode", "no-cors")
		metadata.Set("Sec-Fetch-Dest", "image")
	}
	maps.Copy(header, r.Header)
	header.Set("Accept-Encoding", "gzip, deflate")
	if !isSecure(target) {
		// A script's choice of mode is no header of its own.
		if r.Purpose == ScriptFetch {
			header.Del("Sec-Fetch-Mode")
		}
		return header
	}
	header.Set("Accept-Encoding", "gzip, deflate, br, zstd")
	for name, value := range chrome.ClientHints {
		metadata.Set(name, value)
	}
	maps.Copy(metadata, header)
	return metadata
}
