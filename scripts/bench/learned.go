package main

import (
	"fmt"
	"os"
)

const formArchive = `{"log": {"entries": [{
	"request": {"method": "POST", "url": "%s/form", "postData": {"mimeType": "application/x-www-form-urlencoded",
		"text": "name=Tea+Shop&email=orders%%40shop.test&street=1+Main+Street&city=Springfield&notes=Ring+twice&tea=assam&gift=on&express=on"}},
	"response": {"status": 200, "content": {"mimeType": "text/html", "text": "<title>Sent</title>"}}}]}}`

// learned sets the form of replay beside the request that its traffic teaches.
func learned(l *lab) {
	const script = "document.title"
	// With two recordings that are alike, only the personal fields become inputs.
	input := []byte(`{"email": "orders@shop.test", "street": "1 Main Street"}`)
	check(os.WriteFile(l.path("form.har"), fmt.Appendf(nil, formArchive, l.site), 0o600))
	check(os.WriteFile(l.path("script.js"), []byte(script), 0o600))
	l.cli("from", "har", l.path("form.har"), l.path("form.har"))
	l.cli("register", "submit-form", "--script", l.path("script.js"))
	ways := []way{
		l.viaWorker("plain Playwright", order{Way: "playwright", Script: script, Steps: []byte(formSteps)}),
		{name: "a learned request, over MCP", call: func(string) measured {
			return l.ask(order{Way: "apimemcp", Template: "submit-form", Input: input})
		}},
	}
	all := l.inTurns(ways, []string{"/form"}, l.rounds)
	heading("The form of ten steps, learned from its traffic", "Way", "Milliseconds (times faster)")
	for i, taken := range all {
		row(ways[i].name, against(all[0], taken))
	}
}
