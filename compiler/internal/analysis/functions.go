package analysis

import "github.com/dop251/goja/ast"

// function joins all the calls of one function of the script.
type function struct {
	node       ast.Node
	parameters []value
	// rest is what is passed beyond the parameters.
	rest         value
	arguments    *object
	this, result value

	called, returnsValue bool
}

func (a *analyzer) functionLiteral(e *ast.FunctionLiteral) value {
	if e.Name == nil {
		return a.define(e, e.ParameterList, e.DeclarationList, e.Body).value()
	}
	// The name of a function expression is seen only inside it.
	if a.push(e.Name) {
		a.scope.declare(e.Name, false)
	}
	defer a.pop()
	a.assign(e.Name, a.objectAt(e, "").value())
	return a.define(e, e.ParameterList, e.DeclarationList, e.Body).value()
}

// define evaluates a function's body with the arguments of all the calls seen so far.
func (a *analyzer) define(node ast.Node, parameters *ast.ParameterList, vars []*ast.VariableDeclaration, body ast.Node) *object {
	o := a.objectAt(node, "")
	if a.push(node) {
		o.function = &function{node: node, parameters: make([]value, len(parameters.List))}
		a.functions, a.grew = append(a.functions, o.function), true
		for _, declaration := range vars {
			a.scope.declareAll(declaration.List, false)
		}
		a.scope.declareAll(parameters.List, false)
		a.scope.declare(parameters.Rest, false)
		if _, isArrow := node.(*ast.ArrowFunctionLiteral); !isArrow {
			a.scope.function = o.function
		}
	}
	f, outer := o.function, a.function
	a.function = f
	for i, parameter := range parameters.List {
		a.bind(parameter.Target, parameter.Initializer, f.parameters[i])
	}
	if parameters.Rest != nil {
		a.assign(parameters.Rest, a.listAt(node, "rest", f.rest).value())
	}
	switch body := body.(type) {
	case *ast.ExpressionBody:
		a.store(&f.result, a.expression(body.Expression))
	case *ast.BlockStatement:
		a.statement(body)
		if literal, ok := node.(*ast.FunctionLiteral); ok && literal.Generator {
			a.store(&f.result, a.listAt(node, "yield", value{}).value())
		} else if !f.returnsValue && !neverEnds(body.List) {
			a.store(&f.result, value{kinds: nothing})
		}
	}
	a.function = outer
	a.pop()
	return o
}

// enter passes a call's arguments to a function.
func (a *analyzer) enter(f *function, c call) value {
	if !f.called {
		f.called, a.grew = true, true
	}
	for i := range f.parameters {
		a.store(&f.parameters[i], c.arg(i))
	}
	a.store(&f.rest, a.argumentsFrom(c, len(f.parameters)))
	if f.arguments != nil {
		a.store(&f.arguments.items, a.argumentsFrom(c, 0))
	}
	a.store(&f.this, c.this)
	return f.result
}

// class gives one object that stands for a class and all its instances.
func (a *analyzer) class(e *ast.ClassLiteral) value {
	o := a.objectAt(e, "")
	self, parent := o.value(), a.expression(e.SuperClass)
	if a.push(e) {
		o.function = &function{node: e, this: self}
		a.scope.function, a.grew = o.function, true
		if e.Name != nil {
			a.scope.declare(e.Name, false)
			a.assign(e.Name, self)
		}
	}
	defer a.pop()
	if e.SuperClass != nil {
		a.invoke(call{node: e.SuperClass, isNew: true, this: self, rest: o.function.rest}, parent)
		a.copyMembers(self, parent, e.Class)
	}
	for _, member := range e.Body {
		switch m := member.(type) {
		case *ast.FieldDefinition:
			a.write(self, a.key(m.Key), a.expression(m.Initializer))
		case *ast.MethodDefinition:
			a.defineMember(self, a.key(m.Key), m.Kind, a.expression(m.Body))
		case *ast.ClassStaticBlock:
			a.define(m, &ast.ParameterList{}, m.DeclarationList, m.Block)
			a.enter(a.objectAt(m, "").function, call{this: self})
		}
	}
	return self
}

// construct is `new` on a function or class of the script.
func (a *analyzer) construct(o *object, c call) value {
	c.this = a.union(c.this, o.value())
	constructors, _ := a.ownMember(o, "constructor").partition(func(m *object) bool { return m.function != nil })
	result := a.enter(o.function, c)
	for _, constructor := range constructors.objects {
		result = a.union(result, a.enter(constructor.function, c))
	}
	result.kinds &^= nothing
	return a.union(o.value(), result)
}
