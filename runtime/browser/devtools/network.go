package devtools

import (
	"context"
	"net/http"
	"net/netip"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"

	"apimemcp/runtime/browser/backend"
)

// exchange is the current hop of a request.
type exchange struct {
	*backend.Request
	id     network.RequestID
	header network.Headers
	target *attachedTarget
	frame  cdp.FrameID
	// response is nil until one has come.
	response            *network.Response
	fromMemory, isEnded bool
}

func (v *Visit) onNetwork(t *attachedTarget, m *message) {
	when(m, network.RequestWillBeSent, func(e *network.EventRequestWillBeSent) { v.begin(t, e) })
	when(m, network.RequestServedFromCache, func(e *network.EventRequestServedFromCache) {
		if x := v.exchanges[e.RequestID]; x != nil {
			x.fromMemory = true
		}
	})
	when(m, network.ResponseReceived, func(e *network.EventResponseReceived) { v.answer(t, e.RequestID, e.Response) })
	// Only this event has the headers that a page may not read.
	when(m, network.ResponseReceivedExtraInfo, func(e *network.EventResponseReceivedExtraInfo) {
		header := backend.HeaderOf(e.Headers)
		v.marks.noteHeader(header)
		if header["Set-Cookie"] != nil {
			v.uses.setsCookie[e.RequestID] = true
		}
		if e.StatusCode == http.StatusNotModified {
			v.uses.notModified[e.RequestID] = true
		}
	})
	when(m, network.LoadingFinished, func(e *network.EventLoadingFinished) {
		v.cache.bytes += int(e.EncodedDataLength)
		v.finish(e.RequestID, "")
	})
	when(m, network.LoadingFailed, func(e *network.EventLoadingFailed) { v.finish(e.RequestID, e.ErrorText) })
	when(m, network.WebSocketCreated, func(e *network.EventWebSocketCreated) { v.marks.noteAddress(e.URL) })
}

func (v *Visit) begin(t *attachedTarget, e *network.EventRequestWillBeSent) {
	var from *backend.Request
	if before := v.exchanges[e.RequestID]; before != nil && e.RedirectResponse != nil {
		from = before.Request
		v.answer(t, e.RequestID, e.RedirectResponse)
		v.finish(e.RequestID, "")
	}
	if !strings.HasPrefix(e.Request.URL, "http") || e.Type == network.ResourceTypePreflight || v.offline {
		return
	}
	request := requestOf(e.Request, e.Type)
	request.InMainFrame, request.From = t.isMainFrame(e.FrameID), from
	request.Place(t)
	v.marks.noteAddress(request.URL)
	v.exchanges[e.RequestID] = &exchange{Request: request, id: e.RequestID, header: e.Request.Headers, target: t, frame: e.FrameID}
	v.lastTraffic = time.Now()
	v.observer.Sent(request)
}

func requestOf(sent *network.Request, kind network.ResourceType) *backend.Request {
	request := &backend.Request{Method: sent.Method, URL: sent.URL, Kind: kind, Accept: backend.HeaderOf(sent.Headers).Get("Accept")}
	for _, part := range sent.PostDataEntries {
		request.Body += string(part.Bytes)
	}
	return request
}

func (v *Visit) answer(t *attachedTarget, id network.RequestID, response *network.Response) {
	x := v.exchanges[id]
	if x == nil {
		return
	}
	x.response = response
	if v.noteResponse(x); x.LoadsPage() && response.Status/100 != 3 {
		v.checkAhead(true)
	}
	v.observer.Answered(&backend.Response{
		Request: x.Request, Status: int(response.Status), Header: backend.HeaderOf(response.Headers),
		Server: func() netip.Addr { return backend.ParseAddr(response.RemoteIPAddress) },
		Content: func() ([]byte, error) {
			if err := v.await(v.ctx, func() bool { return x.isEnded }); err != nil {
				return nil, err
			}
			content, err := call(v.ctx, t.session, network.GetResponseBody, network.GetResponseBodyParams{RequestID: id})
			return content.Body, err
		},
	})
}

func (v *Visit) finish(id network.RequestID, failure string) {
	if x := v.exchanges[id]; x != nil {
		x.isEnded, v.lastTraffic = true, time.Now()
		delete(v.exchanges, id)
		if failure == backend.Aborted && x.mayOutliveItsPage() && !v.offline {
			v.marks.aborted[x.frame] = true
		}
		v.observer.Ended(x.Request, failure)
	}
}

// awaitIdle returns once the page has had no request for networkQuiet. A stream of events does not count.
func (v *Visit) awaitIdle(ctx context.Context) error {
	for {
		var quiet time.Duration
		err := v.await(ctx, func() bool {
			for _, x := range v.exchanges {
				if x.Kind != network.ResourceTypeEventSource && x.target.attached.Err() == nil {
					return false
				}
			}
			quiet = time.Since(v.lastTraffic)
			return true
		})
		if err != nil || quiet >= networkQuiet {
			return err
		}
		select {
		case <-time.After(networkQuiet - quiet):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
