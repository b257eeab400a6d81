package reader

import (
	"context"
	"sync"
	"time"

	"apimemcp/internal/read/markup"
	"apimemcp/internal/read/messages"
	"apimemcp/runtime/web"
)

// maxFrames limits those that are loaded for one call, at any depth.
const maxFrames = 10

// loadFrames gets the frames whose content a page does not hold. Those from other origins are
// mostly advertisements and players, so they are read only if the page says little itself.
func (f *fetch) loadFrames(ctx context.Context, outer *page, room *int) {
	tree, _ := outer.tree()
	here, err := web.ParseURL(outer.URL)
	if tree == nil || err != nil {
		return
	}
	// A slow frame must leave the time to give the rest.
	deadline, _ := ctx.Deadline()
	ctx, cancel := context.WithTimeout(ctx, time.Until(deadline)/2)
	defer cancel()
	isBrief := sync.OnceValue(func() bool { return tree.Survey().IsBrief() })
	outer.frames = map[string]*page{}
	for _, frame := range tree.Frames() {
		if _, tried := outer.frames[frame.URL.String()]; tried || (web.Origin(frame.URL) != web.Origin(here) && !isBrief()) {
			continue
		}
		if *room--; *room < 0 {
			break
		}
		inner := f.within(frame, outer)
		loaded, err := inner.load(ctx)
		if outer.frames[frame.URL.String()] = nil; err != nil {
			f.warn("fetch.frameFailed", messages.Values{"URL": web.Show(frame.URL), "Cause": err})
		} else if loaded.kind == htmlKind {
			outer.frames[frame.URL.String()] = loaded
			inner.loadFrames(ctx, loaded, room)
		}
		f.content.Warnings = append(f.content.Warnings, inner.content.Warnings...)
	}
	outer.embedFrames(tree)
}

// within is the fetch of a frame. It starts with a plain request, which the network policy judges as one that its page made.
func (f *fetch) within(frame markup.Frame, outer *page) *fetch {
	inner := &fetch{Request: f.Request, Caller: f.Caller, target: frame.URL, access: f.access, trail: outer.trail}
	inner.Browser, inner.Scroll, inner.Selector = false, false, ""
	if web.Origin(frame.URL) == web.Origin(f.target) {
		inner.header = f.header
	}
	return inner
}

// embedFrames puts the frames that were loaded into a tree of the page.
func (p *page) embedFrames(tree *markup.Page) {
	if len(p.frames) == 0 {
		return
	}
	embedded := map[*page]bool{}
	for _, frame := range tree.Frames() {
		if inner := p.frames[frame.URL.String()]; inner != nil && !embedded[inner] {
			embedded[inner] = true
			if content, err := inner.parse(); err == nil {
				frame.Fill(content)
			}
		}
	}
}
