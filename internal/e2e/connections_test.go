package e2e

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"apimemcp/internal/testsite"
)

func TestASignInAtAWindowServesHeadlessRuns(t *testing.T) {
	site, f := newClub(t), newFolder(t)
	private := site.URL + "/private"
	f.register("title", "document.title", "--engine", "static", "--url", private)
	f.register("token", "[document.title, localStorage.token?.length, localStorage.visits = Number(localStorage.visits ?? 0) + 1].join()", "--url", private)
	desktop := testsite.Desktop(t)
	arrivals := func(count int) {
		testsite.Eventually(f.t, "the person signs in", func() bool { return len(site.Requests("/private")) >= count })
	}

	f.env = desktop
	server := f.serve()
	f.scenario("signing in", func(t *testing.T) {
		server.call("connect_app", object{"connectionId": "club", "domainPattern": "localhost", "loginUrl": private}).fails("invalid_input", "outside the domain")
		server.call("connect_app", object{"connectionId": "club", "domainPattern": "127.0.0.1", "loginUrl": site.URL + "/club/person?token=" + canary}).
			says(`"status":"open"`, `"profileDir":"templates/app-profiles/club"`, "token=REDACTED", "nextStep")
		server.call("execute_native_extraction", object{"templateId": "title", "connectionId": "club"}).fails("login_required",
			`App connection \"club\" is not confirmed`)
		arrivals(1)
		f.env = []string{"DISPLAY=", "WAYLAND_DISPLAY="}
		f.cli("connect", "club", "--confirm").ok()
		_ = server.process.Process.Signal(syscall.SIGTERM)
		f.keepsTheCanary(f.cli("connect", "--json").ok().stdout)
		if _, err := os.Stat(filepath.Join(f.dir, "templates/app-profiles/club/Default/Cookies")); err == nil {
			t.Error("the profile keeps its cookies")
		}
	}, server)

	server = f.serve()
	run := func(id string, more ...string) reply {
		arguments := object{"templateId": id, "connectionId": "club"}
		for pair := range slices.Chunk(more, 2) {
			arguments[pair[0]] = pair[1]
		}
		return server.call("execute_native_extraction", arguments)
	}
	f.scenario("engines and processes share the session", func(*testing.T) {
		run("token").gives(`"Members,12,1"`)
		// Each engine and each process goes on with the cookie that another was given.
		run("title", "targetUrl", private+"?rotate=1").gives(`"Members"`)
		f.cli("run", "token", private+"?rotate=1", "--connection", "club").prints(`"Members,12,2"`)
		parallel := server.start("tools/call", object{
			"name": "execute_native_extraction", "arguments": object{"templateId": "title", "connectionId": "club", "targetUrls": []string{private, private, private}},
		})
		runner := f.command(strings.TrimSpace(f.cli("build", "title").ok().stdout), "--connection", "club", "--workspace", f.dir)
		runner.Dir = "/"
		f.run(runner).prints(`"Members"`)
		server.parse(server.finish(parallel)).says(`"succeeded":3`)
	}, server)

	f.scenario("through a proxy", func(t *testing.T) {
		var proxied atomic.Int32
		proxy := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(*httputil.ProxyRequest) {}, ModifyResponse: func(*http.Response) error {
			proxied.Add(1)
			return nil
		}})
		defer proxy.Close()
		for _, id := range []string{"title", "token"} {
			if run(id, "proxyUrl", proxy.URL).says(`"data":"Members`); proxied.Swap(0) == 0 {
				t.Errorf("%s went around the proxy", id)
			}
		}
	}, server)
	f.scenario("refusals", func(*testing.T) {
		run("title", "cookieString", "a=1").fails("invalid_input", "connectionId cannot be combined")
		run("title", "targetUrl", site.At("localhost")+"/private").fails("invalid_input", "not used on localhost")
	}, server)

	f.scenario("signing in again", func(t *testing.T) {
		site.signOutEveryone()
		run("title").fails("login_required", "apimemcp connect club")
		f.cli("connect", "club").fails(1, "no display", "apimemcp cookies", "apimemcp login")
		f.env = desktop
		renew := f.command(binary, "connect", "club", "--auto-start")
		enter, _ := renew.StdinPipe()
		before := len(site.Requests("/private"))
		if err := renew.Start(); err != nil {
			t.Fatal(err)
		}
		arrivals(before + 1)
		_, _ = enter.Write([]byte("\n"))
		if err := renew.Wait(); err != nil {
			t.Fatal(err)
		}
		run("token").gives(`"Members,12,4"`)
	}, server)

	before := len(site.Requests("/private"))
	f.serve()
	f.scenario("a new server opens the window", func(*testing.T) {
		arrivals(before + 1)
		server.call("list_app_connections", object{}).says(`"autoStart":true`, `"status":"confirmed"`)
	}, server)
	f.scenario("forgetting", func(t *testing.T) {
		server.call("forget_login", object{"connectionId": "club"}).ok()
		run("title").fails("login_required", "not confirmed")
		if left, _ := fs.Glob(os.DirFS(f.dir), "templates/app-profiles/club"); left != nil || compact(f.read("templates/app-connections.json")) != "[]" {
			t.Errorf("left: %q, %s", left, f.read("templates/app-connections.json"))
		}
	}, server)
}
