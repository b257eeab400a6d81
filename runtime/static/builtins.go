package static

import (
	"math"
	"math/big"
	"strings"

	"github.com/dop251/goja"
)

type native = func(goja.FunctionCall) goja.Value

// guard runs in place of one of goja's built-in methods, which it gets as original.
type guard func(r *realm, call goja.FunctionCall, original native) goja.Value

// patch changes a method of a prototype that a script reaches without naming any global.
type patch struct {
	owner, name string
	// guard is nil for a member that is declined.
	guard guard
	// always is set for a method that the language calls on the script's behalf.
	always bool
}

func prototypePatches() []patch {
	patches := []patch{
		{owner: "Array", name: "join", guard: guardJoin, always: true},
		{owner: "Promise", name: "then", guard: guardThen, always: true},
	}
	add := func(owner, names string, guard guard) {
		for name := range strings.FieldsSeq(names) {
			patches = append(patches, patch{owner: owner, name: name, guard: guard})
		}
	}
	add("Array", "concat copyWithin entries every fill filter find findIndex findLast findLastIndex flatMap forEach includes indexOf "+
		"keys lastIndexOf map reduce reduceRight reverse slice some splice toReversed toSpliced unshift with", guardSizes)
	add("Array", "flat", guardFlat)
	add("Array", "sort toSorted", guardSort)
	add("Function", "apply", guardArrayLike(1))
	add("String", "concat", guardSizes)
	add("String", "repeat", guardRepeat)
	add("String", "padStart padEnd", guardPad)
	add("String", "match matchAll split", guardSubject)
	add("String", "replace replaceAll", guardReplace)
	add("String", "localeCompare", localeCompare)
	add("Number", "toString", guardRadix)
	add("Number", "toLocaleString", nil)
	add("BigInt", "toLocaleString", nil)
	add("Array", "toLocaleString", nil)
	add("RegExp", "compile hasIndices unicodeSets", nil)
	add("Iterator", "includes join", nil)
	add("Object", "__proto__", nil)
	// Correcting the global also corrects the constructor that every function leads to.
	add("Function", "constructor", nil)
	return patches
}

func (r *realm) applyPatches() {
	for _, patch := range r.program.patches {
		prototype := r.intrinsicPrototype(patch.owner)
		switch {
		case patch.name == "constructor":
			r.global(patch.owner)
		case patch.guard == nil:
			r.withhold(prototype, patch.owner, patch.name)
		default:
			r.guardMethods(prototype, patch.name, patch.guard)
		}
	}
}

func (r *realm) intrinsic(name string) *goja.Object { return r.intrinsics.Get(name).(*goja.Object) }

func (r *realm) intrinsicPrototype(name string) *goja.Object {
	return r.intrinsic(name).Get("prototype").(*goja.Object)
}

// languageGlobal returns one of ECMAScript's globals, corrected when a script first names it.
func (r *realm) languageGlobal(name string) goja.Value {
	global, ok := r.intrinsics.Get(name).(*goja.Object)
	if !ok {
		return r.intrinsics.Get(name)
	}
	switch name {
	case "Array":
		r.guardMethods(global, "from", guardArrayLike(0))
		r.withhold(global, name, "fromAsync")
	case "Object":
		r.guardMethods(global, "defineProperty getOwnPropertyDescriptor getOwnPropertyDescriptors getOwnPropertyNames setPrototypeOf freeze", guardReflection)
	case "Reflect":
		r.guardMethods(global, "defineProperty getOwnPropertyDescriptor ownKeys setPrototypeOf", guardReflection)
		r.guardMethods(global, "apply", guardArrayLike(2))
	case "Error":
		r.withhold(global, name, "captureStackTrace stackTraceLimit")
	case "Symbol":
		r.withhold(global, name, "dispose asyncDispose")
	case "Math":
		// V8 and Go round these differently in the last digit.
		r.withhold(global, name, "acos acosh asin asinh atan atan2 atanh cbrt cos cosh exp expm1 hypot log log10 log1p log2 sin sinh tan tanh")
		r.define(global, "pow", func(call goja.FunctionCall) goja.Value {
			return r.vm.ToValue(r.power(call.Argument(0).ToFloat(), call.Argument(1).ToFloat()))
		})
	case "parseInt":
		return r.vm.ToValue(func(call goja.FunctionCall) goja.Value { return guardParseInt(r, call, global.Export().(native)) })
	case "Number":
		r.guardMethods(global, "parseInt", guardParseInt)
	case "JSON":
		r.guardMethods(global, "parse", guardParse)
		r.guardMethods(global, "stringify", guardStringify)
	case "Function":
		return r.guardConstructor(global, func(goja.ConstructorCall) { r.decline("code made from text", "Use JSON.parse for data. "+useBrowser) })
	case "Date":
		return r.correctDate(global)
	case "RegExp":
		return r.correctRegExp(global)
	case "BigInt":
		r.withhold(global, name, "asIntN asUintN")
		return r.guardConstructor(global, func(call goja.ConstructorCall) { r.limitBits(textLength(call.Argument(0))) })
	case "ArrayBuffer":
		r.withhold(r.intrinsicPrototype(name), name, "maxByteLength resizable resize")
		return r.guardConstructor(global, r.limitElements)
	default:
		if strings.HasSuffix(name, "Array") {
			return r.guardConstructor(global, r.limitElements)
		}
	}
	return global
}

func (r *realm) limitElements(call goja.ConstructorCall) {
	if source, ok := call.Argument(0).(*goja.Object); ok {
		r.limitList(float64(lengthOf(source)))
	} else {
		r.limitList(call.Argument(0).ToFloat())
	}
}

func (r *realm) define(owner *goja.Object, name string, value any) {
	_ = owner.DefineDataProperty(name, r.vm.ToValue(value), goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_FALSE)
}

func (r *realm) guardMethods(owner *goja.Object, names string, guard guard) {
	for name := range strings.FieldsSeq(names) {
		original := owner.Get(name).Export().(native)
		r.define(owner, name, func(call goja.FunctionCall) goja.Value { return guard(r, call, original) })
	}
}

// guardParseInt declines where goja, which rounds digit by digit, departs from V8.
func guardParseInt(r *realm, call goja.FunctionCall, original native) goja.Value {
	value := original(call)
	if math.Abs(value.ToFloat()) >= 1<<63 {
		r.decline("parseInt of a number that large", "Keep it as text, or use Number().")
	}
	return value
}

// withhold makes reading a member stop the run.
func (r *realm) withhold(owner *goja.Object, ownerName, names string) {
	for name := range strings.FieldsSeq(names) {
		stop := r.vm.ToValue(func(goja.FunctionCall) goja.Value {
			r.declineMember(ownerName, name)
			return nil
		})
		_ = owner.DefineAccessorProperty(name, stop, stop, goja.FLAG_TRUE, goja.FLAG_FALSE)
	}
}

// guardConstructor returns a stand-in that shows its arguments to check, which may change them.
func (r *realm) guardConstructor(original *goja.Object, check func(call goja.ConstructorCall)) goja.Value {
	standIn := r.vm.ToValue(r.vm.NewProxy(original, &goja.ProxyTrapConfig{
		Apply: func(_ *goja.Object, this goja.Value, args []goja.Value) goja.Value {
			check(goja.ConstructorCall{Arguments: args})
			return r.call(original, this, args...)
		},
		Construct: func(_ *goja.Object, args []goja.Value, newTarget *goja.Object) *goja.Object {
			check(goja.ConstructorCall{Arguments: args, NewTarget: newTarget})
			construct, _ := goja.AssertConstructor(original)
			return must(construct(newTarget, args...))
		},
	}))
	r.define(original.Get("prototype").(*goja.Object), "constructor", standIn)
	// goja's instanceof does not see through a proxy.
	isPrototypeOf := r.intrinsicPrototype("Object").Get("isPrototypeOf")
	_ = original.DefineDataPropertySymbol(goja.SymHasInstance, r.vm.ToValue(func(call goja.FunctionCall) goja.Value {
		return r.call(isPrototypeOf, call.This.ToObject(r.vm).Get("prototype"), call.Argument(0))
	}), goja.FLAG_FALSE, goja.FLAG_TRUE, goja.FLAG_FALSE)
	// goja takes its fast paths only for its own constructors.
	_ = original.DefineDataPropertySymbol(goja.SymSpecies, original, goja.FLAG_FALSE, goja.FLAG_TRUE, goja.FLAG_FALSE)
	return standIn
}

func guardSizes(r *realm, call goja.FunctionCall, original native) goja.Value {
	total := int64(0)
	for _, value := range call.Arguments {
		if list, ok := value.(*goja.Object); ok && isArray(list) {
			total += lengthOf(list)
		}
	}
	r.limitList(float64(total))
	r.sized(call.This)
	return r.sized(original(call))
}

func guardArrayLike(position int) guard {
	return func(r *realm, call goja.FunctionCall, original native) goja.Value {
		if list, ok := call.Argument(position).(*goja.Object); ok && r.unwrap(list) == nil {
			r.limitList(float64(lengthOf(list)))
		}
		return original(call)
	}
}

func guardJoin(r *realm, call goja.FunctionCall, original native) goja.Value {
	r.joinDepth++
	defer func() { r.joinDepth-- }()
	r.nest(r.joinDepth)
	list := call.This.ToObject(r.vm)
	length := lengthOf(list)
	r.limitList(float64(length))
	total := float64(length) * textLength(call.Argument(0))
	for i := range length {
		total += textLength(list.GetIdx(i))
	}
	r.limitText(total)
	return original(call)
}

func guardFlat(r *realm, call goja.FunctionCall, original native) goja.Value {
	levels, total := 1.0, int64(0)
	if !goja.IsUndefined(call.Argument(0)) {
		levels = call.Argument(0).ToFloat()
	}
	var count func(list *goja.Object, depth int)
	count = func(list *goja.Object, depth int) {
		r.nest(depth)
		length := lengthOf(list)
		total += length
		r.limitList(float64(total))
		for i := range length {
			if item, ok := list.GetIdx(i).(*goja.Object); ok && float64(depth) < levels && isArray(item) {
				count(item, depth+1)
			}
		}
	}
	count(call.This.ToObject(r.vm), 0)
	return original(call)
}

func guardRepeat(r *realm, call goja.FunctionCall, original native) goja.Value {
	if count := call.Argument(0).ToFloat(); !math.IsInf(count, 0) {
		r.limitText(textLength(call.This.ToString()) * count)
	}
	return original(call)
}

func guardPad(r *realm, call goja.FunctionCall, original native) goja.Value {
	r.limitText(call.Argument(0).ToFloat())
	return original(call)
}

func guardSubject(r *realm, call goja.FunctionCall, original native) goja.Value {
	r.limit(textLength(call.This), maxSubjectLength, "a search in a string with a length")
	return original(call)
}

func guardReplace(r *realm, call goja.FunctionCall, original native) goja.Value {
	subject, replacement := textLength(call.This), textLength(call.Argument(1))
	if subject*replacement > maxTextLength {
		total := 0.0
		count := r.vm.ToValue(func(goja.FunctionCall) goja.Value {
			total += replacement
			r.limitText(total)
			return r.text("")
		})
		guardSubject(r, goja.FunctionCall{This: call.This, Arguments: []goja.Value{call.Argument(0), count}}, original)
	}
	return r.sized(guardSubject(r, call, original))
}

func guardRadix(r *realm, call goja.FunctionCall, original native) goja.Value {
	if radix := call.Argument(0); !goja.IsUndefined(radix) && radix.ToInteger() != 10 && math.Abs(call.This.ToFloat()) > 1<<53 {
		r.decline("toString with a radix on a number above 2^53", "Use a BigInt.")
	}
	return original(call)
}

func guardReflection(r *realm, call goja.FunctionCall, original native) goja.Value {
	if target, ok := call.Argument(0).(*goja.Object); ok {
		if _, hosted := hostOf(target); hosted || r.seenErrors[target] {
			r.decline("reflection on DOM objects and on caught errors", useBrowser)
		}
	}
	return original(call)
}

// power covers the cases in which V8's result is known to be the correctly rounded one.
func (r *realm) power(base, exponent float64) float64 {
	result := math.Pow(base, exponent)
	whole := exponent == math.Trunc(exponent)
	switch {
	case math.IsNaN(base) || math.IsNaN(exponent):
		if exponent != 0 {
			return math.NaN()
		}
	case exponent == 0, exponent == 1, exponent == 2, exponent == 0.5, whole && base == 2:
	case whole && base == 10 && math.Abs(exponent) <= 22:
		return math.Pow10(int(exponent))
	case whole && exponent > 0 && base == math.Trunc(base) && math.Abs(result) < 1<<53:
	default:
		r.decline("a power that must be rounded", "Engines differ in its last digit; multiply in a loop instead.")
	}
	return result
}

func (r *realm) powerOperator(call goja.FunctionCall) goja.Value {
	base, exponent := call.Argument(0), call.Argument(1)
	if !goja.IsBigInt(base) || !goja.IsBigInt(exponent) {
		return r.vm.ToValue(r.power(base.ToFloat(), exponent.ToFloat()))
	}
	x, y := base.Export().(*big.Int), exponent.Export().(*big.Int)
	if y.Sign() < 0 {
		r.throw("RangeError", "Exponent must be non-negative")
	}
	times, _ := y.Float64()
	r.limitBits(float64(x.BitLen()-1) * times)
	return r.vm.ToValue(new(big.Int).Exp(x, y, nil))
}

func (r *realm) shiftCount(call goja.FunctionCall) goja.Value {
	count := call.Argument(0)
	if goja.IsBigInt(count) {
		bits, _ := count.Export().(*big.Int).Float64()
		r.limitBits(math.Abs(bits))
	}
	return count
}
