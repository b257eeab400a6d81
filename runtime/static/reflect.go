package static

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dop251/goja"

	"apimemcp/runtime/static/dom"
)

// reflected makes members that show an attribute of the same name. "htmlFor=for" names another.
func reflected(reflect func(key string) *member, names string) members {
	made := members{}
	for name := range strings.FieldsSeq(names) {
		name, key, renamed := strings.Cut(name, "=")
		if !renamed {
			key = strings.ToLower(name)
		}
		made[name] = reflect(key)
	}
	return made
}

func reflectWith(key string, get func(o *object) any) *member {
	return &member{get: get, set: func(o *object, value goja.Value) {
		if goja.IsNull(value) {
			o.decline("setting an attribute's property to null", "Use removeAttribute.")
		}
		o.setAttribute(key, o.string(value))
	}}
}

func reflectText(key string) *member {
	return reflectWith(key, func(o *object) any { return attr(o.node, key) })
}

func reflectNullable(key string) *member {
	return getter(func(o *object) any { return o.textOrNull(o.node.Attr(key)) })
}

func reflectFlag(key string) *member {
	return getter(func(o *object) any { return o.node.HasAttr(key) })
}

func reflectURL(key string) *member {
	return reflectWith(key, func(o *object) any {
		if reference, ok := o.node.Attr(key); ok {
			return o.resolve(o.node, reference).href
		}
		return ""
	})
}

// reflectKeyword shows one of the keywords in lower case, or else the fallback.
func reflectKeyword(key, fallback, keywords string) *member {
	return getter(func(o *object) any { return keyword(o.node, key, fallback, keywords) })
}

func keyword(element *dom.Node, key, fallback, keywords string) string {
	if value := dom.LowerASCII(attr(element, key)); slices.Contains(strings.Fields(keywords), value) {
		return value
	}
	return fallback
}

func directionOf(element *dom.Node) string {
	if element == nil {
		return ""
	}
	return keyword(element, "dir", "", "ltr rtl auto")
}

// reflectInteger shows the fallback for what is not an integer of at least lowest.
func reflectInteger(key string, fallback, lowest int64) *member {
	return getter(func(o *object) any {
		if number, ok := parseInteger(attr(o.node, key)); ok && number >= lowest && number <= math.MaxInt32 {
			return number
		}
		return fallback
	})
}

// reflectSpan shows the nearest number in a range, and 1 for what is not a count.
func reflectSpan(key string, lowest, highest int64) *member {
	return getter(func(o *object) any {
		if number, ok := parseInteger(attr(o.node, key)); ok && number >= 0 {
			return min(max(number, lowest), highest)
		}
		return 1
	})
}

// parseInteger follows HTML's rules, which ignore whatever follows the digits.
func parseInteger(text string) (number int64, ok bool) {
	text = strings.TrimLeft(text, asciiSpace)
	sign := 0
	if hasAnyPrefix(text, "+", "-") {
		sign = 1
	}
	end := len(text) - len(strings.TrimLeft(text[sign:], "0123456789"))
	number, _ = strconv.ParseInt(text[:end], 10, 64)
	return number, end > sign
}
