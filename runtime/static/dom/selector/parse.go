package selector

import (
	"errors"
	"slices"

	"apimemcp/runtime/static/dom"
)

// list is a selector list. Each member is the first link of a chain.
type list []*compound

// compound is a link of a chain: tests on one element, and where to look for the next link.
// An ordinary selector is chained from right to left, an argument of :has from left to right.
type compound struct {
	tests    []test
	relation relation
	next     *compound
}

type relation uint8

const (
	parent relation = iota
	ancestor
	previousSibling
	earlierSibling
	child
	descendant
	nextSibling
	laterSibling
)

func (r relation) reversed() relation { return r + child }

type parser struct {
	selector *Selector
	tokens   []token
	nested   bool
	inHas    bool
}

func (p *parser) inside(t token) *parser {
	return &parser{selector: p.selector, tokens: t.inner, nested: true, inHas: p.inHas}
}

func (p *parser) peek(ahead int) token {
	if ahead < len(p.tokens) {
		return p.tokens[ahead]
	}
	return token{}
}

func (p *parser) take() token {
	t := p.peek(0)
	p.tokens = p.tokens[min(1, len(p.tokens)):]
	return t
}

func (p *parser) skipSpace() (skipped bool) {
	for p.peek(0).kind == spaceToken {
		p.take()
		skipped = true
	}
	return skipped
}

func (p *parser) atEnd() bool {
	p.skipSpace()
	return len(p.tokens) == 0
}

func (p *parser) invalid() error { return &SyntaxError{Selector: p.selector.text} }

func (p *parser) decline(format string, args ...any) error {
	return decline(p.selector.text, format, args...)
}

func (p *parser) list() (list, error) { return p.commaSeparated((*parser).chain, false) }

// commaSeparated reads each member of a list. A forgiving list drops the invalid ones.
func (p *parser) commaSeparated(read func(*parser) (*compound, error), forgiving bool) (members list, err error) {
	for more := true; more; {
		part := *p
		comma := slices.IndexFunc(p.tokens, func(t token) bool { return t.is(",") })
		if more = comma >= 0; more {
			part.tokens, p.tokens = p.tokens[:comma], p.tokens[comma+1:]
		}
		member, err := read(&part)
		if _, invalid := errors.AsType[*SyntaxError](err); invalid && forgiving {
			continue
		}
		if err != nil {
			return nil, err
		}
		members = append(members, member)
	}
	return members, nil
}

func (p *parser) chain() (*compound, error) {
	var last *compound
	var combinator relation
	p.skipSpace()
	for range maxChain {
		tests, err := p.compound()
		if err != nil {
			return nil, err
		}
		last = &compound{tests, combinator, last}
		spaced := p.skipSpace()
		if p.atEnd() {
			return last, nil
		}
		if combinator = p.combinator(); combinator == ancestor && !spaced {
			return nil, p.invalid()
		}
	}
	return nil, p.decline("has more than %d combinators", maxChain)
}

// relativeChain reads an argument of :has. Its first link has no tests and stands for the anchor.
func (p *parser) relativeChain() (*compound, error) {
	p.skipSpace()
	leading := p.combinator()
	link, err := p.chain()
	if err != nil {
		return nil, err
	}
	turned := &compound{tests: link.tests}
	for ; link.next != nil; link = link.next {
		turned = &compound{link.next.tests, link.relation.reversed(), turned}
	}
	return &compound{nil, leading.reversed(), turned}, nil
}

func (p *parser) combinator() relation {
	var r relation
	switch t := p.peek(0); {
	case t.is(">"):
		r = parent
	case t.is("+"):
		r = previousSibling
	case t.is("~"):
		r = earlierSibling
	default:
		return ancestor
	}
	p.take()
	p.skipSpace()
	return r
}

func (p *parser) compound() (tests []test, err error) {
	before := len(p.tokens)
	switch prefix, name := p.qualifiedName(); {
	case prefix == unknownNamespace:
		return nil, p.invalid()
	case prefix == noNamespace:
		tests = append(tests, test{kind: never})
	case name.kind == identToken:
		tests = append(tests, test{kind: named, name: dom.LowerASCII(name.text)})
	}
	for {
		var simple test
		switch t := p.peek(0); {
		case t.kind == idToken:
			simple = test{kind: hasID, value: p.take().text}
		case t.is(".") && p.peek(1).kind == identToken:
			p.take()
			simple = test{kind: hasClass, value: p.take().text}
		case t.kind == bracketToken:
			simple, err = p.inside(p.take()).attribute()
		case t.is(":"):
			p.take()
			simple, err = p.pseudo()
		case t.is("&"):
			p.take()
			simple = p.scope()
		case len(p.tokens) == before:
			return nil, p.invalid()
		default:
			return tests, nil
		}
		if err != nil {
			return nil, err
		}
		tests = append(tests, simple)
	}
}

func (p *parser) scope() test {
	p.selector.usesScope = true
	return test{kind: isScope}
}

type namespacePrefix uint8

const (
	unprefixed namespacePrefix = iota
	anyNamespace
	noNamespace
	// unknownNamespace is any prefix with a name, since querySelector declares none.
	unknownNamespace
)

// qualifiedName reads a name or "*" with its prefix, if one comes next.
func (p *parser) qualifiedName() (prefix namespacePrefix, name token) {
	isName := func(t token) bool { return t.kind == identToken || t.is("*") }
	if isName(p.peek(0)) {
		name = p.take()
	}
	if !p.peek(0).is("|") {
		return unprefixed, name
	}
	p.take()
	switch {
	case !isName(p.peek(0)) || name.kind == identToken:
		return unknownNamespace, token{}
	case name.is("*"):
		return anyNamespace, p.take()
	}
	return noNamespace, p.take()
}

func (p *parser) attribute() (test, error) {
	p.skipSpace()
	prefix, name := p.qualifiedName()
	if name.kind != identToken {
		return test{}, p.invalid()
	}
	a := &attributeTest{name: dom.LowerASCII(name.text), anyNamespace: prefix == anyNamespace}
	if p.atEnd() {
		return test{kind: hasAttribute, attribute: a}, nil
	}
	operator := p.take()
	p.skipSpace()
	value := p.take()
	if !slices.ContainsFunc([]string{"=", "~=", "|=", "^=", "$=", "*="}, operator.is) ||
		value.kind != identToken && value.kind != stringToken {
		return test{}, p.invalid()
	}
	a.operator, a.value, a.foldsOnHTML = operator.text[0], value.text, prefix != anyNamespace && hasCaselessValue(a.name)
	if !p.atEnd() {
		if a.folds = isKeyword(p.take(), "i"); !a.folds || !p.atEnd() {
			return test{}, p.invalid()
		}
	}
	return test{kind: hasAttribute, attribute: a}, nil
}

func isKeyword(t token, keyword string) bool {
	return t.kind == identToken && dom.EqualFoldASCII(t.text, keyword)
}
