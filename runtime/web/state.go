package web

import (
	"net/http"
	"net/netip"
	"net/url"
	"path"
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

// Storage is one origin's local storage.
type Storage struct {
	Origin string `json:"origin"`
	Items  []Item `json:"localStorage"`
}

// Item is one entry of local storage.
type Item struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Empty reports whether there is no cookie and no item.
func (s State) Empty() bool {
	return len(s.Cookies) == 0 && !slices.ContainsFunc(s.Origins, func(origin Storage) bool { return len(origin.Items) > 0 })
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
		if origin, err := url.Parse(storage.Origin); err == nil && template.Covers(domain, origin.Hostname()) && len(storage.Items) > 0 {
			kept.Origins = append(kept.Origins, storage)
		}
	}
	return kept
}

func (s State) values() []string {
	var values []string
	for _, cookie := range s.Cookies {
		values = append(values, cookie.Value)
	}
	for _, storage := range s.Origins {
		for _, item := range storage.Items {
			values = append(values, item.Value)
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
	return c.Expires != 0 && c.Expires <= float64(time.Now().Unix())
}

// addTo has the cookie's own host set it.
func (c Cookie) addTo(jar http.CookieJar) {
	cookie := &http.Cookie{Name: c.Name, Value: c.Value, Path: c.Path, Secure: c.Secure}
	if host, wide := c.host(); wide {
		cookie.Domain = host
	}
	if c.Expires != 0 {
		cookie.Expires = time.Unix(int64(c.Expires), 0)
	}
	// With a port, the jar drops the brackets of an IPv6 address.
	jar.SetCookies(&url.URL{Scheme: "https", Host: strings.TrimPrefix(c.Domain, ".") + ":443"}, []*http.Cookie{cookie})
}

// setBy is what a browser would hold after source's Set-Cookie header, if it accepts that.
func setBy(source *url.URL, header *http.Cookie) (cookie Cookie, accepted bool) {
	cookie = Cookie{Name: header.Name, Value: header.Value, Domain: Hostname(source), Path: header.Path, HTTPOnly: header.HttpOnly, Secure: header.Secure}
	if header.Quoted {
		cookie.Value = `"` + cookie.Value + `"`
	}
	if scope := strings.ToLower(strings.TrimPrefix(header.Domain, ".")); scope != "" {
		if mayScope(source.Hostname(), scope) {
			cookie.Domain = "." + scope
		} else if scope != source.Hostname() {
			return cookie, false
		}
	}
	if !strings.HasPrefix(cookie.Path, "/") {
		cookie.Path = path.Dir("/" + strings.TrimPrefix(source.EscapedPath(), "/"))
	}
	if header.MaxAge != 0 {
		cookie.Expires = float64(time.Now().Unix()) + float64(header.MaxAge)
	} else if !header.Expires.IsZero() {
		cookie.Expires = float64(max(header.Expires.Unix(), 1))
	}
	cookie.SameSite = map[http.SameSite]string{http.SameSiteLaxMode: "Lax", http.SameSiteStrictMode: "Strict", http.SameSiteNoneMode: "None"}[header.SameSite]
	return cookie, cookie.Check() == nil
}

// mayScope reports whether a browser lets host set a cookie for scope and its subdomains.
func mayScope(host, scope string) bool {
	if _, err := netip.ParseAddr(host); err == nil {
		return false
	}
	suffix, _ := publicsuffix.PublicSuffix(scope)
	return suffix != scope && template.Covers(scope, host)
}
