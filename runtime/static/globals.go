package static

import (
	"strings"

	"github.com/dop251/goja"

	"apimemcp/runtime/chrome"
)

const languageGlobals = " Object Function Array String Number BigInt RegExp Date Boolean Reflect Math JSON Symbol Promise Iterator" +
	" Error AggregateError TypeError ReferenceError SyntaxError RangeError EvalError URIError Map Set WeakMap WeakSet" +
	" ArrayBuffer DataView Uint8Array Uint8ClampedArray Int8Array Uint16Array Int16Array Uint32Array Int32Array" +
	" Float16Array Float32Array Float64Array BigInt64Array BigUint64Array NaN undefined Infinity isNaN isFinite" +
	" parseInt parseFloat decodeURI decodeURIComponent encodeURI encodeURIComponent escape unescape "

// HasGlobal reports whether the static engine models a global, ECMAScript's own included.
func HasGlobal(name string) bool { return globalMaker(name) != nil }

// globalMaker returns nil for a global that we do not model. What it makes goes through toValue.
func globalMaker(name string) func(r *realm) any {
	switch name {
	case "window":
		return func(r *realm) any { return r.newWindow() }
	case "globalThis", "self", "top", "parent":
		return func(r *realm) any { return r.global("window") }
	case "document":
		return func(r *realm) any { return r.wrap(&r.page.Document.Node) }
	case "location":
		return func(r *realm) any { return r.newObject("Location", r.pageURL()) }
	case "navigator":
		return func(r *realm) any { return r.newObject("Navigator", nil) }
	case "console":
		return func(r *realm) any { return r.newConsole() }
	case "CSS":
		return func(r *realm) any { return r.namespace(name, map[string]any{"escape": r.escapeCSS}) }
	case "NodeFilter":
		return func(r *realm) any { return r.namespace(name, nodeFilterConstants()) }
	case "fetch":
		return func(r *realm) any { return r.fetch }
	case "atob":
		return func(r *realm) any { return r.atob }
	case "btoa":
		return func(r *realm) any { return r.btoa }
	case "setTimeout", "setInterval":
		return func(r *realm) any { return r.setTimer(name == "setInterval") }
	case "clearTimeout", "clearInterval":
		return func(r *realm) any { return r.clearTimer }
	case "queueMicrotask":
		return func(r *realm) any { return r.queueMicrotask }
	}
	if listed(languageGlobals, name) {
		return func(r *realm) any { return r.languageGlobal(name) }
	}
	if class := catalog().classes[name]; class != nil && name != "DOMException" && name != "Window" {
		return func(r *realm) any { return r.constructor(class) }
	}
	return nil
}

func (r *realm) hook(name string) native {
	switch name {
	case hookTick:
		return func(goja.FunctionCall) goja.Value { r.checkpoint(); return nil }
	case hookSize:
		return func(call goja.FunctionCall) goja.Value { return r.sized(call.Arguments[0]) }
	case hookCaught:
		return func(call goja.FunctionCall) goja.Value { return r.caught(call.Arguments[0]) }
	case hookOwn:
		return r.ownError
	case hookShift:
		return r.shiftCount
	case hookPower:
		return r.powerOperator
	}
	return nil
}

// global returns nil for a name that is neither modelled nor assigned by the script.
func (r *realm) global(name string) goja.Value {
	value, ok := r.globals[name]
	if !ok {
		if hook := r.hook(name); hook != nil {
			value = r.vm.ToValue(hook)
		} else if create := globalMaker(name); create != nil {
			value = r.toValue(create(r))
		}
		r.globals[name] = value
	}
	return value
}

// scope is where identifiers are resolved. A script may assign to a name that it has not declared.
type scope struct{ *realm }

func (s scope) Get(name string) goja.Value {
	value := s.global(name)
	if value == nil && !everyObjectHas(name) {
		advice, known := DeclinedMember(name)
		if !known {
			advice = `The page's own scripts do not run here. Check the spelling, read the value from its <script> element, or set the template's engine to "browser".`
		}
		s.decline("the global "+name, advice)
	}
	return value
}

func (s scope) Set(name string, value goja.Value) bool {
	if name == "undefined" || name == "NaN" || name == "Infinity" {
		return false
	}
	if listed(catalog().classes["Window"].chromium, name) {
		s.decline("assigning to the global "+name, "Declare a variable of your own with let or const.")
	}
	s.globals[name] = value
	return true
}

func (s scope) Has(name string) bool { return s.global(name) != nil }

func (s scope) Delete(name string) bool {
	s.decline("deleting the global "+name, useBrowser)
	return false
}

func (s scope) Keys() []string {
	s.decline("listing the globals", useBrowser)
	return nil
}

// window is the scope as a value. It does not say that a name is absent, since the page may define it.
type window struct{ scope }

func (w window) Get(name string) goja.Value {
	if name == "then" || name == "toJSON" {
		return w.global(name)
	}
	return w.scope.Get(name)
}

func (w window) Has(name string) bool { return w.Get(name) != nil }

func (r *realm) newWindow() *goja.Object {
	return r.tagged(r.vm.NewDynamicObject(window{scope{r}}), "Window")
}

func (r *realm) tagged(object *goja.Object, tag string) *goja.Object {
	prototype := r.vm.NewObject()
	_ = prototype.SetSymbol(goja.SymToStringTag, tag)
	_ = object.SetPrototype(prototype)
	return object
}

func everyObjectHas(name string) bool {
	return listed(" hasOwnProperty isPrototypeOf propertyIsEnumerable toString valueOf ", name)
}

// namespace is an object such as console, of which we model only the given members.
type namespace struct {
	*realm
	name    string
	members map[string]any
}

func (r *realm) namespace(name string, members map[string]any) *goja.Object {
	return r.tagged(r.vm.NewDynamicObject(namespace{r, name, members}), name)
}

func (n namespace) Get(name string) goja.Value {
	member, ok := n.members[name]
	if !ok {
		if !everyObjectHas(name) {
			n.declineMember(n.name, name)
		}
		return nil
	}
	value := n.vm.ToValue(member)
	n.members[name] = value
	return value
}

func (n namespace) Set(name string, value goja.Value) bool {
	n.members[name] = value
	return true
}

func (n namespace) Has(name string) bool { return n.Get(name) != nil }

func (n namespace) Delete(name string) bool {
	n.declineMember(n.name, name)
	return false
}

func (n namespace) Keys() []string {
	n.decline("listing the members of "+n.name, useBrowser)
	return nil
}

func (r *realm) newConsole() *goja.Object {
	members := map[string]any{}
	for name := range strings.FieldsSeq("log info warn error debug trace dir table group groupCollapsed") {
		members[name] = func(call goja.FunctionCall) goja.Value {
			r.log("", call.Arguments...)
			return goja.Undefined()
		}
	}
	for name := range strings.FieldsSeq("groupEnd time timeLog timeEnd count countReset assert clear") {
		members[name] = func(goja.FunctionCall) goja.Value { return goja.Undefined() }
	}
	return r.namespace("console", members)
}

func (r *realm) log(prefix string, values ...goja.Value) {
	const maxLine = 10_000
	if r.job.Log == nil {
		return
	}
	r.unconcealed++
	defer func() { r.unconcealed-- }()
	words := strings.Fields(prefix)
	for _, value := range values {
		words = append(words, r.describe(value))
	}
	line := strings.Join(words, " ")
	r.checkpoint()
	r.job.Log(strings.ToValidUTF8(line[:min(len(line), maxLine)], ""))
}

func (r *realm) describe(value goja.Value) string {
	object, ok := value.(*goja.Object)
	if !ok {
		return value.String()
	}
	if object.ClassName() == "Error" {
		return object.String()
	}
	if plain, ok := r.writePlain(value); ok {
		return string(plain.json)
	}
	return r.call(r.intrinsicPrototype("Object").Get("toString"), value).String()
}

func navigatorMembers() members {
	return members{
		"userAgent": constant(chrome.UserAgent),
		"language":  constant(chrome.Locale),
	}
}
