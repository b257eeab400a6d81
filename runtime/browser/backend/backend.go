// Package backend is what a run needs of whatever drives Chromium. Package devtools speaks to it
// directly, and package pw goes through Playwright.
package backend

import (
	"context"
	"time"

	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// Browser is one Chromium process.
type Browser interface {
	// NewContext makes a context with one blank page, in whose documents the agent is installed.
	// The access gives its proxy, its HTTP login and its storage.
	NewContext(web.Access, Observer) (Context, error)
	Version() string
	// Ping returns once the browser has answered.
	Ping() error
}

// Context is a browser context as one run or session has it.
type Context interface {
	// Page is the one that the context was made with.
	Page() Page
	AddInitScript(source string) error
	// Enforce replaces the rules for requests.
	Enforce(Rules) error
	OnConsole(func(line string)) error
	SetCookies([]web.Cookie) error
	// State returns all cookies, and the storage of the pages that are open.
	State(context.Context) (web.State, error)
	Close()
}

// Page is what a person would call a tab.
type Page interface {
	// ID tells the page from others. See Request.IsIn.
	ID() any
	URL() string
	// Send makes a DevTools call. Unlike Playwright's evaluate, Runtime.evaluate does not go through
	// the page's eval, and needs no helper script injected into each document.
	Send(method string, params map[string]any) (any, error)
	// GoTo returns once the page, or one that it put in its own place, is parsed.
	GoTo(address string) error
	// WaitForLoad reports whether the page reached Load or NetworkIdle within the limit. Zero means no limit.
	WaitForLoad(state template.Wait, limit time.Duration) (bool, error)
	// WaitFor returns once an element matches.
	WaitFor(selector string) error
	// EvaluateAll calls a JavaScript function with the elements that match.
	EvaluateAll(selector, function string) (any, error)
}

// Observer hears what a context's pages do on their own. All its methods are called on one
// goroutine, so they must only take notes.
type Observer interface {
	Sent(*Request)
	Answered(*Response)
	// Ended gives Chromium's name for a failure, such as net::ERR_ABORTED, or "".
	Ended(request *Request, failure string)
	// Dialog says how to answer one. Nil leaves it open.
	Dialog(kind, message, suggestion string) *Answer
	// Lost says that the context is of no more use, with ErrCrashed, ErrClosed or ErrStale.
	Lost(cause error)
}

// Answer is to a dialog.
type Answer struct {
	Accept bool
	Text   string
}
