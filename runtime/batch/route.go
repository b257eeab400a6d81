package batch

import (
	"cmp"
	"encoding/json"

	"apimemcp/runtime/engine"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// Router makes each item's request from the one that a batch shares.
type Router struct {
	shared               engine.Request
	fixedURL, cookieSite string
}

// NewRouter takes the Template and the Request of Options.
func NewRouter(compiled *template.Template, shared engine.Request) *Router {
	if compiled == nil {
		return &Router{shared: shared}
	}
	return &Router{shared: shared, fixedURL: compiled.FixedTargetURL, cookieSite: compiled.Domain}
}

// Route is where an item goes.
type Route struct {
	// Host is empty for a URL that does not parse. The engine says what is wrong with it.
	Host string
	// Withheld is a warning, if the batch's cookies are not for this host.
	Withheld string
}

// Route must be given the items in order.
func (r *Router) Route(item Item) (route Route) {
	target, err := web.ParseURL(cmp.Or(item.URL, r.shared.URL, r.fixedURL))
	if err != nil {
		return route
	}
	route.Host, r.cookieSite = target.Host, cmp.Or(r.cookieSite, target.Hostname())
	if r.shared.Cookies != "" && !template.Covers(r.cookieSite, target.Hostname()) {
		route.Withheld = "The cookies are for " + r.cookieSite + ", so they were not sent to " + route.Host + "."
	}
	return route
}

// HostOf is where a single run goes.
func HostOf(compiled *template.Template, request engine.Request) string {
	return NewRouter(compiled, request).Route(Item{}).Host
}

// Request is the one for an item on its route.
func (r *Router) Request(item Item, route Route) engine.Request {
	request := r.shared
	request.URL, request.Input = cmp.Or(item.URL, request.URL), overlay(request.Input, item.Input)
	if route.Withheld != "" {
		request.Cookies = ""
	}
	return request
}

// overlay gives the members of both objects, with own's winning.
func overlay(shared, own json.RawMessage) json.RawMessage {
	if own == nil {
		return shared
	}
	if shared == nil {
		return own
	}
	var members map[string]json.RawMessage
	for _, object := range []json.RawMessage{shared, own} {
		if json.Unmarshal(object, &members) != nil {
			return object // The engine says what is wrong with it.
		}
	}
	merged, _ := json.Marshal(members)
	return merged
}
