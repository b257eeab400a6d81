package web

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"apimemcp/runtime/template"
)

// Once a site has more than maxSiteCookies, Chromium leaves it keptSiteCookies.
const (
	maxSiteCookies  = 180
	keptSiteCookies = 150
)

// jar holds cookies by Chromium's rules, oldest first. Its methods never change it, so it can be shared.
type jar []Cookie

// cookiesFor lists what is sent to target, in the order of the Cookie header.
func (j jar) cookiesFor(target *url.URL) []Cookie {
	var sent []Cookie
	for _, cookie := range j {
		host, wide := cookie.host()
		onHost := host == target.Hostname() || (wide && mayScope(target.Hostname(), host))
		if onHost && cookie.coversPath(target.EscapedPath()) && (!cookie.Secure || isSecure(target)) && !cookie.expired() {
			sent = append(sent, cookie)
		}
	}
	slices.SortStableFunc(sent, func(a, b Cookie) int { return len(b.Path) - len(a.Path) })
	return sent
}

// header is the value of the Cookie header for target.
func (j jar) header(target *url.URL) string {
	var pairs []string
	for _, cookie := range j.cookiesFor(target) {
		pairs = append(pairs, strings.TrimPrefix(cookie.Name+"="+cookie.Value, "="))
	}
	return strings.Join(pairs, "; ")
}

// CookieHeader is the value of the Cookie header when a page loads a script or the like from an address.
func CookieHeader(cookies []Cookie, address, page string) string {
	target, err := ParseURL(address)
	if err != nil {
		return ""
	}
	if !IsSameSite(address, page) {
		cookies = slices.DeleteFunc(slices.Clone(cookies), func(cookie Cookie) bool { return cookie.SameSite != "None" })
	}
	return jar(cookies).header(target)
}

// IsSameSite reports whether two addresses have one registrable domain. It errs towards yes for one that it cannot read.
func IsSameSite(a, b string) bool {
	first, errA := url.Parse(a)
	second, errB := url.Parse(b)
	return errA != nil || errB != nil || siteOf(first.Hostname()) == siteOf(second.Hostname())
}

func changesCookies(reply http.Header) bool {
	return reply["Set-Cookie"] != nil || reply["Clear-Site-Data"] != nil
}

// after is the jar as a reply from source leaves it.
func (j jar) after(source *url.URL, reply http.Header) jar {
	j = slices.Clone(j)
	for _, header := range reply.Values("Set-Cookie") {
		if cookie, accepted := parseSetCookie(source, header, reply.Get("Date")); accepted && (isSecure(source) || !slices.ContainsFunc(j, cookie.shadowsSecure)) {
			j = evict(store(j, cookie), siteOf(source.Hostname()))
		}
	}
	cleared := strings.Join(reply.Values("Clear-Site-Data"), ",")
	if isSecure(source) && (strings.Contains(cleared, `"cookies"`) || strings.Contains(cleared, `"*"`)) {
		j = slices.DeleteFunc(j, func(cookie Cookie) bool { return cookie.site() == siteOf(source.Hostname()) })
	}
	return j
}

// store puts a cookie in the place of its namesake. Only one whose value stays the same keeps its age.
func store(cookies []Cookie, cookie Cookie) []Cookie {
	at := slices.IndexFunc(cookies, func(old Cookie) bool {
		return old.Name == cookie.Name && old.Domain == cookie.Domain && old.Path == cookie.Path
	})
	if at >= 0 {
		if cookies[at].Value == cookie.Value && !cookie.expired() {
			cookies[at] = cookie
			return cookies
		}
		cookies = slices.Delete(cookies, at, at+1)
	}
	if cookie.expired() {
		return cookies
	}
	return append(cookies, cookie)
}

// evict drops the oldest cookies of a site that has too many, the Secure ones last.
func evict(cookies []Cookie, site string) []Cookie {
	if len(cookies) <= maxSiteCookies {
		return cookies
	}
	count := 0
	for _, cookie := range cookies {
		if cookie.site() == site {
			count++
		}
	}
	if count <= maxSiteCookies {
		return cookies
	}
	for _, secure := range []bool{false, true} {
		cookies = slices.DeleteFunc(cookies, func(cookie Cookie) bool {
			drop := count > keptSiteCookies && cookie.Secure == secure && cookie.site() == site
			if drop {
				count--
			}
			return drop
		})
	}
	return cookies
}

func (c Cookie) site() string {
	host, _ := c.host()
	return siteOf(host)
}

func (c Cookie) coversPath(path string) bool {
	rest, found := strings.CutPrefix(path, c.Path)
	return found && (rest == "" || rest[0] == '/' || strings.HasSuffix(c.Path, "/"))
}

// shadowsSecure reports whether the cookie would replace or hide a Secure one, which plain http may not do.
func (c Cookie) shadowsSecure(old Cookie) bool {
	host, _ := c.host()
	oldHost, _ := old.host()
	return old.Secure && old.Name == c.Name && (template.Covers(host, oldHost) || template.Covers(oldHost, host)) && old.coversPath(c.Path)
}
