package survey

import (
	"context"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"apimemcp/compiler/site"
	"apimemcp/runtime/template"
)

const maxClicks = 24

// click leads to what loading a link does not: a form in a dialog, or the page of a row that a script opens.
type click struct {
	// page is an index.
	page int
	// opener is nil for a row, and for a link that is yet to be described.
	opener *site.Button
	link   string
	// row is the selector of a row or a menu's entry.
	row string
}

// planClicks notes those of a page that is about to be added. Forms that a script builds may differ from thing to thing.
func (w *walker) planClicks(read *reading) {
	planned := []click{}
	isLinked := func(title string) bool {
		return slices.ContainsFunc(read.Anchors, func(anchor site.Anchor) bool { return strings.Contains(anchor.Text, title[:min(len(title), 40)]) })
	}
	texts := slices.DeleteFunc(read.Entries, func(text string) bool { return template.IsCommand(text, 6) || w.isAside(text) })
	if len(read.rows) > 0 && (read.List == nil || read.List.Links == nil) && !isLinked(read.rows[0]) {
		texts = append([]string{read.rows[0]}, texts...)
	}
	for _, text := range texts {
		if read.Scripted {
			planned = append(planned, click{page: len(w.Pages), row: "text=" + strconv.Quote(text) + " >> visible=true"})
		}
	}
	for i := range read.Openers {
		if !w.isAside(w.Things.Route(read.shown.URL)) {
			planned = append(planned, click{page: len(w.Pages), opener: &read.Openers[i]})
		}
	}
	for _, c := range planned {
		if !slices.ContainsFunc(w.clicks, func(other click) bool {
			isSame := c.row != "" && other.row == c.row
			return isSame || (c.opener != nil && other.opener != nil && other.opener.Text == c.opener.Text && (!read.Scripted || read.rows == nil))
		}) {
			w.clicks = append(w.clicks, c)
		}
	}
}

// planLinks finds, for each route that answers with a piece of a page, a page that shows a link to it. There a script puts the piece in a dialog.
func (w *walker) planLinks() (planned []click) {
	for _, route := range w.pieces {
		best, bestCount := click{}, 0
		for page, anchors := range w.anchors {
			links := slices.DeleteFunc(slices.Clone(anchors), func(anchor site.Anchor) bool { return !anchor.IsShown || w.Things.Route(anchor.URL) != route })
			if len(links) == 0 || !w.Things.IsAbout(links[0].URL, w.Pages[page].URL) {
				continue
			}
			// A thing's own page has links to the most pieces.
			if count := len(anchors); best.link == "" || (w.Things.EndsInThing(w.Pages[page].URL) && count > bestCount) {
				best, bestCount = click{page: page, link: links[0].URL}, count
			}
		}
		if best.link != "" {
			planned = append(planned, best)
		}
	}
	return planned
}

// tryClicks also makes those of the pages that they lead to.
func (w *walker) tryClicks(ctx context.Context) {
	w.clicks = append(w.planLinks(), w.clicks...)
	for i := 0; i < min(len(w.clicks), maxClicks) && ctx.Err() == nil; i++ {
		if _, err := w.all[0].load(ctx, w.addresses[w.clicks[i].page]); err == nil && !w.all[0].hasSocket.Load() {
			w.tryClick(ctx, w.all[0], w.clicks[i])
		}
	}
}

// tryClick adds the page to which a click leads, or the forms that it shows. A click that fails shows nothing.
func (w *walker) tryClick(ctx context.Context, b *Browser, c click) {
	step := template.Step{Type: template.Click, TimeoutMs: patienceMs}
	if c.link != "" && (call(ctx, b.Session, "readLink", c.link, &c.opener) != nil || c.opener == nil) {
		return
	}
	if c.opener != nil {
		step.Selectors = c.opener.Selectors.Texts()
	} else {
		step.Selectors = []string{c.row}
		_, _ = b.Do(ctx, template.Step{Type: template.Hover, Selectors: step.Selectors, TimeoutMs: patienceMs})
		const opensRow = `(title) => getComputedStyle(title).cursor === "pointer" && !title.closest("label, form")`
		if opens, _ := b.EvaluateOn(ctx, c.row, opensRow); string(opens) != "true" {
			return
		}
	}
	before := b.Page().URL
	if _, err := b.Do(ctx, step); err != nil || b.Settle(ctx) != nil {
		return
	}
	read, err := w.read(ctx, b)
	landed, unparsed := url.Parse(read.shown.URL)
	switch {
	case err != nil || unparsed != nil || landed.Host != w.addresses[c.page].Host:
	case w.Things.Route(read.shown.URL) != w.Things.Route(before):
		// The list may still be there, behind the row's panel.
		if c.opener == nil && len(read.rows) > 0 && strings.Contains(c.row, strconv.Quote(read.rows[0])) {
			read.List, read.Details, read.rows = nil, nil, nil
		}
		isNew := !slices.ContainsFunc(w.Pages, func(page site.Page) bool { return w.Things.Route(page.URL) == w.Things.Route(read.shown.URL) })
		if isNew || slices.ContainsFunc(read.Forms, func(seen seenForm) bool { return seen.Purpose == "" && !slices.Contains(w.known, seen.Key) }) {
			read.IsNear = true
			w.add(landed, read)
		}
	case c.opener != nil:
		for _, seen := range read.Forms {
			id := w.formIDs[w.keyOf(seen, w.addresses[c.page], read)]
			isNew := !slices.ContainsFunc(w.Pages[c.page].Forms, func(form site.Form) bool { return form.ID == id })
			if isNew && (seen.Purpose == "" || strings.HasPrefix(strings.ToLower(c.opener.Text), string(seen.Purpose))) {
				seen.Opener, seen.Everywhere, seen.OpenedBy = c.opener, false, c.link
				w.addForm(c.page, seen, read)
			}
		}
	}
}
