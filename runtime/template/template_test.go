package template

import (
	"net/url"
	"testing"
)

func TestCovers(t *testing.T) {
	for host, want := range map[string]bool{"a.test": true, "WWW.A.test.": true, "evil-a.test": false, "a.test.evil.test": false} {
		if Covers("a.test", host) != want {
			t.Errorf("%s: want %v", host, want)
		}
	}
	if Covers("0.1", "127.0.0.1") {
		t.Error("an IP address has no parent domain")
	}
}

func TestMatchesPath(t *testing.T) {
	for _, c := range []struct {
		pattern, path string
		want          bool
	}{
		{"", "/any", true},
		{"/item/*", "/item/7/x?a=1", true},
		{"/item/*", "/items", false},
		{"/list", "/list?page=2", true},
		{"/list", "/list/2", false},
		{"/*/a*a", "/x/a", false},
		{"/s?*q=*", "/s?a=1&q=2", true},
		{"/s?*q=*", "/s", false},
		{"/商品/*", "/%E5%95%86%E5%93%81/1", true},
	} {
		target, _ := url.Parse("http://a.test" + c.path)
		if got := (&Settings{URLPattern: c.pattern}).MatchesPath(target); got != c.want {
			t.Errorf("%q on %q: got %v", c.pattern, c.path, got)
		}
	}
}

func TestRedactURL(t *testing.T) {
	for raw, want := range map[string]string{
		"https://u:p@ss@a.test/x@y":                        "https://a.test/x@y",
		"http://a.test/?q=tea&api_key=1&X-Amz-Signature=2": "http://a.test/?q=tea&api_key=REDACTED&X-Amz-Signature=REDACTED",
		"http://a.test/#access_token=1&keyword=2":          "http://a.test/#access_token=REDACTED&keyword=2",
		"http://a.test/;jsessionid=1&author=2":             "http://a.test/;jsessionid=REDACTED&author=2",
	} {
		if got := RedactURL(raw); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
