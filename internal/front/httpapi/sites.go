package httpapi

import (
	"net/http"

	"apimemcp/internal/app"
	"apimemcp/runtime/httpserve"
	"apimemcp/runtime/mcpserve"
)

// callSiteTool answers POST /api/sites/{host}/call/{tool}. The body is what the template's own MCP tool takes, so options are in the query.
func (s *Server) callSiteTool(w http.ResponseWriter, r *http.Request, a *app.App) error {
	if err := checkQuery(r, "format", "select", "timeoutMs", "connectionId", "useSavedCookies"); err != nil {
		return err
	}
	body, err := readObject(w, r, httpserve.MaxBodyBytes)
	if err != nil {
		return err
	}
	compiled, err := a.Catalog.SiteTool(r.PathValue("host"), r.PathValue("tool"))
	if err != nil {
		return err
	}
	request, err := mcpserve.RequestOf(compiled, body)
	if err != nil {
		return err
	}
	args := arguments{"input": request.Input}
	args.set("templateId", compiled.ID)
	args.set("targetUrl", request.URL)
	for name, values := range r.URL.Query() {
		if name == "select" {
			args.set(name, values)
		} else if name != "format" {
			args.set(name, values[0])
		}
	}
	return s.runWith(w, r, compiled.ID, args)
}
