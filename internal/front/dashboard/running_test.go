package dashboard_test

import (
	"context"
	"database/sql"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/tidwall/gjson"

	"apimemcp/internal/testsite"
)

const asksBeforeClosing = `!dispatchEvent(new Event("beforeunload", {cancelable: true}))`

var needsName = object{"required": []string{"name"}, "properties": object{"name": object{"type": "string"}}}

func resumesSlowRun(u *user) {
	held, release, _ := u.heldPage("/held-run")
	u.register("patient", "({name}) => name", object{"inputSchema": needsName, "fixedTargetUrl": held})
	id := gjson.Get(u.call(http.MethodPost, "/api/run/patient", object{}), "meta.runId").Str
	u.open("/#/runs/"+id, id)
	u.fill("name", "tea")
	u.press("Resume")
	u.sees(".facts", "Running")
	u.finds(asksBeforeClosing, "true")

	u.open("/#/connections/new", "Connect an app")
	u.fill("Name", "typed")
	release()
	_, err := u.WaitForFunction("() => !"+asksBeforeClosing, nil)
	u.must(err)
	u.lacks("main[aria-busy]", "")
	u.holds("Name", "typed")
}

func goesBack(u *user) {
	u.register("kept", "({name}) => 'Hello, ' + name", object{"inputSchema": needsName})
	u.open("/#/templates", "Templates")
	u.fill("Search templates", "kep")
	u.press("kept")
	u.fill("name", "tea")
	u.press("Run")
	u.press("Details")
	u.sees(".facts", `{"name":"tea"}`)
	u.press("← kept")
	u.sees(".card:has(a:text-is('Details'))", "Hello, tea")
	u.holds("name", "tea")
	u.press("← Templates")
	u.holds("Search templates", "kep")

	u.open("/#/runs?templateId=kept&state=succeeded", "History")
	u.press("kept")
	u.press("← History")
	u.holds("State", "succeeded")
}

// membersPage sends a visitor without the cookie sid to a sign-in form.
func (u *user) membersPage() string {
	u.site.Mux.HandleFunc("/members", func(w http.ResponseWriter, r *http.Request) {
		if _, err := r.Cookie("sid"); err != nil {
			http.Redirect(w, r, "/login", http.StatusFound)
			return
		}
		testsite.WriteHTML(w, "<title>Members only</title><p>Welcome.")
	})
	return u.site.URL + "/members"
}

func offersCookies(u *user) {
	u.register("members", "document.title", object{"fixedTargetUrl": u.membersPage()})
	u.open("/#/templates/members", "members")
	u.call(http.MethodPut, "/api/templates/members/cookies", object{"cookieString": "sid=abcdef"})
	u.press("Run")
	u.sees(".notice", "The template has saved cookies, which this run did not use.")
	u.press("Run with the saved cookies")
	u.sees("pre", "Members only")
	u.sees("label:has(:checked)", "Use saved cookies")
}

func followsSchedules(u *user) {
	var price atomic.Int32
	u.site.Mux.HandleFunc("/price", func(w http.ResponseWriter, r *http.Request) {
		if price.Add(1) > 2 {
			<-r.Context().Done()
		}
		testsite.WriteHTML(w, fmt.Sprint("<title>", price.Load(), "</title>"))
	})
	u.register("priced", "({name}) => ({name, price: document.title})", object{"inputSchema": needsName, "fixedTargetUrl": u.site.URL + "/price"})
	u.call(http.MethodPut, "/api/templates/priced/cookies", object{"cookieString": "sid=abcdef"})
	yearly := object{"templateId": "priced", "cronExpression": "0 9 1 1 *", "input": object{"name": "tea"}, "notifyUrl": u.site.URL + "/bare/404"}
	id := gjson.Get(u.call(http.MethodPost, "/api/jobs", yearly), "jobId").Str
	u.call(http.MethodPost, "/api/jobs", object{
		"templateId": "priced", "cronExpression": "0 9 1 1 *", "input": object{"name": "mate"}, "timezone": "Asia/Tokyo", "useSavedCookies": true,
		"outputPath": "mate.csv",
	})
	u.open("/#/schedules", "Schedules")
	u.sees("tr:has-text('name: mate'):has-text('Asia/Tokyo'):has-text('mate.csv')", "Signed in by saved cookies")

	ctx, stop := context.WithCancel(u.t.Context())
	var working sync.WaitGroup
	working.Go(func() { _ = u.app.Jobs.Work(ctx, 1) })
	defer working.Wait()
	defer stop()
	db, err := sql.Open("sqlite", u.app.Workspace.DatabaseFile()+"?_pragma=busy_timeout(10000)")
	u.must(err)
	defer db.Close()
	// fire makes the schedule due, and waits until a path of it has changed.
	fire := func(path string) string {
		read := func() string {
			return gjson.Get(u.call(http.MethodGet, "/api/jobs", nil), `#(jobId=="`+id+`").`+path).Str
		}
		before := read()
		_, err := db.ExecContext(ctx, `UPDATE schedules SET version = version + 1, wake_at = 1, state = json_set(state, '$.nextAt', 1) WHERE id = $1`, id)
		u.must(err)
		testsite.Eventually(u.t, "the schedule fires", func() bool { return read() != before })
		u.refresh()
		return read()
	}
	fire("lastRun.runId")
	fire("lastRun.runId")
	u.must(u.Locator("summary:text-is('1 changed')").Press("Enter"))
	u.call(http.MethodPost, "/api/runs/"+fire("running")+"/cancel", nil)
	u.sees("tr:has-text('name: tea')", "Cancelled")
	u.sees("details[open]:has(:focus)", "price")
	u.sees(".notice", "The webhook takes no notices")

	u.open("/#/templates/priced/edit", "Edit priced")
	u.press("Delete")
	u.sees("dialog:has-text('2 schedules') li", "name: mate")
	u.press("Delete")
	u.sees("h1", "Templates")
	u.open("/#/schedules", "Schedules")
	u.sees(".empty", "No schedules yet")
}
