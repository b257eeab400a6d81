package crawl

import (
	"bytes"
	"compress/gzip"
	"encoding/xml"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func FuzzRobots(f *testing.F) {
	f.Add("User-agent: *\nDisallow: /a*b$\nAllow: /a/%7Eb # c\nSitemap: /s.xml", "/a/~b")
	f.Add("user-agent: apimemcp/1\nuser-agent: b\ndisallow: /*?*x=é\nallow: /%2A", "/p?x=%C3%A9")
	f.Fuzz(func(t *testing.T, text, path string) {
		robots := ParseRobots(text)
		if !reflect.DeepEqual(robots, ParseRobots(strings.ReplaceAll(text, "\n", " # note\r\n\r\n"))) {
			t.Fatal("comments or line endings change the rules")
		}
		target, err := url.Parse("http://a.test/" + strings.TrimPrefix(path, "/"))
		if err != nil {
			return
		}
		// A regular expression says the same as each rule, slowly.
		path = normalize(target.RequestURI())
		longest := map[bool]int{}
		for _, rule := range robots.rules {
			var parts []string
			for _, part := range rule.parts {
				parts = append(parts, regexp.QuoteMeta(part))
			}
			expression := "^" + strings.Join(parts, ".*") + map[bool]string{true: "$"}[rule.anchored]
			if regexp.MustCompile(expression).MatchString(literalSigns.Replace(path)) {
				longest[rule.allow] = max(longest[rule.allow], rule.length)
			}
		}
		if want := longest[true] >= longest[false] || path == "/robots.txt"; robots.Allows(target) != want {
			t.Fatalf("%s should be allowed: %t", path, want)
		}
	})
}

func FuzzSitemap(f *testing.F) {
	f.Add(`<?xml version="1.0" encoding="ISO-8859-1"?><urlset><url><loc> http://a.test/?a=1&b=2 </loc><image><loc>x</loc></image></url></urlset>`)
	f.Add(`<s:sitemapindex><s:sitemap><s:loc><![CDATA[http://a.test/1.xml]]></s:loc></s:sitemap></s:sitemapindex>`)
	f.Add("\ufeffhttp://a.test/1\r\n\r\nhttp://a.test/2")
	read := func(file []byte) (addresses []string, err error) {
		err = readSitemap(bytes.NewReader(file), func(address string, _ bool) bool {
			addresses = append(addresses, address)
			return true
		})
		return addresses, err
	}
	f.Fuzz(func(t *testing.T, text string) {
		addresses, err := read([]byte(text))
		if strings.HasPrefix(text, "\x1f\x8b") {
			return
		}
		var packed bytes.Buffer
		packer, _ := gzip.NewWriterLevel(&packed, gzip.NoCompression)
		_, _ = packer.Write([]byte(text))
		_ = packer.Close()
		if again, packedErr := read(packed.Bytes()); !slices.Equal(again, addresses) || (err == nil) != (packedErr == nil) {
			t.Fatalf("%q, %v, but gzipped %q, %v", addresses, err, again, packedErr)
		}
		// Any address that XML can hold comes back as it was written.
		var escaped bytes.Buffer
		_ = xml.EscapeText(&escaped, []byte(text))
		again, err := read([]byte("<urlset><url><loc>" + escaped.String() + "</loc></url></urlset>"))
		if !strings.Contains(escaped.String(), "\ufffd") && (err != nil || !slices.Equal(again, []string{strings.TrimSpace(text)})) {
			t.Fatalf("got %q, %v", again, err)
		}
	})
}
