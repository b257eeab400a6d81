package e2e

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"apimemcp/internal/testsite"
)

func TestErrorsHideSecretsHoweverTheScriptSpellsThem(t *testing.T) {
	site, f := testsite.New(t), newFolder(t)
	f.register("loud", "({pin}) => { throw new Error(JSON.stringify(pin) + decodeURIComponent(document.cookie)) }",
		"--url", site.URL+"/shop", "--input-schema", `{"properties": {"pin": {"type": "string", "writeOnly": true}}}`)
	f.env = []string{`APIMEMCP_INPUT_PIN=CANARY"a\b`, "APIMEMCP_COOKIE=sid=s%3ACANARY%2Bc"}
	for _, way := range [][]string{{binary, "run", "loud"}, {"node", "apis/loud.mjs"}} {
		f.by(way).fails(1, `"REDACTED"sid=REDACTED`)
	}
}

func TestAFailedRunKeepsTheSavedCookies(t *testing.T) {
	site, f := testsite.New(t), newFolder(t)
	f.register("title", "document.title", "--engine", "static")
	f.cli("run", "title", site.URL+"/cookies", "--cookie", "sid=good").ok()
	f.cli("run", "title", site.URL+"/status/403", "--cookie", "sid=typo").fails(1, "http_error")
	f.cli("run", "title", site.URL+"/cookies", "--saved-cookies").prints(`"sid=good"`)
}

func TestARegistryTemplateInheritsNeitherCookiesNorAnotherSitesID(t *testing.T) {
	site, f := testsite.New(t), newFolder(t)
	page := site.At("shop.localhost") + "/cookies"
	f.write("shop.json", `{"startUrl": "`+page+`", "steps": [{"type": "click", "selectors": ["html"]}],
		"cookies": [{"name": "sid", "value": "CANARY", "domain": "shop.localhost", "path": "/"}]}`)
	f.cli("from", "recording", "shop.json").ok()
	offer := func(path, domain, file, content string) string {
		site.Mux.HandleFunc(path+"manifest.json",
			testsite.Text(`{"shop": {"domainPattern": "`+domain+`", "kind": "`+map[string]string{"shop.json": "action-sequence"}[file]+`"}}`))
		site.Mux.HandleFunc(path+file, testsite.Text(content))
		return site.URL + path
	}
	first := offer("/first/", "shop.localhost", "shop.json",
		`{"startUrl": "`+page+`", "steps": [{"type": "click", "selectors": ["html"]}], "script": "[document.title]"}`)
	f.cli("add", "shop.localhost", "--force", "--registry", first).ok()
	f.cli("run", "shop", "--allow-empty").prints(`[""]`)
	f.cli("add", "other.localhost", "--registry", offer("/second/", "other.localhost", "shop.js", "1")).fails(2, "shop")
	if !strings.Contains(f.read("templates/manifest.json"), "shop.localhost") {
		t.Error("another site's template replaced it")
	}
}

func TestALoginLinkExpiresWithItsServer(t *testing.T) {
	f := newFolder(t)
	first, second := f.serve(), f.serve()
	first.call("request_login", object{"origin": "https://a.test"}).ok()
	second.call("list_app_connections", object{}).says(`"status":"pending"`)
	_ = first.stdin.Close()
	testsite.Eventually(t, "the link expires", func() bool {
		return strings.Contains(second.call("list_app_connections", object{}).text, `"status":"expired"`)
	})
}

func TestASiteIsNeverOfferedTheProxysPassword(t *testing.T) {
	site, f := testsite.New(t), newFolder(t)
	const login = "Basic dTpw"
	// The mock proxy answers for every host itself.
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == login {
			t.Error("the site was offered it")
		}
		if r.Header.Get("Proxy-Authorization") == login {
			site.Mux.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Proxy-Authenticate", `Basic realm="proxy"`)
		w.WriteHeader(http.StatusProxyAuthRequired)
	}))
	defer proxy.Close()
	f.register("title", "document.title")
	f.env = []string{"APIMEMCP_PROXY=" + strings.Replace(proxy.URL, "//", "//u:p@", 1)}
	for _, way := range [][]string{{binary, "run", "title"}, {"node", "apis/title.mjs"}} {
		f.by(way, "http://public.invalid/shop").prints(`"Shop"`)
		f.by(way, "http://public.invalid/basic").fails(3, "login_required")
	}
}
