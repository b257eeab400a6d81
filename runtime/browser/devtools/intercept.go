package devtools

import (
	"context"
	"net/url"

	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"

	"apimemcp/runtime/browser/backend"
	"apimemcp/runtime/web"
)

func (v *Visit) Enforce(rules backend.Rules) error {
	return v.reconsider(v.ctx, func() { v.rules = rules })
}

// reconsider makes a change to what is done with requests, and has the targets pause those that it concerns.
func (v *Visit) reconsider(ctx context.Context, change func()) error {
	var ofPage, ofOthers []pending
	v.change(func() {
		if ctx.Err() == nil {
			change()
		}
		for t := range v.targets {
			if t == v.page {
				ofPage = append(ofPage, v.intercept(ctx, t))
			} else {
				ofOthers = append(ofOthers, v.intercept(ctx, t))
			}
		}
	})
	// The others may close at any time, and a page's own workers go by its rules.
	_ = all(ofOthers...)
	return all(ofPage...)
}

func (v *Visit) intercept(ctx context.Context, t *attachedTarget) pending {
	hasPassword := v.access.Login != nil || (v.access.Proxy != nil && v.access.Proxy.User != nil)
	downloads := &fetch.RequestPattern{ResourceType: network.ResourceTypeDocument}
	params := fetch.EnableParams{Patterns: append(v.rules.Patterns(), downloads), HandleAuthRequests: &hasPassword}
	if hasPassword || v.offline || v.rules.OnWrite != nil || v.cache.isUsed() {
		params.Patterns = []*fetch.RequestPattern{{URLPattern: "*"}}
	}
	return send(ctx, t.session, fetch.Enable, params)
}

func (v *Visit) onFetch(t *attachedTarget, m *message) {
	when(m, fetch.RequestPaused, func(e *fetch.EventRequestPaused) {
		request := requestOf(e.Request, e.ResourceType)
		// A preflight is Chromium's own, and a write is stopped when it follows.
		isWrite := v.rules.OnWrite != nil && !request.IsRead() && backend.HeaderOf(e.Request.Headers)["Access-Control-Request-Method"] == nil
		switch {
		case v.offline && request.IsNavigation():
			// An empty Accept-CH has Chromium forget the hints that the origin asked for.
			header := []*fetch.HeaderEntry{{Name: "Content-Type", Value: "text/html"}, {Name: "Accept-CH"}}
			post(t.session, fetch.FulfillRequest, fetch.FulfillRequestParams{RequestID: e.RequestID, ResponseCode: 200, ResponseHeaders: header})
		case v.offline || isWrite || v.rules.Refuses(request.URL, request.Kind):
			if isWrite && !v.offline {
				v.rules.OnWrite(request)
			}
			post(t.session, fetch.FailRequest, fetch.FailRequestParams{RequestID: e.RequestID, ErrorReason: network.ErrorReasonBlockedByClient})
		default:
			// A download has no other event. It outlives its page, and its answer may set a cookie.
			v.marks.isIndelible = v.marks.isIndelible || (request.IsNavigation() && e.NetworkID == "")
			added := v.rules.HeaderFor(request.URL)
			if directive := v.cacheControl(request); directive != "" {
				added.Set("Cache-Control", directive)
			}
			post(t.session, fetch.ContinueRequest, fetch.ContinueRequestParams{RequestID: e.RequestID, Headers: backend.WithHeader(e.Request.Headers, added)})
		}
	})
	when(m, fetch.AuthRequired, func(e *fetch.EventAuthRequired) {
		answer := &fetch.AuthChallengeResponse{Response: fetch.AuthChallengeResponseResponseCancelAuth}
		// A password that was refused is not offered again.
		attempt := string(e.RequestID) + string(e.AuthChallenge.Source)
		if user := v.userFor(e); user != nil && !v.challenged[attempt] {
			v.challenged[attempt], answer.Response, answer.Username = true, fetch.AuthChallengeResponseResponseProvideCredentials, user.Username()
			answer.Password, _ = user.Password()
		}
		post(t.session, fetch.ContinueWithAuth, fetch.ContinueWithAuthParams{RequestID: e.RequestID, AuthChallengeResponse: answer})
	})
}

// userFor gives the proxy's password only to the proxy, and the site's only to its origin.
func (v *Visit) userFor(e *fetch.EventAuthRequired) *url.Userinfo {
	if e.AuthChallenge.Source == fetch.AuthChallengeSourceProxy && v.access.Proxy != nil {
		return v.access.Proxy.User
	}
	asking, err := web.ParseURL(e.Request.URL)
	if err == nil && e.AuthChallenge.Source == fetch.AuthChallengeSourceServer && v.access.Login != nil && web.Origin(asking) == web.Origin(v.access.Site) {
		return v.access.Login
	}
	return nil
}
