package httpapi

import (
	"net/http"

	"apimemcp/internal/app"
	"apimemcp/internal/catalog"
	"apimemcp/internal/front/mcpserver"
	"apimemcp/internal/jobs"
	"apimemcp/runtime/httpserve"
	"apimemcp/runtime/mcpserve"
)

// route mounts everything that docs/reference/http.md lists.
func (s *Server) route() {
	s.tools = mcpserver.Calls(s.app)
	s.handle("/", s.unrouted)
	s.mux.Handle("GET /healthz", s.adapt(s.health))
	streamable := mcpserve.Streamable(s.mcp, s.gate)
	s.handle("/mcp", func(w http.ResponseWriter, r *http.Request, _ *app.App) error {
		streamable.ServeHTTP(w, r)
		return nil
	})
	s.routeRecordings()
	s.handle("GET /api/status", answer(func(_ *http.Request, a *app.App) (app.Status, error) { return a.Status(), nil }))
	s.routeTemplates()
	s.routePages()
	s.routeRuns()
	s.routeHistory()
	s.routeLogins()
	s.routeDashboard()
}

func (s *Server) routeTemplates() {
	s.handle("GET /api/templates", answer(func(r *http.Request, a *app.App) ([]catalog.Card, error) {
		return a.Catalog.Cards(r.URL.Query().Get("query"))
	}))
	s.handle("GET /api/templates/{id}", answer(func(r *http.Request, a *app.App) (catalog.Detail, error) { return a.Catalog.Detail(r.PathValue("id")) }))
	s.handleTool("PUT /api/templates/{templateId}", "save_template", slow)
	s.handleTool("DELETE /api/templates/{templateId}", "delete_template", quick)
	s.handleTool("POST /api/templates/{templateId}/check", "check_template", slow)
	s.handleTool("POST /api/templates/{templateId}/optimize", "optimize_template", slow)
	s.handleTool("POST /api/templates/{templateId}/build", "build_runner", slow)
	s.handle("GET /apis/{name...}", generatedFile)
	s.handle("GET /docs/{id}", guide)
	s.handle("GET /openapi.json", s.openAPI)
	s.handle("GET /api/sites/{host}/openapi.json", s.openAPI)
}

func (s *Server) routeRuns() {
	s.handle("POST /api/run/{templateId}", s.run)
	s.handle("POST /api/sites/{host}/call/{tool}", s.callSiteTool)
	s.handleTool("POST /api/crawl", "crawl_site", slow)
	s.handle("GET /api/progress", answer(func(_ *http.Request, a *app.App) (jobs.Progress, error) { return a.Jobs.Progress(), nil }))
	s.handle("GET /api/logs", answer(listCaptures))
	s.handle("GET /logs/{name}", capture)
	s.handle("GET /api/files", outputFile)
}

func (s *Server) routeLogins() {
	s.handleTool("GET /api/connections", "list_app_connections", quick)
	s.handleTool("PUT /api/connections/{connectionId}", "connect_app", slow)
	s.handleTool("POST /api/connections/{connectionId}/confirm", "confirm_app_connection", slow)
	s.handleTool("DELETE /api/connections/{connectionId}", "forget_login", slow)
	s.handleTool("PUT /api/templates/{templateId}/cookies", "save_template_cookies", quick)
	s.handleTool("DELETE /api/templates/{templateId}/cookies", "forget_login", quick)
	s.handleTool("POST /api/logins", "request_login", quick)
	s.handleTool("DELETE /api/logins", "forget_login", quick)
}

// health needs no token, since probes have none.
func (s *Server) health(w http.ResponseWriter, r *http.Request, _ *app.App) error {
	err := s.guard.CheckOrigin(r)
	if err == nil {
		httpserve.WriteJSON(w, http.StatusOK, map[string]string{"status": "ok"})
	}
	return err
}
