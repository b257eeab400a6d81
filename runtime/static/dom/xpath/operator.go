package xpath

import (
	"math"

	"apimemcp/runtime/static/dom"
)

func binary(operator string, left, right *expr) *expr {
	switch operator {
	case "or", "and":
		decisive, left, right := operator == "or", asCondition(left), asCondition(right)
		return newExpr(boolean, func(e *evaluator, f focus) value {
			if left.eval(e, f).truth() == decisive {
				return booleanValue(decisive)
			}
			return booleanValue(right.eval(e, f).truth())
		}, left, right)
	case "|":
		return newExpr(nodeSet, func(e *evaluator, f focus) value {
			var union itemSet
			union.add(left.eval(e, f).items...)
			union.add(right.eval(e, f).items...)
			return value{kind: nodeSet, items: union.items, united: true}
		}, left, right)
	case "+", "-", "*", "div", "mod":
		return newExpr(number, func(e *evaluator, f focus) value {
			return numberValue(calculate(operator, e.number(left.eval(e, f)), e.number(right.eval(e, f))))
		}, left, right)
	}
	return newExpr(boolean, func(e *evaluator, f focus) value {
		return booleanValue(e.compare(operator, left.eval(e, f), right.eval(e, f)))
	}, left, right)
}

func calculate(operator string, a, b float64) float64 {
	switch operator {
	case "+":
		return a + b
	case "-":
		return a - b
	case "*":
		return a * b
	case "div":
		return a / b
	}
	return math.Mod(a, b)
}

func (e *evaluator) compare(operator string, a, b value) bool {
	switch {
	case a.kind == nodeSet && b.kind == boolean, a.kind == boolean && b.kind == nodeSet:
		a, b = booleanValue(a.truth()), booleanValue(b.truth())
	case a.kind == nodeSet:
		return e.someString(a, func(s value) bool { return e.compare(operator, s, b) })
	case b.kind == nodeSet:
		return e.someString(b, func(s value) bool { return e.compare(operator, a, s) })
	}
	switch operator {
	case "<":
		return e.number(a) < e.number(b)
	case "<=":
		return e.number(a) <= e.number(b)
	case ">":
		return e.number(a) > e.number(b)
	case ">=":
		return e.number(a) >= e.number(b)
	}
	return e.equal(a, b) == (operator == "=")
}

func (e *evaluator) someString(set value, holds func(value) bool) bool {
	for _, item := range set.items {
		if !e.step() || holds(value{kind: text, text: e.stringValue(item), maybeNull: item.Node.Type == dom.DoctypeNode}) {
			return true
		}
	}
	return false
}

func (e *evaluator) equal(a, b value) bool {
	switch {
	case a.kind == boolean || b.kind == boolean:
		return a.truth() == b.truth()
	case a.kind == number || b.kind == number:
		return e.number(a) == e.number(b)
	case a.text == "" && b.text == "" && (a.maybeNull || b.maybeNull):
		e.decline("compares an empty string with a name or text that a node does not have")
	}
	return a.text == b.text
}
