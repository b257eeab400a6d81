package httpapi

import (
	"net/http"

	"apimemcp/internal/app"
	"apimemcp/runtime/serve"
)

// route mounts everything that docs/http.md lists.
func (s *Server) route() {
	s.handle("/", s.unrouted)
	s.mux.Handle("GET /healthz", s.adapt(s.health))
	streamable := serve.Streamable(s.mcp, s.gate)
	s.handle("/mcp", func(w http.ResponseWriter, r *http.Request, _ *app.App) error {
		streamable.ServeHTTP(w, r)
		return nil
	})
	s.handle("GET /api/status", answer(func(_ *http.Request, a *app.App) (app.Status, error) { return a.Status(), nil }))
}

// health needs no token, since probes have none.
func (s *Server) health(w http.ResponseWriter, r *http.Request, _ *app.App) error {
	err := s.guard.CheckOrigin(r)
	if err == nil {
		serve.WriteJSON(w, http.StatusOK, map[string]string{"status": "ok"})
	}
	return err
}
