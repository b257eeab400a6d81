package synth

import (
	"fmt"
	"math"
	"math/big"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

var (
	ifTextHelper   = &helper{code: `const ifText = (value, change) => typeof value === 'string' ? change(value) : undefined;`}
	ifNumberHelper = &helper{code: `const ifNumber = (value, change) => typeof value === 'number' ? change(value) : undefined;`}
	groupedHelper  = &helper{code: `const withCommas = (text) => text.replace(/\d+/, (digits) => digits.replace(/\B(?=(\d{3})+$)/g, ','));`}
)

// ofText makes a step from code in which text is a string. Anything else gives nothing.
func ofText(code string, apply func(string) any, helpers ...*helper) rule {
	return step("ifText("+hole+", (text) => "+code+")", 0, apply, append(helpers, ifTextHelper)...)
}

func ofNumber(code string, apply func(float64) any) rule {
	return step("ifNumber("+hole+", (number) => "+code+")", 0, apply, ifNumberHelper)
}

// exactForms are the ways in which a page and a script show a JSON value, plainest first. Each takes a node.
var exactForms = func() []rule {
	spacings := []rule{
		identity,
		ofText("text.trim()", func(text string) any { return strings.TrimFunc(text, isSpace) }),
		ofText(`text.replace(/\s+/g, ' ').trim()`, func(text string) any { return tidy(text) }),
	}
	cases := []rule{
		identity,
		ofText("text.toUpperCase()", func(text string) any { return strings.ToUpper(text) }),
		ofText("text.toLowerCase()", func(text string) any { return strings.ToLower(text) }),
		ofText("text.charAt(0).toUpperCase() + text.slice(1)", func(text string) any {
			_, size := utf8.DecodeRuneInString(text)
			return strings.ToUpper(text[:size]) + text[size:]
		}),
	}
	nonEmpty := ofText("text || undefined", orNil[string])
	toNumber := ofText(`/^-?\d+(\.\d+)?$/.test(text) ? Number(text) : undefined`, func(text string) any {
		if number, err := strconv.ParseFloat(text, 64); err == nil && pattern(`^-?\d+(\.\d+)?$`).MatchString(text) {
			return number
		}
		return nil
	})
	toText := ofNumber("String(number)", func(number float64) any { return formatNumber(number) })
	fixed := func(decimals int) rule {
		return ofNumber(fmt.Sprintf("number.toFixed(%d)", decimals), func(number float64) any {
			if math.IsInf(number, 0) {
				return nil
			}
			return new(big.Rat).SetFloat64(number).FloatString(decimals)
		})
	}
	commas := ofText("withCommas(text)", func(text string) any { return withCommas(text) }, groupedHelper)
	cents := ofNumber("number / 100", func(number float64) any { return number / 100 })

	var forms []rule
	for _, change := range cases {
		forms = append(forms, mapped(spacings, func(spacing rule) rule { return spacing.then(change) })...)
	}
	forms = append(
		forms,
		toText,
		toNumber,
		fixed(2),
		fixed(1),
		fixed(0),
		toText.then(commas),
		fixed(2).then(commas),
		fixed(2).then(toNumber),
		fixed(1).then(toNumber),
		cents,
		cents.then(fixed(2)),
		toNumber.then(fixed(2)),
		encoded,
		ofText("text.slice(0, 10)", func(text string) any { return string(first([]rune(text), 10)) }),
		step("({true: 'true', false: 'false'})["+hole+"]", 0, func(value bool) any { return strconv.FormatBool(value) }),
	)
	forms = mapped(append(forms, mapped(spacings, func(spacing rule) rule { return spacing.then(nonEmpty) })...), readValue.then)

	count := step(hole+"?.length", 0, func(n *node) any {
		if !n.isArray() {
			return nil
		}
		return float64(len(n.children))
	})
	rank := readValue.then(toNumber).then(ofNumber("number + 1", func(number float64) any { return number + 1 }))
	forms = append(forms, count, count.then(toText), rank, rank.then(toText))
	for _, separator := range []string{", ", " ", ",", " | ", " / ", "; "} {
		forms = append(forms, step(hole+"?.join?.("+quote(separator)+")", 0, func(n *node) any {
			if !n.isArray() {
				return nil
			}
			return strings.Join(mapped(n.children, func(item *node) string { return textOf(item.value) }), separator)
		}))
	}
	return forms
}()

func withCommas(text string) string {
	digits := pattern(`\d+`).FindStringIndex(text)
	for at := append(digits, 0, 0)[1] - 3; digits != nil && at > digits[0]; at -= 3 {
		text = text[:at] + "," + text[at:]
	}
	return text
}

var encoded = ofText("encodeURIComponent(text)", func(text string) any {
	return strings.NewReplacer("+", "%20", "%21", "!", "%27", "'", "%28", "(", "%29", ")", "%2A", "*").Replace(url.QueryEscape(text))
})

// addressForms are the ways in which a page hands a part of its address on to a call.
var addressForms = func() []rule {
	recoded := ofText(`decodeURIComponent(text.replaceAll('+', ' '))`, func(text string) any {
		if decoded, err := url.QueryUnescape(text); err == nil {
			return decoded
		}
		return nil
	}).then(encoded)
	asForm := recoded.then(ofText(`text.replaceAll('%20', '+')`, func(text string) any { return strings.ReplaceAll(text, "%20", "+") }))
	forms := []rule{identity, recoded, asForm}
	for _, form := range slices.Clone(forms) {
		for _, absent := range []string{"1", "0", ""} {
			withDefault := form.otherwise(rule{code: quote(absent), apply: func(any) any { return absent }})
			withDefault.code = "(" + withDefault.code + ")"
			forms = append(forms, withDefault)
		}
	}
	return forms
}()

// testsOf are the conditions by which a page may tell some scopes from others. withTexts adds comparisons with the texts that they have.
func testsOf(readers []rule, scopes []*node, withTexts bool) (tests []rule) {
	const maxTexts = 8
	var comparisons []rule
	for _, reader := range readers {
		test := func(code string, holds func(value any) bool) rule {
			return reader.then(rule{code: code, apply: func(found any) any { return holds(valueFound(found)) }})
		}
		isTruthy := func(value any) bool { return value != nil && value != false && value != 0.0 && value != "" }
		tests = append(tests, test(hole, isTruthy), test("!"+hole, func(value any) bool { return !isTruthy(value) }))
		found := distinct(mapped(scopes, func(scope *node) any { return valueFound(reader.apply(scope)) }), self)
		// A text that differs in every row, such as a name, would tell any one of them from the rest.
		isCategory := len(found) <= maxTexts && len(found) < len(scopes)
		for i, value := range found {
			if _, isNumber := value.(float64); isNumber && i == 0 {
				tests = append(tests, test(hole+" > 0", func(value any) bool { number, _ := value.(float64); return number > 0 }))
			} else if text, isText := value.(string); isText && withTexts && isCategory {
				comparisons = append(
					comparisons,
					test(
						hole+" !== "+quote(text),
						func(value any) bool { return value != text },
					),
					test(hole+" === "+quote(text), func(value any) bool { return value == text }),
				)
			}
		}
	}
	return append(tests, comparisons...)
}

// valueFound is that of the node that a reader gave, if any.
func valueFound(found any) any {
	if n := nodeOf(found); n != nil {
		return n.value
	}
	return nil
}
