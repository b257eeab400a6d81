package browse_test

import (
	"encoding/json"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"apimemcp/internal/access"
	"apimemcp/internal/app"
	"apimemcp/internal/learn"
	"apimemcp/internal/learn/browse"
	"apimemcp/internal/testsite"
	"apimemcp/runtime/chrome"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

var (
	workspace string
	// shared has one Chromium and one workspace for all tests.
	shared = sync.OnceValue(func() *app.App {
		return app.New(access.Config{Workspace: workspace, Browser: os.Getenv(chrome.PathVariable), Log: io.Discard})
	})
	// seats keeps the tests within one owner's sessions.
	seats = make(chan struct{}, browse.MaxSessionsEach)
)

func TestMain(m *testing.M) {
	workspace = must(os.MkdirTemp("", "browse"))
	defer os.RemoveAll(workspace)
	defer func() { shared().Close() }()
	testsite.Main(m)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// agent is one session, with the last text that it was shown.
type agent struct {
	*app.App
	t        *testing.T
	id, text string
}

func open(t *testing.T, url string) *agent {
	t.Helper()
	return openWith(t, engine.Request{URL: url})
}

func openWith(t *testing.T, request engine.Request) *agent {
	t.Helper()
	seats <- struct{}{}
	a := &agent{App: shared(), t: t}
	t.Cleanup(func() {
		_ = a.Learn.BrowseDiscard(a.id)
		<-seats
	})
	view, err := a.Learn.BrowseOpen(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	a.id, a.text = view.Session, view.Page
	return a
}

// ref finds a control by the beginning of what its brackets say.
func (a *agent) ref(control string) string {
	a.t.Helper()
	found := regexp.MustCompile(`\[(e\d+) ` + regexp.QuoteMeta(control)).FindStringSubmatch(a.text)
	if found == nil {
		a.t.Fatalf("no %q in:\n%s", control, a.text)
	}
	return found[1]
}

func (a *agent) click(control string) browse.Action {
	a.t.Helper()
	return browse.Action{Step: template.Step{Type: template.Click}, Ref: a.ref(control)}
}

func (a *agent) fill(control, value string) browse.Action {
	a.t.Helper()
	return browse.Action{Step: template.Step{Type: template.Fill, Value: value}, Ref: a.ref(control)}
}

var (
	enter    = browse.Action{Step: template.Step{Type: template.Press, Key: "Enter"}}
	autofill = browse.Action{Step: template.Step{Type: browse.Autofill}}
)

func (a *agent) try(actions ...browse.Action) *browse.ActResult {
	a.t.Helper()
	acted, err := a.Learn.BrowseAct(a.t.Context(), a.id, actions)
	if err != nil {
		a.t.Fatal(err)
	}
	a.text = acted.Page + acted.Changes
	return acted
}

func (a *agent) act(actions ...browse.Action) *browse.ActResult {
	a.t.Helper()
	acted := a.try(actions...)
	if !acted.Success {
		a.t.Fatalf("%s\n%s", acted.Error, a.text)
	}
	return acted
}

func (a *agent) look(look browse.ViewOptions) *browse.View {
	a.t.Helper()
	view, err := a.Learn.BrowseSnapshot(a.t.Context(), a.id, look)
	if err != nil {
		a.t.Fatal(err)
	}
	a.text = view.Page
	return view
}

// finish checks the template's kind and the reason for it. Without an id it is a dry run.
func (a *agent) finish(goal browse.Goal, kind string, reasons ...string) *learn.Finished {
	a.t.Helper()
	dryRun := goal.ID == ""
	if dryRun {
		goal.ID = "tried"
	}
	finished, err := a.Learn.BrowseFinish(a.t.Context(), a.id, goal, dryRun, true)
	if err != nil {
		a.t.Fatal(err)
	}
	if finished.Kind != kind {
		a.t.Fatalf("got %s, want %s: %s", finished.Kind, kind, finished.Reason)
	}
	has(a.t, finished.Reason, reasons...)
	return finished
}

func (a *agent) run(id, input string) string {
	a.t.Helper()
	result := a.Run(a.t.Context(), id, engine.Request{Input: json.RawMessage(input)})
	if !result.Success {
		a.t.Fatal(result.Error)
	}
	return string(result.Data)
}

func has(t *testing.T, got string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(got, text) {
			t.Errorf("%q is not in:\n%.3000s", text, got)
		}
	}
}

func lacks(t *testing.T, reply any, texts ...string) {
	t.Helper()
	got := string(must(template.JSON(reply, "")))
	for _, text := range texts {
		if strings.Contains(got, text) {
			t.Errorf("%q is in:\n%.3000s", text, got)
		}
	}
}

func fails(t *testing.T, err error, code fault.Code, text string) {
	t.Helper()
	if fault.CodeOf(err) != code || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want %s with %q", err, code, text)
	}
}

func notOnDisk(t *testing.T, secret string) {
	t.Helper()
	_ = filepath.WalkDir(workspace, func(path string, _ fs.DirEntry, _ error) error {
		if data, _ := os.ReadFile(path); strings.Contains(string(data), secret) {
			t.Errorf("%s holds %s", path, secret)
		}
		return nil
	})
}
