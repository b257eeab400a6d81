package static

import (
	"net/http"
	"strings"

	"github.com/dop251/goja"
	"golang.org/x/net/http/httpguts"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/static/dom"
	"apimemcp/runtime/web"
)

const (
	maxFetches = 10_000
	// parallelFetches is Chromium's limit on connections to one host.
	parallelFetches = 6
)

func (r *realm) fetch(call goja.FunctionCall) goja.Value {
	request := r.readRequest(call.Argument(0), call.Argument(1))
	if r.replies == nil {
		r.replies, r.connections = make(chan func()), make(chan struct{}, parallelFetches)
	}
	r.fetches++
	r.limit(float64(r.fetches), maxFetches, "requests at once to a number")
	promise, settle := r.pendingPromise()
	go func() {
		r.connections <- struct{}{}
		response, err := r.job.Session.Do(r.ctx, request)
		<-r.connections
		select {
		case r.replies <- func() { settle(func() goja.Value { return r.newResponse(response, err) }) }:
		case <-r.ctx.Done():
		}
	}()
	return promise
}

func (r *realm) readRequest(resource, options goja.Value) web.Request {
	page := r.pageURL()
	target := r.parseURL(r.baseOf(&r.page.Document.Node), r.string(resource))
	switch {
	case target.origin() != page.origin() || target.parsed().Username() != "" || target.parsed().Password() != "":
		r.decline("fetch to another origin than the page's", useBrowser)
	case r.job.Session == nil || !allowsSelf(r.page.policy("connect-src", "default-src")):
		r.decline("fetch on this page, whose Content Security Policy restricts it", useBrowser)
	}
	referer, _, _ := strings.Cut(page.href, "#")
	request := web.Request{Method: http.MethodGet, URL: target.href, Purpose: web.ScriptFetch, Header: http.Header{"Referer": {referer}}}
	settings, ok := options.(*goja.Object)
	if !ok {
		return request
	}
	var cache string
	for _, name := range settings.Keys() {
		value := option(options, name)
		headers, isObject := value.(*goja.Object)
		switch {
		case value == nil, name == "body" && goja.IsNull(value):
		case name == "method" && listed(" get head", dom.LowerASCII(value.String())):
			request.Method = strings.ToUpper(value.String())
		case name == "headers" && isObject:
			r.addHeaders(request.Header, headers)
		case name == "mode" && listed(" cors same-origin", value.String()):
			request.Header.Set("Sec-Fetch-Mode", value.String())
		case name == "cache" && listed(" default no-store no-cache reload", value.String()):
			cache = value.String()
		case !listed(" credentials=same-origin credentials=include redirect=follow", name+"="+value.String()):
			r.decline("fetch with this "+name, "It sends only plain GET and HEAD requests. "+useBrowser)
		}
	}
	for name, value := range cacheHeaders[cache] {
		if request.Header[name] == nil {
			request.Header.Set(name, value)
		}
	}
	return request
}

// cacheHeaders are those that Chromium adds for fetch's cache option.
var cacheHeaders = map[string]map[string]string{
	"no-cache": {"Cache-Control": "max-age=0"},
	"no-store": {"Cache-Control": "no-cache", "Pragma": "no-cache"},
	"reload":   {"Cache-Control": "no-cache", "Pragma": "no-cache"},
}

// addHeaders drops the headers that a script may not set, as Chromium does.
func (r *realm) addHeaders(header http.Header, source *goja.Object) {
	const forbidden = " accept-charset accept-encoding access-control-request-headers access-control-request-method connection content-length" +
		" cookie cookie2 date dnt expect host keep-alive origin referer set-cookie te trailer transfer-encoding upgrade user-agent via"
	for _, p := range r.readPairs(source) {
		name, value := dom.LowerASCII(p.name), strings.Trim(p.value, " \t\r\n")
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) || !isASCII(value) || strings.Contains(name, "-method") {
			r.decline("the request header "+p.name+" with this value", useBrowser)
		}
		if !listed(forbidden, name) && !hasAnyPrefix(name, "proxy-", "sec-") {
			header.Set(name, strings.Join(append(header.Values(name), value), ", "))
		}
	}
}

// reply is the state of a Response.
type reply struct {
	*web.Response
	used bool
}

func (r *realm) newResponse(response *web.Response, err error) goja.Value {
	if fault.CodeOf(err) == fault.Network {
		failure := r.newError("TypeError", "Failed to fetch")
		r.remember(failure)
		panic(failure)
	}
	r.check(err)
	if r.parseURL(nil, response.URL).origin() != r.pageURL().origin() {
		r.decline("a fetch that is redirected to another origin", useBrowser)
	}
	return r.newObject("Response", &reply{Response: response}).self
}

func responseMembers() members {
	read := func(get func(reply *reply) any) *member {
		return getter(func(o *object) any { return get(o.state.(*reply)) })
	}
	body := func(convert func(o *object, text goja.Value) goja.Value) *member {
		return method(0, func(o *object, _ goja.FunctionCall) any {
			return o.promise(func() goja.Value { return convert(o, o.text(decodeUTF8(unread(o, true).Body))) })
		})
	}
	return members{
		"status":     read(func(reply *reply) any { return reply.Status }),
		"ok":         read(func(reply *reply) any { return reply.Status/100 == 2 }),
		"redirected": read(func(reply *reply) any { return reply.Redirected }),
		"bodyUsed":   read(func(reply *reply) any { return reply.used }),
		"type":       read(func(*reply) any { return "basic" }),
		"url": read(func(reply *reply) any {
			url, _, _ := strings.Cut(reply.URL, "#")
			return url
		}),
		"headers": sameObject(func(o *object) any { return o.newObject("Headers", o.state.(*reply).Header) }),
		"clone": method(0, func(o *object, _ goja.FunctionCall) any {
			return o.newObject("Response", &reply{Response: unread(o, false)})
		}),
		"text": body(func(_ *object, text goja.Value) goja.Value { return text }),
		"json": body(func(o *object, text goja.Value) goja.Value { return o.parseJSON(text.String()) }),
	}
}

func unread(o *object, consume bool) *web.Response {
	reply := o.state.(*reply)
	if reply.used {
		o.throw("TypeError", "The response's body has already been read.")
	}
	reply.used = consume
	return reply.Response
}

func headersMembers() members {
	get := func(o *object, call goja.FunctionCall) (value string, ok bool) {
		name := dom.LowerASCII(o.string(call.Argument(0)))
		values := o.state.(http.Header).Values(name)
		value = strings.Join(values, ", ")
		// net/http takes the last three out of the header.
		if !httpguts.ValidHeaderFieldName(name) || !isASCII(value) || listed(" connection trailer transfer-encoding", name) {
			o.decline("reading the response header "+name, useBrowser)
		}
		return value, len(values) > 0 && !strings.HasPrefix(name, "set-cookie")
	}
	return members{
		"get": method(1, func(o *object, call goja.FunctionCall) any { return o.textOrNull(get(o, call)) }),
		"has": method(1, func(o *object, call goja.FunctionCall) any {
			_, ok := get(o, call)
			return ok
		}),
	}
}
