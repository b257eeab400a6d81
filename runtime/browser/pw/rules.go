package pw

import (
	"encoding/json"
	"slices"

	"github.com/chromedp/cdproto/network"
	"github.com/mxschmitt/playwright-go"

	"apimemcp/runtime/browser/backend"
)

func (c *Context) currentRules() backend.Rules {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.rules
}

func (c *Context) Enforce(rules backend.Rules) error {
	c.mu.Lock()
	before, pages := c.rules, slices.Clone(c.attached)
	c.rules = rules
	c.mu.Unlock()
	for _, page := range pages {
		if err := pause(page, rules); err != nil && !page.Native.IsClosed() {
			return err
		}
	}
	switch {
	case rules.OnWrite != nil && before.OnWrite == nil:
		// Unlike a page's session, a route sees the requests of new tabs and of frames.
		return c.Native.Route("**/*", func(route playwright.Route) {
			if IsRead(route.Request()) {
				_ = route.Continue()
				return
			}
			rules.OnWrite(requestOf(route.Request()))
			_ = route.Abort("blockedbyclient")
		})
	case rules.OnWrite == nil && before.OnWrite != nil:
		return c.Native.UnrouteAll()
	}
	return nil
}

// Screen applies rules, apart from OnWrite, to the requests of a session.
func Screen(session playwright.CDPSession, current func() backend.Rules) error {
	Intercept(session, func(request WireRequest) Ruling {
		rules, onward := current(), LetThrough()
		if rules.Refuses(request.URL, network.ResourceType(request.Kind)) {
			return Block()
		}
		if entries := backend.WithHeader(request.Headers, rules.HeaderFor(request.URL)); entries != nil {
			onward.Params["headers"] = plain(entries)
		}
		return onward
	})
	return pause(session, current())
}

func pause(session playwright.CDPSession, rules backend.Rules) error {
	_, err := session.Send("Fetch.enable", map[string]any{"patterns": plain(rules.Patterns())})
	return err
}

// plain is a value as maps and slices, since playwright-go does not heed the tags of a struct.
func plain(value any) (converted any) {
	_ = json.Unmarshal([]byte(Literal(value)), &converted)
	return converted
}
