package xpath_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/static/dom"
	"apimemcp/runtime/static/dom/xpath"
)

// Package dom compares expressions with Chromium itself.

const page = `<dl id=list><dt>Price<dd> 2.50 <dt>Name<dd><a HREF=/a>é😀</a></dl><svg><title>Icon</title></svg>`

func evaluate(ctx context.Context, source, text string, want xpath.ResultType) (xpath.Result, error) {
	doc, err := dom.Parse(source, dom.Options{})
	if err != nil {
		return xpath.Result{}, err
	}
	x, err := xpath.Compile(text)
	if err != nil {
		return xpath.Result{}, err
	}
	return x.Evaluate(ctx, &doc.Node, want)
}

func TestStringResults(t *testing.T) {
	for text, want := range map[string]string{
		`normalize-space(//dt[.="Price"]/following-sibling::dd[1])`: "2.50",
		`//DD[last()]/a/@Href`:                     "/a",
		`//dd[1] * 2 div -4`:                       "-1.25",
		`count(//svg)`:                             "0",
		`//*[local-name()="svg"]`:                  "Icon",
		`string-length(//a)`:                       "3",
		`name(//a/ancestor::*[2])`:                 "dl",
		`name((//a/ancestor::*)[2])`:               "body",
		`substring("12345", 1.5, 2.6)`:             "234",
		`translate(id("list")/dt, "Pice", "pI")`:   "prI",
		`count(//dt | //dd | //dt) > 3 = true()`:   "true",
		`concat(1 div 0, number("1e3"), -1 div 0)`: "InfinityNaN-Infinity",
	} {
		if got, err := evaluate(t.Context(), page, text, xpath.StringType); got.String != want || err != nil {
			t.Errorf("%s gave %q (%v), want %q", text, got.String, err, want)
		}
	}
}

func TestOnlyOrderedTypesAreSorted(t *testing.T) {
	for resultType, want := range map[xpath.ResultType]string{xpath.AnyType: "dd", xpath.OrderedSnapshotType: "dt"} {
		got, err := evaluate(t.Context(), page, "//dd | //dt", resultType)
		if err != nil || len(got.Items) != 4 || got.Items[0].Node.Name != want {
			t.Errorf("type %d gave %v (%v), want four nodes from a <%s>", resultType, got.Items, err, want)
		}
	}
}

func TestExceptions(t *testing.T) {
	for text, want := range map[string]string{
		"": "SyntaxError", "//a[": "SyntaxError", "//a[ends-with(., 'a')]": "SyntaxError", "count()": "SyntaxError", "1": "TypeError",
	} {
		_, err := evaluate(t.Context(), page, text, xpath.OrderedSnapshotType)
		if exception, ok := errors.AsType[*dom.Exception](err); !ok || exception.Name != want {
			t.Errorf("%s: got %v, want a %s", text, err, want)
		}
	}
}

func TestDeclined(t *testing.T) {
	for _, text := range []string{
		"//svg:title", "$a", "count(1)", "string(1 div 3)", "substring(//a, 3)", "name(/) = ''", "(. | //dl)//a",
		strings.Repeat("(", 1000), strings.Repeat("-", 100_000) + "1",
	} {
		if _, err := evaluate(t.Context(), page, text, xpath.AnyType); fault.CodeOf(err) != fault.Unsupported {
			t.Errorf("%.40s: got %v, want it declined", text, err)
		}
	}
}

// budget measures work without a clock: an evaluation asks its context once in 4,096 steps.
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

func TestWorkIsLinearOrStops(t *testing.T) {
	const size = 20_000
	for text, want := range map[string]error{
		"//p/following-sibling::p[1]":      nil,
		"//p[not(preceding-sibling::p)]":   nil,
		"//p[//p[//p[//b]]]":               nil,
		"//p[count(following::p) mod 2=0]": context.DeadlineExceeded,
	} {
		if _, err := evaluate(&budget{t.Context(), 20 * size / 4096}, strings.Repeat("<p>", size), text, xpath.AnyType); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", text, err, want)
		}
	}
}

func FuzzCompile(f *testing.F) {
	for _, text := range []string{`//dd[a/@href != 'a' or -1.5 <= last()]/..`, `(id("list") | /)[1]//processing-instruction('a')`, `substring(., 1 div 0)`} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, err := evaluate(&budget{t.Context(), 10}, page, text, xpath.AnyType)
		if _, thrown := errors.AsType[*dom.Exception](err); err != nil && !thrown && fault.CodeOf(err) == "" {
			t.Fatal(err)
		}
	})
}
