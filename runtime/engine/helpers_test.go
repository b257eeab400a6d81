package engine_test

import (
	"cmp"
	"os"
	"strings"
	"sync"
	"testing"

	"apimemcp/compiler"
	"apimemcp/internal/testsite"
	"apimemcp/runtime/browser"
	"apimemcp/runtime/chrome"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

func TestMain(m *testing.M) { testsite.Main(m) }

func newEngine(options engine.Options) *engine.Engine {
	options.Browser = browser.Options{Executable: os.Getenv(chrome.PathVariable), Spares: 2, AlwaysPlaywright: testsite.AlwaysPlaywright}
	return engine.New(options)
}

// shared is one Chromium for all tests that leave it alive. It ends with the test binary.
var shared = sync.OnceValue(func() *engine.Engine { return newEngine(engine.Options{}) })

func compile(t testing.TB, settings template.Settings, source string) *template.Template {
	t.Helper()
	settings.ID, settings.Domain = "test", cmp.Or(settings.Domain, "127.0.0.1")
	compiled, diagnostics := compiler.Compile(compiler.Definition{Settings: settings, Source: source})
	if compiled == nil {
		t.Fatal(diagnostics.Format("script"))
	}
	return compiled
}

func run(t *testing.T, settings template.Settings, source, url string) *engine.Result {
	t.Helper()
	return shared().Run(t.Context(), compile(t, settings, source), engine.Request{URL: url})
}

func inBothEngines(t *testing.T, test func(t *testing.T, settings template.Settings)) {
	for _, name := range []template.Engine{template.Browser, template.Static} {
		t.Run(string(name), func(t *testing.T) { test(t, template.Settings{Engine: name}) })
	}
}

func wantData(t *testing.T, result *engine.Result, want string) {
	t.Helper()
	if !result.Success || string(result.Data) != want {
		t.Errorf("%s: got %s %s %s, want %s", result.Meta.URL, result.Data, result.ErrorCode, result.Error, want)
	}
}

func wantFailure(t *testing.T, result *engine.Result, code fault.Code, text string) {
	t.Helper()
	if result.Success || result.Data != nil || result.ErrorCode != code || !strings.Contains(result.Error, text) {
		t.Errorf("%s: got %s %s %q, want %s with %q", result.Meta.URL, result.Data, result.ErrorCode, result.Error, code, text)
	}
}

func wantWarning(t *testing.T, result *engine.Result, text string) {
	t.Helper()
	if !strings.Contains(strings.Join(result.Meta.Warnings, "\n"), text) {
		t.Errorf("warnings %q lack %q", result.Meta.Warnings, text)
	}
}
