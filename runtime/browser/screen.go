package browser

import (
	"github.com/mxschmitt/playwright-go"

	"apimemcp/runtime/browser/pw"
	"apimemcp/runtime/chrome"
	"apimemcp/runtime/web"
)

// screen starts refusing requests on a session.
func screen(devtools playwright.CDPSession, resourceTypes ...string) error {
	pw.Intercept(devtools, func(request pw.WireRequest) pw.Ruling {
		// The patterns also match a harmless URL that has such an address in its query.
		target, err := web.ParseURL(request.URL)
		if err == nil && request.Kind != "Media" && request.Kind != "Stylesheet" && (web.Trail{}).AdmitURL(target) == nil {
			return pw.LetThrough()
		}
		return pw.Block()
	})
	return refuseTypes(devtools, resourceTypes...)
}

// refuseTypes fails requests for these resource types, and all for link-local addresses.
// Only those pause; Playwright's Route would hold up every request.
func refuseTypes(devtools playwright.CDPSession, resourceTypes ...string) error {
	var patterns []any
	for _, pattern := range chrome.LinkLocalURLs {
		patterns = append(patterns, map[string]any{"urlPattern": pattern})
	}
	for _, resourceType := range resourceTypes {
		patterns = append(patterns, map[string]any{"resourceType": resourceType})
	}
	_, err := devtools.Send("Fetch.enable", map[string]any{"patterns": patterns})
	return err
}
