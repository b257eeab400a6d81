//go:build slow

package verdicts

import (
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"apimemcp/internal/testsite"
)

// The data that is wanted comes from what each application was filled with, or from the files of Python's docs.
// Each application's first usage is a plain list, for the README's example.

// visitsTo puts each key into the format, and asks what it must give.
func visitsTo[Key any](format string, keys []Key, want func(Key) any) (visits []visit) {
	for _, key := range keys {
		visits = append(visits, visit{fmt.Sprintf(format, key), want(key)})
	}
	return visits
}

func texts(selector string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(%q)].map((element) => element.textContent.trim())`, selector)
}

func searchSteps(start, box string) []string {
	steps := `[{"type": "fill", "selectors": ["` + box + `"], "value": "{q}"}, {"type": "press", "key": "Enter"}]`
	return []string{"--url", start, "--read-only", "--steps", steps}
}

func orNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}

// inDocs lists the text of the pattern's group, wherever it matches in a page of Python's docs.
func inDocs(t *testing.T, page, pattern string) (found []string) {
	source, err := os.ReadFile(filepath.Join(testsite.PythonDocs(), page))
	if err != nil {
		t.Fatal(err)
	}
	for _, match := range regexp.MustCompile(pattern).FindAllSubmatch(source, -1) {
		found = append(found, html.UnescapeString(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(string(match[1]), "")))
	}
	return found
}

func pythonUsages(t *testing.T) []usage {
	docs := httptest.NewServer(http.FileServer(http.Dir(testsite.PythonDocs())))
	t.Cleanup(docs.Close)
	// Some of these have no functions, some no source file, and some are about errors and waiting.
	modules := strings.Fields(`json math graphlib errno urllib.error copy time exceptions netrc base64 bisect cmath colorsys fnmatch getpass glob grp
		heapq html keyword linecache pwd queue quopri sched secrets shlex stat textwrap token uuid zlib atexit binascii calendar code dis filecmp gc gzip
		mimetypes numbers platform pprint pty reprlib site struct tty`)
	first := func(page, pattern string) string { return append(inDocs(t, page, pattern), "")[0] }
	title := func(page string) string { return first(page, `<h1>(.*?)<a class="headerlink"`) }
	functions := func(module string) any {
		return inDocs(t, "library/"+module+".html", `<dl class="py function">\n<dt class="sig sig-object py" id="(.*?)"`)
	}
	const functionsScript = `[...document.querySelectorAll("dl.py.function > dt[id]:first-child")].map((term) => term.id)`
	hits := map[string]string{
		"lumberjack": "library/configparser.html library/pprint.html library/traceback.html",
		"mandelbrot": "faq/programming.html",
		"walrus":     "library/ast.html tutorial/datastructures.html reference/expressions.html whatsnew/changelog.html faq/design.html whatsnew/3.8.html",
	}
	search := visitsTo("%s", []string{"lumberjack", "rooibos", "walrus", "mandelbrot"}, func(word string) any { return strings.Fields(hits[word]) })
	const searchScript = `[...document.querySelectorAll("ul.search > li > a")].map((link) => link.getAttribute("href"))`
	return []usage{
		{name: "list", script: functionsScript, visits: visitsTo(docs.URL+"/library/%s.html", modules, functions)},
		{name: "record", script: `({
			title: document.querySelector("h1").textContent.replace("¶", ""),
			source: document.querySelector("section > p > strong + a.external[href*='/Lib/']")?.textContent ?? null,
		})`, visits: visitsTo(docs.URL+"/library/%s.html", modules, func(module string) any {
			page := "library/" + module + ".html"
			return record{"title": title(page), "source": orNull(first(page, `<strong>Source code:</strong> <a [^>]*>(.*?)</a>`))}
		})},
		{name: "chapters by link", script: `[{title: document.querySelector("h1").textContent.replace("¶", "")}]`,
			flags: []string{"--paginate", `{"next": "a[accesskey=N]", "maxPages": 3}`},
			visits: visitsTo(docs.URL+"/%s", []string{"tutorial/appetite.html", "tutorial/whatnow.html", "about.html", "bugs.html", "install/index.html"},
				func(page string) any {
					var chapters []record
					for len(chapters) < 3 {
						chapters = append(chapters, record{"title": title(page)})
						next := first(page, `<link rel="next" title="[^"]*" href="(.*?)"`)
						if page = path.Join(path.Dir(page), next); next == "" {
							break
						}
					}
					return chapters
				})},
		{name: "search", script: searchScript, flags: []string{"--url", docs.URL + "/search.html?q={q}"}, needsBrowser: true, visits: search},
		{name: "steps", script: searchScript, flags: searchSteps(docs.URL+"/about.html", ".inline-search input[name=q]"), needsBrowser: true, visits: search},
		{name: "request", script: functionsScript, flags: []string{"--requests", `[{"url": "` + docs.URL + `/library/{q}.html"}]`},
			visits: visitsTo("%s", modules, functions)},
	}
}

// teaWords find 12, 15, 20, 60 and no teas, so that some lists end on a full page.
var teaWords = []string{"Kenya", "Coffee", "Matcha", "Gold", "loose", "Cocoa", "Japan", "China", "India", "Taiwan", "Rooibos", "Sencha"}

// teasWith gives a row for each tea whose page has the word.
func teasWith(row func(testsite.Tea) any) func(word string) any {
	return func(word string) any {
		var rows []any
		for _, tea := range testsite.Teas() {
			if slices.Contains(strings.Fields("Teas loose "+tea.Kind+" "+tea.Origin+" "+tea.Award), word) {
				rows = append(rows, row(tea))
			}
		}
		return rows
	}
}

func teaRecords(address func(testsite.Tea) string) (visits []visit) {
	for _, tea := range testsite.Teas() {
		visits = append(visits, visit{address(tea), record{"name": tea.Name, "origin": tea.Origin, "price": tea.Price, "award": orNull(tea.Award)}})
	}
	return visits
}

func teaScript(origin, price, award string) string {
	return fmt.Sprintf(`({
		name: document.querySelector("#firstHeading, .page h1")?.textContent,
		origin: document.querySelector(%q)?.textContent.trim(),
		price: Number(document.querySelector(%q)?.textContent.trim().slice(1)),
		award: document.querySelector(%q)?.textContent.trim() ?? null,
	})`, origin, price, award)
}

func dokuWikiUsages(t *testing.T) []usage {
	wiki := testsite.DokuWiki(t)
	wiki.AddTeas(t)
	start := wiki.URL + "/doku.php"
	id := func(tea testsite.Tea) string {
		return "teas:" + strings.ToLower(strings.ReplaceAll(tea.Name, " ", "_"))
	}
	found := teasWith(func(tea testsite.Tea) any { return record{"id": id(tea)} })
	const searchScript = `[...document.querySelectorAll(".search_fullpage_result")].map((hit) => ({id: hit.querySelector("dt a")?.title}))`
	changes := func(skipped int) any {
		var ids []string
		for _, tea := range slices.Backward(testsite.Teas()[:60-skipped]) {
			ids = append(ids, id(tea))
		}
		return ids
	}
	recent := visitsTo(start+"?do=recent&id=teas:start&first=%d", []int{0, 5, 40, 55, 20}, changes)
	recentScript := texts("#dw__recent li a.wikilink1")
	return []usage{
		{name: "search", script: searchScript, visits: visitsTo(start+"?do=search&q=%s", teaWords, found)},
		{name: "record", script: teaScript(".row0 td", ".row1 td", "blockquote"),
			visits: teaRecords(func(tea testsite.Tea) string { return start + "?id=" + id(tea) })},
		{name: "changes by parameter", script: recentScript, flags: []string{"--paginate", `{"param": "first"}`}, visits: recent},
		{name: "changes by button", script: recentScript, flags: []string{"--paginate", `{"next": ".pagenav-next button"}`, "--read-only"},
			needsBrowser: true, visits: recent},
		{name: "steps", script: searchScript, flags: searchSteps(start, "#qsearch__in"), needsBrowser: true, visits: visitsTo("%s", teaWords, found)},
		{name: "request", script: searchScript, flags: []string{"--requests", `[{"url": "` + start + `?do=search&q={q}"}]`},
			visits: visitsTo("%s", teaWords, found)},
	}
}

func mediaWikiUsages(t *testing.T) []usage {
	origin := testsite.MediaWiki(t)
	article := origin + "/index.php/"
	named := teasWith(func(tea testsite.Tea) any { return tea.Name })
	categories := []string{"Kenya", "Sold_out", "Teas", "Matcha", "Japan", "Assam", "India", "China", "Taiwan", "Rooibos", "Sencha"}
	// Matches of a title are listed first, and again among those of the text.
	members, hits := texts("#mw-pages li a"), texts(".mw-search-results:last-of-type .mw-search-result-heading a")
	records := teaRecords(func(tea testsite.Tea) string { return article + url.PathEscape(tea.Name) })
	records = slices.Insert(records[:20], 2, visit{article + "House_blend", records[0].want})
	api := func(query, paginate string) []string {
		return []string{"--requests", `[{"url": "` + origin + "/api.php?action=query&format=json&" + query + "}]", "--paginate", paginate}
	}
	const titles = `JSON.parse(document.body.textContent).query.search.map((page) => page.title)`
	return []usage{
		{name: "search", script: hits, visits: visitsTo(origin+"/index.php?fulltext=1&limit=100&search=%s", teaWords, named)},
		{name: "record", script: teaScript(".origin", ".price", ".award"), visits: records},
		{name: "category by link", script: members, flags: []string{"--paginate", `{"next": "#mw-pages > a[href*=pagefrom]"}`},
			visits: visitsTo(article+"Category:%s", categories, named)},
		{name: "search by parameter", script: hits, visits: visitsTo("%s", teaWords[:6], named),
			flags: []string{"--url", origin + "/index.php?fulltext=1&limit=10&search={q}", "--paginate", `{"param": "offset"}`}},
		{name: "steps", script: hits, flags: append(searchSteps(article+"Main_Page", "#searchInput"), "--paginate", `{"next": "a.mw-nextlink"}`),
			needsBrowser: true, visits: visitsTo("%s", teaWords[:6], named)},
		{name: "request by cursor", visits: visitsTo("%s", categories, teasWith(func(tea testsite.Tea) any { return record{"ns": 0, "title": tea.Name} })),
			flags: api(`list=categorymembers&cmprop=title&cmtitle=Category:{q}&cmcontinue={after}", "data": "query.categorymembers"`,
				`{"param": "after", "cursor": "continue.cmcontinue"}`)},
		{name: "request by offset", script: titles, visits: visitsTo("%s", teaWords, named),
			flags: api(`list=search&srwhat=text&srsearch={q}&sroffset={offset}"`, `{"param": "offset"}`)},
	}
}

func giteaUsages(forge *testsite.Forge) []usage {
	issues, api := forge.URL+"/shop/teashop/issues", forge.URL+"/api/v1/repos/shop/teashop/issues"
	matching := func(filter string) any {
		var rows []record
		for _, ticket := range slices.Backward(testsite.Tickets()) {
			if word, ok := strings.CutPrefix(filter, "q="); (ok && strings.Contains(ticket.Title, word)) || (filter == "labels=1" && ticket.Label != "") {
				rows = append(rows, record{"title": ticket.Title, "label": orNull(ticket.Label)})
			}
		}
		return rows
	}
	found := func(word string) any { return matching("q=" + word) }
	const rows = `[...document.querySelectorAll("#issue-list > .flex-item")].map((issue) => ({
		title: issue.querySelector(".issue-title")?.textContent,
		label: issue.querySelector(".labels-list .label")?.textContent.trim() ?? null,
	}))`
	words := []string{"Checkout", "Refund", "Cart", "45", "Login", "Invoice", "Search", "Shipping", "27", "44"}
	filters := []string{"q=fails", "labels=1", "state=closed", "q=Cart", "q=Refund", "q=36", "q=case", "q=Login"}
	return []usage{
		{name: "search", script: rows, visits: visitsTo(issues+"?q=%s", words, found)},
		{name: "record", script: `({
			title: document.querySelector("#issue-title-display h1")?.firstChild.textContent.trim(),
			label: document.querySelector(".issue-content-right .labels-list .label")?.textContent.trim() ?? null,
			comments: [...document.querySelectorAll(".comment[id^=issuecomment] .render-content")].map((body) => body.textContent.trim()),
		})`, visits: visitsTo(issues+"/%d", slices.Concat([]int{1, 9}, numbers(2, 8), numbers(10, 45)), func(number int) any {
			ticket, comments := testsite.Tickets()[number-1], []string{}
			if ticket.Comment != "" {
				comments = append(comments, ticket.Comment)
			}
			return record{"title": ticket.Title, "label": orNull(ticket.Label), "comments": comments}
		})},
		{name: "issues by link", script: rows, flags: []string{"--paginate", `{"next": ".pagination a.navigation:nth-last-child(2)"}`},
			visits: visitsTo(issues+"?%s", filters, matching)},
		{name: "issues by parameter", script: rows, flags: []string{"--paginate", `{"param": "page"}`}, visits: visitsTo(issues+"?%s", filters, matching)},
		{name: "steps", script: rows, flags: searchSteps(issues, ".issue-list-search input[name=q]"), needsBrowser: true,
			visits: visitsTo("%s", words, found)},
		{name: "request by parameter",
			script: `JSON.parse(document.body.textContent).map((issue) => ({title: issue.title, label: issue.labels[0]?.name ?? null}))`,
			flags:  []string{"--requests", `[{"url": "` + api + `?q={q}&limit=9&page={page}"}]`, "--paginate", `{"param": "page"}`},
			visits: visitsTo("%s", append([]string{"fails"}, words...), found)},
	}
}
