package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"apimemcp/internal/testsite"
)

func TestSavedCookies(t *testing.T) {
	site, f := testsite.New(t), newFolder(t)
	here, elsewhere := site.URL+"/cookies", site.At("localhost")+"/cookies"
	f.register("echo", "document.title", "--engine", "static", "--url", here, "--allow-empty")
	server := f.serve()
	run := func(arguments object) reply {
		arguments["templateId"] = "echo"
		return server.call("execute_native_extraction", arguments)
	}
	saved := func(want string) {
		f.t.Helper()
		run(object{"useSavedCookies": true}).gives(want)
	}
	f.scenario("a run saves its cookies once", func(t *testing.T) {
		run(object{"useSavedCookies": true}).fails("login_required", "no saved cookies")
		run(object{"cookieString": "a=1"}).ok()
		sealed, _ := filepath.Glob(filepath.Join(f.dir, ".apimemcp/vault/*.age"))
		first, _ := os.ReadFile(sealed[0])
		run(object{"cookieString": "a=1"}).ok()
		if again, _ := os.ReadFile(sealed[0]); !bytes.Equal(first, again) {
			t.Error("the same cookies were written again")
		}
	}, server)
	f.scenario("what is not saved or not sent", func(*testing.T) {
		run(object{"cookieString": "a=2", "saveCookies": false}).gives(`"a=2"`)
		run(object{"cookieString": "a=3", "targetUrl": elsewhere}).gives(`"a=3"`)
		f.cli("run", "echo", "--cookie", "a=4", "--save-cookies=false").prints(`"a=4"`)
		saved(`"a=1"`)
		run(object{}).gives(`""`)
		run(object{"useSavedCookies": true, "targetUrl": elsewhere}).says(`"data":""`, `"domainMatched":""`, "not for localhost")
	}, server)

	f.scenario("a cookie file", func(*testing.T) {
		f.write("cookies.txt", "\ufeff# Netscape HTTP Cookie "+
			"File\r\n127.0.0.1\tFALSE\t/\tFALSE\t0\tb\t5\r\n.127.0.0.1\tTRUE\t/admin\tFALSE\t0\tc\t6\r\nlocalhost\tFALSE\t/\tFALSE\t0\td\t7\r\n")
		f.cli("run", "echo", "--cookie-file", "cookies.txt").prints(`"b=5"`)
		f.register("echo", "document.title", "--engine", "browser")
		f.cli("run", "echo", "--saved-cookies").prints(`"b=5"`)
		f.cli("register", "echo", "--domain", "localhost", "--url", elsewhere, "--engine", "static").ok()
		saved(`""`)
		f.cli("cookies", "echo", "cookies.txt").ok()
		saved(`"d=7"`)
	}, server)

	f.scenario("the tool", func(*testing.T) {
		server.call("save_template_cookies", object{"templateId": "ghost", "cookieString": "a=1"}).fails("no_template")
		server.call("save_template_cookies", object{"templateId": "echo", "cookieString": "Cookie: e=8"}).says(`"savedForDashboard":true`, `"templateId":"echo"`)
	}, server)
	f.scenario("a lost key", func(t *testing.T) {
		f.env = []string{"APIMEMCP_VAULT_KEY=" + filepath.Join(t.TempDir(), "lost")}
		f.cli("run", "echo", "--saved-cookies").fails(2, "key is missing", "Nothing was changed")
		f.cli("run", "echo", "--cookie", "f=9").ok().says("f=9", "were not saved")
		f.env = nil
		saved(`"e=8"`)
	}, server)
	f.scenario("removing the template", func(*testing.T) {
		f.cli("remove", "echo").ok()
		f.cli("cookies", "--json").prints("[]")
	}, server)
}

func TestClearCookiesOfAnOlderFolderAreSealed(t *testing.T) {
	site, f := newClub(t), newFolder(t)
	private := site.URL + "/private"
	f.write("templates/manifest.json", `{"title": {"templateId": "title", "domainPattern": "127.0.0.1", "scriptPath": "templates/title.js", "engine": "static"},
		"visit": {"templateId": "visit", "domainPattern": "127.0.0.1", "scriptPath": "templates/visit.json", "kind": "action-sequence"}}`)
	f.write("templates/title.js", "document.title")
	f.write("templates/visit.json", fmt.Sprintf(`{"startUrl": %q, "steps": [{"type": "click", "selectors": ["p"]}],
		"cookies": [{"name": "sid", "value": %q, "domain": "127.0.0.1", "path": "/", "httpOnly": true, "sameSite": "lax"}]}`, private, clubSession))
	unclosed := `{"title": {"cookieString": "sid=` + clubSession + `; junk", "updatedAt": "2026-01-02T06:13:50.737Z"}, "ghost": {"cookieString": "a=1"}`
	f.write("templates/saved-cookies.json", unclosed)
	f.cli("run", "title", private, "--saved-cookies").fails(2, "saved-cookies.json:1:")
	f.write("templates/saved-cookies.json", unclosed+"}")
	f.cli("run", "title", private, "--saved-cookies").prints(`"Members"`)
	f.cli("run", "visit").prints(`{"completedSteps":1}`)
	f.cli("cookies").ok().says("ghost", "title", "visit")
	f.keepsTheCanary()
	site.signOutEveryone()
	f.cli("run", "title", private, "--saved-cookies").fails(3, "saved on 2026-01-02", "apimemcp cookies title")
}

// post sends a form, with more headers given in pairs, and returns the status, or 0 if nothing answers.
func post(link string, form url.Values, header ...string) (status int, body string) {
	request, _ := http.NewRequest(http.MethodPost, link, strings.NewReader(form.Encode()))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if header != nil {
		request.Header.Set(header[0], header[1])
		request.Host = request.Header.Get("Host")
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, ""
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

func TestALoginLinkWorksOnce(t *testing.T) {
	f := newFolder(t)
	server := f.serve()
	link := server.call("request_login", object{"origin": "Club.test/login"}).ok().string("url")
	server.call("list_app_connections", object{}).says(`"origin":"https://club.test","status":"pending"`)
	login := url.Values{"email": {"ada@club.test"}, "password": {clubPassword}}
	want := func(want int, link string, form url.Values, header ...string) {
		t.Helper()
		if status, body := post(link, form, header...); status != want || strings.Contains(body, canary) {
			t.Errorf("%q: status %d, want %d\n%s", header, status, want, body)
		}
	}
	want(404, link+"x", login)
	want(404, link, login, "Host", "rebound.test")
	want(403, link, login, "Origin", "http://other.test")
	want(400, link, url.Values{"password": {clubPassword}, "totp": {"123456"}})
	want(200, link, url.Values{"email": login["email"]})
	testsite.Eventually(t, "the listener closes", func() bool {
		status, _ := post(link, url.Values{"password": {"another"}})
		if status == 200 {
			t.Error("the link worked twice")
		}
		return status == 0
	})
	listed := f.serve().call("list_app_connections", object{})
	listed.says(`"status":"fulfilled"`, `"email":"a***@club.test","hasPassword":true,"hasTotp":false`)
	f.keepsTheCanary(listed.text)
	server.call("forget_login", object{"origin": "club.test", "templateId": "a"}).fails("invalid_input", "exactly one")
	server.call("forget_login", object{"origin": "club.test"}).ok()
	f.cli("login", "club.test", "--forget").fails(2, "no login for")
}

const signInSteps = `[{"type": "fill", "selectors": ["#user"], "vault": "username"}, {"type": "type", "selectors": ["#password"], "vault": "password"},
	{"type": "fill", "selectors": ["#code"], "vault": "totp"}, {"type": "click", "selectors": ["button"]}, {"type": "waitForElement", "selectors": ["p"]}]`

func (c *client) registerSteps(id, start, steps, script string) {
	c.t.Helper()
	c.call("register_extraction_template", object{
		"templateId": id, "domainPattern": "127.0.0.1", "fixedTargetUrl": start, "steps": json.RawMessage(steps), "executableScript": script,
	}).ok()
}

func TestStepsTypeALoginOnItsOriginAlone(t *testing.T) {
	site, f := newClub(t), newFolder(t)
	server := f.serve()
	server.registerSteps("enter", site.URL+"/club/login", signInSteps, "document.title")
	framing := site.Page("/framing", `<h1>News</h1><iframe src="`+site.At("localhost")+`/club/login"></iframe>`)
	server.registerSteps("framed", framing, `[{"type": "fill", "frame": ["iframe"], "selectors": ["#password"], "vault": "password"}]`, "1")
	run := func(id string) reply { return server.call("execute_native_extraction", object{"templateId": id}) }

	run("enter").fails("login_required", "apimemcp login "+site.URL)
	f.feed("ada\r\n\r\n"+clubPassword+"\r\n"+clubSeed+"\r\n", "login", site.URL).ok()
	run("enter").gives(`"Members"`)
	run("framed").fails("login_required", "The field is on "+site.At("localhost"))

	refusing := site.Page("/other/login", `<title>Sign in</title><form method="post"><input id="password" type="password"><button>Go</button></form>`)
	server.registerSteps("refused", refusing, `[{"type": "fill", "selectors": ["#password"], "vault": "password"}, {"type": "click", "selectors": ["button"]}]`,
		"[...document.querySelectorAll('.order')].map((order) => order.id)")
	run("refused").fails("login_required", "still asks for the password")

	f.cli("login", site.URL, "--forget").ok()
	f.env = []string{"APIMEMCP_LOGIN_ORIGIN=" + site.URL, "APIMEMCP_LOGIN_EMAIL=ada", "APIMEMCP_LOGIN_PASSWORD=" + clubPassword, "APIMEMCP_LOGIN_TOTP=" + clubSeed}
	f.by([]string{"go", "run", "./apis/enter"}).prints(`"Members"`)
	f.by([]string{"node", "apis/enter.mjs"}).prints(`"Members"`)
	f.by([]string{"node", "apis/refused.mjs"}).fails(3, "still asks for the password")
	f.by([]string{"node", "apis/framed.mjs"}).fails(3, "No password is given for "+site.At("localhost"))
}

// Connections have the same search in their own test, which has a display.
func TestNoSecretIsShownOrStoredInClear(t *testing.T) {
	site, f := newClub(t), newFolder(t)
	var log bytes.Buffer
	process := f.command(binary, "--debug")
	process.Stderr = &log
	server := f.connect(process)
	var shown []string
	call := func(tool string, arguments object) reply {
		answer := server.call(tool, arguments)
		shown = append(shown, answer.text)
		return answer
	}
	cli := func(done exited) exited {
		shown = append(shown, done.stdout, done.stderr)
		return done
	}

	f.scenario("cookies and storage", func(*testing.T) {
		f.register("spill", "console.log(document.cookie); throw new Error(document.cookie + JSON.stringify(localStorage))", "--url", site.URL+"/private")
		call("execute_native_extraction", object{"templateId": "spill", "cookieString": "sid=" + clubSession}).fails("script_error", "sid=REDACTED")
		call("save_template_cookies", object{"templateId": "spill", "cookieString": canary}).fails("invalid_input")
		cli(f.feed(fmt.Sprintf(`{"cookies": [{"name": "sid", "value": %q, "domain": "127.0.0.1"}], "origins": [{"origin": %q, "localStorage": [{"name": "token", `+
			`"value": "%s-token"}]}]}`,
			clubSession, site.URL, canary), "cookies", "spill")).ok()
		cli(f.cli("run", "spill", "--saved-cookies", "--debug")).fails(1, `sid=REDACTED{"token":"REDACTED"}`)
		cli(f.cli("cookies", "spill", "sid="+clubSession)).fails(2, "on stdin")
	}, server)

	f.scenario("credentials in a URL", func(*testing.T) {
		f.register("title", "document.title", "--engine", "static")
		withSecrets := strings.Replace(site.URL, "//", "//ada:"+canary+"@", 1) + "/private?token=" + canary
		call("execute_native_extraction", object{"templateId": "title", "targetUrl": withSecrets, "cookieString": "sid=" + clubSession}).gives(`"Members"`)
	}, server)

	f.scenario("a saved login", func(*testing.T) {
		cli(f.feed("ada\n\n"+clubPassword+"\n"+clubSeed, "login", site.URL)).ok()
		server.registerSteps("tell", site.URL+"/club/login", `[{"type": "fill", "selectors": ["#password"], "vault": "password"}]`,
			"console.log(password.value); throw new Error(password.value + ' ' + encodeURIComponent(password.value))")
		call("execute_native_extraction", object{"templateId": "tell"}).fails("script_error", "REDACTED REDACTED")
		cli(f.cli("login", site.URL, "--forget")).ok()
		f.env = []string{"APIMEMCP_LOGIN_ORIGIN=" + site.URL, "APIMEMCP_LOGIN_PASSWORD=" + clubPassword, "APIMEMCP_COOKIE=sid=" + clubSession}
		cli(f.by([]string{"node", "apis/tell.mjs"})).fails(1, "REDACTED REDACTED")
		cli(f.by([]string{"node", "apis/spill.mjs"})).fails(1, "sid=REDACTED")
		f.env = nil
	}, server)

	f.scenario("a recording", func(t *testing.T) {
		recording := filepath.Join(t.TempDir(), "recorded.json")
		if err := os.WriteFile(recording, fmt.Appendf(nil, `{"startUrl": "%s/club/login", "steps": [{"type": "fill", "selectors": ["#user"], "value": "ada"},
		{"type": "fill", "selectors": ["#password"], "value": %q}, {"type": "click", "selectors": ["button"]}, {"type": "click", "selectors": ["p"]}],
		"cookies": [{"name": "device", "value": %q, "domain": "127.0.0.1", "path": "/"}]}`, site.URL, clubPassword, canary+"-device"), 0o600); err != nil {
			t.Fatal(err)
		}
		cli(f.cli("from", "recording", recording)).ok()
		call("execute_native_extraction", object{"templateId": "recorded"}).gives(`{"completedSteps":4}`)
		if sent := site.Requests("/enter"); len(sent) != 1 || sent[0].Header.Get("Cookie") != "device="+canary+"-device" {
			t.Errorf("the replay sent %v", sent)
		}
	}, server)

	call("list_app_connections", object{}).says(site.URL, "spill")
	call("list_templates", object{"templateId": "recorded"})
	shown = append(shown, string(server.request("resources/read", object{"uri": "status://server"})))
	_ = server.stdin.Close()
	_ = process.Wait()
	cli(f.cli("gen-usage", "--refresh"))
	wantText(t, log.String(), "console")
	f.keepsTheCanary(append(shown, log.String())...)
}
