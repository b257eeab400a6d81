package static

import (
	"errors"
	"slices"

	"github.com/dop251/goja"

	"apimemcp/runtime/static/dom"
	"apimemcp/runtime/static/dom/xpath"
)

var expressions = newCache[compiled[*xpath.Expression]](512)

func (r *realm) evaluateXPath(text string, node *dom.Node, want xpath.ResultType) (xpath.Result, error) {
	expression, err := compileQuery(expressions, text, xpath.Compile)
	if err != nil {
		return xpath.Result{}, err
	}
	return expression.Evaluate(r.ctx, node, want)
}

// xpathResult is the state of an XPathResult, whose node is the context node.
type xpathResult struct {
	xpath.Result
	// found holds the items as script values, since an edit may renumber attributes.
	found   []goja.Value
	next    int
	version uint64
}

func evaluate(o *object, call goja.FunctionCall) any {
	text, node := o.string(call.Argument(0)), o.requiredNode(call.Argument(1))
	want := xpath.ResultType(toInt32(call.Argument(3)))
	if want < xpath.AnyType || want > xpath.FirstOrderedNodeType {
		o.decline("this XPath result type", "Use a constant of XPathResult.")
	}
	result, err := o.evaluateXPath(text, node, want)
	if exception, ok := errors.AsType[*dom.Exception](err); ok && exception.Name == "TypeError" {
		o.throw(exception.Name, exception.Message)
	}
	o.check(err)
	o.noteQuery(text, max(len(result.Items), oneIf(result.String != "" || result.Number > 0 || result.Boolean)))
	if result.Type >= xpath.AnyUnorderedNodeType {
		result.Items = result.Items[:min(len(result.Items), 1)]
	}
	state := &xpathResult{Result: result, version: node.Version()}
	for _, item := range result.Items {
		if item.Attr >= 0 {
			state.found = append(state.found, o.wrapAttribute(item.Node, item.Attr).self)
		} else {
			state.found = append(state.found, o.wrap(item.Node).self)
		}
	}
	return o.wrap(node).part("XPathResult", state)
}

func (x *xpathResult) item(index int) any {
	if index < 0 || index >= len(x.found) {
		return nil
	}
	return x.found[index]
}

func xpathResultMembers() members {
	as := func(o *object, types ...xpath.ResultType) *xpathResult {
		result := o.state.(*xpathResult)
		if !slices.Contains(types, result.Type) {
			o.throw("TypeError", "The XPath result is of another type.")
		}
		return result
	}
	snapshot := func(o *object) *xpathResult { return as(o, xpath.UnorderedSnapshotType, xpath.OrderedSnapshotType) }
	return members{
		"resultType":      getter(func(o *object) any { return int(o.state.(*xpathResult).Type) }),
		"numberValue":     getter(func(o *object) any { return as(o, xpath.NumberType).Number }),
		"stringValue":     getter(func(o *object) any { return as(o, xpath.StringType).String }),
		"booleanValue":    getter(func(o *object) any { return as(o, xpath.BooleanType).Boolean }),
		"singleNodeValue": getter(func(o *object) any { return as(o, xpath.AnyUnorderedNodeType, xpath.FirstOrderedNodeType).item(0) }),
		"snapshotLength":  getter(func(o *object) any { return len(snapshot(o).found) }),
		"snapshotItem":    method(1, func(o *object, call goja.FunctionCall) any { return snapshot(o).item(toInt32(call.Argument(0))) }),
		"iterateNext": method(0, func(o *object, _ goja.FunctionCall) any {
			result := as(o, xpath.UnorderedIteratorType, xpath.OrderedIteratorType)
			if result.version != o.node.Version() {
				o.decline("an XPath iterator while the document is edited", "Ask for ORDERED_NODE_SNAPSHOT_TYPE.")
			}
			result.next++
			return result.item(result.next - 1)
		}),
	}.with(numbered(0, "ANY_TYPE NUMBER_TYPE STRING_TYPE BOOLEAN_TYPE UNORDERED_NODE_ITERATOR_TYPE ORDERED_NODE_ITERATOR_TYPE "+
		"UNORDERED_NODE_SNAPSHOT_TYPE ORDERED_NODE_SNAPSHOT_TYPE ANY_UNORDERED_NODE_TYPE FIRST_ORDERED_NODE_TYPE"))
}
