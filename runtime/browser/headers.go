package browser

import (
	"net/http"

	"apimemcp/runtime/browser/pw"
	"apimemcp/runtime/web"
)

// addHeaders edits requests over DevTools, where an edit holds for one hop. Playwright's own
// headers would follow a redirect to any site.
func (p *pageRun) addHeaders() error {
	if len(p.job.Header) == 0 {
		return nil
	}
	devtools, err := p.context.NewCDPSession(p.first.page)
	if err != nil {
		return err
	}
	origin := web.Origin(p.job.URL)
	pw.Intercept(devtools, func(request pw.WireRequest) pw.Ruling {
		onward := pw.LetThrough()
		if target, err := web.ParseURL(request.URL); err == nil && web.Origin(target) == origin {
			onward.Params["headers"] = headerEntries(request.Headers, p.job.Header)
		}
		return onward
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
