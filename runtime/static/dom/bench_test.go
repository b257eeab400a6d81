package dom_test

import (
	"strings"
	"testing"

	"golang.org/x/net/html"

	"apimemcp/runtime/static/dom"
	"apimemcp/runtime/static/dom/selector"
)

func listing(items int) string {
	const item = `<li class="product" data-id="1"><a href="/p/1" class="link"><h2>Name</h2></a><img src="/1.png" alt=""><span class="price">9.99</span></li>` +
		"\n"
	return "<!doctype html><title>Shop</title><ul>" + strings.Repeat(item, items) + "</ul>"
}

// BenchmarkParse sets Parse beside the bare parser that it is built on.
func BenchmarkParse(b *testing.B) {
	inputs := map[string][]string{"listing": {listing(5000)}}
	for _, file := range realPages(b)[:40] {
		inputs["real"] = append(inputs["real"], readPage(b, file))
	}
	for name, pages := range inputs {
		b.Run(name+"/dom", func(b *testing.B) {
			for b.Loop() {
				for _, page := range pages {
					_, _ = dom.Parse(page, dom.Options{})
				}
			}
		})
		b.Run(name+"/bare", func(b *testing.B) {
			for b.Loop() {
				for _, page := range pages {
					_, _ = html.Parse(strings.NewReader(page))
				}
			}
		})
	}
}

func BenchmarkSelect(b *testing.B) {
	doc, _ := dom.Parse(listing(5000), dom.Options{})
	rows, _ := selector.Compile("ul li.product")
	price, _ := selector.Compile(".price")
	for b.Loop() {
		found, _ := rows.All(b.Context(), &doc.Node)
		for _, row := range found {
			_, _ = price.First(b.Context(), row)
		}
	}
}
