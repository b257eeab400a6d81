//go:build slow

package verdicts

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"apimemcp/internal/testsite"
)

// usage is a template as a user would write it, and honest pages for it.
type usage struct {
	name, script string
	// flags are those of register. If they have {q}, a visit gives that input in place of a URL.
	flags []string
	// needsBrowser is set if the static engine cannot run it.
	needsBrowser bool
	// The first visit is the sample. Chromium makes only the first few, so the odd ones come early.
	visits []visit
}

type visit struct {
	to   string
	want any
}

type record = map[string]any

const visitsInChromium = 7

func (u usage) engines() []string {
	switch {
	case slices.Contains(u.flags, "--requests"):
		return []string{"request"}
	case u.needsBrowser:
		return []string{"browser"}
	}
	return []string{"browser", "static"}
}

func (u usage) visitsOn(engine string) []visit {
	if engine == "browser" {
		return u.visits[:min(len(u.visits), visitsInChromium)]
	}
	return u.visits
}

// run registers the template in a workspace of its own, makes its visits in order, and returns how many failed.
func (u usage) run(w workspace, engine string, sampled bool) (failed int) {
	flags, key := append([]string{"--domain", "127.0.0.1", "--timeout", "2m"}, u.flags...), "url"
	if strings.Contains(strings.Join(u.flags, " "), "{q}") {
		input := record{"type": "string"}
		if key = "q"; sampled {
			input["examples"] = []string{u.visits[0].to}
		}
		flags = append(flags, "--input-schema", jsonOf(record{"required": []string{"q"}, "properties": record{"q": input}}))
	} else if sampled {
		flags = append(flags, "--sample", u.visits[0].to)
	}
	if engine != "request" {
		flags = append(flags, "--engine", engine)
	}
	if u.script != "" {
		flags = append(flags, "--script", "-")
	}
	said := w.must(u.script, append([]string{"register", "api"}, flags...)...)
	if manifest, _ := os.ReadFile(filepath.Join(w.dir, "templates", "manifest.json")); strings.Contains(string(manifest), `"known"`) != sampled {
		w.t.Fatalf("a sample, and nothing else, must leave knowledge:\n%s", said)
	}
	var inputs strings.Builder
	for _, v := range u.visitsOn(engine) {
		fmt.Fprintln(&inputs, jsonOf(record{key: v.to}))
	}
	results := w.results(inputs.String(), "api", "--inputs", "-", "--format", "jsonl", "--concurrency", "1", "--host-rate", "0", "--retries", "0")
	if len(results) != len(u.visitsOn(engine)) {
		w.t.Fatalf("%d results for %d visits", len(results), len(u.visitsOn(engine)))
	}
	for i, result := range results {
		if v := u.visits[i]; !result.Success {
			failed++
			w.t.Logf("false failure on %s: %s: %s", v.to, result.ErrorCode, result.Error)
		} else if !sameJSON(result.Data, v.want) || result.Meta.Engine != engine {
			w.t.Errorf("%s, by %s:\n got %.1000s\nwant %.1000s", v.to, result.Meta.Engine, result.Data, jsonOf(v.want))
		}
	}
	return failed
}

func TestHonestPages(t *testing.T) {
	program := filepath.Join(t.TempDir(), "apimemcp")
	if output, err := exec.Command("go", "build", "-o", program, "apimemcp/cmd/apimemcp").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	forge := testsite.Gitea(t)
	applications := map[string][]usage{"Python": pythonUsages(t), "DokuWiki": dokuWikiUsages(t), "Gitea": giteaUsages(forge), "MediaWiki": mediaWikiUsages(t)}

	t.Run("few runs fail", func(t *testing.T) {
		t.Parallel()
		var mu sync.Mutex
		runs, failures := map[string]int{}, 0
		for application, usages := range applications {
			for _, u := range usages {
				for _, engine := range u.engines() {
					for name, sampled := range map[string]bool{"sampled": true, "unsampled": false} {
						runs[engine] += len(u.visitsOn(engine))
						t.Run(strings.Join([]string{application, u.name, engine, name}, "/"), func(t *testing.T) {
							t.Parallel()
							failed := u.run(newWorkspace(t, program), engine, sampled)
							mu.Lock()
							defer mu.Unlock()
							failures += failed
						})
					}
				}
			}
		}
		t.Cleanup(func() {
			total := runs["browser"] + runs["static"] + runs["request"]
			t.Logf("%d false failures in %d runs: %v", failures, total, runs)
			if failures*200 >= total || total < 1000 || runs["browser"] < 250 {
				t.Error("want under 0.5% of at least 1,000 runs, with 250 in Chromium")
			}
		})
	})
	for application, usages := range applications {
		t.Run("the README's example on "+application, func(t *testing.T) {
			t.Parallel()
			followTheReadme(newWorkspace(t, program), usages[0])
		})
	}
	t.Run("a new issue on Gitea", func(t *testing.T) {
		t.Parallel()
		submitIssues(newWorkspace(t, program), forge)
	})
}

func followTheReadme(w workspace, list usage) {
	w.must(list.script, "register", "teas", "--script", "-", "--sample", list.visits[0].to)
	if said := w.must("", "optimize", "teas"); !strings.Contains(said, "Both engines agreed") {
		w.t.Error(said)
	}
	w.must("", "build", "teas")
	w.program = filepath.Join(w.dir, "bin", "teas")
	for _, v := range list.visits[:3] {
		if got := w.must("", v.to); !sameJSON([]byte(got), v.want) {
			w.t.Errorf("%s:\n got %.1000s\nwant %.1000s", v.to, got, jsonOf(v.want))
		}
	}
}

func submitIssues(w workspace, forge *testsite.Forge) {
	w.must(forge.User+"\n\n"+forge.Password+"\n\n", "login", forge.URL)
	w.must("", "register", "report", "--url", forge.URL+"/user/login?redirect_to=/shop/inbox/issues/new", "--timeout", "2m",
		"--input-schema", `{"required": ["title"], "properties": {"title": {"type": "string"}}}`, "--steps", `[
			{"type": "fill", "selectors": ["#user_name"], "vault": "username"}, {"type": "fill", "selectors": ["#password"], "vault": "password"},
			{"type": "press", "key": "Enter"},
			{"type": "fill", "selectors": ["#issue_title"], "value": "{title}"}, {"type": "click", "selectors": ["#new-issue button.primary"]}]`)
	refused := w.results("", "report", "--set", "title= ")[0]
	if refused.ErrorCode != "http_error" || !strings.Contains(refused.Error, "Title cannot be empty") {
		w.t.Errorf("a blank title gave %s %s: %s", refused.Data, refused.ErrorCode, refused.Error)
	}
	if accepted := w.results("", "report", "--set", "title=The kettle leaks")[0]; !accepted.Success {
		w.t.Errorf("a real title gave %s: %s", accepted.ErrorCode, accepted.Error)
	}
	w.must("", "register", "issues", "--requests", `[{"url": "`+forge.URL+`/api/v1/repos/shop/inbox/issues"}]`)
	if got := w.must("", "run", "issues", "--select", "title"); !sameJSON([]byte(got), []record{{"title": "The kettle leaks"}}) {
		w.t.Errorf("Gitea has %s", got)
	}
}

// workspace is a folder in which the built program is used.
type workspace struct {
	t            *testing.T
	program, dir string
}

func newWorkspace(t *testing.T, program string) workspace {
	w := workspace{t, program, t.TempDir()}
	w.must("", "init")
	return w
}

func (w workspace) try(stdin string, args ...string) (stdout, stderr string, err error) {
	command := exec.CommandContext(w.t.Context(), w.program, args...)
	var warnings strings.Builder
	command.Dir, command.Stdin, command.Stderr = w.dir, strings.NewReader(stdin), &warnings
	output, err := command.Output()
	return string(output), warnings.String(), err
}

func (w workspace) must(stdin string, args ...string) string {
	w.t.Helper()
	stdout, stderr, err := w.try(stdin, args...)
	if err != nil {
		w.t.Fatalf("%s: %v\n%.2000s%s", args[0], err, stdout, stderr)
	}
	return stdout
}

type envelope struct {
	Success          bool
	Data             json.RawMessage
	Error, ErrorCode string
	Meta             struct{ Engine string }
}

func (w workspace) results(stdin string, args ...string) (results []envelope) {
	stdout, stderr, exit := w.try(stdin, append([]string{"run", "--meta"}, args...)...)
	for decoder := json.NewDecoder(strings.NewReader(stdout)); len(results) == 0 || decoder.More(); {
		var result envelope
		if err := decoder.Decode(&result); err != nil {
			w.t.Fatalf("%v: %s", cmp.Or(exit, err), stderr)
		}
		results = append(results, result)
	}
	return results
}

// jsonOf writes a nil slice as an empty list.
func jsonOf(value any) string {
	if v := reflect.ValueOf(value); v.Kind() == reflect.Slice && v.IsNil() {
		return "[]"
	}
	text, _ := json.Marshal(value)
	return string(text)
}

func sameJSON(text []byte, value any) bool {
	var got, want any
	return json.Unmarshal(text, &got) == nil && json.Unmarshal([]byte(jsonOf(value)), &want) == nil && reflect.DeepEqual(got, want)
}
