package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"apimemcp/internal/testsite"
)

func TestAListIsFollowedAndASiteCrawledThroughEveryFrontEnd(t *testing.T) {
	t.Parallel()
	site, f := testsite.New(t), newFolder(t)
	start := site.Page("/teas", `<a href="/tea/1">Assam</a><a href="/tea/2">Sencha</a><a href="/tea/3">Sold out</a>`)
	site.Mux.HandleFunc("/tea/{n}", func(w http.ResponseWriter, r *http.Request) {
		if r.PathValue("n") == "3" {
			w.WriteHeader(http.StatusGone)
		}
		testsite.WriteHTML(w, fmt.Sprintf("<b>%s</b>", r.PathValue("n")))
	})
	f.register("tea", `({price: Number(document.querySelector('b').textContent)})`, "--engine", "static", "--url-pattern", "/tea/*")
	server := f.serve("--listen", "0")
	server.call("register_extraction_template", object{
		"templateId": "teas", "fixedTargetUrl": start, "engine": "static", "follow": object{"field": "url", "template": "tea"},
		"executableScript": `[...document.links].map((link) => ({url: link.pathname}))`,
	}).ok()

	const rows = `[{"url":"/tea/1","price":1},{"url":"/tea/2","price":2}]`
	server.call("execute_native_extraction", object{"templateId": "teas"}).fails("incomplete", rows, `"failedRows":[{"row":3,"data":{"url":"/tea/3"}`)
	for _, flags := range [][]string{nil, {"--queue"}} {
		ran := f.cli(append([]string{"run", "teas"}, flags...)...)
		if ran.fails(1, "incomplete: 1 of 3 rows failed", "/tea/3"); compact(ran.stdout) != rows {
			t.Errorf("%v: got %s", flags, ran.stdout)
		}
	}

	table := fmt.Sprintf("url,templateId,price\n%s/tea/1,tea,1\n%[1]s/tea/2,tea,2\n", site.URL)
	crawled := f.cli("crawl", start, "--template", "tea", "--format", "csv")
	if crawled.fails(1, "incomplete: 1 of 3 pages failed"); crawled.stdout != table {
		t.Errorf("got %s", crawled.stdout)
	}
	f.cli("crawl", start, "--template", "tea", "--max-pages", "1", "--out", "first.jsonl").ok().says("1 row in first.jsonl", "stopped at its limit")
	f.cli("crawl", start).fails(2, "--template")
	f.cli("crawl", "--template", "tea", "teas.example").fails(2, "Put https:// in front")

	arguments := object{"url": start, "templateIds": []string{"tea"}, "exclude": []string{"/3$"}}
	server.call("crawl_site", arguments).says(`"stoppedReason":"complete"`, `"templateId":"tea","success":true,"data":{"price":2}`)
	arguments["outputPath"] = "teas.csv"
	status, reply := postJSON(t, server.dashboard()+"/api/crawl", arguments)
	saved := strings.TrimPrefix(f.read("output/teas.csv"), "\ufeff")
	if status != http.StatusOK || reply.Get("rows").Int() != 2 || saved != table {
		t.Errorf("got %d %s and %q", status, reply, saved)
	}
	if pages := reply.Get("pages").Int(); pages != 2 {
		t.Errorf("got %s", reply)
	}
}
