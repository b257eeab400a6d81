package dom_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"unicode/utf8"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/static/dom"
)

func parse(t *testing.T, source string) *dom.Document {
	t.Helper()
	doc, err := dom.Parse(source, dom.Options{HasCSP: true})
	if err != nil {
		t.Fatalf("%.80q: %v", source, err)
	}
	return doc
}

// These are the cases in which x/net/html alone gives another answer.
func TestParseAndSerialize(t *testing.T) {
	b := batch{t: t}
	for _, c := range []struct{ source, want string }{
		{`<a href=x class=y ID=z href=w>a</a>`, `<a href="x" class="y" id="z">a</a>`},
		{`<b z a><p>1</b>2`, `<b z="" a=""></b><p><b z="" a="">1</b>2</p>`},
		{`<br title="'&quot;<>&nbsp;">'"&nbsp;&lt;`, `<br title="'&quot;&lt;&gt;&nbsp;">'"&nbsp;&lt;`},
		{"<!-- &amp;\r\n -->", "<!-- &amp;\n -->"},
		{`a</>b`, `ab`},
		{`<?Target some data?><?xml v?><?a:b>`, `<?Target some data?><!--?xml v?--><!--?a:b-->`},
		{`<script><!-- 1 < 2 <script></script> --></script>a`, `<script><!-- 1 < 2 <script></script> --></script>a`},
		{"<pre>\n</i>\na</pre><textarea>&#13;a</textarea>", "<pre>\na</pre><textarea>\ra</textarea>"},
		{`<svg><style><![CDATA[&amp;]]></style><title/><fedropshadow/></svg>`, `<svg><style>&amp;amp;</style><title></title><feDropShadow></feDropShadow></svg>`},
		{`<svg><a y=1 y=2/>a</svg>`, `<svg><a y="1">a</a></svg>`},
		{`<noscript><b>&amp;</noscript>`, `<noscript><b>&amp;</noscript>`},
		{`<div>a<template shadowrootmode=open>hidden</template>b</div>`, `<div>ab</div>`},
		{`<ul><template shadowrootmode=open>a</template></ul>`, `<ul><template shadowrootmode="open">a</template></ul>`},
		{`<p nonce=a><template><i nonce=b>`, `<p nonce=""><template><i nonce="b"></i></template></p>`},
		{`<a title=this is text>a</a>`, `<a title="this" is="" text="">a</a>`},
	} {
		source := "<!doctype html><body>" + c.source
		if got := parse(t, source).Body().InnerHTML(); got != c.want {
			t.Errorf("%q gave %q, want %q", c.source, got, c.want)
		}
		b.readMarkup(b.open(trial{Source: source, Served: true}))
	}
	for _, source := range []string{svgNames, "<p>" + strings.Repeat("long text ", 20_000), strings.Repeat("<div>", 510) + "<!---->a"} {
		b.open(trial{Source: source, Served: true})
	}
	b.compare(0)
}

const svgNames = `<svg attributename attributetype basefrequency baseprofile calcmode clippathunits contentscripttype contentstyletype
	diffuseconstant edgemode externalresourcesrequired filterres filterunits glyphref gradienttransform gradientunits kernelmatrix
	kernelunitlength keypoints keysplines keytimes lengthadjust limitingconeangle markerheight markerunits markerwidth maskcontentunits
	maskunits numoctaves pathlength patterncontentunits patterntransform patternunits pointsatx pointsaty pointsatz preservealpha
	preserveaspectratio primitiveunits refx refy repeatcount repeatdur requiredextensions requiredfeatures specularconstant
	specularexponent spreadmethod startoffset stddeviation stitchtiles surfacescale systemlanguage tablevalues targetx targety textlength
	viewbox viewtarget xchannelselector ychannelselector zoomandpan xlink:actuate xlink:arcrole xlink:href xlink:role xlink:show
	xlink:title xlink:type xml:base xml:lang xml:space xmlns xmlns:xlink xmlns:svg><altglyph/><altglyphdef/><altglyphitem/><animatecolor/>
	<animatemotion/><animatetransform/><clippath/><feblend/><fecolormatrix/><fecomponenttransfer/><fecomposite/><feconvolvematrix/>
	<fediffuselighting/><fedisplacementmap/><fedistantlight/><fedropshadow/><feflood/><fefunca/><fefuncb/><fefuncg/><fefuncr/>
	<fegaussianblur/><feimage/><femerge/><femergenode/><femorphology/><feoffset/><fepointlight/><fespecularlighting/><fespotlight/>
	<fetile/><feturbulence/><foreignobject/><glyphref/><lineargradient/><radialgradient/><textpath/><solidcolor/></svg>`

func TestQuirksMode(t *testing.T) {
	for doctype, want := range map[string]bool{
		``:                true,
		`<!DOCTYPE HTML>`: false,
		`<!DOCTYPE HTML PUBLIC "-//W3C//DTD HTML 4.01//EN">`:                  false,
		`<!DOCTYPE HTML PUBLIC "-//W3C//DTD HTML 4.01 Transitional//EN">`:     true,
		`<!DOCTYPE HTML PUBLIC "-//W3C//DTD HTML 4.01 Transitional//EN" "a">`: false,
		`<!DOCTYPE html PUBLIC "-//W3C//DTD HTML 3.2 Final//EN" "a">`:         true,
		`text<!DOCTYPE html>`: true,
	} {
		doc := parse(t, doctype+"<p><table>")
		if inside := doc.Body().LastChild.Name == "p"; doc.Quirks != want || inside != want {
			t.Errorf("%s: quirks is %v and the table is inside the <p>: %v; want both %v", doctype, doc.Quirks, inside, want)
		}
	}
}

func TestParseDeclines(t *testing.T) {
	for source, cause := range map[string]string{
		strings.Repeat("<font>", 600):                              "512",
		strings.Repeat("<br>", 1_000_001):                          "1000000 tags",
		"<svg><foreignObject><template></template></svg>rest":      "<template>",
		"<select><button><selectedcontent></button><option>a":      "<selectedcontent>",
		"<table><caption>a<th>b":                                   "<th>",
		"<details name=a open></details><details name=a open>":     "<details>",
		"<b><i><u><s><em><p>a</b></p></em></s></u>b":               "misnests <b>",
		"<p><b x y><b y x><b x y><b y x></p>a":                     "order of their attributes",
		"<p><b is=x>a</p>b":                                        "is attribute",
		"<template><table><form></table></template>":               "<form>",
		"<svg><h1></h1><script>if (a<b) c()</script><title>a</h1>": "SVG",
		"a\x00b": "NUL",
	} {
		_, err := dom.Parse(source, dom.Options{})
		if fault.CodeOf(err) != fault.Unsupported || !strings.Contains(err.Error(), cause) {
			t.Errorf("%.60q: got %v, want it declined for %q", source, err, cause)
		}
	}
}

func TestAnEntityLookalikeIsDeclinedOnlyInSimpleMarkupFromAScript(t *testing.T) {
	const link = `<a href="?a=1&copy=2">`
	if err := parse(t, link).Body().SetInnerHTML(link); fault.CodeOf(err) != fault.Unsupported {
		t.Errorf("got %v, want it declined", err)
	}
	b := batch{t: t}
	b.open(trial{Source: "<html>" + link + "</a>", Inert: true})
	b.open(trial{Source: `<a href="?a=1&b=2&amp;c&amp">a</a>`, Inert: true})
	b.compare(0)
}

func TestParseCanBeInterrupted(t *testing.T) {
	calls := 0
	_, err := dom.Parse(listing(1000), dom.Options{Interrupt: func() error {
		if calls++; calls == 3 {
			return context.Canceled
		}
		return nil
	}})
	if !errors.Is(err, context.Canceled) || calls != 3 {
		t.Errorf("got %v after %d calls, want the third call's error", err, calls)
	}
}

func TestControlBelongsToTheFormOpenInTheSource(t *testing.T) {
	doc := parse(t, "<table><form id=f><tr><td><input id=in></td></tr></form></table><input id=out>")
	for id, want := range map[string]*dom.Node{"in": doc.ElementByID("f"), "out": nil} {
		if got, err := doc.ElementByID(id).FormOwner(); got != want || err != nil {
			t.Errorf("#%s belongs to %v (%v), want %v", id, got, err, want)
		}
	}
}

func TestSelectionIsDeclinedOnlyAfterItsSelectChanged(t *testing.T) {
	doc := parse(t, "<p id=p></p><select><option disabled><option id=a><option id=b></select>")
	option := doc.ElementByID("a")
	doc.ElementByID("p").Remove()
	if selected, err := option.Selected(); !selected || err != nil {
		t.Errorf("the first enabled option is selected: %v, %v", selected, err)
	}
	doc.ElementByID("b").Remove()
	if _, err := option.Selected(); fault.CodeOf(err) != fault.Unsupported {
		t.Errorf("got %v, want it declined", err)
	}
}

func TestEveryEditChangesTheVersion(t *testing.T) {
	for op := range strings.FieldsSeq(editOps) {
		tr := (&batch{t: t}).open(trial{Source: "<p id=a>a<b></b></p><i></i>"})
		const p, i = 4, 7
		before := tr.nodes[p].Version()
		if err := tr.edit(tr.nodes[p], step{Op: op, Other: i, Text: "id"}); err != nil {
			t.Fatal(err)
		}
		if changed := tr.nodes[p].Version() != before; changed != (op != "cloneNode") {
			t.Errorf("%s changed the version: %v", op, changed)
		}
	}
}

func TestEditsCannotNestWithoutLimit(t *testing.T) {
	doc := parse(t, "")
	var err error
	for inner, depth := doc.Body(), 0; err == nil && depth < 2000; depth++ {
		next, _ := doc.CreateElement("div")
		err, inner = inner.AppendChild(next), next
	}
	if fault.CodeOf(err) != fault.Unsupported {
		t.Errorf("got %v, want it declined", err)
	}
}

func FuzzParse(f *testing.F) {
	for _, source := range []string{
		svgNames, listing(1), "<!doctype a public 'b'><?a b?><pre>&#10;<form><input><script><!--<script>", "<svg><![CDATA[a]]><title><b z a>",
	} {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		doc, err := dom.Parse(source, dom.Options{Inert: len(source)%2 == 0})
		if err == nil {
			err = doc.Head().SetInnerHTML(source)
		}
		if err != nil && fault.CodeOf(err) != fault.Unsupported {
			t.Fatal(err)
		}
		if doc != nil && !utf8.ValidString(doc.InnerHTML()) {
			t.Fatalf("a mark was left in %q", doc.InnerHTML())
		}
	})
}
