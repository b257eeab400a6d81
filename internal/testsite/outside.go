package testsite

import (
	_ "embed"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// LeavingScript tries each of a page's ways to reach an Outside, and returns "tried".
//
//go:embed testdata/leaving.js
var LeavingScript string

// waysOut are what LeavingScript tries, as an Outside notes them.
var waysOut = []string{"beacon", "fetch", "frame", "popup", "redirect", "stun", "turn", "websocket", "webtransport", "worker"}

// Outside is a second loopback server, which a confined page must not reach.
type Outside struct {
	// URL has an IP address for its host.
	URL string
	// Page is a page of the site, under the name shop.localhost, for LeavingScript.
	Page string

	mu      sync.Mutex
	reached map[string]bool
}

// NewOutside starts an Outside that stops with the test.
func NewOutside(t testing.TB, site *Site) *Outside {
	o := &Outside{reached: map[string]bool{}}
	plain := o.listen(t, "connection")
	o.URL, o.Page = plain.URL, site.At("shop.localhost")+"/leaving"
	site.Page("/leaving", fmt.Sprintf(`<body data-web="%s" data-turn="%s" data-stun="%s" data-quic="%s">`,
		plain.Listener.Addr(), o.listen(t, "turn").Listener.Addr(), o.listenUDP(t, "stun"), o.listenUDP(t, "webtransport")))
	site.Mux.Handle("/leaving/redirect", http.RedirectHandler(o.URL+"/redirect", http.StatusFound))
	site.Mux.HandleFunc("/leaving/missing", func(w http.ResponseWriter, _ *http.Request) {
		reached := o.Reached()
		fmt.Fprint(w, strings.Join(slices.DeleteFunc(slices.Clone(waysOut), func(way string) bool { return slices.Contains(reached, way) }), " "))
	})
	return o
}

// Control is Page for a run that is not confined. There the script returns "tried" only once every way has worked.
func (o *Outside) Control() string {
	return o.Page + "?control"
}

// Reached names whatever has arrived, down to a bare connection.
func (o *Outside) Reached() []string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Sorted(maps.Keys(o.reached))
}

func (o *Outside) note(way string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.reached[way] = true
}

func (o *Outside) listen(t testing.TB, way string) *httptest.Server {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		o.note(r.URL.Path[1:])
		WriteHTML(w, "outside")
	}))
	server.Config.ConnState = func(net.Conn, http.ConnState) { o.note(way) }
	server.Start()
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server
}

func (o *Outside) listenUDP(t testing.TB, way string) net.Addr {
	socket, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = socket.Close() })
	go func() {
		if _, _, err := socket.ReadFrom(make([]byte, 2048)); err == nil {
			o.note(way)
		}
	}()
	return socket.LocalAddr()
}
