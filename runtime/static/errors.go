package static

import (
	"strings"

	"github.com/dop251/goja"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/script"
	"apimemcp/runtime/static/dom"
	"apimemcp/runtime/static/dom/selector"
)

// halted unwinds a run that was stopped. goja lets no script catch a panic of a foreign type.
type halted struct{}

// engineErrors are the types that goja and our DOM throw, in other words than Chromium's.
const engineErrors = " TypeError SyntaxError RangeError ReferenceError URIError AggregateError "

func unsupported(what, advice string) error {
	return fault.New(fault.Unsupported, "The static engine does not support %s. %s", what, advice)
}

// halt ends the run at once. The first reason given is the one reported.
func (r *realm) halt(reason error) {
	r.stop(reason)
	panic(halted{})
}

// check throws what Chromium would throw too, and halts on any other error.
func (r *realm) check(err error) {
	switch err := err.(type) { //nolint:errorlint // The DOM does not wrap its exceptions.
	case nil:
	case *dom.Exception:
		r.throwDOMException(err.Name, err.Message)
	case *selector.SyntaxError:
		r.throwDOMException("SyntaxError", err.Error())
	default:
		r.halt(err)
	}
}

func (r *realm) decline(what, advice string) { r.halt(unsupported(what, advice)) }

func (r *realm) declineMember(owner, name string) {
	advice, known := DeclinedMember(name)
	if !known {
		advice = useBrowser
	}
	r.decline(owner+"."+name, advice)
}

func (r *realm) newError(name, message string) *goja.Object {
	return must(r.vm.New(r.intrinsic(name), r.text(message)))
}

func (r *realm) throw(name, message string) { panic(r.newError(name, message)) }

func (r *realm) throwDOMException(name, message string) {
	thrown := r.newError("Error", message)
	r.define(thrown, "name", name)
	_ = thrown.SetSymbol(goja.SymToStringTag, "DOMException")
	r.withhold(thrown, "DOMException", "code constructor")
	r.conceal(thrown, "message")
	panic(thrown)
}

// caught sees every error before the script does. An engine's wording may be logged or
// thrown again, but reading it anywhere else could put it in the data.
func (r *realm) caught(value goja.Value) goja.Value {
	thrown, ok := value.(*goja.Object)
	if !ok || thrown.ClassName() != "Error" || r.seenErrors[thrown] {
		return value
	}
	r.remember(thrown)
	if listed(engineErrors, thrown.Prototype().Get("name").String()) {
		r.check(engineFailure(thrown.Get("message").String()))
		r.conceal(thrown, "message")
	}
	return value
}

// ownError exempts an error that the script made itself.
func (r *realm) ownError(call goja.FunctionCall) goja.Value {
	r.remember(call.Arguments[0].(*goja.Object))
	return call.Arguments[0]
}

func (r *realm) remember(thrown *goja.Object) {
	r.conceal(thrown, "stack")
	if r.seenErrors == nil {
		r.seenErrors = map[*goja.Object]bool{}
	}
	r.seenErrors[thrown] = true
}

func (r *realm) conceal(thrown *goja.Object, name string) {
	r.unconcealed++
	text := thrown.Get(name)
	r.unconcealed--
	read := func(goja.FunctionCall) goja.Value {
		if r.unconcealed == 0 && r.scriptIsReading() {
			r.decline("reading the "+name+" of this error", "Engines word it differently; use its name, or text of your own.")
		}
		return text
	}
	write := func(call goja.FunctionCall) goja.Value {
		r.define(thrown, name, call.Argument(0))
		return nil
	}
	_ = thrown.DefineAccessorProperty(name, r.vm.ToValue(read), r.vm.ToValue(write), goja.FLAG_TRUE, goja.FLAG_FALSE)
}

// scriptIsReading is false when the wrapper reports an error, and in a console call's arguments.
func (r *realm) scriptIsReading() bool {
	frames := r.vm.CaptureCallStack(0, nil)
	for _, frame := range frames {
		switch frame.SrcName() {
		case script.FileName:
			return !r.program.logsAt(frame.Position())
		case wrapperFile:
			return false
		}
	}
	return true
}

// engineFailure recognises the errors that come from goja's limits, not from the script.
func engineFailure(message string) error {
	switch {
	case strings.Contains(message, "match timeout after"):
		return fault.New(fault.Timeout, "A regular expression ran for more than %v. Remove its nested repetition, as in (a+)+.", maxMatchTime)
	case strings.Contains(message, "(regexp2)"), strings.Contains(message, "Invalid flags supplied to RegExp"):
		return unsupported("this regular expression", "Check its syntax, and leave out the flags d and v. "+useBrowser)
	case strings.Contains(strings.ToLower(message), "dynamic object"):
		return unsupported("this operation on a DOM object", useBrowser)
	}
	return nil
}

// guardThen shows rejections to caught. catch, finally and allSettled all go through then.
func guardThen(r *realm, call goja.FunctionCall, original native) goja.Value {
	if handler, ok := goja.AssertFunction(call.Argument(1)); ok {
		call.Arguments = []goja.Value{call.Arguments[0], r.vm.ToValue(func(rejection goja.FunctionCall) goja.Value {
			return must(handler(goja.Undefined(), r.caught(rejection.Argument(0))))
		})}
	}
	return original(call)
}

// must passes an exception on to the JavaScript that called us.
func must[T any](value T, exception error) T {
	if exception != nil {
		panic(exception)
	}
	return value
}
