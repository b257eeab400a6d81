package static

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"apimemcp/internal/testsite"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/script"
	"apimemcp/runtime/web"
)

func TestMain(m *testing.M) { testsite.Main(m) }

// pageLoad is one load of a page, on which the scripts run one after another.
type pageLoad struct {
	URL     string   `json:"url"`
	Scripts []string `json:"scripts"`
}

func askChromium(t *testing.T, loads ...pageLoad) (answers [][]string) {
	t.Helper()
	node := exec.CommandContext(t.Context(), "node", "testdata/chromium.mjs")
	node.Stdin = bytes.NewReader(must(json.Marshal(map[string]any{"modules": testsite.NodeModules(), "wrapper": script.Wrapper, "loads": loads})))
	node.Stderr = os.Stderr
	output, err := node.Output()
	if err == nil {
		err = json.Unmarshal(output, &answers)
	}
	if err != nil {
		t.Fatalf("asking Chromium: %v", err)
	}
	return answers
}

// serve answers with the page's own scripts blocked, so that Chromium too keeps it as served.
func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", "script-src 'none'; frame-src 'none'; object-src 'none'")
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		handler(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// askStatic returns a function that answers as the wrapper does, for the page at the URL.
func askStatic(t *testing.T, url string) func(code string) string {
	t.Helper()
	session := web.NewClient().Session(web.Access{Site: must(web.ParseURL(url))})
	response, err := session.Get(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	page, loadErr := Load(context.Background(), response)
	return func(code string) string {
		job := jobFor(response, "")
		job.Code, job.Session = code, session
		outcome, err := (*Result)(nil), loadErr
		if err == nil {
			outcome, err = page.Run(t.Context(), job)
		}
		switch {
		case err != nil:
			return fmt.Sprintf("%s:%v", fault.CodeOf(err), err)
		case outcome.Empty:
			return "empty:" + string(outcome.JSON)
		}
		return "data:" + string(outcome.JSON)
	}
}

func declined(answer string) bool { return strings.HasPrefix(answer, string(fault.Unsupported)) }

// difference is empty for equal answers. Engines may word an error differently.
func difference(ours, theirs string) string {
	if ours == theirs || strings.HasPrefix(ours, string(fault.Script)) && strings.HasPrefix(theirs, string(fault.Script)) {
		return ""
	}
	at := 0
	for at < min(len(ours), len(theirs)) && ours[at] == theirs[at] {
		at++
	}
	at = max(at-60, 0)
	return fmt.Sprintf("\n  static:   %.200s\n  Chromium: %.200s", ours[at:], theirs[at:])
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
