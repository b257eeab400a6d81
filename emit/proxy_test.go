//go:build slow

package emit

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"apimemcp/runtime/chrome"
	"apimemcp/runtime/engine"
)

// answerAs starts a server, or an HTTP proxy, that answers everything with its name. It returns the address.
func answerAs(t *testing.T, name string, wantsLogin bool) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if wantsLogin && r.Header.Get("Proxy-Authorization") != "Basic YW5uOnB3" {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprintf(w, "<p>via %s</p>", name)
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

// answerAsSocks is answerAs for a SOCKS5 proxy, which adds the user name of a login to its own.
func answerAsSocks(t *testing.T) string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = listener.Close() })
	serve := func(conn net.Conn) {
		defer conn.Close()
		in, name := bufio.NewReader(conn), "socks"
		field := func(skip int) string {
			_, _ = in.Discard(skip)
			length, _ := in.ReadByte()
			text, _ := io.ReadAll(io.LimitReader(in, int64(length)))
			return string(text)
		}
		if strings.Contains(field(1), "\x02") {
			_, _ = conn.Write([]byte{5, 2})
			name += " " + field(1) + ":" + field(0)
			_, _ = conn.Write([]byte{1, 0})
		} else {
			_, _ = conn.Write([]byte{5, 0})
		}
		field(4)
		_, _ = in.Discard(2)
		_, _ = conn.Write([]byte{5, 0, 0, 1, 127, 0, 0, 1, 0, 0})
		if _, err := http.ReadRequest(in); err == nil {
			fmt.Fprintf(conn, "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Type: text/html\r\n\r\n<p>via %s</p>", name)
		}
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go serve(conn)
		}
	}()
	return listener.Addr().String()
}

func TestSlowEveryEngineTakesTheEnvironmentsProxy(t *testing.T) {
	_, port, _ := net.SplitHostPort(answerAs(t, "nothing", false))
	addresses := strings.NewReplacer("$A", answerAs(t, "a", false), "$B", answerAs(t, "b", false), "$LOCKED", answerAs(t, "locked", true),
		"$SOCKS", answerAsSocks(t), "$PORT", port)
	for name, c := range map[string]struct {
		variables, host, want string
		// ours is for what a Chromium that is left to itself gets wrong.
		ours bool
	}{
		"ALL_PROXY comes first":  {variables: "ALL_PROXY=$A http_proxy=$B", want: "via a"},
		"lower case comes first": {variables: "HTTP_PROXY=$A http_proxy=http://$B", want: "via b"},
		"another scheme's":       {variables: "https_proxy=$A SOCKS_SERVER=$SOCKS", want: "via nothing"},
		"SOCKS_SERVER":           {variables: "SOCKS_SERVER=$SOCKS", want: "via socks"},
		"loopback":               {variables: "ALL_PROXY=$A no_proxy=other.test", want: "via nothing"},
		"end of a name":          {variables: "ALL_PROXY=$A no_proxy=<-loopback>,HOP.localhost:$PORT", want: "via nothing"},
		"rules that do not apply": {variables: "ALL_PROXY=$A no_proxy=<-loopback>,.shop.localhost;shop.localhost:1,https://shop.localhost,<local>,127.0.0.0/8",
			want: "via a"},
		"range of addresses":        {variables: "ALL_PROXY=$A no_proxy=<-loopback>,127.0.0.0/8", host: "127.0.0.1", want: "via nothing"},
		"socks5h":                   {variables: "all_proxy=socks5h://$SOCKS", want: "via socks", ours: true},
		"password":                  {variables: "ALL_PROXY=http://ann:pw@$LOCKED", want: "via locked", ours: true},
		"password of a SOCKS proxy": {variables: "ALL_PROXY=socks5://ann:pw@$SOCKS", want: "via socks ann:pw", ours: true},
		"address that is none":      {variables: "ALL_PROXY=ftp://$A", want: "Correct ALL_PROXY", ours: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("no_proxy", "<-loopback>")
			for variable := range strings.FieldsSeq(addresses.Replace(c.variables)) {
				name, value, _ := strings.Cut(variable, "=")
				t.Setenv(name, value)
			}
			host := cmp.Or(c.host, "shop.localhost")
			address, domain := "http://"+host+":"+port+"/", fmt.Sprintf(`"domainPattern": %q`, host)
			const source = `document.querySelector("p").textContent`
			page, calls := define(t, address, domain, source), define(t, "", domain+fmt.Sprintf(`, "requests": [{"url": %q}]`, address), source)
			runs, withoutBrowser := newEngine(t), install(t, calls)
			withoutBrowser.offer("jsdom")
			results := map[string]*engine.Result{"request": runs.Run(t.Context(), calls, engine.Request{}),
				"program's request": withoutBrowser.run("--meta").envelope(t)}
			if c.ours || strings.Contains(c.variables, "$PORT") {
				results["browser"], results["program's browser"] = runs.Run(t.Context(), page, engine.Request{}), install(t, page).run("--meta").envelope(t)
			}
			if !c.ours {
				shown, err := exec.CommandContext(t.Context(), os.Getenv(chrome.PathVariable), "--headless", "--no-sandbox",
					"--user-data-dir="+t.TempDir(), "--dump-dom", address).Output()
				results["Chromium by itself"] = &engine.Result{Data: shown, Error: fmt.Sprint(err)}
			}
			for way, got := range results {
				if !strings.Contains(string(got.Data)+got.Error, c.want) {
					t.Errorf("%s gave %s %s", way, got.Data, got.Error)
				}
			}
		})
	}
}
