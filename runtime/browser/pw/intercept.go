package pw

import "github.com/mxschmitt/playwright-go"

// WireRequest is a request as an event of DevTools tells it.
type WireRequest struct {
	// Kind is the resource type in DevTools' spelling, such as Document or Media.
	ID, Kind, Method, URL, Body string
	Headers                     map[string]any
}

func RequestOf(event map[string]any) (r WireRequest) {
	request, _ := event["request"].(map[string]any)
	r.ID, _ = event["requestId"].(string)
	r.Kind, _ = event["resourceType"].(string)
	r.Method, _ = request["method"].(string)
	r.URL, _ = request["url"].(string)
	r.Body, _ = request["postData"].(string)
	r.Headers, _ = request["headers"].(map[string]any)
	return r
}

// Ruling is the command that disposes of a paused request.
type Ruling struct {
	Command string
	Params  map[string]any
}

func LetThrough() Ruling {
	return Ruling{"Fetch.continueRequest", map[string]any{}}
}

func Block() Ruling {
	return Ruling{"Fetch.failRequest", map[string]any{"errorReason": "BlockedByClient"}}
}

// Intercept has rule decide on each request that the session's Fetch.enable pauses.
func Intercept(devtools playwright.CDPSession, rule func(WireRequest) Ruling) {
	devtools.On("Fetch.requestPaused", func(event map[string]any) {
		request := RequestOf(event)
		decided := rule(request)
		decided.Params["requestId"] = request.ID
		// This fails only when the page is gone, and its request with it.
		go func() { _, _ = devtools.Send(decided.Command, decided.Params) }()
	})
}
