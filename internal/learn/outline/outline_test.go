package outline

import (
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"apimemcp/internal/testsite"
)

// repeat writes a format once for each number from 1 to n, which the format calls %[1]d.
func repeat(n int, format string) string {
	var text strings.Builder
	for i := 1; i <= n; i++ {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func equalJSON(t *testing.T, got any, want string) {
	t.Helper()
	var gotValue, wantValue any
	text, _ := json.Marshal(got)
	_ = json.Unmarshal(text, &gotValue)
	if err := json.Unmarshal([]byte(want), &wantValue); err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(gotValue, wantValue) {
		t.Errorf("got  %s\nwant %s", text, want)
	}
}

func TestBestGroupAndItsScript(t *testing.T) {
	t.Parallel()
	menu := `<nav><ul>` + repeat(30, `<li><a href="/section/%[1]d">Department number %[1]d</a></li>`) + `</ul></nav>`
	cards := repeat(3, `<div class="card"><h3>Tea %[1]d</h3><span class="price">$%[1]d</span></div>`)
	const firstCard = `{"title": "Tea 1", "price": 1}`
	cases := []struct {
		name, body, selector string
		count                int
		// firstItem is the start of what the suggested script returns. SITE stands for the origin.
		firstItem string
	}{
		{"shop", strings.ReplaceAll(testsite.Shop(5000), "<img ", "<img loading=lazy "), ".product", 5000,
			`{"id": "p1", "url": "SITE/item/1", "image": "SITE/img/1.png", "name": "Café & crème 1", "price": 1.5}`},
		{"content before a longer menu", menu + cards + `<footer>` + menu + `</footer>`, ".card", 3, firstCard},
		{"cards in rows", strings.Repeat(`<div class="shelf">`+cards+`</div>`, 4), ".card", 12, firstCard},
		{"the same class in a sidebar", `<main>` + cards + `</main><aside>` + cards + `</aside>`, "main .card", 3, firstCard},
		{"generated and state classes",
			`<div id="results">` + repeat(4, `<div class="css-1x9k2p odd post-%[1]d sc-bdVaJa" data-testid="hit"><h3 class="Title_x__3kF9a">Hit %[1]d</h3></div>`) +
				`</div>`,
			"[data-testid=hit]", 4, `{"title": "Hit 1"}`},
		{"CSS modules and a price in pieces",
			repeat(3, `<div class="p-4 Card_root__a8Xk2"><div class="Card_label__9sJ2k">Tea %[1]d</div><span class="Card_cost__Qw3rT">$<b>%[1]d</b>.99</span></div>`),
			"[class*=Card_root__]", 3, `{"title": "Tea 1", "cost": 1.99}`},
		{"only utility classes",
			`<ul>` + repeat(3, `<li class="md:flex w-1/2"><div class="md:text-lg">Name %[1]d</div><div class="w-1/2">Place %[1]d</div></li>`) + `</ul>`,
			"", 3, `{"title": "Name 1", "detail": "Place 1"}`},
		{"a field that the first item lacks",
			`<div class="job"><h2>Cook</h2></div>` + repeat(3, `<div class="job"><h2>Job %[1]d</h2><a class="firm" href="/f/%[1]d">Firm %[1]d</a></div>`),
			".job", 4, `{"title": "Cook", "firm": null, "url": null}`},
		{"lists, dates and lazy images",
			repeat(3, `<article><header><h2>Post %[1]d</h2></header><img src="data:," data-src="/p/%[1]d.png"><time datetime="2020-01-0%[1]d"></time>`+
				`<div><span class="tag">a%[1]d</span><span class="tag">b%[1]d</span></div></article>`),
			"article", 3, `{"title": "Post 1", "image": "SITE/p/1.png", "date": "2020-01-01", "tags": ["a1", "b1"]}`},
		{"table rows under headings, with an empty cell",
			`<table><tr><th>City</th><th>Area (km²)</th><th>Note</th></tr><tr><td>Oslo</td><td>454</td><td></td></tr>` +
				repeat(4, `<tr><td>Town %[1]d</td><td>1%[1]d</td><td>Note %[1]d</td></tr>`) + `</table>`,
			"table tr:has(td)", 5, `{"city": "Oslo", "areaKm": 454, "note": null}`},
		{"two values in a cell, a span, and columns that are equal",
			`<table><tr><th>Land<th>Tea<th>Sold<th>Stock<th>Unit<tr><td rowspan="2">Japan<td><span>Green tea</span><span>Uji</span><td>1,037<td>1,037<td>tin` +
				`<tr><td><span>Matcha</span><span>Nishio</span><td>5<td>5<td>tin<tr><td>India<td><span>Assam</span><span>Jorhat</span><td>7<td>7<td>tin</table>`,
			"table tr:has(td)", 3, `{"land": "Japan", "tea": "Green tea", "teaDetail": "Uji", "sold": 1037, "stock": 1037, "unit": "tin"},
			{"land": "Japan", "tea": "Matcha", "teaDetail": "Nishio", "sold": 5, "stock": 5, "unit": "tin"}`},
		{"headings that are plain cells, under a title",
			`<table><tr><td colspan="2">Our prices<tr><td>Tea<td>Price` + repeat(4, `<tr><td>Blend %[1]d<td>$%[1]d.25`) + `</table>`,
			"", 4, `{"tea": "Blend 1", "price": 1.25}`},
		{"an owner and a name that look alike, with classes for looks",
			repeat(3, `<div class="repo"><div class="repo-title"><a class="text name" href="/ann">ann</a>/<a class="text name" href="/ann/r%[1]d">pot-%[1]d</a></div>`+
				`<a class="tw-no-underline" href="/ann/r%[1]d/stars">%[1]d</a></div>`),
			".repo", 3, `{"detail": "ann", "name": "pot-1", "url": "SITE/ann/r1", "stars": 1, "starsUrl": "SITE/ann/r1/stars"}`},
		{"lines among prose, with links known by their words",
			`<p>We meet in the hall, and all are welcome.</p><p><b>This year</b><br>` + repeat(4, `May %[1]d, 2024 - <a href="/a%[1]d">Agenda</a><br>`) + `</p>`,
			"", 4, `{"date": "May 1, 2024", "url": "SITE/a1"}`},
		{"runs of paragraphs, with links in a list",
			repeat(4, `<p><b>May %[1]d, 2024</b><p>Hall %[1]d<ul><li><a href="/a%[1]d">Agenda</a><li><a href="/m%[1]d">Minutes</a></ul>`),
			"", 4, `{"date": "May 1, 2024", "title": "Hall 1", "agendaUrl": "SITE/a1", "minutesUrl": "SITE/m1"}`},
		{"lines with labels, in an accordion that calls itself a list of tabs",
			menu + `<div role="tablist"><div role="tabpanel">` +
				repeat(4, `<p><a href="/t%[1]d">Tea %[1]d</a><br>Farm: Uji %[1]d<br><b>Price:</b> $%[1]d`) + `</div></div>`,
			"", 4, `{"title": "Tea 1", "farm": "Uji 1", "price": 1, "url": "SITE/t1"}`},
		{"a date that begins a text, which is styled in some rows",
			repeat(3, `<p>May %[1]d, 2024 - Tasting<p><font color="red">June %[1]d, 2024</font> - Harvest`),
			"", 6, `{"date": "May 1, 2024", "title": "May 1, 2024 - Tasting"}, {"date": "June 1, 2024", "title": "June 1, 2024 - Harvest"}`},
		{"page text that looks like code",
			repeat(3, `<div class="__proto__"><b itemprop="a'b&quot;\]">');alert(%[1]d)//</b><i class="constructor">${%[1]d}`+"`"+`</i></div>`),
			"", 3, `{"title": "');alert(1)//", "constructor": "${1}` + "`" + `"}`},
		{"clobbered members",
			`<img name="documentElement"><img name="body"><form><input name="firstChild"><input name="getAttribute"><input name="localName">` +
				`<input name="nextSibling"><input name="action">` + cards + `</form>`,
			".card", 3, firstCard},
		{"replaced built-ins",
			cards + `<script>Map = Set = WeakMap = Element = Node = CSS = Array.from = Object.values = Object.entries = JSON.stringify =
				Array.prototype.reduce = Function.prototype.bind = function () { throw new Error("replaced") }</script>`,
			".card", 3, firstCard},
		{"deep nesting", cards + `<script>let e = document.body; for (let i = 0; i < 1000; i++) e = e.appendChild(document.createElement("span"))</script>`,
			".card", 3, firstCard},
	}
	site := testsite.New(t)
	for i, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			address := site.Page(fmt.Sprint("/case/", i), c.body)
			outline, text := inspect(t, address)
			if len(outline.Groups) == 0 || (c.selector != "" && outline.Groups[0].Selector != c.selector) || outline.Groups[0].Count != c.count {
				t.Fatalf("want %d of %s first in %s", c.count, c.selector, text)
			}
			script := compile(t, outline.Groups[0].Script)
			data := run(t, address, script, false).JSON
			var items []json.RawMessage
			if err := json.Unmarshal(data, &items); err != nil || len(items) != c.count {
				t.Fatalf("the script returned %d items: %v", len(items), err)
			}
			equalJSON(t, items[:strings.Count(c.firstItem, "},")+1], "["+strings.ReplaceAll(c.firstItem, "SITE", site.URL)+"]")
			if static := runStatic(t, address, script); string(static.Data) != string(data) {
				t.Errorf("the static engine gave %.300s%s", static.Data, static.Error)
			}
		})
	}
}

func TestDetailPage(t *testing.T) {
	t.Parallel()
	story := strings.Repeat("It keeps water hot. ", 10)
	address := testsite.New(t).Page("/kettle", `<html lang="en"><title>Steel kettle - Shop</title><meta name="description" content="A kettle">
		<header><h1>Shop</h1><span class="price">$0.00</span></header>
		<main><h1>Steel kettle</h1><span class="price">$24.90</span><meta itemprop="sku" content="K-7"><time datetime="2024-05-06">May</time>
		<div class="story"><p>`+story+`</p><p>`+story+`</p></div>
		<dl><dt>Volume</dt><dd>1.7 l</dd><dt>Colour</dt><dd>Grey</dd></dl></main>`)
	outline, text := inspect(t, address)
	if outline.Main != "details" {
		t.Fatal(text)
	}
	equalJSON(t, outline.Meta, `{"lang": "en", "description": "A kettle"}`)
	equalJSON(t, outline.Headings, `["h1 Steel kettle"]`)
	equalJSON(t, run(t, address, compile(t, outline.Details.Script), false).JSON,
		fmt.Sprintf(`{"title": "Steel kettle", "price": 24.9, "sku": "K-7", "date": "2024-05-06", "volume": "1.7 l", "colour": "Grey",
			"text": "Steel kettle\n$24.90May\n%[1]s\n%[1]s\nVolume\n1.7 l\nColour\nGrey"}`, strings.TrimSpace(story)))
}

func TestFieldsAreAskedForByName(t *testing.T) {
	t.Parallel()
	site := testsite.New(t)
	list := site.Page("/list", repeat(3, `<div class="card"><h3><a href="/t/%[1]d">Tea %[1]d</a></h3><b>$%[1]d</b><p>Grown at %[1]d00 m</p></div>`))
	outline, _ := inspect(t, list, "cost", "name", "link", "weight")
	equalJSON(t, outline.MissingFields, `["weight"]`)
	if got, want := string(
		run(t, list, compile(t, outline.Groups[0].Script), false).JSON,
	), `[{"cost":1,"name":"Tea 1","link":"`+site.URL+`/t/1"},`; !strings.HasPrefix(
		got,
		want,
	) {
		t.Errorf("got %s, want %s", got, want)
	}

	record := site.Page("/record", `<script type="application/ld+json">//<![CDATA[
		{"@type": "Book", "name": "On
tea", "bookChapter": ["One", "Two"]}
		//]]></script><p class="shelf">B4</p>`)
	outline, _ = inspect(t, record, "title", "chapters", "shelf")
	equalJSON(t, run(t, record, compile(t, outline.Details.Script), false).JSON, `{"title": "On tea", "chapters": ["One", "Two"], "shelf": "B4"}`)
	equalJSON(t, run(t, record, compile(t, "return "+outline.JSONLD[0].Expression+".name"), false).JSON, `"On tea"`)
}

func TestStructures(t *testing.T) {
	t.Parallel()
	site := testsite.New(t)
	site.Page("/inner", `<p>Opening hours are nine to five.</p>`)
	outline, text := inspect(t, site.Page("/parts", `
		<table role="presentation"><tr><td>a</td><td>b</td></tr><tr><td>c</td><td>d</td></tr></table>
		<table id="rates"><thead><tr><th>Code</th><th>Rate</th></tr></thead><tr><td>EUR</td><td>1.1</td></tr></table>
		<form action="/find" method="post"><label for="q">Words</label><input id="q" name="action" required>
			<label>Sort <select name="sort"><option value="new">Newest<option>old</select></label>
			<input type="radio" name="size" value="s"><input type="radio" name="size" value="m">
			<input type="password" name="pw" value="hunter2"><input type="hidden" name="csrf" value="hunter3"><input type="submit" name="go"></form>
		<iframe src="/inner"></iframe><iframe></iframe>
		<stock-level><template shadowrootmode="open"><style>p {}</style><p>12 left</p></template></stock-level>`))
	if strings.Contains(text, "hunter") {
		t.Errorf("a secret is in %s", text)
	}
	equalJSON(t, outline.Tables, `[{"selector": "#rates", "headers": ["Code", "Rate"], "rows": 1, "sample": ["EUR", "1.1"]}]`)
	equalJSON(t, outline.Forms, `[{"selector": "[action=\"/find\"]", "action": "`+site.URL+`/find", "method": "POST", "hidden": ["csrf"], "fields": [
		{"name": "action", "type": "text", "label": "Words", "required": true}, {"name": "sort", "type": "select", "label": "Sort", "options": ["new", "old"]},
		{"name": "size", "type": "radio", "options": ["s", "m"]}, {"name": "pw", "type": "password"}]}]`)
	equalJSON(t, outline.Iframes, `[{"selector": "[src=\"/inner\"]", "url": "`+site.URL+`/inner", "text": "Opening hours are nine to five."}]`)
	equalJSON(t, outline.ShadowRoots, `[{"selector": "body > stock-level", "count": 1, "text": "12 left"}]`)
}

func TestEmbeddedDataAndCalls(t *testing.T) {
	t.Parallel()
	site := testsite.New(t)
	site.Mux.HandleFunc("/api/orders", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"accessToken": "hunter2", "orders": [{"id": 9007199254740993}, {"id": 2}]}`)
	})
	address := site.Page("/app", `
		<script type="application/ld+json">{"@type": "Product", "name": "Kettle"}</script>
		<script type="application/ld+json">{"name": }</script>
		<script id="__NEXT_DATA__" type="application/json">{"props": {"id": 12345678901234567890}}</script>
		<script>
			window["shop-state"] = {user: "Ann", cart: [{sku: "a"}, {sku: "b"}], get trap() { document.title = "A getter ran" }};
			window["shop-state"].self = window["shop-state"];
			window.library = {version: "1", a() {}, b() {}};
			fetch("/api/orders?page=1&token=hunter3").then(() => fetch("/api/orders?page=2"));
		</script>`)
	outline, text := inspect(t, address)
	if strings.Contains(text, "hunter") || strings.Contains(text, "trap") {
		t.Errorf("a secret or a getter is in %s", text)
	}
	equalJSON(t, outline.JSONLD, `[
		{"expression": "JSON.parse(document.querySelector('script[type=\"application/ld+json\"]').textContent)", "shape": "{'@type':'Product',name:'Kettle'}"},
		{"expression": "document.querySelectorAll('script[type=\"application/ld+json\"]')[1].textContent", `+
		`"error": "not valid JSON: invalid character '}' looking for beginning of value"}]`)
	equalJSON(t, outline.EmbeddedJSON, `[
		{"expression": "JSON.parse(document.querySelector('#__NEXT_DATA__').textContent)", "shape": "{props:{id:12345678901234567890}}"},
		{"expression": "window['shop-state']", "shape": "{user:'Ann',cart:[{sku:'a'},…1 more]}"}]`)
	equalJSON(t, outline.JSONCalls, `[{"method": "GET", "url": "`+site.URL+`/api/orders?page=1&token=REDACTED", "status": 200,
		"shape": "{accessToken:REDACTED,orders:[{id:9007199254740993},…1 more]}"}]`)
}

func TestEmptyPageHasNoSections(t *testing.T) {
	t.Parallel()
	if _, text := inspect(t, testsite.New(t).Page("/blank", "<title>Blank</title>")); text != `{"title":"Blank"}` {
		t.Error(text)
	}
}

func TestCrowdedPageFitsAndSaysWhatIsLeftOut(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("語\x01", 300)
	outline, text := inspect(t, testsite.New(t).Page("/crowded", "<title>"+long+"</title>"+
		repeat(30, `<h2>`+long+`</h2><form id="f%[1]d" action="/%[1]d`+long+`">`+repeat(40, `<input name="%[1]d`+long+`" placeholder="`+long+`">`)+`</form>`+
			`<table>`+strings.Repeat("<tr>"+strings.Repeat("<td>%[1]d"+long, 30), 3)+`</table>`)))
	if len(outline.Forms) == 0 || outline.Omitted["forms"] == 0 {
		t.Error(text)
	}
}
