package web

import (
	"bytes"
	"context"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"

	"apimemcp/internal/testsite"
	"apimemcp/runtime/fault"
)

// disguised is a loopback connection that reports another peer.
type disguised struct {
	net.Conn
	peer netip.Addr
}

func (d disguised) RemoteAddr() net.Addr {
	return net.TCPAddrFromAddrPort(netip.AddrPortFrom(d.peer, 80))
}

// fakeNetwork resolves names from a table, and connects every admitted address to site.
func fakeNetwork(site *testsite.Site) *Client {
	addresses := map[string]string{"public.test": "203.0.113.1", "intranet.test": "10.0.0.1", "near.test": "169.254.7.7", "mapped.test": "::ffff:192.168.0.1"}
	return newClient(func(_ context.Context, address string, admit func(netip.Addr) error) (net.Conn, error) {
		host, _, _ := net.SplitHostPort(address)
		peer := netip.MustParseAddr(addresses[host])
		if err := admit(peer); err != nil {
			return nil, err
		}
		conn, err := net.Dial("tcp", site.Listener.Addr().String())
		return disguised{conn, peer}, err
	})
}

func TestNetworkPolicy(t *testing.T) {
	client := fakeNetwork(testsite.New(t))
	defer client.Close()
	// In this order, the refused redirects have an idle private connection to reuse.
	for _, c := range []struct {
		url  string
		want fault.Code
	}{
		{"http://intranet.test/shop", ""},
		{"http://intranet.test/redirect?to=http://public.test/shop", ""},
		{"http://intranet.test/redirect?to=http://mapped.test/shop", ""},
		{"http://public.test/redirect?to=http://intranet.test/shop", fault.Denied},
		{"http://public.test/redirect?to=http://mapped.test/shop", fault.Denied},
		{"http://public.test/redirect?to=http://0x7f.1/shop", fault.Denied},
		{"http://public.test/redirect?to=http://a.localhost/shop", fault.Denied},
		{"http://intranet.test/redirect?to=http://public.test/redirect?to=http://intranet.test/shop", fault.Denied},
		{"http://near.test/shop", fault.Denied},
		{"http://[fe80::1]/shop", fault.Denied},
		{"http://public.test/redirect?to=file:///etc/hosts", fault.Denied},
	} {
		if _, err := client.Session(Access{}).Get(t.Context(), c.url); fault.CodeOf(err) != c.want || (err == nil) != (c.want == "") {
			t.Errorf("%s: got %v, want code %q", c.url, err, c.want)
		}
	}
}

func TestCredentialsStayWithTheirOrigin(t *testing.T) {
	site := testsite.New(t)
	home, _ := ParseURL("http://ann:pw@intranet.test/")
	session := fakeNetwork(site).Session(Access{Site: home, Login: home.User})
	_, err := session.Do(t.Context(), Request{
		Method: http.MethodPost, URL: "http://intranet.test/redirect?to=http://public.test/orders", Header: http.Header{"X-Key": {"k"}}, Body: []byte("a"),
	})
	if err != nil {
		t.Fatal(err)
	}
	first, second := site.Requests("/redirect")[0], site.Requests("/orders")[0]
	if first.Header.Get("Authorization") == "" || first.Header.Get("X-Key") != "k" {
		t.Errorf("the origin got %v", first.Header)
	}
	if second.Method != http.MethodGet || second.Header.Get("Authorization")+second.Header.Get("X-Key") != "" {
		t.Errorf("the other host got %s %v", second.Method, second.Header)
	}
}

func TestBodiesAreWholeAndBounded(t *testing.T) {
	site := testsite.New(t)
	site.Mux.HandleFunc("/bomb", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		w.Header().Set("Content-Type", "text/html")
		body := gzip.NewWriter(w)
		_, _ = body.Write(bytes.Repeat([]byte(" "), MaxBodyBytes+1))
		_ = body.Close()
	})
	site.Mux.HandleFunc("/cut", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "1000")
		testsite.WriteHTML(w, "<p>half")
	})
	for path, want := range map[string]fault.Code{"/bomb": fault.TooLarge, "/cut": fault.Network} {
		if _, err := NewClient().Session(Access{}).Get(t.Context(), site.URL+path); fault.CodeOf(err) != want {
			t.Errorf("%s: got %v, want %s", path, err, want)
		}
	}
}

func TestParseURL(t *testing.T) {
	for raw, want := range map[string]string{
		"HTTP://Bücher.test:80/a/../b c?q=é#x": "http://xn--bcher-kva.test/b%20c?q=%C3%A9#x",
		"http://a.test/a%2Fb|c":                "http://a.test/a%2Fb%7Cc",
		"http://a.test?x=100%":                 "http://a.test/?x=100%",
		"https://[0::1]:443":                   "https://[::1]/",
		"a.test/x":                             "",
		"javascript:alert(1)":                  "",
	} {
		got := ""
		if parsed, err := ParseURL(raw); err == nil {
			got = parsed.String()
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", raw, got, want)
		}
	}
}

func TestCookieScopeNeverSpansSites(t *testing.T) {
	for _, c := range [][3]string{
		{"www.a.test", "a.test", "a.test"},
		{"b.test", "a.test", "b.test"},
		{"mine.github.io", "github.io", "mine.github.io"},
		{"localhost", "localhost", ""},
		{"127.0.0.1", "127.0.0.1", ""},
	} {
		if got := cookieScope(c[0], c[1]); got != c[2] {
			t.Errorf("host %s, domain %s: got %q, want %q", c[0], c[1], got, c[2])
		}
	}
}

func TestBadCookiesAreRefusedWithoutBeingQuoted(t *testing.T) {
	site, _ := ParseURL("https://a.test/")
	for _, text := range []string{"a=1; s3cret", "=s3cret", "a=s3cret\r\nX-Evil: 1"} {
		if _, err := ParseCookies(text, site, "a.test"); fault.CodeOf(err) != fault.InvalidInput || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%q: got %v", text, err)
		}
	}
}
