package logins

import (
	"encoding/json"
	"net/url"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

func FuzzCookies(f *testing.F) {
	for _, text := range []string{
		`Cookie: a=1; __Host-b="x y"; c=`,
		"# Netscape HTTP Cookie File\r\n#HttpOnly_.shop.test\tTRUE\t/\tTRUE\t4102444800\tsid\tabc\nother.test FALSE / FALSE 0 a b c\n",
		`{"cookies": [{"name": "a", "value": "1", "domain": "www.shop.test", "expires": -1, "sameSite": "None"}], "origins": [{"origin": "https://shop.test", ` +
			`"localStorage": [{"name": "k", "value": "v"}]}]}`,
		`[{"name": "a", "value": "1", "domain": ".Shop.test", "hostOnly": false, "expirationDate": 4102444800.5, ` +
			`"partitionKey": {"topLevelSite": "https://shop.test"}}]`,
		"shop.test\tFALSE\t/\tFALSE\t" + strings.Repeat("9", 400) + "\ta\tb",
	} {
		f.Add(text)
	}
	site := &url.URL{Scheme: "https", Host: "shop.test"}
	f.Fuzz(func(t *testing.T, text string) {
		state, err := readCookies(text, site, site.Host)
		if err != nil {
			if fault.CodeOf(err) != fault.InvalidInput {
				t.Fatal(err)
			}
			return
		}
		var pairs []string
		for _, cookie := range state.Cookies {
			pairs = append(pairs, cookie.Name+"="+cookie.Value)
			if !template.Covers(site.Host, strings.TrimPrefix(cookie.Domain, ".")) || strings.ContainsAny(cookie.Name+cookie.Value, ";\r\n\x00") {
				t.Fatalf("took %+v", cookie)
			}
		}
		stored, err := json.Marshal(state)
		if err != nil {
			t.Fatal(err)
		}
		if state.Empty() || !utf8.ValidString(text) {
			return
		}
		// What was read, written in the same form, reads the same.
		var again web.State
		if isExport(text) {
			again, err = readCookies(string(stored), site, site.Host)
		} else {
			again, err = readCookies("Cookie: "+strings.Join(pairs, "; "), site, site.Host)
		}
		if err != nil || !reflect.DeepEqual(again, state) {
			t.Fatalf("%+v became %+v, %v", state, again, err)
		}
	})
}

func TestSpacesAroundAnExportedCookieAreNoPartOfIt(t *testing.T) {
	for _, text := range []string{"shop.test\tFALSE\t/\tFALSE\t0\t sid \t a b", `[{"domain": "shop.test", "name": " sid ", "value": " a b "}]`} {
		if state, err := readExport(text, "shop.test"); err != nil || state.Cookies[0].Name != "sid" || state.Cookies[0].Value != "a b" {
			t.Errorf("%+v, %v", state, err)
		}
	}
}
