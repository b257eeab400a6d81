package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"apimemcp/internal/testsite"
	"apimemcp/runtime/template"
)

// fromJSON times client-rendered applications over the link, on other pages than their templates' samples.
func fromJSON(l *lab) {
	const samples = 3
	defer func(loopback string) { l.site = loopback }(l.site)
	heading("From the page's JSON, over the link: milliseconds, and times faster than plain Playwright",
		"Application", "Warm: plain Playwright", "`auto` over MCP", "Without Chromium", "Cold: plain script", "Runner", "Seconds to register")
	for _, app := range []testsite.Rendered{testsite.SwaggerUI(), testsite.PrometheusTable(asTest{lab: l}), testsite.TraefikDashboard(asTest{lab: l})} {
		if !strings.Contains(app.Name, l.feature) {
			continue
		}
		l.site = l.openLink(app.Handler).url
		w := workload{id: "json-" + strings.ToLower(strings.Fields(app.Name)[0]), script: app.Script}
		for n := range testsite.RenderedPages {
			w.paths = append(w.paths, app.Path(n))
		}
		began := time.Now()
		id := l.register(w, "auto", "--ready-selector", app.Ready)
		seconds := time.Since(began).Seconds()
		warm := l.inTurns([]way{
			l.viaWorker("plain Playwright", order{Way: "playwright", Script: app.Script, Ready: app.Ready}),
			l.viaWorker("apimemcp over MCP", order{Way: "apimemcp", Template: id}),
		}, w.paths[samples:], l.rounds)
		fromJSON := slices.DeleteFunc(slices.Clone(warm[1]), func(turn measured) bool { return turn.Engine != string(template.Requests) })
		cold := l.inTurnsAfter(0, []way{
			l.program("plain Playwright script", "node", benchFile("plain.mjs"), app.Script, app.Ready),
			l.program("runner", strings.TrimSpace(string(l.cli("build", id).Data))),
		}, w.paths[samples:], l.fewRounds())
		row(app.Name, figure(warm[0].median()), against(warm[0], warm[1]), fmt.Sprintf("%d of %d", len(fromJSON), len(warm[1])),
			figure(cold[0].median()), against(cold[0], cold[1]), figure(seconds))
	}
}
