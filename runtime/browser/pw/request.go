package pw

import (
	"net/http"

	"github.com/mxschmitt/playwright-go"

	"apimemcp/runtime/browser/backend"
)

func LoadsPage(request playwright.Request) bool {
	frame := request.Frame()
	return request.IsNavigationRequest() && (frame == nil || frame.ParentFrame() == nil)
}

func IsDataCall(request playwright.Request) bool {
	return request.ResourceType() == "fetch" || request.ResourceType() == "xhr"
}

func IsRead(request playwright.Request) bool {
	return request.Method() == "GET" || request.Method() == "HEAD"
}

func HeaderOf(response playwright.Response) http.Header {
	return backend.HeaderOf(response.Headers())
}
