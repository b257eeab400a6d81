//go:build slow

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"apimemcp/internal/testsite"
)

// wantRows checks the paths of each row in a JSON Lines file, in any order if isCrawled.
func (f *folder) wantRows(name, paths string, want []string, isCrawled bool) {
	f.t.Helper()
	var got []string
	for line := range strings.Lines(f.read(name)) {
		got = append(got, gjson.Get(line, "["+paths+"]").Raw)
	}
	if isCrawled {
		got, want = slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))
	}
	if !slices.Equal(got, want) {
		f.t.Errorf("%s has %d rows, and should have %d:\n got %.1500s\nwant %.1500s", name, len(got), len(want), fmt.Sprint(got), fmt.Sprint(want))
	}
}

// givesDataset runs a list into a file by one command and by one tool call.
func (f *folder) givesDataset(server *client, id, paths string, want []string) {
	f.t.Helper()
	f.cli("run", id, "--host-rate", "0", "--out", id+".jsonl").ok()
	f.wantRows(id+".jsonl", paths, want, false)
	server.call("execute_native_extraction", object{"templateId": id, "hostRate": 0, "outputPath": "output/" + id + ".jsonl"}).
		says(fmt.Sprintf(`"rows":%d`, len(want)))
	f.wantRows("output/"+id+".jsonl", paths, want, false)
}

func TestApplicationGiteaGivesEveryIssueWithItsBody(t *testing.T) {
	t.Parallel()
	forge, f := testsite.Gitea(t), newFolder(t)
	issues, api, server := forge.URL+"/shop/teashop/issues", forge.URL+"/api/v1/repos/shop/teashop/issues", f.serve()
	var want, comments []string
	for _, ticket := range slices.Backward(testsite.Tickets()) {
		want = append(want, fmt.Sprintf(`[%q,"It happens daily."]`, ticket.Title))
		comments = append(comments, fmt.Sprintf(`[%d,[%s]]`, ticket.Number, strings.TrimPrefix(fmt.Sprintf("%q", ticket.Comment), `""`)))
	}
	f.register("issue", `({
		title: document.querySelector("#issue-title-display h1").firstChild.textContent.trim(),
		body: document.querySelector(".comment.first .render-content").textContent.trim(),
	})`, "--engine", "static", "--url-pattern", "/shop/teashop/issues/*", "--sample", issues+"/1")
	f.register("issues", `[...document.querySelectorAll("#issue-list .issue-title")].map((link) => ({title: link.textContent, url: link.href}))`,
		"--url", issues, "--paginate", `{"next": ".pagination a.navigation:nth-last-child(2)"}`, "--follow", `{"field": "url", "template": "issue"}`)
	f.givesDataset(server, "issues", "title,body", want)

	f.cli("register", "comments", "--requests", `[{"url": "`+api+`/{id}/comments"}]`, "--allow-empty",
		"--input-schema", `{"type": "object", "properties": {"id": {"type": "integer"}}, "required": ["id"]}`).ok()
	f.cli("register", "tickets", "--requests", `[{"url": "`+api+`?limit=20&page={page}"}]`, "--paginate", `{"param": "page"}`,
		"--follow", `{"template": "comments", "input": {"id": "number"}, "into": "thread"}`).ok()
	f.givesDataset(server, "tickets", "number,thread.#.body", comments)

	// Each filter and order of the list is another page, and the link to a new issue asks for a login.
	f.cli("crawl", issues, "--template", "issue", "--exclude", "issues/new", "--exclude", "sort=", "--exclude", "/login",
		"--host-rate", "0", "--max-pages", "45", "--out", "crawled.jsonl").ok()
	f.wantRows("crawled.jsonl", "title,body", want, true)
}

func TestApplicationMediaWikiGivesEveryPageOfACategoryWithItsInfobox(t *testing.T) {
	t.Parallel()
	wiki, f := testsite.MediaWiki(t)+"/index.php/", newFolder(t)
	server := f.serve()
	var want []string
	for _, tea := range testsite.Teas() {
		want = append(want, fmt.Sprintf(`[%q,%q,"$%.2f"%s]`, tea.Name, tea.Origin, tea.Price, strings.TrimPrefix(fmt.Sprintf(",%q", tea.Award), `,""`)))
	}
	const paths = "name,infobox.Origin,infobox.Price,infobox.Award"
	f.register("article", `({
		name: document.querySelector("h1").textContent.trim(),
		infobox: Object.fromEntries([...document.querySelectorAll(".infobox tr")].map((row) => [row.cells[0].textContent.trim(), row.cells[1].textContent.trim()])),
	})`, "--engine", "static", "--url-pattern", "/index.php/*_*", "--sample", wiki+"Assam_01", "--sample", wiki+"Assam_02")
	f.register("category", `[...document.querySelectorAll("#mw-pages li a")].map((link) => ({url: link.getAttribute("href")}))`, "--engine", "static",
		"--url", wiki+"Category:Teas", "--paginate", `{"next": "#mw-pages > a[href*=pagefrom]"}`, "--follow", `{"field": "url", "template": "article"}`)
	f.givesDataset(server, "category", paths, want)
	for _, way := range f.ways("category")[2:] {
		if got := gjson.Get(f.by(way, "--host-rate", "0").ok().stdout, "#.infobox.Origin").Array(); len(got) != len(want) {
			t.Errorf("%s gave %d origins", way, len(got))
		}
	}

	// The wiki's many other pages do not use up the limit.
	kinds := []string{"php/Assam_", "php/Matcha_", "php/Rooibos_", "php/Sencha_"}
	server.call("crawl_site", object{
		"url": wiki + "Category:Teas", "templateIds": []string{"article"}, "include": kinds, "maxPages": 60, "hostRate": 0, "outputPath": "output/crawled.jsonl",
	}).says(`"stoppedReason":"maxPages"`)
	f.wantRows("output/crawled.jsonl", paths, want, true)
	f.by(f.ways("article")[2], "--host-rate", "0", "crawl", wiki+"Category:Matcha", "--include", kinds[1], "--max-pages", "15", "--out", "matcha.jsonl").ok()
	f.wantRows("matcha.jsonl", paths, want[15:30], true)
}
