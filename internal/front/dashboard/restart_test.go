package dashboard_test

import "sync/atomic"

// outlastsServer has a tab of its own, where the test answers the browser's prompts for the token.
func outlastsServer(shared *user) {
	u := &user{t: shared.t, site: shared.site, server: newServer(shared.t, token)}
	var err error
	u.Page, err = shared.Context().Browser().NewPage()
	shared.must(err)
	defer u.Close()
	devtools, err := u.Context().NewCDPSession(u.Page)
	u.must(err)
	var prompts atomic.Int32
	var typed atomic.Value
	typed.Store(token)
	devtools.On("Fetch.requestPaused", func(event object) {
		go func() { _, _ = devtools.Send("Fetch.continueRequest", object{"requestId": event["requestId"]}) }()
	})
	devtools.On("Fetch.authRequired", func(event object) {
		prompts.Add(1)
		answer := object{"response": "CancelAuth"}
		if typed.Load() != "" {
			answer = object{"response": "ProvideCredentials", "username": "anyone", "password": typed.Load()}
		}
		go func() {
			_, _ = devtools.Send("Fetch.continueWithAuth", object{"requestId": event["requestId"], "authChallengeResponse": answer})
		}()
	})
	_, err = devtools.Send("Fetch.enable", object{"handleAuthRequests": true})
	u.must(err)

	u.open("/#/templates/+new", "New template")
	u.fill("Id", "patient")
	u.fill("Site", "127.0.0.1")
	u.stop()
	u.press("Save")
	u.sees("[role=alert]", "The server does not answer")
	u.lacks("main", "already")

	typed.Store("")
	u.start(u.t, "another-token")
	u.sees("#pulse", "Token needed")
	before := prompts.Load()
	u.finds(`document.dispatchEvent(new Event("visibilitychange")) && await new Promise((resolve) => setTimeout(resolve, 1500, "a poll later"))`, `"a poll later"`)
	typed.Store("another-token")
	u.press("Sign in")
	u.sees("#pulse", "Ready")
	if asked := prompts.Load() - before; asked != 1 {
		u.t.Errorf("the token was asked for %d more times", asked)
	}
	u.press("Save")
	u.sees("h1", "patient")
}
