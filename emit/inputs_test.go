package emit

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"apimemcp/internal/testsite"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
)

func TestDatesAreUnambiguousOrRefused(t *testing.T) {
	t.Parallel()
	site, runs := testsite.New(t), newEngine(t)
	site.Mux.HandleFunc("/when", func(w http.ResponseWriter, r *http.Request) { _ = json.NewEncoder(w).Encode(r.URL.Query()["at"]) })
	api := define(t, "", `"requests": [{"url": "`+site.URL+`/when?at={date}&at={time}&at={moment}&at={either}&at={own}&at={any}"}], "inputSchema": {
		"$defs": {"day": {"type": "string", "format": "date"}}, "properties": {"date": {"type": "array", "items": {"type": "string", "format": "date"}},
		"time": {"type": "array", "items": {"type": "string", "format": "time"}}, "moment": {"type": "array", "items": {"type": "string", "format": "date-time"}},
		"either": {"anyOf": [{"$ref": "#/$defs/day"}, {"type": "null"}]}, "own": {"format": "date", "pattern": "^\\d+/"}, "any": {"format": "date"}}}`, "")
	p := install(t, api)
	for input, want := range map[string]string{
		`{"date": ["2026-03-04", " 2026/3/4 ", "2026.03.04.", 20260304, "2026年3月4日", "4 March 2026", "Wed, Mar. 4th, 2026", "04-MAR-2026", "4th of march 2026",
			"2026-03-04 00:00:00", "2026-03-04T00:00:00.000Z"]}`: strings.Repeat("2026-03-04 ", 11),
		`{"date": ["13/03/2026", "3/13/2026 12:00 AM", "13.3.2026", "3/3/2026", "29 Feb 2028", "sept 1 2026"]}`: "2026-03-13 2026-03-13 2026-03-13 2026-03-03 " +
			"2028-02-29 2026-09-01 ",
		`{"time": ["9:05", "14:30:15,5", "2 pm", "12:15 a.m.", "14:30z", "14:30 GMT+0100", ` +
			`"14:30:00-05"]}`: "09:05 14:30:15.5 14:00 00:15 14:30:00Z 14:30:00+01:00 14:30:00-05:00 ",
		`{"moment": ["2026-03-04T14:30:00.120+01:00", "2026-03-04 14:30", "Wed, 04 Mar 2026 14:30:00 GMT", "March 4, ` +
			`2026 at 2:30 PM"]}`: "2026-03-04T14:30:00.120+01:00 " +
			"2026-03-04T14:30 2026-03-04T14:30:00Z 2026-03-04T14:30 ",
		`{"either": "4 Mar 2026", "own": "04/03/2026"}`: "2026-03-04 04/03/2026 ",
		`{"date": "04/03/2026"}`:                        "either the day or the month first",
		`{"either": "04.03.2026"}`:                      "either the day or the month first",
		`{"moment": "4-3-2026 10:00"}`:                  "either the day or the month first",
		`{"date": "46085"}`:                             "serial number",
		`{"any": 46085}`:                                "serial number",
		`{"date": "04032026"}`:                          "serial number",
		`{"time": 0.5}`:                                 "serial number",
		`{"date": "13/03/26"}`:                          "year of four digits",
		`{"date": "2026-02-29"}`:                        "does not exist",
		`{"date": "2026-13-01"}`:                        "does not exist",
		`{"time": "13:00 pm"}`:                          "does not exist",
		`{"time": "24:00"}`:                             "does not exist",
		`{"date": "2026-03-04T23:30:00Z"}`:              "also has a time",
		`{"moment": "2026-03-04"}`:                      "no time of day",
		`{"moment": "2026-03-04 14:30 CST"}`:            "cannot be read",
		`{"date": "ju 4 2026"}`:                         "cannot be read",
		`{"date": "tomorrow"}`:                          "cannot be read",
		`{"any": ""}`:                                   "cannot be read",
	} {
		t.Run(fmt.Sprintf("%.30s", input), func(t *testing.T) {
			t.Parallel()
			results := map[string]*engine.Result{"engine": runs.Run(t.Context(), api, engine.Request{Input: []byte(input)}),
				"program": p.run("--meta", "--input", input).envelope(t)}
			for way, got := range results {
				var sent []string
				_ = json.Unmarshal(got.Data, &sent) // A failure has none.
				if strings.Join(sent, " ")+" " != want && (got.ErrorCode != fault.InvalidInput || !strings.Contains(got.Error, want)) {
					t.Errorf("the %s gave %s %s, want %s", way, got.Data, got.Error, want)
				}
			}
		})
	}
}

func TestInputThatIsNotUsedIsRefused(t *testing.T) {
	t.Parallel()
	site, runs := testsite.New(t), newEngine(t)
	other := site.Page("/find", "<p>") + "?q=coffee"
	const declared = `"inputSchema": {"required": ["query"], "properties": {"query": {}, "limit": {"default": 5}, "sort": {}}}`
	page := define(t, site.URL+"/find?q={query}", `"engine": "static", `+declared, `({limit}) => location.search + limit`)
	calls := define(t, "", declared+`, "requests": [{"url": "`+site.URL+`/find?q={query}"}]`, "")
	for name, c := range map[string]struct{ url, input, want string }{
		"beside a URL":            {other, `{"query": "tea"}`, "query only fills the template's own URL"},
		"used by nothing":         {"", `{"query": "tea", "sort": "price"}`, "sort would change nothing"},
		"in no request":           {"", `{"query": "tea", "limit": 3}`, "limit would change nothing"},
		"not needed beside a URL": {other, `{"limit": 3, "query": null}`, `"?q=coffee3"`},
		"used":                    {"", `{"query": "tea"}`, `"?q=tea5"`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			api, args := page, []string{"--meta", "--input", c.input}
			if name == "in no request" {
				api = calls
			} else if c.url != "" {
				args = append(args, c.url)
			}
			ours, theirs := install(t, api).run(args...).envelope(t), runs.Run(t.Context(), api, engine.Request{URL: c.url, Input: []byte(c.input)})
			if gist(ours) != gist(theirs) || ours.Error != theirs.Error || !strings.Contains(string(ours.Data)+ours.Error, c.want) {
				t.Errorf("the program gave %s %s\nthe engine gave  %s %s", gist(ours), ours.Error, gist(theirs), theirs.Error)
			}
		})
	}
}
