package crawl

import (
	"bytes"
	"compress/gzip"
	"io"
	"net/url"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

var example = &url.URL{Scheme: "http", Host: "shop.test", Path: "/"}

func TestRobots(t *testing.T) {
	for _, c := range []struct{ text, allowed, refused string }{
		{"user-agent: *\ndisallow: /a\nallow: /a", "/a", ""},
		{"User-Agent: *\r\nAllow: /a\r\nDisallow: /a/b # note", "/a /a/c /A/b", "/a/b /a/bc"},
		{"user-agent: *\rdisallow: /*.gif$\rdisallow: /x*y*z\rdisallow: /end$", "/a.gif?x /xzy /end/", "/a.gif /a.gif.gif /x1y2z3 /end"},
		{
			"user-agent: *\ndisallow: /\n\nuser-agent: other\nuser-agent: ApiMeMCP/1.0\ndisallow: /a\nuser-agent: b\ndisallow: /b\nuser-agent: apimemcp\ndisallow: /c",
			"/ /b", "/a /c",
		},
		{"user-agent: *\ndisallow: /\nuser-agent: apimemcp\ndisallow:", "/a", ""},
		{"disallow: /a\nuser-agent: api\ndisallow: /b", "/a /b", ""},
		{
			"user-agent: *\ndisallow: /ツ\ndisallow: /%62az\ndisallow: /a%2fb\ndisallow: /f-%2A\ndisallow: /*?q=", "/a/b /f-x /s?p=1",
			"/%e3%83%84 /baz /a%2Fb /f-* /s?q=1",
		},
		{"user-agent: *\ndisallow: /", "/robots.txt", "/"},
		{"user-agent: *\ndisallow: /" + strings.Repeat("*a", 500) + "b", "/" + strings.Repeat("a", 1500), ""},
	} {
		robots := ParseRobots(c.text)
		for want, paths := range map[bool]string{true: c.allowed, false: c.refused} {
			for path := range strings.FieldsSeq(paths) {
				if robots.Allows(resolve(example, path)) != want {
					t.Errorf("%.80q: %.20s should give %v", c.text, path, want)
				}
			}
		}
	}
}

func TestHazards(t *testing.T) {
	for want, links := range map[Reason][]string{
		Action: {
			`/logout">`, `/users/sign_out">`, `/Account/LogOff">`, `/x">Log out`, `/x">Sign <b>out</b> Ada`, `/x"><img alt=Delete>`,
			`/x" title="Remove from cart">`, `/x">退出登录`,
			`/items/7/delete">`, `/deleteItem.php?id=7">`, `/doku.php?do=logout">`, `/a?id=1&amp;sectok=ab">`, `/?add-to-cart=3">`, `/x" data-method="DELETE">`,
			`#/logout">`,
		},
		Endless: {
			`/calendar?month=2">`, `/calendar/2031/5">`, `/events?d=2031-05-01">`, `/cal.php?offset=-1">`, `/x">Next month »`, `/2031/06/">`, `/a/b/a/b/a/b/a/b">`,
		},
		Asset:    {`/logo.PNG">`},
		Document: {`/terms.pdf">`},
		"": {
			`/login">Log in`, `/blog/how-to-delete-a-branch">Learn how to delete a branch in three steps`, `/os.html#os.remove">remove()`,
			`/library/calendar.html">calendar`,
			`/2031/05/a-title">`, `/item/2031">`, `/list?page=2">Next`, `/deleted-scenes">`, `/catalogue">`, `/local/3">`, `/docs/node.js">`,
		},
	} {
		for _, link := range links {
			if got := hazard(ParsePage(example, `<a href="`+link).Links[0], resolve(example, "/2031/05/")); got != want {
				t.Errorf("%s: got %q, want %q", link, got, want)
			}
		}
	}
}

func zipped(text string) string {
	var packed bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	_, _ = io.WriteString(writer, text)
	_ = writer.Close()
	return packed.String()
}

func TestSitemapForms(t *testing.T) {
	const entries = `<urlset xmlns:image="i"><url><loc> http://a/1?x=1&amp;y=2
</loc><image:image><image:loc>http://a/i</image:loc></image:image></url><url><loc><![CDATA[http://a/2]]></loc></url></urlset>`
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(`<?xml version="1.0" encoding="UTF-16"?>` + entries)
	for name, text := range map[string]string{
		"plain": entries, "gzip": zipped(entries), "BOM": "\ufeff" + entries, "UTF-16": wide, "bare ampersand": strings.ReplaceAll(entries, "&amp;", "&"),
		"Latin-1": `<?xml version="1.0" encoding="ISO-8859-1"?>` + entries, "text": "\ufeff\r\nhttp://a/1?x=1&y=2\r\n\r\nhttp://a/2",
	} {
		var got string
		err := readSitemap(strings.NewReader(text), func(address string, _ bool) bool { got += address + " "; return true })
		if err != nil || got != "http://a/1?x=1&y=2 http://a/2 " {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
	for want, text := range map[string]string{
		"larger than 50 MB": zipped(strings.Repeat("http"+strings.Repeat(" ", 60_000)+"\n", 900)), "EOF": entries[:60], "not a sitemap": "<html>",
	} {
		if err := readSitemap(strings.NewReader(text), func(string, bool) bool { return true }); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
