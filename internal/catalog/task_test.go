package catalog_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"apimemcp/internal/access"
)

func TestATaskChoosesOnlyAClearWinnerThatReads(t *testing.T) {
	t.Parallel()
	f := newFixture(t, access.Config{})
	const currency = `{"enum": ["USD", "EUR"]}`
	for _, made := range [][4]string{
		{"list-issues", "tracker.test", "The issues of the tracker", `"q": {"type": "string"}, "state": {"enum": ["open", "closed", "all"]}}`},
		{"get-issue", "tracker.test", "One issue with its comments", `"number": {"type": "integer"}}, "required": ["number"]`},
		{"close-issue", "tracker.test", "Closes an issue"},
		{"top-stories", "news.test", "The front page"},
		{"weather", "sky.test", "The forecast", `"city": {"type": "string"}, "key": {"type": "string", "writeOnly": true}}, "required": ["city", "key"]`},
		{"tides", "sky.test", "High water", `"port": {"type": "string", "default": "Hull"}}`},
		{"rates", "bank.test", "Exchange rates", `"from": ` + currency + `, "to": ` + currency + `}`},
		{"green", "teas.test", "Prices of tea"}, {"black", "other.test", "Prices of tea"},
		{"films", "cinema.test", "Every movie 电影的票价"},
		{"tickets", "10.0.0.1", "Tickets, new or solved, by label, with archived ones if asked. Not for spam",
			`"status": {"type": "string"}, "label": {"type": "string"}, "withArchived": {"type": "boolean"}}`},
		{"jobs", "work.test", "C# jobs without travel", `"country": {"enum": ["it", "fr"]}}`},
		{"orders", "shop.test", "Your orders, with each like and return"},
		{"list-projects", "code.test", "Projects of a team", `"team": {"type": "string"}}, "required": ["team"]`},
		{"dollar", "bank.test", "USD to GBP"},
	} {
		script, settings := "(input) => input", map[string]any{"domainPattern": made[1], "description": made[2]}
		if made[3] != "" {
			settings["inputSchema"] = json.RawMessage(`{"type": "object", "properties": {` + made[3] + `}`)
		} else if made[0] == "close-issue" {
			script = `document.querySelector("button").click(); true`
		}
		f.Register(made[0], script, settings)
	}
	f.Register("kettles", `[{colour: "red", sold: true}]`, map[string]any{"engine": "static", "sampleUrls": []string{f.Site.URL + "/shop"}})

	for _, c := range []struct{ task, input, want string }{
		{"open issues about checkout", "", "list-issues map[q:checkout state:open]"},
		{"Show me all ISSUES mentioning Apple Pay on the tracker, please.", "", "list-issues map[q:Apple Pay state:all]"},
		{`issues about "closed on Monday"`, "", "list-issues map[q:closed on Monday]"},
		{"issues for the tracker", "", "list-issues map[]"},
		{"issues about checkout", `{"q": "checkout"}`, "list-issues map[]"},
		{"issue 7", `{"number": 7}`, "get-issue map[]"},
		{"What's the weather for São Paulo?", "", "weather map[city:São Paulo]"},
		{"top story about tea", "", `top-stories map[] The data is not narrowed to "tea"`},
		{"tea prices on other.test", "", "black map[]"},
		{"tea prices at https://other.test/list.", "", "black map[] https://other.test/list"},
		{"current movies", "", "films map[]"},
		{"电影票价", "", "films map[]"},
		{"colours of kettles", "", "kettles map[]"},
		{"I'd like the issues about signing in, please", "", "list-issues map[q:signing in]"},
		{"can you look up issues with state open", "", "list-issues map[state:open]"},
		{"check my orders", "", "orders map[]"},
		{"C# jobs in IT with no travel", "", "jobs map[country:it]"},
		{"tickets on 10.0.0.1", "", "tickets map[]"},
		{"USD to GBP", "", "dollar map[]"},

		{"tea prices", "", "equally well. Run one of the candidates by its id.\n  black(URL)  Prices of tea\n  green(URL)"},
		{"close the issue", "", "close-issue(URL)  Closes an issue [may write]\n  get-issue(URL, number)"},
		{"delete open issues", "", `account for "delete"`},
		{"issues that are not open", "", "list-issues(URL, q?, state?)"},
		{"open and closed issues", "", `account for "open closed"`},
		{"closed issues", `{"state": "open"}`, `account for "closed"`},
		{"issues about checkout", `{"q": "cart"}`, `account for "checkout"`},
		{"top stories on elsewhere.test", "", `account for "elsewhere"`},
		{"top stories for yesterday", "", `account for "yesterday"`},
		{"tides about Dover", "", `account for "dover"`},
		{"rates in EUR", "", `account for "eur"`},
		{"sold kettles", "", `account for "sold"`},
		{"please open an issue about checkout", "", `says to open something, and "list-issues" only reads`},
		{"return my order", "", "says to return"},
		{"projects about tea", "", `account for "tea"`},
		{"my open issues", "", `account for "my"`},
		{"issues -closed", "", `account for "not closed"`},
		{"issues about checkout except closed", "", `account for "not closed"`},
		{"tickets that aren't archived", "", `account for "not archived"`},
		{"spam tickets", "", `account for "spam"`},
		{"solved tickets", "", `account for "solved"`},
		{"archived tickets by label", "", `account for "archived label"`},
		{"ticket 1", "", `account for "1"`},
		{"C++ jobs in BE with travel", "", `account for "c++ be travel"`},
		{"GBP to USD", "", `account for "gbp to usd"`},
		{"flights to Lisbon", "", "No template fits the task. To learn its site"},
		{" ", "", "A task is a few words"},
		{strings.Repeat("tea ", 251), "", "1000 bytes"},
	} {
		chosen, err := f.Catalog.ChooseForTask(c.task, "", json.RawMessage(c.input))
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(chosen.ID, " ", chosen.Input, " ", chosen.Warning, chosen.URL)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: %q is not in %q", c.task, c.want, got)
		}
	}
}
