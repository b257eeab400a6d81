package devtools

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"apimemcp/runtime/browser/backend"
	"apimemcp/runtime/script"
	"apimemcp/runtime/template"
)

const (
	blank = "about:blank"
	// networkQuiet is how long an idle network has had no request.
	networkQuiet = 500 * time.Millisecond
)

//go:embed select.js
var selectAll string

// visitedPage is the context's page, for as long as ctx lasts.
type visitedPage struct {
	ctx    context.Context
	visit  *Visit
	target *attachedTarget
}

func (t *attachedTarget) onPage(m *message) {
	when(m, page.FrameNavigated, func(e *page.EventFrameNavigated) {
		if t.isMainFrame(e.Frame.ID) {
			t.url, t.parsed, t.loaded = e.Frame.URL+e.Frame.URLFragment, false, false
			t.documents++
		}
	})
	when(m, page.NavigatedWithinDocument, func(e *page.EventNavigatedWithinDocument) {
		if t.isMainFrame(e.FrameID) {
			t.url = e.URL
		}
	})
	t.parsed = t.parsed || m.Method == page.DomContentEventFired.Method
	t.loaded = t.loaded || m.Method == page.LoadEventFired.Method
	// A page that stops itself fires neither event.
	when(m, page.FrameStoppedLoading, func(e *page.EventFrameStoppedLoading) {
		if t.isMainFrame(e.FrameID) {
			t.parsed, t.loaded = true, true
		}
	})
}

func (p *visitedPage) ID() any { return p.target }

func (p *visitedPage) URL() string {
	p.visit.mu.Lock()
	defer p.visit.mu.Unlock()
	return p.target.url
}

func (p *visitedPage) Send(method string, params map[string]any) (result any, err error) {
	if params == nil {
		params = map[string]any{}
	}
	err = p.target.start(p.ctx, method, params)(&result)
	return result, err
}

func (p *visitedPage) GoTo(address string) error {
	var before int
	p.visit.change(func() {
		before = p.target.documents
		if v := p.visit; !v.offline && v.uses.page == "" {
			v.uses.page = address
			v.checkAhead(false)
		}
	})
	began, err := call(p.ctx, p.target.session, page.Navigate, page.NavigateParams{URL: address})
	switch {
	case err != nil:
		return err
	case began.IsDownload:
		return backend.ErrDownload
	case began.ErrorText != "":
		return errors.New(began.ErrorText)
	case began.LoaderID == "":
		// Only the fragment changed.
		return nil
	}
	return p.visit.await(p.ctx, func() bool { return p.target.documents > before && p.target.parsed })
}

func (p *visitedPage) WaitForLoad(state template.Wait, limit time.Duration) (bool, error) {
	ctx := p.ctx
	if limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, limit)
		defer cancel()
	}
	var err error
	if state == template.NetworkIdle {
		err = p.visit.awaitIdle(ctx)
	} else {
		err = p.visit.await(ctx, func() bool { return p.target.loaded })
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return false, nil
	}
	return err == nil, err
}

func (p *visitedPage) WaitFor(selector string) error {
	for {
		found, err := p.evaluate(fmt.Sprintf("%s.until(() => (%s)(%s, true).length > 0, 1000)", script.Agent, selectAll, quote(selector)))
		if found == true || (err != nil && !backend.IsNavigation(err)) {
			return err
		}
	}
}

func (p *visitedPage) EvaluateAll(selector, function string) (any, error) {
	return p.evaluate(fmt.Sprintf("(%s)((%s)(%s))", function, selectAll, quote(selector)))
}

func (p *visitedPage) evaluate(expression string) (value any, err error) {
	params := runtime.EvaluateParams{Expression: expression, AwaitPromise: new(true), ReturnByValue: new(true)}
	reply, err := call(p.ctx, p.target.session, runtime.Evaluate, params)
	if err != nil {
		return nil, err
	}
	if thrown := reply.ExceptionDetails; thrown != nil && thrown.Exception != nil {
		return nil, errors.New(thrown.Exception.Description)
	} else if thrown != nil {
		return nil, errors.New(thrown.Text)
	}
	decode([]byte(reply.Result.Value), &value)
	return value, nil
}

func quote(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

var (
	// literals are the parts of a selector in which anything may stand.
	literals = regexp.MustCompile(`\\.|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'`)
	xpath    = regexp.MustCompile(`^(xpath=|\(*//|\.\.)`)
	// playwrightOnly matches its other engines, a leading combinator and its own pseudo-classes.
	playwrightOnly = regexp.MustCompile(`^([\w:*-]+\s*=|[">+~])|(?i):(has-text|text(-is|-matches)?|visible|light|nth-match|above|below|near|(left|right)-of)\b`)
)

// CanMatch reports whether a selector in Playwright's syntax is only CSS or XPath.
func CanMatch(selector string) bool {
	bare := strings.TrimPrefix(strings.TrimSpace(literals.ReplaceAllString(selector, `""`)), "css=")
	return !strings.Contains(bare, ">>") && (xpath.MatchString(bare) || !playwrightOnly.MatchString(bare))
}
