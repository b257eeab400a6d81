package web

import (
	"errors"
	"net/url"
	"strings"
	"unicode"

	"apimemcp/runtime/fault"
)

// maxCookieBytes is Chromium's limit on a name and its value together.
const maxCookieBytes = 4096

// Check says why a browser would refuse the cookie, without quoting it.
func (c Cookie) Check() error {
	if c.Name == "" {
		return errCookieSyntax
	}
	return c.checkContent()
}

var errCookieSyntax = errors.New("is not name=value on one line")

// checkContent allows a cookie without a name, which a site can set.
func (c Cookie) checkContent() error {
	secure, hostOnly := promises(c.Name)
	isControl := func(r rune) bool { return r <= unicode.MaxASCII && unicode.IsControl(r) }
	switch _, wide := c.host(); {
	case strings.ContainsAny(c.Name, "=;") || strings.Contains(c.Value, ";") || strings.ContainsFunc(c.Name+c.Value, isControl):
		return errCookieSyntax
	case len(c.Name)+len(c.Value) > maxCookieBytes:
		return errors.New("is longer than the 4,096 bytes that a browser accepts")
	case (secure || c.SameSite == "None") && !c.Secure, hostOnly && (wide || c.Path != "/"):
		return errors.New("lacks an attribute that its name or its SameSite demands")
	}
	return nil
}

// promises are those that a name's prefix makes about the cookie's attributes.
func promises(name string) (secure, hostOnly bool) {
	name = strings.ToLower(name)
	hostOnly = strings.HasPrefix(name, "__host-")
	return hostOnly || strings.HasPrefix(name, "__secure-") || strings.HasPrefix(name, "__http-"), hostOnly
}

// ParseCookies reads the text of a Cookie header into cookies for every path of domain and
// its subdomains, or of site's host if domain does not cover it. Errors never quote the text, which is a secret.
func ParseCookies(text string, site *url.URL, domain string) ([]Cookie, error) {
	text = strings.TrimSpace(text)
	if label, rest, _ := strings.Cut(text, ":"); strings.EqualFold(label, "cookie") {
		text = rest
	}
	scope := cookieScope(site.Hostname(), domain)
	var cookies []Cookie
	for i, pair := range strings.Split(text, ";") {
		if strings.TrimSpace(pair) == "" {
			continue
		}
		cookie := Cookie{Domain: Hostname(site), Path: "/"}
		if name, value, found := strings.Cut(pair, "="); found {
			cookie.Name, cookie.Value = strings.TrimSpace(name), strings.TrimSpace(value)
		}
		secure, hostOnly := promises(cookie.Name)
		cookie.Secure = secure || site.Scheme == "https"
		if scope != "" && !hostOnly {
			cookie.Domain = "." + scope
		}
		if err := cookie.Check(); err != nil {
			return nil, fault.New(fault.InvalidInput, "Cookie %d %w. Give cookies as in a Cookie header: a=1; b=2.", i+1, err)
		}
		cookies = append(cookies, cookie)
	}
	return cookies, nil
}

// cookieScope is the widest Domain attribute that a browser would let host set within domain.
func cookieScope(host, domain string) string {
	for _, scope := range []string{domain, host} {
		if mayScope(host, scope) {
			return scope
		}
	}
	return ""
}
