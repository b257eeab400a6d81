package analysis

import (
	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"
)

func (a *analyzer) block(node ast.Node, statements []ast.Statement) {
	if a.push(node) {
		a.scope.hoist(statements)
	}
	a.statements(statements)
	a.pop()
}

func (a *analyzer) statements(statements []ast.Statement) {
	for _, statement := range statements {
		a.statement(statement)
	}
}

func (a *analyzer) statement(statement ast.Statement) {
	switch s := statement.(type) {
	case *ast.ExpressionStatement:
		a.expression(s.Expression)
	case *ast.VariableStatement:
		a.bindings(s.List)
	case *ast.LexicalDeclaration:
		a.bindings(s.List)
	case *ast.FunctionDeclaration:
		a.assign(s.Function.Name, a.expression(s.Function))
	case *ast.ClassDeclaration:
		a.assign(s.Class.Name, a.class(s.Class))
	case *ast.ReturnStatement:
		if s.Argument != nil {
			a.function.returnsValue = true
			a.store(&a.function.result, a.expression(s.Argument))
		}
	case *ast.ThrowStatement:
		a.expression(s.Argument)
	case *ast.BlockStatement:
		a.block(s, s.List)
	case *ast.LabelledStatement:
		a.statement(s.Statement)
	case *ast.IfStatement:
		a.expression(s.Test)
		a.statement(s.Consequent)
		a.statement(s.Alternate)
	case *ast.WhileStatement:
		a.expression(s.Test)
		a.statement(s.Body)
	case *ast.DoWhileStatement:
		a.statement(s.Body)
		a.expression(s.Test)
	case *ast.ForStatement:
		a.forLoop(s)
	case *ast.ForOfStatement:
		a.forEach(s, s.Into, a.contents(a.expression(s.Source)), s.Body)
	case *ast.ForInStatement:
		a.expression(s.Source)
		a.forEach(s, s.Into, value{kinds: data}, s.Body)
	case *ast.SwitchStatement:
		a.switchStatement(s)
	case *ast.TryStatement:
		a.try(s)
	case *ast.WithStatement:
		a.mayWrite(s.With, `"with" hides what its names refer to`)
		a.expression(s.Object)
		a.statement(s.Body)
	}
}

func (a *analyzer) bindings(bindings []*ast.Binding) {
	for _, binding := range bindings {
		if binding.Initializer != nil {
			a.assign(binding.Target, a.expression(binding.Initializer))
		}
	}
}

func (a *analyzer) forLoop(loop *ast.ForStatement) {
	fresh := a.push(loop)
	switch start := loop.Initializer.(type) {
	case *ast.ForLoopInitializerExpression:
		a.expression(start.Expression)
	case *ast.ForLoopInitializerVarDeclList:
		a.bindings(start.List)
	case *ast.ForLoopInitializerLexicalDecl:
		if fresh {
			a.scope.declareAll(start.LexicalDeclaration.List, start.LexicalDeclaration.Token == token.CONST)
		}
		a.bindings(start.LexicalDeclaration.List)
	}
	a.expression(loop.Test)
	a.statement(loop.Body)
	a.expression(loop.Update)
	a.pop()
}

func (a *analyzer) forEach(loop ast.Node, into ast.ForInto, item value, body ast.Statement) {
	fresh := a.push(loop)
	switch into := into.(type) {
	case *ast.ForDeclaration:
		if fresh {
			a.scope.declare(into.Target, false)
		}
		a.assign(into.Target, item)
	case *ast.ForIntoVar:
		a.bind(into.Binding.Target, into.Binding.Initializer, item)
	case *ast.ForIntoExpression:
		a.assign(into.Expression, item)
	}
	a.statement(body)
	a.pop()
}

func (a *analyzer) switchStatement(s *ast.SwitchStatement) {
	a.expression(s.Discriminant)
	if a.push(s) {
		for _, clause := range s.Body {
			a.scope.hoist(clause.Consequent)
		}
	}
	for _, clause := range s.Body {
		a.expression(clause.Test)
		a.statements(clause.Consequent)
	}
	a.pop()
}

func (a *analyzer) try(s *ast.TryStatement) {
	a.statement(s.Body)
	if s.Catch != nil {
		if a.push(s.Catch) {
			a.scope.declare(s.Catch.Parameter, false)
		}
		a.assign(s.Catch.Parameter, value{kinds: unknown})
		a.statement(s.Catch.Body)
		a.pop()
	}
	if s.Finally != nil {
		a.statement(s.Finally)
	}
}

// neverEnds reports whether a body ends in a throw or in a loop whose test is always true.
func neverEnds(body []ast.Statement) bool {
	if len(body) == 0 {
		return false
	}
	var test ast.Expression
	switch last := body[len(body)-1].(type) {
	case *ast.ThrowStatement:
		return true
	case *ast.WhileStatement:
		test = last.Test
	case *ast.DoWhileStatement:
		test = last.Test
	case *ast.ForStatement:
		test = last.Test
	case *ast.TryStatement:
		return neverEnds(last.Body.List)
	default:
		return false
	}
	switch test.(type) {
	case nil, *ast.BooleanLiteral, *ast.NumberLiteral:
		return true
	}
	return false
}
