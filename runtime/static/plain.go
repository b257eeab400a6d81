package static

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dop251/goja"

	"apimemcp/runtime/script"
)

// maxPlainDepth leaves cycles and deep values to the wrapper, which can explain them.
const maxPlainDepth = 32

// plainWriter writes strings, numbers, booleans, arrays and plain objects as the wrapper
// would, many times faster. It gives up on anything else.
type plainWriter struct {
	*realm
	objectPrototype *goja.Object
	json            []byte
	filled          bool
}

// answeredPlainly stands for an answer that is already in the outcome, which spares two copies of it.
const answeredPlainly = "plain:"

// plainAnswer is the wrapper's shortcut.
func (r *realm) plainAnswer(call goja.FunctionCall) goja.Value {
	w, ok := r.writePlain(call.Argument(0))
	if !ok {
		return goja.Undefined()
	}
	r.outcome.Value = script.Value{JSON: w.json, Empty: !w.filled}
	return r.text(answeredPlainly)
}

func (r *realm) writePlain(value goja.Value) (_ *plainWriter, ok bool) {
	w := &plainWriter{realm: r, objectPrototype: r.vm.NewObject().Prototype()}
	ok = w.write(value, 0)
	w.reserve(0)
	return w, ok
}

// reserve doubles the buffer when it is short, where append would add only a quarter.
func (w *plainWriter) reserve(size int) {
	w.limit(float64(len(w.json)+size), script.MaxResultBytes, "a result with a size in bytes")
	if cap(w.json)-len(w.json) < size {
		w.json = slices.Grow(w.json, len(w.json)+size)
	}
}

func (w *plainWriter) write(value goja.Value, depth int) bool {
	switch value := value.(type) {
	case goja.String:
		text := value.String()
		w.filled = w.filled || strings.Trim(text, javaScriptSpace) != ""
		return w.writeText(text)
	case *goja.Object:
		w.checkpoint()
		return depth < maxPlainDepth && w.writeObject(value, depth+1)
	case *goja.Symbol:
		return false
	}
	switch {
	case isNullish(value), goja.IsNumber(value) && (goja.IsNaN(value) || math.IsInf(value.ToFloat(), 0)):
		w.json = append(w.json, "null"...)
	case goja.IsBigInt(value):
		return false
	default:
		w.filled = true
		w.json = append(w.json, value.String()...)
	}
	return true
}

const javaScriptSpace = "\t\n\v\f\r \u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u2028\u2029\u202f\u205f\u3000\ufeff"

func (w *plainWriter) writeObject(object *goja.Object, depth int) bool {
	if isArray(object) {
		w.json = append(w.json, '[')
		for i := range lengthOf(w.sized(object).(*goja.Object)) {
			if w.separate(); !w.write(object.GetIdx(i), depth) {
				return false
			}
		}
		w.json = append(w.json, ']')
		return true
	}
	if object.ClassName() != "Object" || object.Prototype() != w.objectPrototype ||
		object.Get("toJSON") != nil || object.GetSymbol(goja.SymToStringTag) != nil {
		return false
	}
	w.json = append(w.json, '{')
	for _, key := range object.Keys() {
		member := object.Get(key)
		if goja.IsUndefined(member) {
			continue
		}
		if w.separate(); !w.writeText(key) {
			return false
		}
		if w.json = append(w.json, ':'); !w.write(member, depth) {
			return false
		}
	}
	w.json = append(w.json, '}')
	return true
}

func (w *plainWriter) separate() {
	w.reserve(1)
	if last := w.json[len(w.json)-1]; last != '[' && last != '{' {
		w.json = append(w.json, ',')
	}
}

func (w *plainWriter) writeText(text string) bool {
	const hex = "0123456789abcdef"
	// The replacement character may stand for an unpaired surrogate, which JSON escapes.
	if strings.Contains(text, string(utf8.RuneError)) {
		return false
	}
	w.reserve(len(text) + 2)
	json, start := w.json, 0
	json = append(json, '"')
	for i := range len(text) {
		c := text[i]
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		json, start = append(json, text[start:i]...), i+1
		if short := strings.IndexByte("\"\\\b\f\n\r\t", c); short >= 0 {
			json = append(json, '\\', `"\bfnrt`[short])
		} else {
			json = append(json, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		}
	}
	json = append(append(json, text[start:]...), '"')
	w.json = json
	return true
}
