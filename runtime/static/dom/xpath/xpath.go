// Package xpath evaluates XPath 1.0 as Chromium's document.evaluate does.
//
// Compile fails with a *dom.Exception where Chromium throws a SyntaxError, and with the code
// fault.Unsupported for namespace prefixes, variables and operands of the wrong type.
package xpath

import (
	"context"
	"fmt"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/static/dom"
)

const (
	maxTokens           = 4096
	maxNesting          = 32
	stepsPerCancelCheck = 1 << 12
)

// Expression is a compiled expression. It is immutable, so goroutines may share it.
type Expression struct {
	text string
	root *expr
}

// ResultType is one of the constants of XPathResult.
type ResultType int

// The values are the DOM's own.
const (
	AnyType ResultType = iota
	NumberType
	StringType
	BooleanType
	UnorderedIteratorType
	OrderedIteratorType
	UnorderedSnapshotType
	OrderedSnapshotType
	AnyUnorderedNodeType
	FirstOrderedNodeType
)

// Result is an XPathResult. Its Type, which is never AnyType, says which field counts.
type Result struct {
	Type    ResultType
	Number  float64
	String  string
	Boolean bool
	// Items come in the order in which Chromium gives them, for the unordered types too.
	// For the single-node types the first one counts.
	Items []Item
}

// Item is a node, or one attribute of an element.
type Item struct {
	Node *dom.Node
	// Attr is an index into Node.Attrs, or -1 for the node itself.
	Attr int
}

// Compile reads an expression.
func Compile(text string) (*Expression, error) {
	p := parser{text: text}
	p.tokenize()
	root := p.expression()
	if len(p.tokens) > 0 {
		p.invalid()
	}
	if p.err != nil {
		return nil, p.err
	}
	return &Expression{text, root}, nil
}

// Evaluate is document.evaluate with node as the context node. It fails with a *dom.Exception
// named TypeError if the value cannot be of the wanted type, and when ctx ends.
func (x *Expression) Evaluate(ctx context.Context, node *dom.Node, want ResultType) (Result, error) {
	switch {
	case node.Type == dom.FragmentNode || node.Type == dom.DoctypeNode:
		return Result{}, &dom.Exception{Name: "NotSupportedError", Message: "This node cannot be the context of an XPath expression."}
	case want < AnyType || want > FirstOrderedNodeType:
		return Result{}, decline(x.text, "is given the unknown result type %d", want)
	case want > BooleanType && x.root.kind != nodeSet:
		return Result{}, &dom.Exception{Name: "TypeError", Message: "The result is not a node set."}
	case want == AnyType:
		want = ResultType(x.root.kind)
	}
	e := &evaluator{ctx: ctx, text: x.text, root: node.Root()}
	v := x.root.eval(e, focus{Item{node, -1}, 1, 1})
	result := Result{Type: want}
	switch want {
	case NumberType:
		result.Number = e.number(v)
	case StringType:
		result.String = e.string(v)
	case BooleanType:
		result.Boolean = v.truth()
	case OrderedIteratorType, OrderedSnapshotType, FirstOrderedNodeType:
		result.Items = e.sorted(v)
	default:
		result.Items = v.items
	}
	if e.err != nil {
		return Result{}, e.err
	}
	return result, nil
}

// expr is a compiled part of an expression. Without variables, its kind is known before it runs.
type expr struct {
	kind kind
	eval func(*evaluator, focus) value
	// route is the location path that the expression consists of, if it does.
	route *path
	// literal is the value of a number that is written out, else 0.
	literal                float64
	usesPosition, usesSize bool
}

func newExpr(k kind, eval func(*evaluator, focus) value, operands ...*expr) *expr {
	x := &expr{kind: k, eval: eval}
	for _, operand := range operands {
		x.usesPosition = x.usesPosition || operand.usesPosition
		x.usesSize = x.usesSize || operand.usesSize
	}
	return x
}

type focus struct {
	item           Item
	position, size int
}

// evaluator is the state of one evaluation. After an error, walks stop and values mean nothing.
type evaluator struct {
	ctx      context.Context
	text     string
	root     *dom.Node
	absolute map[*path]value
	steps    int
	err      error
}

// step counts a unit of work and reports whether to go on.
func (e *evaluator) step() bool {
	if e.steps++; e.steps%stepsPerCancelCheck == 0 && e.err == nil {
		e.err = e.ctx.Err()
	}
	return e.err == nil
}

func (e *evaluator) decline(format string, args ...any) {
	if e.err == nil {
		e.err = decline(e.text, format, args...)
	}
}

func decline(text, format string, args ...any) error {
	return fault.New(fault.Unsupported, "the XPath expression %.200q %s, which needs the browser engine", text, fmt.Sprintf(format, args...))
}
