package selector_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/static/dom"
	"apimemcp/runtime/static/dom/selector"
)

// Package dom compares selectors with Chromium itself.

const page = `<!doctype html><div id=div class="md:flex Big" lang=en-GB><p id=blank> </p><p id=empty class=k></p>
	<span id=span><i id=i class=k></i></span><template><p></p></template></div>
	<input id=input type=TEXT required><select id=select><option id=option></select><link id=link href=a>
	<svg id=svg viewBox=a><linearGradient id=gradient /><a id=a xlink:href=#x /></svg>`

func parse(tb testing.TB, source string) *dom.Node {
	tb.Helper()
	doc, err := dom.Parse(source, dom.Options{})
	if err != nil {
		tb.Fatal(err)
	}
	return &doc.Node
}

func compile(t *testing.T, text string) *selector.Selector {
	t.Helper()
	s, err := selector.Compile(text)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestAll(t *testing.T) {
	doc := parse(t, page)
	for text, want := range map[string]string{
		`p`:                             "blank empty",
		`p:empty`:                       "empty",
		`.md\:flex > :is(span, :eq(0))`: "span",
		`.big`:                          "",
		`[class~=big i`:                 "div",
		`:scope > body > div`:           "div",
		`span:has(div i)`:               "",
		`p:has(~ span > .k)`:            "blank empty",
		`div > :nth-child(1 of .k)`:     "empty",
		`div :nth-last-of-type(2n)`:     "blank",
		`[type=text]:required`:          "input",
		`:checked`:                      "option",
		`[viewBox] linearGradient`:      "gradient",
		`[href="#x"]`:                   "",
		`[*|href="#x"]`:                 "a",
		`:any-link`:                     "a",
		`div i:lang(en)`:                "i",
		`p::before`:                     "",
	} {
		found, err := compile(t, text).All(t.Context(), doc)
		var ids []string
		for _, el := range found {
			id, _ := el.Attr("id")
			ids = append(ids, id)
		}
		if got := strings.Join(ids, " "); got != want || err != nil {
			t.Errorf("%s found %q (%v), want %q", text, got, err, want)
		}
	}
}

func TestSyntaxErrors(t *testing.T) {
	for text, pseudo := range map[string]string{
		`a:Contains("b")`: "contains", `li:not(:eq(0))`: "eq", `a::text`: "text", `li:first`: "first",
		``: "", `a,`: "", `> a`: "", `#1a`: "", `[a!=b]`: "", `[href=/x]`: "", `[a=b s]`: "", `svg|a`: "", `:has(:has(a))`: "",
	} {
		_, err := selector.Compile(text)
		if syntax, ok := errors.AsType[*selector.SyntaxError](err); !ok || syntax.Pseudo != pseudo {
			t.Errorf("%s: got %#v, want a syntax error for the pseudo-class %q", text, err, pseudo)
		}
	}
}

func TestDeclined(t *testing.T) {
	for _, text := range []string{
		"a:hover", ":is(a, :target)", ":unheard-of", "::part(a)", ":nth-child(99999999999)",
		strings.Repeat(":not(", 1000), strings.Repeat("a ", 1000), strings.Repeat("a,", 100_000),
	} {
		if _, err := selector.Compile(text); fault.CodeOf(err) != fault.Unsupported {
			t.Errorf("%.40s: got %v, want it declined", text, err)
		}
	}
}

// budget measures work without a clock: a matcher asks its context once in 4,096 steps.
type budget struct {
	context.Context
	checks int
}

func (b *budget) Err() error {
	if b.checks--; b.checks < 0 {
		return context.DeadlineExceeded
	}
	return nil
}

func TestWorkIsLinear(t *testing.T) {
	const size = 50_000
	wide := parse(t, strings.Repeat("<p></p>", size))
	deep := parse(t, strings.Repeat(strings.Repeat("<div>", 500)+strings.Repeat("</div>", 500), size/500))
	for _, c := range []struct {
		doc  *dom.Node
		text string
		want int
	}{
		{wide, "p:nth-child(2n)", size / 2},
		{wide, "p:nth-last-of-type(1)", 1},
		{wide, "p:nth-child(odd of :nth-last-child(even of p))", size / 4},
		{wide, "b ~ p ~ p ~ p", 0},
		{wide, "p:has(~ p ~ b)", 0},
		{wide, ":has(> b) > p", 0},
		{deep, "b div div div div div", 0},
		{deep, ":is(:is(b div) > div div) div", 0},
		{deep, ":has(div div b) div", 0},
		{deep, ":scope b div div", 0},
	} {
		found, err := compile(t, c.text).All(&budget{t.Context(), 100 * size / 4096}, c.doc)
		if len(found) != c.want || err != nil {
			t.Errorf("%s found %d (%v), want %d within 100 steps an element", c.text, len(found), err, c.want)
		}
	}
}

func TestMatchingEachSiblingIsLinear(t *testing.T) {
	s, matched := compile(t, "p:nth-child(2n)"), 0
	ctx := &budget{t.Context(), 100}
	for el := range parse(t, strings.Repeat("<p></p>", 20_000)).Elements() {
		if ok, err := s.Match(ctx, el); err != nil {
			t.Fatal(err)
		} else if ok {
			matched++
		}
	}
	if matched != 10_000 {
		t.Errorf("matched %d, want 10000", matched)
	}
}

func TestRanksAreForgottenAfterAnEdit(t *testing.T) {
	doc, s := parse(t, strings.Repeat("<p></p>", 1000)), compile(t, "p:nth-child(900)")
	before, _ := s.First(t.Context(), doc)
	before.PrevSibling.Remove()
	if after, _ := s.First(t.Context(), doc); after != before.NextSibling {
		t.Error("the same element is still the 900th")
	}
}

func TestMatchingStopsWithItsContext(t *testing.T) {
	found, err := compile(t, "p").All(&budget{t.Context(), 1}, parse(t, strings.Repeat("<p>", 10_000)))
	if found != nil || !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("found %d, %v; want only the context's error", len(found), err)
	}
}

func TestGoroutinesShareASelector(t *testing.T) {
	s := compile(t, "p:nth-child(2n):has(~ p)")
	var group sync.WaitGroup
	for range 4 {
		doc := parse(t, strings.Repeat("<p>", 1000))
		group.Go(func() {
			if found, err := s.All(t.Context(), doc); len(found) != 499 {
				t.Errorf("found %d (%v), want 499", len(found), err)
			}
		})
	}
	group.Wait()
}

func FuzzCompile(f *testing.F) {
	for _, text := range []string{`a > b.c#d[e|="f" i]`, `:nth-child(-2n+ 1 of :is(*|a, &))`, `:has(+ \31 :not([a`, `/**/p::before`} {
		f.Add(text)
	}
	doc := parse(f, page)
	f.Fuzz(func(t *testing.T, text string) {
		s, err := selector.Compile(text)
		if err == nil {
			_, err = s.All(t.Context(), doc)
		}
		if _, invalid := errors.AsType[*selector.SyntaxError](err); err != nil && !invalid && fault.CodeOf(err) != fault.Unsupported {
			t.Fatal(err)
		}
	})
}
