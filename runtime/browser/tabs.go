package browser

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/mxschmitt/playwright-go"
	"golang.org/x/sync/errgroup"

	"apimemcp/runtime/browser/backend"
	"apimemcp/runtime/browser/pw"
)

// playwright and page are for steps and sessions, which Playwright always drives.
func (t *tab) playwright() *pw.Context { return t.context.(*pw.Context) }

func (t *tab) page() playwright.Page { return t.front().(*pw.Page).Native }

// tabs follows the pages that steps open and leave.
type tabs struct {
	owner    *tab
	attached map[playwright.Page]*pw.Page
	// judged is the response that was last given a verdict in each page.
	judged map[backend.Page]*backend.Response

	mu    sync.Mutex
	count navigations
	// announced is when each tab that Playwright has yet to report was asked for.
	announced []time.Time
}

// navigations counts changes of address. A tab that opens or closes is one of a page.
type navigations struct {
	ofPages, ofFrames, tabs int
}

func followTabs(owner *tab) *tabs {
	t := &tabs{owner: owner, attached: map[playwright.Page]*pw.Page{}, judged: map[backend.Page]*backend.Response{}}
	native := owner.playwright().Native
	native.OnFrameNavigated(func(frame playwright.Frame) {
		t.note(func() {
			if frame.ParentFrame() == nil {
				t.count.ofPages++
			} else {
				t.count.ofFrames++
			}
		})
	})
	native.OnPageClose(func(playwright.Page) { t.note(func() { t.count.ofPages++ }) })
	native.OnPage(func(playwright.Page) {
		t.note(func() {
			t.count.ofPages++
			t.count.tabs++
			t.announced = t.announced[min(1, len(t.announced)):]
		})
	})
	return t
}

// start must have returned before the first step.
func (t *tabs) start() error {
	var both errgroup.Group
	both.Go(t.guardNewTabs)
	both.Go(func() error { return t.adopt(t.owner.context.Page().(*pw.Page)) })
	return both.Wait()
}

// guardNewTabs refuses link-local addresses in the whole browser for as long as the tab lives,
// since a new tab sends its first request before we can attach to it.
func (t *tabs) guardNewTabs() error {
	guard, err := t.owner.chromium.browser.(pw.Browser).NewBrowserCDPSession()
	if err != nil {
		return err
	}
	context.AfterFunc(t.owner.alive, func() { _ = guard.Detach() })
	return pw.Screen(guard, func() backend.Rules { return backend.Rules{} })
}

func (t *tabs) note(change func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change()
}

// adopt listens for new tabs, which Playwright reports only once their server has answered.
func (t *tabs) adopt(opened *pw.Page) error {
	t.attached[opened.Native] = opened
	opened.On("Page.windowOpen", func(map[string]any) { t.note(func() { t.announced = append(t.announced, time.Now()) }) })
	_, err := opened.Send("Page.enable", nil)
	return err
}

func (t *tabs) navigations() navigations {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.count
}

// opening reports whether a tab is on its way. One that turns out to be a download never comes.
func (t *tabs) opening() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.announced = slices.DeleteFunc(t.announced, func(at time.Time) bool { return time.Since(at) > maxPatience })
	return len(t.announced) > 0
}

// bringToFront reports whether the tab with this number, or else the newest, is there to be used.
func (t *tabs) bringToFront(number *int) (bool, error) {
	if number == nil && t.opening() {
		return false, nil
	}
	pages := t.owner.playwright().Opened()
	if number != nil {
		pages = pages[min(*number, len(pages)):min(*number+1, len(pages))]
	}
	if pages = slices.DeleteFunc(pages, playwright.Page.IsClosed); len(pages) == 0 {
		return false, nil
	}
	page := pages[len(pages)-1]
	var err error
	if t.attached[page] == nil {
		var adopted *pw.Page
		if adopted, err = t.owner.playwright().Attach(page); err == nil {
			err = t.adopt(adopted)
		}
	}
	if err == nil && t.owner.inFront.Swap(t.attached[page]) != t.attached[page] && t.owner.chromium.windowed {
		err = page.BringToFront()
	}
	if err != nil && t.owner.chromium.answers() && page.IsClosed() {
		return false, nil
	}
	return err == nil, err
}

// closedItself reports whether err comes from a later tab that has closed, as a sign-in popup does.
func (t *tabs) closedItself(err error) bool {
	return err != nil && t.owner.front() != t.owner.context.Page() && (errors.Is(err, playwright.ErrTargetClosed) || t.owner.page().IsClosed())
}
