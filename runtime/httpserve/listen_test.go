package httpserve

import (
	"strings"
	"testing"
)

func TestSettingsThatWouldLeaveTheServerOpenAreRefused(t *testing.T) {
	for _, c := range []struct{ address, token, origins, hosts, want string }{
		{want: DefaultAddress},
		{address: "8080", want: "127.0.0.1:8080"},
		{address: "[::1]:80", origins: "https://a.test, http://b.test:81", want: "[::1]:80"},
		{address: ":3000", token: "t", want: ":3000"},
		{address: ":3000", want: TokenVariable},
		{address: "0.0.0.0:3000", token: " \n", want: TokenVariable},
		{address: "[::]:3000", want: TokenVariable},
		{address: "scraper.test:3000", want: TokenVariable},
		{hosts: "scraper.test", want: TokenVariable},
		{address: "localhost", want: "not an address"},
		{address: "localhost:99999", want: "not an address"},
		{origins: "*", want: "exact origin"},
		{origins: "null", want: "exact origin"},
		{origins: "https://*.a.test", want: "exact origin"},
		{origins: "https://a.test/", want: "exact origin"},
	} {
		got, _, err := Configure(c.address, c.token, c.origins, c.hosts)
		if got != c.want && (err == nil || strings.Contains(c.want, ":") || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%+v: %q, %v", c, got, err)
		}
	}
}
