package httpapi

import (
	"cmp"
	"errors"
	"net"
	"net/http"
	"strings"

	"apimemcp/compiler/recording"
	"apimemcp/internal/app"
	"apimemcp/internal/catalog"
	"apimemcp/internal/learn"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/httpserve"
)

func (s *Server) routeRecordings() {
	s.mux.Handle("GET /api/recordings/server", s.adapt(s.proveServer))
	s.handlePaired("POST /api/recordings", s.gated(saveRecording))
	s.handlePaired("POST /api/recordings/{id}/verify", s.gated(verifyRecording))
}

func isFromExtension(r *http.Request) bool {
	return strings.HasPrefix(r.Header.Get("Origin"), "chrome-extension://")
}

// handlePaired admits the recorder extension by its own token, and anyone else through the guard.
func (s *Server) handlePaired(pattern string, h handler) {
	guarded := s.guard.Protect(s.adapt(h))
	paired := s.adapt(func(w http.ResponseWriter, r *http.Request, a *app.App) error {
		token, err := s.app.Learn.RecorderToken()
		if err != nil {
			return err
		}
		if !token.Admits(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")) {
			return fault.New(fault.Denied, "This extension is not paired with the server's workspace. Run `apimemcp extension <dir>` there, and load that folder.")
		}
		return h(w, r, a)
	})
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		if isFromExtension(r) {
			paired.ServeHTTP(w, r)
		} else {
			guarded.ServeHTTP(w, r)
		}
	})
}

// proveServer needs no token: the extension withholds its own until it has this proof.
func (s *Server) proveServer(w http.ResponseWriter, r *http.Request, _ *app.App) error {
	if err := s.guard.CheckOrigin(r); err != nil && !isFromExtension(r) {
		return err
	}
	token, err := s.app.Learn.RecorderToken()
	if err != nil {
		return err
	}
	local, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	if token == "" || local == nil {
		return notFound(w, "No extension is paired with this workspace. Run `apimemcp extension <dir>`.")
	}
	httpserve.WriteJSON(w, http.StatusOK, map[string]any{"port": local.Port, "proof": token.Proof(local.Port, r.URL.Query().Get("challenge"))})
	return nil
}

func saveRecording(w http.ResponseWriter, r *http.Request, a *app.App) error {
	body, err := readObject(w, r, recording.MaxBytes)
	if err = cmp.Or(err, checkQuery(r)); err != nil {
		return err
	}
	saved, err := a.Learn.SaveRecording(r.Context(), body)
	switch {
	case errors.Is(err, catalog.ErrTaken):
		httpserve.WriteJSON(w, http.StatusConflict, learn.Verdict{TemplateID: saved.TemplateID, Error: err.Error(), ErrorCode: fault.CodeOf(err)})
	case err != nil:
		return err
	default:
		httpserve.WriteJSON(w, http.StatusOK, saved)
	}
	return nil
}

func verifyRecording(w http.ResponseWriter, r *http.Request, a *app.App) error {
	input, err := readInput(w, r)
	if err = cmp.Or(err, checkQuery(r)); err != nil {
		return err
	}
	verdict, err := a.Learn.VerifyRecording(r.Context(), r.PathValue("id"), input)
	if err == nil {
		httpserve.WriteJSON(w, http.StatusOK, verdict)
	}
	return err
}
