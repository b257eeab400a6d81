package xpath

import (
	"math"
	"slices"
	"strings"
	"unicode/utf16"

	"apimemcp/runtime/static/dom"
)

// function is a core function. One that takes 0 or 1 arguments gets the context node if it is given none.
type function struct {
	kind             kind
	minArgs, maxArgs int
	call             func(e *evaluator, f focus, args []value) value
}

func functionNamed(name string) (fn function, found bool) {
	switch name {
	case "last":
		fn = function{number, 0, 0, func(_ *evaluator, f focus, _ []value) value { return numberValue(float64(f.size)) }}
	case "position":
		fn = function{number, 0, 0, func(_ *evaluator, f focus, _ []value) value { return numberValue(float64(f.position)) }}
	case "count":
		fn = function{number, 1, 1, func(_ *evaluator, _ focus, a []value) value { return numberValue(float64(len(a[0].items))) }}
	case "id":
		fn = function{nodeSet, 1, 1, byID}
	case "name", "local-name", "namespace-uri":
		fn = function{text, 0, 1, func(e *evaluator, _ focus, a []value) value { return e.namePart(name, a[0]) }}
	case "string":
		fn = onStrings(text, 0, 1, func(s [2]string) value { return textValue(s[0]) })
	case "concat":
		fn = function{text, 2, math.MaxInt, concat}
	case "starts-with":
		fn = onStrings(boolean, 2, 2, func(s [2]string) value { return booleanValue(strings.HasPrefix(s[0], s[1])) })
	case "contains":
		fn = onStrings(boolean, 2, 2, func(s [2]string) value { return booleanValue(strings.Contains(s[0], s[1])) })
	case "substring-before":
		fn = onStrings(text, 2, 2, func(s [2]string) value { return textValue(s[0][:max(0, strings.Index(s[0], s[1]))]) })
	case "substring-after":
		fn = onStrings(text, 2, 2, func(s [2]string) value {
			_, after, _ := strings.Cut(s[0], s[1])
			return textValue(after)
		})
	case "substring":
		fn = function{text, 2, 3, substring}
	case "string-length":
		fn = onStrings(number, 0, 1, func(s [2]string) value { return numberValue(float64(len(codeUnits(s[0])))) })
	case "normalize-space":
		fn = onStrings(text, 0, 1, func(s [2]string) value { return textValue(strings.Join(strings.FieldsFunc(s[0], isXMLSpace), " ")) })
	case "translate":
		fn = function{text, 3, 3, translate}
	case "boolean", "not":
		fn = function{boolean, 1, 1, func(_ *evaluator, _ focus, a []value) value { return booleanValue(a[0].truth() == (name == "boolean")) }}
	case "true", "false":
		fn = function{boolean, 0, 0, func(*evaluator, focus, []value) value { return booleanValue(name == "true") }}
	case "lang":
		fn = function{boolean, 1, 1, inLanguage}
	case "number":
		fn = onNumber(0, func(n float64) float64 { return n })
	case "sum":
		fn = function{number, 1, 1, sum}
	case "floor":
		fn = onNumber(1, math.Floor)
	case "ceiling":
		fn = onNumber(1, math.Ceil)
	case "round":
		fn = onNumber(1, round)
	}
	return fn, fn.call != nil
}

func onStrings(k kind, minArgs, maxArgs int, call func([2]string) value) function {
	return function{k, minArgs, maxArgs, func(e *evaluator, _ focus, args []value) value {
		var s [2]string
		for i, arg := range args {
			s[i] = e.string(arg)
		}
		return call(s)
	}}
}

func onNumber(minArgs int, call func(float64) float64) function {
	return function{number, minArgs, 1, func(e *evaluator, _ focus, args []value) value {
		return numberValue(call(e.number(args[0])))
	}}
}

func (e *evaluator) namePart(part string, set value) value {
	if len(set.items) == 0 {
		return textValue("")
	}
	s, local, namespace := e.sorted(set)[0].name()
	switch part {
	case "local-name":
		s = local
	case "namespace-uri":
		s = namespace
	}
	return value{kind: text, text: s, maybeNull: s == ""}
}

func byID(e *evaluator, _ focus, args []value) value {
	if e.root.Type != dom.DocumentNode {
		e.decline("calls id() outside a document")
	}
	var found itemSet
	lookUp := func(ids value) bool {
		for _, id := range strings.FieldsFunc(e.string(ids), isXMLSpace) {
			if el := e.root.ElementByID(id); el != nil {
				found.add(Item{el, -1})
			}
		}
		return false
	}
	if args[0].kind == nodeSet {
		e.someString(args[0], lookUp)
	} else {
		lookUp(args[0])
	}
	return value{kind: nodeSet, items: found.items}
}

func concat(e *evaluator, _ focus, args []value) value {
	const maxLength = 64 << 20
	var joined strings.Builder
	for _, arg := range args {
		if joined.WriteString(e.string(arg)); joined.Len() > maxLength {
			e.decline("builds a string of more than %d MB", maxLength>>20)
			break
		}
	}
	return textValue(joined.String())
}

// Chromium counts UTF-16 code units, not characters.
func codeUnits(s string) []uint16 { return utf16.Encode([]rune(s)) }

func (e *evaluator) fromCodeUnits(units []uint16) value {
	s := string(utf16.Decode(units))
	if !slices.Equal(codeUnits(s), units) {
		e.decline("cuts a character in two")
	}
	return textValue(s)
}

func substring(e *evaluator, _ focus, args []value) value {
	units := codeUnits(e.string(args[0]))
	start, length := round(e.number(args[1])), math.Inf(1)
	if len(args) == 3 {
		length = round(e.number(args[2]))
	}
	if from, to := max(start, 1), min(start+length, float64(len(units)+1)); from < to {
		return e.fromCodeUnits(units[int(from)-1 : int(to)-1])
	}
	return textValue("")
}

func translate(e *evaluator, _ focus, args []value) value {
	from, to := codeUnits(e.string(args[1])), codeUnits(e.string(args[2]))
	var out []uint16
	for _, unit := range codeUnits(e.string(args[0])) {
		switch i := slices.Index(from, unit); {
		case !e.step():
			return textValue("")
		case i < 0:
			out = append(out, unit)
		case i < len(to):
			out = append(out, to[i])
		}
	}
	return e.fromCodeUnits(out)
}

// inLanguage is lang(). It sees xml:lang in the XML namespace alone, which HTML elements never have.
func inLanguage(e *evaluator, f focus, args []value) value {
	for n := f.item.Node; n != nil; n = n.Parent {
		if n.Namespace != dom.HTML && n.HasAttr("xml:lang") {
			e.decline("calls lang(%q) below an xml:lang attribute", e.string(args[0]))
		}
	}
	return booleanValue(false)
}

func sum(e *evaluator, _ focus, args []value) value {
	total := 0.0
	e.someString(args[0], func(s value) bool {
		total += e.number(s)
		return false
	})
	return numberValue(total)
}

func round(n float64) float64 { return math.Copysign(math.Floor(n+0.5), n) }
