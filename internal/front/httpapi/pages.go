package httpapi

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"

	"apimemcp/internal/app"
	"apimemcp/internal/learn/pointing"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/httpserve"
)

// routePages mounts the making of a template by pointing at a page.
func (s *Server) routePages() {
	type page struct{ URL, ConnectionID string }
	type namedPicks struct {
		TemplateID string
		pointing.Picks
	}
	s.handle("POST /api/pages", s.gated(answerBody(func(r *http.Request, a *app.App, body page) (any, error) {
		return a.Learn.ShowPage(r.Context(), engine.Request{URL: body.URL, Connection: body.ConnectionID})
	})))
	s.handle("POST /api/pages/{pageId}/preview", s.gated(answerBody(func(r *http.Request, a *app.App, body pointing.Picks) (any, error) {
		return a.Learn.PreviewPicks(r.PathValue("pageId"), body)
	})))
	s.handle("POST /api/pages/{pageId}/template", s.gated(answerBody(func(r *http.Request, a *app.App, body namedPicks) (any, error) {
		return a.Learn.RegisterPicks(r.Context(), body.TemplateID, r.PathValue("pageId"), body.Picks)
	})))
}

// answerBody is answer for a function that takes the request's body.
func answerBody[Body any](post func(r *http.Request, a *app.App, body Body) (any, error)) handler {
	return func(w http.ResponseWriter, r *http.Request, a *app.App) error {
		text, err := readObject(w, r, httpserve.MaxBodyBytes)
		if err = cmp.Or(err, checkQuery(r)); err != nil {
			return err
		}
		var body Body
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&body); err != nil {
			return fault.New(fault.InvalidInput, "The body does not fit this path: %w.", err)
		}
		return answer(func(r *http.Request, a *app.App) (any, error) { return post(r, a, body) })(w, r, a)
	}
}
