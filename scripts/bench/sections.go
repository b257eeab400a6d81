package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"time"

	"github.com/PuerkitoBio/goquery"

	"apimemcp/compiler"
	"apimemcp/internal/testsite"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/template"
)

func (l *lab) viaWorker(name string, o order) way {
	return way{name: name, call: func(url string) measured {
		o.URL = url
		return l.ask(o)
	}}
}

func inProcess(w workload) way {
	settings := template.Settings{ID: w.id, Domain: "127.0.0.1", Engine: template.Static}
	compiled, _ := compiler.Compile(compiler.Definition{Settings: settings, Source: w.script})
	runs := engine.New(engine.Options{})
	return way{name: "apimemcp `static`, in process", call: func(url string) measured {
		began := time.Now()
		result := runs.Run(context.Background(), compiled, engine.Request{URL: url})
		check(result.Err())
		return measured{MS: since(began), Data: result.Data}
	}}
}

func handWritten(w workload) way {
	return way{name: "goquery by hand, in process", approximate: w.real, call: func(url string) measured {
		began := time.Now()
		reply, err := http.Get(url)
		check(err)
		defer reply.Body.Close()
		data := must(json.Marshal(w.goquery(must(goquery.NewDocumentFromReader(reply.Body)), reply.Request.URL)))
		return measured{MS: since(began), Data: data}
	}}
}

func warmCalls(l *lab) {
	workloads := []workload{
		shop(60), shop(5000),
		realPages("python", "Python docs", filepath.Join(testsite.PythonDocs(), "library"), "/python/library/", l.rounds),
		realPages("news", "News pages", corpusDir(), "/news/", l.rounds),
	}
	columns := []string{"Way"}
	var rows [][]string
	for _, w := range workloads {
		linkedom := l.viaWorker("linkedom on Node, in process", order{Way: "linkedom", Script: w.script})
		linkedom.approximate = w.real
		ways := []way{
			l.viaWorker("plain Playwright", order{Way: "playwright", Script: w.script}),
			l.viaWorker("`@playwright/mcp`", order{Way: "playwrightMcp", Script: w.script}),
		}
		for _, name := range []string{"browser", "auto", "static"} {
			ways = append(ways, l.viaWorker("apimemcp `"+name+"`, over MCP", order{Way: "apimemcp", Template: l.register(w, name)}))
		}
		ways = append(ways, inProcess(w), linkedom, handWritten(w))
		rounds := l.rounds
		// A turn of the rivals takes seconds on the large page.
		if w.id == shop(5000).id {
			rounds = l.fewRounds()
		}
		all := l.inTurns(ways, w.paths, rounds)
		columns = append(columns, w.title)
		for i, taken := range all {
			if i == len(rows) {
				rows = append(rows, []string{ways[i].name})
			}
			rows[i] = append(rows[i], against(all[0], taken)+browserShare(taken))
		}
	}
	heading("Warm call: milliseconds, and times faster than plain Playwright", columns...)
	for _, cells := range rows {
		row(cells...)
	}
}

func against(baseline, taken turns) string {
	return fmt.Sprintf("%s (%sx)", figure(taken.median()), figure(baseline.median()/taken.median()))
}

// browserShare marks a way that used Chromium for some of its turns but not all.
func browserShare(taken turns) string {
	static := slices.DeleteFunc(slices.Clone(taken), func(turn measured) bool { return turn.Engine == "browser" })
	if len(static) == 0 || len(static) == len(taken) {
		return ""
	}
	return fmt.Sprintf(", %d of %d static", len(static), len(taken))
}

func throughput(l *lab) {
	const callers, calls = 4, 10
	w := shop(60)
	ways := []way{l.viaWorker("plain Playwright", order{Way: "playwright", Script: w.script, Callers: callers, Calls: calls})}
	for _, name := range []string{"browser", "auto"} {
		ways = append(ways, l.viaWorker("apimemcp `"+name+"`, over MCP", order{Way: "apimemcp", Template: l.register(w, name), Callers: callers, Calls: calls}))
	}
	all := l.inTurns(ways, w.paths, l.fewRounds())
	heading("Four callers without pause, 60 items", "Way", "Calls a second", "Against plain Playwright")
	for i, taken := range all {
		row(ways[i].name, figure(callers*calls*1000/taken.median()), figure(all[0].median()/taken.median())+"x")
	}
}

func (l *lab) program(name string, words ...string) way {
	return way{name: name, call: func(url string) measured { return l.exec(append(slices.Clone(words), url)...) }}
}

func wholeProcess(l *lab) {
	w := shop(60)
	ways := []way{l.program("plain Playwright script", "node", benchFile("plain.mjs"), w.script, "")}
	memory := []string{""}
	for _, name := range []string{"browser", "auto", "static"} {
		runner := l.runner(w, name)
		ways, memory = append(ways, l.program("`"+name+"` runner", runner)), append(memory, "")
		if name != "browser" {
			memory[len(memory)-1] = figure(l.peakMB(runner, l.site+w.paths[0]))
		}
	}
	ways = append(ways, l.program("`apimemcp run`, `static`", l.path("apimemcp"), "--workspace", l.dir, "run", w.id+"-static"))
	all := l.inTurns(ways, w.paths, l.rounds)
	heading("Whole process, 60 items", "Way", "Milliseconds (times faster)", "Peak MB")
	for i, taken := range all {
		row(ways[i].name, against(all[0], taken), append(memory, "")[i])
	}
}

func scale(l *lab) {
	runner := l.runner(shop(60), "static")
	heading("Larger pages, `static` runner, whole process", "Items", "Milliseconds", "Peak MB", "Against ten times fewer")
	var lastMS, lastMB float64
	for _, items := range []int{500, 5000, 50000} {
		w := shop(items)
		ms, mb := l.inTurns([]way{l.program("runner", runner)}, w.paths, l.fewRounds())[0].median(), l.peakMB(runner, l.site+w.paths[0])
		growth := ""
		if lastMS > 0 {
			growth = fmt.Sprintf("%sx the time, %sx the memory", figure(ms/lastMS), figure(mb/lastMB))
		}
		row(fmt.Sprint(items), figure(ms), figure(mb), growth)
		lastMS, lastMB = ms, mb
	}
}
