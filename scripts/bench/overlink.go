package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"apimemcp/runtime/template"
)

// batchSize is how many pages a batch has.
const batchSize = 100

// overLink times real pages as users meet them: warm over MCP, in a batch, and in a new process.
func overLink(l *lab) {
	defer func(loopback string) { l.site = loopback }(l.site)
	for _, site := range l.linkedSites() {
		if !strings.Contains(site.title, l.feature) {
			continue
		}
		k, w := l.openLink(site.handler), site.workload
		l.site, w.isSampled = k.url, true
		runner := l.runner(w, "browser")
		plain := []string{"node", benchFile("plain.mjs"), w.script, w.ready}
		heading(site.title+" over the link", "Call", "Way", "Milliseconds a page (times faster)", "CPU, ms", "Memory, MB", "kB on the wire")
		l.compare(k, "Warm", 1, w.paths, l.rounds,
			l.viaWorker("plain Playwright", order{Way: "playwright", Script: w.script, Ready: w.ready}),
			l.viaWorker("`@playwright/mcp`", order{Way: "playwrightMcp", Script: w.script, Ready: w.ready}),
			l.viaWorker("apimemcp over MCP", order{Way: "apimemcp", Template: w.id + "-browser"}),
			l.viaWorker("the same with `auto`", order{Way: "apimemcp", Template: l.register(w, "auto")}))
		var urls []string
		for i := range batchSize {
			path, _, _ := strings.Cut(w.paths[i%len(w.paths)], "?")
			urls = append(urls, fmt.Sprintf("%s%s?n=%d", k.url, path, i))
		}
		l.compare(k, "Batch", batchSize, []string{""}, 1,
			way{name: "plain Playwright script", call: func(string) measured { return l.exec(slices.Concat(plain, urls)...) }},
			way{name: "runner", call: func(string) measured {
				return dataOfBatch(l.exec(slices.Concat([]string{runner, "--host-rate", "0", "--format", "jsonl"}, urls)...))
			}})
		l.compare(k, "Cold", 1, w.paths, l.rounds, l.program("plain Playwright script", plain...), l.program("runner", runner))
	}
}

// dataOfBatch makes an array of the data in a batch's lines.
func dataOfBatch(turn measured) measured {
	var all []json.RawMessage
	for line := range bytes.Lines(turn.Data) {
		var item struct{ Data json.RawMessage }
		check(json.Unmarshal(line, &item))
		all = append(all, item.Data)
	}
	turn.Data = must(template.JSON(all, ""))
	return turn
}

// compare prints a row for each way, of which each call reads so many pages.
func (l *lab) compare(k *link, call string, pages float64, paths []string, rounds int, ways ...way) {
	metered := slices.Clone(ways)
	for i, contestant := range ways {
		metered[i].call = func(url string) measured {
			cpu, sent := othersCPU(), k.bytes.Load()
			turn := contestant.call(url)
			// What a way does after it has answered costs too.
			time.Sleep(rest)
			turn.MS, turn.cpuMS, turn.kB = turn.MS/pages, (othersCPU()-cpu)/pages, float64(k.bytes.Load()-sent)/1000/pages
			return turn
		}
	}
	warmUps := 2
	if pages > 1 {
		warmUps = 0
	}
	all := l.inTurnsAfter(warmUps, metered, paths, rounds)
	for i, taken := range all {
		// Watching the memory takes time, so it has calls of its own.
		l.stop()
		memory := peakOfNewProcesses(func() {
			l.nodeWorker = l.startNode()
			for _, path := range paths[:min(3, len(paths))] {
				ways[i].call(l.site + path)
			}
		})
		row(call, ways[i].name, against(all[0], taken), figure(taken.medianOf(func(turn measured) float64 { return turn.cpuMS })),
			figure(memory), figure(taken.medianOf(func(turn measured) float64 { return turn.kB })))
	}
	l.stop()
	l.nodeWorker = l.startNode()
}
