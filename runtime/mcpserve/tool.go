package mcpserve

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/schema"
	"apimemcp/runtime/template"
)

// RunFunc runs one template.
type RunFunc func(context.Context, engine.Request) *engine.Result

// TemplateTool serves a template as a tool of the same name, with its inputs as arguments.
func TemplateTool(compiled *template.Template, run RunFunc, limit func(context.Context) Limit) (server.ServerTool, error) {
	inputs, err := engine.InputsOf(compiled)
	if err != nil {
		return server.ServerTool{}, err
	}
	arguments, err := json.Marshal(argumentSchema(compiled, inputs))
	if err != nil {
		return server.ServerTool{}, err
	}
	tool := mcp.NewToolWithRawSchema(compiled.ID, cmp.Or(compiled.Description, "Get data from "+compiled.Domain+"."), arguments)
	if tool.RawOutputSchema, err = json.Marshal(schema.Envelope(compiled)); err != nil {
		return server.ServerTool{}, err
	}
	writes := compiled.MayWrite()
	tool.Annotations = mcp.ToolAnnotation{ReadOnlyHint: new(!writes), DestructiveHint: &writes, IdempotentHint: new(!writes), OpenWorldHint: new(true)}
	return server.ServerTool{Tool: tool, Handler: func(ctx context.Context, call mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		request, err := RequestOf(compiled, call.Params.RawArguments)
		if err != nil {
			return replyTyped(limit(ctx).Bound(engine.Failure(compiled.ID, "", err)))
		}
		return replyTyped(limit(ctx).Bound(run(ctx, request)))
	}}, nil
}

func argumentSchema(compiled *template.Template, inputs schema.Inputs) *jsonschema.Schema {
	arguments := inputs.CloneSchemas()
	// A secret can come from the environment, and a default needs no argument either.
	arguments.Required = slices.DeleteFunc(slices.Clone(arguments.Required), func(name string) bool {
		property := inputs.Properties[name]
		return inputs.IsSecret(name) || (property != nil && property.Default != nil)
	})
	arguments.Properties = map[string]*jsonschema.Schema{}
	maps.Copy(arguments.Properties, inputs.CloneSchemas().Properties)
	if page, isRequired := inputs.URLArgument(compiled); page != nil {
		if arguments.Properties[schema.URLArgument] = page; isRequired {
			arguments.Required = append(arguments.Required, schema.URLArgument)
		}
	}
	schema.Simplify(arguments)
	return arguments
}

// RequestOf reads the arguments of a template's tool.
func RequestOf(compiled *template.Template, raw json.RawMessage) (request engine.Request, err error) {
	inputs, err := engine.InputsOf(compiled)
	if err != nil {
		return request, err
	}
	page, _ := inputs.URLArgument(compiled)
	if raw, err = schema.Coerce(&jsonschema.Schema{Type: "object"}, raw); err != nil || len(raw) == 0 {
		return request, err
	}
	var arguments map[string]json.RawMessage
	_ = json.Unmarshal(raw, &arguments)
	if url, given := arguments[schema.URLArgument]; given && page != nil {
		if json.Unmarshal(url, &request.URL) != nil {
			return request, fault.New(fault.InvalidInput, "%s must be a string.", schema.URLArgument)
		}
		delete(arguments, schema.URLArgument)
	}
	request.Input, err = json.Marshal(arguments)
	return request, err
}

// replyTyped keeps data that broke the output schema out of structuredContent, where a
// client that validates would reject the whole reply. The text still has it.
func replyTyped(bounded Bounded) (*mcp.CallToolResult, error) {
	reply, err := Reply(bounded, !bounded.Success)
	if err == nil && !bounded.Success && bounded.Data != nil {
		bounded.Data = nil
		reply.RawStructuredContent, err = json.Marshal(bounded)
	}
	return reply, err
}
