package browser_test

import (
	"cmp"
	"context"
	"os"
	"strings"
	"sync"
	"testing"

	"apimemcp/compiler"
	"apimemcp/internal/testsite"
	"apimemcp/runtime/browser"
	"apimemcp/runtime/chrome"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/job"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

func TestMain(m *testing.M) { testsite.Main(m) }

func newPool(alwaysPlaywright bool) func() *browser.Pool {
	return sync.OnceValue(func() *browser.Pool {
		return browser.NewPool(browser.Options{Executable: os.Getenv(chrome.PathVariable), Spares: 1, AlwaysPlaywright: alwaysPlaywright})
	})
}

// The pools are shared by all tests, and end with the test binary.
var direct, pool = newPool(false), newPool(testsite.AlwaysPlaywright)

func newSite(t testing.TB) *testsite.Site {
	site := testsite.New(t)
	site.AddStepPages()
	return site
}

type result struct {
	job.Outcome
	err error
}

func newJob(t testing.TB, address, source string, steps ...template.Step) job.Job {
	t.Helper()
	target, err := web.ParseURL(address)
	if err != nil {
		t.Fatal(err)
	}
	compiled := &template.Template{Settings: template.Settings{ID: "test", Domain: target.Hostname()}, Steps: steps}
	if source != "" {
		made, diagnostics := compiler.CompileScript(source, template.Browser)
		if diagnostics.HasErrors() {
			t.Fatal(diagnostics.Format("script"))
		}
		compiled.Script = made
	}
	return job.Job{Template: compiled, URL: target, Access: web.Access{Site: target}}
}

func run(t testing.TB, work job.Job) result { return runIn(t, pool(), work) }

func runIn(t testing.TB, pool *browser.Pool, work job.Job) result {
	ctx, cancel := context.WithTimeout(t.Context(), work.Template.Timeout())
	defer cancel()
	outcome, err := pool.Run(ctx, work)
	return result{outcome, err}
}

func (r result) wantData(t testing.TB, want string) {
	t.Helper()
	if r.err != nil || string(r.JSON) != want {
		t.Errorf("got %s, want %s", cmp.Or[any](r.err, string(r.JSON)), want)
	}
}

func (r result) wantFailure(t testing.TB, code fault.Code, texts ...string) {
	t.Helper()
	if fault.CodeOf(r.err) != code || r.JSON != nil {
		t.Fatalf("got %s, %s %v; want %s", r.JSON, fault.CodeOf(r.err), r.err, code)
	}
	for _, text := range texts {
		if !strings.Contains(r.err.Error(), text) {
			t.Errorf("%q lacks %q", r.err, text)
		}
	}
}
