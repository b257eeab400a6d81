package static

import (
	"reflect"
	"strings"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/file"
	"github.com/dop251/goja/token"
	"github.com/dop251/goja/unistring"
)

// Hooks are globals that instrumented code calls. No source text can spell their names.
const (
	hookTick   = "%tick"
	hookSize   = "%size"
	hookShift  = "%shift"
	hookPower  = "%power"
	hookCaught = "%caught"
	hookOwn    = "%own"
)

// instrumenter rewrites a syntax tree so that we see what goja has no callback for: loops,
// operators that can build huge values, and errors on their way into a catch block.
type instrumenter struct {
	*program
	file *file.File
	seen map[ast.Node]ast.Node
	// lastAssignment tells whether the arguments just visited can let a value out.
	lastAssignment file.Idx
}

// walk rewrites the nodes below a value, children first. goja has no visitor of its own.
func (in *instrumenter) walk(value reflect.Value) {
	switch value.Kind() {
	case reflect.Interface, reflect.Pointer:
		if value.IsNil() {
			return
		}
		node, ok := reflect.TypeAssert[ast.Node](value)
		if !ok {
			return
		}
		// A var declaration is reachable from its statement and from its function.
		rewritten, done := in.seen[node]
		if !done {
			in.walk(reflect.Indirect(reflect.ValueOf(node)))
			rewritten = in.rewrite(node)
			in.seen[node] = rewritten
		}
		if rewritten != node {
			value.Set(reflect.ValueOf(rewritten))
		}
	case reflect.Struct:
		for _, field := range value.Fields() {
			in.walk(field)
		}
	case reflect.Slice:
		for i := range value.Len() {
			in.walk(value.Index(i))
		}
	}
}

func (in *instrumenter) rewrite(node ast.Node) ast.Node {
	switch node := node.(type) {
	case *ast.ForStatement:
		node.Body = withTick(node.Body)
	case *ast.ForOfStatement:
		node.Body = withTick(node.Body)
	case *ast.WhileStatement:
		node.Body = withTick(node.Body)
	case *ast.DoWhileStatement:
		node.Body = withTick(node.Body)
	case *ast.TryStatement:
		showErrors(node)
	case *ast.BinaryExpression:
		if node.Operator == token.EXPONENT {
			return hook(hookPower, node.Left, node.Right)
		}
		return bound(node, node.Operator, node.Left, &node.Right)
	case *ast.AssignExpression:
		in.lastAssignment = node.Idx0()
		if node.Operator == token.EXPONENT {
			in.refusal = unsupported("the **= operator", "Write a = a ** b.")
		}
		return bound(node, node.Operator, node.Left, &node.Right)
	case *ast.TemplateLiteral:
		if len(node.Expressions) > 1 && node.Tag == nil {
			return hook(hookSize, node)
		}
	case *ast.SpreadElement:
		node.Expression = hook(hookSize, node.Expression)
	case *ast.RegExpLiteral:
		if err := checkPattern(node.Pattern, node.Flags); err != nil {
			in.refusal = err
		}
	case *ast.NewExpression:
		if callee, ok := node.Callee.(*ast.Identifier); ok && listed(engineErrors, callee.Name.String()) {
			return hook(hookOwn, node)
		}
	case *ast.DotExpression:
		showStack(node)
	case *ast.CallExpression:
		in.noteCall(node)
	}
	return node
}

// showStack covers `new Error().stack`, whose error is never caught.
func showStack(node *ast.DotExpression) {
	switch node.Left.(type) {
	case *ast.NewExpression, *ast.Identifier:
		if node.Identifier.Name == "stack" {
			node.Left = hook(hookCaught, node.Left)
		}
	}
}

func (in *instrumenter) noteCall(call *ast.CallExpression) {
	switch callee := call.Callee.(type) {
	case *ast.BracketExpression:
		in.computesNames = true
	case *ast.DotExpression:
		if owner, ok := callee.Left.(*ast.Identifier); ok && owner.Name == "console" && in.lastAssignment < call.LeftParenthesis {
			in.logCalls = append(in.logCalls, span{in.position(call.LeftParenthesis), in.position(call.RightParenthesis)})
		}
	}
}

func (in *instrumenter) position(at file.Idx) file.Position {
	return in.file.Position(int(at) - in.file.Base())
}

// bound guards an operator whose result can double in size at each use. goja joins strings
// lazily, so the heap shows nothing until one is read and takes all memory at once.
func bound(whole ast.Expression, operator token.Token, left ast.Expression, right *ast.Expression) ast.Expression {
	switch operator {
	case token.SHIFT_LEFT, token.SHIFT_RIGHT:
		if !isSmall(*right) {
			*right = hook(hookShift, *right)
		}
	case token.PLUS, token.MULTIPLY:
		if !isSmall(left) && !isSmall(*right) {
			return hook(hookSize, whole)
		}
	}
	return whole
}

func isSmall(operand ast.Expression) bool {
	switch literal := operand.(type) {
	case *ast.NumberLiteral:
		return !strings.HasSuffix(literal.Literal, "n")
	case *ast.StringLiteral:
		return len(literal.Value) <= 16
	}
	return false
}

// showErrors turns try {A} catch… into try { try {A} catch (e) { throw caught(e) } } catch…,
// which also serves a catch that destructures its error or ignores it.
func showErrors(statement *ast.TryStatement) {
	thrown := &ast.Identifier{Name: "%error", Idx: statement.Try}
	statement.Body = block(&ast.TryStatement{
		Try:  statement.Try,
		Body: statement.Body,
		Catch: &ast.CatchStatement{
			Catch:     statement.Try,
			Parameter: thrown,
			Body:      block(&ast.ThrowStatement{Throw: statement.Try, Argument: hook(hookCaught, thrown)}),
		},
	})
}

func withTick(body ast.Statement) ast.Statement {
	at := body.Idx0()
	tick := &ast.CallExpression{Callee: &ast.Identifier{Name: hookTick, Idx: at}, LeftParenthesis: at, RightParenthesis: at}
	return block(&ast.ExpressionStatement{Expression: tick}, body)
}

func block(statements ...ast.Statement) *ast.BlockStatement {
	at := statements[0].Idx0()
	return &ast.BlockStatement{LeftBrace: at, List: statements, RightBrace: at}
}

func hook(name unistring.String, operands ...ast.Expression) ast.Expression {
	at := operands[0].Idx0()
	return &ast.CallExpression{Callee: &ast.Identifier{Name: name, Idx: at}, LeftParenthesis: at, ArgumentList: operands, RightParenthesis: at}
}
