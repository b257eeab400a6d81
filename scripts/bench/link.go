package main

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/pem"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/klauspost/compress/gzhttp"
)

const (
	roundTrip      = 40 * time.Millisecond
	bytesPerSecond = 100e6 / 8
)

// link models the way to a site on loopback: HTTP/2 over TLS, gzip, a round trip and a bandwidth that all connections share.
type link struct {
	// url is the site's, as reached over the link.
	url string
	// bytes counts both directions, with TLS.
	bytes    atomic.Int64
	up, down direction
	server   *httptest.Server
}

// direction says when the wire is next free.
type direction struct {
	mu   sync.Mutex
	free time.Time
}

func (l *lab) openLink(site http.Handler) *link {
	k := &link{server: httptest.NewUnstartedServer(gzhttp.GzipHandler(site))}
	k.server.EnableHTTP2 = true
	k.server.StartTLS()
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	k.url = "https://" + listener.Addr().String()
	l.cleanups = append(l.cleanups, k.server.Close, k.server.CloseClientConnections, func() { _ = listener.Close() })
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			go k.connect(near)
		}
	}()
	return k
}

func (k *link) connect(near net.Conn) {
	// TCP's handshake.
	time.Sleep(roundTrip)
	far, err := net.Dial("tcp", k.server.Listener.Addr().String())
	if err != nil {
		_ = near.Close()
		return
	}
	go k.carry(far, near, &k.up)
	k.carry(near, far, &k.down)
}

func (k *link) carry(to, from net.Conn, wire *direction) {
	type packet struct {
		data []byte
		due  time.Time
	}
	underWay := make(chan packet, 4096)
	defer close(underWay)
	go func() {
		defer to.Close()
		for sent := range underWay {
			time.Sleep(time.Until(sent.due))
			_, _ = to.Write(sent.data)
		}
	}()
	for {
		data := make([]byte, 16<<10)
		n, err := from.Read(data)
		if err != nil {
			return
		}
		k.bytes.Add(int64(n))
		underWay <- packet{data[:n], wire.send(n).Add(roundTrip / 2)}
	}
}

// send returns when the last of so many bytes has left.
func (d *direction) send(bytes int) time.Time {
	d.mu.Lock()
	defer d.mu.Unlock()
	if now := time.Now(); d.free.Before(now) {
		d.free = now
	}
	d.free = d.free.Add(time.Duration(float64(bytes) / bytesPerSecond * float64(time.Second)))
	return d.free
}

// trustLinks has Go programs accept the certificate that all links share, and returns the flag with which Chromium does.
// Merely ignoring certificate errors would turn its cache off.
func (l *lab) trustLinks() (flag string) {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	certificate := server.Certificate()
	check(os.WriteFile(l.path("link.pem"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Raw}), 0o600))
	check(os.Setenv("SSL_CERT_FILE", l.path("link.pem")))
	key := sha256.Sum256(certificate.RawSubjectPublicKeyInfo)
	return "--ignore-certificate-errors-spki-list=" + base64.StdEncoding.EncodeToString(key[:])
}
