package static

import (
	"math"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/dop251/goja"
)

func isNullish(value goja.Value) bool {
	return value == nil || goja.IsUndefined(value) || goja.IsNull(value)
}

func isArray(object *goja.Object) bool { return object.ClassName() == "Array" }

func lengthOf(object *goja.Object) int64 {
	if length := object.Get("length"); length != nil {
		return length.ToInteger()
	}
	return 0
}

// textLength is 0 for anything but a string.
func textLength(value goja.Value) float64 {
	if text, ok := value.(goja.String); ok {
		return float64(text.Length())
	}
	return 0
}

func (r *realm) text(text string) goja.Value { return r.vm.ToValue(text) }

func (r *realm) textOrNull(text string, ok bool) goja.Value {
	if !ok {
		return goja.Null()
	}
	return r.text(text)
}

func (r *realm) texts(texts []string) *goja.Object {
	items := make([]any, len(texts))
	for i, text := range texts {
		items[i] = text
	}
	return r.vm.NewArray(items...)
}

// string converts as Web IDL does. Our DOM holds UTF-8, which has no room for half a character.
func (r *realm) string(value goja.Value) string {
	if _, ok := value.(*goja.Symbol); ok {
		r.throw("TypeError", "Cannot convert a Symbol value to a string")
	}
	converted := value.ToString()
	text := converted.String()
	if units, ok := converted.(goja.String); ok && strings.Contains(text, string(utf8.RuneError)) {
		for i, unit := range utf16.Encode([]rune(text)) {
			if units.CharAt(i) != unit {
				r.decline("text with half of a surrogate pair here", "Cut text between whole characters, as [...text] does.")
			}
		}
	}
	return text
}

func (r *realm) call(function, this goja.Value, args ...goja.Value) goja.Value {
	callable, ok := goja.AssertFunction(function)
	if !ok {
		r.throw("TypeError", "The callback is not a function")
	}
	return must(callable(this, args...))
}

// option reads one member of an options argument; it is nil when absent.
func option(options goja.Value, name string) goja.Value {
	if object, ok := options.(*goja.Object); ok {
		if value := object.Get(name); !goja.IsUndefined(value) {
			return value
		}
	}
	return nil
}

func toInt32(value goja.Value) int {
	number := value.ToFloat()
	if math.IsNaN(number) || math.IsInf(number, 0) {
		return 0
	}
	return int(int32(int64(math.Mod(number, 1<<32))))
}
