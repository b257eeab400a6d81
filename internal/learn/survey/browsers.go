package survey

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/mxschmitt/playwright-go"

	"apimemcp/runtime/crawl"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
)

// Target is a site, and the way to open browsers on it.
type Target struct {
	Site *crawl.Site
	// Open makes a browser, which must send only GET and HEAD.
	Open func(context.Context) (*engine.Session, error)
	// Ending, if not nil, is given the first browser before it is closed.
	Ending func(*engine.Session)
	// AtOnce is the most browsers that may be at the site together.
	AtOnce   int
	SignedIn bool
}

// browsers are those of one walk. Most of a page's time is waiting, which several can do side by side.
type browsers struct {
	Target
	all []*Browser
	// showing has the browser of each address in this round.
	showing map[string]*Browser
	// recognised is set once the site has stored something in a browser, which is then the first.
	recognised bool
}

func openBrowsers(ctx context.Context, target Target) (*browsers, error) {
	first, err := target.open(ctx)
	return &browsers{Target: target, all: []*Browser{first}}, err
}

func (t Target) open(ctx context.Context) (*Browser, error) {
	session, err := t.Open(ctx)
	if err != nil {
		return nil, err
	}
	opened, err := NewBrowser(ctx, session)
	if err == nil {
		err = session.WithPage(ctx, func(_ context.Context, page playwright.Page) error {
			return opened.traffic.Attach(session.Session, page)
		})
	}
	return opened, err
}

func (b *browsers) close() {
	if b.Ending != nil {
		b.Ending(b.all[0].Session)
	}
	for _, session := range b.all {
		session.Close()
	}
}

// replace opens another browser in the place of one that a page has brought down, or may still hold up.
func (b *browsers) replace(ctx context.Context, session *Browser, cause error) error {
	at := slices.Index(b.all, session)
	isHeldUp := ctx.Err() == nil && (errors.Is(cause, context.DeadlineExceeded) || fault.CodeOf(cause) == fault.Timeout)
	if (session.Err() == nil && !isHeldUp) || at < 0 {
		return nil
	}
	another, err := b.open(ctx)
	if err == nil {
		session.Close()
		b.all[at] = another
	}
	return err
}

// upTo returns so many browsers, or fewer if no more are allowed or to be had.
func (b *browsers) upTo(ctx context.Context, wanted int) []*Browser {
	const timeout = 4 * time.Second
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if b.Site.Delay() > 0 {
		wanted = 1
	}
	for len(b.all) < min(wanted, b.AtOnce) {
		if another, err := b.open(ctx); err == nil {
			b.all = append(b.all, another)
		} else {
			b.AtOnce = len(b.all)
		}
	}
	return b.all[:min(wanted, len(b.all))]
}

// round gives browsers to the first of some links, and says how many. A site that recognises its
// visitor may show what they saw before, so it gets one visitor who takes the pages in order.
func (b *browsers) round(ctx context.Context, links []crawl.Found) int {
	wanted := len(links)
	if b.isRecognised(ctx) {
		wanted = 1
	}
	b.showing = map[string]*Browser{}
	for i, session := range b.upTo(ctx, wanted) {
		b.showing[links[i].URL.String()] = session
	}
	return len(b.showing)
}

func (b *browsers) isRecognised(ctx context.Context) bool {
	for i := 0; i < len(b.showing) && b.AtOnce > 1 && !b.recognised; i++ {
		if state, err := b.all[i].State(ctx); err != nil || !state.Empty() {
			b.all[0], b.all[i], b.recognised = b.all[i], b.all[0], true
		}
	}
	return b.recognised
}
