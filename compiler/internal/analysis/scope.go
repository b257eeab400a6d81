package analysis

import (
	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"

	"apimemcp/compiler/internal/syntax"
)

type scope struct {
	parent    *scope
	variables map[string]*variable
	// function is set on the scope of a function that has its own this and arguments.
	function *function
}

type variable struct {
	value
	constant bool
}

// push enters the scope that node opens. fresh is set the first time, when names must be declared.
func (a *analyzer) push(node ast.Node) (fresh bool) {
	s := a.scopes[node]
	if fresh = s == nil; fresh {
		s = &scope{parent: a.scope}
		a.scopes[node] = s
	}
	a.scope = s
	return fresh
}

func (a *analyzer) pop() { a.scope = a.scope.parent }

func (s *scope) declare(target ast.Expression, constant bool) {
	switch t := target.(type) {
	case *ast.Identifier:
		if s.variables == nil {
			s.variables = map[string]*variable{}
		}
		s.variables[t.Name.String()] = &variable{constant: constant}
	case *ast.AssignExpression:
		s.declare(t.Left, constant)
	case *ast.PropertyShort:
		s.declare(&t.Name, constant)
	case *ast.PropertyKeyed:
		s.declare(t.Value, constant)
	case *ast.ArrayPattern:
		for _, part := range t.Elements {
			s.declare(part, constant)
		}
		s.declare(t.Rest, constant)
	case *ast.ObjectPattern:
		for _, part := range t.Properties {
			s.declare(part, constant)
		}
		s.declare(t.Rest, constant)
	}
}

func (s *scope) declareAll(bindings []*ast.Binding, constant bool) {
	for _, binding := range bindings {
		s.declare(binding.Target, constant)
	}
}

// hoist declares the names that belong to a list of statements.
func (s *scope) hoist(statements []ast.Statement) {
	for _, statement := range statements {
		switch d := statement.(type) {
		case *ast.LexicalDeclaration:
			s.declareAll(d.List, d.Token == token.CONST)
		case *ast.FunctionDeclaration:
			s.declare(d.Function.Name, false)
		case *ast.ClassDeclaration:
			s.declare(d.Class.Name, false)
		}
	}
}

// lookup is nil for a global.
func (a *analyzer) lookup(name string) *variable {
	if name == syntax.Import {
		return nil
	}
	for s := a.scope; s != nil; s = s.parent {
		a.steps++
		if v := s.variables[name]; v != nil {
			return v
		}
		if f := s.function; f != nil && name == "arguments" {
			if f.arguments == nil {
				f.arguments, a.grew = &object{isList: true}, true
			}
			return &variable{value: f.arguments.value()}
		}
	}
	return nil
}

func (a *analyzer) this() *value {
	s := a.scope
	for s.function == nil {
		s = s.parent
	}
	return &s.function.this
}
