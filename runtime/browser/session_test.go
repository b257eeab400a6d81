package browser_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"apimemcp/internal/traffic"
	"apimemcp/runtime/browser"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/job"
	"apimemcp/runtime/template"
)

// newDesk serves a form that signs in by script and leaves at once.
func newDesk(t *testing.T) (address string, posts *atomic.Int32) {
	posts = &atomic.Int32{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		switch r.URL.Path {
		case "/":
			fmt.Fprint(w, `<title>Desk</title><input aria-label=Name><iframe srcdoc="<p>inner"></iframe>
<button onclick="fetch('/api', {method: 'POST', body: document.querySelector('input').value}).then(r => r.json()).then(() => location = '/moved', `+
				`() => document.title = 'refused')">Go</button>`)
		case "/api":
			posts.Add(1)
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("Set-Cookie", "sid=1")
			fmt.Fprint(w, `{"token":"abc"}`)
		case "/moved":
			http.Redirect(w, r, "/home", http.StatusFound)
		case "/home":
			fmt.Fprintf(w, "<h1>%s</h1>", r.Header.Get("Cookie"))
		case "/hang":
			<-r.Context().Done()
		default:
			http.Error(w, "gone", http.StatusNotFound)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL, posts
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(t *testing.T, work job.Job, options browser.SessionOptions) *browser.Session {
	session := must(pool().Open(t.Context(), work, options))
	t.Cleanup(session.Close)
	must(session.Navigate(t.Context(), ""))
	return session
}

func TestSessionActsAndRecords(t *testing.T) {
	t.Parallel()
	address, _ := newDesk(t)
	var recorder traffic.Recorder
	ctx, session := t.Context(), open(t, newJob(t, address, ""), browser.SessionOptions{Hooks: []browser.Hook{recorder.Attach}})
	if inner := must(session.Evaluate(ctx, "document.body.innerText", "iframe")); string(inner) != `"inner"` {
		t.Errorf("the frame has %s", inner)
	}
	must(session.Do(ctx, template.Step{Type: template.Fill, Selectors: []string{"input"}, Value: "ada"}))
	must(session.Do(ctx, template.Step{Type: template.Click, Selectors: []string{`role=button[name="Go"]`}}))
	must(session.Do(ctx, template.Step{Type: template.WaitForNavigation}))
	var seen []string
	for _, e := range must(recorder.Exchanges(ctx)) {
		seen = append(seen, fmt.Sprintf("%s %s %s [%s] %d %.15s", e.Method, strings.TrimPrefix(e.URL, address), e.RequestBody, e.RequestHeader.Get("Cookie"),
			e.Status, e.Body))
	}
	if want := []string{
		"GET /  [] 200 <title>Desk</ti", `POST /api ada [] 200 {"token":"abc"}`, "GET /moved  [sid=1] 302 ", "GET /home  [sid=1] 200 <h1>sid=1</h1>",
	}; !slices.Equal(seen, want) {
		t.Errorf("recorded %q, want %q", seen, want)
	}
	outcome, err := session.Run(ctx, newJob(t, address+"/home", `document.querySelector("h1").textContent`))
	result{outcome, err}.wantData(t, `"sid=1"`)
}

func TestSessionOutlivesFailedCalls(t *testing.T) {
	t.Parallel()
	address, posts := newDesk(t)
	work := newJob(t, address, "")
	work.Repeat = true
	ctx, session := t.Context(), open(t, work, browser.SessionOptions{})
	briefly := func() context.Context {
		brief, cancel := context.WithTimeout(ctx, 200*time.Millisecond)
		t.Cleanup(cancel)
		return brief
	}
	if _, err := session.Navigate(briefly(), "/hang"); fault.CodeOf(err) != fault.Timeout {
		t.Errorf("a page that hangs: %v", err)
	}
	if _, err := session.Evaluate(briefly(), "(() => { for (;;); })()"); fault.CodeOf(err) != fault.Timeout {
		t.Errorf("an endless script: %v", err)
	}
	if shown, err := session.Navigate(ctx, "/missing"); !shown || fault.CodeOf(err) != fault.HTTP {
		t.Errorf("a missing page: %v, %v", shown, err)
	}
	must(session.Do(ctx, template.Step{Type: template.Navigate, URL: "/"}, template.Step{Type: template.Click, Selectors: []string{"button"}}))
	if title := must(session.Evaluate(ctx, "document.title")); string(title) != `"refused"` || posts.Load() != 0 {
		t.Errorf("title %s after %d writes", title, posts.Load())
	}
}

func TestIdleSessionCloses(t *testing.T) {
	t.Parallel()
	session := must(pool().Open(t.Context(), newJob(t, "http://127.0.0.1/", ""), browser.SessionOptions{Idle: 500 * time.Millisecond}))
	<-session.Done()
	if _, err := session.Evaluate(t.Context(), "1"); err == nil || !strings.Contains(err.Error(), "not used") {
		t.Errorf("got %v", err)
	}
}
