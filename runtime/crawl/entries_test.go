package crawl

import (
	"strings"
	"testing"
)

func TestEveryPageThatASitemapOrAFeedNamesIsFound(t *testing.T) {
	for name, text := range map[string]string{
		"other languages": `<urlset><url><loc>http://a/1</loc><xhtml:link rel="alternate" hreflang="de" href="http://a/2"/>` +
			`<image:image><image:loc>http://a/no</image:loc></image:image></url></urlset>`,
		"RSS": `<rss><channel><image><link>http://a/no</link></image><item><guid>http://a/no</guid>` +
			`<description>a<br>b</description><link> http://a/1 </link></item>` +
			`<item><guid>http://a/2</guid></item><item><guid isPermaLink="false">http://a/no</guid></item></channel></rss>`,
		"RSS 1.0": `<rdf:RDF><item><link>http://a/1</link></item><item><link><![CDATA[http://a/2]]></link></item></rdf:RDF>`,
		"Atom": `<feed xml:base="http://a/x/"><link rel="self" href="no"/><entry><link href="/1"/><link rel="enclosure" href="no"/></entry>` +
			`<entry xml:base="../"><link rel="alternate" href="2"/></entry></feed>`,
		"a warning first": "<br />\n<b>Warning</b>: late headers<br />\n<?xml version='1.1'?>" +
			"<urlset><url><loc>http://a/1</loc></url><url><loc>http://a/2</loc></url></urlset>",
		"stray bytes":          "<rss><channel><item><title>a\x0b\xe9</title><link>http://a/1</link></item><item><link>http://a/2</link></item></channel></rss>",
		"text after a comment": "# Pages\nhttp://a/1\nhttp://a/2",
	} {
		t.Run(name, func(t *testing.T) {
			var got string
			err := readSitemap(strings.NewReader(text), func(address string, isSitemap bool) bool { got += address + " "; return !isSitemap })
			if err != nil || got != "http://a/1 http://a/2 " {
				t.Errorf("got %q, %v", got, err)
			}
		})
	}
}
