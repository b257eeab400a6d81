package dashboard_test

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/mxschmitt/playwright-go"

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
	t    *testing.T
	url  string
	site *testsite.Site
}

func newUser(t *testing.T) *user {
	u := &user{t: t, site: testsite.New(t)}
	a := app.New(access.Config{Workspace: t.TempDir(), Browser: os.Getenv(chrome.PathVariable), Log: io.Discard})
	t.Cleanup(a.Close)
	mcpServer, err := mcpserver.New(t.Context(), a, "all")
	u.must(err)
	server := httptest.NewServer(httpapi.New(a, mcpServer, httpserve.Guard{Token: token}))
	t.Cleanup(server.Close)
	u.url = server.URL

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
