package template

import (
	"net/netip"
	"net/url"
	"strings"
)

// Covers reports whether host is domain or one of its subdomains.
func Covers(domain, host string) bool {
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	if host == domain {
		return true
	}
	_, err := netip.ParseAddr(host)
	return err != nil && strings.HasSuffix(host, "."+domain)
}

// MatchesPath reports whether target fits URLPattern, in which * stands for any text.
// The pattern covers the whole path, the query too if it has a "?", and the fragment if it has a "#". No pattern fits all.
func (s *Settings) MatchesPath(target *url.URL) bool {
	if s.URLPattern == "" {
		return true
	}
	query := ""
	before, route, hasRoute := strings.Cut(s.URLPattern, "#")
	if strings.Contains(before, "?") {
		query = "?" + target.RawQuery
	}
	if fragment := target.EscapedFragment(); hasRoute {
		if !strings.Contains(route, "?") {
			fragment, _, _ = strings.Cut(fragment, "?")
		}
		query += "#" + fragment
	}
	return matchWildcards(s.URLPattern, target.EscapedPath()+query) ||
		matchWildcards(s.URLPattern, target.Path+query)
}

func matchWildcards(pattern, text string) bool {
	prefix, pattern, wild := strings.Cut(pattern, "*")
	text, ok := strings.CutPrefix(text, prefix)
	if !ok || !wild {
		return ok && text == ""
	}
	for {
		part, rest, more := strings.Cut(pattern, "*")
		if !more {
			return strings.HasSuffix(text, part)
		}
		if _, text, ok = strings.Cut(text, part); !ok {
			return false
		}
		pattern = rest
	}
}
