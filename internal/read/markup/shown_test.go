package markup

import (
	"net/url"
	"strings"
	"testing"
)

func TestTextIsWhatAReaderSees(t *testing.T) {
	const hall, seats = "<span>Hall 3</span>", "<span>40 seats</span>"
	for name, c := range map[string]struct{ html, want string }{
		"blocks":            {`<span style="display:block">Hall 3</span><span style="display:block">40 seats</span>`, "Hall 3\n40 seats"},
		"a flex row":        {`<p style="display:inline-flex">` + hall + seats, "Hall 3 40 seats"},
		"a flex column":     {`<div style="display:flex;flex-flow:column">` + hall + "40 seats", "Hall 3\n40 seats"},
		"a grid by a sheet": {`<style>div.a > p {display:grid}</style><div class="b a"><p>` + hall + seats, "Hall 3\n40 seats"},
		"margins":           {`<span style="margin:0 .5em 0 0">Hall 3</span>40 seats, <b style="padding:2px">all</b>.`, "Hall 3 40 seats, all."},
		"inline boxes":      {`<style>span,u {display:inline-block}</style>` + hall + seats + " <u>o</u><u>k</u>", "Hall 3 40 seats ok"},
		"floats":            {`<span style="float:left">T</span>ea 3<span style="float:right">40</span>`, "Tea 3 40"},
		"an inline div":     {`<div style="display:inline">19</div><div style="display:inline">.99</div>`, "19.99"},
		"kept lines":        {"<p style='white-space:pre-line'>3\n40", "3\n40"},
		"the last declaration": {
			`<p style="display:none;display:block">a<p style="display:/**/NONE !important;display:block">b` +
				`<p style="--x-display:none">c<p hidden style="display:block">d`,
			"a\n\nc\n\nd",
		},
		"specificity and media": {
			`<style>#a {display:block} p {display:none} @media (min-width:40em) {.b {display:block}} @media print, (max-width:600px) {.c {display:block}}
			.c + p {display:block}</style><style media=print>p {display:none !important}</style><p id=a>a<p class=b>b<p class=c>c<p>d`, "a\n\nb\n\nd",
		},
		"invisible text": {
			`<p style="visibility:hidden">a<b style="visibility:visible">b</b></p><p>1<span style="font-size:0">c</span><span style="opacity:0">d</span>`, "b\n\n1",
		},
		"what fades in":    {`<div style="opacity:0">a</div>`, "a"},
		"closed overlays":  {`<dialog>a</dialog><p popover>b</p><dialog open>c</dialog><video>d</video>`, "c"},
		"sections to open": {`<p hidden=UNTIL-FOUND>a<p aria-expanded=false aria-controls=b><p id=b style="display:none">b`, "a\n\nb"},
		"struck out":       {`<s>20</s> <span style="text-decoration:red line-through">18</span> <span role=deletion>16</span> 15`, "~~20~~ ~~18~~ ~~16~~ 15"},
		"a struck row":     {`<table><tr><th>a<th>b<tr style="text-decoration:line-through"><td>1<td>2</table>`, "a\tb\n~~1~~\t~~2~~"},
		"raised and lowered": {
			`10<span style="vertical-align:super">3</span> 2<sup>n+1</sup> 101<sub>2</sub> H<sub>2</sub>O 2<sup>e</sup>`, "10^3 2^(n+1) 101_2 H2O 2e",
		},
		"generated text": {
			`<style>b::before {content:"\20ac" attr(title)} b:after {content:"\f101"} p:after {content:".";visibility:hidden}</style><p><b title=1>5</b>`, "€15",
		},
		"icons": {`<i class=material-icons>home</i>Home <span aria-hidden=TRUE>shopping_cart</span>Cart ` +
			`<span aria-hidden=true>★★☆</span>`, "Home Cart ★★☆"},
		"a spoken copy":  {`<span class=sr-only>$19.99</span><span aria-hidden=true>$19<sup>99</sup></span>`, "$19.99"},
		"labelled image": {`Rated<span role=img aria-label="4 of 5">★★★★★</span><svg><text>12</text><text>34</text></svg>`, "Rated 4 of 5 12 34"},
		"fields": {`Due<input value=742.50><input type=HIDDEN value=x>` +
			`<input type=password value=y><input type=checkbox checked>Paid`, "Due 742.50 ☒ Paid"},
		"slots": {
			`<x-a><template shadowrootmode=open><style>i {display:none}</style><slot name=b>no</slot>, <slot></slot>, <slot name=c>3</slot><i>no</i></template>` +
				`<i>2</i><b slot=b>1</b><b slot=d>no</b></x-a>`, "1, 2, 3",
		},
		"lenient spans": {`<table><tr><th>a<th>b<th>c<tr><td colspan=" +2px">1<td rowspan=2.5>2<tr><td>3<td>4</table>`, "a\tb\tc\n1\t1\t2\n3\t4\t2"},
		"numbered lists": {
			`<ol start="3rd"><li><p>a</ol><ol reversed><li>b<li>c</ol><ol type=I><li value=4>d<li>e</ol>`, "3. a\n\n2. b\n\n1. c\n\nIV. d\nV. e",
		},
		"nested rules": {
			`<style>.a, .z { b {display:block} &#x > i {display:none} @media (width >= 40em) { u {display:block} } } /* } */ .a {content:"}"}</style>` +
				`<p class=a id=x><b>3</b><i>no</i><u>40</u>5`, "3\n40\n5",
		},
		"selectors that take selectors": {
			`<style>:is(.z, p .a), p:has(> b + i) u, :where(.b):not(:focus-within, p > i), b:has(~ i) + q {display:none} :not(:defined) {display:none}</style>` +
				`<p><b>1</b><i class=b>2</i><u>no</u><span class=a>no</span><span class=b>no</span><p><u>3</u>`, "12\n\n3",
		},
		"places": {
			`<style>i:nth-child(-n + 2), i:nth-last-of-type(1), b ~ :nth-child(even) {display:none}</style><p><i>a</i><i>b</i><i>1</i><i>2</i><b>3</b>` +
				`<i>c</i><i>4</i><u>d</u><i>e</i>`, "1234",
		},
		"layers and variables": {
			`<style>@layer a, b; @layer b {.a {display:inline}} @layer a {#a {display:none}} :root {--Old:line-through} .b {text-decoration:var(--Old);` +
				`display:var(--none, block)}</style><span id=a class=a>1</span><span class=b>2</span>`, "1\n~~2~~",
		},
		"media features": {
			`<style>b {display:none} @media (hover:hover) and (600px <= width <= 90em) {.a {display:inline}} 
			@media not all and (min-width:768px) {.b {display:inline}}
			@supports not (display:grid) {.b {display:inline}} @container c (min-width:20rem) {.c {display:inline}}</style>` +
				`<b class=a>1</b><b class=b>2</b><b class=c>3`, "13",
		},
		"a host and what is slotted": {
			`5<x-a><template shadowrootmode=open><style>:host {display:block} ::slotted(i) {display:none}</style><slot></slot></template>6<i>no</i></x-a>7`, "5\n6\n7",
		},
		"counters": {
			`<style>body {counter-reset:a 3} h2 {counter-increment:a;counter-reset:b} p::before {counter-increment:b;content:counter(a) counter(b, lower-alpha) " "}
			</style><h2>A</h2><p>x<p>y<h2>B</h2><p>z`, "A\n\n4a x\n\n4b y\n\nB\n\n5a z",
		},
		"an icon's letter": {`<style>i {font-family:"Font Awesome"} i:before, b:after {content:"\31"} b:after {font-family:own}</style><i></i><b>5</b>`, "5"},
		"lifted by hand": {
			`$19<span style="vertical-align:top;font-size:.6em">99</span> 10<sup style="margin-left:2px">-</sup><sup>3</sup> ` +
				`log<sub>2</sub>8 3<sup>1</sup>/<sub>2</sub>`,
			"$19^99 10^-3 log_2 8 3 1/2",
		},
		"a margin within a wrapper": {`<a><span style="margin-right:8px">3</span></a><span>40</span>`, "3 40"},
		"written backwards":         {`<bdo dir=rtl>4321</bdo>`, "1234"},
		"what is yet to be shown": {
			`<div class=accordion-body style="display:none">a</div>` +
				`<div class="wow fadeIn" style="visibility:hidden">b</div><div class=modal style="display:none">c`, "a\nb",
		},
		"chosen values": {
			`<select><option>S<option selected>M</select><progress value=7 max=9></progress><span role=switch aria-checked=true></span>`, "S\n☒ M\n7/9 ☒"},
		"a drawing": {
			`<svg><text><tspan x=0>3</tspan><tspan x=0>40</tspan></text><defs><text>no</text></defs><foreignObject><p>A</p></foreignObject></svg>`, "3 40 A",
		},
		"ruby and quotes": {`<ruby>茶<rp>[</rp><rt>cha</rt></ruby> <q>a</q>`, "茶(cha) “a”"},
	} {
		t.Run(name, func(t *testing.T) {
			if got, err := parse(t, c.html).Text(); err != nil || got != c.want {
				t.Errorf("got %q, %v; want %q", got, err, c.want)
			}
		})
	}
}

func TestMarkdownIsWhatAReaderSees(t *testing.T) {
	for name, c := range map[string]struct{ html, want string }{
		"blocks in a link": {`<a href=/a><span style="display:block">3</span><span style="display:block">40</span></a>`, "[3 40](http://site.test/a)"},
		"struck out":       {`<ul style="text-decoration:line-through"><li>a <s>b</s></ul>`, "- ~~a b~~"},
		"roles": {
			`<div role=heading aria-level=3>T</div><div role=list><span role=listitem>a</span><span role=listitem>b</span></div>
			<div role=grid><div role=rowgroup><div role=row><span role=columnheader>k</span><span role=columnheader>v</span></div></div>
			<div role=row><span role=gridcell>3</span><span role=gridcell>40</span></div></div>`,
			"### T\n\n- a\n- b\n\n| k | v |\n| --- | --- |\n| 3 | 40 |",
		},
		"a list that counts down": {`<ol reversed><li>a<li>b</ol>`, "2. a\n\n1. b"},
		"srcset":                  {`<img srcset="/a,1.png 400w,/b,2.png 800w, /c.png 20w">`, "![](http://site.test/b,2.png)"},
		"src beside srcset":       {`<img src=/a.png srcset="/b.png 2x">`, "![](http://site.test/a.png)"},
		"a lazy image":            {`<img src=/grey.gif data-original=/a.png>`, "![](http://site.test/a.png)"},
		"a picture":               {`<picture><source srcset="/a.webp, /b.webp 2x"><img src=/blank.gif></picture>`, "![](http://site.test/b.webp)"},
		"other lazy images": {
			`<img src=/spinner.gif data-lazy=true data-img-src=/a.png><img src=data:,x><noscript><img src="/b.png"></noscript><img src=/c.png data-hover-src=/d.png>`,
			"![](http://site.test/a.png)![](http://site.test/b.png)![](http://site.test/c.png)",
		},
		"code under a sheet": {
			"<style>code, .line {display:block} .line:before {content:'$ '}</style><pre><code class=language-sh><span class=line>a</span>\n<span class=line>b</span>\n",
			"```sh\na\nb\n```",
		},
		"a decorative image": {`<img src=/a.png role=presentation>a`, "a"},
	} {
		t.Run(name, func(t *testing.T) {
			if got, err := parse(t, c.html).Markdown(); err != nil || got != c.want {
				t.Errorf("got %q, %v; want %q", got, err, c.want)
			}
		})
	}
}

func TestFormulas(t *testing.T) {
	for want, source := range map[string]string{
		"√9":       `<msqrt><mn>9</mn></msqrt>`,
		"∛(x+1)":   `<mroot><mrow><mi>x</mi><mo>+</mo><mn>1</mn></mrow><mn>3</mn></mroot>`,
		"6÷(1/2)":  `<mn>6</mn><mo>÷</mo><mfrac><mn>1</mn><mn>2</mn></mfrac>`,
		"(1/2)x":   `<mfrac><mn>1</mn><mn>2</mn></mfrac><mi>x</mi>`,
		"√7":       `<m:msqrt><m:mn>7</m:mn></m:msqrt>`,
		"32^(1/5)": `<mroot><mn>32</mn><mn>5</mn></mroot>`,
		"2 1/2":    `<mn>2</mn> <mfrac> <mn>1</mn> <mn>2</mn> </mfrac>`,
		"∑_(i=1)^n x_i^2": `<munderover><mo>∑</mo><mrow><mi>i</mi><mo>=</mo><mn>1</mn></mrow><mi>n</mi></munderover>` +
			`<msubsup><mi>x</mi><mi>i</mi><mn>2</mn></msubsup>`,
		"[1, 2; 3, 4]": `<mfenced open=[ close=]><mtable><mtr><mtd>1</mtd><mtd>2</mtd></mtr><mtr><mtd>3</mtd><mtd>4</mtd></mtr></mtable></mfenced>`,
		"sin x\u0305":  `<mi>sin</mi><mo>&af;</mo><mover><mi>x</mi><mo>¯</mo></mover><mphantom>1</mphantom>`,
		"_6^14 C":      `<mmultiscripts><mi>C</mi><mprescripts/><mn>6</mn><mn>14</mn></mmultiscripts>`,
		"x^2":          `<semantics><msup><mi>x</mi><mn>2</mn></msup><annotation encoding="application/x-tex">x^{2}</annotation></semantics>`,
	} {
		t.Run(want, func(t *testing.T) {
			if got, err := parse(t, "<span><math>"+source+"</math></span><span aria-hidden=true>as drawn</span>").Text(); err != nil || got != want {
				t.Errorf("got %q, %v", got, err)
			}
		})
	}
}

func TestTheArticleBehindADialogIsFound(t *testing.T) {
	story := `<article><p>` + strings.Repeat("Words of the story, and more. ", 10) + `<p>Now <span style="text-decoration:line-through">20</span> 15.</article>`
	consent := strings.Repeat("<p>We, and our partners, use cookies to store and read information on your device.", 20)
	for _, page := range []string{
		`<main aria-hidden=true>` + story + `</main><div role=dialog>` + consent, `<div aria-hidden=true>` + story + `</div><div>` + consent,
		story + `<dialog open>` + consent, story + `<div style="position:fixed">` + consent, `<div style="position:fixed">` + story + `<footer>Privacy</footer>`,
	} {
		article, _ := parse(t, page).Article(false)
		if got, err := article.Markdown(); err != nil || !strings.HasSuffix(got, "Now ~~20~~ 15.") {
			t.Errorf("%.40s: got %q, %v", page, got, err)
		}
	}
}

func TestEveryRowOfALongListIsStyled(t *testing.T) {
	page := "<style>h1 ~ p:nth-of-type(odd) {display:none}</style><h1></h1>" + strings.Repeat("<p>a<p>b", 10_000)
	if got, err := parse(t, page).Text(); err != nil || strings.Contains(got, "a") || strings.Count(got, "b") != 10_000 {
		t.Errorf("got %.40q, %v", got, err)
	}
}

func FuzzStyles(f *testing.F) {
	f.Add(`@import "a" layer(b) (width>1px); @layer a{p:has(>b,+i):not(.a\:b)::before{--a:var(--a);content:counters(a,".") var(--a);` +
		`margin:0 1px!important;&>b{top:0}}}`)
	f.Fuzz(func(_ *testing.T, sheet string) {
		page, err := Parse("<style>"+sheet+"</style><p class=a style='"+sheet+"'><b>1</b><i>2</i>", &url.URL{Scheme: "http", Host: "site.test"}, nil)
		if err == nil {
			_, _ = page.Text()
		}
	})
}

func TestSelectorsCannotStallAPage(t *testing.T) {
	page := "<style>p " + strings.Repeat("div ", 30) + "{display:none}</style>" + strings.Repeat("<div>", 200) + "a"
	if got, err := parse(t, page).Text(); err != nil || got != "a" {
		t.Errorf("got %q, %v", got, err)
	}
}
