package browser_test

import (
	"context"
	"os"
	"strings"
	"testing"

	"github.com/mxschmitt/playwright-go"

	"apimemcp/internal/testsite"
	"apimemcp/internal/traffic"
	"apimemcp/runtime/browser"
	"apimemcp/runtime/chrome"
)

func TestAttendedWindowRecordsUntilItIsClosed(t *testing.T) {
	for _, setting := range testsite.Desktop(t) {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv(name, value)
	}
	desktop := browser.NewPool(browser.Options{Executable: os.Getenv(chrome.PathVariable)})
	defer desktop.Close()
	site := testsite.New(t)
	site.Page("/answer", "42")
	job := newJob(t, site.Page("/person", "<p>"), "")
	job.Watch = true
	var recorder traffic.Recorder
	session := must(desktop.Open(t.Context(), job, browser.SessionOptions{Hooks: []browser.Hook{recorder.Attach}, Attended: true}))
	must(session.Navigate(t.Context(), ""))
	must(session.Evaluate(t.Context(), `fetch("/answer").then((reply) => reply.text())`))
	must(recorder.Exchanges(t.Context()))
	_ = session.WithPage(t.Context(), func(_ context.Context, page playwright.Page) error { return page.Close() })
	<-session.Done()
	exchanges := must(recorder.Exchanges(t.Context()))
	for _, exchange := range exchanges {
		if strings.HasSuffix(string(exchange.Body), "42") {
			return
		}
	}
	t.Errorf("recorded %+v", exchanges)
}
