//go:build slow

package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"apimemcp/internal/testsite"
	"apimemcp/runtime/logins"
	"apimemcp/runtime/web"
)

// signedInSite is a workspace whose login was learned from a real application.
type signedInSite struct {
	*folder
	origin string
	// sessions are the ids that have been seen.
	sessions map[string]bool
}

// learnLogin first has the application refuse a wrong password.
func learnLogin(t *testing.T, origin, path, user, password string) *signedInSite {
	s := &signedInSite{newFolder(t), origin, map[string]bool{}}
	learn := []string{"from", "website", origin + path, "--sign-in", "--max-pages", "2", "--host-rate", "0"}
	s.saveLogin(origin, user, "a wrong password")
	s.cli(learn...).fails(3, "did not accept the saved login")
	s.saveLogin(origin, user, password)
	wantText(t, s.cli(learn...).ok().stdout, "login()")
	for id, entry := range gjson.Parse(s.read("templates/manifest.json")).Map() {
		if entry.IsObject() && (entry.Get("signIn").Str == "login") == (id == "login") {
			t.Errorf("%s has the signIn %s", id, entry.Get("signIn"))
		}
	}
	s.wantSessions(1)
	return s
}

// revise gives change the stored session.
func (s *signedInSite) revise(change func(*logins.Session)) {
	err := logins.InWorkspace(s.dir).Sessions().Update(s.origin, func(site *logins.SiteSessions) *logins.SiteSessions {
		change(&site.Sessions[0])
		return site
	})
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *signedInSite) wantSessions(want int) {
	s.t.Helper()
	if s.revise(func(session *logins.Session) { s.sessions[session.ID] = true }); len(s.sessions) != want {
		s.t.Errorf("there have been %d sessions, want %d", len(s.sessions), want)
	}
}

// expire leaves a session that the application does not know.
func (s *signedInSite) expire() {
	s.revise(func(session *logins.Session) {
		for i, cookie := range session.State.Cookies {
			session.State.Cookies[i].Value = strings.Repeat("a", len(cookie.Value))
		}
		for _, storage := range session.State.Origins {
			for i, item := range storage.Items {
				// The signature of a JSON Web Token.
				if token := gjson.Get(item.Value, "token").Str; token != "" {
					storage.Items[i] = web.Item{Name: item.Name, Value: strings.Replace(item.Value, token, token[:len(token)-8]+"AAAAAAAA", 1)}
				}
			}
		}
	})
}

// lastsThroughExpiry runs a write and a batch of reads, each in a live session and in one that has ended.
func (s *signedInSite) lastsThroughExpiry(read []string, want string) {
	s.t.Helper()
	s.cli("run", "write", "--set", "text=one").ok()
	s.wantSessions(1)
	s.expire()
	s.cli("run", "write", "--set", "text=two").ok()
	s.wantSessions(2)
	for _, sessions := range []int{2, 3} {
		if got := s.cli(append(read, "--host-rate", "0")...).ok().stdout; strings.Count(got, want) != 3 {
			s.t.Errorf("%q is not in each of %s", want, got)
		}
		s.wantSessions(sessions)
		s.expire()
	}
}

const textInput = `{"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}`

func TestApplicationGiteaIsSignedInToOnce(t *testing.T) {
	t.Parallel()
	forge := testsite.Gitea(t)
	forge.Call(t, http.MethodPost, "user/repos", object{"name": "secret", "private": true})
	s, issues := learnLogin(t, forge.URL, "/", forge.User, forge.Password), forge.URL+"/shop/secret/issues"
	s.cli("register", "write", "--sign-in", "login", "--url", issues+"/new", "--input-schema", textInput, "--steps",
		`[{"type": "fill", "selectors": ["#issue_title"], "value": "{text}"}, {"type": "click", "selectors": ["button:has-text('Create Issue')"]}]`).ok()
	s.register("read", `[...document.querySelectorAll(".issue-title")].map((link) => link.textContent).join()`, "--engine", "static", "--url", issues,
		"--sign-in", "login")
	s.lastsThroughExpiry([]string{"run", "read", issues + "?a", issues + "?b", issues + "?c"}, "two,one")
	if made := forge.Call(t, http.MethodGet, "repos/shop/secret/issues", nil).Array(); len(made) != 2 {
		t.Errorf("%d issues were made", len(made))
	}
}

// Anyone may edit this wiki, so a write without a session would succeed.
func TestApplicationMediaWikiIsSignedInToOnce(t *testing.T) {
	t.Parallel()
	wiki := testsite.MediaWiki(t)
	s, page := learnLogin(t, wiki, "/index.php/Main_Page", testsite.MediaWikiUser, testsite.MediaWikiPassword), wiki+"/index.php?title=Notes&action="
	s.cli("register", "write", "--sign-in", "login", "--url", page+"edit", "--input-schema", textInput, "--steps",
		`[{"type": "fill", "selectors": ["#wpTextbox1"], "value": "{text}"}, {"type": "click", "selectors": ["#wpSave"]}]`).ok()
	s.register("read", `[...document.querySelectorAll("#pagehistory .mw-userlink, #pt-userpage")].map((link) => link.textContent).join()`,
		"--url", page+"history", "--sign-in", "login")
	s.lastsThroughExpiry([]string{"run", "read", page + "history&a", page + "history&b", page + "history&c"},
		`"`+strings.Repeat(testsite.MediaWikiUser+",", 2)+testsite.MediaWikiUser+`"`)
}

func TestApplicationPocketBaseIsSignedInToOnce(t *testing.T) {
	t.Parallel()
	backend := testsite.PocketBase(t)
	s := learnLogin(t, backend.URL, "/_/", backend.Email, backend.Password)
	suppliers := backend.Console + "#/collections?collection=suppliers"
	s.cli("register", "write", "--sign-in", "login", "--url", suppliers, "--input-schema", textInput, "--steps",
		`[{"type": "click", "selectors": ["button:has-text('New record')"]}, {"type": "fill", "selectors": ["role=textbox[name=/name$/]"], "value": "{text}"},
		{"type": "click", "selectors": ["button:has-text('Create') >> visible=true"]}]`).ok()
	s.register("read", `document.querySelectorAll("tbody tr").length + " rows"`, "--url", suppliers, "--sign-in", "login")
	s.lastsThroughExpiry([]string{"run", "read", suppliers + "&a", suppliers + "&b", suppliers + "&c"}, "7 rows")
}
