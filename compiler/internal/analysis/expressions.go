package analysis

import (
	"strconv"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"
)

// maxTuple is the longest array literal whose positions are told apart.
const maxTuple = 8

func (a *analyzer) expression(expression ast.Expression) value {
	if a.steps++; a.steps >= maxSteps {
		return value{}
	}
	switch e := expression.(type) {
	case nil:
		return value{}
	case *ast.Identifier:
		return a.identifier(e)
	case *ast.StringLiteral:
		return a.text(e, e.Value.String())
	case *ast.TemplateLiteral:
		return a.template(e)
	case *ast.ArrayLiteral:
		return a.array(e)
	case *ast.ObjectLiteral:
		return a.objectLiteral(e)
	case *ast.FunctionLiteral:
		return a.functionLiteral(e)
	case *ast.ArrowFunctionLiteral:
		return a.define(e, e.ParameterList, e.DeclarationList, e.Body).value()
	case *ast.ClassLiteral:
		return a.class(e)
	case *ast.ThisExpression, *ast.SuperExpression:
		return *a.this()
	case *ast.DotExpression, *ast.PrivateDotExpression, *ast.BracketExpression:
		receiver, name, _ := a.access(e)
		return a.read(receiver, name)
	case *ast.CallExpression:
		return a.call(call{node: e, written: e.ArgumentList}, e.Callee)
	case *ast.NewExpression:
		return a.call(call{node: e, written: e.ArgumentList, isNew: true}, e.Callee)
	case *ast.OptionalChain:
		return a.expression(e.Expression)
	case *ast.Optional:
		return a.expression(e.Expression)
	case *ast.AwaitExpression:
		// A promise stands for its value throughout.
		return a.expression(e.Argument)
	case *ast.YieldExpression:
		return a.yield(e)
	case *ast.AssignExpression:
		return a.assignment(e)
	case *ast.UnaryExpression:
		return a.unary(e)
	case *ast.BinaryExpression:
		return a.combine(e.Operator, a.expression(e.Left), a.expression(e.Right))
	case *ast.ConditionalExpression:
		a.expression(e.Test)
		return a.union(a.expression(e.Consequent), a.expression(e.Alternate))
	case *ast.SequenceExpression:
		var last value
		for _, part := range e.Sequence {
			last = a.expression(part)
		}
		return last
	case *ast.MetaProperty:
		return value{kinds: unknown}
	}
	return value{kinds: data}
}

func (a *analyzer) identifier(id *ast.Identifier) value {
	name := id.Name.String()
	if local := a.lookup(name); local != nil {
		return local.value
	}
	found := a.readGlobal(name, id.Idx)
	a.lintGlobal(name, id.Idx)
	return found
}

func (a *analyzer) combine(operator token.Token, left, right value) value {
	switch operator {
	case token.LOGICAL_AND:
		// Only a primitive can be falsy.
		return a.union(value{kinds: left.kinds & (plain | undefined | nothing)}, right)
	case token.LOGICAL_OR, token.COALESCE:
		return a.union(left, right)
	}
	return value{kinds: data}
}

func (a *analyzer) unary(e *ast.UnaryExpression) value {
	if id, ok := e.Operand.(*ast.Identifier); ok && e.Operator == token.TYPEOF && a.lookup(id.Name.String()) == nil {
		a.global(id.Name.String()).tested = true
	}
	switch e.Operator {
	case token.DELETE, token.INCREMENT, token.DECREMENT:
		a.assign(e.Operand, value{kinds: data})
	case token.VOID:
		a.expression(e.Operand)
		return value{kinds: undefined}
	default:
		a.expression(e.Operand)
	}
	return value{kinds: data}
}

func (a *analyzer) yield(e *ast.YieldExpression) value {
	item := a.expression(e.Argument)
	if e.Delegate {
		item = a.contents(item)
	}
	a.listAt(a.function.node, "yield", item)
	return value{kinds: unknown}
}

func (a *analyzer) template(t *ast.TemplateLiteral) value {
	switch {
	case t.Tag != nil:
		return a.call(call{node: t, args: []value{{kinds: data}}, written: t.Expressions}, t.Tag)
	case len(t.Expressions) == 0:
		return a.text(t, t.Elements[0].Parsed.String())
	}
	for _, part := range t.Expressions {
		a.expression(part)
	}
	return value{kinds: data}
}

func (a *analyzer) array(e *ast.ArrayLiteral) value {
	list := a.listAt(e, "", value{})
	isTuple := len(e.Value) <= maxTuple
	for i, part := range e.Value {
		switch spread, isSpread := part.(*ast.SpreadElement); {
		case isSpread:
			isTuple = false
			a.store(&list.items, a.contents(a.expression(spread.Expression)))
		case isTuple:
			a.store(a.field(list, strconv.Itoa(i)), a.expression(part))
		default:
			a.store(&list.items, a.expression(part))
		}
	}
	return list.value()
}

func (a *analyzer) objectLiteral(e *ast.ObjectLiteral) value {
	self := a.objectAt(e, "").value()
	for _, property := range e.Value {
		switch p := property.(type) {
		case *ast.PropertyShort:
			a.write(self, named(&p.Name), a.identifier(&p.Name))
		case *ast.PropertyKeyed:
			a.defineMember(self, a.key(p.Key), p.Kind, a.expression(p.Value))
		case *ast.SpreadElement:
			a.copyMembers(self, a.expression(p.Expression), e.LeftBrace)
		}
	}
	return self
}

func (a *analyzer) defineMember(owner value, name key, sort ast.PropertyKind, member value) {
	switch sort {
	case ast.PropertyKindGet:
		member = a.invoke(call{this: owner}, member)
	case ast.PropertyKindSet:
		a.invoke(call{this: owner, rest: a.read(owner, name)}, member)
		member = value{}
	case ast.PropertyKindMethod:
		for _, method := range member.objects {
			a.store(&method.function.this, owner)
		}
	}
	a.write(owner, name, member)
}

func (a *analyzer) assignment(e *ast.AssignExpression) value {
	if e.Operator == token.ASSIGN {
		assigned := a.expression(e.Right)
		a.assign(e.Left, assigned)
		return assigned
	}
	// Evaluating the target twice would double the work at each level of a[b[c += 1] += 1] += 1.
	if receiver, name, ok := a.access(e.Left); ok {
		result := a.combine(e.Operator, a.read(receiver, name), a.expression(e.Right))
		a.write(receiver, name, result)
		return result
	}
	result := a.combine(e.Operator, a.expression(e.Left), a.expression(e.Right))
	a.assign(e.Left, result)
	return result
}

func (a *analyzer) bind(target, fallback ast.Expression, assigned value) {
	a.assign(target, a.union(assigned, a.expression(fallback)))
}

func (a *analyzer) assign(target ast.Expression, assigned value) {
	switch t := target.(type) {
	case *ast.Identifier:
		if local := a.lookup(t.Name.String()); local != nil {
			a.store(&local.value, assigned)
		} else {
			a.writeGlobal(t.Name.String(), t.Idx, assigned)
		}
	case *ast.AssignExpression:
		a.bind(t.Left, t.Right, assigned)
	case *ast.ArrayPattern:
		for i, part := range t.Elements {
			a.assign(part, a.position(assigned, i))
		}
		if t.Rest != nil {
			a.assign(t.Rest, a.listAt(t, "", a.contents(assigned)).value())
		}
	case *ast.ObjectPattern:
		a.destructure(t, assigned)
	default:
		if receiver, name, ok := a.access(target); ok {
			a.write(receiver, name, assigned)
		}
	}
}

func (a *analyzer) destructure(pattern *ast.ObjectPattern, source value) {
	for _, property := range pattern.Properties {
		switch p := property.(type) {
		case *ast.PropertyShort:
			a.bind(&p.Name, p.Initializer, a.read(source, named(&p.Name)))
		case *ast.PropertyKeyed:
			a.assign(p.Value, a.read(source, a.key(p.Key)))
		}
	}
	if pattern.Rest != nil {
		rest := a.objectAt(pattern, "").value()
		a.copyMembers(rest, source, pattern.LeftBrace)
		a.assign(pattern.Rest, rest)
	}
}
