package engine_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"apimemcp/compiler"
	"apimemcp/internal/testsite"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/logins"
	"apimemcp/runtime/template"
)

const (
	notesScript  = `[...document.querySelectorAll("li")].map((note) => note.textContent)`
	formRequests = `[{"method": "POST", "url": "SITE/login", "form": {"user": "{vault:username}", "password": "{vault:password}"}}]`
	formSteps    = `[{"type": "fill", "selectors": ["[name=user]"], "vault": "username"}, {"type": "fill", "selectors": ["[name=password]"], "vault": "password"},
		{"type": "click", "selectors": ["button"]}]`
	tokenRequests = `[{"method": "POST", "url": "SITE/api/login", "json": {"user": "{vault:username}", "password": "{vault:password}"},
		"capture": {"token": {"json": "auth.token"}}}]`
	dialogSteps = `[{"type": "click", "selectors": ["#enter"]}, {"type": "fill", "selectors": ["#user"], "vault": "username"},
		{"type": "click", "selectors": ["#next"]}, {"type": "fill", "selectors": ["#secret"], "vault": "password"}, {"type": "click", "selectors": ["#go"]}]`
)

// account is a portal, a workspace that has its login, and the template that signs in.
type account struct {
	*testsite.Portal
	t      *testing.T
	root   string
	signIn *template.Template
}

// newAccount signs in by steps that start at path, or with no path by requests.
func newAccount(t *testing.T, path, work string) *account {
	a := &account{Portal: testsite.NewPortal(t), t: t, root: t.TempDir()}
	a.save(testsite.PortalPassword)
	a.signIn = a.compile(template.Settings{ID: "login"}, path, work, "")
	return a
}

func (a *account) save(password string) {
	if err := logins.InWorkspace(a.root).SaveLogin(logins.Login{Origin: a.URL, Username: testsite.PortalUser, Password: password}); err != nil {
		a.t.Fatal(err)
	}
}

func (a *account) compile(settings template.Settings, path, work, source string) *template.Template {
	a.t.Helper()
	definition := compiler.Definition{Settings: settings, Source: source}
	if work = strings.ReplaceAll(work, "SITE", a.URL); path == "" {
		definition.Requests = json.RawMessage(work)
	} else if definition.FixedTargetURL = a.URL + path; work != "" {
		definition.Steps = json.RawMessage(work)
	}
	compiled, diagnostics := compiler.Compile(definition)
	if compiled != nil {
		compiled, diagnostics = compiler.Link(compiled, func(string) (*template.Template, error) { return a.signIn, nil })
	}
	if compiled == nil {
		a.t.Fatal(diagnostics.Format("script"))
	}
	return compiled
}

func (a *account) page(by template.Engine, path, steps string) *template.Template {
	return a.compile(template.Settings{ID: "page", SignIn: "login", Engine: by}, path, steps, notesScript)
}

func (a *account) requests(work, source string) *template.Template {
	return a.compile(template.Settings{ID: "calls", SignIn: "login"}, "", work, source)
}

// run opens the vault anew, as another process would.
func (a *account) run(compiled *template.Template, request engine.Request) *engine.Result {
	return shared().With(func(options *engine.Options) { options.Logins = logins.InWorkspace(a.root) }).Run(a.t.Context(), compiled, request)
}

func (a *account) gives(compiled *template.Template, data string, tries int) {
	a.t.Helper()
	wantData(a.t, a.run(compiled, engine.Request{}), data)
	a.wantTries(tries)
}

func (a *account) wantTries(want int) {
	a.t.Helper()
	if got := a.Tries(); got != want {
		a.t.Errorf("the password was sent %d times, want %d", got, want)
	}
}

func (a *account) together(compiled []*template.Template, check func(*engine.Result)) {
	var running sync.WaitGroup
	for _, each := range compiled {
		running.Go(func() { check(a.run(each, engine.Request{})) })
	}
	running.Wait()
}

func TestEnginesShareOneSessionAndRenewItOnce(t *testing.T) {
	t.Parallel()
	for path, work := range map[string]string{"": formRequests, "/login": formSteps} {
		a := newAccount(t, path, work)
		// Signed out, these are redirected, show other data, and answer 404 and 401.
		all := append(slices.Repeat([]*template.Template{
			a.page(template.Static, "/home", ""), a.page(template.Static, "/board", ""), a.page(template.Static, "/hidden", ""),
			a.requests(`[{"url": "SITE/api/notes"}]`, ""), a.requests(`[{"url": "SITE/board"}]`, notesScript),
		}, 3), a.page(template.Browser, "/board", ""), a.page(template.Browser, "/hidden", ""))
		for tries := 1; tries <= 2; tries++ {
			a.together(all, func(result *engine.Result) { wantData(t, result, `["tea"]`) })
			a.wantTries(tries)
			a.Expire()
		}
		files, _ := filepath.Glob(filepath.Join(a.root, "*", "vault", "session-*.age"))
		if sealed, _ := os.ReadFile(files[0]); len(files) != 1 || strings.Contains(string(sealed), `"sid"`) {
			t.Errorf("%v is not one sealed session", files)
		}
	}
}

func TestEachSignOfExpiryRenewsTheSession(t *testing.T) {
	t.Parallel()
	a := newAccount(t, "", formRequests)
	for path, status := range map[string]int{"/api/forbidden": http.StatusForbidden, "/api/polite": http.StatusOK} {
		a.Mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
			if a.Knows(r) {
				fmt.Fprint(w, `["tea"]`)
				return
			}
			w.WriteHeader(status)
			fmt.Fprint(w, `{"error": "You are not logged in."}`)
		})
	}
	for i, compiled := range []*template.Template{
		a.page(template.Static, "/home", ""), a.page(template.Static, "/board", ""), a.page(template.Static, "/hidden", ""), a.page(template.Auto, "/board", ""),
		a.requests(`[{"url": "SITE/api/forbidden"}]`, ""), a.requests(`[{"url": "SITE/api/polite"}]`, ""),
	} {
		a.gives(compiled, `["tea"]`, i+1)
		a.Expire()
	}
}

func TestRepliesThatCannotShowExpiryGoByTheLandingPage(t *testing.T) {
	t.Parallel()
	a := newAccount(t, "", formRequests)
	board := a.requests(`[{"url": "SITE/api/board"}]`, "")
	a.gives(board, `["tea"]`, 1)
	a.Expire()
	err := logins.InWorkspace(a.root).Sessions().Update(a.URL, func(site *logins.SiteSessions) *logins.SiteSessions {
		site.Sessions[0].CheckedAt = site.Sessions[0].CheckedAt.AddDate(0, 0, -1)
		return site
	})
	if err != nil {
		t.Fatal(err)
	}
	a.gives(board, `["tea"]`, 2)
}

func TestFailuresThatANewSessionDoesNotCureDoNotKeepSigningIn(t *testing.T) {
	t.Parallel()
	a := newAccount(t, "", formRequests)
	a.Mux.HandleFunc("/admin", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) })
	a.Page("/offer", `<a href="/login">Sign in</a><li>tea`)
	a.gives(a.page(template.Static, "/home", ""), `["tea"]`, 1)
	wantFailure(t, a.run(a.page(template.Static, "/missing", ""), engine.Request{}), fault.HTTP, "404")
	a.wantTries(1)
	for range 3 {
		wantFailure(t, a.run(a.requests(`[{"url": "SITE/admin"}]`, ""), engine.Request{}), fault.LoginRequired, `signed in by "login"`)
		a.wantTries(2)
	}
	for range 3 {
		result := a.run(a.page(template.Static, "/offer", ""), engine.Request{})
		wantData(t, result, `["tea"]`)
		wantWarning(t, result, "offers to sign in even after")
		a.wantTries(3)
	}
}

func TestARefusedPasswordIsNotTriedAgain(t *testing.T) {
	t.Parallel()
	ways := map[string][2]string{"form": {"", formRequests}, "token": {"", tokenRequests}, "dialog": {"/app/local", dialogSteps}, "steps": {"/login", formSteps}}
	for name, by := range ways {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := newAccount(t, by[0], by[1])
			notes := a.requests(`[{"url": "SITE/api/board"}]`, "")
			if steps := notes.SignInBy.Steps; steps != nil {
				steps[len(steps)-1].TimeoutMs = 500
			}
			a.save("wrong-password")
			for range 2 {
				a.together(slices.Repeat([]*template.Template{notes}, 5), func(result *engine.Result) {
					wantFailure(t, result, fault.LoginRequired, "not tried again")
				})
			}
			a.wantTries(1)
			a.save(testsite.PortalPassword)
			if result := a.run(a.requests(`[{"url": "SITE/api/board"}]`, ""), engine.Request{}); !result.Success {
				t.Error(result.Error)
			}
			a.wantTries(2)
		})
	}
}

func TestASiteThatIsDownHasNotRefusedThePassword(t *testing.T) {
	t.Parallel()
	a := newAccount(t, "", strings.Replace(formRequests, "/login", "/flaky", 1))
	a.Mux.HandleFunc("/flaky", func(w http.ResponseWriter, r *http.Request) {
		if len(a.Requests("/flaky")) == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		http.Redirect(w, r, "/login", http.StatusTemporaryRedirect)
	})
	home := a.page(template.Static, "/home", "")
	wantFailure(t, a.run(home, engine.Request{}), fault.HTTP, `Signing in with "login" failed`)
	a.gives(home, `["tea"]`, 1)
}

func TestAWriteIsRepeatedOnlyIfItSurelyDidNotHappen(t *testing.T) {
	t.Parallel()
	a := newAccount(t, "", formRequests)
	a.Mux.HandleFunc("POST /last", func(w http.ResponseWriter, r *http.Request) {
		a.Add("last")
		a.Expire()
		http.Redirect(w, r, "/home", http.StatusSeeOther)
	})
	a.Mux.HandleFunc("GET /ending", func(w http.ResponseWriter, r *http.Request) {
		a.Show(w, r, `<form method="post" action="/last"><button>Add</button></form>`)
	})
	post := a.requests(`[{"method": "POST", "url": "SITE/notes", "form": {"text": "a"}}]`, notesScript)
	a.gives(post, `["tea","a"]`, 1)
	a.Expire()
	a.gives(post, `["tea","a","a"]`, 2)
	a.Expire()
	a.gives(a.page("", "/home", `[{"type": "fill", "selectors": ["input"], "value": "b"}, {"type": "click", "selectors": ["button"]}]`), `["tea","a","a","b"]`, 3)

	for i, ending := range []*template.Template{
		a.requests(`[{"method": "POST", "url": "SITE/last"}]`, notesScript), a.page("", "/ending", `[{"type": "click", "selectors": ["button"]}]`),
	} {
		wantFailure(t, a.run(ending, engine.Request{}), fault.LoginRequired, "was not repeated")
		a.gives(a.page(template.Static, "/home", ""), `["tea","a","a","b"`+strings.Repeat(`,"last"`, i+1)+`]`, 4+i)
	}
}

func TestRequestsSendTheTokenThatTheSignInCaptured(t *testing.T) {
	t.Parallel()
	a := newAccount(t, "", tokenRequests)
	const add = `{"method": "POST", "url": "SITE/api/notes", "headers": {"Authorization": "Bearer {vault:token}"}, "json": {"text": "a"}}`
	a.gives(a.requests("["+add+"]", ""), `["tea","a"]`, 1)
	a.Expire()
	a.gives(a.requests("["+add+"]", ""), `["tea","a","a"]`, 2)

	// The first of these has taken effect when the last is refused.
	a.Mux.HandleFunc("/expire", func(http.ResponseWriter, *http.Request) { a.Expire() })
	wantFailure(t, a.run(a.requests("["+add+`, {"url": "SITE/expire"}, `+add+"]", ""), engine.Request{}), fault.LoginRequired, "was not repeated")
	if notes := a.Notes(); len(notes) != 4 {
		t.Errorf("the notes are %q", notes)
	}
	elsewhere := strings.Replace(add, "SITE", a.At("localhost"), 1)
	wantFailure(t, a.run(a.requests("["+elsewhere+","+add+"]", ""), engine.Request{}), fault.LoginRequired, `No token named "token"`)
}

func TestSessionsInStorageAreSharedAndRenewed(t *testing.T) {
	t.Parallel()
	for _, path := range []string{"/app/local", "/app/session", "/app/indexed"} {
		a := newAccount(t, path, dialogSteps)
		// Signed out, the app has a field and a button that these would take.
		list, add := a.page("", path, ""), a.page("", path, `[{"type": "fill", "selectors": ["input"], "value": "a"}, {"type": "click", "selectors": ["button"]}]`)
		a.gives(list, `["tea"]`, 1)
		a.gives(list, `["tea"]`, 1)
		a.Expire()
		a.gives(add, `["tea","a"]`, 2)
		a.Expire()
		a.gives(list, `["tea","a"]`, 3)
	}
}

func TestAListThatOutlastsItsSessionHandsOverEachPageOnce(t *testing.T) {
	t.Parallel()
	a := newAccount(t, "", formRequests)
	a.Mux.HandleFunc("/pages", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("page") == "" {
			a.Show(w, r, `<li>one</li><a rel="next" href="?page=2">Next</a>`)
			return
		}
		if a.Tries() == 1 && len(a.Requests("/pages")) > 1 {
			a.Expire()
		}
		a.Show(w, r, "<li>two")
	})
	a.gives(a.page(template.Static, "/home", ""), `["tea"]`, 1)
	settings := template.Settings{ID: "pages", SignIn: "login", Engine: template.Static, Paginate: &template.Paginate{Next: "[rel=next]"}}
	var handed string
	result := a.run(a.compile(settings, "/pages", "", notesScript), engine.Request{OnPage: func(value []byte, _ string) bool {
		handed += string(value)
		return true
	}})
	if a.wantTries(2); !result.Success || handed != `["one"]["two"]` {
		t.Errorf("got %s %s", handed, result.Error)
	}
}

func TestOnlyRunsThatNeedTheSessionSignIn(t *testing.T) {
	t.Parallel()
	a := newAccount(t, "", formRequests)
	board := a.page(template.Static, "/board", "")
	wantData(t, a.run(board, engine.Request{Cookies: "sid=other"}), `["public"]`)
	wantData(t, a.run(board, engine.Request{URL: a.At("localhost") + "/board"}), `["public"]`)
	wantFailure(t, a.run(board, engine.Request{Select: []string{"["}}), fault.InvalidInput, "")
	a.wantTries(0)

	a.gives(board, `["tea"]`, 1)
	if _, err := logins.InWorkspace(a.root).Logins.Delete(a.URL); err != nil {
		t.Fatal(err)
	}
	wantFailure(t, a.run(board, engine.Request{}), fault.LoginRequired, "no username is saved")
}
