package allowlist

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"sync"

	"golang.org/x/net/proxy"

	"apimemcp/runtime/web"
)

// route is how a run's allowed requests leave the machine, under the network policy.
type route struct {
	// site is the host at which the run starts. Once it is seen to be public, private addresses are refused.
	site     string
	upstream *url.URL
	dial     func(ctx context.Context, address string, admit func(netip.Addr) error) (net.Conn, error)

	mu    sync.Mutex
	trail web.Trail
}

func (r *route) current() web.Trail {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.trail
}

func (r *route) reached(target *url.URL, addr netip.Addr) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if target.Hostname() == r.site {
		r.trail.Pass(target, addr)
	}
}

// proxyFor returns nil for a target that is dialled directly.
func (r *route) proxyFor(target *url.URL) (upstream *url.URL, err error) {
	if err := r.current().AdmitURL(target); err != nil {
		return nil, err
	}
	if upstream = r.upstream; upstream == nil {
		upstream, err = web.EnvironmentProxy().For(target)
	}
	if upstream != nil {
		r.reached(target, netip.Addr{})
	}
	return upstream, err
}

func (r *route) dialSite(ctx context.Context, _, address string) (net.Conn, error) {
	conn, err := r.dial(ctx, address, r.current().Admit)
	if err == nil {
		peer, _ := netip.ParseAddrPort(conn.RemoteAddr().String())
		r.reached(&url.URL{Host: address}, peer.Addr())
	}
	return conn, err
}

// dialProxy takes any address that a caller may name, wherever the run has been.
func (r *route) dialProxy(ctx context.Context, _, address string) (net.Conn, error) {
	return r.dial(ctx, address, web.Trail{}.Admit)
}

// transport sends plain HTTP requests. Its two pools keep a page from using a connection
// that was admitted as the proxy's.
type transport struct {
	route           *route
	direct, chained *http.Transport
}

func (r *route) transport() transport {
	// Chromium opens as many to one proxy.
	const connections = 32
	direct := &http.Transport{DialContext: r.dialSite, DisableCompression: true, MaxIdleConnsPerHost: connections}
	chained := direct.Clone()
	chained.DialContext = r.dialProxy
	chained.Proxy = func(request *http.Request) (*url.URL, error) { return r.proxyFor(request.URL) }
	return transport{r, direct, chained}
}

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	switch upstream, err := t.route.proxyFor(request.URL); {
	case err != nil:
		return nil, err
	case upstream != nil:
		return t.chained.RoundTrip(request)
	}
	return t.direct.RoundTrip(request)
}

func (t transport) CloseIdleConnections() {
	t.direct.CloseIdleConnections()
	t.chained.CloseIdleConnections()
}

// open returns a stream to a host and port.
func (r *route) open(ctx context.Context, address string) (io.ReadWriteCloser, error) {
	upstream, err := r.proxyFor(&url.URL{Scheme: "https", Host: address})
	if err != nil {
		return nil, err
	}
	if upstream == nil {
		return r.dialSite(ctx, "tcp", address)
	}
	port := cmp.Or(upstream.Port(), map[string]string{"http": "80", "https": "443"}[upstream.Scheme], "1080")
	conn, err := r.dialProxy(ctx, "tcp", net.JoinHostPort(upstream.Hostname(), port))
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	stream, err := askFor(address, upstream, conn)
	if err != nil {
		_ = conn.Close()
	}
	return stream, err
}

// askFor has the proxy at the other end of conn connect it to address.
func askFor(address string, upstream *url.URL, conn net.Conn) (io.ReadWriteCloser, error) {
	switch upstream.Scheme {
	case "http":
	case "https":
		conn = tls.Client(conn, &tls.Config{ServerName: upstream.Hostname()})
	default:
		socks, err := proxy.FromURL(upstream, dialled{conn})
		if err != nil {
			return nil, err
		}
		return socks.Dial("tcp", address)
	}
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Host: address}, Header: http.Header{"User-Agent": nil}}
	if upstream.User != nil {
		request.Header.Set("Proxy-Authorization", basic(upstream.User))
	}
	if err := request.Write(conn); err != nil {
		return nil, err
	}
	replies := bufio.NewReader(conn)
	reply, err := http.ReadResponse(replies, request) //nolint:bodyclose // The body is the tunnel.
	if err != nil {
		return nil, err
	}
	if reply.StatusCode != http.StatusOK {
		return nil, refusedBy(reply)
	}
	return struct {
		io.Reader
		io.WriteCloser
	}{replies, conn}, nil
}

// dialled is a dialer whose connection is already open.
type dialled struct{ conn net.Conn }

func (d dialled) Dial(_, _ string) (net.Conn, error) { return d.conn, nil }

func refusedBy(reply *http.Response) error {
	return fmt.Errorf("the proxy answered HTTP %d", reply.StatusCode)
}

func basic(user *url.Userinfo) string {
	password, _ := user.Password()
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password))
}
