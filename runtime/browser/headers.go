package browser

import (
	"net/http"

	"apimemcp/runtime/web"
)

// addHeaders edits requests over DevTools, where an edit holds for one hop. Playwright's own
// headers would follow a redirect to any site.
func (v *visit) addHeaders() error {
	if len(v.job.Header) == 0 {
		return nil
	}
	devtools, err := v.context.NewCDPSession(v.first.page)
	if err != nil {
		return err
	}
	origin := web.Origin(v.job.URL)
	devtools.On("Fetch.requestPaused", func(paused map[string]any) {
		request, _ := paused["request"].(map[string]any)
		address, _ := request["url"].(string)
		params := map[string]any{"requestId": paused["requestId"]}
		if target, err := web.ParseURL(address); err == nil && web.Origin(target) == origin {
			own, _ := request["headers"].(map[string]any)
			params["headers"] = headerEntries(own, v.job.Header)
		}
		// This fails only when the page is gone, and its request with it.
		go func() { _, _ = devtools.Send("Fetch.continueRequest", params) }()
	})
	_, err = devtools.Send("Fetch.enable", map[string]any{"patterns": []any{map[string]any{"urlPattern": origin + "/*"}}})
	return err
}

func headerEntries(own map[string]any, added http.Header) (entries []any) {
	for name, value := range own {
		if added.Values(name) == nil {
			entries = append(entries, map[string]any{"name": name, "value": value})
		}
	}
	for name := range added {
		entries = append(entries, map[string]any{"name": name, "value": added.Get(name)})
	}
	return entries
}
