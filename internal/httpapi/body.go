package httpapi

import (
	"encoding/json"
	"net/http"
	"strings"

	"apimemcp/internal/app"
	"apimemcp/internal/workspace"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/serve"
)

// readObject reads a body as a JSON object whatever its Content-Type, since `curl -d` calls it
// a form. An empty body is an empty object.
func readObject(w http.ResponseWriter, r *http.Request, limit int64) (json.RawMessage, error) {
	body, err := serve.ReadBody(w, r, limit)
	if err != nil {
		return nil, err
	}
	text, err := workspace.DecodeText(body)
	if err != nil {
		return nil, fault.New(fault.InvalidInput, "The body is not UTF-8. In Windows PowerShell, add -ContentType 'application/json; charset=utf-8'.")
	}
	if text = strings.TrimSpace(text); text == "" {
		text = "{}"
	}
	var object json.RawMessage
	if err := json.Unmarshal([]byte(text), &object); err != nil {
		return nil, fault.New(fault.InvalidInput, "The body is not JSON: %w.", err)
	}
	if object[0] != '{' {
		return nil, fault.New(fault.InvalidInput, "The body must be a JSON object.")
	}
	return object, nil
}

// answer makes a handler of a function whose value is the reply.
func answer[T any](get func(r *http.Request, a *app.App) (T, error)) handler {
	return func(w http.ResponseWriter, r *http.Request, a *app.App) error {
		value, err := get(r, a)
		if err == nil {
			serve.WriteJSON(w, http.StatusOK, value)
		}
		return err
	}
}
