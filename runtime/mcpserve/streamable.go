package mcpserve

import (
	"bytes"
	"io"
	"net/http"
	"time"

	"github.com/mark3labs/mcp-go/server"
	"github.com/tidwall/gjson"

	"apimemcp/runtime/httpserve"
)

// sessionLifetime is how long a client that went away without a word is remembered.
const sessionLifetime = time.Hour

// Streamable serves MCP over HTTP, with its tool calls passing the gate. It belongs behind a Guard.
func Streamable(mcpServer *server.MCPServer, gate *httpserve.Gate) http.Handler {
	// The library's check of the Host header would refuse the names that the guard allows.
	transport := server.NewStreamableHTTPServer(mcpServer, server.WithDisableLocalhostProtection(true), server.WithSessionIdleTTL(sessionLifetime))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := httpserve.ReadBody(w, r, httpserve.MaxBodyBytes)
		r.Body = io.NopCloser(bytes.NewReader(body))
		switch method := gjson.GetBytes(body, "method").Str; {
		case err != nil:
		case method == "tools/call":
			err = gate.Pass(r.Context(), func() error {
				// With a session, a client that means to cancel says so. One that has a key will ask again.
				if r.Header.Get(server.HeaderKeySessionID) != "" && gjson.GetBytes(body, "params.arguments.idempotencyKey").Str != "" {
					ctx, release := httpserve.OutliveConnection(r.Context())
					defer release()
					r = r.WithContext(ctx)
				}
				transport.ServeHTTP(w, r)
				return nil
			})
		case method == "notifications/cancelled" && r.Header.Get(server.HeaderKeySessionID) == "":
			// Callers without a session share their request ids, so this could stop another's call.
			// They cancel by closing the connection.
			w.WriteHeader(http.StatusAccepted)
		default:
			transport.ServeHTTP(w, r)
		}
		if err != nil {
			httpserve.WriteError(w, err)
		}
	})
}
