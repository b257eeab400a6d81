package static

import (
	"cmp"
	"math"
	"strings"

	"github.com/dop251/goja"
)

// guardSort declines a comparison that contradicts itself, since the order then depends on
// the engine's algorithm. Any stable sort agrees on the others.
func guardSort(r *realm, call goja.FunctionCall, original native) goja.Value {
	r.sized(call.This)
	compare, ok := goja.AssertFunction(call.Argument(0))
	if !ok {
		return original(call)
	}
	var sawNaN, sawOrder bool
	order := func(a, b goja.Value) int {
		result := must(compare(goja.Undefined(), a, b)).ToFloat()
		if math.IsNaN(result) {
			sawNaN = true
			return 0
		}
		sawOrder = sawOrder || result != 0
		return cmp.Compare(result, 0)
	}
	comparison := r.vm.ToValue(func(pair goja.FunctionCall) goja.Value {
		return r.vm.ToValue(order(pair.Arguments[0], pair.Arguments[1]))
	})
	sorted := original(goja.FunctionCall{This: call.This, Arguments: []goja.Value{comparison}}).(*goja.Object)
	for i, length := int64(1), lengthOf(sorted); i < length; i++ {
		a, b := sorted.GetIdx(i-1), sorted.GetIdx(i)
		if b == nil || goja.IsUndefined(b) || a.SameAs(b) {
			continue
		}
		if forward := order(a, b); forward > 0 || order(b, a) != -forward || sawNaN && sawOrder {
			r.decline("sorting by an inconsistent comparison", "Return a negative number, a positive one, or 0 for equal items; never NaN or a boolean.")
		}
	}
	return sorted
}

// collationOrder is the order of ASCII in Unicode's root collation, which en-US uses.
const collationOrder = "\t\n\v\f\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$0123456789abcdefghijklmnopqrstuvwxyz"

func localeCompare(r *realm, call goja.FunctionCall, _ native) goja.Value {
	if len(call.Arguments) > 1 {
		r.decline("localeCompare with a locale or options", "Compare with < and >. "+useBrowser)
	}
	a, b := call.This.String(), call.Argument(0).String()
	rank := func(c byte) int {
		if 'A' <= c && c <= 'Z' {
			c += 'a' - 'A'
		}
		position := strings.IndexByte(collationOrder, c)
		if position < 0 {
			r.decline("localeCompare on text that is not ASCII", "Compare with < and >. "+useBrowser)
		}
		return position
	}
	for i := range min(len(a), len(b)) {
		if order := cmp.Compare(rank(a[i]), rank(b[i])); order != 0 {
			return r.vm.ToValue(order)
		}
	}
	if len(a) != len(b) {
		// What follows must count: an accent or a control character may not.
		rank((a[min(len(a), len(b)):] + b[min(len(a), len(b)):])[0])
		return r.vm.ToValue(cmp.Compare(len(a), len(b)))
	}
	// Only case is left to differ, and lower case comes first.
	return r.vm.ToValue(strings.Compare(b, a))
}
