package analysis

import (
	"slices"
	"strings"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/file"
)

type call struct {
	// node is the expression whose results are told apart from those of other calls.
	node ast.Node
	// at and name are the callee's, for messages.
	at   file.Idx
	name string

	this value
	args []value
	// rest is every argument after args, when their positions are not known.
	rest value
	// written is the arguments as the author wrote them, if the call is the author's.
	written []ast.Expression
	isNew   bool
	// depth counts the built-ins that the call has passed through.
	depth int
}

// maxCallDepth stops built-ins that are given each other as callbacks.
const maxCallDepth = 4

func (c call) arg(i int) value {
	switch {
	case i < len(c.args):
		return c.args[i]
	case c.rest.empty():
		return value{kinds: undefined}
	}
	return c.rest
}

// with is a call that a built-in makes on behalf of c.
func (c call) with(args ...value) call {
	return call{node: c.node, at: c.at, name: c.name, args: args, depth: c.depth + 1}
}

func (a *analyzer) argumentsFrom(c call, first int) value {
	all := c.rest
	for _, arg := range c.args[min(first, len(c.args)):] {
		all = a.union(all, arg)
	}
	return all
}

func (a *analyzer) call(c call, callee ast.Expression) value {
	receiver, name, isMember := a.access(callee)
	var target value
	if !isMember {
		target = a.expression(callee)
	}
	spread := false
	for _, arg := range c.written {
		if many, ok := arg.(*ast.SpreadElement); ok {
			spread, c.rest = true, a.union(c.rest, a.contents(a.expression(many.Expression)))
		} else if spread {
			c.rest = a.union(c.rest, a.expression(arg))
		} else {
			c.args = append(c.args, a.expression(arg))
		}
	}
	if isMember {
		c.at = name.at
		a.lintAutomation(callee, receiver, name)
		return a.callMember(c, receiver, name)
	}
	switch id := callee.(type) {
	case *ast.Identifier:
		c.name = id.Name.String()
	case *ast.SuperExpression:
		c.isNew = true
	}
	c.at = callee.Idx0()
	return a.invoke(c, target)
}

func (a *analyzer) invoke(c call, callee value) (result value) {
	if a.steps++; a.steps >= maxSteps {
		return value{}
	}
	switch {
	case callee.has(page):
		a.mayWrite(c.at, "it calls "+c.shown()+", which is the page's own code")
		result.kinds = page
	case callee.has(web|unknown) || callee.has(plain) && a.smuggled || c.depth > maxCallDepth:
		a.mayWrite(c.at, "it calls "+c.shown()+", which could be anything")
		result.kinds = unknown
	}
	for _, o := range callee.objects {
		switch {
		case o.function != nil && c.isNew:
			result = a.union(result, a.construct(o, c))
		case o.function != nil:
			result = a.union(result, a.enter(o.function, a.withDefaultThis(c, o.function)))
		case o.native != "" && c.depth <= maxCallDepth:
			result = a.union(result, a.callNative(c, o.native))
		}
	}
	return result
}

func (a *analyzer) withDefaultThis(c call, f *function) call {
	if _, isArrow := f.node.(*ast.ArrowFunctionLiteral); !isArrow && c.this.empty() && c.depth == 0 {
		c.this = a.native("window")
	}
	return c
}

func (c call) shown() string {
	if c.name == "" {
		return "a function"
	}
	return clip(c.name) + "()"
}

func (a *analyzer) callMember(c call, receiver value, k key) (result value) {
	if c.isNew {
		c.name = strings.Join(k.names, " or ")
		return a.invoke(c, a.read(receiver, k))
	}
	if k.open {
		own, others := receiver.partition((*object).own)
		if others.has(web|foreign) || others.hasNative() || receiver.has(plain) && a.smuggled {
			a.mayWrite(c.at, "it calls a method whose name is computed")
		}
		c.this = own
		result = a.union(value{kinds: others.kinds & (plain | foreign)}, a.invoke(c, a.contents(own)))
		if !others.empty() {
			result.kinds |= unknown
		}
	}
	for _, name := range k.names {
		c.name = name
		result = a.union(result, a.callMethod(c, receiver))
	}
	return result
}

// callMethod calls c.name on each thing that the receiver may be.
func (a *analyzer) callMethod(c call, receiver value) (result value) {
	if a.steps++; a.steps >= maxSteps {
		return value{}
	}
	name := c.name
	builtIn := value{kinds: receiver.kinds}
	for _, o := range receiver.objects {
		c.this = o.value()
		switch {
		case o.fields[name] != nil:
			result = a.union(result, a.invoke(c, a.ownMember(o, name)))
		case (o.function != nil || o.native != "" && o.native != "Reflect") && (name == "call" || name == "apply" || name == "bind"):
			result = a.union(result, a.callIndirectly(c, o.value()))
		case o.native == "window" && methodOf(name) != scalar:
			result = a.union(result, a.invoke(c, a.readGlobal(name, c.at)))
		case namespaces.has(o.native):
			a.noteMember(o.value(), name, c.at)
			result = a.union(result, a.callNative(c, o.native+"."+name))
		case o.own() && !o.isList && methodOf(name) == unlisted:
			result = a.union(result, a.invoke(c, a.readName(o.value(), name, c.at)))
		default:
			builtIn.objects = append(builtIn.objects, o)
		}
	}
	if !builtIn.empty() || receiver.empty() {
		result = a.union(result, a.callBuiltInMethod(c, builtIn))
	}
	return result
}

// callIndirectly is call, apply or bind.
func (a *analyzer) callIndirectly(c call, callee value) value {
	inner := c.with(c.args[min(1, len(c.args)):]...)
	inner.this, inner.rest = c.arg(0), c.rest
	switch {
	case c.name == "apply":
		inner.args, inner.rest = nil, a.contents(c.arg(1))
	case c.name == "bind" && (len(inner.args) > 0 || !c.rest.empty()):
		return value{kinds: unknown}
	case c.name == "bind":
		if f := callee.objects[0].function; f != nil {
			a.store(&f.this, inner.this)
		} else if strings.Contains(callee.objects[0].native, ".prototype.") {
			return value{kinds: unknown}
		}
		return callee
	}
	return a.invoke(inner, callee)
}

// callBack invokes an argument that may be a function or may be data.
func (a *analyzer) callBack(c call, arg, parameter value) {
	for _, o := range arg.objects {
		if o.function != nil || o.native != "" && whyCallWrites(o.native) != "" {
			inner := c.with()
			inner.rest = parameter
			a.invoke(inner, o.value())
		}
	}
}

func (v value) mayBeFunction() bool {
	return slices.ContainsFunc(v.objects, func(o *object) bool { return o.function != nil || o.native != "" })
}
