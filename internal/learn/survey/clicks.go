package survey

import (
	"context"
	"net/url"
	"slices"
	"sync/atomic"

	"github.com/mxschmitt/playwright-go"

	"apimemcp/compiler/site"
	"apimemcp/compiler/synth"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/template"
)

const maxClicks = 10

// click leads to what no link does: a form in a dialog, or the page of a row that a script opens.
type click struct {
	// page is an index.
	page    int
	address *url.URL
	// opener is nil for the first row of the page's list.
	opener *site.Button
}

// planClicks notes those of a page that is about to be added. Forms that a script builds may differ from thing to thing.
func (w *walker) planClicks(address *url.URL, read *reading) {
	planned := []click{}
	for i := range read.Openers {
		planned = append(planned, click{len(w.Pages), address, &read.Openers[i]})
	}
	if read.List != nil && read.List.Links == nil && read.Scripted {
		planned = append(planned, click{len(w.Pages), address, nil})
	}
	for _, c := range planned {
		isRepeat := slices.ContainsFunc(w.clicks, func(other click) bool {
			isSame := c.opener == nil && other.opener == nil && slices.EqualFunc(w.Pages[other.page].List.Values, read.List.Values, synth.Field.ReadsLike)
			return isSame || (c.opener != nil && other.opener != nil && other.opener.Text == c.opener.Text && (!read.Scripted || read.List == nil))
		})
		if !isRepeat && len(w.clicks) < maxClicks {
			w.clicks = append(w.clicks, c)
		}
	}
}

// tryClicks makes them in a browser that sends only GET and HEAD. A WebSocket would get past that, so a site that opens one gets no click.
func (w *walker) tryClicks(ctx context.Context) {
	session := w.all[0]
	var hasSocket atomic.Bool
	if len(w.clicks) == 0 || session.WithPage(ctx, func(_ context.Context, page playwright.Page) error {
		page.OnWebSocket(func(playwright.WebSocket) { hasSocket.Store(true) })
		return nil
	}) != nil {
		return
	}
	for _, c := range slices.Clone(w.clicks) {
		if _, err := load(ctx, session, c.address); err == nil && !hasSocket.Load() {
			w.tryClick(ctx, session, c)
		}
	}
}

// tryClick adds the page to which a click leads, or the forms that it shows. A click that fails shows nothing.
func (w *walker) tryClick(ctx context.Context, session *engine.Session, c click) {
	const patienceMs = 3000
	step := template.Step{Type: template.Click, TimeoutMs: patienceMs}
	if c.opener != nil {
		step.Selectors = c.opener.Selectors.Texts()
	} else {
		step.Selectors = []string{w.Pages[c.page].List.Selector}
		if cursor, _ := session.EvaluateOn(ctx, step.Selectors[0], "(row) => getComputedStyle(row).cursor"); string(cursor) != `"pointer"` {
			return
		}
	}
	before := session.Page().URL
	if _, err := session.Do(ctx, step); err != nil || session.Settle(ctx) != nil {
		return
	}
	read, err := w.read(ctx, session)
	landed, unparsed := url.Parse(read.shown.URL)
	switch {
	case err != nil || unparsed != nil || landed.Host != c.address.Host:
	case w.Things.Route(read.shown.URL) != w.Things.Route(before):
		// The list may still be there, behind the row's panel.
		if c.opener == nil && read.List != nil && read.List.Selector == step.Selectors[0] {
			read.List, read.Details = nil, nil
		}
		isNew := !slices.ContainsFunc(w.Pages, func(page site.Page) bool { return w.Things.Route(page.URL) == w.Things.Route(read.shown.URL) })
		if isNew || slices.ContainsFunc(read.Forms, func(seen seenForm) bool { return seen.Purpose == "" && !slices.Contains(w.known, seen.Key) }) {
			w.add(landed, read)
		}
	case c.opener != nil:
		page := &w.Pages[c.page]
		for _, seen := range read.Forms {
			if seen.Purpose == "" && !slices.Contains(w.known, seen.Key) {
				seen.Opener, seen.Everywhere = c.opener, false
				page.Forms = append(page.Forms, w.formOf(page, seen))
			}
		}
	}
}
