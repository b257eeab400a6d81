package browser

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"apimemcp/runtime/browser/backend"
	"apimemcp/runtime/browser/pw"
	"apimemcp/runtime/web"
)

// errNavigated means that the document went away while it was being asked.
var errNavigated = errors.New("the page navigated")

// tab is a context that holds nothing of any run, with one page and those that it opens. It serves one run or one session.
type tab struct {
	*events
	chromium *chromium
	context  backend.Context
	// inFront has the backend.Page that the run is working in.
	inFront atomic.Value
	// rules are those in force.
	rules backend.Rules
	// warm is set if the context may serve further runs.
	warm *warmth
	// free gives back its place in the pool.
	free func()
}

func newTab(owner *chromium, open func(backend.Observer) (backend.Context, error)) (_ *tab, err error) {
	opened := &tab{events: newEvents(), chromium: owner}
	if opened.context, err = open(opened.events); err != nil {
		return nil, err
	}
	opened.inFront.Store(opened.context.Page())
	return opened, nil
}

func (t *tab) front() backend.Page {
	return t.inFront.Load().(backend.Page)
}

// lastHop is the latest response of the main frame in front, or nil.
func (t *tab) lastHop() *backend.Response {
	return t.lastHopIn(t.front())
}

func (t *tab) close() {
	defer t.end(backend.ErrClosed)
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	_, _ = pw.Await(ctx, func() (any, error) {
		t.context.Close()
		return nil, nil
	})
}

// refresh passes on what the site changed since the tab was given the login as before. A run
// that failed or was cancelled may have used up a token too, so this has a deadline of its own.
func (t *tab) refresh(kept *web.Kept, before web.State) {
	ctx, cancel := context.WithTimeout(t.chromium.alive, probeTimeout)
	defer cancel()
	if after, err := t.context.State(ctx); err == nil {
		kept.Refresh(before, after)
	}
}
