package e2e

import (
	"crypto/tls"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/net/websocket"

	"apimemcp/internal/testsite"
	"apimemcp/runtime/allowlist"
)

// publish serves a registry from site, with a template for shop.localhost, and returns its URL.
func publish(site *testsite.Site, source string) string {
	manifest := `{"shop": {"domainPattern": "shop.localhost", "description": "Teas",
		"inputSchema": {"type": "object", "properties": {"token": {"type": "string", "writeOnly": true}}}}, "absent": {"domainPattern": "shop.localhost"}}`
	for name, text := range map[string]string{"manifest.json": manifest, "shop.js": source} {
		site.Mux.HandleFunc("/registry/"+name, testsite.Text(text))
	}
	return site.URL + "/registry/"
}

func TestAddingFromTheRegistry(t *testing.T) {
	f := &folder{t: t, dir: t.TempDir()}
	registry := publish(testsite.New(t), "document.title")
	f.env = []string{"APIMEMCP_WORKSPACE=" + f.dir, "APIMEMCP_BROWSER=no-browser", "APIMEMCP_REGISTRY=http://127.0.0.1:1"}
	f.cli("add", "shop.localhost").fails(1, "network_error", "127.0.0.1:1")
	f.cli("--registry", registry, "list", "--registry", "tea").ok().says("shop.localhost", "Teas")
	f.cli("add", "other.localhost", "--registry", registry).fails(2, "no_template")
	f.cli("add", "http://shop.localhost/tea", "--registry", registry).ok().says("Registered shop", "confined", "absent")
	f.cli("register", "shop", "--description", "Mine").ok().says("stays confined")
	wantText(t, f.read("apis/shop.md"), "registry")

	server := f.serve("--registry", registry)
	server.call("list_templates", object{"registry": true, "query": "teas"}).ok().says(`"total":1`)
	server.call("register_extraction_template", object{"templateId": "shop", "trust": true}).ok()
	server.call("add_community_template", object{"domain": "shop.localhost"}).fails("invalid_input", `"registered":false`, "force")
	server.call("add_community_template", object{"domain": "shop.localhost", "templateId": "absent"}).fails("http_error", `"templateId":"absent"`)
	server.call("add_community_template", object{"domain": "other.localhost"}).fails("no_template", `"templateId":""`, `"registered":false`)
	server.call("add_community_template", object{"domain": "shop.localhost", "force": true}).ok().says(`"templateId":"shop"`, `"registered":true`)
}

// relay joins each connection to address, after answering its first messages, and counts them.
func relay(t *testing.T, address string, secure *tls.Config, replies ...[]byte) (string, *atomic.Int32) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	if secure != nil {
		listener = tls.NewListener(listener, secure)
	}
	t.Cleanup(func() { _ = listener.Close() })
	var served atomic.Int32
	serve := func(client net.Conn) {
		defer client.Close()
		// A client waits for each reply, so one read is one message.
		for _, reply := range replies {
			_, _ = client.Read(make([]byte, 512))
			_, _ = client.Write(reply)
		}
		if server, err := net.Dial("tcp", address); err == nil {
			defer server.Close()
			served.Add(1)
			go func() { _, _ = io.Copy(client, server) }()
			_, _ = io.Copy(server, client)
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go serve(client)
		}
	}()
	return listener.Addr().String(), &served
}

func TestAnAllowlistPassesRequestsAndTunnelsOn(t *testing.T) {
	site, f := testsite.New(t), newFolder(t)
	page := site.At("shop.localhost") + "/cookies"
	site.Mux.Handle("/socket", websocket.Handler(func(socket *websocket.Conn) { _, _ = io.Copy(socket, socket) }))
	site.Mux.HandleFunc("/posted", func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) })
	f.cli("add", "shop.localhost", "--registry", publish(site, `async () => {
		const text = await (await fetch("/posted", {method: "POST", body: "echo"})).text();
		const socket = new WebSocket("ws://" + location.host + "/socket");
		socket.onopen = () => socket.send(text);
		return new Promise((resolve) => { socket.onmessage = socket.onerror = (event) => resolve(event.data) });
	}`)).ok()
	socks, served := relay(t, site.Listener.Addr().String(), nil, []byte{5, 0}, []byte{5, 0, 0, 1, 127, 0, 0, 1, 0, 0})
	upstream, err := allowlist.Start([]string{"localhost"}, &url.URL{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer upstream.Close()
	secure := httptest.NewUnstartedServer(site.Mux)
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	defer secure.Close()
	f.write("authority.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})))
	f.env = []string{"SSL_CERT_FILE=authority.pem", "NODE_EXTRA_CA_CERTS=authority.pem"}
	overTLS := url.URL{Scheme: "https", User: upstream.URL.User}
	overTLS.Host, _ = relay(t, upstream.URL.Host, secure.TLS)
	for _, way := range [][]string{{binary, "run", "shop"}, {"node", "apis/shop.mjs"}} {
		f.by(way, page).prints(`"echo"`)
		// The tunnel is not opened up, so the certificate is Chromium's to judge.
		f.by(way, strings.Replace(secure.URL, "127.0.0.1", "shop.localhost", 1)).fails(1, "ERR_CERT_")
		f.by(way, page, "--proxy", overTLS.String()).prints(`"echo"`)
		f.by(way, page, "--proxy", strings.Replace(upstream.URL.String(), "run:", "other:", 1)).fails(1, "network_error", "407")
		if f.by(way, page, "--proxy", "socks5://"+socks).prints(`"echo"`); served.Swap(0) < 2 {
			t.Errorf("%s passed the SOCKS proxy by", way[0])
		}
	}
}
