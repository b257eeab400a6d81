package web

import (
	"cmp"
	"net/netip"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"

	"apimemcp/runtime/chrome"
	"apimemcp/runtime/fault"
)

// ParseProxy reads a proxy's address. A bare host:port is an HTTP proxy, and blank text is none.
func ParseProxy(raw string) (*url.URL, error) {
	if raw = strings.TrimSpace(raw); raw == "" {
		return nil, nil
	}
	if !strings.Contains(raw, "://") {
		raw = "http://" + raw
	}
	proxy, err := url.Parse(raw)
	if err != nil || proxy.Hostname() == "" || !slices.Contains([]string{"http", "https", "socks", "socks5", "socks5h"}, proxy.Scheme) {
		return nil, fault.New(fault.InvalidInput, "The proxy must be an http://, https:// or socks5:// URL, such as http://user:password@host:3128.")
	}
	// Every engine lets a SOCKS proxy resolve names, which is all that the h asks for.
	if strings.HasPrefix(proxy.Scheme, "socks") {
		proxy.Scheme = "socks5"
	}
	return proxy, nil
}

// ProxyRules say which proxy serves a URL, for a run that names none.
type ProxyRules struct {
	// HTTP and HTTPS are the addresses of the proxies for those schemes, as they were given.
	HTTP, HTTPS string
	// bypass is in the syntax of Chromium's --proxy-bypass-list.
	bypass []string
	// scripted is set if a proxy auto-config script was named.
	scripted bool
}

// EnvironmentProxy reads the variables that Chromium reads on Linux, in its order.
func EnvironmentProxy() ProxyRules {
	variable := func(name string) string {
		return strings.TrimSpace(cmp.Or(os.Getenv(name), os.Getenv(strings.ToUpper(name))))
	}
	all := variable("all_proxy")
	rules := ProxyRules{HTTP: cmp.Or(all, variable("http_proxy")), HTTPS: cmp.Or(all, variable("https_proxy")), scripted: variable("auto_proxy") != ""}
	if socks := variable("socks_server"); socks != "" && !rules.NamesProxy() {
		if !strings.Contains(socks, "://") {
			socks = "socks" + cmp.Or(variable("socks_version"), "5") + "://" + socks
		}
		rules.HTTP, rules.HTTPS = socks, socks
	}
	for _, rule := range strings.FieldsFunc(strings.ToLower(variable("no_proxy")), func(r rune) bool { return strings.ContainsRune(",; \t", r) }) {
		scheme, host := cutScheme(rule)
		if _, err := netip.ParseAddr(host); err == nil && strings.Contains(host, ":") {
			host = "[" + host + "]"
		} else if name, _, _ := strings.Cut(host, ":"); !strings.ContainsAny(host[:min(len(host), 1)], "*<[") && !strings.Contains(host, "/") && !isAddr(name) {
			// In no_proxy, a name stands for every host that ends with it.
			host = "*" + host
		}
		rules.bypass = append(rules.bypass, scheme+host)
	}
	return rules
}

// NamesProxy reports whether there is a proxy for any scheme.
func (r ProxyRules) NamesProxy() bool {
	return r.HTTP != "" || r.HTTPS != ""
}

// For returns nil for a URL that is reached directly.
func (r ProxyRules) For(target *url.URL) (*url.URL, error) {
	switch {
	case r.bypasses(target):
		return nil, nil
	case r.scripted && !r.NamesProxy():
		return nil, fault.New(fault.Unsupported, "auto_proxy names a script that only a browser can run. Name the proxy itself in ALL_PROXY or with --proxy.")
	}
	proxy, err := ParseProxy(map[string]string{"http": r.HTTP, "https": r.HTTPS}[target.Scheme])
	if err != nil {
		return nil, fault.New(fault.InvalidInput, "%w Correct ALL_PROXY, %s_PROXY or SOCKS_SERVER in the environment.", err, strings.ToUpper(target.Scheme))
	}
	return proxy, nil
}

// ChromiumFlags hold a browser to the rules. By itself it would heed the variables only on some
// systems, and would speak HTTP to every proxy but SOCKS_SERVER.
func (r ProxyRules) ChromiumFlags() []string {
	var servers []string
	for _, entry := range [][2]string{{"http", r.HTTP}, {"https", r.HTTPS}} {
		if proxy, err := ParseProxy(entry[1]); err != nil {
			// Chromium would go direct for an address that it cannot read.
			servers = append(servers, entry[0]+"=unusable.invalid")
		} else if proxy != nil {
			servers = append(servers, entry[0]+"="+Origin(proxy))
		}
	}
	if servers == nil {
		return nil
	}
	return []string{"--proxy-server=" + strings.Join(servers, ";"), "--proxy-bypass-list=" + strings.Join(r.bypass, ";")}
}

// bypasses lets the last rule that applies decide. Without one, only loopback is direct.
func (r ProxyRules) bypasses(target *url.URL) bool {
	addr, _ := LiteralAddr(target)
	for _, rule := range slices.Backward(r.bypass) {
		if rule == chrome.ProxyEverything && addr.IsLoopback() {
			return false
		} else if matchesBypass(rule, target) {
			return true
		}
	}
	return addr.IsLoopback()
}

func matchesBypass(rule string, target *url.URL) bool {
	scheme, pattern := cutScheme(rule)
	if scheme != "" && scheme != target.Scheme+"://" {
		return false
	}
	if network, err := netip.ParsePrefix(pattern); err == nil {
		addr, _ := netip.ParseAddr(target.Hostname())
		return network.Contains(addr.Unmap())
	}
	host := Hostname(target)
	if rule == "<local>" {
		return !strings.ContainsAny(host, ".:")
	}
	if strings.LastIndex(pattern, ":") > strings.LastIndex(pattern, "]") {
		host += ":" + cmp.Or(target.Port(), map[string]string{"http": "80", "https": "443"}[target.Scheme])
	}
	matched, _ := path.Match(strings.ReplaceAll(pattern, "[", `\[`), host)
	return matched
}

// cutScheme leaves the :// with the scheme.
func cutScheme(rule string) (scheme, rest string) {
	if scheme, rest, found := strings.Cut(rule, "://"); found {
		return scheme + "://", rest
	}
	return "", rule
}
