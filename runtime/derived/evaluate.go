package derived

import (
	"context"
	"encoding/json"

	"github.com/dop251/goja"
	"github.com/dop251/goja/parser"
	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/tidwall/gjson"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

var programs, _ = lru.New[string, *goja.Program](256)

// Evaluate runs one of a derivation's scripts on a source.
func Evaluate(ctx context.Context, script string, source json.RawMessage) (json.RawMessage, error) {
	program, known := programs.Get(script)
	if !known {
		tree, err := goja.Parse("derivation.js", "(text) => JSON.stringify(((root) => {"+script+"\n})({value: JSON.parse(text)}))", parser.WithDisableSourceMaps)
		if err == nil {
			program, err = goja.CompileAST(tree, true)
		}
		if err != nil {
			return nil, doubt("the derivation does not compile: %v", err)
		}
		programs.Add(script, program)
	}
	vm := goja.New()
	defer context.AfterFunc(ctx, func() { vm.Interrupt(nil) })()
	value, err := vm.RunProgram(program)
	if function, ok := goja.AssertFunction(value); ok {
		value, err = function(nil, vm.ToValue(string(source)))
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	} else if err != nil || goja.IsUndefined(value) {
		return nil, doubt("the derivation gives no value for this reply")
	}
	return json.RawMessage(value.String()), nil
}

// Addresses are those of a page's calls, with the time left open.
func Addresses(ctx context.Context, calls []template.DerivedCall, page Page) (addresses []string, err error) {
	source := Source(page)
	for _, call := range calls {
		address, err := Evaluate(ctx, call.Address, source)
		if err != nil {
			return nil, err
		}
		addresses = append(addresses, gjson.ParseBytes(address).Str)
	}
	return addresses, nil
}

// doubt is the failure of a guard.
func doubt(format string, args ...any) error { return fault.New(fault.Unsupported, format, args...) }
