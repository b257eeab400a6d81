package reader

import (
	"io"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"apimemcp/internal/testsite"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
)

func TestMain(m *testing.M) { testsite.Main(m) }

// shared lasts as long as the process, whose end stops its Chromium.
var shared = sync.OnceValue(func() *engine.Engine { return engine.New(engine.Options{}) })

// rig is a reader with a site of its own.
type rig struct {
	*testsite.Site
	t      *testing.T
	reader *Reader
	caller Caller
}

func newRig(t *testing.T) *rig {
	r := &rig{Site: testsite.New(t), t: t, reader: New(), caller: Caller{Engine: shared(), Log: slog.New(slog.DiscardHandler)}}
	r.reader.gitProxy = func() string { return "" }
	return r
}

// serve answers path with a body of a type, and returns its URL.
func (r *rig) serve(path string, status int, contentType, body string) string {
	r.Mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	})
	return r.URL + path
}

func (r *rig) redirect(path, to string) string {
	r.Mux.Handle(path, http.RedirectHandler(to, http.StatusFound))
	return r.URL + path
}

func (r *rig) try(request Request) (*Content, error) {
	if request.Format == "" {
		request.Format = Markdown
	}
	if request.Timeout == 0 {
		request.Timeout = 2 * time.Minute
	}
	return r.reader.Fetch(r.t.Context(), r.caller, request)
}

func (r *rig) fetch(request Request) *Content {
	r.t.Helper()
	content, err := r.try(request)
	if err != nil {
		r.t.Fatal(err)
	}
	return content
}

func (r *rig) gives(request Request, engine, text string) *Content {
	r.t.Helper()
	content := r.fetch(request)
	if content.Text != text || content.Engine != engine {
		r.t.Errorf("%s:\n got %s %.500q\nwant %s %.500q", request.URL, content.Engine, content.Text, engine, text)
	}
	return content
}

func (r *rig) fails(request Request, code fault.Code, says string) {
	r.t.Helper()
	if _, err := r.try(request); fault.CodeOf(err) != code || !strings.Contains(err.Error(), says) {
		r.t.Errorf("%s: got %s %v, want %s with %q", request.URL, fault.CodeOf(err), err, code, says)
	}
}
