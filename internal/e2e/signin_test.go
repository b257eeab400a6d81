package e2e

import (
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"apimemcp/internal/testsite"
)

const notesScript = `[...document.querySelectorAll("li")].map((note) => note.textContent)`

func (f *folder) saveLogin(origin, user, password string) {
	f.t.Helper()
	login := f.command(binary, "login", origin)
	login.Stdin = strings.NewReader(user + "\n\n" + password + "\n\n")
	f.run(login).ok()
}

func wantTries(t *testing.T, portal *testsite.Portal, want int) {
	t.Helper()
	if got := portal.Tries(); got != want {
		t.Errorf("the password was sent %d times, want %d", got, want)
	}
}

// withNotes registers login, which gets a token, and notes, which sends it.
func (f *folder) withNotes(portal *testsite.Portal) {
	f.cli("register", "login", "--requests", `[{"method": "POST", "url": "`+portal.URL+`/api/login",
		"json": {"user": "{vault:username}", "password": "{vault:password}"}, "capture": {"token": {"json": "auth.token"}}}]`).ok()
	f.cli("register", "notes", "--sign-in", "login", "--input-schema", `{"type": "object", "properties": {"n": {"type": "string"}}}`,
		"--requests", `[{"url": "`+portal.URL+`/api/notes?n={n}", "headers": {"Authorization": "Bearer {vault:token}"}}]`).ok()
	f.write("inputs.csv", "n\n1\n2\n3\n4\n5\n6\n")
}

func TestOneSignInServesEveryWayOut(t *testing.T) {
	t.Parallel()
	portal, f := testsite.NewPortal(t), newFolder(t)
	f.withNotes(portal)
	f.cli("register", "notes", "--sign-in", "gone").fails(2, "invalid_sign_in", `"gone"`)
	f.cli("remove", "login").fails(2, `"notes" is signed in by "login"`)
	f.cli("run", "notes").fails(3, "apimemcp login "+portal.URL)

	f.saveLogin(portal.URL, testsite.PortalUser, "a wrong one")
	f.cli("run", "notes", "--inputs", "inputs.csv").says("not tried again")
	f.cli("run", "notes").fails(3, "not tried again")
	wantTries(t, portal, 1)

	f.saveLogin(portal.URL, testsite.PortalUser, testsite.PortalPassword)
	runner, server := strings.TrimSpace(f.cli("build", "notes").ok().stdout), f.serve()
	for tries := 2; tries <= 3; tries++ {
		var running sync.WaitGroup
		for _, process := range []*exec.Cmd{
			f.command(runner, "--workspace", f.dir, "--inputs", "inputs.csv", "--host-rate", "0"),
			f.command(binary, "run", "notes", "--inputs", "inputs.csv", "--host-rate", "0"),
			f.command(binary, "run", "notes", "--inputs", "inputs.csv", "--host-rate", "0", "--queue"),
		} {
			running.Go(func() {
				if out, err := process.CombinedOutput(); err != nil || strings.Count(string(out), `"tea"`) != 6 {
					t.Errorf("%v: %v\n%s", process.Args, err, out)
				}
			})
		}
		server.call("execute_native_extraction", object{"templateId": "notes"}).gives(`["tea"]`)
		running.Wait()
		wantTries(t, portal, tries)
		portal.Expire()
	}

	f.cli("login", portal.URL, "--forget").ok()
	f.cli("run", "notes").fails(3, "no username is saved")
	f.env = []string{"APIMEMCP_LOGIN_ORIGIN=" + portal.URL, "APIMEMCP_LOGIN_USERNAME=" + testsite.PortalUser, "APIMEMCP_LOGIN_PASSWORD=" + testsite.PortalPassword}
	// With this key there is no vault to write to.
	f.env = append(f.env, "APIMEMCP_VAULT_KEY=unusable")
	f.by([]string{runner}, "--workspace", t.TempDir(), "--inputs", "inputs.csv", "--host-rate", "0").ok()
	wantTries(t, portal, 4)
	portal.Mux.HandleFunc("/expire", func(http.ResponseWriter, *http.Request) { portal.Expire() })
	f.write("program.mjs", fmt.Sprintf(`import { run } from "./apis/notes.mjs";
		const several = () => Promise.all([run(), run(), run()]);
		console.log(JSON.stringify([await several(), await fetch("%s/expire").then(several)].flat(2)));`, portal.URL))
	f.by([]string{"node", "program.mjs"}).prints(`["tea","tea","tea","tea","tea","tea"]`)
	wantTries(t, portal, 6)
}

func TestASignInDialogIsLearnedAndServesTheSitesTemplates(t *testing.T) {
	t.Parallel()
	portal, f := testsite.NewPortal(t), newFolder(t)
	f.saveLogin(portal.URL, testsite.PortalUser, testsite.PortalPassword)
	for _, note := range []string{"milk", "sugar", "lemon", "honey"} {
		portal.Add(note)
	}
	app := portal.URL + "/app/indexed"
	learned := f.cli("from", "website", app, "--sign-in", "--name", "portal", "--max-pages", "2", "--host-rate", "0", "--json").ok()
	wantText(t, compact(learned.stdout), `"templateId":"portal-login"`)
	f.register("notes", notesScript, "--url", app, "--sign-in", "portal-login")
	const notes = `["tea","milk","sugar","lemon","honey"]`
	f.cli("run", "notes").prints(notes)
	wantTries(t, portal, 1)
	f.env = []string{"APIMEMCP_LOGIN_ORIGIN=" + portal.URL, "APIMEMCP_LOGIN_USERNAME=" + testsite.PortalUser, "APIMEMCP_LOGIN_PASSWORD=" + testsite.PortalPassword}
	f.by([]string{"node", "apis/notes.mjs"}).prints(notes)
}

func TestAFleetSharesOneSession(t *testing.T) {
	t.Parallel()
	portal, f, database := testsite.NewPortal(t), newFolder(t), testsite.Postgres(t).URL
	f.env = []string{"APIMEMCP_DATABASE_URL=" + database}
	f.withNotes(portal)
	f.saveLogin(portal.URL, testsite.PortalUser, testsite.PortalPassword)
	f.worker(database)
	f.worker(database)
	batch := func() exited { return f.cli("run", "notes", "--inputs", "inputs.csv", "--host-rate", "0", "--queue") }
	for _, tries := range []int{1, 2} {
		batch().ok()
		batch().ok()
		wantTries(t, portal, tries)
		portal.Expire()
	}
	f.saveLogin(portal.URL, testsite.PortalUser, "a wrong one")
	batch().says("not tried again")
	batch().says("not tried again")
	wantTries(t, portal, 3)
	f.cli("login", portal.URL, "--forget").ok()
}

func TestConfirmingBeforeSigningInLeavesTheConnectionOpen(t *testing.T) {
	portal, f := testsite.NewPortal(t), newFolder(t)
	var isTyped atomic.Bool
	portal.Mux.HandleFunc("/typed", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, isTyped.Load()) })
	// The page plays a person, who signs in when the test says so. Like most sites it gives every visitor a cookie.
	start := portal.Page(
		"/start",
		fmt.Sprintf(`<form method="post" action="/login"><input name="user" value=%q><input name="password" type="password" value=%q></form>
		<script>document.cookie = "visitor=1"; setInterval(async () => await (await fetch("/typed")).json() && document.forms[0].submit(), 200)</script>`,
			testsite.PortalUser, testsite.PortalPassword),
	)
	f.env = testsite.Desktop(t)
	server := f.serve()
	server.call("connect_app", object{"connectionId": "portal", "loginUrl": start}).ok()
	testsite.Eventually(t, "the form is shown", func() bool { return len(portal.Requests("/typed")) > 0 })
	server.call("confirm_app_connection", object{"connectionId": "portal"}).says(`"status":"open"`, "nobody seems to be signed in")
	f.register("notes", notesScript, "--engine", "static", "--url", portal.URL+"/board")
	f.cli("run", "notes", "--connection", "portal").fails(3, "not confirmed")

	isTyped.Store(true)
	testsite.Eventually(t, "the connection is confirmed", func() bool {
		return strings.Contains(server.call("confirm_app_connection", object{"connectionId": "portal"}).text, `"status":"confirmed"`)
	})
	f.cli("run", "notes", "--connection", "portal").prints(`["tea"]`)
}

func TestDetailsAndCrawlsHaveTheListsSession(t *testing.T) {
	t.Parallel()
	portal, f := testsite.NewPortal(t), newFolder(t)
	portal.Mux.HandleFunc("/index", func(w http.ResponseWriter, r *http.Request) {
		portal.Show(w, r, map[bool]string{true: `<a href="/board">Board</a>`}[portal.Knows(r)])
	})
	f.saveLogin(portal.URL, testsite.PortalUser, testsite.PortalPassword)
	f.cli("register", "login", "--requests",
		`[{"method": "POST", "url": "`+portal.URL+`/login", "form": {"user": "{vault:username}", "password": "{vault:password}"}}]`).ok()
	f.register("board", "({notes: "+notesScript+"})", "--engine", "static", "--domain", "127.0.0.1", "--url-pattern", "/board")
	f.register("index", `[...document.querySelectorAll("main a")].map((link) => ({path: link.getAttribute("href")}))`, "--engine", "static",
		"--url", portal.URL+"/index", "--sign-in", "login", "--follow", `{"field": "path", "template": "board"}`)
	f.cli("run", "index").prints(`[{"path":"/board","notes":["tea"]}]`)
	portal.Expire()
	f.cli("register", "board", "--sign-in", "login").ok()
	wantText(t, f.cli("crawl", portal.URL+"/index", "--template", "board", "--host-rate", "0").ok().stdout, `"tea"`)
	wantTries(t, portal, 2)
}
