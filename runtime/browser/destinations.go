package browser

import (
	"sync"

	"github.com/mxschmitt/playwright-go"

	"apimemcp/runtime/browser/pw"
	"apimemcp/runtime/web"
)

// trackDestinations returns a function that lists the hosts to which the page then in front
// has been sent. Unlike hops they include those that never answered.
func (t *tab) trackDestinations() func() []string {
	var mu sync.Mutex
	var requests []playwright.Request
	t.context.OnRequest(func(request playwright.Request) {
		if pw.LoadsPage(request) {
			mu.Lock()
			defer mu.Unlock()
			requests = append(requests, request)
		}
	})
	return func() (hosts []string) {
		mu.Lock()
		defer mu.Unlock()
		for _, request := range requests {
			if target, err := web.ParseURL(request.URL()); err == nil && request.Frame() == t.front().page.MainFrame() {
				hosts = append(hosts, target.Hostname())
			}
		}
		return hosts
	}
}
