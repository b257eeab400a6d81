package reader

import (
	"io"
	"net/http"
	"testing"

	"apimemcp/runtime/fault"
)

func TestMalformedReplyIsLeftToTheBrowser(t *testing.T) {
	r := newRig(t)
	r.Mux.HandleFunc("/r/malformed", func(w http.ResponseWriter, _ *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nno colon\r\n\r\n<p>Tea")
	})
	r.gives(Request{URL: r.URL + "/r/malformed"}, "browser", "Tea")
	r.fails(Request{URL: r.URL + "/r/malformed", NoBrowser: true}, fault.Unsupported, "only Chromium")
}
