package compiler

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// Limits of DNS.
const (
	maxHostLength  = 253
	maxLabelLength = 63
)

// NormalizeDomain reduces what an author may write for a site (a URL, *.host, host:port,
// a Unicode name) to the host as a browser would give it.
func NormalizeDomain(pattern string) (string, error) {
	text := strings.TrimSpace(pattern)
	if text == "" {
		return "", errors.New(`The domain is missing. Give the site's host name, such as "example.com".`)
	}
	if address, err := netip.ParseAddr(text); err == nil && address.Is6() {
		text = "[" + text + "]"
	}
	scheme, rest, found := strings.Cut(text, "://")
	if !found || strings.Contains(scheme, "/") {
		scheme, rest = "*", text
	}
	if scheme == "*" {
		scheme = "http"
	}
	shown := quote(template.RedactURL(text))
	target, err := web.ParseURL(scheme + "://" + strings.TrimPrefix(strings.TrimPrefix(rest, "*."), "."))
	isPath := strings.HasPrefix(text, "/") && !strings.HasPrefix(text, "//")
	if err != nil || isPath || !isHost(target.Hostname()) {
		return "", fmt.Errorf(`The domain %s is not a host name. Give one such as "example.com"; it covers its subdomains.`, shown)
	}
	host := strings.TrimSuffix(target.Hostname(), ".")
	if suffix, icann := publicsuffix.PublicSuffix(host); icann && suffix == host {
		return "", fmt.Errorf("The domain %s is a public suffix, so it would cover unrelated sites. Give one site, such as %q.", shown, "example."+host)
	}
	return host, nil
}

func isHost(host string) bool {
	if _, err := netip.ParseAddr(host); err == nil {
		return true
	}
	return len(host) <= maxHostLength && !slices.ContainsFunc(strings.Split(strings.TrimSuffix(host, "."), "."), func(label string) bool {
		return label == "" || len(label) > maxLabelLength || strings.Trim(label, "abcdefghijklmnopqrstuvwxyz0123456789-_") != ""
	})
}
