package static

import (
	"fmt"
	"strings"
	"testing"
)

func catalogue(products int) string {
	var page strings.Builder
	page.WriteString(`<!doctype html><html><head><title>Shop</title></head><body><main id="products">`)
	for i := range products {
		fmt.Fprintf(&page, `<article class="product card" data-sku="S%d">
  <a href="/p/%[1]d"><img src="/i/%[1]d.jpg" alt="Product %[1]d"></a>
  <h2 class="name">Product number %[1]d</h2>
  <span class="price">$%[1]d.99</span> <p class="blurb">A fine thing, sold &amp; shipped by us.</p>
</article>`, i)
	}
	return page.String()
}

var benchmarkScripts = []struct{ name, body string }{
	{"nothing", `return 1`},
	{"products", `return [...document.querySelectorAll(".product")].map((p) => ({
		sku: p.dataset.sku,
		name: p.querySelector(".name").textContent.trim(),
		price: parseFloat(p.querySelector(".price").textContent.replace(/[^\d.]/g, "")),
		url: p.querySelector("a").href,
		image: p.querySelector("img").getAttribute("src"),
	}))`},
	{"indexed", `const main = document.getElementById("products"), names = [];
		for (let i = 0; i < main.children.length; i++) names.push(main.childNodes[i].tagName, document.getElementsByTagName("h2")[i].textContent);
		return names`},
	{"attributes", `const links = document.getElementsByTagName("a");
		for (let i = 0; i < links.length; i++) links[i].setAttribute("href", links[i].href);
		return links.length`},
	{"edits", `return [...document.querySelectorAll(".product")].map((p) => {
		p.querySelector(".blurb").remove();
		return [p.querySelector("a").href, p.textContent, document.body.id];
	})`},
}

func BenchmarkRun(b *testing.B) {
	for _, products := range []int{60, 500, 5000} {
		response := served(catalogue(products))
		for _, script := range benchmarkScripts {
			job := jobFor(response, script.body)
			b.Run(fmt.Sprintf("%s/%d", script.name, products), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					if _, err := runJob(b.Context(), response, job); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
