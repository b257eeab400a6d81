package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"golang.org/x/sync/semaphore"

	"apimemcp/runtime/browser"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/httpserve"
	"apimemcp/runtime/mcpserve"
	"apimemcp/runtime/template"
)

const (
	// sharedIdle is how long the shared browser waits for its next call.
	sharedIdle        = 30 * time.Minute
	screenshotQuality = 80
)

// sharedBrowser runs a site's tools in one browser between start_browser and stop_browser, so that
// what one signs in to holds for the next. At other times each call is on its own.
type sharedBrowser struct {
	engine *engine.Engine
	// site has the URL, cookies and proxy that the browser starts with.
	site   engine.Request
	domain string

	// turn is held from the blank page to the end of the run that starts on it.
	turn *semaphore.Weighted

	mu      sync.Mutex
	session *engine.Session
}

// shareBrowser returns nil unless there are several templates, and one of them drives a browser.
func shareBrowser(runs *engine.Engine, standing engine.Request, templates []*template.Template) *sharedBrowser {
	at := slices.IndexFunc(templates, func(t *template.Template) bool { return !t.Engine.IsBrowserless() && t.Allowlist == nil })
	if len(templates) < 2 || at < 0 {
		return nil
	}
	shared := &sharedBrowser{engine: runs, site: standing, domain: templates[at].Domain, turn: semaphore.NewWeighted(1)}
	shared.site.URL = "https://" + shared.domain
	for _, compiled := range slices.Backward(templates) {
		if known := cmp.Or(compiled.FixedTargetURL, cmp.Or(compiled.SampleURLs...)); known != "" && compiled.Domain == shared.domain {
			shared.site.URL = template.URLPrefix(known)
		}
	}
	return shared
}

func (s *sharedBrowser) current() *engine.Session {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.session
}

// run returns nil if the call is on its own.
func (s *sharedBrowser) run(ctx context.Context, compiled *template.Template, request engine.Request) *engine.Result {
	session := s.current()
	switch {
	case session == nil || compiled.Allowlist != nil:
		return nil
	case session.Err() != nil:
		// To go on without it would be to go on signed out.
		return engine.Failure(compiled.ID, request.URL,
			fault.New(fault.LoginRequired, "The shared browser has closed, and its login is gone. Call start_browser, or stop_browser."))
	case !compiled.Engine.IsBrowserless():
		request.Cookies, request.Connection = "", ""
		if s.turn.Acquire(ctx, 1) != nil {
			return engine.Failure(compiled.ID, request.URL, fault.New(fault.Cancelled, "The run was cancelled."))
		}
		defer s.turn.Release(1)
		// An address that differs only in its fragment would not be loaded.
		if err := session.Blank(ctx); err != nil {
			return engine.Failure(compiled.ID, request.URL, err)
		}
		return session.Run(ctx, compiled, request)
	}
	state, err := session.State(ctx)
	if err != nil {
		return engine.Failure(compiled.ID, request.URL, err)
	}
	if state = state.Within(compiled.Domain); !state.Empty() && (request.URL == "" || engine.IsOnSite(compiled, request.URL)) {
		cookies, _ := json.Marshal(state) // A State always encodes.
		request.Cookies, request.Connection = string(cookies), ""
	}
	return s.engine.Run(ctx, compiled, request)
}

func (s *sharedBrowser) start(ctx context.Context) (*mcp.CallToolResult, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.session == nil || s.session.Err() != nil {
		session, err := s.engine.Open(ctx, s.site, engine.SessionOptions{Domain: s.domain, SessionOptions: browser.SessionOptions{Idle: sharedIdle}})
		if err != nil {
			return nil, err
		}
		s.session = session
	}
	return mcpserve.Reply(map[string]bool{"success": true, "running": true}, false)
}

func (s *sharedBrowser) stop(context.Context) (*mcp.CallToolResult, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.session != nil {
		s.session.Close()
		s.session = nil
	}
	return mcpserve.Reply(map[string]bool{"success": true, "running": false}, false)
}

func (s *sharedBrowser) photograph(ctx context.Context) (*mcp.CallToolResult, error) {
	session := s.current()
	if session == nil {
		return nil, fault.New(fault.InvalidInput, "There is no page to show. Call start_browser, and then one of the site's tools.")
	}
	image, err := session.Screenshot(ctx, browser.Shot{Quality: screenshotQuality})
	if err != nil {
		return nil, err
	}
	reply, err := mcpserve.Reply(map[string]any{"success": true, "url": session.Location()}, false)
	if err == nil {
		mcpserve.AddImage(reply, image, "jpeg")
	}
	return reply, err
}

func (s *sharedBrowser) tools() []server.ServerTool {
	tool := func(name, description string, readOnly bool, handle func(context.Context) (*mcp.CallToolResult, error)) server.ServerTool {
		declared := mcp.NewTool(name, mcp.WithDescription(description))
		declared.Annotations = mcp.ToolAnnotation{ReadOnlyHint: &readOnly, DestructiveHint: new(false), IdempotentHint: new(true), OpenWorldHint: new(false)}
		return server.ServerTool{Tool: declared, Handler: func(ctx context.Context, _ mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			ctx, cancel := context.WithTimeout(ctx, template.MaxTimeout)
			defer cancel()
			reply, err := handle(ctx)
			if err != nil {
				return mcpserve.Reply(httpserve.NewFailure(err), true)
			}
			return reply, nil
		}}
	}
	return []server.ServerTool{
		tool("start_browser", "From now on the tools share one browser, so a login holds for those that follow. Without it each call starts afresh.", false, s.start),
		tool("stop_browser", "Close the shared browser, and forget its login.", false, s.stop),
		tool("take_screenshot", "See the page that the last tool left in the shared browser.", true, s.photograph),
	}
}
