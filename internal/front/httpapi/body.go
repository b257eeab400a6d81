package httpapi

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"apimemcp/internal/app"
	"apimemcp/internal/workspace"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/httpserve"
)

// readObject reads a body as a JSON object whatever its Content-Type, since `curl -d` calls it
// a form. An empty body is an empty object.
func readObject(w http.ResponseWriter, r *http.Request, limit int64) (json.RawMessage, error) {
	body, err := httpserve.ReadBody(w, r, limit)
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

// checkQuery refuses a parameter that a route would ignore, and so do something else than was meant.
func checkQuery(r *http.Request, known ...string) error {
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return fault.New(fault.InvalidInput, "The query cannot be read: %w.", err)
	}
	for _, name := range slices.Sorted(maps.Keys(query)) {
		if slices.Contains(known, name) {
			continue
		}
		if r.Method == http.MethodGet && known != nil || len(known) > 1 {
			return fault.New(fault.InvalidInput, "This path takes no parameter %.40q. It takes %s.", name, strings.Join(known, ", "))
		}
		return fault.New(fault.InvalidInput, "This path takes no parameter %.40q in its query. Arguments go in the body, as JSON.", name)
	}
	return nil
}

// answer makes a handler of a function whose value is the reply.
func answer[T any](get func(r *http.Request, a *app.App) (T, error)) handler {
	return func(w http.ResponseWriter, r *http.Request, a *app.App) error {
		value, err := get(r, a)
		if err == nil {
			httpserve.WriteJSON(w, http.StatusOK, value)
		}
		return err
	}
}
