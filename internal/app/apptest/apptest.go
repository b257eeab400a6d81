// Package apptest gives the tests of each area a whole App.
package apptest

import (
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"apimemcp/internal/access"
	"apimemcp/internal/app"
	"apimemcp/internal/catalog"
	"apimemcp/internal/testsite"
	"apimemcp/runtime/chrome"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/template"
)

// Fixture is an App on a new workspace, with a site.
type Fixture struct {
	*app.App
	T    *testing.T
	Site *testsite.Site
}

func New(t *testing.T, config access.Config) *Fixture {
	config.Workspace, config.Browser, config.Log = t.TempDir(), os.Getenv(chrome.PathVariable), io.Discard
	f := &Fixture{App: app.New(config), T: t, Site: testsite.New(t)}
	t.Cleanup(f.Close)
	return f
}

// Registration is for the test site's host. The settings are named as in the manifest.
func (f *Fixture) Registration(id, source string, settings map[string]any) catalog.Registration {
	f.T.Helper()
	registration := catalog.Registration{ID: id, Source: &source, Settings: template.Settings{Domain: "127.0.0.1"}, Given: slices.Collect(maps.Keys(settings))}
	text, err := json.Marshal(settings)
	if err = cmp.Or(err, json.Unmarshal(text, &registration.Settings)); err != nil {
		f.T.Fatal(err)
	}
	return registration
}

func (f *Fixture) Register(id, source string, settings map[string]any) *catalog.Registered {
	f.T.Helper()
	registration := f.Registration(id, source, settings)
	registered, err := f.Catalog.Register(f.T.Context(), registration)
	if err != nil {
		f.T.Fatal(err)
	}
	return registered
}

// Answers checks a run's data, the engine that gave it, and that its reason mentions a text.
func (f *Fixture) Answers(id, url, data string, by template.Engine, reason string) {
	f.T.Helper()
	result := f.Run(f.T.Context(), id, engine.Request{URL: url})
	if string(result.Data) != data || result.Meta.Engine != by || !strings.Contains(result.Meta.EngineReason, reason) {
		f.T.Errorf("%s:\n got %s %s by %s: %s\nwant %s by %s: %s", url, result.Data, result.Error, result.Meta.Engine, result.Meta.EngineReason, data, by, reason)
	}
}

func WantText(t *testing.T, got any, texts ...string) {
	t.Helper()
	encoded, _ := json.Marshal(got)
	for _, text := range texts {
		if !strings.Contains(string(encoded), text) {
			t.Errorf("%q is not in %.2000s", text, encoded)
		}
	}
}
