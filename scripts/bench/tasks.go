package main

import (
	"fmt"
	"strings"

	"apimemcp/internal/testsite"
)

// tasks times the search at its worst: every template has a word of the task, and a schema of its own to be read.
func tasks(l *lab) {
	heading("A `static` run by id and by a task in words, milliseconds", "Templates", "MCP, by id", "MCP, by task", "CLI, by id", "CLI, by task")
	const run, task = "execute_native_extraction", "green products of shop 7 about sencha"
	for _, count := range []int{10, 1000} {
		d := l.openDoors()
		for i := range count {
			d.tool(d.stdio, "register_extraction_template", object{
				"templateId": fmt.Sprint("shop-", i), "description": "Products, with their names and prices", "engine": "static",
				"fixedTargetUrl": l.site + "/shop/60?q={q}&kind={kind}", "executableScript": testsite.ShopScript,
				"inputSchema": object{"type": "object", "properties": object{
					"q": object{"type": "string", "description": fmt.Sprint("Words to find in shop ", i)}, "kind": object{"enum": []string{"green", "black"}},
				}},
			})()
		}
		cells := []string{fmt.Sprint(count)}
		for _, turn := range []func() measured{
			d.tool(d.stdio, run, object{"templateId": "shop-7", "input": object{"q": "sencha", "kind": "green"}}),
			d.tool(d.stdio, run, object{"task": task}),
			func() measured {
				return l.exec(d.command("run", "shop-7", "--set", "q=sencha", "--set", "kind=green", "--meta")...)
			},
			func() measured { return l.exec(d.command("run", task, "--meta")...) },
		} {
			if warmUp := string(turn().Data); !strings.Contains(warmUp, "shop-7") || !strings.Contains(warmUp, "q=sencha") {
				check(fmt.Errorf("another run was made: %.500s", warmUp))
			}
			times := make([]float64, l.rounds)
			for i := range times {
				times[i] = turn().MS
			}
			cells = append(cells, figure(median(times)))
		}
		row(cells...)
	}
}
