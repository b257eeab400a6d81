package web

import (
	"net/netip"
	"net/url"
	"strings"
	"sync"

	whatwg "github.com/nlnwa/whatwg-url/url"
	"golang.org/x/net/publicsuffix"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

// maxURLBytes is Chromium's limit.
const maxURLBytes = 2 << 20

// Chromium escapes ^ and | in a path, and net/url cannot hold a % that starts no escape.
var parser = sync.OnceValue(func() whatwg.Parser {
	return whatwg.NewParser(
		whatwg.WithPathPercentEncodeSet(whatwg.PathPercentEncodeSet.Set('^', '|')),
		whatwg.WithPercentEncodeSinglePercentSign(),
	)
})

// ParseURL reads an absolute http or https URL as a browser would.
func ParseURL(raw string) (*url.URL, error) {
	if len(raw) > maxURLBytes {
		return nil, fault.New(fault.InvalidInput, "The URL is longer than %d MB.", maxURLBytes>>20)
	}
	target, ok := convert(parser().Parse(raw))
	if ok {
		return target, nil
	}
	advice := ""
	if LacksScheme(raw) {
		advice = " Put https:// in front."
	}
	return nil, fault.New(fault.InvalidInput, "%.200q is not an absolute http:// or https:// URL.%s", template.RedactURL(raw), advice)
}

// LacksScheme reports whether text starts with a host, as people type an address.
func LacksScheme(text string) bool {
	site, _, _ := strings.Cut(strings.TrimSpace(text), "/")
	host, _, _ := strings.Cut(site, ":")
	return host == "localhost" || strings.Contains(strings.Trim(host, "."), ".")
}

// Resolve reads a link or a Location header of the page at base, which ParseURL, Resolve or a browser gave.
func Resolve(base *url.URL, reference string) (*url.URL, error) {
	// Our parser rewrites a % that starts no escape.
	if base.Path != "" && !strings.Contains(reference, "%") {
		if href, ok := JoinPlain(base.String(), reference); ok {
			if target, err := url.Parse(href); err == nil {
				return target, nil
			}
		}
	}
	target, ok := convert(parser().ParseRef(base.String(), reference))
	if !ok {
		return nil, fault.New(fault.Denied, "%s leads to %.200q, but only http and https URLs are followed.", Show(base), template.RedactURL(reference))
	}
	return target, nil
}

func convert(parsed *whatwg.Url, err error) (*url.URL, bool) {
	if err != nil || (parsed.Scheme() != "http" && parsed.Scheme() != "https") {
		return nil, false
	}
	target, err := url.Parse(parsed.Href(false))
	return target, err == nil
}

// Show is a URL as it may appear in a message.
func Show(target *url.URL) string {
	return template.RedactURL(target.String())
}

// Origin is the scheme, host and port of a URL.
func Origin(target *url.URL) string {
	return target.Scheme + "://" + target.Host
}

// Hostname is the host as location.hostname gives it: an IPv6 address keeps its brackets.
func Hostname(target *url.URL) string {
	return strings.TrimSuffix(target.Host, ":"+target.Port())
}

// isSecure reports whether a browser takes a URL for a secure context: https, or this machine.
func isSecure(target *url.URL) bool {
	addr, _ := LiteralAddr(target)
	return target.Scheme == "https" || addr.IsLoopback()
}

// siteOf is a host's registrable domain, or the host if it has none.
func siteOf(host string) string {
	if site, err := publicsuffix.EffectiveTLDPlusOne(host); err == nil && !isAddr(host) {
		return site
	}
	return host
}

func isAddr(host string) bool {
	_, err := netip.ParseAddr(host)
	return err == nil
}
