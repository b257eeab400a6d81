package reader

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"apimemcp/internal/testsite"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/logins"
	"apimemcp/runtime/web"
)

func TestCredentialsGoOnlyToTheirSite(t *testing.T) {
	t.Parallel()
	for _, inBrowser := range []bool{false, true} {
		r := newRig(t)
		other := r.At("other.localhost")
		r.Page("/r/away", "Away")
		r.redirect("/r/second", other+"/r/away")
		r.redirect("/r/first", "/r/second")
		r.Page("/r/embeds", `<script src="`+other+`/r/away"></script>`)
		headers := map[string]string{"authorization": "Bearer t", "X-Key": "k", "Cookie": "id=1"}
		for _, path := range []string{"/r/first", "/r/embeds"} {
			r.fetch(Request{URL: r.At("shop.localhost") + path, Headers: headers, Browser: inBrowser})
		}
		sent := func(request testsite.Request) string {
			return request.Header.Get("Authorization") + request.Header.Get("X-Key") + request.Header.Get("Cookie")
		}
		if got := sent(r.Requests("/r/second")[0]); got != "Bearer tkid=1" {
			t.Errorf("browser %v: the site got %q", inBrowser, got)
		}
		away := r.Requests("/r/away")
		for _, request := range away {
			if sent(request) != "" || len(away) < 2 {
				t.Errorf("browser %v: another site got %q in one of %d requests", inBrowser, sent(request), len(away))
			}
		}
	}
}

func TestSavedCookies(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Mux.HandleFunc("/r/visit", func(w http.ResponseWriter, request *http.Request) {
		if value := request.URL.RawQuery; value != "" {
			http.SetCookie(w, &http.Cookie{Name: "s", Value: value})
		}
		testsite.WriteHTML(w, "got "+request.Header.Get("Cookie"))
	})
	visit := r.URL + "/r/visit"
	r.gives(Request{URL: visit + "?1"}, "request", "got")
	r.gives(Request{URL: visit + "?2", Browser: true}, "browser", "got s=1")
	r.gives(Request{URL: visit + "?3", Stateless: true}, "request", "got")
	r.gives(Request{URL: visit + "?4", Headers: map[string]string{"Authorization": "Bearer another"}}, "request", "got")
	r.gives(Request{URL: r.At("other.localhost") + "/r/visit"}, "request", "got")
	r.gives(Request{URL: visit}, "request", "got s=2")
	r.caller.EndUser = "second"
	r.gives(Request{URL: visit}, "request", "got")
}

func TestAConnectionSignsInOnItsOwnSiteOnly(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.caller.Logins = logins.InWorkspace(t.TempDir())
	state := web.State{Cookies: []web.Cookie{{Name: "id", Value: "member", Domain: "club.localhost", Path: "/"}}}
	if err := r.caller.Logins.Connections.Put("club", logins.Connection{ID: "club", Domain: "club.localhost", State: state, Confirmed: true}); err != nil {
		t.Fatal(err)
	}
	r.Mux.HandleFunc("/r/me", func(w http.ResponseWriter, request *http.Request) {
		if request.Header.Get("Cookie") != "id=member" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		testsite.WriteHTML(w, "Hello")
	})
	page := r.At("club.localhost") + "/r/me"
	r.gives(Request{URL: page, Connection: "club"}, "request", "Hello")
	r.fails(Request{URL: page}, fault.LoginRequired, "401")
	r.fails(Request{URL: r.URL + "/r/me", Connection: "club"}, fault.InvalidInput, "is for club.localhost")
}

func TestProxyOrder(t *testing.T) {
	r := newRig(t)
	proxy := func(name string) string {
		server := httptest.NewServer(testsite.Text(name))
		t.Cleanup(server.Close)
		return server.URL
	}
	for _, name := range []string{"ALL_PROXY", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"} {
		t.Setenv(name, "")
		t.Setenv(strings.ToLower(name), "")
	}
	t.Setenv("NO_PROXY", "<-loopback>")
	r.Page("/r/page", "direct")
	page, git := r.At("shop.localhost")+"/r/page", proxy("git")
	r.reader.gitProxy = func() string { return git }
	r.gives(Request{URL: page, Proxy: proxy("argument")}, "request", "argument")
	r.gives(Request{URL: page}, "request", "git")
	r.gives(Request{URL: page, NoSystemProxy: true}, "request", "direct")
	t.Setenv("NO_PROXY", "shop.localhost")
	r.gives(Request{URL: page}, "request", "direct")

	t.Setenv("NO_PROXY", "<-loopback>")
	t.Setenv("HTTP_PROXY", proxy("environment"))
	r.gives(Request{URL: page}, "request", "environment")
	// A Chromium keeps the environment with which it started.
	r.caller.Engine = engine.New(engine.Options{})
	defer r.caller.Engine.Close()
	r.gives(Request{URL: page, Browser: true}, "browser", "environment")
	r.gives(Request{URL: page, Browser: true, NoSystemProxy: true}, "browser", "direct")
}
