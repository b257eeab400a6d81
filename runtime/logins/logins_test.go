package logins

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
	"apimemcp/runtime/vault"
	"apimemcp/runtime/web"
)

func newStore(t *testing.T) *Store {
	t.Setenv(vault.KeyVariable, filepath.Join(t.TempDir(), "key"))
	return InWorkspace(t.TempDir())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

const netscape = "# Netscape HTTP Cookie File\n\n" +
	"#HttpOnly_.shop.test\tTRUE\t/\tTRUE\t4102444800\tsid\ta=b c\n" +
	"www.shop.test\tFALSE\t/acct\tFALSE\t0\tempty\t\n" +
	".shop.test\tTRUE\t/\tFALSE\t1000\texpired\t1\n" +
	".bank.test\tTRUE\t/\tFALSE\t0\tother\t1\n" +
	".test\tTRUE\t/\tFALSE\t0\tsuffix\t1\n" +
	"myshop.test\tFALSE\t/\tFALSE\t0\tlookalike\t1\n"

func TestExportsKeepTheirAttributesAndOnlyTheSite(t *testing.T) {
	want := []web.Cookie{
		{Name: "sid", Value: "a=b c", Domain: ".shop.test", Path: "/", Expires: 4102444800, HTTPOnly: true, Secure: true},
		{Name: "empty", Domain: "www.shop.test", Path: "/acct"},
	}
	for name, text := range map[string]string{
		"cookies.txt": netscape,
		"CRLF":        strings.ReplaceAll(netscape, "\n", "\r\n"),
		"CR":          strings.ReplaceAll(netscape, "\n", "\r"),
		"pasted":      strings.ReplaceAll(netscape, "\t", "    "),
		"by Python":   strings.ReplaceAll(netscape, "\t0\t", "\t\t"),
		"no heading":  "www.other.test\tfalse\t/\tfalse\t0\ta\t1\n" + netscape,
		"Playwright": `{"cookies": [{"name":"sid","value":"a=b c","domain":".shop.test","path":"/","expires":4102444800,"httpOnly":true,"secure":true},
			{"name":"empty","value":"","domain":"www.shop.test","path":"/acct","expires":-1,"sameSite":"None"}, {"name":"x","value":"1","domain":"bank.test"}],
			"origins": [{"origin":"https://bank.test","localStorage":[{"name":"a","value":"b"}]}]}`,
		"an extension": `[{"name":"sid","value":"a=b c","domain":"Shop.test","hostOnly":false,"expirationDate":4102444800,"httpOnly":true,"secure":true,` +
			`"sameSite":"unspecified"},
			{"name":"empty","value":"","domain":"www.shop.test","hostOnly":true,"path":"/acct","session":true,"sameSite":null}]`,
	} {
		if saved, err := NewCookies("a", "shop.test", text); err != nil || !reflect.DeepEqual(saved.State, web.State{Cookies: want}) {
			t.Errorf("%s: %+v, %v", name, saved.State, err)
		}
	}
}

func TestBadCookiesAreExplainedWithoutBeingQuoted(t *testing.T) {
	for text, want := range map[string]string{
		" ; ": "no cookies",
		"shop.test\tFALSE\t/\tFALSE\t0\t\ts3cret=\t1": "Line 1",
		"shop.test\tFALSE\t/\tFALSE\t0\ts3cret=\t1":   "on line 1",
		"shop.test\tFALSE\t/\tFALSE\t4e9\ta\ts3cret":  "Line 1",
		"s3cret":                                   "Cookie 1 is not name=value",
		"a=" + strings.Repeat("s3cret", 700):       "4,096 bytes",
		netscape + "shop.test\ts3cret\n":           "Line 9",
		"bank.test\tFALSE\t/\tFALSE\t0\ta\ts3cret": "none is for shop.test",
		"{\n\"cookies\": s3cret}":                  "line 2",
		`[{"name": "a", "expires": "s3cret"}]`:     "wrong type",
		`[{"name": "a", "domain": "shop.test", "value": "s3cret\r\nX: 1"}]`: "on one line",
	} {
		if _, err := NewCookies("a", "shop.test", text); fault.CodeOf(err) != fault.InvalidInput || !strings.Contains(err.Error(), want) ||
			strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%.60q: got %v, want %q", text, err, want)
		}
	}
}

func TestSavedCookiesStayWithTheirDomain(t *testing.T) {
	store := newStore(t)
	check(t, store.SaveCookies(must(NewCookies("a", "eu.shop.test", "sid=1"))))
	for _, c := range []struct{ url, templateDomain, want string }{
		{"https://www.eu.shop.test/", "eu.shop.test", ".eu.shop.test"},
		{"https://www.eu.shop.test/", "shop.test", ".eu.shop.test"},
		{"https://www.eu.shop.test/", "www.eu.shop.test", ".www.eu.shop.test"},
		{"https://us.shop.test/", "shop.test", ""},
		{"https://bank.test/", "eu.shop.test", ""},
		{"https://bank.test/", "bank.test", ""},
		{"https://eu.shop.test/", "bank.test", ""},
	} {
		access, got := web.Access{Site: must(web.ParseURL(c.url))}, ""
		notes := must(store.Grant(&access, Choice{UseSaved: new(true)}, "a", c.templateDomain))
		for _, cookie := range access.State.Cookies {
			got += cookie.Domain
		}
		if got != c.want || (notes.Warning != "") != (c.want == "") {
			t.Errorf("%+v: got %q, %+v", c, got, notes)
		}
	}
}

func TestAConnectionKeepsWhatTheSiteRefreshes(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header()["Set-Cookie"] = r.URL.Query()["set"]
		_, _ = w.Write([]byte(r.Header.Get("Cookie")))
	}))
	defer site.Close()
	store := newStore(t)
	other := web.Cookie{Name: "sso", Value: "1", Domain: "localhost", Path: "/"}
	check(t, store.Connections.Put("c", Connection{ID: "c", Domain: "127.0.0.1", Confirmed: true, State: web.State{Cookies: []web.Cookie{
		other, {Name: "sid", Value: "1", Domain: "127.0.0.1", Path: "/"}, {Name: "old", Value: "1", Domain: "127.0.0.1", Path: "/"},
	}}}))
	begin := func() *web.Session {
		access := web.Access{Site: must(web.ParseURL(site.URL))}
		must(store.Grant(&access, Choice{Connection: "c"}, "", ""))
		return web.NewClient().Session(access)
	}
	get := func(session *web.Session, url string) string { return string(must(session.Get(t.Context(), url)).Body) }

	t.Run("a stale session undoes nothing", func(t *testing.T) {
		stale := begin()
		get(begin(), site.URL+"/?set=sid=2&set=old=%3BMax-Age=0&set=new=3%3BMax-Age=999&set=alien=1%3BDomain=bank.test")
		get(stale, site.URL+"/?set=sid=%3BMax-Age=0")
		if got := get(begin(), site.URL); got != "sid=2; new=3" {
			t.Errorf("sent %q", got)
		}
	})
	t.Run("another site is sent nothing", func(t *testing.T) {
		if got := get(begin(), strings.Replace(site.URL, "127.0.0.1", "localhost", 1)+"/?set=sso=2"); got != "" {
			t.Errorf("another site was sent %q", got)
		}
	})
	t.Run("a slightly later expiry is not stored", func(t *testing.T) {
		before := must(store.Connections.Get("c"))
		get(begin(), site.URL+"/?set=new=3%3BMax-Age=1005")
		if after := must(store.Connections.Get("c")); !reflect.DeepEqual(before, after) || after.State.Cookies[0] != other {
			t.Errorf("%+v became %+v", before, after)
		}
	})

	t.Run("a forgotten connection stays forgotten", func(t *testing.T) {
		late := begin()
		must(store.Connections.Delete("c"))
		if get(late, site.URL+"/?set=sid=9"); must(store.Connections.Get("c")) != nil {
			t.Error("a run brought a forgotten connection back")
		}
	})
}

func TestALoginGoesToItsOriginAlone(t *testing.T) {
	store := newStore(t)
	check(t, store.SaveLogin(Login{Origin: "Shop.test:443/login", Email: " me@shop.test ", Password: "old"}))
	check(t, store.SaveLogin(Login{Origin: "https://shop.test", Password: " new "}))
	t.Setenv("APIMEMCP_LOGIN_ORIGIN", "https://env.test/")
	t.Setenv("APIMEMCP_LOGIN_PASSWORD", "from the environment")
	for _, c := range [][3]string{
		{"https://shop.test", "password", " new "},
		{"https://shop.test", "username", "me@shop.test"},
		{"https://env.test", "password", "from the environment"},
		{"https://shop.test", "totp", ""},
		{"http://shop.test", "password", ""},
		{"https://shop.test:8443", "password", ""},
		{"https://www.shop.test", "password", ""},
		{"", "password", ""},
	} {
		if got, err := store.LoginValue(c[0], template.VaultField(c[1])); got != c[2] || (fault.CodeOf(err) == fault.LoginRequired) != (got == "") {
			t.Errorf("%q: got %q, %v", c, got, err)
		}
	}
}

// The codes are the test vectors of RFC 6238.
func TestOneTimeCodes(t *testing.T) {
	const seed = "GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ"
	for given, want := range map[string]string{
		seed: "081804",
		"gezd gnbv gy3t qojq gezd gnbv gy3t qojq":                                     "081804",
		"otpauth://totp/Shop:me?digits=8&secret=" + seed:                              "07081804",
		"otpauth://totp/a?digits=8&algorithm=SHA256&secret=" + seed + seed[:19] + "A": "68084774",
		"234567":      "",
		"not base32!": "",
	} {
		if got, err := (&Login{TOTP: given}).value(template.VaultTOTP, time.Unix(1111111109, 0)); got != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %q, %v", given, got, err)
		}
	}
}

func TestAQueuedRunCarriesTheCookiesOfItsRecording(t *testing.T) {
	store := newStore(t)
	check(t, store.SaveCookies(SavedCookies{TemplateID: "orders", Domain: "shop.test", Header: "sid=1", Recorded: true}))
	for name, compiled := range map[string]template.Template{
		"steps": {Steps: make([]template.Step, 1)}, "calls": {Calls: make([]template.Call, 1)},
		"script": {}, "registry": {Steps: make([]template.Step, 1), Allowlist: []string{"shop.test"}},
	} {
		compiled.ID = "orders"
		if carried, err := store.Carry(&compiled, nil); err != nil || (carried.Cookies != nil) != (name == "steps" || name == "calls") {
			t.Errorf("%s: carried %+v (%v)", name, carried.Cookies, err)
		}
	}
}
