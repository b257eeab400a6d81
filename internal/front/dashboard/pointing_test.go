package dashboard_test

import (
	"fmt"
	"html"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/tidwall/gjson"

	"apimemcp/internal/testsite"
)

const shownRows = `[...document.querySelectorAll(".data tbody tr")].map((row) => [...row.cells].map((cell) => cell.textContent).join("|"))`

// pointAt opens a page for a new template.
func (u *user) pointAt(url string) {
	u.t.Helper()
	u.open("/#/templates", "Templates")
	u.press("New template")
	u.fill("Page URL", url)
	u.press("Show the page")
	u.sees(".notice", "Click each value")
}

// point clicks with the mouse on the picture's first value with a text.
func (u *user) point(text string) {
	u.t.Helper()
	u.must(u.Locator(`.picture button[title^="` + text + `"]`).First().Click())
}

// pointAndName types over the name that the new field comes with.
func (u *user) pointAndName(text, name string) {
	u.t.Helper()
	u.point(text)
	u.must(u.Keyboard().Type(name + "\n"))
}

func pointsAtList(u *user) {
	var strayed atomic.Int32
	u.site.Mux.HandleFunc("/ran", func(_ http.ResponseWriter, r *http.Request) {
		if r.FormValue("origin") != u.site.URL {
			strayed.Add(1)
		}
	})
	u.site.Mux.HandleFunc("/teas", func(w http.ResponseWriter, r *http.Request) {
		page, _ := strconv.Atoi(r.FormValue("page"))
		var body strings.Builder
		body.WriteString(`<title>` + html.EscapeString(markup) + `</title><h1>` + html.EscapeString(markup) + `</h1><a href="javascript:alert(1)">Help</a>
			<img src="/none" onerror="fetch('/ran?origin=' + origin)"><script>fetch('/ran?origin=' + origin)</script>
			<div style="position: fixed; inset: 0; background: gray">We use cookies</div><p hidden>Unseen</p><ul>`)
		for _, tea := range testsite.Teas()[3*page:][:3] {
			price := strings.Replace(fmt.Sprintf("%.2f", tea.Price), ".", ",", 1)
			fmt.Fprintf(&body, `<li><a href="/tea/%s">%s</a> <span class="price">%s €</span>`, tea.Origin, tea.Name, price)
			if tea.Award != "" {
				body.WriteString(` <em>` + tea.Award + `</em>`)
			}
		}
		if body.WriteString("</ul>"); page == 0 {
			body.WriteString(`<a rel="next" href="?page=1">Next</a>`)
		}
		testsite.WriteHTML(w, body.String())
	})
	u.pointAt(u.site.URL + "/teas")
	u.sees(".picture button[title*=planted]", "")
	u.finds(`document.querySelector("iframe, [title='We use cookies'], [title=Unseen]")`, "null")
	u.finds(`await document.querySelector(".picture img").decode().then(() => "drawn")`, `"drawn"`)

	u.pointAndName("Assam 02", "name")
	u.sees("[role=status]", "3 rows on this page")
	u.point("Assam 02")
	u.point("3,25")
	u.sees(".data th", "price")
	u.finds(shownRows+"[2]", `"Assam 03|`+u.site.URL+`/tea/India|3.5"`)

	// The first example has no award, so a second row teaches it.
	u.press("Add another row")
	u.point("Assam 01")
	u.point("Assam 01")
	u.point("3,00")
	u.pointAndName("Gold 1960", "name")
	u.press("That row has none")
	u.sees(".notice", `Two fields are named "name"`)
	u.must(u.field("Field name").Last().Fill("award"))
	u.sees(".data", "Gold 1960")

	// The clicks outlast another screen, and the server's copy of the page.
	u.finds(asksBeforeClosing, "true")
	u.open("/#/runs", "History")
	u.stop()
	u.start(u.t, token)
	u.open("/#/templates/+page", "New template")
	u.register("taken", "1", nil)
	u.fill("Id", "taken")
	u.press("Save")
	u.sees("[role=alert]", "There is already a template")
	u.fill("Id", "pointed")
	u.press("Save")
	u.sees(".badge", "verified")
	u.press("Run")
	u.sees(".pager", "1–6 of 6")
	u.finds(shownRows+".slice(3, 5)", `["Assam 04|`+u.site.URL+`/tea/Taiwan|3.75|Gold 1963","Assam 05|`+u.site.URL+`/tea/Kenya|4|null"]`)
	if len(u.site.Requests("/ran")) == 0 || strayed.Load() > 0 {
		u.t.Errorf("the page's scripts ran %d times, %d of them in another origin", len(u.site.Requests("/ran")), strayed.Load())
	}
}

func pointsAtRecord(u *user) {
	record := func(path, name, lot, day, tags, sold string) string {
		return u.site.Page(path, `<html lang="en"><title>Tea</title><h1>`+name+`</h1><p class="stock" style="margin-left: 1500px; width: 300px">`+lot+`</p>
			<dl><dt>Picked</dt><dd>`+day+`</dd></dl><ul class="tags"><li>`+strings.ReplaceAll(tags, ",", "<li>")+`</ul>
			<p><b id="ordered">3</b> <u>`+sold+`</u> <x-ago datetime="2026-07-0`+sold+`T10:00:00Z"></x-ago>
			<script>document.querySelector("x-ago").attachShadow({mode: "open"}).append("lately")</script>`)
	}
	u.pointAt(u.site.URL + "/shop")
	u.press("Another page")
	u.fill("Page URL", u.site.URL+"/status/404")
	u.press("Show the page")
	u.sees("[role=alert]", "answered HTTP 404")
	u.fill("Page URL", record("/sencha", "Sencha", "Lot 7 of 20", "May 2, 2026", "grassy,sweet", "3"))
	u.press("Show the page")
	u.press("One record")
	u.pointAndName("Sencha", "name")
	u.pointAndName("May 2", "picked")
	_, err := u.field("Take as").Last().SelectOption(optionNamed("Date"))
	u.must(err)
	u.pointAndName("Lot 7", "lot")
	u.must(u.field("Example").Last().Fill("Lot 7"))
	u.pointAndName("grassy", "tags")
	u.must(u.field("Many").Last().Check())
	u.sees(".data", `["grassy","sweet"]`)
	// Of two equal values, the one that was clicked is meant.
	u.must(u.Locator(`.picture button[title="3"]`).Last().Click())
	u.must(u.Keyboard().Type("sold"))
	u.point("2026-07")
	u.press("Cancel")
	u.press("Go on editing")
	u.press("Save")
	u.sees("h1", "tea")

	other := object{"url": record("/assam", "Assam", "Lot 12 of 31", "June 30, 2025", "malty,dark,strong", "9")}
	const want = `{"name":"Assam","picked":"2025-06-30","lot":"Lot 12","tags":["malty","dark","strong"],"sold":"9","time":"2026-07-09T10:00:00Z"}`
	if reply := u.call(http.MethodPost, "/api/run/tea", other); gjson.Get(reply, "data").Raw != want {
		u.t.Errorf("got %s, want %s", reply, want)
	}
}
