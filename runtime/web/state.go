package web

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/publicsuffix"

	"apimemcp/runtime/template"
)

// State is what keeps a browser signed in, in the form of Playwright's storage state.
type State struct {
	Cookies []Cookie  `json:"cookies"`
	Origins []Storage `json:"origins,omitempty"`
}

// Cookie is one as a browser holds it.
type Cookie struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	// Domain covers its subdomains if it starts with a dot.
	Domain string `json:"domain"`
	Path   string `json:"path"`
	// Expires is in seconds since 1970. A session cookie has none.
	Expires      float64 `json:"expires,omitempty"`
	HTTPOnly     bool    `json:"httpOnly,omitempty"`
	Secure       bool    `json:"secure,omitempty"`
	SameSite     string  `json:"sameSite,omitempty"`
	PartitionKey string  `json:"partitionKey,omitempty"`
}

// Storage is one origin's local storage, session storage and IndexedDB.
type Storage struct {
	Origin   string `json:"origin"`
	Items    []Item `json:"localStorage"`
	TabItems []Item `json:"sessionStorage,omitempty"`
	// Databases has an item for each, whose value storage.js describes.
	Databases []Item `json:"databases,omitempty"`
}

func (s Storage) isEmpty() bool { return len(s.Items)+len(s.TabItems)+len(s.Databases) == 0 }

// Item is one entry of a Storage.
type Item struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Empty reports whether there is no cookie and no item.
func (s State) Empty() bool {
	return len(s.Cookies) == 0 && !slices.ContainsFunc(s.Origins, func(origin Storage) bool { return !origin.isEmpty() })
}

// Within keeps what a page of domain, or of a subdomain, can receive or read, and has not expired.
func (s State) Within(domain string) State {
	var kept State
	for _, cookie := range s.Cookies {
		host, wide := cookie.host()
		if (template.Covers(domain, host) || (wide && mayScope(domain, host))) && !cookie.expired() {
			kept.Cookies = append(kept.Cookies, cookie)
		}
	}
	for _, storage := range s.Origins {
		if origin, err := url.Parse(storage.Origin); err == nil && template.Covers(domain, origin.Hostname()) && !storage.isEmpty() {
			kept.Origins = append(kept.Origins, storage)
		}
	}
	return kept
}

var tokenLike = regexp.MustCompile(`[\w.~+/=-]{16,}`)

func (s State) values() []string {
	var values []string
	for _, cookie := range s.Cookies {
		values = append(values, cookie.Value)
	}
	for _, storage := range s.Origins {
		for _, item := range slices.Concat(storage.Items, storage.TabItems) {
			values = append(values, item.Value)
		}
		for _, database := range storage.Databases {
			values = append(values, tokenLike.FindAllString(database.Value, -1)...)
		}
	}
	return values
}

// host is Domain as url.Hostname would give it, and whether subdomains get the cookie too.
func (c Cookie) host() (host string, wide bool) {
	host, wide = strings.CutPrefix(c.Domain, ".")
	return strings.Trim(host, "[]"), wide
}

func (c Cookie) expired() bool {
	return c.Expires != 0 && c.Expires <= float64(time.Now().UnixMilli())/1000
}

// mayScope reports whether a browser lets host set a cookie for scope and its subdomains.
func mayScope(host, scope string) bool {
	if isAddr(host) {
		return false
	}
	suffix, _ := publicsuffix.PublicSuffix(scope)
	return suffix != scope && template.Covers(scope, host)
}
