package httpapi

import (
	"cmp"
	"net/http"

	"apimemcp/internal/app"
	"apimemcp/internal/front/dashboard"
	"apimemcp/runtime/httpserve"
)

func (s *Server) routeDashboard() {
	s.handle("GET /{$}", dashboardFile)
	s.handle("GET /assets/{name...}", dashboardFile)
}

func dashboardFile(w http.ResponseWriter, r *http.Request, _ *app.App) error {
	content, contentType, found := dashboard.File(cmp.Or(r.PathValue("name"), dashboard.Page))
	if !found {
		return notFound(w, "The dashboard has no such file.")
	}
	httpserve.Write(w, http.StatusOK, contentType, content)
	return nil
}
