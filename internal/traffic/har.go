package traffic

import "apimemcp/compiler/har"

// Recording is the traffic as the importer takes it.
func Recording(exchanges []Exchange, typed ...har.Typed) har.Recording {
	recording := har.Recording{Typed: typed}
	for _, e := range exchanges {
		recording.Exchanges = append(recording.Exchanges, har.Exchange{
			Method: e.Method, URL: e.URL, Header: e.RequestHeader, Body: e.RequestBody, Status: e.Status, ReplyHeader: e.Header, Reply: e.Body,
		})
	}
	return recording
}
