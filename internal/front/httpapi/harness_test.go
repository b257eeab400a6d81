package httpapi

import (
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"apimemcp/internal/access"
	"apimemcp/internal/app"
	"apimemcp/internal/front/mcpserver"
	"apimemcp/internal/testsite"
	"apimemcp/runtime/chrome"
	"apimemcp/runtime/httpserve"
)

func TestMain(m *testing.M) { testsite.Main(m) }

type object = map[string]any

const testToken = "a-long-random-text"

// api is a server on a new workspace, with a site, as one caller sees it.
type api struct {
	*Server
	t      *testing.T
	url    string
	site   *testsite.Site
	header http.Header
}

func newAPI(t *testing.T, guard httpserve.Guard) *api {
	t.Parallel()
	site := testsite.New(t)
	a := app.New(access.Config{Workspace: t.TempDir(), Registry: site.URL + "/registry", Browser: os.Getenv(chrome.PathVariable), Log: io.Discard})
	t.Cleanup(a.Close)
	mcpServer, err := mcpserver.New(t.Context(), a, "all")
	if err != nil {
		t.Fatal(err)
	}
	f := &api{Server: New(a, mcpServer, guard), t: t, site: site, header: http.Header{}}
	listening := httptest.NewServer(f.Server)
	t.Cleanup(func() {
		listening.CloseClientConnections()
		listening.Close()
	})
	if f.url = listening.URL; guard.Token != "" {
		f.header.Set("Authorization", "Bearer "+guard.Token)
	}
	return f
}

// with is the same caller with other headers, given as names and values.
func (f *api) with(pairs ...string) *api {
	other := *f
	other.header = f.header.Clone()
	for i := 0; i < len(pairs); i += 2 {
		other.header.Set(pairs[i], pairs[i+1])
	}
	return &other
}

// send takes a line such as "GET /healthz", and a body that is text or to be made JSON.
func (f *api) send(line string, body any) response {
	f.t.Helper()
	text, isText := body.(string)
	if !isText && body != nil {
		encoded, _ := json.Marshal(body)
		text = string(encoded)
	}
	method, path, _ := strings.Cut(line, " ")
	request, _ := http.NewRequestWithContext(f.t.Context(), method, f.url+path, strings.NewReader(text))
	request.Header, request.Host = f.header.Clone(), f.header.Get("Host")
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		f.t.Errorf("%s: %v", line, err)
		return response{t: f.t, line: line}
	}
	defer reply.Body.Close()
	content, _ := io.ReadAll(reply.Body)
	return response{f.t, line, reply.StatusCode, reply.Header, string(content)}
}

func (f *api) get(path string) response {
	f.t.Helper()
	return f.send("GET "+path, nil)
}

// register stores a static template for the site, unless settings say otherwise.
func (f *api) register(id, script string, settings object) {
	f.t.Helper()
	body := object{"domainPattern": "127.0.0.1", "executableScript": script, "engine": "static"}
	maps.Copy(body, settings)
	f.send("PUT /api/templates/"+id, body).is(200)
}

// write makes a file in the workspace, and returns its path.
func (f *api) write(name, text string) string {
	path := filepath.Join(f.app.Workspace.Root(), name)
	if _ = os.MkdirAll(filepath.Dir(path), 0o755); os.WriteFile(path, []byte(text), 0o600) != nil {
		f.t.Fatalf("cannot write %s", path)
	}
	return path
}

// hold adds a page that answers once release is called.
func (f *api) hold(path string) (url string, release func()) {
	released := make(chan struct{})
	f.site.Mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-released:
			testsite.WriteHTML(w, "<title>Late</title>")
		case <-r.Context().Done():
		}
	})
	return f.site.URL + path, func() { close(released) }
}

type response struct {
	t      *testing.T
	line   string
	status int
	header http.Header
	body   string
}

// is checks the status, and that the body has each text.
func (r response) is(status int, texts ...string) response {
	r.t.Helper()
	if r.status != status {
		r.t.Errorf("%s: status %d, want %d: %.1000s", r.line, r.status, status, r.body)
	}
	for _, text := range texts {
		if !strings.Contains(r.body, text) {
			r.t.Errorf("%s: %q is not in %.2000s", r.line, text, r.body)
		}
	}
	return r
}

func (r response) lacks(text string) response {
	r.t.Helper()
	if strings.Contains(r.body, text) {
		r.t.Errorf("%s: %q is in %.2000s", r.line, text, r.body)
	}
	return r
}

// has checks the JSON at a path.
func (r response) has(path, want string) response {
	r.t.Helper()
	if got := gjson.Get(r.body, path).Raw; got != want {
		r.t.Errorf("%s: %s is %s, want %s, in %.1000s", r.line, path, got, want, r.body)
	}
	return r
}

func (r response) sends(name, want string) response {
	r.t.Helper()
	if got := strings.Join(r.header.Values(name), ", "); !strings.Contains(got, want) || (want == "") != (got == "") {
		r.t.Errorf("%s: %s is %q, want %q", r.line, name, got, want)
	}
	return r
}

func (r response) text(path string) string { return gjson.Get(r.body, path).String() }
