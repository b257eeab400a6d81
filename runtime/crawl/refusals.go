package crawl

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"

	"apimemcp/runtime/dataset"
	"apimemcp/runtime/fault"
)

// refusal is a page of links that was refused or led elsewhere. Either it is not for us, or the site has shut us out.
type refusal struct {
	part dataset.Part
	done mark
	// err is nil if it led to a page, which is then at landed.
	err    error
	landed string
}

// suspects keeps a page of links for judgeRefusals, if it may be one.
func (e *extractor) suspects(visit Loaded, part dataset.Part, done mark) bool {
	suspect := refusal{part: part, done: done, err: visit.Err}
	if visit.Err == nil {
		if suspect.landed = withoutQuery(visit.Page.URL); suspect.landed == withoutQuery(visit.Via.URL) || visit.Via.Depth == 0 {
			e.open = visit.Page.URL
			return false
		}
	} else if _, isBarred := errors.AsType[*Barred](visit.Err); !isBarred && !isRefusal(visit.Err) {
		return false
	}
	e.refused = append(e.refused, suspect)
	return true
}

// judgeRefusals asks again for a page that the site gave before. If that fares no better, the refused ones have failed.
func (e *extractor) judgeRefusals(ctx context.Context) {
	if len(e.refused) == 0 {
		return
	}
	control := cmp.Or(e.open, e.Start)
	_ = politely(ctx, e.Site, []*url.URL{control}, 1, inTime(e.loadLinks), func(_ int, page *Page, shutOut error) bool {
		for _, suspect := range e.refused {
			switch {
			case shutOut != nil && isRefusal(suspect.err):
				suspect.part.Err = suspect.err
			case shutOut != nil && suspect.err != nil, shutOut == nil && withoutQuery(page.URL) == suspect.landed && suspect.landed != withoutQuery(control):
				suspect.part.Err = fault.New(fault.LoginRequired, "It redirects, as pages that the site gave before now do. The login may have expired.")
			}
			e.take(suspect.part, suspect.done)
		}
		return true
	})
	e.refused = nil
}

func withoutQuery(target *url.URL) string { return bareHost(target) + normalize(target.EscapedPath()) }

// isDeadLink reports whether the site has said that a page is not there for us, so that no links are missed with it.
func isDeadLink(err error) bool {
	status := fault.StatusOf(err)
	return isRefusal(err) || (status > 0 && status < http.StatusInternalServerError && status != http.StatusTooManyRequests)
}

func isRefusal(err error) bool {
	return fault.CodeOf(err) == fault.LoginRequired || fault.StatusOf(err) == http.StatusForbidden
}
