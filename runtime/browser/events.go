package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"apimemcp/runtime/browser/backend"
	"apimemcp/runtime/chrome"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

const (
	maxWarnings  = 10
	maxDataCalls = 100
)

// events is a backend.Observer, and has what a run's pages did on their own.
type events struct {
	// alive ends, with the reason, when a page that we use crashes or the first one closes.
	alive    context.Context
	end      context.CancelCauseFunc
	requests *requestLog
	// attended is set while a person is at the window.
	attended atomic.Bool

	mu sync.Mutex
	// loads are the requests of all main frames, redirects included, and hops are their responses.
	loads         []*backend.Request
	hops, replies []*backend.Response
	warnings      []string
	// expected is how the current step wants dialogs answered, or nil.
	expected *expectedDialog
}

type expectedDialog struct {
	step *template.Step
	seen atomic.Bool
}

func newEvents() *events {
	e := &events{requests: &requestLog{pending: map[*backend.Request]*loggedRequest{}}}
	e.alive, e.end = context.WithCancelCause(context.Background())
	return e
}

func (e *events) Sent(request *backend.Request) {
	if e.requests.begin(request); request.LoadsPage() {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.loads = append(e.loads, request)
	}
}

func (e *events) Answered(response *backend.Response) {
	e.requests.answer(response)
	e.mu.Lock()
	defer e.mu.Unlock()
	if response.LoadsPage() {
		e.hops = append(e.hops, response)
	} else if response.IsDataCall() && len(e.replies) < maxDataCalls {
		e.replies = append(e.replies, response)
	}
}

func (e *events) Ended(request *backend.Request, failure string) {
	failure = backend.NetError(failure)
	e.requests.end(request, failure)
	// Chromium would never finish parsing a page that breaks off in its body.
	if request.LoadsPage() && !e.attended.Load() && slices.Contains(chrome.CutBodyErrors, failure) {
		e.end(web.LoadError(request.URL, errors.New(failure)))
	}
}

func (e *events) Lost(cause error) { e.end(cause) }

// Dialog agrees to nothing on the user's behalf unless a step says so, except to leave the page.
func (e *events) Dialog(kind, message, suggestion string) *backend.Answer {
	e.mu.Lock()
	expected := e.expected
	e.mu.Unlock()
	answer := &backend.Answer{Accept: kind == "alert" || kind == "beforeunload", Text: suggestion}
	switch {
	case expected != nil:
		answer.Accept, answer.Text = expected.step.Dialog == "accept", cmp.Or(expected.step.DialogText, suggestion)
		expected.seen.Store(true)
	case e.attended.Load():
		return nil
	case answer.Accept:
		e.warn("The page's %s dialog was accepted: %.200q", kind, message)
	default:
		e.warn("The page's %s dialog was dismissed: %.200q", kind, message)
	}
	return answer
}

func (e *events) expect(dialog *expectedDialog) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.expected = dialog
}

func (e *events) warn(format string, args ...any) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if warning := fmt.Sprintf(format, args...); len(e.warnings) < maxWarnings && !slices.Contains(e.warnings, warning) {
		e.warnings = append(e.warnings, warning)
	}
}

func (e *events) snapshot() (hops, replies []*backend.Response) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.hops), slices.Clone(e.replies)
}

// takeWarnings returns the warnings, and forgets them.
func (e *events) takeWarnings() (warnings []string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	warnings, e.warnings = e.warnings, nil
	return warnings
}

// lastHopIn is the latest response of the page's main frame, or nil.
func (e *events) lastHopIn(page backend.Page) *backend.Response {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, hop := range slices.Backward(e.hops) {
		if hop.IsIn(page) {
			return hop
		}
	}
	return nil
}

// destinationsOf lists the hosts to which a page has been sent. Unlike hops they include those that never answered.
func (e *events) destinationsOf(page backend.Page) (hosts []string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, request := range e.loads {
		if target, err := web.ParseURL(request.URL); err == nil && request.IsIn(page) {
			hosts = append(hosts, target.Hostname())
		}
	}
	return hosts
}
