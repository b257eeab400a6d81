package selector

import (
	"strconv"
	"strings"

	"apimemcp/runtime/static/dom"
)

// positionTest is one of the :nth-* pseudo-classes: the element's rank is step*n + offset for some n >= 0.
type positionTest struct {
	step, offset    int
	fromEnd, ofType bool
	filter          list
}

// Chromium clamps larger numbers.
const maxPosition = 1<<30 - 1

func (p *parser) position(fromEnd, ofType bool) (t *positionTest, err error) {
	t = &positionTest{fromEnd: fromEnd, ofType: ofType}
	p.skipSpace()
	step, offset := p.formula()
	for number, into := range map[*string]*int{&step: &t.step, &offset: &t.offset} {
		if digits := strings.TrimLeft(*number, "+-"); digits == "" || strings.Trim(digits, "0123456789") != "" {
			return nil, p.invalid()
		}
		*into, _ = strconv.Atoi(*number)
	}
	if max(t.step, t.offset) > maxPosition || min(t.step, t.offset) < -maxPosition {
		return nil, p.decline("counts beyond %d", maxPosition)
	}
	if p.atEnd() {
		return t, nil
	}
	if of := p.take(); ofType || of.kind != identToken || of.text != "of" {
		return nil, p.invalid()
	}
	t.filter, err = p.list()
	return t, err
}

// formula reads An+B and returns A and B as written. If it is invalid, one of them is not an integer.
func (p *parser) formula() (step, offset string) {
	t := p.take()
	unit := dom.LowerASCII(t.text)
	switch {
	case t.kind == numberToken:
		return "0", t.number
	case isKeyword(t, "odd"):
		return "2", "1"
	case isKeyword(t, "even"):
		return "2", "0"
	case t.kind == dimensionToken:
		step = t.number
	case t.is("+") && p.peek(0).kind == identToken:
		step, unit = "1", dom.LowerASCII(p.take().text)
	case t.kind == identToken && unit[0] == '-':
		step, unit = "-1", unit[1:]
	case t.kind == identToken:
		step = "1"
	}
	p.skipSpace()
	switch next := p.peek(0); {
	case unit == "n-":
		return step, p.signless("-")
	case strings.HasPrefix(unit, "n-") && isDigit(unit[2]):
		return step, unit[1:]
	case unit != "n":
		return "", ""
	case next.is("+") || next.is("-"):
		return step, p.signless(p.take().text)
	case next.kind == numberToken && !isDigit(next.number[0]):
		return step, p.take().number
	}
	return step, "0"
}

func (p *parser) signless(sign string) string {
	p.skipSpace()
	if t := p.take(); t.kind == numberToken && isDigit(t.number[0]) {
		return sign + t.number
	}
	return ""
}

func (m *matcher) atPosition(t *positionTest, el *dom.Node) bool {
	if t.filter != nil && !m.anyOf(t.filter, el) {
		return false
	}
	distance := m.rank(t, el) - t.offset
	if t.step == 0 {
		return distance == 0
	}
	return distance%t.step == 0 && distance/t.step >= 0
}

// rank is el's place, from 1, among the siblings that t counts.
func (m *matcher) rank(t *positionTest, el *dom.Node) int {
	outward, inward := previousSibling, nextSibling
	if t.fromEnd {
		outward, inward = inward, outward
	}
	counts := func(sibling *dom.Node) bool { return t.filter == nil || m.anyOf(t.filter, sibling) }

	rank, edge := 1, el
	for m.memo == nil && m.step() {
		if edge = outward.from(edge); edge == nil {
			return rank
		}
		if (!t.ofType || typeOf(edge) == typeOf(el)) && counts(edge) {
			rank++
		}
	}
	if rank, known := m.memo[memoKey{position: t, el: el}]; known {
		return int(rank)
	}
	for edge = el; outward.from(edge) != nil; {
		edge = outward.from(edge)
	}
	ranks := map[elementType]int32{}
	for ; edge != nil && m.step(); edge = inward.from(edge) {
		var group elementType
		if t.ofType {
			group = typeOf(edge)
		}
		if counts(edge) {
			ranks[group]++
			m.remember(memoKey{position: t, el: edge}, ranks[group])
		}
	}
	return int(m.memo[memoKey{position: t, el: el}])
}

type elementType struct {
	namespace dom.Namespace
	name      string
}

func typeOf(el *dom.Node) elementType { return elementType{el.Namespace, el.Name} }
