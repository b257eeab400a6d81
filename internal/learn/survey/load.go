package survey

import (
	"context"
	"net/url"

	"apimemcp/runtime/crawl"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
)

// awaitStart gives an application a while to replace its splash screen, behind which it may be too busy to seem so.
const awaitStart = `(async () => {
  const isBlank = () => document.querySelector("script[src]") && !document.querySelector("a[href], input, button") &&
    (document.body?.innerText.trim().length ?? 0) < 40;
  for (let turn = 0; turn < 80 && isBlank(); turn++) await new Promise((resume) => setTimeout(resume, 100));
})()`

// load forgets the calls of the page before.
func (b *Browser) load(ctx context.Context, target *url.URL) (*crawl.Page, error) {
	b.calls(ctx)
	return load(ctx, b.Session, target)
}

// load takes a sign-in form as a page, whatever its status.
func load(ctx context.Context, session *engine.Session, target *url.URL) (*crawl.Page, error) {
	// An application that is given only another fragment may keep a part of what it showed.
	if target.Fragment != "" {
		if err := session.Blank(ctx); err != nil {
			return nil, err
		}
	}
	shown, err := session.Navigate(ctx, target.String())
	if err == nil {
		_, _ = session.Evaluate(ctx, awaitStart) // What is wrong with the page shows next.
	}
	if code := fault.CodeOf(err); shown && (code == fault.LoginRequired || code == fault.HTTP) {
		if asks, _ := session.Evaluate(ctx, asksForLogin); string(asks) == "true" && session.Page().Status <= 403 {
			err = nil
		}
	}
	if err != nil {
		return nil, crawl.Failure(session, err)
	}
	return crawl.Shown(ctx, session, target)
}
