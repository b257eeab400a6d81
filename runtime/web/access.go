package web

import (
	"cmp"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/publicsuffix"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

// Access is how one run reaches a site and who it is there. Every engine honours all of it.
type Access struct {
	// Site is the URL that the cookies and the login were given for.
	Site *url.URL
	// Cookies with an empty Domain belong to Site's host alone.
	Cookies []*http.Cookie
	// Login is sent by HTTP authentication, to Site's origin alone.
	Login *url.Userinfo
	Proxy *url.URL
}

// Secrets lists the values with which the site may show the run something private.
func (a Access) Secrets() []string {
	var secrets []string
	for _, cookie := range a.Cookies {
		secrets = append(secrets, cookie.Value)
	}
	if a.Login != nil {
		password, _ := a.Login.Password()
		secrets = append(secrets, cmp.Or(password, a.Login.Username()))
	}
	for name, values := range a.Site.Query() {
		if template.IsSecretName(name) {
			secrets = append(secrets, values...)
		}
	}
	return secrets
}

// ParseProxy reads a proxy's address. A bare host:port is an HTTP proxy.
func ParseProxy(raw string) (*url.URL, error) {
	raw = strings.TrimSpace(raw)
	if !strings.Contains(raw, "://") {
		raw = "http://" + raw
	}
	proxy, err := url.Parse(raw)
	if err != nil || proxy.Hostname() == "" || !slices.Contains([]string{"http", "https", "socks5"}, proxy.Scheme) {
		return nil, fault.New(fault.InvalidInput, "The proxy must be an http://, https:// or socks5:// URL, such as http://user:password@host:3128.")
	}
	return proxy, nil
}

// ParseCookies reads the text of a Cookie header into cookies for every path of domain and
// its subdomains, or of site's host if domain does not cover it. Errors never quote the text, which is a secret.
func ParseCookies(text string, site *url.URL, domain string) ([]*http.Cookie, error) {
	text = strings.TrimSpace(text)
	if label, rest, _ := strings.Cut(text, ":"); strings.EqualFold(label, "cookie") {
		text = rest
	}
	domain = cookieScope(site.Hostname(), domain)
	var cookies []*http.Cookie
	for i, pair := range strings.Split(text, ";") {
		if strings.TrimSpace(pair) == "" {
			continue
		}
		name, value, found := strings.Cut(pair, "=")
		cookie := &http.Cookie{Name: strings.TrimSpace(name), Value: strings.TrimSpace(value), Domain: domain, Path: "/"}
		if !found || cookie.Name == "" || strings.ContainsFunc(cookie.Name+cookie.Value, unicode.IsControl) {
			return nil, fault.New(fault.InvalidInput, "Cookie %d is not name=value on one line. Give cookies as in a Cookie header: a=1; b=2.", i+1)
		}
		// Browsers refuse a cookie whose prefix promises attributes that it lacks.
		lower := strings.ToLower(cookie.Name)
		hostOnly := strings.HasPrefix(lower, "__host-")
		cookie.Secure = site.Scheme == "https" || hostOnly || strings.HasPrefix(lower, "__secure-")
		if hostOnly {
			cookie.Domain = ""
		}
		cookies = append(cookies, cookie)
	}
	return cookies, nil
}

// cookieScope is the widest Domain attribute that a browser would let host set within domain.
func cookieScope(host, domain string) string {
	if _, err := netip.ParseAddr(host); err == nil {
		return ""
	}
	for _, scope := range []string{domain, host} {
		if suffix, _ := publicsuffix.PublicSuffix(scope); suffix != scope && template.Covers(scope, host) {
			return scope
		}
	}
	return ""
}
