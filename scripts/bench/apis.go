package main

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"strings"

	"apimemcp/internal/testsite"
)

func batches(l *lab) {
	w := shop(60)
	runner := l.runner(w, "static")
	heading("A batch on the `static` runner, host limit lifted, 60 items a page", "URLs", "Pages a second", "Peak MB")
	for _, count := range []int{1000, 10_000} {
		var list strings.Builder
		for i := range count {
			fmt.Fprintf(&list, "%s%s?page=%d\n", l.site, w.paths[0], i)
		}
		check(os.WriteFile(l.path("urls.txt"), []byte(list.String()), 0o600))
		turn, mb := l.withPeak(runner, "--urls", l.path("urls.txt"), "--format", "jsonl", "--host-rate", "0", "--host-concurrency", "0")
		if complete := bytes.Count(turn.Data, []byte(`"id":"p60"`)); complete != count {
			check(fmt.Errorf("%d of %d pages came back whole", complete, count))
		}
		row(fmt.Sprint(count), figure(float64(count)*1000/turn.MS), figure(mb))
	}
}

const formSteps = `[
	{"type": "fill", "selectors": ["#name"], "value": "Tea Shop"},
	{"type": "fill", "selectors": ["#email"], "value": "orders@shop.test"},
	{"type": "fill", "selectors": ["#street"], "value": "1 Main Street"},
	{"type": "fill", "selectors": ["#city"], "value": "Springfield"},
	{"type": "fill", "selectors": ["#notes"], "value": "Ring twice"},
	{"type": "select", "selectors": ["#tea"], "value": "assam"},
	{"type": "check", "selectors": ["#gift"]},
	{"type": "check", "selectors": ["#express"]},
	{"type": "hover", "selectors": ["#terms"]},
	{"type": "click", "selectors": ["#send"]}
]`

func addForm(mux *http.ServeMux) {
	mux.HandleFunc("GET /form", func(w http.ResponseWriter, _ *http.Request) {
		testsite.WriteHTML(w, `<form method="post"><input id="name" name="name"><input id="email" name="email"><input id="street" name="street">
			<input id="city" name="city"><textarea id="notes" name="notes"></textarea><select id="tea" name="tea"><option>sencha<option>assam</select>
			<input type="checkbox" id="gift" name="gift"><input type="radio" id="express" name="express"><a id="terms" href="/terms">Terms</a>
			<button id="send">Send</button></form>`)
	})
	mux.HandleFunc("POST /form", func(w http.ResponseWriter, r *http.Request) {
		_ = r.ParseForm()
		testsite.WriteHTML(w, "<title>"+r.PostForm.Encode()+"</title>")
	})
}

func replay(l *lab) {
	w := workload{id: "form", script: "document.title", paths: []string{"/form"}}
	id := l.register(w, "browser", "--steps", formSteps, "--url", l.site+"/form")
	ways := []way{
		l.viaWorker("plain Playwright", order{Way: "playwright", Script: w.script, Steps: []byte(formSteps)}),
		l.viaWorker("apimemcp, over MCP", order{Way: "apimemcp", Template: id}),
	}
	all := l.inTurns(ways, w.paths, l.rounds)
	heading("A form of ten steps", "Way", "Milliseconds (times faster)")
	for i, taken := range all {
		row(ways[i].name, against(all[0], taken))
	}
}
