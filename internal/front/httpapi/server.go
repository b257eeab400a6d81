// Package httpapi is the HTTP front end: the REST API, remote MCP and the pages.
package httpapi

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/mark3labs/mcp-go/server"

	"apimemcp/internal/access"
	"apimemcp/internal/app"
	"apimemcp/internal/front/mcpserver"
	"apimemcp/internal/jobs/runs"
	"apimemcp/internal/learn"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/httpserve"
)

// contentPolicy lets our pages load only our own files, and no other page frame them.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; " +
	"base-uri 'none'; form-action 'self'; frame-ancestors 'none'"

// Server answers HTTP for one workspace.
type Server struct {
	app   *app.App
	mcp   *server.MCPServer
	guard httpserve.Guard
	gate  *httpserve.Gate
	mux   *http.ServeMux
	tools map[string]mcpserver.Call
	// routed puts off the routes until the first request, which most processes never get.
	routed sync.Once
}

// New returns the handler of every route.
func New(a *app.App, mcpServer *server.MCPServer, guard httpserve.Guard) *Server {
	return &Server{app: a, mcp: mcpServer, guard: guard, gate: httpserve.NewGate(httpserve.MaxWorking, httpserve.MaxWaiting), mux: http.NewServeMux()}
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.routed.Do(s.route)
	header := w.Header()
	header.Set("Content-Security-Policy", contentPolicy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cache-Control", "no-store")
	if err := s.guard.CheckHost(r); err != nil {
		httpserve.WriteError(w, err)
		return
	}
	s.mux.ServeHTTP(w, r)
}

// A handler gets the App as it serves the request's caller. It writes a reply or returns an error.
type handler func(w http.ResponseWriter, r *http.Request, a *app.App) error

// handle mounts a handler behind the guard.
func (s *Server) handle(pattern string, h handler) {
	s.mux.Handle(pattern, s.guard.Protect(s.adapt(h)))
}

// adapt makes an http.Handler that admits anyone who has the right Host.
func (s *Server) adapt(h handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		caller, err := s.callerOf(r)
		if err == nil {
			err = h(w, r.WithContext(access.WithCaller(r.Context(), caller)), s.app.As(caller))
		}
		if errors.Is(err, runs.ErrNotFound) || errors.Is(err, learn.ErrPageGone) {
			httpserve.WriteJSON(w, http.StatusNotFound, httpserve.NewFailure(err))
		} else if err != nil {
			httpserve.WriteError(w, err)
		}
	})
}

// gated is for a handler that does work. Reads stay outside, so that a busy server can still be watched.
func (s *Server) gated(h handler) handler {
	return func(w http.ResponseWriter, r *http.Request, a *app.App) error {
		return s.gate.Pass(r.Context(), func() error { return h(w, r, a) })
	}
}

const maxEndUserBytes = 200

func (s *Server) callerOf(r *http.Request) (access.Caller, error) {
	named := r.Header.Values(httpserve.EndUserHeader)
	caller := access.Caller{Remote: true, EndUser: cmp.Or(named...)}
	switch id := caller.EndUser; {
	case named == nil:
	case !s.guard.HasToken(r):
		return caller, fault.New(fault.Denied, "%s is believed only with the token. Start the server with %s, and send it.", httpserve.EndUserHeader,
			httpserve.TokenVariable)
	// An empty id is the builder's mistake, which must not hand the owner's logins to a user.
	case len(named) > 1 || id == "" || len(id) > maxEndUserBytes || !utf8.ValidString(id) || strings.ContainsFunc(id, unicode.IsControl):
		return caller, fault.New(fault.InvalidInput, "%s must be given once, with an id of 1 to %d bytes of text.", httpserve.EndUserHeader, maxEndUserBytes)
	}
	return caller, nil
}

// unrouted says in JSON what the mux would say in text.
func (s *Server) unrouted(w http.ResponseWriter, r *http.Request, _ *app.App) error {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete} {
		if _, pattern := s.mux.Handler(&http.Request{Method: method, URL: r.URL}); pattern != r.Pattern {
			allowed = append(allowed, method)
		}
	}
	if allowed == nil {
		return notFound(w, "There is nothing at %.200q. /openapi.json lists the templates' operations.", r.URL.Path)
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	httpserve.WriteJSON(w, http.StatusMethodNotAllowed,
		httpserve.Failure{ErrorCode: fault.InvalidInput, Error: "This path takes " + strings.Join(allowed, " or ") + "."})
	return nil
}

func notFound(w http.ResponseWriter, format string, args ...any) error {
	httpserve.WriteJSON(w, http.StatusNotFound, httpserve.Failure{ErrorCode: fault.InvalidInput, Error: fmt.Sprintf(format, args...)})
	return nil
}
