// Package allowlist keeps a run within a few domains. Playwright's routing sees neither
// redirect hops nor WebRTC, so the run's browser gets a proxy that leads nowhere else.
package allowlist

import (
	"fmt"
	"slices"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

// libraryHosts serve the fonts and scripts without which many pages do not render.
var libraryHosts = []string{
	"fonts.googleapis.com", "fonts.gstatic.com", "ajax.googleapis.com",
	"cdnjs.cloudflare.com", "cdn.jsdelivr.net", "code.jquery.com", "unpkg.com",
}

// For is the allowlist of a template for this domain.
func For(domain string) []string {
	return slices.Concat([]string{domain}, libraryHosts)
}

// Check returns the refusal of a host that list does not cover. A nil list covers all.
func Check(list []string, host string) error {
	if list == nil || slices.ContainsFunc(list, func(domain string) bool { return template.Covers(domain, host) }) {
		return nil
	}
	return fault.New(fault.Denied, "%.253s is outside the allowlist of this registry template. %s", host, lifting)
}

const lifting = "To lift the allowlist, read the script and register the template again with trust."

func blockedWarning(host string) string {
	return fmt.Sprintf("A request to %.253s was blocked by the allowlist of this registry template.", host)
}
