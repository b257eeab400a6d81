package httpserve

import (
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"apimemcp/runtime/fault"
)

// The variables that say who may call.
const (
	TokenVariable  = "MCP_AUTH_TOKEN"
	OriginVariable = "ALLOWED_ORIGIN"
	HostsVariable  = "APIMEMCP_ALLOWED_HOSTS"
)

// EndUserHeader names the builder's user for whom a call is made.
const EndUserHeader = "X-End-User"

// Guard decides who may call. Its zero value admits our own pages and the programs on this machine: on
// Linux, only those of our own user and of root.
type Guard struct {
	// Token, if set, is needed by every caller.
	Token string
	// Origins are the other sites whose pages may call.
	Origins []string
	// Hosts are the names, besides localhost, by which callers with the token reach us.
	Hosts []string
}

// check refuses settings that would leave a server at address open, or could never match.
func (g Guard) check(address string) error {
	host, port, _ := net.SplitHostPort(address)
	switch _, err := strconv.ParseUint(port, 10, 16); {
	case err != nil:
		return fault.New(fault.InvalidInput, "%q is not an address to listen on. Give one such as 127.0.0.1:3000.", address)
	case g.Token == "" && (!isLoopback(host) || len(g.Hosts) > 0):
		return fault.New(fault.InvalidInput, "Other machines could reach %s, so it needs a token. Set %s to a long random text.", address, TokenVariable)
	}
	for _, origin := range g.Origins {
		if parsed, err := url.Parse(origin); err != nil || parsed.Host == "" || strings.Contains(origin, "*") ||
			origin != strings.ToLower(parsed.Scheme+"://"+parsed.Host) {
			return fault.New(fault.InvalidInput, "%s must be an exact origin such as https://app.example.com, in lower case with no path or wildcard, not %q.",
				OriginVariable, origin)
		}
	}
	return nil
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || (err == nil && address.IsLoopback())
}

// CheckHost refuses a name that is not ours, which a page can point at this machine to pass for
// our own origin. No page can do that with an address.
func (g Guard) CheckHost(r *http.Request) error {
	host := strings.ToLower((&url.URL{Host: r.Host}).Hostname())
	if isLoopback(host) || slices.Contains(g.Hosts, host) || (g.Token != "" && net.ParseIP(host) != nil) {
		return nil
	}
	return fault.New(fault.Denied, "This server does not answer to the name %.100q. To allow it, list it in %s and set %s.", host, HostsVariable, TokenVariable)
}

// CheckOrigin refuses what a page of another site asks for, other than a link that a person follows.
func (g Guard) CheckOrigin(r *http.Request) error {
	origin, site := r.Header.Get("Origin"), r.Header.Get("Sec-Fetch-Site")
	followsLink := r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Dest") == "document"
	switch {
	case slices.Contains(g.Origins, origin):
		return nil
	case site != "" && site != "same-origin" && site != "none" && !followsLink:
	case origin == "" || origin == "http://"+r.Host || origin == "https://"+r.Host:
		return nil
	}
	return fault.New(fault.Denied, "A page of another origin may not call this server. To allow one, name it in %s.", OriginVariable)
}

// HasToken reports whether a request carries the token: as a bearer's, or as the password that a
// browser asks its user for and then keeps to our origin, port included, as it would no cookie.
func (g Guard) HasToken(r *http.Request) bool {
	scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		_, given, _ = r.BasicAuth()
	}
	// Hashes have one length, so the time taken does not tell the token's.
	have, want := sha256.Sum256([]byte(strings.TrimSpace(given))), sha256.Sum256([]byte(g.Token))
	return g.Token != "" && subtle.ConstantTimeCompare(have[:], want[:]) == 1
}

// Protect passes on only the requests that the guard admits.
func (g Guard) Protect(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		err := g.CheckHost(r)
		if err == nil {
			err = g.CheckOrigin(r)
		}
		switch {
		case err != nil:
			WriteError(w, err)
		case g.share(w.Header(), r):
			w.WriteHeader(http.StatusNoContent)
		case g.Token != "" && !g.HasToken(r):
			challenge(w)
		case g.Token == "" && isFromStranger(r):
			WriteError(w, fault.New(fault.Denied, "This server belongs to another user of the machine. To share it, start it with %s and send that token.",
				TokenVariable))
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// share lets an allowed origin's page read the reply, and reports whether the request only asks about that.
func (g Guard) share(header http.Header, r *http.Request) (isPreflight bool) {
	origin := r.Header.Get("Origin")
	if header.Add("Vary", "Origin"); !slices.Contains(g.Origins, origin) {
		return false
	}
	header.Set("Access-Control-Allow-Origin", origin)
	header.Set("Access-Control-Expose-Headers", "Content-Disposition, Location, Mcp-Session-Id, Retry-After")
	if r.Method != http.MethodOptions {
		return false
	}
	header.Set("Access-Control-Allow-Methods", "GET, POST, PUT, DELETE")
	header.Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
	header.Set("Access-Control-Max-Age", "600")
	return true
}

func challenge(w http.ResponseWriter) {
	w.Header()["Www-Authenticate"] = []string{`Bearer realm="apimemcp"`, `Basic realm="apimemcp", charset="UTF-8"`}
	WriteJSON(w, http.StatusUnauthorized, Failure{ErrorCode: fault.Denied, Error: fmt.Sprintf(
		"This server needs its %s. Send it as \"Authorization: Bearer <token>\"; in a browser, give it as the password.", TokenVariable)})
}
