package mcpserver

import "apimemcp/runtime/engine"

// connectionArg is for a tool that takes no cookies as text.
type connectionArg struct {
	ConnectionID string `json:"connectionId,omitempty" jsonschema:"A sign-in from connect_app."`
}

// loginArgs say as whom a tool visits a site.
type loginArgs struct {
	CookieString string `json:"cookieString,omitempty" jsonschema:"A Cookie header, for this site only."`
	connectionArg
}

func (l loginArgs) request(url string) engine.Request {
	return engine.Request{URL: url, Cookies: l.CookieString, Connection: l.ConnectionID}
}

// accessArgs add the way there.
type accessArgs struct {
	loginArgs
	ProxyURL string `json:"proxyUrl,omitempty" jsonschema:"http, https or socks5."`
}

func (a accessArgs) request(url string) engine.Request {
	request := a.loginArgs.request(url)
	request.Proxy = a.ProxyURL
	return request
}
