package analysis

import (
	"slices"
	"strings"

	"apimemcp/compiler/internal/syntax"
)

// whyCallWrites explains the built-ins that are best known for having effects.
func whyCallWrites(name string) string {
	switch name {
	case "eval", "Function":
		return name + " runs code that cannot be seen here"
	case syntax.Import:
		return "import() runs code that cannot be seen here"
	case "XMLHttpRequest", "WebSocket", "WebTransport", "RTCPeerConnection", "EventSource":
		return name + " can send anything"
	case "Worker", "SharedWorker", "open", "close", "postMessage", "dispatchEvent", "Proxy":
		return "it calls " + name + "()"
	}
	return ""
}

// callNative calls a built-in that is known by its path.
func (a *analyzer) callNative(c call, path string) value {
	dot := strings.LastIndexByte(path, '.')
	if dot < 0 {
		return a.callGlobal(c, path)
	}
	owner := path[:dot]
	c.name = path[dot+1:]
	switch {
	case namespaces.has(owner):
		return a.callStatic(c, path)
	case strings.HasSuffix(owner, ".prototype") && !c.this.empty():
		return a.callBuiltInMethod(c, c.this)
	}
	return a.callBuiltInMethod(c, a.native(owner))
}

func (a *analyzer) callGlobal(c call, name string) value {
	switch name {
	case "fetch", "Request":
		a.checkRequest(c)
		return value{kinds: platform}
	case "setTimeout", "setInterval", "requestAnimationFrame", "requestIdleCallback", "queueMicrotask":
		if texts, _ := c.arg(0).texts(); len(texts) > 0 || c.arg(0).has(plain) && !c.arg(0).mayBeFunction() {
			a.mayWrite(c.at, name+" runs text as code")
		}
		inner := c.with()
		inner.rest = a.union(value{kinds: data}, a.argumentsFrom(c, 2))
		a.invoke(inner, c.arg(0))
		return value{kinds: data}
	case "Promise":
		resolve := a.objectAt(c.node, "resolve")
		if resolve.function == nil {
			resolve.function = &function{node: c.node, parameters: make([]value, 1), result: value{kinds: data}}
			a.functions = append(a.functions, resolve.function)
		}
		a.invoke(c.with(resolve.value(), value{kinds: data}), c.arg(0))
		return resolve.function.parameters[0]
	case "Map", "WeakMap":
		entries := a.contents(c.arg(0))
		return a.mapAt(c, a.position(entries, 0), a.position(entries, 1))
	case "Set", "WeakSet":
		return a.listAt(c.node, name, a.contents(c.arg(0))).value()
	case "Array":
		return a.listAt(c.node, name, a.argumentsFrom(c, 0)).value()
	case "Object":
		return a.union(a.objectAt(c.node, name).value(), c.arg(0))
	case "structuredClone":
		return value{kinds: data}
	case "Image":
		return value{kinds: element}
	}
	if reason := whyCallWrites(name); reason != "" {
		a.mayWrite(c.at, reason)
		return value{kinds: unknown}
	}
	a.callBack(c, a.argumentsFrom(c, 0), value{kinds: platform})
	switch {
	case name == "Date" || name == "RegExp" || strings.HasSuffix(name, "Error") || strings.HasSuffix(name, "Array"):
	case c.isNew || name == "getComputedStyle" || name == "getSelection" || name == "matchMedia":
		return value{kinds: platform}
	}
	return value{kinds: data}
}

func (a *analyzer) mapAt(c call, key, item value) value {
	entry := a.pairAt(c.node, key, item)
	o := a.listAt(c.node, "Map", entry.value())
	o.entry = entry
	return o.value()
}

// checkRequest passes only options that can be seen to ask for GET or HEAD.
func (a *analyzer) checkRequest(c call) {
	options, others := c.arg(1).partition((*object).own)
	unseen := others.has(^undefined) || len(others.objects) > 0
	for _, o := range options.objects {
		method := a.ownMember(o, "method")
		if method.empty() {
			continue
		}
		texts, complete := method.texts()
		unseen = unseen || !complete
		if i := slices.IndexFunc(texts, isNotRead); i >= 0 {
			a.mayWrite(c.at, "it sends a request with the method "+quote(texts[i]))
		}
	}
	if unseen {
		a.mayWrite(c.at, "it sends a request whose method cannot be seen here")
	}
}

func isNotRead(method string) bool {
	return !strings.EqualFold(method, "GET") && !strings.EqualFold(method, "HEAD")
}

// callStatic calls a function of one of the namespaces.
func (a *analyzer) callStatic(c call, path string) value {
	first := c.arg(0)
	list := func(items value) value { return a.listAt(c.node, path, items).value() }
	switch path {
	case "Array.from", "Array.fromAsync", "Iterator.from":
		if mapper := c.arg(1); !mapper.only(undefined) {
			return list(a.invoke(c.with(a.contents(first), value{kinds: data}), mapper))
		}
		return list(a.contents(first))
	case "Array.of":
		return list(a.argumentsFrom(c, 0))
	case "Object.values":
		return list(a.contents(first))
	case "Object.entries":
		return list(a.pairAt(c.node, value{kinds: data}, a.contents(first)).value())
	case "Object.fromEntries":
		o := a.objectAt(c.node, path)
		a.store(&o.items, a.position(a.contents(first), 1))
		return o.value()
	case "Object.create":
		o := a.objectAt(c.node, path)
		if !first.only(data) || len(c.args) > 1 {
			a.store(&o.items, value{kinds: unknown})
		}
		return o.value()
	case "Object.assign":
		a.copyMembers(first, a.argumentsFrom(c, 1), c.at)
		return first
	case "Object.groupBy", "Map.groupBy":
		key := a.invoke(c.with(a.contents(first), value{kinds: data}), c.arg(1))
		if path == "Map.groupBy" {
			return a.mapAt(c, key, list(a.contents(first)))
		}
		groups := a.objectAt(c.node, "groups")
		a.store(&groups.items, list(a.contents(first)))
		return groups.value()
	case "Object.freeze", "Object.seal", "Promise.resolve", "Promise.all":
		return first
	case "Promise.race", "Promise.any":
		return a.contents(first)
	case "Promise.allSettled":
		outcome := a.objectAt(c.node, "outcome")
		a.store(&outcome.items, a.union(value{kinds: data}, a.contents(first)))
		return list(outcome.value())
	case "Promise.try":
		return a.invoke(c.with(c.args[min(1, len(c.args)):]...), first)
	case "Object.getPrototypeOf", "Object.getOwnPropertyDescriptor", "Object.getOwnPropertyDescriptors", "Promise.withResolvers":
		return value{kinds: unknown}
	case "Object.defineProperty", "Object.defineProperties", "Object.setPrototypeOf":
		a.write(first, key{open: true, at: c.at}, value{kinds: unknown})
		return first
	case "JSON.stringify":
		a.callBack(c, c.arg(1), value{kinds: data | unknown})
		return value{kinds: data}
	case "URL.parse":
		return value{kinds: platform}
	}
	if c.name == "constructor" {
		a.mayWrite(c.at, whyCallWrites("Function"))
	}
	a.callBack(c, a.argumentsFrom(c, 0), value{kinds: data})
	if rootOf(path) == "console" {
		return value{kinds: nothing}
	}
	return value{kinds: data}
}
