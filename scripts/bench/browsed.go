package main

import (
	"context"
	"fmt"
	"io"
	"os"

	"apimemcp/internal/access"
	"apimemcp/internal/app"
	"apimemcp/internal/learn/browse"
	"apimemcp/internal/testsite"
	"apimemcp/runtime/chrome"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/template"
)

// search is a task on software that we did not write. It is learned with one text and timed with another.
type search struct {
	id, title, url            string
	field, result, script     string
	learnedWith, measuredWith string
}

// browsed sets a search in plain Playwright beside the request that one session of browsing teaches.
func browsed(l *lab) {
	wiki, stopWiki, err := testsite.NewDokuWiki()
	check(err)
	defer stopWiki()
	metrics, stopMetrics, err := testsite.NewPrometheus()
	check(err)
	defer stopMetrics()

	heading("Searches learned by browsing", "Task", "Plain Playwright, ms", "The learned request over MCP, ms (times faster)")
	for _, task := range []search{
		{
			id: "wiki-search", title: "DokuWiki, full-text search", url: wiki.URL + "/doku.php", field: "#qsearch__in", result: ".search_results >> nth=0",
			script: `[...document.querySelectorAll(".search_results dt a")].map((link) => link.title)`, learnedWith: "smoked", measuredWith: "leaves",
		},
		{
			id: "metrics-query", title: "Prometheus, a query in its console", url: metrics + testsite.PrometheusConsole, field: "textarea[name=expr]",
			result: "td:text-is('scalar')",
			script: `document.querySelector(".console_table tbody td:last-child").textContent`, learnedWith: "111 * 7", measuredWith: "2 ^ 10",
		},
	} {
		l.learnByBrowsing(task)
		steps := must(template.JSON([]template.Step{
			{Type: template.Fill, Selectors: []string{task.field}, Value: task.measuredWith},
			{Type: template.Press, Selectors: []string{task.field}, Key: "Enter"},
			{Type: "waitFor", Selectors: []string{task.result}},
		}, ""))
		input := must(template.JSON(map[string]string{"text": task.measuredWith}, ""))
		all := l.inTurns([]way{
			{name: "plain Playwright", call: func(string) measured {
				return l.ask(order{Way: "playwright", URL: task.url, Script: task.script, Steps: steps})
			}},
			{name: "the learned request", call: func(string) measured { return l.ask(order{Way: "apimemcp", Template: task.id, Input: input}) }},
		}, []string{""}, l.rounds)
		row(task.title, figure(all[0].median()), against(all[0], all[1]))
	}
}

func (l *lab) learnByBrowsing(task search) {
	ctx, a := context.Background(), app.New(access.Config{Workspace: l.dir, Browser: os.Getenv(chrome.PathVariable), Log: io.Discard})
	defer a.Close()
	id := must(a.Learn.BrowseOpen(ctx, engine.Request{URL: task.url})).Session
	if acted := must(a.Learn.BrowseAct(ctx, id, []browse.Action{
		{Step: template.Step{Type: template.Fill, Value: task.learnedWith}, Selector: task.field, Name: "text"},
		{Step: template.Step{Type: template.Press, Key: "Enter"}},
	})); !acted.Success {
		check(fmt.Errorf("%s: %s", task.title, acted.Error))
	}
	must(a.Learn.BrowseFinish(ctx, id, browse.Goal{ID: task.id, Script: task.script, Kind: browse.AsRequest}, false, false))
}
