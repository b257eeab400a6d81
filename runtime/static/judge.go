package static

import (
	"context"

	"apimemcp/runtime/script"
	"apimemcp/runtime/static/dom"
	"apimemcp/runtime/web"
)

// Judge parses the markup of a response and refuses an error page, a sign-in form and a bot
// check. Unlike Load it takes a page that Chromium might read otherwise.
func Judge(ctx context.Context, response *web.Response, markup string, visit script.Visit) (*dom.Document, error) {
	page := &Page{response: response, markup: markup, Encoding: "utf-8", mayHaveShadows: func() bool { return false }}
	parseErr := page.parse(ctx)
	if _, err := page.Run(ctx, Call{Code: "async function () { return null }", Visit: visit}); err != nil {
		return nil, err
	}
	return page.Document, parseErr
}
