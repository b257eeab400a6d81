// Package examples tests the scripts in the checkout's templates folder.
package examples

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"apimemcp/compiler"
	"apimemcp/internal/testsite"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/template"
)

func TestMain(m *testing.M) { testsite.Main(m) }

// In want, SITE stands for the page's origin. A case has either want or a part of its error.
var cases = []struct{ script, name, page, want, failure string }{
	{script: "page-metadata", name: "full",
		page: `<html lang="de"><title> Tee
			&amp; Kaffee </title><base href="/shop/"><meta name="Description" content=" Frisch ">
			<meta property="og:image" content="1.png"><meta property="og:image" content="2.png"><meta name="OG:Title" content="Tee">
			<meta property="twitter:card" content="summary"><meta property="og:__proto__" content="text"><link rel="Canonical" href="tee">
			<link rel="alternate" type="application/rss+xml" title="News" href="/feed"><link rel="alternate" hreflang="en" href="/en">
			<link rel="shortcut icon" href="/img/a.png"><link rel="apple-touch-icon" sizes="180x180" href="/img/b.png"><link rel="icon">`,
		want: `{"title": "Tee & Kaffee", "description": "Frisch", "canonical": "SITE/shop/tee", "language": "de",
			"openGraph": {"image": "1.png", "title": "Tee", "__proto__": "text"}, "twitter": {"card": "summary"},
			"feeds": [{"url": "SITE/feed", "type": "application/rss+xml", "title": "News"}],
			"icons": [{"url": "SITE/img/a.png", "rel": "shortcut icon", "sizes": null}, {"url": "SITE/img/b.png", "rel": "apple-touch-icon", "sizes": "180x180"}]}`},
	{script: "page-metadata", name: "bare", page: `<p>Text`,
		want: `{"title": null, "description": null, "canonical": null, "language": null, "openGraph": {}, "twitter": {}, "feeds": [], "icons": []}`},

	{script: "links", name: "distinct and absolute",
		page: `<base href="/docs/"><a href="a"></a><a href="/docs/a" rel="Next nofollow"> First
			page </a><a href="a">Again</a><a href="//other.test/"><img alt="Other"></a><svg><a href="b"><text>Chart</text></a></svg>
			<map><area href="c" alt="Region"></map><a href="mailto:a@b.test">Mail</a><a href="javascript://">Go</a><a>None</a>`,
		want: `[{"url": "SITE/docs/a", "text": "First page", "rel": ["next", "nofollow"], "internal": true},
			{"url": "http://other.test/", "text": "Other", "rel": [], "internal": false},
			{"url": "SITE/docs/b", "text": "Chart", "rel": [], "internal": true},
			{"url": "SITE/docs/c", "text": "Region", "rel": [], "internal": true}]`},

	{script: "json-ld", name: "lists, graphs and a broken block",
		page: `<script type="application/ld+json">{"@context": "https://schema.org", "@graph": [{"@type": "A"}, {"@context": "own", "@type": "B"}]}</script>
			<script type="application/ld+json">{"a": }</script><script type="application/ld+json"> </script><script type="application/json">{"b": 1}</script>
			<script type="Application/LD+JSON; charset=utf-8">[{"@type": "C", "@graph": {"@type": "D"}}, null]</script>`,
		want: `{"items": [{"@context": "https://schema.org", "@type": "A"}, {"@context": "own", "@type": "B"}, {"@type": "C"}, {"@type": "D"}],
			"invalid": [{"index": 1, "text": "{\"a\": }"}]}`},

	{script: "tables", name: "spans and stacked headings",
		page: `<table><caption> Sales </caption><tfoot><tr><th>Sum<td colspan="2">9</tfoot>
			<thead><tr><th rowspan="2">Shop<th colspan="2">Year<tr><th>2023<th>2024</thead>
			<tr><th rowspan="0">North<br>side<td>1<td rowspan="99">2<tr><td>3</table>`,
		want: `[{"caption": "Sales", "headers": ["Shop", "Year / 2023", "Year / 2024"], "rows": [
			{"Shop": "North side", "Year / 2023": "1", "Year / 2024": "2"}, {"Shop": "North side", "Year / 2023": "3", "Year / 2024": "2"},
			{"Shop": "Sum", "Year / 2023": "9", "Year / 2024": "9"}]}]`},
	{script: "tables", name: "duplicate and missing headings",
		page: `<table><tr><td><th>A<th>A 2<th>A<th>__proto__<tr><td>1<td>2<td>3<td>4<td>5<td>6<tr><td>7</table>`,
		want: `[{"caption": null, "headers": ["Column 1", "A", "A 2", "A 3", "__proto__", "Column 6"], "rows": [
			{"Column 1": "1", "A": "2", "A 2": "3", "A 3": "4", "__proto__": "5", "Column 6": "6"},
			{"Column 1": "7", "A": null, "A 2": null, "A 3": null, "__proto__": null, "Column 6": null}]}]`},
	{script: "tables", name: "row headings with an empty first value",
		page: `<table><tr><th>Note<td><tr><th>Size<td>2</table>`,
		want: `[{"caption": null, "headers": ["Column 1", "Column 2"], "rows": [{"Column 1": "Note", "Column 2": ""}, {"Column 1": "Size", "Column 2": "2"}]}]`},
	{script: "tables", name: "nested and layout tables",
		page: `<table><tr><td>Menu<td><table><tr><th>Outer<tr><td>x<table><tr><th>Inner<tr><td>y<script>1</script></table></table><tr><td>Foot<td></table>
			<table role="presentation"><tr><th>A<tr><td>1</table><table></table>`,
		want: `[{"caption": null, "headers": ["Outer"], "rows": [{"Outer": "x"}]}, {"caption": null, "headers": ["Inner"], "rows": [{"Inner": "y"}]}]`},
	{script: "tables", name: "a span wider than the table",
		page: `<table><tr><th>A<th>B<tr><td colspan="999999999">all<tr><td colspan="-1">1<td rowspan="x">2</table>`,
		want: `[{"caption": null, "headers": ["A", "B"], "rows": [{"A": "all", "B": "all"}, {"A": "1", "B": "2"}]}]`},
	{script: "tables", name: "a grid too large to hold",
		page:    `<table>` + strings.Repeat(`<tr><td colspan="1000" rowspan="0">x`, 2001),
		failure: "span more than 2000000 cells"},
}

func compile(t *testing.T, name string, choice template.Engine) *template.Template {
	t.Helper()
	source, err := os.ReadFile(filepath.Join(testsite.Root(), "templates", name+".js"))
	if err != nil {
		t.Fatal(err)
	}
	compiled, diagnostics := compiler.Compile(compiler.Definition{
		Settings: template.Settings{ID: name, Domain: "127.0.0.1", Engine: choice, AllowEmpty: true},
		Source:   string(source),
	})
	if len(diagnostics) > 0 || compiled.Script.MayWrite {
		t.Fatalf("want a read-only script without diagnostics: %v", diagnostics)
	}
	return compiled
}

func TestExamplesOnBothEngines(t *testing.T) {
	site := testsite.New(t)
	runner := engine.New(engine.Options{})
	defer runner.Close()
	for i, c := range cases {
		address := site.Page(fmt.Sprint("/case/", i), c.page)
		for _, choice := range []template.Engine{template.Browser, template.Static} {
			t.Run(fmt.Sprint(c.script, "/", c.name, "/", choice), func(t *testing.T) {
				result := runner.Run(t.Context(), compile(t, c.script, choice), engine.Request{URL: address})
				if result.Success != (c.failure == "") || !strings.Contains(result.Error, c.failure) {
					t.Fatalf("the error is %q, want %q", result.Error, c.failure)
				}
				if result.Success && !reflect.DeepEqual(parse(t, string(result.Data)), parse(t, strings.ReplaceAll(c.want, "SITE", site.URL))) {
					t.Errorf("got  %s\nwant %s", result.Data, c.want)
				}
			})
		}
	}
}

// The static engine declines such an address rather than judge it.
func TestLinksPassesOverABrokenAddress(t *testing.T) {
	runner := engine.New(engine.Options{})
	defer runner.Close()
	address := testsite.New(t).Page("/broken", `<a href="http://[">Broken</a><a href="http://a.test/">A</a>`)
	result := runner.Run(t.Context(), compile(t, "links", template.Browser), engine.Request{URL: address})
	if want := `[{"url":"http://a.test/","text":"A","rel":[],"internal":false}]`; string(result.Data) != want {
		t.Errorf("got %s %s, want %s", result.Data, result.Error, want)
	}
}

func parse(t *testing.T, text string) (value any) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}
