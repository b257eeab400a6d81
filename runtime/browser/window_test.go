package browser_test

import (
	"os"
	"strings"
	"testing"

	"apimemcp/internal/testsite"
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
	session := must(desktop.Open(t.Context(), job, browser.SessionOptions{Record: true, Attended: true}))
	must(session.Navigate(t.Context(), ""))
	must(session.Evaluate(t.Context(), `fetch("/answer").then((reply) => reply.text())`))
	must(session.Traffic(t.Context()))
	browser.CloseTab(session)
	<-session.Done()
	traffic := must(session.Traffic(t.Context()))
	for _, exchange := range traffic {
		if strings.HasSuffix(string(exchange.Body), "42") {
			return
		}
	}
	t.Errorf("recorded %+v", traffic)
}
