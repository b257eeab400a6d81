package httpapi

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"regexp"
	"slices"

	"github.com/tidwall/gjson"

	"apimemcp/internal/app"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/httpserve"
	"apimemcp/runtime/template"
)

// arguments are those of a tool.
type arguments map[string]json.RawMessage

func (args arguments) set(name string, value any) {
	args[name], _ = json.Marshal(value)
}

// readArguments joins the body's members and the path's values, which are named as the tool names them.
func readArguments(w http.ResponseWriter, r *http.Request, pathNames ...string) (arguments, error) {
	body, err := readObject(w, r, httpserve.MaxBodyBytes)
	if err != nil {
		return nil, err
	}
	args := arguments{}
	if err := json.Unmarshal(body, &args); err != nil {
		return nil, err
	}
	for _, name := range pathNames {
		if given := gjson.ParseBytes(args[name]).String(); given != "" && given != r.PathValue(name) {
			return nil, fault.New(fault.InvalidInput, "The body has another %s than the path. Leave it out.", name)
		}
		args.set(name, r.PathValue(name))
	}
	return args, nil
}

// readInput reads a body that may have a template's input, and nothing else.
func readInput(w http.ResponseWriter, r *http.Request) (json.RawMessage, error) {
	args, err := readArguments(w, r)
	for name := range args {
		if name != "input" {
			return nil, fault.New(fault.InvalidInput, `Unknown field %.40q. The body has only the inputs, as in {"input": {"query": "tea"}}.`, name)
		}
	}
	if string(args["input"]) == "null" {
		return nil, nil
	}
	return args["input"], err
}

// reply is a tool's, with the status that its errorCode calls for.
type reply struct {
	status int
	body   json.RawMessage
}

func (s *Server) call(ctx context.Context, tool string, args arguments) (reply, error) {
	text, err := template.JSON(args, "")
	if err != nil {
		return reply{}, err
	}
	body, failed, err := s.tools[tool](ctx, text)
	if !failed {
		return reply{http.StatusOK, body}, err
	}
	code := fault.Code(gjson.GetBytes(body, "errorCode").Str)
	if code == "" && !gjson.GetBytes(body, "error").Exists() {
		code = sharedCode(gjson.GetBytes(body, "results.#.errorCode").Array())
	}
	// Of what did not run, only a full queue is too large.
	if code == fault.TooLarge && args["async"] != nil && !gjson.GetBytes(body, "meta").Exists() {
		code = httpserve.Busy
	}
	return reply{httpserve.StatusOf(code), body}, err
}

// sharedCode stands for a batch in which every item failed.
func sharedCode(codes []gjson.Result) fault.Code {
	if len(codes) == 0 || slices.ContainsFunc(codes, func(code gjson.Result) bool { return code.Str != codes[0].Str }) {
		return fault.Network
	}
	return fault.Code(codes[0].Str)
}

func (r reply) write(w http.ResponseWriter) {
	httpserve.Write(w, r.status, httpserve.JSONType, append(r.body, '\n'))
}

// Whether a tool's route passes the gate. Quick ones do not, so that a busy server can be told to stop.
const (
	slow  = true
	quick = false
)

// handleTool mounts a route that takes a tool's arguments and gives its reply.
func (s *Server) handleTool(pattern, tool string, isSlow bool) {
	if s.tools[tool] == nil {
		panic("there is no tool " + tool)
	}
	var pathNames []string
	for _, match := range regexp.MustCompile(`\{(\w+)\}`).FindAllStringSubmatch(pattern, -1) {
		pathNames = append(pathNames, match[1])
	}
	s.handle(pattern, func(w http.ResponseWriter, r *http.Request, _ *app.App) error {
		args, err := readArguments(w, r, pathNames...)
		if err = cmp.Or(err, checkQuery(r)); err != nil {
			return err
		}
		work := func() error {
			result, err := s.call(r.Context(), tool, args)
			if err == nil {
				result.write(w)
			}
			return err
		}
		if isSlow {
			return s.gate.Pass(r.Context(), work)
		}
		return work()
	})
}
