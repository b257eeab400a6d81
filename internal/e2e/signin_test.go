package e2e

import (
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"sync"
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
	f.cli("register", "login", "--url", app, "--steps", `[{"type": "click", "selectors": ["#enter"]}, {"type": "fill", "selectors": ["#user"], "vault": "username"},
		{"type": "click", "selectors": ["#next"]}, {"type": "fill", "selectors": ["#secret"], "vault": "password"}, {"type": "click", "selectors": ["#go"]}]`).ok()
	f.register("notes", notesScript, "--url", app, "--sign-in", "login")
	const notes = `["tea","milk","sugar","lemon","honey"]`
	f.cli("run", "notes").prints(notes)
	wantTries(t, portal, 1)
	f.env = []string{"APIMEMCP_LOGIN_ORIGIN=" + portal.URL, "APIMEMCP_LOGIN_USERNAME=" + testsite.PortalUser, "APIMEMCP_LOGIN_PASSWORD=" + testsite.PortalPassword}
	f.by([]string{"node", "apis/notes.mjs"}).prints(notes)
}
