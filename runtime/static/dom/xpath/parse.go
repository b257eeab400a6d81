package xpath

import (
	"slices"
	"strconv"
	"strings"

	"apimemcp/runtime/static/dom"
)

// parser keeps its first error and then drops its tokens, so every rule soon returns.
type parser struct {
	text   string
	tokens []string
	depth  int
	err    error
}

func (p *parser) fail(err error) {
	if p.err == nil {
		p.err = err
	}
	p.tokens = nil
}

func (p *parser) invalid() {
	p.fail(&dom.Exception{Name: "SyntaxError", Message: "The string '" + p.text + "' is not a valid XPath expression."})
}

func (p *parser) decline(format string, args ...any) { p.fail(decline(p.text, format, args...)) }

func (p *parser) peek(ahead int) string {
	if ahead < len(p.tokens) {
		return p.tokens[ahead]
	}
	return ""
}

func (p *parser) take() string {
	token := p.peek(0)
	p.tokens = p.tokens[min(1, len(p.tokens)):]
	return token
}

func (p *parser) skip(token string) bool { return p.peek(0) == token && p.take() == token }

func (p *parser) expect(token string) {
	if !p.skip(token) {
		p.invalid()
	}
}

func (p *parser) needNodes(x *expr) *expr {
	if x.kind != nodeSet {
		p.decline("has another value where it needs nodes")
	}
	return x
}

func (p *parser) expression() *expr {
	if p.depth++; p.depth > maxNesting {
		p.decline("is nested more than %d deep", maxNesting)
	}
	x := p.operators(0)
	p.depth--
	return x
}

// precedence lists the binary operators but "|", the loosest first.
var precedence = [...]string{"or", "and", "= !=", "< <= > >=", "+ -", "* div mod"}

func (p *parser) operators(level int) *expr {
	if level == len(precedence) {
		return p.unary()
	}
	x := p.operators(level + 1)
	for dom.HasToken(precedence[level], p.peek(0)) {
		x = binary(p.take(), x, p.operators(level+1))
	}
	return x
}

func (p *parser) unary() *expr {
	if p.skip("-") {
		return binary("*", constant(numberValue(-1)), p.unary())
	}
	x := p.path()
	for p.skip("|") {
		x = binary("|", p.needNodes(x), p.needNodes(p.path()))
	}
	return x
}

func constant(v value) *expr {
	return &expr{kind: v.kind, literal: v.number, eval: func(*evaluator, focus) value { return v }}
}

func (p *parser) path() *expr {
	route := &path{start: p.filter()}
	var operands []*expr
	slash := func() bool { return p.peek(0) == "/" || p.peek(0) == "//" }
	switch {
	case route.start != nil && !slash():
		return route.start
	case route.start != nil:
		operands = append(operands, p.needNodes(route.start))
	case !slash():
		route.add(p.step())
	default:
		route.absolute = true
		if next := p.peek(1); p.peek(0) == "/" && !isName(next) && !dom.HasToken("* @ . ..", next) {
			p.take()
			return newExpr(nodeSet, route.eval)
		}
	}
	for slash() {
		if p.take() == "//" {
			route.add(step{axis: descendantOrSelfAxis})
		}
		route.add(p.step())
	}
	x := newExpr(nodeSet, route.eval, operands...)
	x.route = route
	return x
}

// asCondition is for an expression of which only the truth counts: a path can then stop at its first match.
func asCondition(x *expr) *expr {
	if x.route != nil && len(x.route.steps) > 0 {
		if last := &x.route.steps[len(x.route.steps)-1]; last.axis != attributeAxis {
			last.predicates = append(last.predicates, constant(numberValue(1)))
		}
	}
	return x
}

// filter reads a primary expression with its predicates. It returns nil if none comes next.
func (p *parser) filter() *expr {
	var x *expr
	switch token := p.peek(0); {
	case isLiteral(token):
		x = constant(textValue(p.literal()))
	case isNumber(token):
		n, _ := strconv.ParseFloat(p.take(), 64)
		x = constant(numberValue(n))
	case p.skip("("):
		x = p.expression()
		p.expect(")")
	case isName(token) && p.peek(1) == "(" && !dom.HasToken("node text comment processing-instruction", token):
		x = p.call()
	default:
		return nil
	}
	predicates := p.predicates()
	if predicates == nil {
		return x
	}
	return newExpr(nodeSet, func(e *evaluator, f focus) value {
		v := x.eval(e, f)
		v.items, v.inOrder = e.filter(e.sorted(v), predicates), true
		return v
	}, p.needNodes(x))
}

func (p *parser) literal() string {
	token := p.take()
	return token[1 : len(token)-1]
}

func (p *parser) predicates() (predicates []*expr) {
	for p.skip("[") {
		predicates = append(predicates, asCondition(p.expression()))
		p.expect("]")
	}
	return predicates
}

func (p *parser) call() *expr {
	name := p.take()
	p.expect("(")
	var args []*expr
	for p.err == nil && !p.skip(")") {
		if args != nil {
			p.expect(",")
		}
		args = append(args, p.expression())
	}
	fn, found := functionNamed(name)
	switch {
	case !found || len(args) < fn.minArgs || len(args) > fn.maxArgs:
		p.invalid()
	case args == nil && fn.maxArgs == 1:
		args = append(args, newExpr(nodeSet, (&path{}).eval))
	case dom.HasToken("count sum name local-name namespace-uri", name):
		p.needNodes(args[0])
	case name == "not" || name == "boolean":
		asCondition(args[0])
	}
	x := newExpr(fn.kind, func(e *evaluator, f focus) value {
		values := make([]value, len(args))
		for i, arg := range args {
			values[i] = arg.eval(e, f)
		}
		result := fn.call(e, f, values)
		result.maybeNull = result.maybeNull || fn.kind == text && slices.ContainsFunc(values, value.mayGiveNull)
		return result
	}, args...)
	x.usesPosition = x.usesPosition || name == "position"
	x.usesSize = x.usesSize || name == "last"
	return x
}

func (p *parser) step() step {
	s := step{axis: childAxis}
	switch {
	case p.skip("."):
		return step{axis: selfAxis}
	case p.skip(".."):
		return step{axis: parentAxis}
	case p.skip("@"):
		s.axis = attributeAxis
	case p.peek(1) == "::":
		i := slices.Index(axisNames[:], p.take())
		if p.take(); i < 0 {
			p.invalid()
		}
		s.axis = axis(i)
	}
	s.test = p.nodeTest()
	s.predicates = p.predicates()
	return s
}

func (p *parser) nodeTest() (test nodeTest) {
	name := p.take()
	if name != "*" && !isName(name) {
		p.invalid()
	}
	if !p.skip("(") {
		return nodeTest{dom.ElementNode, dom.LowerASCII(name), name}
	}
	switch name {
	case "node":
	case "text":
		test.nodeType = dom.TextNode
	case "comment":
		test.nodeType = dom.CommentNode
	case "processing-instruction":
		test.nodeType = dom.ProcessingInstructionNode
		if isLiteral(p.peek(0)) {
			test.written = strings.TrimFunc(p.literal(), isNumberPadding)
		}
	default:
		p.invalid()
	}
	p.expect(")")
	return test
}
