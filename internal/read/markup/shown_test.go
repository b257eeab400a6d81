package markup

import (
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
		"a decorative image":      {`<img src=/a.png role=presentation>a`, "a"},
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
	article, _ := parse(t, `<main aria-hidden=true><article><p>`+strings.Repeat("Words of the story, and more. ", 30)+
		`<p>Now <span style="text-decoration:line-through">20</span> 15.</article></main><div role=dialog><p>`+strings.Repeat("We use cookies. ", 9)).Article(false)
	if got, err := article.Markdown(); err != nil || !strings.HasSuffix(got, "Now ~~20~~ 15.") {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestSelectorsCannotStallAPage(t *testing.T) {
	page := "<style>p " + strings.Repeat("div ", 30) + "{display:none}</style>" + strings.Repeat("<div>", 200) + "a"
	if got, err := parse(t, page).Text(); err != nil || got != "a" {
		t.Errorf("got %q, %v", got, err)
	}
}
