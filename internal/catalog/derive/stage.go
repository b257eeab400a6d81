package derive

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mxschmitt/playwright-go"

	"apimemcp/runtime/browser"
	"apimemcp/runtime/derived"
	"apimemcp/runtime/job"
	"apimemcp/runtime/web"
)

// stagedPage keeps a service worker from fetching past the stage, and sets the page's clock ahead by so many milliseconds.
const stagedPage = `((ahead) => {
  if (navigator.serviceWorker) navigator.serviceWorker.register = () => new Promise(() => {});
  if (!ahead) return;
  const now = Date.now;
  Date.now = () => now() + ahead;
  window.Date = new Proxy(Date, { construct: (type, values, target) => Reflect.construct(type, values.length ? values : [Date.now()], target) });
})(%d)`

// staging is a run in a Chromium that reaches no site: answer gives it each reply, or nil to refuse the request.
type staging struct {
	work job.Job
	// answer is asked only about a GET of a document, a script, a stylesheet or data. address has the time left open.
	answer func(address string, request playwright.Request) *web.Response
	ahead  time.Duration
}

// show returns the template's data.
func (s staging) show(ctx context.Context, pool *browser.Pool) (json.RawMessage, error) {
	attach := func(_ *browser.Session, page playwright.Page) error {
		return cmp.Or(
			page.Context().AddInitScript(playwright.Script{Content: new(fmt.Sprintf(stagedPage, s.ahead.Milliseconds()))}),
			page.Context().RouteWebSocket("**/*", func(playwright.WebSocketRoute) {}),
			page.Context().Route("**/*", s.serve))
	}
	work := s.work
	work.Access.Proxy, work.Access.Direct = nil, true
	session, err := pool.Open(ctx, work, browser.SessionOptions{Hooks: []browser.Hook{attach}})
	if err != nil {
		return nil, err
	}
	defer session.Close()
	outcome, err := session.Run(ctx, work)
	return outcome.JSON, err
}

func (s staging) serve(route playwright.Route) {
	var response *web.Response
	request := route.Request()
	if request.Method() == http.MethodGet && slices.Contains([]string{"document", "script", "stylesheet", "fetch", "xhr"}, request.ResourceType()) {
		response = s.answer(timeless(request.URL(), time.Now().Add(s.ahead)), request)
	}
	// These fail only when the page is gone.
	if response == nil {
		_ = route.Abort("blockedbyclient")
		return
	}
	header := map[string]string{}
	for name, values := range response.Header {
		if name != "Content-Encoding" && name != "Content-Length" {
			header[name] = strings.Join(values, map[bool]string{true: "\n", false: ", "}[name == "Set-Cookie"])
		}
	}
	_ = route.Fulfill(playwright.RouteFulfillOptions{Status: &response.Status, Headers: header, Body: response.Body})
}

var timeParameter = regexp.MustCompile(`[?=](\d{13}|\d{10}(\.\d+)?)\b`)

// timeless is an address without its fragment, and with a name in place of each parameter that is the time.
func timeless(address string, now time.Time) string {
	const leeway = 20 * time.Second
	address, _, _ = strings.Cut(address, "#")
	return timeParameter.ReplaceAllStringFunc(address, func(parameter string) string {
		number, _ := strconv.ParseFloat(parameter[1:], 64)
		for name, unit := range map[string]float64{derived.Seconds: 1000, derived.Milliseconds: 1} {
			if now.Sub(time.UnixMilli(int64(number*unit))).Abs() < leeway {
				return parameter[:1] + name
			}
		}
		return parameter
	})
}
