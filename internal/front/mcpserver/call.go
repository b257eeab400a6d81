package mcpserver

import (
	"context"
	"encoding/json"

	"github.com/mark3labs/mcp-go/mcp"

	"apimemcp/compiler"
	"apimemcp/internal/app"
	"apimemcp/runtime/fault"
)

// Call runs a tool for the caller that ctx carries. It returns a JSON object, and whether that describes a failure.
type Call func(ctx context.Context, arguments json.RawMessage) (reply json.RawMessage, failed bool, err error)

// Calls gives the HTTP API each tool by its name, whichever toolsets are served, so that the two
// take the same arguments and give the same replies.
func Calls(a *app.App) map[string]Call {
	all := []binder{checkTemplate, saveTemplate}
	for _, set := range toolsets {
		all = append(all, set.tools...)
	}
	calls := map[string]Call{}
	for _, declared := range all {
		bound := declared.bind(a)
		calls[bound.Tool.Name] = func(ctx context.Context, arguments json.RawMessage) (json.RawMessage, bool, error) {
			result, err := bound.Handler(ctx, mcp.CallToolRequest{Params: mcp.CallToolParams{Name: bound.Tool.Name, RawArguments: arguments}})
			switch {
			case err != nil:
				return nil, true, err
			case result.RawStructuredContent == nil:
				return nil, true, fault.New(fault.Unsupported, "The reply of %s is not JSON, so it is served only at /mcp.", bound.Tool.Name)
			}
			return result.RawStructuredContent, result.IsError, nil
		}
	}
	return calls
}

// checkTemplate is for editors. It is in no toolset, since an agent gets the same from registering.
var checkTemplate = tool[registerArgs]{
	name: "check_template",
	handle: func(_ context.Context, a *app.App, c call[registerArgs]) (any, bool, error) {
		diagnostics, err := a.Catalog.Diagnose(registrationOf(c))
		return map[string]any{"success": true, "diagnostics": append(compiler.Diagnostics{}, diagnostics...)}, false, err
	},
}

type saveArgs struct {
	registerArgs
	Revision *string `json:"revision,omitempty"`
}

// saveTemplate is registerTemplate for editors, which may be open for long and so name the revision that they have read.
var saveTemplate = tool[saveArgs]{
	name: "save_template",
	handle: func(ctx context.Context, a *app.App, c call[saveArgs]) (any, bool, error) {
		return registerTemplate.handle(ctx, a, call[registerArgs]{args: c.args.registerArgs, given: c.given, report: c.report})
	},
}
