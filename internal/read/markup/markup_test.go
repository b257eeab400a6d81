package markup

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/web"
)

func parse(t testing.TB, text string) *Page {
	t.Helper()
	address, _ := web.ParseURL("http://site.test/docs/page?x=1")
	page, err := Parse(text, address, nil)
	if err != nil {
		t.Fatal(err)
	}
	return page
}

func TestMarkdown(t *testing.T) {
	for name, c := range map[string]struct{ html, want string }{
		"spans, row headers and a pipe": {
			`<table><caption>Sales</caption>
			<tr><td rowspan=2></td><th colspan=2>2026</th><th rowspan=2>Note</th></tr><tr><th>Q1</th><th>Q2</th></tr>
			<tr><th rowspan=2>North</th><td>1</td><td>2</td><td>a|b <code>c|d</code></td></tr>
			<tr><td colspan=2>3</td><td><p>x</p><p>y</p></td></tr><tr><th>South</th><td>4</td></tr></table>`,
			"Sales\n\n|  | 2026 / Q1 | 2026 / Q2 | Note |\n| --- | --- | --- | --- |\n" +
				"| North | 1 | 2 | a\\|b `c\\|d` |\n| North | 3 | 3 | x<br>y |\n| South | 4 |  |  |",
		},
		"row headers alone": {
			`<table><tr><th>Name<td>Tea<tr><th>Price<td></table>`,
			"|  |  |\n| --- | --- |\n| Name | Tea |\n| Price |  |",
		},
		"a foot before the body, a span to the end, a banner": {
			`<table><thead><tr><td>A<td>B</thead><tfoot><tr><td>sum<td>3</tfoot><tbody><tr><td colspan=2>Teas<tr><td rowspan=0>k<td>1<tr><td>2</table>`,
			"| A | B |\n| --- | --- |\n| Teas |  |\n| k | 1 |\n| k | 2 |\n| sum | 3 |",
		},
		"a table and code in a cell": {
			"<table><tr><th>A<th>B<tr><td><table><tr><th>k<td>v</table><td><pre>a\nb</pre></table>",
			"| A | B |\n| --- | --- |\n| k<br>v | `a`<br>`b` |",
		},
		"a table for layout": {
			`<table><tr><td><h1>Title</h1><td>side<tr><td><table><tr><th>A<tr><td>1</table><td></table>`,
			"# Title\n\nside\n\n| A |\n| --- |\n| 1 |",
		},
		"links": {
			`<a href="../a b?q=1+2/3;x">one</a> <a href="#top">[two]</a> <a href="javascript:go()">three</a> <a href="mailto:a@site.test">four</a> <b>` +
				`<a href="//cdn.test/(x)">five</a></b> <a name=n>six</a>`,
			"[one](http://site.test/a%20b?q=1+2/3;x) [\\[two\\]](http://site.test/docs/page?x=1#top) three [four](mailto:a@site.test) " +
				"[**five**](http://cdn.test/%28x%29) six",
		},
		"a base, and images": {
			`<base href="/v2/"><img alt="a [b]" src="data:image/gif;base64,R0lG" data-src="i.png"> <img alt=dot src="data:image/gif;base64,R0lG">`,
			"![a \\[b\\]](http://site.test/v2/i.png) dot",
		},
		"code": {
			"<div class=highlight-python><div class=highlight><pre>if a:\n\n\n    <span>b</span> &lt; ```</pre></div></div><pre><code class=language-go>x</code></pre>",
			"````python\nif a:\n\n\n    b < ```\n````\n\n```go\nx\n```",
		},
		"text stays text":  {`<p># a *b* &lt;script&gt;`, `\# a \*b* &lt;script&gt;`},
		"hidden and shown": {`<body hidden><p hidden>a<p style="DISPLAY: none">b<p role=tabpanel hidden>c<script>d</script><template>e</template>`, "c"},
	} {
		if got, err := parse(t, c.html).Markdown(); err != nil || got != c.want {
			t.Errorf("%s: %v\n got %q\nwant %q", name, err, got, c.want)
		}
	}
}

func TestWhatStandsApartIsNotRunTogether(t *testing.T) {
	for source, want := range map[string]string{
		`10<sup>3</sup> m, $19<sup><b>99</b></sup>, 1<sup>st</sup>`:                         "10^3 m, $19^99, 1st",
		`<math><mfrac><mrow><mn>1</mn><mo>+</mo><mi>x</mi></mrow><mn>2</mn></mfrac></math>`: "(1+x)/2",
		`<h3>Item 1</h3>2<div><div>3</div><b>4</b></div>`:                                   "Item 1 2 3 4",
		`<button>Buy</button><button>Sell</button>`:                                         "Buy Sell",
		`<details><summary>Size</summary>1</details><select><option>2<option>3</select>`:    "Size 1 2 3",
	} {
		for _, write := range []func(*Page) (string, error){(*Page).Markdown, (*Page).Text} {
			if got, err := write(parse(t, source)); err != nil || oneLine(strings.NewReplacer("*", "", "#", "").Replace(got)) != want {
				t.Errorf("got %q, %v; want %q", got, err, want)
			}
		}
	}
}

// Random rectangles tile a grid, and each place must show the rectangle that covers it.
func TestEachValueIsUnderItsHeading(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		const size = 5
		var grid [size][size]string
		table := "<table><tr><th>a<th>b<th>c<th>d<th>e<th>f"
		want := "| a | b | c | d | e | f |\n| --- | --- | --- | --- | --- | --- |"
		for y := range size {
			table += fmt.Sprintf("<tr><th>r%d", y)
			for x := range size {
				if grid[y][x] != "" {
					continue
				}
				across, down := 1, 1+random.IntN(size-y)
				for x+across < size && grid[y][x+across] == "" && random.IntN(2) == 0 {
					across++
				}
				for i := range across * down {
					grid[y+i/across][x+i%across] = fmt.Sprintf("v%d%d", y, x)
				}
				table += fmt.Sprintf("<td colspan=%d rowspan=%d>%s", across, down, grid[y][x])
			}
			want += fmt.Sprintf("\n| r%d | %s |", y, strings.Join(grid[y][:], " | "))
		}
		if got, err := parse(t, table).Markdown(); err != nil || got != want {
			t.Fatalf("%s: %v\n%s\nwant\n%s", table, err, got, want)
		}
	}
}

func TestSpansCannotBlowUpATable(t *testing.T) {
	table := "<table><tr><th>a<th colspan=99999 rowspan=0>" + strings.Repeat("x", 10_000) + strings.Repeat("<tr><td>1", 5000)
	if _, err := parse(t, table).Markdown(); fault.CodeOf(err) != fault.TooLarge {
		t.Errorf("got %v", err)
	}
}

func TestText(t *testing.T) {
	got, err := parse(t, `<title>T</title><h1>A &amp; B</h1><style>x{}</style><p aria-hidden=true>one <b>two</b><table><tr><th>k<th>l<th>m<tr><td>1<td>`+
		`<td>3</table>`).Text()
	if want := "A & B\n\none two\n\nk\tl\tm\n1\t\t3"; err != nil || got != want {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestShells(t *testing.T) {
	prose, script := "<p>"+strings.Repeat("Some words. ", 30)+"</p>", "<script src=a.js></script>"
	for text, want := range map[string]bool{
		"<div id=root></div>" + script:                                    true,
		"<nav>" + prose + "</nav>Loading" + script:                        true,
		prose + "<main>Loading…</main>" + script:                          true,
		prose + "<div hidden>" + prose + prose + "</div>" + script:        true,
		"<div id=root>" + prose + "</div>" + script:                       false,
		"<p>Short, with no script":                                        false,
		`<p>Short, with data<script type=application/ld+json>{}</script>`: false,
	} {
		if got := parse(t, text).Survey().IsShell(); got != want {
			t.Errorf("got %v for %s", got, text)
		}
	}
}
