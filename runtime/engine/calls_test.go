package engine_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"apimemcp/compiler"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/logins"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

func TestRequestsKeepSecretsAndWritesWhereTheyBelong(t *testing.T) {
	t.Parallel()
	var strayed atomic.Int32
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		strayed.Add(1)
		fmt.Fprintf(w, "[%q]", r.Header.Get("X-Key"))
	}))
	defer other.Close()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/away":
			http.Redirect(w, r, strings.Replace(other.URL, "127.0.0.1", r.FormValue("host"), 1), http.StatusTemporaryRedirect)
		case "/slow":
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
		case "/login":
			fmt.Fprint(w, "<html><input type=password>")
		case "/pages":
			fmt.Fprintf(w, `{"rows":[1],"next":%q}`, other.URL)
		case "/parts":
			fmt.Fprintf(w, `{"q":%q,"cookie":%q}`, r.FormValue("q"), r.Header.Get("Cookie"))
		default:
			http.Error(w, `{"bad":"`+r.FormValue("k")+`"}`, http.StatusBadRequest)
		}
	}))
	defer site.Close()
	store := logins.InWorkspace(t.TempDir())
	if err := store.SaveLogin(logins.Login{Origin: site.URL, Password: "hunter22", Tokens: map[string]string{"key": "CANARY"}}); err != nil {
		t.Fatal(err)
	}
	e := newEngine(engine.Options{Logins: store})
	defer e.Close()
	compile := func(t *testing.T, requests string) *template.Template {
		return compileRequests(t, strings.NewReplacer("SITE", site.URL, "OTHER", other.URL).Replace(requests))
	}
	run := func(t *testing.T, requests string, request engine.Request) *engine.Result {
		return e.Run(t.Context(), compile(t, requests), request)
	}
	q := func(value string) engine.Request { return engine.Request{Input: fmt.Appendf(nil, `{"q":%q}`, value)} }

	t.Run("refusals reach no other server", func(t *testing.T) {
		wantFailure(t, run(t, `[{"url": "OTHER/?k={vault:key}"}]`, engine.Request{}), fault.LoginRequired, "--token key")
		wantFailure(t, run(t, `[{"url": "SITE/away?host=127.0.0.1", "form": {"p": "{vault:password}"}}]`, engine.Request{}), fault.OffDomain, "body")
		wantFailure(t, run(t, `[{"url": "OTHER/"}, {"url": "SITE/", "headers": {"X-Q": "{q}"}}]`, q("a\r\nb")), fault.InvalidInput, "line break")
		for _, segment := range []string{"", ".."} {
			wantFailure(t, run(t, `[{"url": "OTHER/users/{q}", "method": "DELETE"}]`, q(segment)), fault.InvalidInput, "path")
		}
		confined := compile(t, `[{"url": "SITE/away?host=localhost"}]`)
		confined.Allowlist = []string{"127.0.0.1"}
		wantFailure(t, e.Run(t.Context(), confined, engine.Request{}), fault.Denied, "allowlist")
		paged := compile(t, `[{"url": "SITE/pages"}]`)
		paged.Paginate = &template.Paginate{Cursor: "next"}
		wantFailure(t, e.Run(t.Context(), paged, engine.Request{}), fault.OffDomain, "next page")
		if strayed.Load() > 0 {
			t.Error("a refused run reached the other server")
		}
	})

	t.Run("a redirect drops a secret header", func(t *testing.T) {
		wantData(t, run(t, `[{"url": "SITE/away?host=127.0.0.1", "headers": {"X-Key": "{vault:key}"}}]`, engine.Request{AllowEmpty: true}), `[""]`)
	})
	t.Run("an echoed secret is concealed", func(t *testing.T) {
		echoed := run(t, `[{"url": "SITE/?k={vault:key}"}]`, engine.Request{})
		wantFailure(t, echoed, fault.HTTP, `{"bad":"REDACTED"}`)
		if text, _ := json.Marshal(echoed); strings.Contains(string(text), "CANARY") {
			t.Errorf("the secret is in %s", text)
		}
		wantFailure(t, run(t, `[{"url": "SITE/parts?q=issued-just-now", "capture": {"t": {"json": "q"}}}, {"url": "SITE/?k={t}"}]`, engine.Request{}), fault.HTTP,
			`{"bad":"REDACTED"}`)
	})
	t.Run("a refused password", func(t *testing.T) {
		wantFailure(t, run(t, `[{"url": "SITE/login", "form": {"p": "{vault:password}"}}, {"url": "SITE/parts"}]`, engine.Request{}), fault.LoginRequired,
			"did not accept")
	})
	t.Run("a timeout of a write and of a read", func(t *testing.T) {
		wantFailure(t, run(t, `[{"url": "SITE/slow", "json": {}}]`, engine.Request{Timeout: 100 * time.Millisecond}), fault.OutcomeUnknown, "check before")
		wantFailure(t, run(t, `[{"url": "SITE/slow"}]`, engine.Request{Timeout: 100 * time.Millisecond}), fault.Timeout, "waiting for")
	})
	t.Run("a multipart form", func(t *testing.T) {
		wantData(t, run(t, `[{"url": "SITE/parts", "headers": {"Content-Type": "multipart/form-data"}, "form": {"q": "a\r\n--"}}]`, engine.Request{Cookies: "a=1"}),
			`{"q":"a\r\n--","cookie":"a=1"}`)
	})
	t.Run("a proxy", func(t *testing.T) {
		wantData(t, run(t, `[{"url": "http://shop.test/parts?q=b"}]`, engine.Request{Proxy: site.URL, Select: []string{"q"}}), `{"q":"b"}`)
	})
}

func TestRequestsFollowAConnectionAndTheNetworkPolicy(t *testing.T) {
	t.Parallel()
	var turn atomic.Int64
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/away":
			http.Redirect(w, r, r.FormValue("to"), http.StatusFound)
		case r.URL.Path == "/open":
			fmt.Fprint(w, "[0]")
		case r.Header.Get("Cookie") != fmt.Sprint("turn=", turn.Load()):
			w.WriteHeader(http.StatusUnauthorized)
		default:
			http.SetCookie(w, &http.Cookie{Name: "turn", Value: fmt.Sprint(turn.Add(1))})
			fmt.Fprintf(w, "[%d]", turn.Load())
		}
	}))
	defer site.Close()
	store := logins.InWorkspace(t.TempDir())
	state := web.State{Cookies: []web.Cookie{{Name: "turn", Value: "0", Domain: "127.0.0.1", Path: "/"}}}
	if err := store.Connections.Put("c", logins.Connection{ID: "c", Domain: "127.0.0.1", State: state, Confirmed: true}); err != nil {
		t.Fatal(err)
	}
	e := newEngine(engine.Options{Logins: store})
	defer e.Close()
	run := func(t *testing.T, requests string, request engine.Request) *engine.Result {
		return e.Run(t.Context(), compileRequests(t, strings.ReplaceAll(requests, "SITE", site.URL)), request)
	}

	t.Run("a connection", func(t *testing.T) {
		const twice = `[{"url": "SITE/"}, {"url": "SITE/"}]`
		wantData(t, run(t, twice, engine.Request{Connection: "c"}), "[2]")
		wantData(t, run(t, twice, engine.Request{Connection: "c"}), "[4]")
		wantFailure(t, run(t, twice, engine.Request{}), fault.LoginRequired, "")
	})

	t.Run("the network policy", func(t *testing.T) {
		// Behind a proxy, a name counts as public.
		proxied := engine.Request{Proxy: site.URL, KeepVia: true}
		wantFailure(t, run(t, `[{"url": "http://shop.test/away?to=SITE/open"}]`, proxied), fault.Denied, "private address")
		wantFailure(t, run(t, `[{"url": "http://shop.test/open"}, {"url": "SITE/open"}]`, proxied), fault.Denied, "private address")
		for address, want := range map[string]web.Trail{"http://shop.test": web.PublicTrail(), "SITE": {}} {
			if result := run(t, `[{"url": "`+address+`/open"}]`, proxied); result.Via == nil || result.Via.Trail != want {
				t.Errorf("%s: got %+v %s", address, result.Via, result.Error)
			}
		}
	})
}

func compileRequests(t *testing.T, requests string) *template.Template {
	t.Helper()
	settings := template.Settings{ID: "api", InputSchema: json.RawMessage(`{"properties": {"q": {"type": "string"}}}`)}
	compiled, diagnostics := compiler.Compile(compiler.Definition{Settings: settings, Requests: json.RawMessage(requests)})
	if compiled == nil {
		t.Fatal(diagnostics.Format(""))
	}
	return compiled
}
