package browser

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/mxschmitt/playwright-go"

	"apimemcp/runtime/browser/pw"
	"apimemcp/runtime/template"
)

const (
	maxWarnings  = 10
	maxDataCalls = 100
)

// events is what a run's pages did on their own. Playwright reports it on its one dispatch
// goroutine, so handlers only take notes.
type events struct {
	mu sync.Mutex
	// pages are in the order they opened.
	pages []playwright.Page
	// hops are the responses of all main frames, redirects included.
	hops      []hop
	dataCalls []playwright.Response
	warnings  []string
	// expected is how the current step wants dialogs answered, or nil.
	expected *expectedDialog
	// attended is set while a person is at the window.
	attended atomic.Bool
}

type hop struct {
	playwright.Response
	// page is nil until Playwright has announced a new one, which is after its first response.
	page playwright.Page
}

func (h *hop) findPage() {
	if frame := h.Request().Frame(); frame != nil {
		h.page = frame.Page()
	}
}

type expectedDialog struct {
	step *template.Step
	seen atomic.Bool
}

func watch(browserContext playwright.BrowserContext) *events {
	seen := &events{}
	browserContext.OnPage(func(page playwright.Page) {
		seen.mu.Lock()
		defer seen.mu.Unlock()
		seen.pages = append(seen.pages, page)
		for i := range seen.hops {
			seen.hops[i].findPage()
		}
	})
	browserContext.OnResponse(func(response playwright.Response) {
		request := response.Request()
		seen.mu.Lock()
		defer seen.mu.Unlock()
		switch {
		case pw.LoadsPage(request):
			latest := hop{Response: response}
			latest.findPage()
			seen.hops = append(seen.hops, latest)
		case pw.IsDataCall(request) && len(seen.dataCalls) < maxDataCalls:
			seen.dataCalls = append(seen.dataCalls, response)
		}
	})
	browserContext.OnDialog(seen.answer)
	return seen
}

// answer agrees to nothing on the user's behalf unless a step says so, except to leave the page.
func (e *events) answer(dialog playwright.Dialog) {
	e.mu.Lock()
	expected := e.expected
	e.mu.Unlock()
	accept, text := dialog.Type() == "alert" || dialog.Type() == "beforeunload", dialog.DefaultValue()
	switch {
	case expected != nil:
		accept, text = expected.step.Dialog == "accept", cmp.Or(expected.step.DialogText, text)
		defer expected.seen.Store(true)
	case e.attended.Load():
		return
	case accept:
		e.warn("The page's %s dialog was accepted: %.200q", dialog.Type(), dialog.Message())
	default:
		e.warn("The page's %s dialog was dismissed: %.200q", dialog.Type(), dialog.Message())
	}
	if accept {
		_ = dialog.Accept(text)
	} else {
		_ = dialog.Dismiss()
	}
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

func (e *events) snapshot() (hops []hop, dataCalls []playwright.Response) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.hops), slices.Clone(e.dataCalls)
}

// takeWarnings returns the warnings, and forgets them.
func (e *events) takeWarnings() (warnings []string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	warnings, e.warnings = e.warnings, nil
	return warnings
}

// keepFirstPage returns the others, after which tabs are numbered afresh.
func (e *events) keepFirstPage() (others []playwright.Page) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.pages, others = e.pages[:1:1], e.pages[1:]
	return others
}

func (e *events) openedPages() []playwright.Page {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.pages)
}

// lastHop is the latest response of the page's main frame, or nil.
func (e *events) lastHop(page playwright.Page) playwright.Response {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, hop := range slices.Backward(e.hops) {
		if hop.page == page {
			return hop.Response
		}
	}
	return nil
}
