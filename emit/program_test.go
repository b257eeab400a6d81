package emit

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"apimemcp/internal/testsite"
	"apimemcp/runtime/chrome"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

// program is an emitted .mjs, alone in a folder with Playwright.
type program struct {
	t   *testing.T
	dir string
	env []string
}

type result struct {
	stdout, stderr string
	status         int
}

// local is a template for the test site.
func local(body string) *template.Template {
	return compiled(template.Settings{ID: "api", Domain: "127.0.0.1"}, body)
}

func install(t *testing.T, api *template.Template) *program {
	t.Helper()
	p := &program{t: t, dir: t.TempDir()}
	writeFiles(t, p.dir, map[string][]byte{"api.mjs": must(Files(API{Template: api}, Layout{}))["apis/"+api.ID+".mjs"]})
	p.offer("playwright")
	return p
}

// offer makes name the only npm package that the program can import.
func (p *program) offer(name string) {
	dir := filepath.Join(p.dir, "node_modules")
	if err := errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o755), os.Symlink(filepath.Join(testsite.NodeModules(), name), filepath.Join(dir, name))); err != nil {
		p.t.Fatal(err)
	}
}

func (p *program) start(args ...string) (*os.Process, func() result) {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.t.Context(), 2*time.Minute)
	command := exec.CommandContext(ctx, "node", append([]string{"api.mjs"}, args...)...)
	var stdout, stderr strings.Builder
	command.Dir, command.Stdout, command.Stderr = p.dir, &stdout, &stderr
	command.Env = append(append(os.Environ(), "APIMEMCP_COOKIE=", "APIMEMCP_PROXY="), p.env...)
	if err := command.Start(); err != nil {
		p.t.Fatal(err)
	}
	return command.Process, func() result {
		defer cancel()
		_ = command.Wait() // The exit status tells.
		return result{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
	}
}

func (p *program) run(args ...string) result {
	p.t.Helper()
	_, wait := p.start(args...)
	return wait()
}

func (r result) wantData(t *testing.T, compact string) {
	t.Helper()
	var want bytes.Buffer
	if err := json.Indent(&want, []byte(compact+"\n"), "", "  "); err != nil {
		t.Fatal(err)
	}
	if r.status != 0 || r.stdout != want.String() {
		t.Errorf("exit status %d, stdout\n%.2000s\nwant\n%.2000s\nstderr: %s", r.status, r.stdout, &want, r.stderr)
	}
}

func (r result) wantFailure(t *testing.T, code fault.Code, phrase string) {
	t.Helper()
	if r.status != code.ExitStatus() || r.stdout != "" || !strings.Contains(r.stderr, string(code)+": ") || !strings.Contains(r.stderr, phrase) {
		t.Errorf("got %+v, want %s with %q", r, code, phrase)
	}
}

func TestProgramPassesESLint(t *testing.T) {
	t.Parallel()
	for _, api := range []API{filledWith(strings.Join(awkward, "")), {Template: local("return 1")}} {
		command := exec.CommandContext(t.Context(), filepath.Join(testsite.NodeModules(), ".bin", "eslint"),
			"-c", "scripts/eslint.config.js", "--stdin", "--stdin-filename", "apis/shop.mjs")
		command.Dir = testsite.Root()
		command.Stdin = bytes.NewReader(must(Files(api, Layout{}))["apis/"+api.Template.ID+".mjs"])
		if complaints, err := command.CombinedOutput(); err != nil || len(complaints) > 0 {
			t.Errorf("%v\n%s", err, complaints)
		}
	}
}

func TestProgramRefusesBadInputBeforeItNeedsPlaywright(t *testing.T) {
	t.Parallel()
	p := install(t, local("return 1"))
	if err := os.RemoveAll(filepath.Join(p.dir, "node_modules")); err != nil {
		t.Fatal(err)
	}
	url := testsite.New(t).URL
	for _, c := range []struct {
		code   fault.Code
		phrase string
		args   []string
	}{
		{fault.InvalidInput, "needs the URL", nil},
		{fault.InvalidInput, "http://", []string{"about:blank"}},
		{fault.InvalidInput, "http://", []string{"/shop"}},
		{fault.InvalidInput, "one URL", []string{url, url}},
		{fault.InvalidInput, "--save", []string{url, "--save"}},
		{fault.InvalidInput, "--timeout", []string{url, "--timeout", "soon"}},
		{fault.InvalidInput, "--timeout", []string{url, "--timeout=10m1s"}},
		{fault.InvalidInput, "--allow-status", []string{url, "--allow-status", "gone"}},
		{fault.BrowserUnavailable, "absent", []string{url, "--browser", "absent", "--timeout", "60000"}},
		{fault.InvalidInput, "socks5", []string{url, "--proxy", "ftp://me:CANARY@localhost"}},
		{fault.InvalidInput, "Cookie 2", []string{url, "--cookie", "a=1; CANARY"}},
		{fault.BrowserUnavailable, "npm install playwright", []string{"--timeout", "1m30s", url}},
	} {
		got := p.run(c.args...)
		got.wantFailure(t, c.code, c.phrase)
		if strings.Contains(got.stderr, "CANARY") {
			t.Errorf("a secret is shown: %s", got.stderr)
		}
	}
	if got := p.run("--help"); got.status != 0 || !strings.HasPrefix(got.stdout, "Usage: node api.mjs <url>") {
		t.Errorf("--help gave %+v", got)
	}
	p.env = []string{chrome.PathVariable + "=" + filepath.Join(p.dir, "absent")}
	p.run(url).wantFailure(t, fault.BrowserUnavailable, chrome.PathVariable)
}

// callEach evaluates a JavaScript function, which sees the exports of one of the program's
// modules as m, on each input.
func callEach[T any](t *testing.T, module, function string, inputs []T) (answers []string) {
	t.Helper()
	source := `import * as m from "./` + module + `"; console.log(JSON.stringify(` + string(must(json.Marshal(inputs))) + `.map(` + function + `)))`
	folder := t.TempDir()
	shared := must(json.Marshal(map[string]string{"secretNamePattern": template.SecretNamePattern}))
	if err := cmp.Or(os.CopyFS(folder, os.DirFS("program")),
		os.WriteFile(filepath.Join(folder, "generated.mjs"), fmt.Appendf(nil, "export const shared = %s;", shared), 0o600)); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal([]byte(output(t, folder, "node", "--input-type=module", "-e", source)), &answers); err != nil || len(answers) != len(inputs) {
		t.Fatalf("%d answers to %d inputs: %v", len(answers), len(inputs), err)
	}
	return answers
}
