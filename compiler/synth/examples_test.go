package synth

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

// Each case is taught on one page and scored on another, which the same markup makes from other values.
func TestARecordIsReadFromAnotherPage(t *testing.T) {
	b := newTab(t)
	for _, c := range []struct{ name, taught, example, other, want string }{
		{
			"text as people copy it",
			`<h1>Earl  Grey’s &amp; Co</h1><p class="by">By Ann Lee</p><div class="about"><p>Green tea</p><p>Japan</p></div>`,
			`{"a": "EARL GREY'S &amp; CO", "b": "Ann Lee", "c": "Green tea Japan"}`,
			`<h1>Assam</h1><p class="by">By Bo</p><div class="about">Black<br>India<script>let ad</script></div>`,
			`{"a": "Assam", "b": "Bo", "c": "Black India"}`,
		},
		{
			"numbers, dates and addresses",
			`<p class="price">1.200,50 €</p><p class="meta">Rated 4,5 by 120 people</p><p class="day">31.01.2024</p><p class="at">March 5th, 2024 at 7 pm</p>` +
				`<img class="photo" data-src="a.png">`,
			`{"a": 1200.5, "b": 4.5, "c": 120, "d": "2024-01-31", "e": "2024-03-05T19:00", "f": "ORIGIN/a.png"}`,
			`<p class="price">2.300 €</p><p class="meta">Rated 3 by 7 people</p><p class="day">13.02.2025</p><p class="at">Dec 1, 2025 at 12:30 a.m.</p>` +
				`<img class="photo" data-src="/b.png">`,
			`{"a": 2300, "b": 3, "c": 7, "d": "2025-02-13", "e": "2025-12-01T00:30:00", "f": "ORIGIN/b.png"}`,
		},
		{
			"labels, which change places",
			`<dl><dt>Origin<dd>Japan<dt>Leaf<dd>Flat</dl><table><tr><th>Year<td>2020<tr><th>Weight<td>50 g</table><ul><li><b>Farm:</b> Uji<li><b>Grade:</b> A1</ul>`,
			`{"a": "Flat", "b": 50, "c": "A1", "d": "Uji"}`,
			`<dl><dt>Leaf<dd>Rolled<dt>Origin<dd>China</dl><table><tr><th>Weight<td>75 g<tr><th>Year<td>2021</table><ul><li><b>Grade:</b> B2</ul>`,
			`{"a": "Rolled", "b": 75, "c": "B2", "d": null}`,
		},
		{
			"arrays, whole and begun",
			`<h2>Needs</h2><ul><li>Pot<li>Cup<li>Leaves</ul><h2>Steps</h2><ul><li>Boil<li>Pour</ul><p class="tags">Tags: hot, green, mild</p>`,
			`{"a": ["Pot", "Cup"], "b": ["Boil", "Pour"], "c": ["hot", "green", "mild"]}`,
			`<h2>Notes</h2><ul><li>None</ul><h2>Needs</h2><ul><li>Ice</ul><h2>Steps</h2><ul><li>Chill<li>Wait<li>Stir</ul><p class="tags">Tags: cold, sweet</p>`,
			`{"a": ["Ice"], "b": ["Chill", "Wait", "Stir"], "c": ["cold", "sweet"]}`,
		},
		{
			"JSON-LD with a graph, a reference, CDATA and a raw line break",
			`<script type="application/ld+json">//<![CDATA[
			{"@graph": [{"@type": "Person", "@id": "#a", "name": "Ann", "url": "/a"}, {"@type": "Book", "name": "Tea &amp; me", "author": {"@id": "#a"}, "about": "One
			two", "offers": {"price": "8.50"}, "hasPart": [{"name": "I"}, {"name": "II"}]}]}
			//]]></script><p>A book</p>`,
			`{"a": "Tea & me", "b": {"c": "Ann"}, "d": "One two", "e": 8.5, "f": ["I", "II"]}`,
			`<script type="application/ld+json">[{"@type": "Person", "name": "Owner"}, {"@type": ["Book"], "name": "<b>Pots</b>", "author": "Bo",
			"offers": [{"price": 3}],
			"hasPart": {"itemListElement": [{"name": "X"}]}}]</script><p>A book</p>`,
			`{"a": "Pots", "b": {"c": "Bo"}, "d": null, "e": 3, "f": ["X"]}`,
		},
		{
			"embedded JSON and a meta tag",
			`<meta name="sku" content="T-1"><script id="state" type="application/json">{"tea": {"stock": 12, "specs": [{"name": "Size", "value": "S"}, ` +
				`{"name": "Tin", "value": "Red"}]}}</script><p>Tea</p>`,
			`{"a": "T-1", "b": 12, "c": "Red"}`,
			`<meta name="sku" content="T-2"><script id="state" type="application/json">{"tea": {"stock": 0, "specs": [{"name": "Tin", ` +
				`"value": "Blue"}]}}</script><p>Tea</p>`,
			`{"a": "T-2", "b": 0, "c": "Blue"}`,
		},
		{
			"names that repeat the page's subject",
			`<div id="about-sencha"><h1>Sencha</h1><p>Sencha - a green tea</p></div>`, `{"a": "Sencha", "b": "a green tea"}`,
			`<div id="about-assam"><h1>Assam</h1><p>Assam - a black tea</p></div>`, `{"a": "Assam", "b": "a black tea"}`,
		},
		{
			"a global",
			`<script>window.state = {tea: {code: "abc", sold: true, n: 1}}</script><p>Tea</p>`, `{"a": "abc", "b": true}`,
			`<script>window.state = {tea: {code: "xyz", sold: false, n: 1}}</script><p>Tea</p>`, `{"a": "xyz", "b": false}`,
		},
		{
			"a record with a list in it",
			`<h1>Shop</h1><div class="review"><b>Ann</b><i>5</i></div><div class="review"><b>Bo</b><i>3</i></div><div class="review"><b>Cy</b><i>4</i></div>`,
			`{"a": "Shop", "b": [{"c": "Ann", "d": 5}, {"c": "Cy", "d": 4}]}`,
			`<h1>Inn</h1><div class="review"><b>Di</b><i>1</i></div>`, `{"a": "Inn", "b": [{"c": "Di", "d": 1}]}`,
		},
		{
			"hostile names stay text",
			"<p data-testid=\"x');alert();('\">One</p><p>Two</p><dl><dt>a/b`${c}\\</dt><dd>Three</dd><dt>d</dt><dd>e</dd></dl>",
			`{"__proto__": "One", "it's\n": "Three"}`,
			"<p>Two</p><p data-testid=\"x');alert();('\">Four</p><dl><dt>d</dt><dd>e</dd><dt>a/b`${c}\\</dt><dd>Five</dd></dl>",
			`{"__proto__": "Four", "it's\n": "Five"}`,
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			result, err := b.learn(b.show(t, c.taught), c.example)
			if err != nil {
				t.Fatal(err)
			}
			b.wantData(t, result, b.show(t, c.other), c.want)
		})
	}
}

func TestAListIsReadFromSomeOfItsRows(t *testing.T) {
	b := newTab(t)
	for _, c := range []struct{ name, page, example, want string }{
		{
			"cards beside a menu",
			`<nav><ul><li><a href="/t/2">Assam</a><li><a href="/">Home</a></ul></nav><ul><li class="odd">` +
				`<a href="/t/1">Sencha</a> <span class="price">$8.50</span><em>new</em>
			<li><a href="/t/2">Assam</a> <span class="price">$1,037</span><li class="odd"><a href="/t/3">Oolong</a><li>` +
				`<a href="/t/4">Puer</a> <span class="price">$6</span><em>new</em></ul>`,
			`[{"a": "Puer", "b": 6, "c": "/t/4", "d": true}, {"a": "Assam", "b": 1037, "c": "/t/2", "d": false}]`,
			`[{"a": "Sencha", "b": 8.5, "c": "ORIGIN/t/1", "d": true}, {"a": "Assam", "b": 1037, "c": "ORIGIN/t/2", "d": false},
			{"a": "Oolong", "b": null, "c": "ORIGIN/t/3", "d": false}, {"a": "Puer", "b": 6, "c": "ORIGIN/t/4", "d": true}]`,
		},
		{
			"a table with spans, and two values in a cell",
			`<table><tr><th>Land<th>Tea<th>Price<tr><td rowspan="2">Japan<td>Sencha (12)<td>8<tr><td>Matcha tin (3)<td>20<tr><td colspan="3">Others
			<tr><td>India<td>Assam (40)<td>6</table>`,
			`[{"a": "Japan", "b": "Sencha", "c": 12, "d": 8}, {"a": "India", "b": "Assam", "c": 40, "d": 6}]`,
			`[{"a": "Japan", "b": "Sencha", "c": 12, "d": 8}, {"a": "Japan", "b": "Matcha tin", "c": 3, "d": 20}, {"a": "India", "b": "Assam", "c": 40, "d": 6}]`,
		},
		{
			"a heading above the rows, and links known by their words",
			`<h3>2023</h3><p>May 1 - <a href="/1">Agenda</a> <a href="/2">Minutes</a><p>June 2 - <a href="/3">Minutes</a>
			<h3>2024</h3><p>July 3 - <a href="/4">Agenda</a> <a href="/5">Minutes</a><p>Call us for more.`,
			`[{"a": 2023, "b": "May 1", "c": "/1"}, {"a": 2024, "b": "July 3", "c": "/4"}]`,
			`[{"a": 2023, "b": "May 1", "c": "ORIGIN/1"}, {"a": 2023, "b": "June 2", "c": null}, {"a": 2024, "b": "July 3", "c": "ORIGIN/4"}]`,
		},
		{
			"rows that are lines",
			`<p><b>Dates</b><br>May 1, 2024 <a href="/1">Notes</a><br>June 2, 2024<br>July 3, 2024 <a href="/3">Notes</a></p>`,
			`[{"a": "2024-05-01", "b": "/1"}, {"a": "2024-07-03", "b": "/3"}]`,
			`[{"a": "2024-05-01", "b": "ORIGIN/1"}, {"a": "2024-06-02", "b": null}, {"a": "2024-07-03", "b": "ORIGIN/3"}]`,
		},
		{
			"rows of two siblings, with an array",
			`<dl><dt>Sencha<dd><i>green</i><i>mild</i><dt>Assam<dd><i>black</i><dt>Puer<dd><i>dark</i><i>aged</i></dl>`,
			`[{"a": "Sencha", "b": ["green", "mild"]}, {"a": "Assam", "b": ["black"]}]`,
			`[{"a": "Sencha", "b": ["green", "mild"]}, {"a": "Assam", "b": ["black"]}, {"a": "Puer", "b": ["dark", "aged"]}]`,
		},
		{
			"rows that are runs of paragraphs, which take nothing from the next",
			`<p>All are welcome.<p><b>Sencha</b><p>Uji<p><a href="/1">Shop</a><p><b>Assam</b><p>Jorhat<script></script><p><b>Puer</b><p>Yunnan<p><a href="/3">Shop</a>
			<p><b>Oolong</b><p>Anxi<p><a href="/4">Shop</a>`,
			`[{"a": "Puer", "b": "Yunnan", "c": "/3"}, {"a": "Sencha", "b": "Uji", "c": "/1"}]`,
			`[{"a": "Sencha", "b": "Uji", "c": "ORIGIN/1"}, {"a": "Assam", "b": "Jorhat", "c": null}, {"a": "Puer", "b": "Yunnan", "c": "ORIGIN/3"},
			{"a": "Oolong", "b": "Anxi", "c": "ORIGIN/4"}]`,
		},
		{
			"rows that are runs of lines, whose examples have a number by chance",
			`<p>May 1, 2024<br>Room 1<br><a href="/1">Notes</a><br><br>June 2, 2024<br>Online<br><br>July 3, 2024<br>Room 12<br><a href="/3">Notes</a></p>`,
			`[{"a": "May 1, 2024", "b": "Room 1", "c": "/1"}, {"a": "July 3, 2024", "b": "Room 12", "c": "/3"}]`,
			`[{"a": "May 1, 2024", "b": "Room 1", "c": "ORIGIN/1"}, {"a": "June 2, 2024", "b": "Online", "c": null},
			{"a": "July 3, 2024", "b": "Room 12", "c": "ORIGIN/3"}]`,
		},
		{
			"rows that take two of a table's",
			`<table><tr><td>Sencha<td>8<tr><td colspan="2">From Uji<tr><td>Assam<td>6<tr><td>Puer<td>9<tr><td colspan="2">Aged</table>`,
			`[{"a": "Sencha", "b": 8, "c": "From Uji"}, {"a": "Puer", "b": 9, "c": "Aged"}]`,
			`[{"a": "Sencha", "b": 8, "c": "From Uji"}, {"a": "Assam", "b": 6, "c": null}, {"a": "Puer", "b": 9, "c": "Aged"}]`,
		},
		{
			"terms that share a definition",
			`<dl><dt>Sencha<dd>Green<dt>Puer<dt>Bolei<dd>Dark<dt>Assam<dd>Black</dl>`, `[{"a": "Sencha", "b": "Green"}, {"a": "Assam", "b": "Black"}]`,
			`[{"a": "Sencha", "b": "Green"}, {"a": "Puer", "b": "Dark"}, {"a": "Bolei", "b": "Dark"}, {"a": "Assam", "b": "Black"}]`,
		},
		{
			"examples that share a stripe's class by chance",
			`<div><p class="pale"><b>Sencha</b><i>8</i><p class="shaded"><b>Assam</b><i>6</i><p class="pale"><b>Puer</b><i>9</i></div>`,
			`[{"a": "Sencha", "b": 8}, {"a": "Puer", "b": 9}]`, `[{"a": "Sencha", "b": 8}, {"a": "Assam", "b": 6}, {"a": "Puer", "b": 9}]`,
		},
		{
			"one column",
			`<table><tr><td>Sencha<td>Japan<td>Green<tr><td>Assam<td>India<td>Black<tr><td>Puer<td>China<td>Dark</table>`,
			`["Japan", "China"]`, `["Japan", "India", "China"]`,
		},
		{
			"a missing link, which the next column does not replace",
			`<table><tr><th>Tea<th>Shop<th>Farm<tr><td>Sencha<td><a href="/s1">Go</a><td><tr><td>Assam<td><td><a href="/f2">Go</a>
			<tr><td>Puer<td><a href="/s3">Go</a><td><a href="/f3">Go</a><tr><td>Oolong<td><td><a href="/f4">Go</a></table>`,
			`[{"a": "Sencha", "b": "/s1"}, {"a": "Puer", "b": "/s3"}]`,
			`[{"a": "Sencha", "b": "ORIGIN/s1"}, {"a": "Assam", "b": null}, {"a": "Puer", "b": "ORIGIN/s3"}, {"a": "Oolong", "b": null}]`,
		},
		{
			"rows whose array is empty",
			`<main><div><h2>Sencha</h2><i>green</i></div><div><h2>Assam</h2></div><div><h2>Puer</h2><i>dark</i><i>aged</i></div><div><h2>Oolong</h2></div></main>`,
			`[{"a": "Sencha", "b": ["green"]}]`,
			`[{"a": "Sencha", "b": ["green"]}, {"a": "Assam", "b": []}, {"a": "Puer", "b": ["dark", "aged"]}, {"a": "Oolong", "b": []}]`,
		},
		{
			"one row",
			`<div class="tea"><h2>Sencha</h2><b>8</b></div><div class="tea"><h2>Assam</h2><b>6</b></div>`,
			`[{"a": "Assam", "b": 6}]`, `[{"a": "Sencha", "b": 8}, {"a": "Assam", "b": 6}]`,
		},
		{"plain values", `<ol><li>One<li>Two<li>Three</ol>`, `["Three", "One"]`, `["One", "Two", "Three"]`},
		{
			"embedded JSON",
			`<script type="application/json">{"teas": {"t1": {"name": "Sencha", "cost": {"net": 8}}, "t2": {"name": "Assam", "cost": {"net": 6}}, ` +
				`"t3": {"name": "Puer"}}}</script><p>Teas</p>`,
			`[{"a": "Sencha", "b": 8}, {"a": "Assam", "b": 6}]`, `[{"a": "Sencha", "b": 8}, {"a": "Assam", "b": 6}, {"a": "Puer", "b": null}]`,
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			page := b.show(t, c.page)
			result, err := b.learn(page, c.example)
			if err != nil {
				t.Fatal(err)
			}
			b.wantData(t, result, page, c.want)
		})
	}
}

func TestAPagerIsKnownByWhatItMeans(t *testing.T) {
	b := newTab(t)
	for controls, want := range map[string]string{
		`<a href="/page/2">« Older</a> <a href="/page/0">Newer »</a>`:                                         `xpath=//a[normalize-space()="« Older"]`,
		`<a href="?p=0"><img alt="Back"></a> <a href="?p=2"><img alt="Next"></a>`:                             `a:has([alt=Next])`,
		`<a href="?p=0"><i class="fa-angle-left"></i></a> <a href="?p=2"><i class="fa-angle-right"></i></a>`:  `a:has(.fa-angle-right)`,
		`<p><b>1</b> <a href="/page/2">2</a> <a href="/page/3">3</a>`:                                         `b:not(a, :has(a)) + a`,
		`<ul><li><a href="/page/1">1</a><li class="active"><a href="#">2</a><li><a href="/page/3">3</a></ul>`: `li.active + li > a`,
		`<a href="/page/0">«</a> <a href="/teapots">More</a>`:                                                 "",
	} {
		result, err := b.learn(b.show(t, `<ol><li>One<li>Two<li>Three</ol>`+controls), `["One", "Three"]`)
		if err != nil {
			t.Fatal(err)
		} else if got := firstOf(result.Pagers()).Next; got != want {
			t.Errorf("%s: got %q, want %q", controls, got, want)
		}
	}
}

func TestWhatCannotBeLearnedIsExplained(t *testing.T) {
	b := newTab(t)
	page := b.show(t, `<input type="hidden" name="csrf_token" value="Sencha tin"><ul><li><b>Sencha tea</b> <i>8</i><li><b>Assam</b> <i>6</i></ul>`)
	for example, want := range map[string]string{
		`{"name": "Sencha tin"}`:       `"Sencha tin" of "name" is not on the page ` + page.URL.String() + `. The nearest are "Sencha tea"`,
		`[{"name": "Assam", "n": 77}]`: `77 of "n" is not on the page`,
		`{"name": "Assam", "n": null}`: `No example has a value for "n"`,
		`"Assam"`:                      "must be a JSON object",
		`[]`:                           "no value to look for",
		`[{"a": "Assam"}, "Assam"]`:    "not all objects",
		strings.Repeat(`{"a":`, 9) + "1" + strings.Repeat("}", 9): "6 levels",
	} {
		if _, err := b.learn(page, example); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", example, err, want)
		}
	}
}

func TestASecondExampleSettlesADoubt(t *testing.T) {
	b := newTab(t)
	prices := func(was, now int) *Page {
		return b.show(t, fmt.Sprintf(`<p class="was">$%d</p><p class="now">$%d</p>`, was, now))
	}
	equal, reduced := Example{Page: prices(8, 8), Output: json.RawMessage(`{"a": 8}`)}, Example{Page: prices(9, 7), Output: json.RawMessage(`{"a": 7}`)}
	unsure, err := FromExamples([]Example{equal}, reduced.Page)
	sure, sureErr := FromExamples([]Example{equal, reduced})
	if err := cmp.Or(err, sureErr); err != nil {
		t.Fatal(err)
	}
	if want := "On " + reduced.Page.URL.String() + `, "a" is read as 9 but could be 7`; len(unsure.Doubts) != 1 || !strings.HasPrefix(unsure.Doubts[0], want) ||
		sure.Doubts != nil {
		t.Errorf("the doubts are %q, and then %q", unsure.Doubts, sure.Doubts)
	}
	b.wantData(t, sure, prices(5, 4), `{"a": 4}`)

	list, err := b.learn(
		b.show(t, `<li><b class="was">8</b> <b class="now">8</b><li><b class="was">6</b> <b class="now">6</b><li><b class="was">9</b> <b class="now">7</b>`),
		`[{"a": 8}, {"a": 6}]`,
	)
	if err != nil {
		t.Fatal(err)
	} else if len(list.Doubts) != 1 || !strings.HasPrefix(list.Doubts[0], `Row 3 is read as {"a":9} but could be {"a":7}`) {
		t.Errorf("the doubts are %q about %s", list.Doubts, list.rule.code)
	}
}
