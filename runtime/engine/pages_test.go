package engine_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"apimemcp/internal/testsite"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

func TestWrongPagesAreFailuresNotData(t *testing.T) {
	t.Parallel()
	site := testsite.New(t)
	closed := httptest.NewServer(nil)
	closed.Close()
	inBothEngines(t, func(t *testing.T, settings template.Settings) {
		for _, c := range []struct {
			path string
			code fault.Code
			text string
		}{
			{"/status/403", fault.HTTP, "403"},
			{"/status/404", fault.HTTP, "404"},
			{"/status/429", fault.HTTP, "429"},
			{"/status/500", fault.HTTP, "500"},
			{"/bare/503", fault.HTTP, "503"},
			{"/bare/204", fault.HTTP, "204"},
			{"/status/401", fault.LoginRequired, "401"},
			{"/basic", fault.LoginRequired, "401"},
			{"/challenge", fault.Blocked, "bot check"},
			{"/account", fault.LoginRequired, "sign-in form"},
			{"/redirect?to=" + site.At("localhost") + "/shop", fault.OffDomain, "localhost"},
			{"/redirect?to=ftp://127.0.0.1/x", fault.Denied, "only http and https"},
			{"/loop", fault.Network, ""},
			{"/report.zip", fault.Unsupported, "download (application/zip)"},
		} {
			wantFailure(t, run(t, settings, "document.title", site.URL+c.path), c.code, c.text)
		}
		wantFailure(t, run(t, settings, "1", closed.URL), fault.Network, closed.URL)
		wantFailure(t, run(t, settings, "1", "file:///etc/hosts"), fault.InvalidInput, "http")
		wantData(t, run(t, settings, "document.title", site.URL+"/login"), `"Sign in"`)

		settings.ReadySelector = ".product"
		missing := run(t, settings, "1", site.URL+"/status/404")
		if wantFailure(t, missing, fault.HTTP, "404"); missing.Meta.Status != 404 {
			t.Errorf("meta.status is %d", missing.Meta.Status)
		}
		settings.ReadySelector, settings.AllowStatus = "", []int{404}
		wantData(t, run(t, settings, "document.title", site.URL+"/status/404"), `"Error 404"`)
	})
}

func TestRedirectsByScriptAreJudgedToo(t *testing.T) {
	t.Parallel()
	site := testsite.New(t)
	leave := func(path, to string) string {
		return site.Page(path, fmt.Sprintf("<script>onload = () => setTimeout(() => location.replace(%q), 50)</script>", to))
	}
	title := "document.title"
	wantData(t, run(t, template.Settings{}, title, leave("/a", "/shop")), `"Shop"`)
	wantFailure(t, run(t, template.Settings{}, title, leave("/b", "/login")), fault.LoginRequired, "/login")
	wantFailure(t, run(t, template.Settings{}, title, leave("/c", "/status/500")), fault.HTTP, "500")
	wantFailure(t, run(t, template.Settings{}, title, leave("/d", site.At("localhost")+"/shop")), fault.OffDomain, "localhost")
	refresh := func(path, to string) string {
		return site.Page(path, `<title>Redirecting</title><meta http-equiv="Refresh" content="0; URL='`+to+`'">`)
	}
	wantData(t, run(t, template.Settings{}, title, refresh("/f", "/shop")), `"Shop"`)
	wantFailure(t, run(t, template.Settings{}, "document.body.click(); 1", refresh("/g", "/login")), fault.LoginRequired, "/login")
	atOnce := site.Page("/e", "<title>Leaving</title><script>location.replace('/slow?ms=300&then=/shop')</script>")
	wantData(t, run(t, template.Settings{}, title, atOnce), `"Shop"`)
}

func TestLinksResolveAgainstTheFinalPage(t *testing.T) {
	t.Parallel()
	site := testsite.New(t)
	inBothEngines(t, func(t *testing.T, settings template.Settings) {
		moved := run(t, settings, "document.links[0].href", site.URL+"/old")
		wantData(t, moved, `"`+site.URL+`/docs/v2/a.html"`)
		if meta := moved.Meta; meta.URL != site.URL+"/old" || meta.FinalURL != site.URL+"/docs/v2/" || meta.Status != 200 || meta.Engine != settings.Engine {
			t.Errorf("meta is %+v", meta)
		}
		wantData(t, run(t, settings, "document.links[0].href", site.URL+"/base"), `"`+site.URL+`/elsewhere/a.html"`)
	})
}

func TestEncodingsGiveTheSameText(t *testing.T) {
	t.Parallel()
	site := testsite.New(t)
	inBothEngines(t, func(t *testing.T, settings template.Settings) {
		for _, name := range []string{"shift_jis", "gbk", "bom", "gzip", "br", "zstd"} {
			wantData(t, run(t, settings, "document.title", site.URL+"/encoded/"+name), `"`+testsite.EncodedTitle+`"`)
		}
	})
}

func TestCookiesReachTheirDomainOnly(t *testing.T) {
	t.Parallel()
	site := testsite.New(t)
	inBothEngines(t, func(t *testing.T, settings template.Settings) {
		wantData(t, run(t, settings, "document.title", site.URL+"/hop"), `"hop=1"`)

		settings.Domain = "shop.localhost"
		with := func(url string) *engine.Result {
			return shared().Run(t.Context(), compile(t, settings, "document.title.split('; ').sort()"),
				engine.Request{URL: url, Cookies: `Cookie: a=x=y; __Host-b=2; c={"d":1,"e":2}`})
		}
		home := site.At("www.shop.localhost")
		wantData(t, with(home+"/cookies"), `["__Host-b=2","a=x=y","c={\"d\":1,\"e\":2}"]`)
		wantData(t, with(home+"/redirect?to="+site.At("api.shop.localhost")+"/cookies"), `["a=x=y","c={\"d\":1,\"e\":2}"]`)
		wantFailure(t, with(home+"/redirect?to="+site.At("evil-shop.localhost")+"/orders"), fault.OffDomain, "evil-shop")
		for _, request := range site.Requests("/orders") {
			if request.Header.Get("Cookie") != "" {
				t.Errorf("%s got cookies", request.Host)
			}
		}
	})
}

func TestALoginInTheURLIsUsedAndNotShown(t *testing.T) {
	t.Parallel()
	site := testsite.New(t)
	inBothEngines(t, func(t *testing.T, settings template.Settings) {
		result := run(t, settings, "document.title", site.At("ann:s3cret@127.0.0.1")+"/basic?token=s3cret")
		wantData(t, result, `"Private"`)
		if meta := fmt.Sprint(result.Meta); strings.Contains(meta, "s3cret") {
			t.Errorf("meta is %s", meta)
		}
	})
}

func TestBothEnginesPresentTheSameVisitor(t *testing.T) {
	t.Parallel()
	site := testsite.New(t)
	inBothEngines(t, func(t *testing.T, settings template.Settings) {
		wantData(t, run(t, settings, "1", site.URL+"/base"), "1")
	})
	requests := site.Requests("/base")
	for _, name := range []string{"User-Agent", "Accept-Language", "Accept-Encoding"} {
		if first, second := requests[0].Header.Get(name), requests[1].Header.Get(name); first != second {
			t.Errorf("%s: %q and %q", name, first, second)
		}
	}
}

// The mock proxy answers for every host itself, so nothing leaves the machine.
func TestTheProxyCarriesTheRunAndThePolicyHolds(t *testing.T) {
	t.Parallel()
	site := testsite.New(t)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Proxy-Authorization") != "Basic dTpw":
			w.Header().Set("Proxy-Authenticate", `Basic realm="proxy"`)
			w.WriteHeader(http.StatusProxyAuthRequired)
		case r.Header.Get("Authorization") == "Basic dTpw":
			t.Error("the site was offered the proxy's password")
		case strings.HasPrefix(r.Host, "169.254."):
			t.Errorf("a request for %s was sent", r.Host)
		default:
			site.Mux.ServeHTTP(w, r)
		}
	}))
	defer proxy.Close()
	inBothEngines(t, func(t *testing.T, settings template.Settings) {
		through := func(url string) *engine.Result {
			return shared().Run(t.Context(), compile(t, settings, "document.title"), engine.Request{URL: url, Proxy: strings.Replace(proxy.URL, "//", "//u:p@", 1)})
		}
		public := through("http://public.invalid/shop")
		if wantData(t, public, `"Shop"`); public.Meta.DomainMatched != "" {
			t.Errorf("domainMatched is %q on another host", public.Meta.DomainMatched)
		}
		wantFailure(t, through("http://public.invalid/redirect?to="+site.URL+"/shop"), fault.Denied, "private address")
		wantFailure(t, through("http://public.invalid/redirect?to=http://169.254.7.7/"), fault.Denied, "link-local")
		wantFailure(t, through("http://public.invalid/basic"), fault.LoginRequired, "401")
		wantFailure(t, through("http://169.254.7.7/"), fault.Denied, "link-local")
	})
}

func TestAnEmptyResultIsNotVerified(t *testing.T) {
	t.Parallel()
	site := testsite.New(t)
	inBothEngines(t, func(t *testing.T, settings template.Settings) {
		result := run(t, settings, "({items: [...document.querySelectorAll('li')], name: ''})", site.URL+"/shop")
		if result.ErrorCode != fault.NotVerified || string(result.Data) != `{"items":[],"name":""}` {
			t.Errorf("got %s %s", result.Data, result.Error)
		}
	})
}

func TestSignInFormsAreToldFromPagesWithASignInBox(t *testing.T) {
	t.Parallel()
	site := testsite.New(t)
	const box = `<form><input name="user"><input type="password"></form>`
	article := "<div>" + strings.Repeat("Words of a long thread. ", 100) + "</div>" + box
	site.Page("/users/sign_in", `<h1>Sign in</h1><input type="email">`)
	site.Page("/t/5-jam-session-tonight", "<title>Cannot log in to my router</title>"+article)
	site.Page("/gate", "<title>Log in | Shop</title>"+article)
	site.Mux.HandleFunc("/index.php", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("route") != "account/login" {
			http.Redirect(w, r, "/index.php?route=account/login", http.StatusFound)
		}
		testsite.WriteHTML(w, article)
	})
	for from, to := range map[string]string{
		"/sessions/42": "/login", "/a": "/users/sign_in", "/b": "/gate", "/t/5": "/t/5-jam-session-tonight", "/signin": "/login",
	} {
		site.Mux.Handle(from, http.RedirectHandler(to, http.StatusFound))
	}
	game := site.Page("/game", "<title>Robot Checkers</title>")
	rewriting := site.Page("/profile", box+"<script>history.replaceState(null, '', '/profile/edit')</script>")
	inBothEngines(t, func(t *testing.T, settings template.Settings) {
		for _, path := range []string{"/sessions/42", "/a", "/b", "/index.php?route=account/order"} {
			wantFailure(t, run(t, settings, "1", site.URL+path), fault.LoginRequired, "sign-in form")
		}
		for _, url := range []string{site.URL + "/t/5", site.URL + "/signin", site.URL + "/index.php?route=account/login", game, rewriting} {
			wantData(t, run(t, settings, "1", url), "1")
		}
		settings.AllowStatus = []int{401}
		wantData(t, run(t, settings, "1", site.URL+"/b"), "1")
	})
}

func TestAPageThatBreaksOffIsANetworkError(t *testing.T) {
	t.Parallel()
	site := testsite.New(t)
	site.Mux.HandleFunc("/cut", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "100000")
		testsite.WriteHTML(w, strings.Repeat("<p>half", 1000))
	})
	inBothEngines(t, func(t *testing.T, settings template.Settings) {
		wantFailure(t, run(t, settings, "1", site.URL+"/cut"), fault.Network, "/cut")
	})
}
