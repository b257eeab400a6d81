package reader

import (
	"context"
	"html"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"apimemcp/internal/read/document"
	"apimemcp/internal/read/markup"
	"apimemcp/internal/read/messages"
	"apimemcp/runtime/web"
)

// maxFrames limits those that are loaded for one call, at any depth.
const maxFrames = 10

// loadFrames gets the frames whose content a page does not hold. One from another origin that looks incidental is read only if the page says little itself.
func (f *fetch) loadFrames(ctx context.Context, outer *page, begun *atomic.Int32) {
	tree, _ := outer.tree()
	if tree == nil {
		return
	}
	// A slow frame must leave the time to give the rest.
	deadline, _ := ctx.Deadline()
	ctx, cancel := context.WithTimeout(ctx, time.Until(deadline)/2)
	defer cancel()
	isBrief := sync.OnceValue(func() bool { return tree.Survey().IsBrief() })
	var inners []*fetch
	tried := map[string]bool{}
	for _, frame := range tree.Frames() {
		isForeign := web.Origin(frame.URL) != outer.origin()
		if tried[frame.URL.String()] || !outer.permits(frame.URL, "frame-src", "child-src") || (isForeign && frame.IsIncidental() && !isBrief()) {
			continue
		}
		if tried[frame.URL.String()] = true; begun.Add(1) > maxFrames {
			f.warn("fetch.manyFrames", messages.Values{"Limit": maxFrames})
			break
		}
		inners = append(inners, f.within(frame, outer))
	}
	var loading sync.WaitGroup
	loaded := make([]*page, len(inners))
	for i, inner := range inners {
		loading.Go(func() {
			if err := recovering(ctx, func(ctx context.Context) (err error) { loaded[i], err = inner.loadFrame(ctx, begun); return err }); err != nil {
				inner.warn("fetch.frameFailed", messages.Values{"URL": web.Show(inner.target), "Cause": err})
			}
		})
	}
	loading.Wait()
	outer.frames = map[string]*page{}
	for i, inner := range inners {
		outer.frames[inner.target.String()], f.content.Warnings = loaded[i], append(f.content.Warnings, inner.content.Warnings...)
	}
	outer.embedFrames(tree)
}

// loadFrame gives a frame's content as HTML, or nil if it has no text.
func (f *fetch) loadFrame(ctx context.Context, begun *atomic.Int32) (*page, error) {
	loaded, err := f.load(ctx)
	if err != nil || loaded.kind == binaryKind || loaded.mediaType == "image/svg+xml" {
		return nil, err
	}
	switch loaded.kind {
	case documentKind:
		read, err := document.Read(ctx, loaded.Body, document.Options{URL: loaded.URL, Plain: true})
		if err != nil {
			return nil, err
		}
		loaded.text, f.content.Warnings = read.Text, append(f.content.Warnings, read.Warnings...)
		fallthrough
	case textKind:
		loaded.kind, loaded.text = htmlKind, `<div style="white-space: pre-line">`+html.EscapeString(loaded.text)
		return loaded, nil
	default:
		f.loadFrames(ctx, loaded, begun)
		return loaded, nil
	}
}

// within is the fetch of a frame. It starts with a plain request, which the network policy judges as one that its page made.
func (f *fetch) within(frame markup.Frame, outer *page) *fetch {
	inner := &fetch{Request: f.Request, Caller: f.Caller, target: frame.URL, header: f.headerFor(frame.URL), access: f.access, trail: outer.trail}
	inner.Browser, inner.Scroll, inner.Selector, inner.scrollsIfBrowsed = false, false, "", f.Scroll || f.scrollsIfBrowsed
	return inner
}

// headerFor keeps the caller's headers to the origin that they were given for.
func (f *fetch) headerFor(address *url.URL) http.Header {
	if web.Origin(address) == web.Origin(f.target) {
		return f.header
	}
	return nil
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
