//go:build slow

package verdicts

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"apimemcp/compiler"
	"apimemcp/emit"
	"apimemcp/internal/testsite"
	"apimemcp/runtime/auto"
	"apimemcp/runtime/browser"
	"apimemcp/runtime/chrome"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

func TestMain(m *testing.M) { testsite.Main(m) }

var shared = sync.OnceValue(func() *engine.Engine {
	return engine.New(engine.Options{Browser: browser.Options{Executable: os.Getenv(chrome.PathVariable), Spares: 1}})
})

// forgetful shares the one Chromium, and has learned nothing.
func forgetful() *engine.Engine {
	return shared().With(func(options *engine.Options) { options.Memory = &auto.ProcessMemory{} })
}

// routes are a site's paths. A value is HTML, or a handler.
type routes map[string]any

// mishap is a template, a site, and what a run on it must give.
type mishap struct {
	name string
	// settings are the JSON members of the definition, in which SITE stands for the site's address.
	settings, script string
	routes           routes
	// sample, if set, is run first, with the routes of before in place of those that they name.
	sample string
	before routes
	// path is the page to run, "/" by default, and host its name.
	path, host string
	// served is set if the page's scripts play no part, so that the engines without a browser can meet the case too.
	served bool
	// want is the data, or else the code of the failure. says is a part of the error, or of a warning.
	want, says string
}

func (m mishap) serve(t *testing.T) (site *testsite.Site, changed *atomic.Bool) {
	site, changed = testsite.New(t), &atomic.Bool{}
	site.Mux = http.NewServeMux()
	site.Mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		route := m.routes[r.URL.Path]
		if earlier := m.before[r.URL.Path]; earlier != nil && !changed.Load() {
			route = earlier
		}
		switch route := route.(type) {
		case string:
			testsite.WriteHTML(w, route)
		case http.HandlerFunc:
			route(w, r)
		default:
			http.NotFound(w, r)
		}
	})
	return site, changed
}

func (m mishap) compile(t *testing.T, origin string, on template.Engine) *template.Template {
	settings := template.Settings{ID: "api", Domain: cmp.Or(m.host, "127.0.0.1"), Engine: on, FixedTargetURL: origin + cmp.Or(m.path, "/"), TimeoutMs: 60_000}
	definition := compiler.Definition{Settings: settings, Source: m.script}
	if err := json.Unmarshal([]byte("{"+strings.ReplaceAll(m.settings, "SITE", origin)+"}"), &definition); err != nil {
		t.Fatal(err)
	}
	if definition.Requests != nil {
		definition.FixedTargetURL = ""
	}
	compiled, diagnostics := compiler.Compile(definition)
	if compiled == nil {
		t.Fatal(diagnostics.Format("script"))
	}
	return compiled
}

// check runs each case through each engine that can meet it, and through the .mjs.
func check(t *testing.T, cases []mishap) {
	t.Parallel()
	for _, m := range cases {
		engines := []template.Engine{template.Browser}
		if strings.Contains(m.settings, `"requests"`) {
			engines = []template.Engine{template.Requests}
		} else if m.served {
			engines = append(engines, template.Static, template.Auto)
		}
		t.Run(m.name, func(t *testing.T) {
			t.Parallel()
			site, changed := m.serve(t)
			origin := site.At(cmp.Or(m.host, "127.0.0.1"))
			var templates []*template.Template
			for _, on := range engines {
				templates = append(templates, m.sampled(t, m.compile(t, origin, on), origin))
			}
			changed.Store(true)
			for _, compiled := range templates {
				t.Run(string(compiled.Engine), func(t *testing.T) {
					t.Parallel()
					m.judge(t, forgetful().Run(t.Context(), compiled, engine.Request{}))
				})
			}
			t.Run("mjs", func(t *testing.T) {
				t.Parallel()
				m.judge(t, runProgram(t, templates[0]))
			})
		})
	}
}

func (m mishap) sampled(t *testing.T, compiled *template.Template, origin string) *template.Template {
	if m.sample == "" {
		return compiled
	}
	request := engine.Request{Sample: true}
	if strings.HasPrefix(m.sample, "{") {
		request.Input = []byte(m.sample)
	} else if m.sample != cmp.Or(m.path, "/") {
		request.URL = origin + m.sample
	}
	result, compared := forgetful().Compare(t.Context(), compiled, request, false)
	if compiled.Engine.IsBrowserless() {
		result = forgetful().Run(t.Context(), compiled, request)
	}
	if compiled.Known = result.Lesson; compiled.Known == nil {
		t.Fatalf("the sample taught nothing: %s %s", result.Data, result.Error)
	}
	if compiled.Engine == template.Auto && compared.Verdict == engine.Agrees {
		compiled.Profile = auto.Agreed(&template.Profile{}, compared.Evidence)
	}
	return compiled
}

func (m mishap) judge(t *testing.T, result *engine.Result) {
	t.Helper()
	var data bytes.Buffer
	_ = json.Compact(&data, result.Data) // Most failures have none.
	got := cmp.Or(string(result.ErrorCode), data.String())
	if said := result.Error + strings.Join(result.Meta.Warnings, " "); got != m.want || !strings.Contains(said, m.says) {
		t.Errorf("got %.300s %s\nwant %.300s %s", got, said, m.want, m.says)
	}
	if hasData := result.Success || result.ErrorCode == fault.NotVerified; hasData != (data.Len() > 0) {
		t.Errorf("%s came with the data %.300s", result.ErrorCode, &data)
	}
}

// programs bounds the Node processes, each of which starts a Chromium.
var programs = make(chan struct{}, 3)

func runProgram(t *testing.T, compiled *template.Template) *engine.Result {
	files, err := emit.Files(emit.API{Template: compiled}, emit.Layout{})
	if err != nil {
		t.Fatal(err)
	}
	folder := t.TempDir()
	if err := cmp.Or(os.WriteFile(filepath.Join(folder, "api.mjs"), files["apis/api.mjs"], 0o600),
		os.Symlink(testsite.NodeModules(), filepath.Join(folder, "node_modules"))); err != nil {
		t.Fatal(err)
	}
	programs <- struct{}{}
	defer func() { <-programs }()
	command := exec.CommandContext(t.Context(), "node", "api.mjs", "--meta")
	var stderr strings.Builder
	command.Dir, command.Stderr = folder, &stderr
	output, _ := command.Output() // The exit status is compared below.
	var result engine.Result
	if err := json.Unmarshal(output, &result); err != nil || (command.ProcessState.ExitCode() == 0) != result.Success {
		t.Fatalf("%v, exit status %d: %s %s", err, command.ProcessState.ExitCode(), output, &stderr)
	}
	return &result
}

const (
	names = `[...document.querySelectorAll(".row")].map((row) => row.querySelector(".name")?.textContent)`
	goods = `[...document.querySelectorAll(".row")].map((row) => ({
  name: row.querySelector(".name")?.textContent ?? null,
  price: Number(row.querySelector(".price")?.textContent),
}))`
	// show is a page's own function that adds rows to its list.
	show = `const show = (rows) => rows.forEach((n) => list.insertAdjacentHTML("beforeend",
  '<li class="row"><b class="name">Tea ' + n + '</b><i class="price">' + n + '</i></li>'));`
)

func numbers(from, to int) (list []int) {
	for n := from; n <= to; n++ {
		list = append(list, n)
	}
	return list
}

func joined(format string, from, to int, separator string) string {
	var parts []string
	for _, n := range numbers(from, to) {
		parts = append(parts, fmt.Sprintf(format, n))
	}
	return strings.Join(parts, separator)
}

// shop is a page of the site with these rows, and more markup after them.
func shop(from, to int, more string) string {
	rows := joined(`<li class="row"><b class="name">Tea %d</b><i class="price">%[1]d</i></li>`, from, to, "")
	return layout(`<h1>Teas</h1><ul id="list">` + rows + `</ul>` + more)
}

func layout(content string) string {
	return `<title>Tea shop</title><nav><a href="/">Home</a></nav><main>` + content + `</main><footer>Since 1999</footer>`
}

func script(code string) string { return "<script>" + show + code + "</script>" }

// teas is what the script names gives for these rows, and priced what goods does.
func teas(from, to int) string { return "[" + joined(`"Tea %d"`, from, to, ",") + "]" }
func priced(from, to int) string {
	return "[" + joined(`{"name":"Tea %d","price":%[1]d}`, from, to, ",") + "]"
}

func reply(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Access-Control-Allow-Origin", "*")
		if w.Header().Set("Content-Type", "text/html; charset=utf-8"); json.Valid([]byte(body)) {
			w.Header().Set("Content-Type", "application/json")
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func rowsJSON(from, to int) http.HandlerFunc { return reply(200, "["+joined("%d", from, to, ",")+"]") }

func after(delay time.Duration, answer http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		// The server notices that its client has left only once it has read the request.
		_, _ = io.Copy(io.Discard, r.Body)
		select {
		case <-time.After(delay):
			answer(w, r)
		case <-r.Context().Done():
		}
	}
}

var (
	never                  = after(time.Hour, nil)
	reset http.HandlerFunc = func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
)

func redirect(to string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, to, http.StatusFound) }
}
