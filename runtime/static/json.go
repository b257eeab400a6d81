package static

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/dop251/goja"
)

// guardParse replaces goja's JSON.parse, which is slow, cannot be interrupted, recurses
// without limit and loses unpaired surrogates.
func guardParse(r *realm, call goja.FunctionCall, _ native) goja.Value {
	value := r.parseJSON(r.string(call.Argument(0)))
	reviver := call.Argument(1)
	if _, ok := goja.AssertFunction(reviver); !ok {
		return value
	}
	if lengthOf(reviver.(*goja.Object)) > 2 {
		r.decline("the context argument of a JSON reviver", useBrowser)
	}
	root := r.vm.NewObject()
	setOwn(root, "", value)
	return r.revive(reviver, root, "", 0)
}

func (r *realm) revive(reviver goja.Value, holder *goja.Object, key string, depth int) goja.Value {
	r.nest(depth)
	value := cmp.Or(holder.Get(key), goja.Undefined())
	if object, ok := value.(*goja.Object); ok {
		for _, name := range object.Keys() {
			if revived := r.revive(reviver, object, name, depth+1); goja.IsUndefined(revived) {
				_ = object.Delete(name)
			} else {
				setOwn(object, name, revived)
			}
		}
	}
	return r.call(reviver, holder, r.text(key), value)
}

func setOwn(object *goja.Object, key string, value goja.Value) {
	_ = object.DefineDataProperty(key, value, goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_TRUE)
}

func (r *realm) parseJSON(source string) goja.Value {
	if bytes := []byte(source); !json.Valid(bytes) {
		problem := json.Unmarshal(bytes, new(any)).Error()
		if strings.Contains(problem, "exceeded max depth") {
			r.halt(errTooDeep())
		}
		r.throw("SyntaxError", "The text is not valid JSON: "+problem)
	}
	return r.fromJSON(source)
}

// fromJSON reads text that is known to be valid.
func (r *realm) fromJSON(source string) goja.Value {
	return (&jsonReader{realm: r, rest: source}).value()
}

type jsonReader struct {
	*realm
	rest string
}

// next skips spaces and separators, which carry no news in valid JSON.
func (in *jsonReader) next() byte {
	for in.rest[0] <= ' ' || in.rest[0] == ',' || in.rest[0] == ':' {
		in.rest = in.rest[1:]
	}
	return in.rest[0]
}

func (in *jsonReader) take(length int) string {
	token := in.rest[:length]
	in.rest = in.rest[length:]
	return token
}

func (in *jsonReader) value() goja.Value {
	in.checkpoint()
	switch in.next() {
	case '{':
		object := in.vm.NewObject()
		for in.take(1); in.next() != '}'; {
			key := in.string(in.quoted())
			setOwn(object, key, in.value())
		}
		in.take(1)
		return object
	case '[':
		var items []any
		for in.take(1); in.next() != ']'; {
			items = append(items, in.value())
		}
		in.take(1)
		return in.vm.NewArray(items...)
	case '"':
		return in.quoted()
	}
	end := strings.IndexAny(in.rest, ",]} \t\r\n")
	if end < 0 {
		end = len(in.rest)
	}
	switch token := in.take(end); token {
	case "null":
		return goja.Null()
	case "true", "false":
		return in.vm.ToValue(token == "true")
	default:
		number, _ := strconv.ParseFloat(token, 64)
		return in.vm.ToValue(number)
	}
}

func (in *jsonReader) quoted() goja.Value {
	in.take(1)
	var units []uint16
	for {
		plain := in.take(strings.IndexAny(in.rest, `"\`))
		closed := in.take(1) == `"`
		if closed && units == nil {
			return in.text(plain)
		}
		for _, c := range plain {
			units = utf16.AppendRune(units, c)
		}
		if closed {
			return goja.StringFromUTF16(units)
		}
		if escape := in.take(1); escape == "u" {
			unit, _ := strconv.ParseUint(in.take(4), 16, 16)
			units = append(units, uint16(unit))
		} else {
			units = append(units, uint16("\"\\/\b\f\n\r\t"[strings.Index(`"\/bfnrt`, escape)]))
		}
	}
}

// guardStringify passes a replacer of ours, through which it follows size and depth.
func guardStringify(r *realm, call goja.FunctionCall, original native) goja.Value {
	replace, _ := goja.AssertFunction(call.Argument(1))
	var wanted []string
	list, filtered := call.Argument(1).(*goja.Object)
	if filtered = filtered && isArray(list); filtered {
		r.vm.ForOf(list, func(name goja.Value) bool {
			wanted = append(wanted, name.String())
			return true
		})
	}
	var open []goja.Value
	total := 0.0
	follow := r.vm.ToValue(func(entry goja.FunctionCall) goja.Value {
		key, value := entry.Arguments[0], entry.Arguments[1]
		if replace != nil {
			value = must(replace(entry.This, key, value))
		} else if filtered && len(open) > 0 && !isArray(entry.This.(*goja.Object)) && !slices.Contains(wanted, key.String()) {
			return goja.Undefined()
		}
		for len(open) > 0 && open[len(open)-1] != entry.This {
			open = open[:len(open)-1]
		}
		if _, ok := value.(*goja.Object); ok {
			open = append(open, r.sized(value))
		}
		r.nest(len(open))
		total += 4 + textLength(key) + textLength(value)
		r.limitText(total)
		return value
	})
	text := original(goja.FunctionCall{Arguments: []goja.Value{call.Argument(0), follow, call.Argument(2)}})
	if filtered {
		return original(call)
	}
	return text
}
