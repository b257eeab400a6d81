// Package httpserve holds what the main HTTP server and the runners' share: listening, who may
// call, how many at once, and the form of a reply.
package httpserve

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/netutil"

	"apimemcp/runtime/fault"
)

// ListenVariable names the server's address, which is otherwise DefaultAddress.
const (
	ListenVariable = "APIMEMCP_LISTEN"
	DefaultAddress = "127.0.0.1:3000"
)

// NearbyPorts is how many ports after a taken one are tried, before any free one will do.
const NearbyPorts = 9

// Limits on connections.
const (
	headerTimeout  = 10 * time.Second
	bodyTimeout    = time.Minute
	idleTimeout    = 2 * time.Minute
	maxConnections = 4096
	maxHeaderBytes = 64 << 10
	// stopTimeout is how long cancelled calls get to say so.
	stopTimeout = 2 * time.Second
)

// Configure checks an address to listen on, of which a bare port means loopback, and makes its
// guard. origins and hosts are lists, with commas between their items.
func Configure(address, token, origins, hosts string) (string, Guard, error) {
	address = cmp.Or(address, DefaultAddress)
	if _, err := strconv.ParseUint(address, 10, 16); err == nil {
		address = "127.0.0.1:" + address
	}
	items := func(list string) []string { return strings.Fields(strings.ReplaceAll(list, ",", " ")) }
	guard := Guard{Token: strings.TrimSpace(token), Origins: items(origins), Hosts: items(strings.ToLower(hosts))}
	if err := guard.check(address); err != nil {
		return "", guard, err
	}
	if host, _, _ := net.SplitHostPort(address); host != "" {
		guard.Hosts = append(guard.Hosts, strings.ToLower(host))
	}
	return address, guard, nil
}

// Listen opens a configured address. With orNearby it takes another port if that one cannot be had.
func Listen(address string, orNearby bool) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if err == nil {
		return listener, nil
	}
	host, port, _ := net.SplitHostPort(address)
	first, _ := strconv.Atoi(port)
	for next := first + 1; orNearby && next <= first+NearbyPorts; next++ {
		if listener, err := net.Listen("tcp", net.JoinHostPort(host, strconv.Itoa(next))); err == nil {
			return listener, nil
		}
	}
	if orNearby {
		return Listen(net.JoinHostPort(host, "0"), false)
	}
	return nil, fault.New(fault.InvalidInput, "Cannot serve HTTP: %w. Give another address with --listen.", err)
}

// URL is where this machine reaches a listener.
func URL(listener net.Listener) string {
	address := *listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	return "http://" + address.String()
}

type servingKey struct{}

// OutliveConnection makes of a request's context one that ends only with the server, or on release.
func OutliveConnection(request context.Context) (_ context.Context, release func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(request))
	if serving, ok := request.Value(servingKey{}).(context.Context); ok {
		stop := context.AfterFunc(serving, cancel)
		return ctx, func() { stop(); cancel() }
	}
	return ctx, cancel
}

// HTTP serves until ctx ends, which also cancels the calls in flight.
func HTTP(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{
		Handler: handler, BaseContext: func(net.Listener) context.Context { return context.WithValue(ctx, servingKey{}, ctx) },
		ReadHeaderTimeout: headerTimeout, ReadTimeout: bodyTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: maxHeaderBytes,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(netutil.LimitListener(listener, maxConnections)) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
	defer cancel()
	_ = server.Shutdown(grace)
	return server.Close()
}
