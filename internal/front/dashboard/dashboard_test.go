package dashboard_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"apimemcp/runtime/batch"

	"github.com/tidwall/gjson"
)

const (
	markup      = `<img id=planted src=x onerror=alert(1)>`
	firstColumn = `[...document.querySelectorAll(".data td:first-child")].map((cell) => cell.textContent)`
)

// The parts share one tab. The first needs the empty workspace.
func TestDashboard(t *testing.T) {
	shared := newUser(t)
	for _, part := range []struct {
		name string
		test func(*user)
	}{
		{"a newcomer writes a template", writesTemplate},
		{"an edit changes nothing else", editsRequests},
		{"a form is made from the schema", fillsInputs},
		{"a long result is sorted, paged and exported", readsResult},
		{"a failure is shown as text, with its screenshot", readsFailure},
		{"a run that lacks input is resumed", resumesRun},
		{"a run is followed in the history and cancelled", cancelsRun},
		{"a batch shows its rows, failures and pace", showsProgress},
		{"schedules and cookies are added and removed", keepsSchedulesAndCookies},
		{"schedules are told apart, followed and deleted with their template", followsSchedules},
		{"a list follows changes, and stays on its page", followsChanges},
		{"amounts are sorted by value", sortsAmounts},
		{"the table that is shown is exported", exportsShownTable},
		{"no edit is lost without a question", keepsEdits},
		{"saving shows its findings, and can be cancelled", savesWithSamples},
		{"a resumed run goes on beside other work", resumesSlowRun},
		{"the way back leads to screens as they were left", goesBack},
		{"saved cookies are offered", offersCookies},
		{"the server is down, and then wants another token", outlastsServer},
		{"a record is made by pointing", pointsAtRecord},
		{"a list is made by pointing, at a page that never runs here", pointsAtList},
	} {
		t.Run(part.name, func(t *testing.T) {
			u := *shared
			u.t = t
			part.test(&u)
			u.finds(`document.querySelector("#planted, a[href^=javascript]")`, "null")
		})
	}
}

func writesTemplate(u *user) {
	u.open("/", "Turn a website into an API")
	u.press("New template")
	u.press("Write a script instead")
	u.fill("Id", "title")
	u.fill("Site", "127.0.0.1")
	u.fill("Description", markup)
	u.fill("Script", "1;\nconst b = ;")
	u.press("Error at line 2, column 11")
	u.finds("document.activeElement.selectionStart", "13")
	u.fill("Script", "document.title")
	u.press("Save")
	u.sees(".heading", markup)
	if program := u.download("Download .mjs"); !strings.Contains(program, "document.title") {
		u.t.Errorf("the download is %.200q", program)
	}
	u.press("Docs")
	u.sees("h1", "API: title")

	u.open("/#/templates/+new", "New template")
	u.fill("Id", "title")
	u.fill("Site", "other.example")
	u.press("Save")
	u.sees("[role=alert]", "There is already a template")
	u.press("Cancel")
	u.press("Discard")
	u.sees(".list", "127.0.0.1 · "+markup)
}

func editsRequests(u *user) {
	const exact = `{"name":"a \"1\": b","2021":1.10,"2020":0.12345678901234567890123,"__proto__":{"2":1e3,"1":12345678901234567890}}`
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		body, _ := io.ReadAll(r.Body)
		_, _ = w.Write(slices.Concat([]byte("["), body, []byte("]")))
	}))
	defer api.Close()
	u.call(http.MethodPut, "/api/templates/post", object{
		"requests": []object{{"url": api.URL + "/old", "json": json.RawMessage(exact)}}, "readOnly": true, "allowStatus": []int{404},
	})
	u.open("/#/templates/post/edit", "Edit post")
	requests, err := u.field("Requests").InputValue()
	u.must(err)
	u.fill("Requests", "[")
	u.sees(".saving", "1 error")
	u.fill("Requests", strings.Replace(requests, "/old", "/new", 1))
	u.finds(`document.querySelector("select").value`, `""`)
	u.choose("Effect on the site", "It only reads")
	u.press("Save")
	u.press("Run")
	u.sees(".data", "0.12345678901234567890123")
	u.finds(`[...document.querySelectorAll(".data th")].map((cell) => cell.textContent)`, `["name","2021","2020","__proto__"]`)
	got := gjson.Get(u.call(http.MethodGet, "/api/templates/post", nil), "[requests.0.url,requests.0.json,readOnly,allowStatus]|@ugly").Raw
	if want := `["` + api.URL + `/new",` + exact + `,true,[404]]`; got != want {
		u.t.Errorf("stored %s, want %s", got, want)
	}
}

func fillsInputs(u *user) {
	u.register("echo", "(input) => ({...input, pin: input.pin.length})", object{"inputSchema": object{"properties": object{
		"id": object{"type": "integer"}, "pin": object{"type": "string", "writeOnly": true}, "size": object{"enum": []int{1, 2}, "default": 2},
		"ref": object{"type": []string{"integer", "string"}},
	}}})
	u.open("/#/templates/echo", "echo")
	u.fill("id", "9007199254740993")
	u.fill("ref", "A1")
	u.must(u.Locator("[type=password]:visible").Fill("hunter2"))
	u.press("Run")
	u.sees(".data", "9007199254740993")
	u.finds(`document.querySelector(".data tbody").innerText.split(/\s+/).filter(Boolean).join(" ")`, `"id 9007199254740993 pin 7 ref A1 size 2"`)
}

func readsResult(u *user) {
	u.register("rows", "Array.from({length: 120}, (_, n) => ({n, link: 'javascript:alert(1)', text: '"+markup+"'}))", nil)
	u.open("/#/templates/rows", "rows")
	u.press("Run")
	u.sees(".pager", "1–50 of 120")
	u.sees("figcaption", "100% of 1 run succeeded")
	u.press("n")
	u.press("n")
	u.press("Next")
	u.finds(firstColumn+".slice(0, 2)", `["69","68"]`)
	if csv := u.download("Export CSV"); !strings.HasPrefix(csv, "\uFEFFn,link,text\n119,") || strings.Count(csv, markup) != 120 {
		u.t.Errorf("the export is %.200q", csv)
	}
	u.fill("Filter rows", "117")
	u.finds(firstColumn, `["117"]`)
	u.sees(".data", markup)
}

func sortsAmounts(u *user) {
	for _, ascending := range []string{
		`["-$4",-3,"−2.5%","1.25","1.5 €","$1,200","b9","b10",null]`,
		`["0,99 €","12,50 €","999 €","1.005 €","1.005,13 €","12 000,00 €"]`,
		`["(1,200.00)","US$ .50","CHF 99.90","USD 950.00","USD 1,200.00","1'300.00 CHF","₹1,20,000"]`,
		`["4 stars","4.25 stars","4.5 stars","10 stars"]`,
		`["4.25 stars","1.005,13 €","USD 1,200.00"]`,
		`["0.125","1.005","1.2"]`,
		`["from $9.50","from $10.25","from $1,000"]`,
		`["950","1.2k","30 K","3M"]`,
		`["900 KB","1.5 MB","2 GiB"]`,
		`["v1.2.10","v1.9","v1.10","v1.10.1"]`,
		`["2024-03-09","2024-03-10","2024-11-01","2025-01-01"]`,
		`["Assam 14","Assam tea","Sencha 3","Sencha-4"]`,
		`["$3.50","Sale $4","from $5","12,5 kr","kr 99","$1,200","Free"]`,
		`["$5K","$1.5m","$900M","$1.2B"]`,
		`["500 mg","250 g","1 kg"]`,
		`["45 min","5 hours ago","2 days ago","1 week ago"]`,
		`["9 Dec 2025","Jan 10, 2026","Wed, 4 March 2026","March 21st, 2026","TBA"]`,
		`["13.01.2026","04.03.2026","01.12.2027"]`,
		`["01/12/2025","13/01/2026","04/03/2026"]`,
		`["12/31/2025 9:30","12/31/2025 10:05","1/2/2026"]`,
		`["12:15 AM","9 a.m.","11:30am","12 pm","1:05 PM","18:00"]`,
		`["Jan 2, 2026 9:30 AM","Jan 2, 2026 1:00 PM","Jan 10, 2026 8:00 AM"]`,
		`["9007199254740992","9007199254740993"]`,
	} {
		u.finds(`(await import("/assets/lib/order.js")).sorted(`+ascending+`.reverse(), (value) => value, 1)`, ascending)
	}
}

func exportsShownTable(u *user) {
	u.register("lists", `({total: 3, items: [{n: 1}, {n: 12}, {n: 2}], "odd.key": [{tag: "=a"}], data: {page: {edges: [{id: 7}]}}})`, nil)
	u.open("/#/templates/lists", "lists")
	u.press("Run")
	exports := func(want string) {
		u.t.Helper()
		if csv := u.download("Export CSV"); csv != "\uFEFF"+want {
			u.t.Errorf("the export is %q, want %q", csv, want)
		}
	}
	exports("n\n1\n12\n2\n")
	u.fill("Filter rows", "2")
	u.press("n")
	exports("n\n2\n12\n")
	u.press("odd.key")
	exports("tag\n'=a\n")
	u.press("data.page.edges")
	exports("id\n7\n")

	rows := "/api/runs/" + gjson.Get(u.call(http.MethodGet, "/api/runs?templateId=lists", nil), "runs.0.runId").Str + "/rows"
	for refusal, body := range map[string]object{
		"named twice": {"member": "items", "rows": []int{1, 1}}, "not among": {"member": "items", "rows": []int{3}},
		"places from 0": {"member": "items", "rows": []int{-1}}, "no such list": {"member": "total", "rows": []int{0}},
	} {
		if reply := u.call(http.MethodPost, rows, body); !strings.Contains(reply, refusal) {
			u.t.Errorf("%v gives %s", body, reply)
		}
	}
}

func readsFailure(u *user) {
	u.register("broken", "throw new Error('"+markup+"'); 1", object{"engine": "browser"})
	u.open("/#/runs?templateId=broken", "History")
	u.call(http.MethodPost, "/api/run/broken", object{})
	u.sees(".list tr:has(.thumbnail)", markup)
	u.press("broken")
	u.sees(".notice", markup)
	u.finds(`await document.querySelector(".capture").decode().then(() => "drawn")`, `"drawn"`)
}

func resumesRun(u *user) {
	u.register("greet", "({name}) => 'Hello, ' + name",
		object{"inputSchema": object{"required": []string{"name"}, "properties": object{"name": object{"type": "string"}}}})
	id := gjson.Get(u.call(http.MethodPost, "/api/run/greet", object{}), "meta.runId").Str
	u.open("/#/runs/"+id, id)
	u.sees(".notice", "Input is required: name. Fill it in to go on.")
	u.fill("name", "tea")
	u.press("Resume")
	u.sees("pre", "Hello, tea")
}

func showsProgress(u *user) {
	_, tracker := u.app.Jobs.TrackBatch(u.t.Context(), "teas", 0)
	defer tracker.End(true)
	tracker.Report(batch.Progress{Done: 12, Failed: 1, Total: 9000, IsGrowing: true, Rows: 1200})
	u.open("/#/runs", "History")
	for _, text := range []string{"12 of 9,000+", "1,200 rows · 1 failed · ", "/s · at least ", " left"} {
		u.sees("#tasks", text)
	}
}

func cancelsRun(u *user) {
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	defer silent.Close()
	u.register("slow", "1", object{"fixedTargetUrl": silent.URL})
	u.open("/#/templates/slow", "slow")
	u.press("Run")
	u.sees("#tasks", "slow")
	u.finds(`dispatchEvent(new Event("beforeunload", {cancelable: true}))`, "false")
	u.press("History")
	u.sees(".list", "Running")
	u.must(u.Locator(".list .name").Focus())
	u.call(http.MethodPost, "/api/run/slow", object{"timeoutMs": 100})
	u.sees(".list", "Failed")
	u.must(u.Keyboard().Press("Enter"))
	u.press("Cancel the run")
	u.sees(".facts", "Cancelled")
}

func keepsSchedulesAndCookies(u *user) {
	u.register("order", "1", object{"engine": "browser", "steps": []object{{"type": "click", "selectors": []string{"#buy"}}}})
	u.open("/#/connections/cookies", "Save cookies")
	u.fill("Template", "order")
	u.fill("Cookie header", "sid=abcdef")
	u.press("Save")
	u.sees(".list", "1 cookie")
	u.open("/#/templates", "Templates")
	u.sees("tr:has(a:text-is('order'))", "may write")
	u.press("order")
	u.sees("form", "This template may write")
	u.sees("label:has(:checked)", "Use saved cookies")
	u.press("Schedule")
	u.fill("Cron expression", "0 9 1 1 *")
	u.press("Add schedule")
	u.sees(".list", "0 9 1 1 *")
	u.press("Delete")
	u.press("Delete")
	u.sees(".empty", "No schedules yet")
	u.open("/#/connections", "Connections")
	u.press("Forget")
	u.press("Forget")
	u.sees("main", "Paste a Cookie header")
}

func followsChanges(u *user) {
	u.register("watched", "1", nil)
	u.open("/#/connections", "Connections")
	u.call(http.MethodPut, "/api/templates/watched/cookies", object{"cookieString": "a=1; b=2"})
	u.refresh()
	u.sees(".list", "2 cookies")

	yearly := object{"templateId": "watched", "cronExpression": "0 9 1 1 *"}
	for range 51 {
		u.call(http.MethodPost, "/api/jobs", yearly)
	}
	u.open("/#/schedules", "Schedules")
	u.press("Next")
	u.call(http.MethodPost, "/api/jobs", yearly)
	u.refresh()
	u.sees(".pager", "51–52 of 52")
	u.finds("document.activeElement.textContent", `"Previous"`)
}
