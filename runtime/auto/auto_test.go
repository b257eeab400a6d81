package auto

import (
	"strings"
	"testing"

	"apimemcp/runtime/shape"
	"apimemcp/runtime/static/dom"
	"apimemcp/runtime/template"
)

func signatureOf(t *testing.T, html, url string) string {
	t.Helper()
	document, err := dom.Parse("<!doctype html>"+html, dom.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return Signature(document, "utf-8", url)
}

func TestSignatureSeesCodeAndStructureButNotValues(t *testing.T) {
	const app = `<script src="/app.js"></script>`
	inline := func(code string) string { return "<script>" + code + "</script>" }
	data := func(json string) string { return app + `<script type="application/json">` + json + "</script>" }
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{app + "<p>a", `<script src="../app.js"></script><ul><li>b`, true},
		{inline(`track("p1", 5) // x`), inline(`track('p22',  7.5)`), true},
		{inline(`window.D = {id: 1, tags: ["a"], r: /['"]/}`), inline(`window.D = {id: 2, tags: ["b", "c"], r: /['"]/}`), true},
		{inline(`JSON.parse("{\"a\":\"x\"}")`), inline(`JSON.parse("{\"a\":\"y\"}")`), true},
		{data(`{"items":[{"n":"a"}]}`), data(`{"items":[{"n":"b"},{"n":"c"}]}`), true},
		{app + `<i data-p='{"a":1}'></i>`, app + `<i data-p='{"a":2}'></i><i data-p='{"a":3}'></i>`, true},
		{`<script type="application/ld+json">{"a":1}</script>`, `<div id="x"></div>`, true},

		{app, `<script src="/app.js?v=2"></script>`, false},
		{app, `<base href="http://cdn.test/">` + app, false},
		{app, app + inline("f()"), false},
		{app + inline("f()"), inline("f()") + app, false},
		{inline(`document.querySelector(".ad").remove()`), inline(`document.querySelector(".price").remove()`), false},
		{inline(`actions["a"]()`), inline(`actions["b"]()`), false},
		{inline(`JSON.parse('{"a":null}')`), inline(`JSON.parse('{"a":1}')`), false},
		{inline(`"unclosed`), inline(`"another`), false},
		{data(`{"a":1}`), data(`{"a":1,"sale":2}`), false},
		{data(`{"a":1}`), data(`{"b":1}`), false},
		{data(`{"sale":null}`), data(`{"sale":5}`), false},
		{data(`{"sale":false}`), data(`{"sale":true}`), false},
		{data(`{"sale":0}`), data(`{"sale":5}`), false},
		{data(`{"sale":""}`), data(`{"sale":"x"}`), false},
		{data(`{"sales":[]}`), data(`{"sales":[1]}`), false},
		{app + `<i data-p='{"a":null}'></i>`, app + `<i data-p='{"a":2}'></i>`, false},
		{`<script type="module">import "/a"</script>`, `<script type="module">import "/b"</script>`, false},
		{`<script type="module">import x from "a"</script>`, `<script type="module">import x from "b"</script>`, false},
		{inline(`s.src = "/a.js"`), inline(`s.src = "/b.js"`), false},
		{inline(`JSON.parse('{\u0022a\x22:null,"b":"\/"}')`), inline(`JSON.parse('{\u0022a\x22:5,"b":"\/"}')`), false},
		{inline(`push([1,"5:{\"a\":null}\n"])`), inline(`push([1,"5:{\"a\":5}\n"])`), false},
		{data(`[10,null,null]`), data(`[10,5,null]`), false},
		{app + `<i data-p='{ "a": null }'></i>`, app + `<i data-p='{ "a": 2 }'></i>`, false},
		{app + `<script type="text/x-config">{"a":null}</script>`, app + `<script type="text/x-config">{"a":5}</script>`, false},
		{
			data("1") + data("null") + `<script type="application/json" id="s">null</script>`,
			data("1") + data("null") + `<script type="application/json" id="s">5</script>`, false,
		},
		{app, `<script nomodule src="/app.js"></script>`, false},
		{"<p>", `<object data="/widget"></object>`, false},
		{"<body>", `<body onload="f()">`, false},
		{app, app + "<price-tag></price-tag>", false},
		{app + `<div id="root"><p>a</div>`, app + `<div id="root"> </div>`, false},
		{"<p>", `<iframe src="/widget"></iframe>`, false},
	} {
		if same := signatureOf(t, c.a, "http://a.test/x/1") == signatureOf(t, c.b, "http://a.test/y/2"); same != c.same {
			t.Errorf("same is %v for\n%s\n%s", same, c.a, c.b)
		}
	}
	if deep := strings.Repeat("[", 1_000_000); structureOf(deep, 0) != add(emptyDigest, deep) {
		t.Error("deep nesting is not taken word for word")
	}
}

// Stored profiles hold signatures, so a change to the digest would silently retire them all.
func TestSignaturesAreStable(t *testing.T) {
	if got := signatureOf(t, `<script src="/app.js"></script><script>f({a: [1]})</script>`, "http://a.test/"); got != "26c990daab532db7" {
		t.Error(got)
	}
}

func evidence(signature, result string, priceMatched bool) Evidence {
	return Evidence{Signature: signature, Shape: shape.Of([]byte(result)), Queries: map[string]bool{"h1": true, ".price": priceMatched}}
}

func TestAPageSeenToDifferIsRefusedWhateverIsLearnedLater(t *testing.T) {
	full := evidence("a", `{"title":"t","price":1}`, true)
	profile := Agreed(&template.Profile{}, full)
	if doubt := Doubt(profile, full); doubt != "" {
		t.Fatal(doubt)
	}
	for _, wrong := range []Evidence{evidence("b", `{"title":"t","price":1}`, true), evidence("a", `{"title":"t","price":null}`, false)} {
		if Doubt(profile, wrong) == "" || Doubt(Agreed(profile, wrong), wrong) != "" {
			t.Errorf("%+v is not doubted at first and trusted after an agreement", wrong)
		}
		later := Agreed(Disagreed(profile, wrong), wrong)
		if Doubt(later, wrong) == "" || Doubt(later, full) != "" {
			t.Errorf("after a disagreement on %+v the profile is %+v", wrong, later)
		}
	}
}
