package synth

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"apimemcp/compiler"
	"apimemcp/internal/testsite"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/schema"
	"apimemcp/runtime/template"
)

func TestMain(m *testing.M) { testsite.Main(m) }

// tab shows markup in Chromium. ORIGIN in examples and data stands for its server.
type tab struct {
	*httptest.Server
	engine  *engine.Engine
	session *engine.Session
	markup  sync.Map
	shown   int
}

func newTab(t *testing.T) *tab {
	b := &tab{engine: engine.New(engine.Options{})}
	b.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		markup, _ := b.markup.Load(r.URL.Path)
		text, _ := markup.(string)
		testsite.WriteHTML(w, text)
	}))
	var err error
	if b.session, err = b.engine.Open(t.Context(), engine.Request{URL: b.URL}, engine.SessionOptions{}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		b.session.Close()
		b.engine.Close()
		b.Close()
	})
	return b
}

func (b *tab) show(t *testing.T, markup string) *Page {
	t.Helper()
	b.shown++
	b.markup.Store("/p"+itoa(b.shown), markup)
	if _, err := b.session.Navigate(t.Context(), b.URL+"/p"+itoa(b.shown)); err != nil {
		t.Fatal(err)
	}
	snapshot, err := b.session.Evaluate(t.Context(), "(() => {"+SnapshotSource+"return copyDocument();})()")
	if err != nil {
		t.Fatal(err)
	}
	page, err := Load(gjson.ParseBytes(snapshot).Str, nil)
	if err != nil {
		t.Fatal(err)
	}
	return page
}

func (b *tab) learn(page *Page, output string) (*Result, error) {
	return FromExamples([]Example{{Page: page, Output: json.RawMessage(strings.ReplaceAll(output, "ORIGIN", b.URL))}})
}

// wantData holds Chromium, the static engine, the rule in Go and the schema to the same data, on the page that is shown.
func (b *tab) wantData(t *testing.T, result *Result, page *Page, want string) {
	t.Helper()
	want = gjson.Get(strings.ReplaceAll(want, "ORIGIN", b.URL), "@ugly").Raw
	script, diagnostics := compiler.CompileScript(result.Script, template.Browser)
	if len(diagnostics) > 0 || script.MayWrite {
		t.Fatalf("may write: %v, diagnostics: %v", script.MayWrite, diagnostics)
	}
	got, err := b.session.Evaluate(t.Context(), "("+script.Code+")()")
	if string(got) != want || string(result.Data(page)) != want {
		t.Fatalf("%s\n%v\nChromium %s\nGo       %s\nwant     %s", result.Script[strings.LastIndex(result.Script, "\nreturn ")+1:], err, got, result.Data(page), want)
	}
	if violations, err := schema.Violations(result.OutputSchema, got); len(violations) > 0 || err != nil {
		t.Errorf("%s: %v %v", result.OutputSchema, violations, err)
	}
	if !strings.Contains(result.Script, "window.") {
		static := &template.Template{Settings: template.Settings{Domain: "127.0.0.1", Engine: template.Static, AllowEmpty: true}, Script: script}
		if ran := b.engine.Run(t.Context(), static, engine.Request{URL: page.URL.String()}); string(ran.Data) != want {
			t.Errorf("without a browser: %s %s", ran.Error, ran.Data)
		}
	}
}
