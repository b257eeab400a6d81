package mcpserver

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"github.com/tidwall/gjson"

	"apimemcp/compiler"
	"apimemcp/internal/app"
	"apimemcp/internal/catalog"
	"apimemcp/internal/learn"
	"apimemcp/runtime/batch"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/httpserve"
	"apimemcp/runtime/mcpserve"
	"apimemcp/runtime/schema"
	"apimemcp/runtime/template"
)

// jsonObject is an argument that may be any object. Its digits and key order are kept.
type jsonObject = json.RawMessage

// effects are a tool's annotations.
type effects struct {
	readOnly, destructive, idempotent, openWorld bool
}

// tool is the one declaration of an MCP tool. Its input schema comes from the type In.
type tool[In any] struct {
	name, title, description string
	effects                  effects
	// listed, if set, keeps rarely needed arguments out of the tool list. They are accepted all the same.
	listed func(argument string) bool
	// handle returns a JSON object, and whether that describes a failure; or else a whole *mcp.CallToolResult.
	handle func(ctx context.Context, a *app.App, call call[In]) (reply any, failed bool, err error)
}

// call holds a tool's arguments, decoded and as given.
type call[In any] struct {
	args  In
	given map[string]json.RawMessage
	// report tells the client how far the call has come, if it asked to know.
	report func(batch.Progress)
	// isForModel is false for a call of the HTTP API.
	isForModel bool
}

func (c call[In]) progress(done, total int) { c.report(batch.Progress{Done: done, Total: total}) }

// binder is a tool of any input type.
type binder interface {
	bind(a *app.App) server.ServerTool
	listing() mcp.Tool
	arguments() *jsonschema.Schema
}

func (t tool[In]) bind(a *app.App) server.ServerTool {
	input := t.arguments()
	return server.ServerTool{Tool: t.listing(), Handler: func(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		decoded, err := decode[In](input, request.Params.RawArguments)
		if err != nil {
			return fail(err)
		}
		decoded.report, decoded.isForModel = func(progress batch.Progress) { mcpserve.Report(ctx, progress) }, request.Method != ""
		reply, failed, err := t.handle(ctx, a.For(ctx), decoded)
		if err != nil {
			return fail(err)
		}
		if whole, ok := reply.(*mcp.CallToolResult); ok {
			return whole, nil
		}
		return mcpserve.Reply(reply, failed)
	}}
}

func fail(err error) (*mcp.CallToolResult, error) {
	reply := struct {
		httpserve.Failure
		Diagnostics compiler.Diagnostics `json:"diagnostics,omitempty"`
		Candidates  []catalog.Candidate  `json:"candidates,omitempty"`
	}{Failure: httpserve.NewFailure(err)}
	if refusal, ok := errors.AsType[*catalog.Refusal](err); ok {
		reply.Diagnostics = refusal.Diagnostics
	} else if undecided, ok := errors.AsType[*catalog.Undecided](err); ok {
		reply.Error, reply.Candidates = undecided.Reason.Error(), undecided.Candidates
	}
	return mcpserve.Reply(reply, true)
}

func decode[In any](input *jsonschema.Schema, arguments json.RawMessage) (decoded call[In], err error) {
	if arguments, err = schema.Coerce(input, listFollow(listSelect(arguments))); err != nil {
		return decoded, err
	}
	if len(arguments) > 0 {
		if err := errors.Join(json.Unmarshal(arguments, &decoded.given), json.Unmarshal(arguments, &decoded.args)); err != nil {
			return decoded, fault.New(fault.InvalidInput, "An argument is out of range: %w.", err)
		}
	}
	absent := slices.DeleteFunc(slices.Clone(input.Required), func(name string) bool {
		value, ok := decoded.given[name]
		return ok && string(value) != "null"
	})
	if len(absent) > 0 {
		return decoded, fault.New(fault.InvalidInput, "Required but missing: %s.", strings.Join(absent, ", "))
	}
	return decoded, nil
}

// listSelect makes a list of a select that is given as one path. Coerce would take "[0]" or "[].name" for JSON text.
func listSelect(arguments json.RawMessage) json.RawMessage {
	given := gjson.GetBytes(arguments, "select")
	if given.Type != gjson.String || json.Unmarshal([]byte(given.Str), new([]string)) == nil {
		return arguments
	}
	return slices.Concat(arguments[:given.Index], []byte("["+given.Raw+"]"), arguments[given.Index+len(given.Raw):])
}

// listFollow makes a list of a follow that is given by itself, as an object or as its text.
func listFollow(arguments json.RawMessage) json.RawMessage {
	given := gjson.GetBytes(arguments, "follow")
	if !gjson.Valid(given.String()) || !gjson.Parse(given.String()).IsObject() {
		return arguments
	}
	return slices.Concat(arguments[:given.Index], []byte("["+given.String()+"]"), arguments[given.Index+len(given.Raw):])
}

func (tool[In]) arguments() *jsonschema.Schema {
	input, err := jsonschema.For[In](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[template.Engine]():  {Type: "string", Enum: []any{template.Browser, template.Static, template.Auto}},
		reflect.TypeFor[template.Follows](): {Type: "array", Items: &jsonschema.Schema{Type: "object"}},
		reflect.TypeFor[learn.Output]():     {Types: []string{"object", "array"}},
		reflect.TypeFor[jsonObject]():       {Type: "object"},
		reflect.TypeFor[template.Wait]():    {Type: "string", Enum: []any{template.DOMContentLoaded, template.Load, template.NetworkIdle}},
	}})
	if err != nil {
		panic(err)
	}
	schema.Simplify(input)
	return input
}
