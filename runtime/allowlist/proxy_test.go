package allowlist

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"testing"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/web"
)

// network pretends that names have these addresses, and connects each to a loopback server.
type network struct {
	addresses     map[string]string
	plain, secure *httptest.Server
}

type posing struct {
	net.Conn
	as netip.Addr
}

func (p posing) RemoteAddr() net.Addr { return net.TCPAddrFromAddrPort(netip.AddrPortFrom(p.as, 80)) }

func newNetwork(t *testing.T) *network {
	echo := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header()["Content-Type"] = nil
		fmt.Fprint(w, "<p>", r.Host, r.RequestURI, r.Header.Get("Proxy-Authorization"), r.Header.Get("X-Forwarded-For"))
	})
	n := &network{plain: httptest.NewServer(echo), secure: httptest.NewTLSServer(echo), addresses: map[string]string{
		"shop.example": "203.0.113.1", "www.shop.example": "203.0.113.2", "unpkg.com": "203.0.113.3",
		"lan.shop.example": "192.168.0.1", "nas.shop.example": "192.168.0.2", "link.shop.example": "169.254.0.9",
	}}
	t.Cleanup(n.plain.Close)
	t.Cleanup(n.secure.Close)
	return n
}

func (n *network) dial(_ context.Context, address string, admit func(netip.Addr) error) (net.Conn, error) {
	host, port, _ := net.SplitHostPort(address)
	addr, err := netip.ParseAddr(n.addresses[host])
	if err != nil {
		return nil, fmt.Errorf("no host %s", host)
	}
	if err := admit(addr); err != nil {
		return nil, err
	}
	conn, err := net.Dial("tcp", map[string]*httptest.Server{"80": n.plain, "443": n.secure}[port].Listener.Addr().String())
	return posing{conn, addr}, err
}

func open(t *testing.T, way *route) *Proxy {
	proxy, err := start(For("shop.example"), way)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(proxy.Close)
	return proxy
}

// get returns the body, or else the status or the error.
func get(proxy *url.URL, target string) string {
	client := http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(proxy), DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
	reply, err := client.Get(target)
	if err != nil {
		return "error: " + err.Error()
	}
	defer reply.Body.Close()
	body, _ := io.ReadAll(reply.Body)
	if reply.StatusCode != http.StatusOK {
		return "error: " + reply.Status
	}
	return reply.Header.Get("Content-Type") + string(body)
}

func inBothSchemes(t *testing.T, test func(t *testing.T, scheme string)) {
	for _, scheme := range []string{"http", "https"} {
		t.Run(scheme, func(t *testing.T) { test(t, scheme+"://") })
	}
}

func wantReached(t *testing.T, proxy *Proxy, scheme string, hosts ...string) {
	t.Helper()
	for _, host := range hosts {
		const path = "/a%2Fb?x=1;y=%zz"
		if got := get(proxy.URL, scheme+host+path); got != "<p>"+host+path || proxy.Failure(host) != nil {
			t.Errorf("%s: got %s, %v", host, got, proxy.Failure(host))
		}
	}
}

func wantDropped(t *testing.T, proxy *Proxy, scheme string, code fault.Code, text string, hosts ...string) {
	t.Helper()
	for _, host := range hosts {
		got, failure := get(proxy.URL, scheme+host), proxy.Failure(host)
		if !strings.HasPrefix(got, "error") || fault.CodeOf(failure) != code || !strings.Contains(failure.Error(), text) {
			t.Errorf("%s: got %s, %v", host, got, failure)
		}
	}
}

func TestOnlyTheListIsReached(t *testing.T) {
	inBothSchemes(t, func(t *testing.T, scheme string) {
		proxy := open(t, &route{site: "shop.example", dial: newNetwork(t).dial})
		wantReached(t, proxy, scheme, "shop.example", "www.shop.example", "unpkg.com")
		wantDropped(t, proxy, scheme, fault.Denied, "allowlist", "myshop.example", "shop.example.other.example", "203.0.113.1")
		wantDropped(t, proxy, scheme, fault.Network, "no host", "gone.shop.example")
		if warnings := proxy.Warnings(); len(warnings) != 3 || !strings.Contains(warnings[1], "myshop.example") {
			t.Error(warnings)
		}
	})
}

func TestTheNetworkPolicyHoldsWithinTheList(t *testing.T) {
	inBothSchemes(t, func(t *testing.T, scheme string) {
		world := newNetwork(t)
		public := open(t, &route{site: "shop.example", dial: world.dial})
		wantReached(t, public, scheme, "shop.example")
		wantDropped(t, public, scheme, fault.Denied, "private address", "lan.shop.example")

		intranet := open(t, &route{site: "lan.shop.example", dial: world.dial})
		wantReached(t, intranet, scheme, "lan.shop.example", "unpkg.com", "nas.shop.example")
		wantDropped(t, intranet, scheme, fault.Denied, "link-local", "link.shop.example")
	})
}

func TestOthersCannotUseTheProxy(t *testing.T) {
	inBothSchemes(t, func(t *testing.T, scheme string) {
		world := newNetwork(t)
		proxy, another := open(t, &route{dial: world.dial}), open(t, &route{dial: world.dial})
		for _, user := range []*url.Userinfo{nil, another.URL.User} {
			if got := get(&url.URL{Scheme: "http", Host: proxy.URL.Host, User: user}, scheme+"shop.example"); !strings.Contains(got, "Proxy Authentication Required") {
				t.Error(got)
			}
		}
	})
}

func TestItChainsToTheCallersProxy(t *testing.T) {
	inBothSchemes(t, func(t *testing.T, scheme string) {
		// Only the caller's proxy knows the names, and it too is on loopback.
		upstream := open(t, &route{dial: newNetwork(t).dial})
		loopbackOnly := func(ctx context.Context, address string, admit func(netip.Addr) error) (net.Conn, error) {
			if address != upstream.URL.Host {
				return nil, fmt.Errorf("dialled %s directly", address)
			}
			return web.Dial(ctx, address, admit)
		}
		proxy := open(t, &route{site: "shop.example", upstream: upstream.URL, dial: loopbackOnly})
		wantReached(t, proxy, scheme, "shop.example", "www.shop.example")
		wantDropped(t, proxy, scheme, fault.Denied, "allowlist", "other.example")
		if upstream.Warnings() != nil {
			t.Error("a blocked request was passed on")
		}
		unwelcome := open(t, &route{upstream: &url.URL{Scheme: "http", Host: upstream.URL.Host}, dial: loopbackOnly})
		wantDropped(t, unwelcome, scheme, fault.Network, "HTTP 407", "shop.example")
	})
}

func TestClosingEndsOpenTunnels(t *testing.T) {
	proxy := open(t, &route{dial: newNetwork(t).dial})
	conn, err := net.Dial("tcp", proxy.URL.Host)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	tunnel, err := askFor("shop.example:80", proxy.URL, conn)
	if err != nil {
		t.Fatal(err)
	}
	proxy.Close()
	if rest, _ := io.ReadAll(tunnel); len(rest) > 0 {
		t.Errorf("read %q", rest)
	}
}
