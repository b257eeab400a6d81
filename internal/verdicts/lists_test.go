//go:build slow

package verdicts

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"
)

// paged serves total rows, ten to a page, as render writes them. The handlers in odd take the place of some pages.
func paged(total int, render func(page, from, to int) string, odd map[int]http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		page, _ := strconv.Atoi(cmp.Or(r.FormValue("page"), "1"))
		if odd[page] != nil {
			odd[page](w, r)
			return
		}
		reply(200, render(page, page*10-9, min(page*10, total)))(w, r)
	}
}

func plain(_, from, to int) string { return shop(from, to, "") }

func third(answer http.HandlerFunc) map[int]http.HandlerFunc {
	return map[int]http.HandlerFunc{3: answer}
}

func onwards(answer http.HandlerFunc) map[int]http.HandlerFunc {
	return map[int]http.HandlerFunc{3: answer, 4: answer, 5: answer, 6: answer}
}

func TestListsThatGrow(t *testing.T) {
	const load = `let page = 1, busy; const load = async () => { if (busy) return; busy = true;
		const r = await fetch("/rows?page=" + (page + 1)).catch(() => ({})); const rows = r.ok ? (await r.json()).items ?? [] : [];
		show(rows); page++; if (rows.length) busy = false; else document.querySelector("#more")?.remove() };`
	items := func(_, from, to int) string { return `{"items":[` + joined("%d", from, to, ",") + `]}` }
	var cases []mishap
	for way, c := range map[string][2]string{
		"load more": {`{"next": "#more"}`, `<button id="more">More</button>` + script(load+`more.onclick = load`)},
		"scroll": {
			`{"scroll": true}`, `<style>li { height: 120px }</style>` +
				script(load+`onscroll = () => innerHeight + scrollY > document.body.scrollHeight - 50 && load()`),
		},
	} {
		add := func(name string, answer http.HandlerFunc, want, says string) {
			cases = append(cases, mishap{name: way + ", " + name, settings: `"paginate": ` + c[0], script: names, want: want, says: says,
				routes: routes{"/": shop(1, 10, c[1]), "/rows": paged(50, items, third(answer)), "/subscribe": layout("Subscribe")}})
		}
		add("whole", nil, teas(1, 50), "")
		add("page 3 takes 7 s", after(7*time.Second, reply(200, items(3, 21, 30))), teas(1, 50), "")
		add("page 3 gets 401", reply(401, ""), "login_required", "Page 3")
		add("page 3 gets 403", reply(403, ""), "http_error", "Page 3")
		add("page 3 gets 500", reply(500, ""), "http_error", "Page 3")
		add("page 3 is not ok", reply(200, `{"ok":false,"items":null}`), "http_error", `"ok":false`)
		add("page 3 is blank", reply(200, ""), "http_error", "could not read")
		add("page 3 is redirected", redirect("/subscribe"), "http_error", "Subscribe")
		add("page 3 is short of the total", reply(200, `{"items":[],"total":50}`), "not_verified", "there are 50 rows")
	}
	check(t, cases)
}

func TestCountedPages(t *testing.T) {
	counted := func(name string, list http.HandlerFunc, want, says string) mishap {
		return mishap{name: name, settings: `"paginate": {"param": "page"}`, script: names, path: "/teas", served: true, want: want, says: says,
			routes: routes{"/teas": list, "/subscribe": layout("<h1>Join us</h1>")}}
	}
	stating := func(format string) func(page, from, to int) string {
		return func(_, from, to int) string {
			return shop(from, to, strings.NewReplacer("FROM", fmt.Sprint(from), "TO", fmt.Sprint(to)).Replace(format))
		}
	}
	byOffset := func(param string) mishap {
		m := counted("offsets named "+param, func(w http.ResponseWriter, r *http.Request) {
			offset, _ := strconv.Atoi(r.FormValue(param))
			reply(200, shop(offset+1, min(offset+10, 15), ""))(w, r)
		}, teas(1, 15), "")
		m.settings = `"paginate": {"param": "` + param + `"}`
		return m
	}
	columns := counted("parallel arrays", paged(20, plain, nil), `{"names":`+teas(1, 20)+`,"currencies":[`+strings.Repeat(`"EUR",`, 19)+`"EUR"]}`, "")
	columns.script = `({names: ` + names + `, currencies: ` + names + `.map(() => "EUR")})`
	capped := counted("cut by maxPages", paged(50, plain, nil), teas(1, 20), "stopped at maxPages")
	capped.settings = `"paginate": {"param": "page", "maxPages": 2}`
	filtered := counted("a script that leaves rows out", paged(20, stating("<p>20 results</p>"), nil), `["Tea 5","Tea 15"]`, "")
	filtered.script = names + `.filter((name) => name.endsWith("5"))`
	check(t, []mishap{
		counted("ends with an empty list", paged(50, plain, nil), teas(1, 50), ""),
		counted("ends with words", paged(20, plain, third(reply(200, layout("<p>No more teas.</p>")))), teas(1, 20), ""),
		counted("ends with unknown words", paged(20, plain, onwards(reply(200, shop(1, 0, "<p>Siinä kaikki</p>")))), teas(1, 20), ""),
		counted("ends with 404", paged(20, plain, third(reply(404, "Gone"))), teas(1, 20), ""),
		counted("ends with the last page again", paged(20, plain, third(reply(200, shop(11, 20, "")))), teas(1, 20), ""),
		counted("ends with a short page, then starts again", paged(15, plain, third(redirect("/teas"))), teas(1, 15), ""),
		counted("page 3 says slow down", paged(50, plain, third(reply(200, "<h1>Slow down</h1>"))), "http_error", "means 429"),
		counted("page 3 says so within the layout", paged(50, plain, onwards(reply(200, shop(1, 0, "<p>Slow down, please.</p>")))), "not_verified", "Slow down"),
		counted("page 3 says so in Finnish", paged(50, plain, onwards(reply(200, "<h1>Hidasta vähän</h1>"))), "not_verified", "Hidasta"),
		counted("page 3 alone says so in Finnish within the layout", paged(50, plain, third(reply(200, shop(1, 0, "<p>Hidasta</p>")))), "not_verified", "Hidasta"),
		counted("page 3 is blank", paged(50, plain, third(reply(200, ""))), "not_verified", "blank"),
		counted("page 3 leads to a paywall", paged(50, plain, onwards(redirect("/subscribe"))), "not_verified", "/subscribe"),
		counted("page 3 leads to page 1", paged(50, plain, onwards(redirect("/teas"))), "not_verified", "rows of page 1"),
		counted("page 3 alone has no rows", paged(50, plain, third(reply(200, shop(1, 0, "")))), "not_verified", "page 3 had no rows"),
		counted("page 3 alone gets 404", paged(50, plain, third(reply(404, ""))), "not_verified", "page 3 was not found"),
		counted("page 3 alone repeats page 2", paged(50, plain, third(reply(200, shop(11, 20, "")))), "not_verified", "rows of page 2"),
		counted("the parameter is ignored", reply(200, shop(1, 10, "")), "not_verified", `ignore "page"`),
		counted("one page that says so", reply(200, shop(1, 10, "<p>10 results</p>")), teas(1, 10), ""),
		counted("short of a range's total", paged(20, stating("<p>Showing <b>FROM</b>–<b>TO</b> of <b>50</b></p>"), nil), "not_verified", "there are 50 rows"),
		counted("short of its pages", paged(20, stating("<p>Page 1 of 5</p>"), third(reply(404, ""))), "not_verified", "there are 5 pages"),
		byOffset("offset"), byOffset("start"), columns, capped, filtered,
	})
}

func TestLinkedPages(t *testing.T) {
	linking := func(class string, total int) func(page, from, to int) string {
		return func(page, from, to int) string {
			if to >= total {
				return shop(from, to, "")
			}
			return shop(from, to, fmt.Sprintf(`<a class="%s" href="?page=%d">Next</a>`, class, page+1))
		}
	}
	linked := func(name string, list http.HandlerFunc, want, says string) mishap {
		before := paged(50, linking("next", 50), nil)
		return mishap{name: name, settings: `"paginate": {"next": ".next"}`, script: names, path: "/teas", sample: "/teas", served: true, want: want, says: says,
			routes: routes{"/teas": list, "/all": before, "/subscribe": layout("Join us")}, before: routes{"/teas": before}}
	}
	single := linked("one full page, while another list still has more", paged(10, linking("next", 10), nil), teas(1, 10), "")
	single.sample = "/all"
	const virtual = `<div id="box" style="height: 240px; overflow: auto"><ul id="list" style="height: 900px; margin: 0; box-sizing: border-box"></ul></div>
		<style>li { height: 30px }</style>`
	const draw = `(box.onscroll = () => { const first = Math.floor(box.scrollTop / 30); list.innerHTML = ""; list.style.paddingTop = first * 30 + "px";
		show(Array.from({length: Math.min(8, 30 - first)}, (_, i) => first + i + 1)) })()`
	check(t, []mishap{
		linked("whole", paged(30, linking("next", 30), nil), teas(1, 30), ""),
		linked("shrunk to a short page", paged(7, linking("next", 7), nil), teas(1, 7), ""),
		linked("the link's class was renamed", paged(50, linking("forward", 50), nil), "not_verified", `".next" does not match`),
		linked("page 3 leads to a paywall", paged(50, linking("next", 50), third(redirect("/subscribe"))), "not_verified", "/subscribe"),
		linked("page 3 leads to page 1", paged(50, linking("next", 50), third(redirect("/teas"))), "not_verified", "rows of page 1"),
		linked("page 2 has a next link of another class", paged(50, linking("next", 50), map[int]http.HandlerFunc{2: reply(200, linking("on", 50)(2, 11, 20))}),
			"not_verified", "does not match"),
		linked("page 3 has no rows", paged(50, linking("next", 50), third(reply(200, "<h1>Hidasta</h1>"))), "not_verified", "Hidasta"),
		linked("the link leads back", paged(50, linking("next", 50), third(reply(200, shop(21, 30, `<a class="next" href="?page=2">Back</a>`)))), "not_verified",
			"leads back"),
		single,
		{name: "a virtual list without scrolling", script: names, routes: routes{"/": virtual + script(draw)}, want: "not_verified", says: "about 30"},
		{
			name: "a virtual list with scrolling", settings: `"paginate": {"scroll": true}`, script: names, routes: routes{"/": virtual + script(draw)},
			want: teas(1, 30),
		},
	})
}

func TestPagedReplies(t *testing.T) {
	api := func(name, paginate, more string, odd map[int]http.HandlerFunc, want, says string) mishap {
		render := func(page, from, to int) string {
			return `{"items":[` + joined(`"Tea %d"`, from, to, ",") + `]` + strings.ReplaceAll(more, "NEXT",
				map[bool]string{true: fmt.Sprint(page + 1), false: "null"}[page < 5]) + `}`
		}
		return mishap{name: name, settings: `"paginate": ` + paginate + `, "requests": [{"url": "SITE/api?page={page}", "data": "items"}]`,
			routes: routes{"/api": paged(50, render, odd)}, want: want, says: says}
	}
	const byNumber, byCursor = `{"param": "page"}`, `{"param": "page", "cursor": "next"}`
	var offsets http.HandlerFunc = func(w http.ResponseWriter, r *http.Request) {
		offset, _ := strconv.Atoi(r.FormValue("o"))
		reply(200, teas(offset+1, min(offset+10, 15)))(w, r)
	}
	check(t, []mishap{
		api("by number", byNumber, "", nil, teas(1, 50), ""),
		api("by cursor", byCursor, `,"next":NEXT`, nil, teas(1, 50), ""),
		api("page 3 is not ok", byNumber, "", third(reply(200, `{"ok":false,"items":null}`)), "not_verified", `"ok":false`),
		api("page 3 is blank", byCursor, `,"next":NEXT`, third(reply(200, "")), "not_verified", "blank"),
		api("the cursor has another path", byCursor, `,"paging":{"after":NEXT}`, nil, "not_verified", "nothing at next"),
		api("the cursor stands still", byCursor, `,"next":2`, nil, "not_verified", "rows of page 2"),
		api("short of the total", byNumber, `,"meta":{"total_count":70}`, nil, "not_verified", "there are 70 rows"),
		api("more is promised", byCursor, `,"has_more":true`, nil, "not_verified", "there are more"),
		{
			name: "offsets", settings: `"paginate": {"param": "offset"}, "requests": [{"url": "SITE/api?o={offset}"}]`, routes: routes{"/api": offsets},
			want: teas(1, 15),
		},
	})
}
