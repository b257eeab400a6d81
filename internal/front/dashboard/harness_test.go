package dashboard_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/mxschmitt/playwright-go"
	"github.com/tidwall/gjson"

	"apimemcp/internal/access"
	"apimemcp/internal/app"
	"apimemcp/internal/front/httpapi"
	"apimemcp/internal/front/mcpserver"
	"apimemcp/internal/testsite"
	"apimemcp/runtime/chrome"
	"apimemcp/runtime/driver"
	"apimemcp/runtime/httpserve"
)

func TestMain(m *testing.M) { testsite.Main(m) }

type object = map[string]any

const token = "a-long-random-text"

// user is a tab that has signed in to a server, as a browser does, with the token as its password.
type user struct {
	playwright.Page
	*server
	t    *testing.T
	site *testsite.Site
}

// server can be stopped and started again at its address.
type server struct {
	url, workspace string
	app            *app.App
	stop           func()
}

func (s *server) start(t *testing.T, token string) {
	s.app = app.New(access.Config{Workspace: s.workspace, Browser: os.Getenv(chrome.PathVariable), Log: io.Discard})
	mcpServer, err := mcpserver.New(t.Context(), s.app, "all")
	if err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", cmp.Or(strings.TrimPrefix(s.url, "http://"), "127.0.0.1:0"))
	if err != nil {
		t.Fatal(err)
	}
	running := &http.Server{Handler: httpapi.New(s.app, mcpServer, httpserve.Guard{Token: token})}
	go func() { _ = running.Serve(listener) }()
	s.url, s.stop = "http://"+listener.Addr().String(), sync.OnceFunc(func() {
		_ = running.Close()
		s.app.Close()
	})
}

func newServer(t *testing.T, token string) *server {
	s := &server{workspace: t.TempDir()}
	s.start(t, token)
	t.Cleanup(func() { s.stop() })
	return s
}

func newUser(t *testing.T) *user {
	u := &user{t: t, site: testsite.New(t), server: newServer(t, token)}
	installed, err := driver.Locate(t.Context())
	u.must(err)
	u.must(installed.Install(t.Context(), nil))
	running, err := installed.Start()
	u.must(err)
	t.Cleanup(func() { _ = running.Stop() })
	browser, err := running.Chromium.Launch(playwright.BrowserTypeLaunchOptions{ExecutablePath: new(os.Getenv(chrome.PathVariable))})
	u.must(err)
	u.Page, err = browser.NewPage(playwright.BrowserNewPageOptions{
		Viewport:        &playwright.Size{Width: 375, Height: 800},
		HttpCredentials: &playwright.HttpCredentials{Username: "anyone", Password: token},
	})
	u.must(err)
	u.OnPageError(func(err error) { t.Errorf("the page threw: %v", err) })
	u.OnConsole(func(message playwright.ConsoleMessage) {
		if strings.Contains(message.Text(), "Content Security Policy") {
			t.Error(message.Text())
		}
	})
	return u
}

func (u *user) must(err error) {
	u.t.Helper()
	if err != nil {
		var shown any
		if u.Page != nil {
			shown, _ = u.Evaluate("document.body.innerText")
		}
		u.t.Fatalf("%v\nThe page shows:\n%.2000v", err, shown)
	}
}

// register stores a static template for the site's shop, unless settings say otherwise.
func (u *user) register(id, script string, settings object) {
	u.t.Helper()
	body := object{"domainPattern": "127.0.0.1", "executableScript": script, "engine": "static", "fixedTargetUrl": u.site.URL + "/shop"}
	maps.Copy(body, settings)
	if reply := u.call(http.MethodPut, "/api/templates/"+id, body); !strings.Contains(reply, `"success":true`) {
		u.t.Fatal(reply)
	}
}

func (u *user) call(method, path string, body object) string {
	u.t.Helper()
	text, _ := json.Marshal(body)
	request, _ := http.NewRequestWithContext(u.t.Context(), method, u.url+path, bytes.NewReader(text))
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	u.must(err)
	defer response.Body.Close()
	reply, _ := io.ReadAll(response.Body)
	return string(reply)
}

func (u *user) open(screen, title string) {
	u.t.Helper()
	_, err := u.Goto(u.url + screen)
	u.must(err)
	u.sees("h1", title)
}

// sees waits for an element with a text, and checks that the screen then fits a phone.
func (u *user) sees(selector, text string) {
	u.t.Helper()
	u.must(u.Locator(selector, playwright.PageLocatorOptions{HasText: text}).First().WaitFor())
	u.finds("document.documentElement.scrollWidth <= innerWidth", "true")
}

// finds checks the JSON of an expression.
func (u *user) finds(expression, want string) {
	u.t.Helper()
	got, err := u.Evaluate("async () => JSON.stringify(" + expression + ")")
	if u.must(err); got != want {
		u.t.Errorf("on %s, %s is %v, want %s", u.URL(), expression, got, want)
	}
}

func (u *user) field(label string) playwright.Locator {
	return u.GetByLabel(label, playwright.PageGetByLabelOptions{Exact: new(true)})
}

func (u *user) fill(label, text string) {
	u.t.Helper()
	u.must(u.field(label).Fill(text))
}

// press uses a button or a link by keyboard.
func (u *user) press(name string) {
	u.t.Helper()
	u.must(u.Locator(`:is(button, a):text-is("` + name + `")`).Last().Press("Enter"))
}

func optionNamed(label string) playwright.SelectOptionValues {
	return playwright.SelectOptionValues{Labels: &[]string{label}}
}

func (u *user) choose(label, option string) {
	u.t.Helper()
	_, err := u.field(label).SelectOption(optionNamed(option))
	u.must(err)
}

// holds checks the text of a field.
func (u *user) holds(label, want string) {
	u.t.Helper()
	got, err := u.field(label).InputValue()
	if u.must(err); got != want {
		u.t.Errorf("%s holds %q, want %q", label, got, want)
	}
}

// lacks waits until no element has a text.
func (u *user) lacks(selector, text string) {
	u.t.Helper()
	gone := playwright.LocatorWaitForOptions{State: playwright.WaitForSelectorStateDetached}
	u.must(u.Locator(selector, playwright.PageLocatorOptions{HasText: text}).First().WaitFor(gone))
}

// refresh spares a test the wait for the next poll.
func (u *user) refresh() {
	u.t.Helper()
	u.finds(`(await import("/assets/parts/progress.js")).announceActivity()`, "true")
}

// stored is a path of a template's JSON.
func (u *user) stored(id, path string) string {
	return gjson.Get(u.call(http.MethodGet, "/api/templates/"+id, nil), path).String()
}

// heldPage answers once it is released, and reports each request that is given up before that.
func (u *user) heldPage(path string) (url string, release func(), abandoned <-chan bool) {
	released, gone := make(chan bool), make(chan bool, 10)
	u.site.Mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-released:
			testsite.WriteHTML(w, "<title>Released</title>")
		case <-r.Context().Done():
			gone <- true
		}
	})
	return u.site.URL + path, func() { close(released) }, gone
}

func (u *user) download(name string) string {
	u.t.Helper()
	download, err := u.ExpectDownload(func() error { u.press(name); return nil })
	u.must(err)
	path, err := download.Path()
	u.must(err)
	content, err := os.ReadFile(path)
	u.must(err)
	return string(content)
}
