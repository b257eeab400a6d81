package app

import (
	"encoding/json"
	"io"
	"os"
	"strings"
	"testing"

	"apimemcp/internal/testsite"
	"apimemcp/runtime/chrome"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/template"
)

func TestMain(m *testing.M) { testsite.Main(m) }

// fixture is an App on a new workspace, with a site.
type fixture struct {
	*App
	t    *testing.T
	site *testsite.Site
}

func newFixture(t *testing.T, config Config) *fixture {
	config.Workspace, config.Browser, config.Log = t.TempDir(), os.Getenv(chrome.PathVariable), io.Discard
	f := &fixture{App: New(config), t: t, site: testsite.New(t)}
	t.Cleanup(f.Close)
	return f
}

type object = map[string]any

func (f *fixture) register(id, source string, settings object) *Registered {
	f.t.Helper()
	registration := Registration{ID: id, Source: &source, Settings: map[string]json.RawMessage{"domainPattern": []byte(`"127.0.0.1"`)}}
	if err := convert(settings, &registration.Settings); err != nil {
		f.t.Fatal(err)
	}
	registered, err := f.Register(f.t.Context(), registration)
	if err != nil {
		f.t.Fatal(err)
	}
	return registered
}

// answers checks a run's data, the engine that gave it, and that its reason mentions a text.
func (f *fixture) answers(id, url, data string, by template.Engine, reason string) {
	f.t.Helper()
	result := f.Run(f.t.Context(), id, engine.Request{URL: url})
	if string(result.Data) != data || result.Meta.Engine != by || !strings.Contains(result.Meta.EngineReason, reason) {
		f.t.Errorf("%s:\n got %s %s by %s: %s\nwant %s by %s: %s", url, result.Data, result.Error, result.Meta.Engine, result.Meta.EngineReason, data, by, reason)
	}
}

func wantText(t *testing.T, got any, texts ...string) {
	t.Helper()
	encoded, _ := json.Marshal(got)
	for _, text := range texts {
		if !strings.Contains(string(encoded), text) {
			t.Errorf("%q is not in %.2000s", text, encoded)
		}
	}
}
