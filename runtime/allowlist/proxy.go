package allowlist

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"sync"
	"time"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/web"
)

// The page chooses the hosts, so what is kept about them is bounded.
const (
	maxFailures = 1000
	maxWarnings = 10
)

// Proxy is the HTTP proxy of one run. It listens on loopback, and has a password that
// keeps out the machine's other users.
type Proxy struct {
	// URL has the address and the password.
	URL *url.URL

	list    []string
	route   *route
	forward *httputil.ReverseProxy
	stop    func()

	mu       sync.Mutex
	failures map[string]error
}

// Start returns a proxy to the domains of list, for a run that begins at site. It passes
// everything on to upstream, or if that is nil to the environment's proxy, if any.
func Start(list []string, site, upstream *url.URL) (*Proxy, error) {
	return start(list, &route{site: site.Hostname(), upstream: upstream, dial: web.Dial})
}

func start(list []string, way *route) (*Proxy, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fault.New(fault.BrowserUnavailable, "Could not start the proxy that confines this template: %w.", err)
	}
	address := &url.URL{Scheme: "http", Host: listener.Addr().String(), User: url.UserPassword("run", rand.Text())}
	p := &Proxy{URL: address, list: list, route: way, failures: map[string]error{}}
	quiet, transport := log.New(io.Discard, "", 0), way.transport()
	p.forward = &httputil.ReverseProxy{
		Transport: transport, FlushInterval: -1, ErrorLog: quiet,
		// The query was cleaned of what Go cannot parse, but the site must see what the page sent.
		Rewrite: func(r *httputil.ProxyRequest) { r.Out.URL.RawQuery = r.In.URL.RawQuery },
		ModifyResponse: func(reply *http.Response) error {
			if reply.StatusCode == http.StatusProxyAuthRequired {
				return refusedBy(reply)
			}
			return nil
		},
		ErrorHandler: func(_ http.ResponseWriter, r *http.Request, err error) { p.drop(r, err) },
	}
	running, cancel := context.WithCancel(context.Background())
	server := &http.Server{
		Handler: http.HandlerFunc(p.serve), ErrorLog: quiet, ReadHeaderTimeout: time.Minute,
		BaseContext: func(net.Listener) context.Context { return running },
	}
	p.stop = func() {
		cancel()
		_ = server.Close()
		transport.CloseIdleConnections()
	}
	go func() { _ = server.Serve(listener) }()
	return p, nil
}

// Close ends every connection.
func (p *Proxy) Close() { p.stop() }

// Failure says why a host was not reached: the allowlist, the network policy or the network.
// It is nil if nothing is known against the host.
func (p *Proxy) Failure(host string) error {
	if err := Check(p.list, host); err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.failures[host]
}

// Warnings name the hosts to which requests were blocked.
func (p *Proxy) Warnings() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	var warnings []string
	for _, host := range slices.Sorted(maps.Keys(p.failures)) {
		if fault.CodeOf(p.failures[host]) == fault.Denied && len(warnings) < maxWarnings {
			warnings = append(warnings, blockedWarning(host))
		}
	}
	return warnings
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	if subtle.ConstantTimeCompare([]byte(r.Header.Get("Proxy-Authorization")), []byte(basic(p.URL.User))) != 1 {
		w.Header().Set("Proxy-Authenticate", `Basic realm="apimemcp"`)
		w.WriteHeader(http.StatusProxyAuthRequired)
		return
	}
	err := Check(p.list, r.URL.Hostname())
	switch {
	case err != nil:
	case r.Method == http.MethodConnect:
		err = p.tunnel(w, r)
	default:
		// Where the site names no type, Chromium must be the one to guess.
		w.Header()["Content-Type"] = nil
		p.forward.ServeHTTP(w, r)
	}
	if err != nil {
		p.drop(r, err)
	}
}

// drop notes a failure and hangs up. An error page would pass for the site's own answer.
func (p *Proxy) drop(r *http.Request, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	host := r.URL.Hostname()
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		err = refusal
	} else {
		err = fault.New(fault.Network, "Could not reach %s: %w. Check the address, the network and the proxy.", host, err)
	}
	if r.Context().Err() == nil && len(p.failures) < maxFailures && fault.CodeOf(p.failures[host]) != fault.Denied {
		p.failures[host] = err
	}
	panic(http.ErrAbortHandler)
}

// tunnel carries https and WebSockets, without looking inside.
func (p *Proxy) tunnel(w http.ResponseWriter, r *http.Request) error {
	site, err := p.route.open(r.Context(), r.URL.Host)
	if err != nil {
		return err
	}
	defer site.Close()
	browser, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return err
	}
	defer browser.Close()
	open, hangUp := context.WithCancel(r.Context())
	defer hangUp()
	relay := func(to io.Writer, from io.Reader) {
		_, _ = io.Copy(to, from)
		hangUp()
	}
	_, _ = io.WriteString(browser, "HTTP/1.1 200 OK\r\n\r\n")
	go relay(site, buffered.Reader)
	go relay(browser, site)
	<-open.Done()
	return nil
}
