package heal

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// design is a kind of page, with the selectors of a template for it. Without rows they are for the document.
type design struct {
	name   string
	rows   string
	fields map[string]string
	write  func(*rand.Rand) string
}

// script gives each field's values. Half of the scripts throw at a missing element, and half give null.
func (d design) script(strict bool, fields []string) string {
	text := "const read = (e) => e && (e.getAttribute('src') ?? e.textContent.trim());\n"
	if strict {
		text = "const read = (e) => e.getAttribute('src') ?? e.textContent.trim();\n"
	}
	if d.rows == "" {
		text += "[document].map((row) => ({\n"
	} else {
		text += fmt.Sprintf("[...document.querySelectorAll(%q)].map((row) => ({\n", d.rows)
	}
	for _, field := range fields {
		if css, isList := strings.CutPrefix(d.fields[field], "all "); isList {
			text += fmt.Sprintf("  %s: [...row.querySelectorAll(%q)].map(read),\n", field, css)
		} else {
			text += fmt.Sprintf("  %s: read(row.querySelector(%q)),\n", field, css)
		}
	}
	return text + "}))"
}

func words(r *rand.Rand, least, most int) string {
	all := strings.Fields("amber brook cedar dune ember fjord grove heath inlet juniper kettle linen meadow nectar orchard pebble quartz ridge saffron thistle " +
		"umber valley willow yarrow")
	chosen := make([]string, least+r.IntN(most-least+1))
	for i := range chosen {
		chosen[i] = all[r.IntN(len(all))]
	}
	return strings.Join(chosen, " ")
}

func money(r *rand.Rand) string { return fmt.Sprintf("$%d.%02d", 5+r.IntN(200), r.IntN(100)) }

func date(r *rand.Rand) string { return fmt.Sprintf("2026-%02d-%02d", 1+r.IntN(12), 1+r.IntN(28)) }

func repeat(count int, item func(i int) string) string {
	var text strings.Builder
	for i := range count {
		text.WriteString(item(i))
	}
	return text.String()
}

func frame(style, body string) string {
	return `<!doctype html><title>Test</title><style>` + style +
		`</style><body data-loose="body"><header class="top"><a class="logo" href="/">Home</a><nav><ul class="menu">` +
		`<li><a href="/new">New in</a></li><li><a href="/help">Help</a></li><li><a href="/about">About us</a></li></ul></nav></header>` + body +
		`<footer class="foot"><p class="legal">All rights reserved 2026</p></footer>`
}

var designs = []design{
	{"shop", ".grid .product", map[string]string{"name": ".title a", "price": ".price", "reviews": ".reviews", "photo": "img.photo"}, func(r *rand.Rand) string {
		card := func(class, mark string) string {
			return fmt.Sprintf(`<div class="%s" data-loose="card"><img class="photo" %sphoto" src="/p/%d.png"><h3 class="title"><a %sname" href="/item/%d">%s</a></h3>`+
				`<div class="prices"><span class="was">%s</span><span class="price" %sprice">%s</span></div><span class="reviews" %sreviews">%d reviews</span>`+
				`<button class="buy">Add to cart</button></div>`,
				class, mark, r.IntN(1e4), mark, r.IntN(1e4), words(r, 2, 3), money(r), mark, money(r), mark, r.IntN(900))
		}
		return frame(`.was{text-decoration:line-through;color:gray}.price{font-weight:700}`,
			`<main><h2>Teas</h2><div class="grid">`+repeat(8+r.IntN(5), func(i int) string {
				return card([]string{"product", "product", "product", "product featured"}[i%4], `data-truth="`)
			})+`</div></main><aside class="related"><h2>Seen lately</h2>`+repeat(3, func(int) string { return card("product", `lang="`) })+`</aside>`)
	}},
	{"table", "#rates tbody tr", map[string]string{"city": "td:nth-child(1)", "low": "td:nth-child(2)", "high": "td:nth-child(3)", "day": "td.day"},
		func(r *rand.Rand) string {
			return frame(`.day{color:gray}`, `<h1>Weather</h1><table id="rates"><thead><tr data-loose="row"><th>City</th><th>Low</th><th>High</th><th>Wind</th>`+
				`<th>Day</th></tr></thead><tbody>`+repeat(6+r.IntN(6), func(int) string {
				return fmt.Sprintf(`<tr data-loose="row"><td data-truth="city">%s</td><td data-truth="low">%d.%d</td><td data-truth="high">%d.%d</td><td>%d.%d</td>`+
					`<td class="day" data-truth="day">%s</td></tr>`,
					words(r, 1, 2), r.IntN(30), r.IntN(10), r.IntN(30), r.IntN(10), r.IntN(30), r.IntN(10), date(r))
			})+`</tbody></table>`)
		}},
	{"article", "", map[string]string{
		"headline": "h1.headline", "author": ".byline > .author", "published": "time.published", "text": "all .story > p", "tags": "all .tags a",
	}, func(r *rand.Rand) string {
		return frame(`.standfirst{font-style:italic}.editor{color:gray}`,
			fmt.Sprintf(`<article data-loose="article"><h1 class="headline" data-truth="headline">%s</h1><p class="standfirst">%s.</p>`+
				`<div class="byline"><a class="author" rel="author" href="/people/%d" data-truth="author">%s</a> <span class="editor">Edited by %s</span></div>`+
				`<div class="dates"><time class="published" datetime="2026" data-truth="published">%s</time><span class="updated">Updated %s</span></div>`+
				`<div class="story">%s</div><div class="tags">%s</div></article>`+
				`<section class="comments"><h2>Comments</h2>%s</section>`,
				words(r, 4, 7), words(r, 9, 12), r.IntN(99), words(r, 2, 2), words(r, 2, 2), date(r), date(r),
				repeat(4+r.IntN(3), func(int) string { return `<p data-truth="text">` + words(r, 20, 30) + ".</p>" }),
				repeat(3, func(int) string {
					return fmt.Sprintf(`<a href="/tag/%d" data-truth="tags">%s</a>`, r.IntN(99), words(r, 1, 1))
				}),
				repeat(3, func(int) string {
					return `<div class="comment"><b class="who">` + words(r, 2, 2) + `</b><p>` + words(r, 5, 20) + ".</p></div>"
				})))
	}},
	{"jobs", "ul.jobs > li", map[string]string{"role": "h3.role", "firm": ".meta > .firm", "place": ".meta > .place", "pay": ".pay", "skills": "all .skill"},
		func(r *rand.Rand) string {
			return frame(`.firm{font-weight:700}.skill{font-size:12px}`, `<h1>Openings</h1><ul class="jobs">`+repeat(5+r.IntN(5), func(i int) string {
				return fmt.Sprintf(`<li class="job job-%d" data-loose="job"><h3 class="role" data-truth="role">%s</h3><div class="meta">`+
					`<span class="firm" data-truth="firm">%s Ltd</span><span class="place" data-truth="place">%s, %s</span>`+
					`<span class="age">%d days ago</span></div><div class="pay" data-truth="pay">£%dk–£%dk</div><div class="skills">%s</div></li>`, 1000+i, words(r, 2, 4),
					words(r, 1, 2), words(r, 1, 1), words(r, 1, 1), r.IntN(30), 30+r.IntN(20), 50+r.IntN(40),
					repeat(2+r.IntN(2), func(int) string { return `<span class="skill" data-truth="skills">` + words(r, 1, 1) + "</span>" }))
			})+`</ul>`)
		}},
	{"detail", "", map[string]string{
		"name": "#name", "price": ".offer .now", "weight": ".facts tr:nth-child(1) td", "volume": ".facts tr:nth-child(2) td", "code": "#code",
	}, func(r *rand.Rand) string {
		return frame(`.now{font-size:24px}.fee{color:gray}`, fmt.Sprintf(`<main data-loose="main"><h1 id="name" data-truth="name">%s</h1><div class="offer">`+
			`<span class="now" data-truth="price">%s</span><span class="fee">%s delivery</span></div>`+
			`<p>Item <code id="code" data-truth="code">TK-%d</code></p><table class="facts"><tbody data-loose="facts"><tr><th>Weight</th>`+
			`<td data-truth="weight">%d</td></tr><tr><th>Volume</th><td data-truth="volume">%d</td></tr>`+
			`<tr><th>Height</th><td>%d</td></tr></tbody></table></main><aside><h2>Others</h2>%s</aside>`, words(r, 2, 4), money(r), money(r), r.IntN(1e5), r.IntN(900),
			r.IntN(900), r.IntN(900),
			repeat(3, func(i int) string {
				return fmt.Sprintf(`<div class="other"><a href="/item/%d">%s</a><span class="cost">%s</span></div>`, i, words(r, 2, 3), money(r))
			})))
	}},
}
