package har

import "apimemcp/runtime/browser"

// FromBrowser is the recording of a browser session's traffic.
func FromBrowser(traffic []browser.Exchange, typed ...Typed) Recording {
	recording := Recording{Typed: typed}
	for _, e := range traffic {
		recording.Exchanges = append(recording.Exchanges, Exchange{
			Method: e.Method, URL: e.URL, Header: e.RequestHeader, Body: e.RequestBody, Status: e.Status, ReplyHeader: e.Header, Reply: e.Body,
		})
	}
	return recording
}
