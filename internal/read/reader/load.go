package reader

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"time"

	"apimemcp/internal/read/messages"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/script"
	"apimemcp/runtime/static"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// longestDelay is the longest Retry-After that is waited for.
const longestDelay = 5 * time.Second

// load gets the page that was asked for, by the cheapest way that gives its content.
func (f *fetch) load(ctx context.Context) (*page, error) {
	if f.demandsBrowser() {
		// Chromium shows no download, so that is left to a plain request.
		if shown, err := f.browse(ctx); fault.CodeOf(err) != fault.Unsupported {
			return shown, err
		}
	}
	served, err := f.request(ctx)
	if errors.Is(err, web.ErrMalformedReply) && f.mayBrowse() {
		f.content.EngineReason = messages.Text("fetch.browserUsed", messages.Values{"Reason": messages.Text("reason.malformed", nil)})
		if shown, failure := f.browse(ctx); fault.CodeOf(failure) != fault.BrowserUnavailable {
			return shown, failure
		}
	}
	if err != nil {
		return nil, err
	}
	lack, verdict := f.judge(ctx, served)
	if lack == "" {
		return served, verdict
	}
	reason := messages.Text(lack, nil)
	if !f.mayBrowse() {
		f.warn("fetch.browserWanted", messages.Values{"Reason": reason})
		return served, verdict
	}
	f.Log.Info("moving to the browser", "reason", reason)
	shown, err := f.browse(ctx)
	switch code := fault.CodeOf(err); {
	case code == fault.BrowserUnavailable && verdict != nil:
		return nil, verdict
	case code == fault.BrowserUnavailable || (code == fault.Unsupported && verdict == nil):
		f.browserErr = err
		f.warn("fetch.browserFailed", messages.Values{"Reason": reason, "Cause": err})
		return served, nil
	case code == fault.Unsupported:
		return nil, verdict
	}
	f.content.EngineReason = messages.Text("fetch.browserUsed", messages.Values{"Reason": reason})
	return shown, err
}

// mayBrowse reports whether the browser is left to try after a plain request.
func (f *fetch) mayBrowse() bool {
	return !f.NoBrowser && !f.Raw && !f.demandsBrowser()
}

func (f *fetch) request(ctx context.Context) (*page, error) {
	header := http.Header{}
	if f.Format == JSON {
		header.Set("Accept", "application/json,*/*;q=0.8")
	}
	maps.Copy(header, f.header)
	request := web.Request{URL: f.target.String(), Purpose: web.Navigation, Header: header, MaxRedirects: cmp.Or(f.MaxRedirects, new(DefaultMaxRedirects))}
	for mayWait := !f.NoDelay; ; mayWait = false {
		session := f.Engine.Web.SessionVia(&web.Via{Access: f.access, Trail: f.trail})
		reply, err := session.Do(ctx, request)
		if err != nil {
			return nil, err
		}
		f.Log.Info("reply", "url", template.RedactURL(reply.URL), "status", reply.Status, "type", reply.MediaType(), "bytes", len(reply.Body))
		delay, isBusy := web.RetryAfter(reply.Header), reply.Status == http.StatusTooManyRequests || reply.Status == http.StatusServiceUnavailable
		if !mayWait || !isBusy || delay == 0 || delay > min(longestDelay, f.timeout()/2) {
			served := newPage(reply, f.Format)
			if served.trail = session.Trail(); f.needsTree() && reply.Status < http.StatusBadRequest {
				served.sheets = f.sheetLoader(ctx, served)
			}
			return served, nil
		}
		select {
		case <-time.After(delay):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// judge gives the verdict against a reply, if any, and the id of the reason to ask the browser, if any.
func (f *fetch) judge(ctx context.Context, served *page) (lack string, verdict error) {
	if served.Status == http.StatusForbidden {
		lack = "reason.forbidden"
	}
	tree, err := served.tree()
	switch {
	case tree == nil && served.Status >= http.StatusBadRequest:
		return lack, web.StatusError(served.URL, served.Status)
	case fault.CodeOf(err) == fault.Unsupported && f.needsTree():
		return "reason.unsure", nil
	case tree == nil:
		return "", nil
	}
	survey := tree.Survey()
	visit := script.NewVisit(&template.Settings{}, f.target, served.Status, served.Header)
	// The verdict parses the page again, which an ordinary long one is spared.
	if visit.Challenged || served.Redirected || served.Status >= http.StatusBadRequest || survey.IsBrief() || served.guessed {
		verdict = served.verdict(ctx, visit)
	}
	declined := fault.CodeOf(verdict) == fault.Unsupported
	switch {
	case verdict != nil && !declined:
		return lack, verdict
	case f.Raw || f.Format == JSON:
		return "", nil
	case declined && (served.guessed || (survey.IsBrief() && f.Format != Text)):
		f.Log.Info("declined", "why", verdict)
		return "reason.unsure", nil
	case survey.IsShell() && f.Format != Text:
		return "reason.shell", nil
	}
	return "", nil
}

// verdict is the runtime's on error pages, sign-in forms and bot checks. It is fault.Unsupported
// for a page that Chromium would read otherwise than we do, or leave at once.
func (p *page) verdict(ctx context.Context, visit script.Visit) error {
	parsed, err := static.Load(ctx, p.Response)
	if err == nil {
		_, err = parsed.Run(ctx, static.Call{Code: "async function () { return true; }", Visit: visit})
	}
	if p.Status >= http.StatusBadRequest && slices.Contains([]fault.Code{"", fault.HTTP, fault.Unsupported}, fault.CodeOf(err)) {
		return web.StatusError(p.URL, p.Status)
	}
	return err
}
